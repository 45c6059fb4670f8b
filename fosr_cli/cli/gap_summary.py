"""What `fosr gap` shows a person."""

import os
from collections.abc import Sequence

import numpy as np

from fosr_cli.cli.render import (
    GAP_AND_CUT_MEANING,
    GAP_MEANING,
    SPREAD,
    Page,
    count,
    figure,
    gap_figure,
    interval,
    spread,
    strong,
)
from fosr_cli.core.graph import Graph
from fosr_cli.formats.document import Document
from fosr_cli.measures.diagnosis import Diagnosis, Gaps
from fosr_cli.tables.table import numbers


def show_one(page: Page, document: Document, whole: Diagnosis) -> None:
    page.introduce([document], 1)
    part = whole.largest_component
    shown = [whole, part] if part else [whole]
    rows: list[list] = [
        ["Nodes", *(f"{one.nodes:,}" for one in shown)],
        ["Edges", *(f"{one.edges:,}" for one in shown)],
        ["Components", *(f"{one.components:,}" for one in shown)],
        [strong("Spectral gap"), *(strong(gap_figure(one.gap)) for one in shown)],
    ]
    page.table(("", "whole graph", "largest component") if part else ("", ""), rows)
    subject = part or whole
    if subject.nodes > 1:
        exact = subject.conductance.exact is not None
        page.table(
            ("largest component" if part else "", "Cheeger bounds", "best cut found", *["exact"] * exact),
            (
                (name, interval(bounds), figure(bounds.best_cut), *[figure(bounds.exact or 0)] * exact)
                for name, bounds in (("Conductance", subject.conductance), ("Edge expansion", subject.edge_expansion))
            ),
        )
        small = int(subject.side.sum())
        page.say(
            f"The bottleneck: {count(subject.cut_edges, 'edge')} between {count(small, 'node')} "
            f"and the other {subject.nodes - small:,}."
        )
    page.say(
        f"{GAP_MEANING} Conductance is the least share of a side's edge ends that cross a cut; edge expansion is "
        "the least number of crossing edges per node.",
        "dim",
    )


def unused_weights(documents: Sequence[Document], weight: str | None) -> list[str]:
    for document in documents if weight is None else ():
        name = document.weight_name
        values = numbers(document.edge_column(name)) if name else np.empty(0)
        values = values[np.isfinite(values)]
        if len(values) and values.min() < values.max():
            return [f"The weights in {name!r} are not used. To use them, pass --weight {name}."]
    return []


def show_several(page: Page, found: Sequence[Diagnosis]) -> None:
    folder = os.path.dirname(os.path.commonprefix([one.name for one in found]))
    page.heading(count(len(found), "file"), f"in {folder}" * bool(folder))
    named = [(one.name[len(folder) :].lstrip(os.sep), one) for one in found]
    page.table(
        ("graph", "nodes", "edges", "components", "gap"),
        (
            (name, f"{one.nodes:,}", f"{one.edges:,}", f"{one.components:,}", strong(gap_figure(one.gap)))
            for name, one in named
        ),
    )
    page.table(
        ("graph", "conductance", "best cut", "edge expansion"),
        (
            (name, interval(one.conductance), figure(one.conductance.best_cut), interval(one.edge_expansion))
            for name, one in named
        ),
    )
    page.say(GAP_AND_CUT_MEANING, "dim")


def show_dataset(page: Page, documents: Sequence[Document], graph: Graph, gaps: Gaps) -> None:
    page.introduce(documents, graph.num_members)
    split = gaps.components > 1
    rows = [("Nodes", graph.member_nodes), ("Edges", graph.member_edges), ("Spectral gap", gaps.of_whole)]
    rows += [("  connected graphs", gaps.of_whole[~split]), ("  largest components", gaps.of_largest)] * bool(
        split.any()
    )
    page.table(("", *SPREAD), ((name, *spread(values)) for name, values in rows))
    page.say(f"Disconnected, and so with a gap of 0: {count(split.sum(), 'graph')}. --json gives each graph's figures.")
    page.say(GAP_MEANING, "dim")
