"""What `fosr compare` shows: a table that fits 80 columns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rich.text import Text

from fosr_cli.cli.render import Page, figure, strong
from fosr_cli.cli.terminal import duration
from fosr_cli.formats.document import Document

Record = dict[str, Any]


class Column(NamedTuple):
    heading: str
    key: str
    digits: int
    best: Callable[..., float] | None  # None where neither more nor less is better.


COLUMNS = (
    Column("gap", "gap", 3, max),
    Column("cut", "conductance", 2, max),
    Column("resist.", "mean_resistance", 3, min),
    Column("diam.", "diameter", 3, min),
    Column("homoph.", "homophily", 3, None),
)


def show(documents: Sequence[Document], graphs: int, records: list[Record]) -> None:
    columns = [column for column in COLUMNS if any(record[column.key] is not None for record in records)]
    by_k: dict[object, list[Record]] = {}
    for record in sorted(records, key=lambda record: record["k"] is None):
        by_k.setdefault(record["k"], []).append(record)
    page = Page()
    page.introduce(documents, graphs)
    page.table(
        ("method", "k", "edges", *(column.heading for column in columns), "time"),
        (_row(record, rivals, columns) for rivals in by_k.values() for record in rivals),
        tight=True,
    )
    page.warn(_reasons(records))
    page.say(
        "No single measure predicts a GNN's accuracy; `fosr evaluate` trains one. A higher gap and cut (its "
        "conductance), and a lower mean resistance and diameter, all mean less oversquashing. The best at each k is "
        "in bold, none is the input, and random is the control.",
        "dim",
    )
    if graphs > 1:
        page.say("Edges and times are totals, and the rest are means over the graphs.", "dim")
    if any(record["estimated"] for record in records):
        page.say("On a graph this large, resistance and diameter may be estimates, within 2%.", "dim")
    if any(record["gap"] == 0 for record in records):
        page.say("A disconnected graph has a gap of 0, and no resistance or diameter; see --components largest.", "dim")
    if any(record["from_longer_run"] for record in records):
        page.say("A time with < is that of the method's one run, for the largest k.", "dim")


def _row(record: Record, rivals: list[Record], columns: list[Column]) -> list[str | Text]:
    k = "" if record["k"] is None else str(record["k"])
    measures = [_measure(record, rivals, column) for column in columns]
    return [record["method"], k, _edges(record), *measures, _time(record)]


def _edges(record: Record) -> str:
    if record["added"] is None:
        return "-"
    changes = [f"{sign}{record[key]:,}" for sign, key in (("+", "added"), ("-", "removed")) if record[key]]
    return " ".join(changes) or "0"


def _measure(record: Record, rivals: list[Record], column: Column) -> str | Text:
    value = record[column.key]
    if value is None:
        return "-"
    text = _figure(value, column.digits)
    if column.best is None or len(rivals) == 1:
        return text
    best = column.best(rival[column.key] for rival in rivals if rival[column.key] is not None)
    return strong(text, "green") if text == _figure(best, column.digits) else text


def _figure(value: float, digits: int) -> str:
    """Small figures keep their trailing zeros, so that a column lines up."""
    return f"{value:#.{digits}g}" if isinstance(value, float) and 0 < value < 10 else figure(value, digits)


def _time(record: Record) -> str:
    if not record["seconds"]:
        return ""
    time = duration(max(record["seconds"], 0.001))
    return f"<{time}" if record["from_longer_run"] else time


def _reasons(records: list[Record]) -> list[str]:
    """Each once, though a method may fail alike at every k."""
    return list(dict.fromkeys(f"{record['method']}: {record['reason']}." for record in records if record["reason"]))
