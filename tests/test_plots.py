"""What each picture shows, read from the figure that the command saves."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.image import imread
from oracles import SAMPLES

from fosr_cli import compare, curvature, rewire, smoothing
from fosr_cli.cli import plots
from fosr_cli.experiments.contenders import CONTENDERS

DUMBBELL = SAMPLES / "dumbbell.txt"


@pytest.fixture
def draw(fosr, monkeypatch):
    """Run a command with --plot, and return its figure."""
    figures, save = [], plots.save
    monkeypatch.setattr(plots, "save", lambda figure, **where: (figures.append(figure), save(figure, **where)))

    def run(*arguments, to="picture.svg"):
        fosr(*arguments, "--plot", to)
        return figures[-1]

    return run


def drawn_edges(figure):
    """Return each set of lines by its name in the legend, as pairs of the labels at their ends."""
    axes = figure.axes[0]
    label_at = {tuple(text.xy): text.get_text() for text in axes.texts}
    return {
        lines.get_label(): [frozenset(label_at[tuple(end)] for end in line) for line in lines.get_segments()]
        for lines in axes.collections
        if isinstance(lines, LineCollection)
    }


def test_a_rewiring_shows_its_edges_between_the_files_ids(draw):
    Path("g.csv").write_text(
        "source,target\n" + "".join(f"${a}$,${b}$\n" for a, b in nx.lollipop_graph("abcd", "efg").edges)
    )
    options = {"method": "sdrf", "remove_above": 0.3}
    result = rewire("g.csv", 2, **options)
    edges = drawn_edges(draw("rewire", "g.csv", "-k", 2, "-m", "sdrf", "--remove-above", 0.3))
    assert edges[f"added ({len(result.added)})"] == list(map(frozenset, result.added))
    assert edges[f"removed ({len(result.removed)})"] == list(map(frozenset, result.removed))
    assert len(edges["original"]) == 9 - len(result.removed)


def test_the_cut_keeps_the_ids_of_the_largest_component(draw):
    Path("g.csv").write_text("source,target\nx,y\na,b\nb,c\nc,a\nc,d\nd,e\ne,f\nf,d\n")
    assert drawn_edges(draw("gap", "g.csv"))["cut edges (1)"] == [{"c", "d"}]


def test_each_edge_is_coloured_by_its_curvature(draw):
    figure = draw("curvature", DUMBBELL)
    (edges,) = drawn_edges(figure).values()
    values = figure.axes[0].collections[-1].get_array()
    assert sorted(values) == sorted(curvature(DUMBBELL).values)
    assert edges[values.argmin()] == {"9", "10"}


def test_a_larger_graph_has_no_labels(draw):
    assert not draw("gap", SAMPLES / "les_miserables.csv").axes[0].texts


def test_compare_draws_lines_points_and_levels_through_its_figures(draw):
    methods = ["gtr", "exchange", "digl:top-k=12"]
    gaps = [record["gap"] for record in compare(DUMBBELL, [2, 4], methods)]
    figure = draw("compare", DUMBBELL, "-k", 2, "-k", 4, *(f"--method={method}" for method in methods))
    lines = {line.get_label(): line.get_xydata() for line in figure.axes[0].lines}
    assert lines["gtr"][::2] == pytest.approx(np.column_stack(([0, 2, 4], gaps[:3])))
    assert lines["exchange"] == pytest.approx(np.column_stack(([2, 4], gaps[3:5])))
    assert lines["digl:top-k=12 (no k)"][:, 1] == pytest.approx(gaps[5])


def test_a_method_has_its_own_colour_in_every_plot(draw, monkeypatch):
    monkeypatch.setattr("fosr_cli.cli.plots.graphs.MAX_NODES", 5)
    (alone,) = draw("rewire", DUMBBELL, "-k", 3, "-m", "gtr").axes[0].lines
    among = {
        line.get_label(): line for line in draw("compare", DUMBBELL, "-k", 3, "-m", "sdrf", "-m", "gtr").axes[0].lines
    }
    assert alone.get_color() == among["gtr"].get_color()
    assert alone.get_xydata() == pytest.approx(among["gtr"].get_xydata())
    assert len(set(map(plots.method_colour, CONTENDERS))) == len(CONTENDERS)


def test_smoothing_draws_its_energies(draw):
    drawn = [line.get_ydata().tolist() for line in draw("smoothing", DUMBBELL).axes[0].lines]
    assert drawn == [record["dirichlet_energy"] for record in smoothing(DUMBBELL)]


@pytest.mark.parametrize("command", ["rewire", "gap", "curvature", "compare", "smoothing"])
@pytest.mark.parametrize("source", ["drawn", "too large", "dataset", "one node"])
def test_every_picture_has_a_short_title_and_its_legend_clear_of_the_data(draw, command, source, monkeypatch):
    np.savez("$one$.npz", edge_index=np.empty((2, 0), int), num_nodes=1)
    path = {"dataset": SAMPLES / "rings", "one node": Path("$one$.npz").absolute()}.get(source, DUMBBELL)
    monkeypatch.setattr("fosr_cli.cli.plots.graphs.MAX_NODES", 5 if source == "too large" else 400)
    few = [] if command != "compare" or source in ("drawn", "one node") else ["-m", "fosr", "-k", 2]
    figure = draw(command, path, *few, to="picture.png")
    assert figure.get_suptitle().startswith(path.name)
    assert all(axes.get_legend() is None for axes in figure.axes)
    for legend in figure.legends:
        box = legend.get_window_extent()
        assert figure.bbox.containsx(box.x0) and figure.bbox.containsx(box.x1)
        assert not any(box.overlaps(axes.bbox) for axes in figure.axes)
    assert 0.002 < (imread("picture.png")[..., :3].min(2) < 0.9).mean() < 0.7


@pytest.mark.parametrize(("kind", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_the_suffix_picks_the_kind_and_a_run_repeats_its_bytes(draw, kind, start):
    for name in "ab":
        draw("gap", DUMBBELL, to=f"{name}.{kind}")
    assert Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes()
    assert Path(f"a.{kind}").read_bytes().startswith(start)
