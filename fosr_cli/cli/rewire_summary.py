"""What `fosr rewire` shows a person."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fosr_cli.cli.gap_summary import unused_weights
from fosr_cli.cli.render import (
    GAP_AND_CUT_MEANING,
    SPREAD,
    Page,
    count,
    figure,
    gap_figure,
    interval,
    ratio,
    spread,
    strong,
)
from fosr_cli.cli.terminal import duration
from fosr_cli.errors import flag, printable
from fosr_cli.formats.document import Document
from fosr_cli.measures.diagnosis import Diagnosis
from fosr_cli.rewiring.result import Result
from fosr_cli.rewiring.run import Run

SHOWN_EDGES = 5


def summarise(documents: Sequence[Document], results: Sequence[Result]) -> Callable[[str, float], None]:
    """Work out the summary, and return a function that prints it given the destination and the total time."""
    result, run = results[0], results[0].run
    single = run.graph.num_members == 1
    notes = [*(_graph_notes(result) if single else _dataset_notes(run))]
    notes += run.settings.method.caveats(run.graph, run.settings.parameters)
    notes += [note for document in documents for note in document.notes]
    notes += unused_weights(documents, run.settings.weight) if run.settings.method.weighted else []

    def show(destination: str, seconds: float) -> None:
        page = Page(stderr=True)
        page.introduce(documents, run.graph.num_members)
        if single:
            _graph_table(page, result.before, result.after)
        else:
            _dataset_table(page, run)
        page.say(_what_was_done(result, single))
        marked = ""
        if relation := result.values.relation:
            marked = f", with {relation.name if relation.renamed else 'relation'} {relation.value} on added edges"
        page.say(f"Wrote {destination}{marked}. {duration(seconds)} in all.")
        page.say(GAP_AND_CUT_MEANING, "dim")
        page.warn(dict.fromkeys(notes))

    return show


def _what_was_done(result: Result, single: bool) -> str:
    run, method = result.run, result.run.settings.method
    changed = [
        flag(own.name) + f" {run.settings.parameters[own.name]}" * (own.kind is not bool)
        for own in method.parameters
        if run.settings.parameters.get(own.name, own.default) != own.default
    ]
    added, removed = run.edit.added, run.edit.removed
    text = method.title + f" ({' '.join(changed)})" * bool(changed) + f" added {count(len(added), 'edge')}"
    text += f" and removed {len(removed):,}" * bool(len(removed)) + f" in {duration(run.seconds)}"
    if not single or not len(added):
        return text + "."
    first = ", ".join(
        f"{printable(u, 30)}–{printable(v, 30)}" for u, v in result.table.label_pairs(added[:SHOWN_EDGES])
    )
    return f"{text}: {first}{', …' if len(added) > SHOWN_EDGES else '.'}"


def _graph_table(page: Page, before: Diagnosis, after: Diagnosis) -> None:
    def counted(name: str, old: int, new: int) -> list:
        return [name, f"{old:,}", f"{new:,}", f"{new - old:+,}" if new != old else ""]

    def gaps(name: str, old: Diagnosis, new: Diagnosis) -> list:
        return [strong(name), strong(gap_figure(old.gap)), strong(gap_figure(new.gap)), ratio(old.gap, new.gap)]

    rows = [
        counted("Nodes", before.nodes, after.nodes),
        counted("Edges", before.edges, after.edges),
        counted("Components", before.components, after.components),
        gaps("Spectral gap", before, after),
    ]
    if before.largest_component or after.largest_component:
        before, after = before.largest_component or before, after.largest_component or after
        rows += [counted("Largest component: nodes", before.nodes, after.nodes), gaps("  Spectral gap", before, after)]
        indent = "  "
    else:
        indent = ""
    cuts = before.conductance.best_cut, after.conductance.best_cut
    rows += [
        [f"{indent}Conductance: bounds", interval(before.conductance), interval(after.conductance), ""],
        [f"{indent}Conductance: best cut", *map(figure, cuts), ratio(*cuts) if cuts[0] else ""],
        [f"{indent}Edge expansion: bounds", interval(before.edge_expansion), interval(after.edge_expansion), ""],
    ]
    page.table(("", "before", "after", "change"), rows)


def _graph_notes(result: Result) -> Iterator[str]:
    run, before, after = result.run, result.before, result.after
    settings, added = run.settings, len(run.edit.added)
    method, needed = settings.method, before.components - 1
    if settings.k and added < settings.k and settings.target_gap is None:
        where = "the largest component" if run.confined[0] else "the graph"
        reason = f"{method.title} found no more candidates" if method.local else f"{where} is now complete"
        reason += ", or removed some again" * settings.removes_edges
        yield f"Only {added:,} of {count(settings.k, 'edge')} fit: {reason}."
    if settings.k == 0:
        return
    whole = "The whole graph was rewired (--components all)"
    if run.confined[0]:
        auto = f"Connecting all {before.components:,} takes -k {needed} or more. " * (settings.components == "auto")
        yield (
            f"Only the largest component was rewired (--components largest), so the whole graph's gap stays 0. {auto}"
            "--components all works on the whole graph."
        )
    elif needed and after.components == 1:
        first = f"the first {count(needed, 'edge')}" if settings.joins else "added edges"
        yield f"{whole}, and {first} joined its {before.components:,} components."
    elif needed and method.local:
        yield (
            f"{whole}, but {method.title} cannot join components, so the gap "
            f"stays 0. --method fosr -k {needed} connects it; --components largest works on one component."
        )
    elif needed:
        fix = f"-k {needed}" if settings.joins else f"The default --update with -k {needed}"
        yield (
            f"{whole}, but {after.components:,} components remain, so the gap "
            f"stays 0. {fix} connects it; --components largest works on one component."
        )
    old, new = (one.largest_component or one if run.confined[0] else one for one in (before, after))
    if new.gap < old.gap * (1 - 1e-6):
        cause = (
            "Removed edges can narrow a cut" if len(run.edit.removed) else "An added edge can lower it, as on a star"
        )
        fix = (
            "--trace shows the gap after each edge, to choose -k"
            if not settings.removes_edges
            else "Try removing fewer"
        )
        yield f"The gap fell. {cause}, where the graph has no bottleneck to widen. {fix}."


def _dataset_table(page: Page, run: Run) -> None:
    before, after = run.gaps_before, run.gaps_after
    rows = [("Spectral gap before", before.of_whole), ("Spectral gap after", after.of_whole)]
    if (before.components > 1).any():
        rows += [("Largest component before", before.of_largest), ("Largest component after", after.of_largest)]
    page.table(("", *SPREAD), ((name, *spread(values)) for name, values in rows))
    short = 0 if run.settings.k is None or run.settings.target_gap else (np.diff(run.added_ptr) < run.settings.k).sum()
    page.table(
        ("", ""),
        (
            (name, count(number, "graph"))
            for name, number in (
                ("Disconnected before", (before.components > 1).sum()),
                ("Disconnected after", (after.components > 1).sum()),
                ("Too full for k edges", short),
                ("Gap fell", _fell(run)),
            )
        ),
    )


def _fell(run: Run) -> int:
    return int((run.working_gaps(run.gaps_after) < run.working_gaps(run.gaps_before) * (1 - 1e-6)).sum())


def _dataset_notes(run: Run) -> Iterator[str]:
    settings, split = run.settings, run.gaps_after.components > 1
    if settings.k != 0 and run.confined.any():
        auto = f" -k {run.gaps_before.components.max() - 1} would connect every graph." * (
            settings.components == "auto"
        )
        yield f"In {count(run.confined.sum(), 'graph')} only the largest component was rewired; the gap stays 0.{auto}"
    elif settings.k != 0 and split.any():
        reason = f"{settings.method.title} cannot join components" if settings.method.local else "k is too small"
        yield f"The gap stays 0 in {count(split.sum(), 'graph')}: {reason}. See --components largest."
    if _fell(run):
        yield "An added edge can lower the gap of a graph that has no bottleneck. --report shows each graph."
