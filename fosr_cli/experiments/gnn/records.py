"""From trials to the records of `--json`: means, intervals, and paired differences from the controls."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from fosr_cli.core.arrays import Array
from fosr_cli.experiments.gnn.candidates import Candidate
from fosr_cli.experiments.gnn.choices import merit
from fosr_cli.experiments.gnn.tasks import Task
from fosr_cli.experiments.gnn.training import Trial

Record = dict[str, Any]
TIE_DIGITS = 12  # Means of the same scores in another order differ in their last bits.


class Row(NamedTuple):
    layer: str
    candidate: Candidate
    trials: list[Trial]

    @property
    def scores(self) -> Array:
        return np.array([trial.score for trial in self.trials])

    def mean(self, figure: str) -> float:
        return float(np.mean([getattr(trial, figure) for trial in self.trials]))


def half_width(values: Array) -> float | None:
    """Return the half-width of Student's 95% interval for the mean."""
    if len(values) < 2:
        return None
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))


def records_of(task: Task, rows: Sequence[Row]) -> list[Record]:
    """Each layer's first row is the one without rewiring."""
    records = []
    for row in rows:
        peers = [other for other in rows if other.layer == row.layer]
        control = None if row is peers[0] else peers[0]
        records.append(
            _figures(task, row)
            | dict(zip(("difference", "difference_interval", "within_noise"), _paired(row, control)))
            | dict(zip(_FROM_RANDOM, _paired(row, _random_for(row, peers))))
            | {"recommended": row is _recommended(peers, task.objective.metric)}
        )
    return records


_FROM_RANDOM = ("difference_from_random", "difference_from_random_interval", "within_noise_of_random")


def _figures(task: Task, row: Row) -> Record:
    metric, candidate = task.objective.metric, row.candidate
    record = {
        "layer": row.layer,
        "method": candidate.name,
        "k": candidate.k,
        "trials": len(row.trials),
        "task": task.kind,
        "metric": metric,
        metric: row.mean("score"),
        "interval": half_width(row.scores),
        f"validation_{metric}": row.mean("validation_score"),
    }
    if row.trials[0].accuracy is not None:
        record |= {name: row.mean(name) for name in ("accuracy", "validation_accuracy")}
    return record | {
        "added": candidate.added,
        "removed": candidate.removed,
        "gap": candidate.gap,
        "dirichlet_energy": row.mean("dirichlet_energy"),
        "epochs": row.mean("epochs"),
    }


def _paired(row: Row, control: Row | None) -> tuple[float | None, float | None, bool | None]:
    """Return the mean difference, its interval, and whether that holds 0."""
    if control is None:
        return None, None, None
    differences = row.scores - control.scores
    mean, interval = float(differences.mean()), half_width(differences)
    return mean, interval, interval is None or abs(mean) <= interval


def _random_for(row: Row, peers: Sequence[Row]) -> Row | None:
    """Return random edges with the same k: under the same options if those ran, else with the fewest."""
    own = row.candidate
    if own.is_random or not own.k:
        return None
    matching = [other for other in peers if other.candidate.is_random and other.candidate.k == own.k]
    twin = "random:" + own.name.partition(":")[2]
    return min(matching, key=lambda other: (other.candidate.name != twin, len(other.candidate.name)), default=None)


def _recommended(peers: Sequence[Row], metric: str) -> Row:
    """Return the row of best validation score. Test scores play no part; ties go to the smaller change."""

    def standing(row: Row) -> tuple[float, int]:
        changed = row.candidate.added + row.candidate.removed
        return round(merit(metric, row.mean("validation_score")), TIE_DIGITS), -changed

    return max(peers, key=standing)
