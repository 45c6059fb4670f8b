"""What `fosr measure` shows a person: a column a file."""

from collections.abc import Sequence
from itertools import islice
from statistics import fmean
from typing import Any

from fosr_cli.cli.gap_summary import short_names
from fosr_cli.cli.render import Page, count, figure, gap_figure
from fosr_cli.formats.document import Document

Record = dict[str, Any]

OF_WHOLE = {
    "nodes": "Nodes",
    "edges": "Edges",
    "components": "Components",
    "max_degree": "Highest degree",
    "homophily": "Homophily",
}
OF_CONNECTED = {
    "gap": "Spectral gap",
    "mean_resistance": "Mean resistance",
    "commute_time": "Commute time",
    "diameter": "Diameter",
    "mean_distance": "Mean distance",
}
# As many as fit in 80 columns.
FILES_PER_TABLE = 4


def show(page: Page, documents: Sequence[Document], records: Sequence[Record]) -> None:
    page.introduce(documents, len(records) if len(records) > len(documents) else 1)
    remaining = iter(records)
    by_file = [list(islice(remaining, len(document.ptr) - 1)) for document in documents]
    names = short_names([document.name for document in documents])[1] if len(documents) > 1 else [""]
    for first in range(0, len(documents), FILES_PER_TABLE):
        shown = slice(first, first + FILES_PER_TABLE)
        page.table(("", *names[shown]), _rows(by_file[shown]))
    if len(records) > len(documents):
        page.say("Figures are means over a dataset's graphs. --json gives each graph's.")
    if disconnected := sum(record["components"] > 1 for record in records):
        page.say(f"Disconnected, and so with a gap of 0 as a whole: {count(disconnected, 'graph')}.")
    if any(_connected(record)["estimated"] for record in records):
        page.say("~ marks an estimate, which is within 2%.", "dim")


def _connected(record: Record) -> Record:
    return record["largest_component"] or record


def _rows(files: list[list[Record]]) -> list[list[str]]:
    parts = [[_connected(record) for record in records] for records in files]
    rows = [[title, *(_cell(records, key) for records in files)] for key, title in OF_WHOLE.items()]
    rows = [row for row in rows if set(row[1:]) != {"-"}]
    titles = OF_CONNECTED
    if parts != files:
        rows.append(["Largest component"])
        titles = {key: f"  {title}" for key, title in ({"nodes": "Nodes"} | OF_CONNECTED).items()}
    return rows + [[title, *(_cell(records, key) for records in parts)] for key, title in titles.items()]


def _cell(records: list[Record], key: str) -> str:
    values = [record[key] for record in records if record[key] is not None]
    if not values:
        return "-"
    mark = "~" if any(key in record["estimated"] for record in records) else ""
    if len(values) == 1 and isinstance(values[0], int):
        return f"{mark}{values[0]:,}"
    mean = fmean(values)
    if key == "gap":
        return gap_figure(mean)
    return mark + (figure(mean) if mean < 1e12 else f"{mean:.4g}")
