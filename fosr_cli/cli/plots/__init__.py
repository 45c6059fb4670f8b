"""Pictures, with Matplotlib and without a display."""

import io
import warnings

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fosr_cli.errors import printable
from fosr_cli.experiments.contenders import CONTENDERS
from fosr_cli.formats.staging import Sink

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#8A8A8A",
)
BLACK = "#222222"
# Continued with some of Paul Tol's. Grey and black are kept for the controls.
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, "#332288", "#999933", "#882255", "#44AA99", "#661100", "#AA4499")
_CONTROLS = {
    "none": BLACK,
    "random": GREY,
    "no-edges": "#BBBBBB",
    "virtual-node": "#DDCC77",
    "fully-adjacent": "#117733",
}


def method_colour(spec: str) -> str:
    """Return the colour that a method has in every plot, whatever its options, as in `sdrf:tau=1`."""
    name = spec.partition(":")[0]
    if name in _CONTROLS:
        return _CONTROLS[name]
    return COLOURS[[other for other in CONTENDERS if other not in _CONTROLS].index(name) % len(COLOURS)]


def new_figure(title: str, panels: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(4 + 3.5 * panels, 4.8), dpi=130, layout="constrained")
    figure.suptitle(printable(title, 90), parse_math=False, fontweight="bold")
    axes = list(figure.subplots(1, panels, squeeze=False)[0])
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
        one.grid(alpha=0.25)
        one.set_axisbelow(True)
    return figure, axes


def with_legend(figure: Figure) -> Figure:
    """Put one legend under all the panels, where it covers no data, and box it so that it looks like none."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles))
    if entries:
        columns = max(1, int(figure.get_figwidth() * 12 // (max(map(len, entries)) + 7)))  # Twelve letters an inch.
        labels = [printable(label, 70).replace("$", r"\$") for label in entries]
        figure.legend(entries.values(), labels, loc="outside lower center", ncols=columns, edgecolor=GREY)
    return figure


def save(figure: Figure, sink: Sink, kind: str) -> None:
    """Write a figure. With no date and a fixed salt, the same run gives the same bytes."""
    buffer, undated = io.BytesIO(), {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    with matplotlib.rc_context({"svg.hashsalt": "fosr"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(buffer, format=kind, metadata=undated.get(kind))
    sink.write([buffer.getvalue()])
