"""What a rewiring method declares. Its flags, keywords and report fields follow from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from fosr_cli.core.allowed import AllowedPairs
from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.core.parameter import Parameter
from fosr_cli.errors import blaming


class Job(NamedTuple):
    """What a method is given. Weights are scaled so that an added edge weighs 1."""

    graph: Graph
    budgets: Array  # For each member. One to add is at most its non-edges, and one to remove at most its edges.
    seed: int
    allowed: AllowedPairs

    @classmethod
    def unrestricted(cls, graph: Graph, budgets: Array, seed: int = 0) -> "Job":
        return cls(graph, budgets, seed, AllowedPairs(graph))

    @property
    def k(self) -> int:
        """The budget of a job with one member."""
        return int(self.budgets.item())

    def members(self, start: int, stop: int) -> "Job":
        if stop - start == len(self.budgets):
            return self
        allowed = self.allowed.members(start, stop)
        graph = allowed.graph if self.allowed.graph is self.graph else self.graph.members(start, stop)
        return Job(graph, self.budgets[start:stop], self.seed, allowed)

    def subgraph(self, keep: Array) -> "Job":
        """Return the job on the marked nodes, which must be whole components."""
        return Job(self.graph.subgraph(keep), self.budgets, self.seed, self.allowed.subgraph(keep))

    def after(self, added: Array) -> "Job":
        """Return what is left to do once some edges are added."""
        spent = self.graph.count_by_member(added)
        return Job(self.graph.with_edges(added), self.budgets - spent, self.seed, self.allowed.after(added))

    def member(self, index: int) -> "Job":
        return self.members(index, index + 1)


@dataclass(frozen=True)
class Method:
    """`run(job, **parameters)` edits every member, each without regard to the others.

    It may fall short of a budget only where nothing more is allowed.
    """

    name: str
    title: str
    run: Callable[..., Edit]
    parameters: tuple[Parameter, ...] = ()
    budget: Literal["add", "remove", "none"] = "add"  # What k counts. "none" refuses a k.
    # If so, components are joined before `run`, which then sees only connected members.
    joins: Callable[[Mapping[str, Any]], bool] = lambda parameters: True
    local: bool = False  # It never links two components, so none are joined for it.
    weighted: bool = True
    obeys_allowed: bool = False  # It adds only pairs that `job.allowed` permits. Else limits are a usage error.
    incremental: bool = True  # The edges for k begin the edges for k + 1, as a target gap needs.
    relations: Callable[[Mapping[str, Any]], int] = lambda parameters: 1  # The highest that an added edge can get.
    check: Callable[[Mapping[str, Any]], None] = lambda parameters: None  # Refuses a bad combination.
    caveats: Callable[[Graph, Mapping[str, Any]], list[str]] = lambda graph, parameters: []  # For the summary.

    def removes_edges(self, parameters: Mapping[str, Any]) -> bool:
        asked = (
            own.removes_edges and parameters[own.name] != own.default
            for own in self.parameters
            if own.name in parameters
        )
        return self.budget == "remove" or any(asked)

    def __reduce__(self) -> tuple[Callable[[str], "Method"], tuple[str]]:
        return _registered, (self.name,)  # Its functions need not be picklable.


REGISTRY: dict[str, Method] = {}


def _registered(name: str) -> Method:
    return REGISTRY[name]


def member_by_member(run: Callable[..., Edit]) -> Callable[..., Edit]:
    """Turn `run(job, **parameters)` for a job with one member into a `Method.run`."""

    def run_each(job: Job, **parameters: Any) -> Edit:
        edits = []
        for index in range(job.graph.num_members):
            with blaming(index):
                edits.append(run(job.member(index), **parameters))
        return Edit.concatenate(edits, job.graph.ptr.tolist())

    return run_each
