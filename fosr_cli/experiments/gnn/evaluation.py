"""Trials of every layer and rewiring on the same splits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from joblib import Parallel, cpu_count, delayed

from fosr_cli.core import progress
from fosr_cli.core.arrays import offsets
from fosr_cli.core.graph import Edit
from fosr_cli.experiments.gnn.journal import Journal, digest
from fosr_cli.experiments.gnn.records import Candidate, Row
from fosr_cli.experiments.gnn.requests import Request
from fosr_cli.experiments.gnn.tasks import Draw, Task
from fosr_cli.experiments.gnn.training import REVISION, Training, Trial, run_trial
from fosr_cli.experiments.gnn.wiring import Wiring
from fosr_cli.measures.diagnosis import member_gaps
from fosr_cli.rewiring.pipeline import rewire_tables
from fosr_cli.tables.table import Table


def candidate_for(request: Request, tables: Sequence[Table], task: Task, jobs: int | None) -> Candidate:
    if request.settings is None:
        wiring = Wiring.baseline(request.name, task.graph)
    else:
        edits = [result.edit for result in rewire_tables(tables, request.settings)]
        edit = Edit.concatenate(edits, offsets([table.num_nodes for table in tables]).tolist())
        wiring = Wiring(Edit(edit.added, edit.removed, relations=edit.relations))
    gap = float(member_gaps(wiring.whole(task.graph), jobs).of_whole.mean())
    return Candidate(request.name, request.k, wiring, len(wiring.added(task.graph)[0]), gap)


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
    wired = [digest(*_identity(candidate.wiring)) for candidate in candidates]
    rows, missing = [], {}
    for layer in layers:
        for candidate, wiring in zip(candidates, wired):
            keys = [digest(shared, layer, wiring, own) for own in drawn]
            rows.append((layer, candidate, keys))
            for key, draw in zip(keys, draws):
                if key not in journal.trials:
                    missing[key] = delayed(_keyed_trial)(key, task, candidate.wiring, layer, training, draw)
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
