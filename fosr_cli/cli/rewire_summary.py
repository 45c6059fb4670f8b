"""What `fosr rewire` shows a person."""

from collections.abc import Sequence

from fosr_cli.cli.gap_summary import unused_weights
from fosr_cli.cli.render import (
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
from fosr_cli.cli.rewire_notes import dataset_notes, graph_notes
from fosr_cli.cli.terminal import duration
from fosr_cli.errors import option, printable
from fosr_cli.formats.document import Document
from fosr_cli.measures.diagnosis import Diagnosis
from fosr_cli.rewiring.result import Result
from fosr_cli.rewiring.run import Run

SHOWN_EDGES = 5


class Summary:
    """Making one works out every figure, which can take long or fail, so that `show` only prints."""

    def __init__(self, documents: Sequence[Document], results: Sequence[Result]) -> None:
        self._documents, self._result = documents, results[0]
        run = self._run = results[0].run
        self._single = run.graph.num_members == 1
        self._figures = (results[0].before, results[0].after) if self._single else (run.gaps_before, run.gaps_after)
        self._values = {name: text for result in results for name, text in result.values.describe().items()}
        self._notes = [*(graph_notes(results[0]) if self._single else dataset_notes(run))]
        self._notes += run.settings.method.caveats(run.graph, run.settings.parameters)
        self._notes += [note for document in documents for note in document.notes]
        if run.settings.method.weighted:
            self._notes += unused_weights(documents, run.settings.weight)

    def show(self, destination: str, seconds: float) -> None:
        page, result = Page(stderr=True), self._result
        page.introduce(self._documents, self._run.graph.num_members)
        if self._single:
            _graph_table(page, result.before, result.after)
        else:
            _dataset_table(page, self._run)
        page.say(_what_was_done(result, self._single))
        if self._values and len(self._run.edit.added):
            page.say(f"On added edges: {'; '.join(f'{name} is {text}' for name, text in self._values.items())}.")
        page.say(f"Wrote {destination}{_marking(result)}. {duration(seconds)} in all.")
        page.warn(dict.fromkeys(self._notes))


def _marking(result: Result) -> str:
    relation = result.values.relation
    if relation is None or result.run.settings.method.budget == "remove":
        return ""
    highest = relation.value + int(result.run.edit.relations.max(initial=1)) - 1
    values = f"{relation.value} to {highest}" if highest > relation.value else relation.value
    return f", with {relation.name if relation.renamed else 'relation'} {values} on added edges"


def _what_was_done(result: Result, single: bool) -> str:
    run, settings = result.run, result.run.settings
    changed = [
        option(own.name, settings.parameters[own.name])
        for own in settings.method.parameters
        if settings.parameters.get(own.name, own.default) != own.default
    ]
    title = f"{settings.method.title} ({' '.join(changed)})" if changed else settings.method.title
    if settings.method.budget == "remove":
        listed, deed = run.edit.removed, f"removed {count(len(run.edit.removed), 'edge')}"
    else:
        listed, deed = run.edit.added, f"added {count(len(run.edit.added), 'edge')}"
        if len(run.edit.removed):
            deed += f" and removed {len(run.edit.removed):,}"
    text = f"{title} {deed} in {duration(run.seconds)}"
    if not single or not len(listed):
        return f"{text}."
    pairs = result.table.label_pairs(listed[:SHOWN_EDGES])
    first = ", ".join(f"{printable(u, 30)}–{printable(v, 30)}" for u, v in pairs)
    return f"{text}: {first}{', …' if len(listed) > SHOWN_EDGES else '.'}"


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


def _dataset_table(page: Page, run: Run) -> None:
    before, after = run.gaps_before, run.gaps_after
    rows = [("Spectral gap before", before.of_whole), ("Spectral gap after", after.of_whole)]
    if (before.components > 1).any():
        rows += [("Largest component before", before.of_largest), ("Largest component after", after.of_largest)]
    page.table(("", *SPREAD), ((name, *spread(values)) for name, values in rows))
    page.table(
        ("", ""),
        (
            (name, count(number, "graph"))
            for name, number in (
                ("Disconnected before", (before.components > 1).sum()),
                ("Disconnected after", (after.components > 1).sum()),
                ("Short of k edges", (run.shortfall > 0).sum()),
                ("Gap fell", run.fell.sum()),
            )
        ),
    )
