"""What `fosr evaluate` prints for a reader."""

from collections.abc import Sequence

from rich.text import Text

from fosr_cli.api.evaluation import Evaluation
from fosr_cli.cli.render import Page, count, figure, strong
from fosr_cli.experiments.gnn.choices import ERROR_METRICS, METRIC_TITLES, merit
from fosr_cli.experiments.gnn.verdict import Record, shown, verdicts

# A longer name would push the figures out of 80 columns, so it gets a number and a line under the table.
LONGEST_NAME = 16
TABLE_WIDTH = 80


def show(rows: Evaluation) -> None:
    page, metric = Page(), rows[0]["metric"]
    page.heading(rows.name, f"{count(rows[0]['trials'], 'trial')} a row")
    page.say(rows.setup)
    long_names = list(dict.fromkeys(row["method"] for row in rows if len(row["method"]) > LONGEST_NAME))
    short = {name: f"{name.partition(':')[0]}[{number}]" for number, name in enumerate(long_names, 1)}
    for layer in dict.fromkeys(row["layer"] for row in rows):
        _table(page, [row for row in rows if row["layer"] == layer], short)
    for paragraph in verdicts(rows):
        page.say(paragraph)
    for name, stand_in in short.items():
        page.say(f"{stand_in} is {name}.", "dim")
    unit = "lower is better" if metric in ERROR_METRICS else "in percent"
    page.say(
        f"Scores are {METRIC_TITLES[metric]}, {unit}, at the best validation epoch. ± is a 95% interval over the "
        "trials. Differences are paired, and ~ marks one within noise. Low energy in the last hidden layer means "
        "oversmoothing.",
        "dim",
    )


def _table(page: Page, rows: Sequence[Record], short: dict[str, str]) -> None:
    metric = rows[0]["metric"]
    columns: dict[str, list[str | Text]] = {
        rows[0]["layer"]: [short.get(row["method"], str(row["method"])) for row in rows],
        "k": ["" if row["k"] is None else str(row["k"]) for row in rows],
        "val.": [shown(row, row[f"validation_{metric}"]) for row in rows],
        "test": [_tight(shown(row, row[metric], row["interval"])) for row in rows],
        "vs none": [_difference(row, "difference", "within_noise") for row in rows],
        "vs random": [_difference(row, "difference_from_random", "within_noise_of_random") for row in rows],
        "gap": [figure(row["gap"], 2) for row in rows],
        "energy": [figure(row["dirichlet_energy"], 2) for row in rows],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    for least_needed in ("gap", "energy"):  # --json has them in any case.
        if sum(max(map(len, [name, *cells])) + 3 for name, cells in columns.items()) - 2 > TABLE_WIDTH:
            del columns[least_needed]
    page.table(list(columns), zip(*columns.values()))


def _difference(row: Record, key: str, noise_key: str) -> str | Text:
    if row[key] is None:
        return ""
    text = _tight(shown(row, row[key], row[f"{key}_interval"], "+"))
    return f"~{text}" if row[noise_key] else strong(text, "green" if merit(row["metric"], row[key]) > 0 else "red")


def _tight(text: str) -> str:
    return text.replace(" ", "")
