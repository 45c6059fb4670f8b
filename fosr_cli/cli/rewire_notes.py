"""What may surprise in a rewiring, and which flag changes it."""

from collections.abc import Iterator

from fosr_cli.cli.render import count
from fosr_cli.rewiring.result import Result
from fosr_cli.rewiring.run import Run


def graph_notes(result: Result) -> Iterator[str]:
    run = result.run
    if run.settings.changes_nothing:
        return
    if run.asked is not None and run.shortfall[0] > 0:
        done, verb = run.asked[0] - run.shortfall[0], "could go" if run.settings.method.budget == "remove" else "fit"
        yield f"Only {done:,} of {count(run.asked[0], 'edge')} {verb}: {_why_short(result)}."
    if result.before.components > 1:
        yield from _component_notes(result)
    old, new = (one.largest_component or one if run.confined[0] else one for one in (result.before, result.after))
    if new.nodes == old.nodes and new.gap < old.gap * (1 - 1e-6):
        if len(run.edit.removed):
            yield "The gap fell. Removed edges can narrow a cut; try removing fewer."
        else:
            yield (
                "The gap fell. An added edge can lower it, as on a star, where the graph has no bottleneck to widen. "
                "--trace shows the gap after each edge, to choose -k."
            )


def _is_restricted(result: Result) -> bool:
    return bool(result.run.settings.restrictions) or result.table.sides is not None


def _why_short(result: Result) -> str:
    settings = result.run.settings
    if settings.method.budget == "remove":
        return "every edge that is left is a bridge"
    if _is_restricted(result):
        return "the allowed pairs ran out"
    if settings.method.local:
        again = ", or removed some again" if settings.removes_edges else ""
        return f"{settings.method.title} found no more candidates{again}"
    return f"{'the largest component' if result.run.confined[0] else 'the graph'} is now complete"


def _component_notes(result: Result) -> Iterator[str]:
    settings, before, after = result.run.settings, result.before.components, result.after.components
    joined, connecting = before - after, f"--components all -k {before - 1}"
    if after == 1:
        edges = f"The first {count(joined, 'edge')}" if settings.joins else "Added edges"
        yield f"{edges} joined the graph's {before:,} components."
    elif settings.components == "largest":
        yield "Only the largest component was rewired (--components largest), so the whole graph's gap stays 0."
    elif settings.method.local:
        yield (
            f"{settings.method.title} cannot join components, so the gap stays 0. "
            f"--method fosr {connecting} connects the graph; --components largest works on one component."
        )
    elif settings.max_hops is not None:
        yield f"--max-hops allows no edge between components, so {after:,} remain and the gap stays 0."
    elif result.run.confined[0]:
        joins = f", with {count(joined, 'other')} joined to it" if joined else ""
        yield (
            f"Only the largest component was rewired{joins}, so the whole graph's gap stays 0. "
            f"{connecting} joins all {before:,}{' if the pairs are allowed' if _is_restricted(result) else ''}."
        )
    else:
        method = "" if settings.joins else "The default method with "
        yield (
            f"{after:,} components remain, so the gap stays 0. {method}{connecting} connects the graph; "
            "--components largest works on one component."
        )


def dataset_notes(run: Run) -> Iterator[str]:
    settings, split = run.settings, run.gaps_after.components > 1
    if settings.changes_nothing:
        return
    if settings.restrictions and (run.shortfall > 0).any():
        yield f"The allowed pairs ran out in {count((run.shortfall > 0).sum(), 'graph')}."
    if run.confined.any():
        note = f"In {count(run.confined.sum(), 'graph')} only the largest component was rewired; the gap stays 0."
        if settings.components == "auto" and not settings.restrictions:
            note += f" --components all -k {run.gaps_before.components.max() - 1} would connect every graph."
        yield note
    elif split.any():
        reason = f"{settings.method.title} cannot join components" if settings.method.local else "components remain"
        yield f"The gap stays 0 in {count(split.sum(), 'graph')}: {reason}. See --components."
    if run.fell.any():
        yield "An edit can lower the gap of a graph that has no bottleneck. --report shows each graph."
