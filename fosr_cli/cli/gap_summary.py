"""What `fosr gap` shows a person."""

import os
from collections.abc import Sequence

import numpy as np
from rich.text import Text

from fosr_cli.cli.render import SPREAD, Page, count, figure, gap_figure, interval, spread, strong
from fosr_cli.core.graph import Graph
from fosr_cli.formats.document import Document
from fosr_cli.measures.diagnosis import Bounds, Diagnosis, Gaps
from fosr_cli.tables.table import numbers


def show_one(page: Page, document: Document, whole: Diagnosis) -> None:
    page.introduce([document], 1)
    part = whole.largest_component
    shown = [whole, part] if part else [whole]
    rows: list[list[str | Text]] = [
        ["Nodes", *(f"{one.nodes:,}" for one in shown)],
        ["Edges", *(f"{one.edges:,}" for one in shown)],
        ["Components", *(f"{one.components:,}" for one in shown)],
        [strong("Spectral gap"), *(strong(gap_figure(one.gap)) for one in shown)],
    ]
    page.table(("", "whole graph", "largest component") if part else ("", ""), rows)
    subject = part or whole
    if subject.nodes > 1:
        header = ["largest component" if part else "", "Cheeger bounds", "best cut found"]
        if subject.conductance.exact is not None:
            header.append("exact")
        page.table(
            header, (_cut_row("Conductance", subject.conductance), _cut_row("Edge expansion", subject.edge_expansion))
        )
        small = int(subject.side.sum())
        page.say(
            f"The bottleneck: {count(subject.cut_edges, 'edge')} between {count(small, 'node')} "
            f"and the other {subject.nodes - small:,}."
        )


def _cut_row(name: str, bounds: Bounds) -> list[str]:
    return [name, interval(bounds), *(figure(value) for value in (bounds.best_cut, bounds.exact) if value is not None)]


def short_names(names: Sequence[str]) -> tuple[str, list[str]]:
    """Return the folder that some files share, and their names within it."""
    folder = os.path.dirname(os.path.commonprefix(names))
    return folder, [name[len(folder) :].lstrip(os.sep) for name in names]


def unused_weights(documents: Sequence[Document], weight: str | None) -> list[str]:
    for document in documents if weight is None else ():
        name = document.weight_name
        values = numbers(document.edge_column(name)) if name else np.empty(0)
        values = values[np.isfinite(values)]
        if len(values) and values.min() < values.max():
            return [f"The weights in {name!r} are not used. To use them, pass --weight {name}."]
    return []


def show_several(page: Page, found: Sequence[Diagnosis]) -> None:
    folder, names = short_names([one.name for one in found])
    page.heading(count(len(found), "file"), f"in {folder}" if folder else "")
    named = list(zip(names, found))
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


def show_dataset(page: Page, documents: Sequence[Document], graph: Graph, gaps: Gaps) -> None:
    page.introduce(documents, graph.num_members)
    split = gaps.components > 1
    rows = [("Nodes", graph.member_nodes), ("Edges", graph.member_edges), ("Spectral gap", gaps.of_whole)]
    if split.any():
        rows += [("  connected graphs", gaps.of_whole[~split]), ("  largest components", gaps.of_largest)]
    page.table(("", *SPREAD), ((name, *spread(values)) for name, values in rows))
    page.say(f"Disconnected, and so with a gap of 0: {count(split.sum(), 'graph')}. --json gives each graph's figures.")
