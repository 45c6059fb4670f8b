"""What the records say, in plain words."""

from collections.abc import Mapping, Sequence
from typing import Any

from fosr_cli.errors import option
from fosr_cli.experiments.gnn.choices import BASELINES, ERROR_METRICS, METRIC_TITLES, merit

Record = Mapping[str, Any]
# How a row did, to be followed by what it was set against.
WON, LOST, LEVEL = "beat", "did worse than", "did not clearly differ from"
FEWEST_ALIKE = 6  # Fewer differences than this all have one sign by chance more than once in twenty.
ROUNDING = 1e-9


def verdicts(records: Sequence[Record]) -> list[str]:
    """Return a paragraph for each layer. The rewiring that is judged is chosen on validation alone."""
    paragraphs = []
    for layer in dict.fromkeys(record["layer"] for record in records):
        own = [record for record in records if record["layer"] == layer]
        if len(own) > 1:
            paragraphs.append(" ".join([f"With {layer}:", *_sentences(own)]))
    return paragraphs


def _sentences(records: Sequence[Record]) -> list[str]:
    chosen = next(record for record in records if record["recommended"])
    recommendation = f"Validation recommends {_title(chosen)}."
    if chosen["trials"] < 2:
        return [f"one trial cannot tell a gain from noise, so raise {option('trials')}.", recommendation]
    rewirings = [record for record in records[1:] if record["method"] not in BASELINES]
    contenders = [record for record in rewirings if not _is_random(record)] or rewirings
    sentences = []
    if contenders:
        best = max(contenders, key=lambda record: (record["recommended"], _validation_merit(record)))
        among = ", the best rewiring on validation," if len(contenders) > 1 else ""
        sentences.append(
            f"{_title(best)}{among} {_outcome_against_none(best)} no rewiring ({_amount(best, 'difference')})."
        )
        if not _is_random(best):
            sentences.append(_against_random(best, records))
    baselines = [record for record in records if record["method"] in BASELINES]
    for outcome in (WON, LOST, LEVEL):
        if names := [record["method"] for record in baselines if _outcome_against_none(record) == outcome]:
            listed = f"{', '.join(names[:-1])} and {names[-1]} baselines" if len(names) > 1 else f"{names[0]} baseline"
            sentences.append(f"{'The' if sentences else 'the'} {listed} {outcome} no rewiring.")
    if chosen["trials"] < FEWEST_ALIKE and any(map(_never_varied, records)):
        sentences.append(
            f"A difference that is the same in only {chosen['trials']} trials may be luck; raise {option('trials')}."
        )
    return [*sentences, recommendation]


def _never_varied(record: Record) -> bool:
    """A small test set has few possible scores, so a few trials can agree by chance, and leave no interval."""
    keys = ("difference", "difference_from_random")
    return any(record[key] and record[f"{key}_interval"] < ROUNDING * abs(record[key]) for key in keys)


def _outcome_against_none(record: Record) -> str:
    return _outcome(record, record["difference"], record["within_noise"])


def _against_random(record: Record, records: Sequence[Record]) -> str:
    if record["difference_from_random"] is None:
        return "It was not compared with random edges, which did not run with the same k."
    outcome = _outcome(record, record["difference_from_random"], record["within_noise_of_random"])
    sentence = f"It {outcome} random edges ({_amount(record, 'difference_from_random')})"
    if outcome != WON and _outcome_against_none(record) == WON:
        return f"{sentence}, so nothing shows that its choice of edges is what helped."
    best_random = max(filter(_is_random, records), key=_validation_merit)
    if outcome == WON and best_random["k"] != record["k"]:  # Random edges may only have had too many, or too few.
        scores = (shown(own, own[own["metric"]]) for own in (best_random, record))
        return (
            f"{sentence} at that k; at their own best, k = {best_random['k']}, they scored {' to its '.join(scores)}."
        )
    return f"{sentence}."


def _outcome(record: Record, difference: float, within_noise: bool) -> str:
    if within_noise:
        return LEVEL
    return WON if merit(record["metric"], difference) > 0 else LOST


def _amount(record: Record, key: str) -> str:
    unit = METRIC_TITLES[record["metric"]] if record["metric"] in ERROR_METRICS else "points"
    return f"{shown(record, record[key], record[f'{key}_interval'], '+')} {unit}"


def shown(record: Record, value: float, interval: float | None = None, sign: str = "") -> str:
    """Write a share in percent, and an error to three digits of the row's own score."""
    metric = record["metric"]
    scale, decimals = 100, 1
    if metric in ERROR_METRICS:
        exponent = int(f"{record[metric]:e}".partition("e")[2])
        scale, decimals = 1, max(0, 2 - exponent)
    text = f"{scale * value:{sign}.{decimals}f}"
    return text if interval is None else f"{text} ± {scale * interval:.{decimals}f}"


def _validation_merit(record: Record) -> float:
    return merit(record["metric"], record[f"validation_{record['metric']}"])


def _is_random(record: Record) -> bool:
    return str(record["method"]).partition(":")[0] == "random"


def _title(record: Record) -> str:
    if record["method"] == "none":
        return "no rewiring"
    return f"{record['method']} at k = {record['k']}" if record["k"] else str(record["method"])
