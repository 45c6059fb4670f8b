"""Methods side by side, on the same nodes and with the same budgets."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.allowed import AllowedPairs
from fosr_cli.core.graph import Edit
from fosr_cli.errors import ConvergenceError, FosrError, OptionError, option
from fosr_cli.experiments.contenders import CONTENDERS, Contender
from fosr_cli.experiments.gap_curves import GapCurve, first_steps, gap_curve
from fosr_cli.experiments.scoring import Scorer, Scores
from fosr_cli.experiments.stopwatch import timed
from fosr_cli.measures.homophily import node_classes
from fosr_cli.methods.base import Job
from fosr_cli.rewiring.budget import Share
from fosr_cli.rewiring.pipeline import prepare
from fosr_cli.rewiring.plan import budgets_of, default_scope, plan_job
from fosr_cli.rewiring.restrictions import allowed_pairs
from fosr_cli.rewiring.settings import RESTRICTIONS, Settings
from fosr_cli.rewiring.shared_options import SHARED
from fosr_cli.tables.table import Table

INPUT = "none"
# The other shared options would give one method a different graph from the rest, or have no effect.
_OWN_SHARED_OPTIONS = {"k", "seed", "target_gap", *RESTRICTIONS}


class Lineup(NamedTuple):
    """What is to be compared, checked before any work."""

    contenders: list[Contender]
    defaults: list[Settings]  # The default method's, for each k.
    shared: Mapping[str, Any]

    @classmethod
    def of(cls, methods: Sequence[str], budgets: Sequence[int | str | None], shared: Mapping[str, Any]) -> "Lineup":
        """With no methods it has them all, and with no budgets the default one."""
        contenders = [Contender.parse(spec) for spec in dict.fromkeys(methods or CONTENDERS) if spec != INPUT]
        for contender in contenders:
            if common := sorted(contender.options.keys() & SHARED.keys() - _OWN_SHARED_OPTIONS):
                raise OptionError(f"{option('method', contender.name)}: {common[0]} cannot be set for one method")
            contender.settings({})  # A mistake in its own options is the user's, not a reason in its row.
        defaults = [Settings.of("fosr", {**shared, "k": k}) for k in budgets or [None]]
        return cls(contenders, list({settings.k: settings for settings in defaults}.values()), shared)


@dataclass
class Entry:
    """One row: a method at one k."""

    method: str
    k: int | Share | None
    edit: Edit | None = None  # None if the method did not run.
    scores: Scores = field(default_factory=Scores)
    seconds: float | None = None
    from_longer_run: bool = False  # Its edges are the first of those for a larger k, whose seconds it has.
    reason: str | None = None  # Why it could not be run, or measured.

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "k": str(self.k) if isinstance(self.k, Share) else self.k,
            "added": self.edit and len(self.edit.added),
            "removed": self.edit and len(self.edit.removed),
            **asdict(self.scores),
            "seconds": self.seconds,
            "from_longer_run": self.from_longer_run,
            "reason": self.reason or self.scores.reason,
        }


class Comparison:
    """Every method works on the nodes that the default one would with the least k, and is measured on those."""

    def __init__(self, tables: Sequence[Table], lineup: Lineup, labels: str | None = None) -> None:
        self._tables, self._lineup = tables, lineup
        self._whole, units, _, allowed = prepare(tables, lineup.defaults[0])
        self._inside = np.logical_and.reduce([default_scope(self._whole, own, allowed) for own in lineup.defaults])
        self.graph, self._allowed = self._whole, allowed
        if not self._inside.all():
            self.graph, self._allowed = self._whole.subgraph(self._inside), allowed.subgraph(self._inside)
        self.nodes_left_out = self._whole.num_nodes - self.graph.num_nodes
        self._scorer = Scorer(self.graph, lineup.defaults[0].jobs, units, node_classes(tables, labels)[self._inside])
        self._longest: dict[str, Edit] = {}  # Of each method whose edges come one by one.
        self.entries = [Entry(INPUT, 0, Edit(), seconds=0.0)]
        with progress.task("Comparing methods", len(lineup.contenders) + 1) as task:
            self._score(self.entries)
            for contender in lineup.contenders:
                task.done += 1
                self.entries += self._score(self._run(contender))

    def records(self) -> list[dict[str, Any]]:
        return [entry.to_dict() for entry in self.entries]

    def gap_curves(self) -> dict[str, GapCurve]:
        """Follow each method edge by edge where its edges come so, and otherwise give its gap at each k."""
        curves: dict[str, GapCurve] = {}
        for entry in self.entries[1:]:
            if entry.edit is None or entry.scores.gap is None:
                continue
            curve = curves.setdefault(entry.method, GapCurve([], []))
            curve.gaps.append(entry.scores.gap)
            if entry.k is not None:
                changed = entry.edit.added if len(entry.edit.added) else entry.edit.removed
                curve.counts.append(int(self.graph.count_by_member(changed).max()))
        for name in curves.keys() & self._longest.keys():
            with suppress(ConvergenceError):  # Its points at each k remain.
                curves[name] = gap_curve(self.graph, self._longest[name], self._scorer.gap)
        return curves

    def _run(self, contender: Contender) -> list[Entry]:
        """Return its entry for each k. One run serves them all where that gives the same edges."""
        budgets = [own.k for own in self._lineup.defaults] if contender.takes_k else [contender.settings({}).k]
        entries = [Entry(contender.name, k) for k in budgets]
        for group in [entries] if _one_by_one(contender.settings({})) else [[entry] for entry in entries]:
            with _giving_reasons(group):
                self._run_once(contender, group)
        return entries

    def _run_once(self, contender: Contender, entries: list[Entry]) -> None:
        shared = {**self._lineup.shared, "components": "all"}
        each = [contender.settings(shared | {"k": entry.k}) for entry in entries]
        settings, budgets = each[0], [budgets_of(self._whole, own) for own in each]
        job = Job(self.graph, np.max(budgets, axis=0), settings.seed, self._allowed_for(contender, settings))
        edit, seconds = timed(lambda: plan_job(job, settings))
        for entry, own in zip(entries, budgets):
            entry.seconds, entry.from_longer_run = seconds, bool((own < job.budgets).any())
            entry.edit = first_steps(self.graph, edit, own) if entry.from_longer_run else edit
        if _one_by_one(settings):
            self._longest[contender.name] = edit

    def _allowed_for(self, contender: Contender, settings: Settings) -> AllowedPairs:
        if not contender.options.keys().isdisjoint(RESTRICTIONS):
            return allowed_pairs(self._tables, self._whole, settings).subgraph(self._inside)
        if self._allowed.restricted:
            settings.check_obeys("bipartite")  # `Settings` has refused every other limit.
        return self._allowed

    def _score(self, entries: list[Entry]) -> list[Entry]:
        for entry in entries:
            if entry.edit is not None:
                with _giving_reasons([entry]):
                    entry.scores = self._scorer.scores(entry.edit)
        return entries


def _one_by_one(settings: Settings) -> bool:
    """Whether the edit for each k is the start of the edit for any larger one."""
    adds_and_removes = settings.method.budget == "add" and settings.removes_edges
    return (
        settings.method.incremental and settings.k is not None and settings.target_gap is None and not adds_and_removes
    )


@contextmanager
def _giving_reasons(entries: Sequence[Entry]) -> Iterator[None]:
    """Whatever goes wrong with one method, even a fault in it or in a library, must not cost the other rows."""
    try:
        yield
    except Exception as error:
        for entry in entries:
            entry.reason = _reason(error)


def _reason(error: Exception) -> str:
    if isinstance(error, FosrError):
        return str(error)
    return "out of memory" if isinstance(error, MemoryError) else f"failed with {type(error).__name__}: {error}"
