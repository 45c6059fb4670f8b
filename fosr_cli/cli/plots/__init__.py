"""Pictures, with Matplotlib and without a display."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from fosr_cli.errors import printable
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
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, "#222222", GREY)


def new_figure(title: str, panels: int = 1) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(4 + 3.5 * panels, 4.8), dpi=130, layout="constrained")
    figure.suptitle(printable(title, 90), parse_math=False, fontweight="bold")
    axes = list(figure.subplots(1, panels, squeeze=False)[0])
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
        one.grid(alpha=0.25)
        one.set_axisbelow(True)
    return figure, axes


def save(figure: Figure, sink: Sink, kind: str) -> None:
    """Write a figure. With no date and a fixed salt, the same run gives the same bytes."""
    buffer, undated = io.BytesIO(), {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    with matplotlib.rc_context({"svg.hashsalt": "fosr"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(buffer, format=kind, metadata=undated.get(kind))
    sink.write([buffer.getvalue()])
