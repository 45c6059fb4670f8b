"""The edges that each trial of a row trains on.

Every trial is rewired anew. A method's seed settles its ties, and all of `random`'s edges, and one lucky draw can
move a score by more than its interval. With one draw for a whole row, random edges would often beat random edges.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fosr_cli.core import progress
from fosr_cli.core.arrays import offsets
from fosr_cli.core.graph import Edit
from fosr_cli.experiments.gnn.requests import Request
from fosr_cli.experiments.gnn.tasks import Draw, Task
from fosr_cli.experiments.gnn.wiring import Wiring
from fosr_cli.measures.diagnosis import member_gaps
from fosr_cli.rewiring.pipeline import rewire_tables
from fosr_cli.rewiring.settings import Settings
from fosr_cli.tables.table import Table


class Candidate(NamedTuple):
    """The figures are those of the first trial's edges, which `rewire` gives with the same seed."""

    name: str
    k: int | str | None
    wirings: list[Wiring]  # For each trial.
    added: int
    removed: int
    gap: float

    @property
    def is_random(self) -> bool:
        return self.name.partition(":")[0] == "random"


def candidate_for(
    request: Request, tables: Sequence[Table], task: Task, draws: Sequence[Draw], jobs: int | None
) -> Candidate:
    wirings = _wirings(request, tables, task, draws)
    first = wirings[0]
    gap = float(member_gaps(first.whole(task.graph), jobs).of_whole.mean())
    return Candidate(request.name, request.k, wirings, len(first.added(task.graph)[0]), len(first.edit.removed), gap)


def _wirings(request: Request, tables: Sequence[Table], task: Task, draws: Sequence[Draw]) -> list[Wiring]:
    settings = request.settings
    if settings is None:
        return [Wiring.baseline(request.name, task.graph)] * len(draws)
    if request.has_own_seed:
        return [_rewired(tables, settings)] * len(draws)
    wirings = []
    with progress.task(f"Rewiring by {request.name}", len(draws)) as running:
        for seed in (settings.seed, *(draw.seed for draw in draws[1:])):
            wirings.append(_rewired(tables, replace(settings, seed=seed)))
            running.done += 1
    return wirings


def _rewired(tables: Sequence[Table], settings: Settings) -> Wiring:
    edits = [result.edit for result in rewire_tables(tables, settings)]
    edit = Edit.concatenate(edits, offsets([table.num_nodes for table in tables]).tolist())
    return Wiring(Edit(edit.added, edit.removed, relations=edit.relations))
