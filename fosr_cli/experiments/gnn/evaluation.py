"""Trials of every layer and rewiring on the same splits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from joblib import Parallel, cpu_count, delayed

from fosr_cli.core import progress
from fosr_cli.experiments.gnn.candidates import Candidate
from fosr_cli.experiments.gnn.journal import Journal, digest
from fosr_cli.experiments.gnn.records import Row
from fosr_cli.experiments.gnn.tasks import Draw, Task
from fosr_cli.experiments.gnn.training import REVISION, Training, Trial, run_trial
from fosr_cli.experiments.gnn.wiring import Wiring


def finished_rows(
    task: Task,
    layers: Sequence[str],
    candidates: Sequence[Candidate],
    training: Training,
    draws: Sequence[Draw],
    journal: Journal,
    jobs: int | None = None,
) -> Iterator[Row]:
    """Yield the rows in order, each as soon as it has all its trials. Only those that the journal lacks are run."""
    shared = digest(REVISION, replace(task, name="", notes=[], own_splits=[]), training)
    drawn = [digest(draw) for draw in draws]
    wired = {wiring: digest(*_identity(wiring)) for candidate in candidates for wiring in set(candidate.wirings)}
    rows, missing = [], {}
    for layer in layers:
        for candidate in candidates:
            keys = [digest(shared, layer, wired[wiring], own) for wiring, own in zip(candidate.wirings, drawn)]
            rows.append((layer, candidate, keys))
            for key, wiring, draw in zip(keys, candidate.wirings, draws):
                if key not in journal.trials:
                    missing[key] = delayed(_keyed_trial)(key, task, wiring, layer, training, draw)
    journal.start()
    workers = max(1, min(jobs or cpu_count(), len(missing)))
    with progress.task("Training", len(missing)) as running:
        finished = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)(missing.values())
        for layer, candidate, keys in rows:
            while not all(key in journal.trials for key in keys):
                journal.keep(*next(finished))
                running.done += 1
            yield Row(layer, candidate, [journal.trials[key] for key in keys])
        next(finished, None)  # Lets joblib see that nothing was left unused.


def _identity(wiring: Wiring) -> tuple[object, ...]:
    """The order in which a method chose its edges makes no difference to training."""
    edit = wiring.edit
    added = np.unique(np.column_stack((edit.added, edit.relations)), axis=0)
    return added, np.unique(edit.removed, axis=0), wiring.virtual_node, wiring.fully_adjacent


def _keyed_trial(key: str, task: Task, wiring: Wiring, layer: str, training: Training, draw: Draw) -> tuple[str, Trial]:
    return key, run_trial(task, wiring, layer, training, draw)
