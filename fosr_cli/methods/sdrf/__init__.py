"""SDRF (Topping et al., ICLR 2022): support the most negatively curved edge, one round at a time."""

import math

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.graph import Edit
from fosr_cli.core.parameter import Parameter
from fosr_cli.methods.base import Job, Method
from fosr_cli.methods.sdrf.flow import Flow
from fosr_cli.spectral.eigensolver import noise

STEPS_PER_CALL = 50_000_000  # About a tenth of a second.


def run(job: Job, tau: float, remove_above: float | None) -> Edit:
    graph, budgets, seed, _ = job
    if not budgets.any():
        return Edit()
    flow, most = Flow(graph, budgets), int(budgets.max())
    draws = (noise(seed, 2 * most)[: 2 * most] + 1) / 2
    # A round passes over the edges, and at worst reads a row for each edge between two neighbourhoods.
    entries, degree = len(graph.indices) + 2 * most, int(np.diff(graph.indptr).max()) + most
    per_call = max(1, STEPS_PER_CALL // (entries + degree * min(graph.num_members * degree**2, entries)))
    with progress.task("Adding edges", most) as task:
        for first in range(0, most, per_call):
            flow.advance(first, first + per_call, draws, tau, math.inf if remove_above is None else remove_above)
            task.done = min(first + per_call, most)
    return flow.edit()


METHOD = Method(
    "sdrf",
    "SDRF",
    run,
    (
        Parameter(
            "tau",
            float,
            20.0,
            "How strongly the best candidate is preferred; inf always takes it.",
            valid=lambda tau: tau >= 0,
            expected="0 or more",
        ),
        Parameter(
            "remove_above",
            float,
            None,
            "Each round, also remove the most curved edge if its curvature is above this.",
            valid=math.isfinite,
            expected="a finite number",
            removes_edges=True,
        ),
    ),
    local=True,
    weighted=False,
)
