"""Trials of every layer and rewiring on the same splits, and their statistics."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from joblib import Parallel, delayed
from scipy.special import stdtrit

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Edit
from fosr_cli.experiments.gnn.tasks import Task
from fosr_cli.experiments.gnn.training import Training, run_trial
from fosr_cli.measures.diagnosis import member_gaps
from fosr_cli.rewiring.plan import plan_edit
from fosr_cli.rewiring.settings import Settings


@dataclass
class Row:
    """Intervals are 95% half-widths. The difference from the control is paired, trial by trial."""

    layer: str
    method: str
    k: int | None
    trials: int
    accuracy: float
    interval: float | None
    validation_accuracy: float
    gap: float
    dirichlet_energy: float
    difference: float | None = None
    difference_interval: float | None = None
    within_noise: bool | None = None
    recommended: bool = False


def half_width(values: Array) -> float | None:
    """Return the half-width of Student's 95% interval for the mean."""
    if len(values) < 2:
        return None
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))


def evaluate(
    task: Task,
    layers: Sequence[str],
    rewirings: Sequence[tuple[str, Settings]],
    training: Training,
    trials: int,
    seed: int = 0,
    jobs: int | None = None,
) -> Iterator[Row]:
    """Yield each row as its trials finish; for each layer, the control comes first."""
    edits = [("none", 0, Edit()), *((name, own.k, plan_edit(task.graph, own)) for name, own in rewirings)]
    gaps = [float(member_gaps(task.graph.edited(edit), jobs).of_whole.mean()) for *_, edit in edits]
    seeds = np.random.SeedSequence(seed).generate_state(trials).tolist()
    calls = (
        delayed(run_trial)(task, edit, layer, training, one) for layer in layers for *_, edit in edits for one in seeds
    )
    with progress.task("Training", len(layers) * len(edits) * trials) as running:
        finished = Parallel(jobs or -1, return_as="generator", batch_size=1)(calls)
        for layer in layers:
            control = None
            for (name, k, _), gap in zip(edits, gaps):
                done = []
                for trial in islice(finished, trials):
                    done.append(trial)
                    running.done += 1
                accuracies, validations, energies, _ = np.array(done).T
                means = (float(values.mean()) for values in (accuracies, validations, energies))
                accuracy, validation, energy = means
                row = Row(layer, name, k, trials, accuracy, half_width(accuracies), validation, gap, energy)
                if control is None:
                    control = accuracies
                else:
                    row.difference = float((accuracies - control).mean())
                    row.difference_interval = half_width(accuracies - control)
                    row.within_noise = row.difference_interval is None or abs(row.difference) <= row.difference_interval
                yield row
        next(finished, None)  # Lets joblib see that nothing was left unused.


def recommend(rows: Sequence[Row]) -> None:
    """Mark each layer's row of best validation accuracy. Test accuracy plays no part; ties go to fewer edges."""
    for layer in {row.layer for row in rows}:
        own = (row for row in rows if row.layer == layer)
        max(own, key=lambda row: (round(row.validation_accuracy, 12), -(row.k or 0))).recommended = True
