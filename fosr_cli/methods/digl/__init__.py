"""DIGL (Gasteiger, Weißenberger and Günnemann, NeurIPS 2019): link the pairs that diffuse most."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fosr_cli.core.arrays import locate, pair_keys, run_starts, unpack
from fosr_cli.core.graph import Column, Edit, Graph
from fosr_cli.core.parameter import Parameter
from fosr_cli.errors import OptionError, option
from fosr_cli.methods.base import Job, Method, member_by_member
from fosr_cli.methods.digl import approximate, exact
from fosr_cli.methods.digl.request import Request, check_count, rounded

EXACT_NODES = 5_000  # The whole matrix then takes 200 MB.


def run(job: Job, alpha: float, eps: float | None, top_k: int | None, replace: bool) -> Edit:
    graph, k = job.graph, job.k
    request = Request(alpha, eps, top_k and min(top_k, graph.num_nodes - 1), k)
    check_count(graph.num_nodes * (request.top_k or 0) // 2 - graph.num_edges)
    diffuse = exact.diffuse if graph.num_nodes <= EXACT_NODES else approximate.diffuse
    on_edges, pairs, values = diffuse(graph, request)
    keys = pair_keys(pairs)
    order = np.lexsort((-values, keys))
    order = order[run_starts(keys[order])]
    keys, values = keys[order], values[order]
    edge = locate(pair_keys(graph.pairs), keys)
    new = np.flatnonzero(edge < 0)
    new = new[np.argsort(-rounded(values[new]), kind="stable")[:k]]
    check_count(len(new))
    dropped = np.full(graph.num_edges, replace)
    dropped[edge[edge >= 0]] = False
    return Edit(unpack(keys[new]), graph.pairs[dropped], {"diffusion": Column(on_edges, values[new])})


def _check(parameters: Mapping[str, Any]) -> None:
    if parameters["replace"] and parameters["eps"] is None and parameters["top_k"] is None:
        raise OptionError(
            f"{option('replace', True)} needs {option('eps')} or {option('top_k')}, "
            f"since {option('k')} chooses none of the input's edges"
        )


def _caveats(graph: Graph, parameters: Mapping[str, Any]) -> list[str]:
    if graph.member_nodes.max() <= EXACT_NODES:
        return []
    error = Request(parameters["alpha"], parameters["eps"], parameters["top_k"], 0).tolerance
    note = f"Above {EXACT_NODES:,} nodes the diffusion is approximate: each value is within {error:.2g}"
    if parameters["top_k"]:
        note += f", and {option('top_k')} ranks within that times the root of the ends' degree ratio"
    return [f"{note}."]


METHOD = Method(
    "digl",
    "DIGL",
    member_by_member(run),
    (
        Parameter(
            "alpha",
            float,
            0.1,
            "The teleport probability; smaller reaches further.",
            valid=lambda alpha: 1e-6 <= alpha < 1,
            expected="at least 1e-6 and below 1",
        ),
        Parameter(
            "eps",
            float,
            None,
            "Instead of -k, link every pair whose diffusion is at least this.",
            valid=lambda eps: 1e-12 <= eps <= 1,
            expected="from 1e-12 to 1",
            excludes=("k", "top_k", "target_gap"),
        ),
        Parameter(
            "top_k",
            int,
            None,
            "Instead of -k, link each node to this many of its largest.",
            valid=lambda count: count > 0,
            expected="1 or more",
            excludes=("k", "target_gap"),
        ),
        Parameter("replace", bool, False, "Also drop the input's edges that were not chosen.", removes_edges=True),
    ),
    local=True,
    check=_check,
    caveats=_caveats,
)
