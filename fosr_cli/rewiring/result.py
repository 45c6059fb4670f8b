"""The outcome of a rewiring. Everything in it is worked out on first use."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fosr_cli.core import progress
from fosr_cli.core.graph import Edit
from fosr_cli.errors import OptionError, option
from fosr_cli.measures.diagnosis import Diagnosis
from fosr_cli.measures.follow import trace
from fosr_cli.rewiring.run import Run
from fosr_cli.rewiring.settings import Settings
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.patching import NewValues, make_patch
from fosr_cli.tables.table import Table


@dataclass(eq=False, repr=False)
class Result:
    """A rewired graph. The input is never changed."""

    table: Table
    run: Run
    members: range  # The table's members within the run.
    values: NewValues
    _patch: Patch | None = None

    @property
    def edit(self) -> Edit:
        return self.run.edit_of(self.members.start, self.members.stop)

    @property
    def patch(self) -> Patch:
        if self._patch is None:
            edit = self.edit
            graph = self.run.graph.members(self.members.start, self.members.stop) if edit.columns else None
            self._patch = make_patch(self.table, edit, self.values, graph)
        return self._patch

    @property
    def added(self) -> Any:
        """The new pairs in the order chosen: a list of label pairs, or for arrays a (count, 2) array."""
        return self.table.label_pairs(self.edit.added)

    @property
    def removed(self) -> Any:
        """The pairs taken out, like `added`."""
        return self.table.label_pairs(self.edit.removed)

    @cached_property
    def graph(self) -> Any:
        """The same kind of object as went in, rewired and with the relation."""
        return self.table.patched(self.patch)

    @property
    def edge_index(self) -> Any:
        """(2, E) node numbers: the input's edges, then the added ones."""
        return self.table.edge_index(self.patch)

    @property
    def edge_type(self) -> Any:
        """The relation of each column of `edge_index`."""
        if self.values.relation is None:
            raise OptionError(f"with {option('no_relation', True)} there is no edge_type")
        return self.table.edge_type(self.patch, self.values.relation.name)

    @property
    def seconds(self) -> float:
        """The time spent choosing edges. Graphs rewired together share it by size."""
        return self.run.seconds * self.table.num_nodes / self.run.graph.num_nodes

    @cached_property
    def before(self) -> Diagnosis:
        return self.run.diagnose(self.run.graph, self._only_member(), self.table.name)

    @cached_property
    def after(self) -> Diagnosis:
        if not len(self.edit.added) + len(self.edit.removed):
            return self.before
        return self.run.diagnose(self.run.rewired, self._only_member(), self.table.name)

    @property
    def reached_target(self) -> bool:
        """False if `target_gap` was given and missed."""
        return not any(member in self.members for member in self.run.missed.tolist())

    def save(self, path: Any, to: str | None = None) -> list[str]:
        """Write a graph that was read from a file, and return notes on anything the format cannot hold."""
        from fosr_cli.formats.output import Output, Staging

        with Staging() as staging:
            return Output(staging, self.table, path, to).write(self.patch)

    def report(self) -> Iterator[dict[str, Any]]:
        """Yield the record that `--report` writes, one for each graph."""
        run, settings, single = self.run, self.run.settings, len(self.members) == 1
        with progress.task("Writing the report", len(self.members)) as task:
            for index, member in enumerate(self.members):
                name = self.table.member_name(index)
                before = self.before if single else run.diagnose(run.graph, member, name)
                after = self.after if single else run.diagnose(run.rewired, member, name)
                yield {
                    "method": settings.method.name,
                    **settings.parameters,
                    "k": None if run.asked is None else int(run.asked[member]),
                    "target_gap": settings.target_gap,
                    "components": "largest" if run.confined[member] else "all",
                    **{name: getattr(settings, name) for name in settings.restrictions if name != "allow"},
                    "weight": settings.weight,
                    "seed": settings.seed,
                    "added": int(run.added_ptr[member + 1] - run.added_ptr[member]),
                    "removed": int(run.removed_ptr[member + 1] - run.removed_ptr[member]),
                    "seconds": run.seconds * before.nodes / run.graph.num_nodes,
                    "before": before.named(name).to_dict(),
                    "after": after.named(name).to_dict(),
                }
                task.done += 1

    def trace(self) -> Iterator[dict[str, Any]]:
        """Yield the row that `--trace` writes for each added edge."""
        run = self.run
        check_traceable(run.settings)
        part, edit = run.in_scope()
        for index, member in enumerate(self.members):
            own = slice(run.added_ptr[member], run.added_ptr[member + 1])
            if own.start == own.stop:
                continue
            steps = trace(part.member(member), edit.added[own] - part.ptr[member])
            pairs = self.table.label_pairs(run.edit.added[own] - run.graph.ptr[self.members.start])
            for (source, target), step in zip(pairs, steps):
                yield {"graph": self.table.member_name(index), "source": source, "target": target, **step._asdict()}

    def _only_member(self) -> int:
        if len(self.members) > 1:
            raise OptionError("a dataset has one diagnosis for each graph; use report()")
        return self.members.start

    def __repr__(self) -> str:
        edit = self.edit
        method = self.run.settings.method.name
        return f"<Result of {method}: {len(edit.added)} edges added, {len(edit.removed)} removed>"


def check_traceable(settings: Settings) -> None:
    if settings.removes_edges:
        raise OptionError(f"{option('trace')} follows added edges, so it does not apply when edges are removed")
