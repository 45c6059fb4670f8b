"""The rewirings that `compare` and `evaluate` set side by side."""

from dataclasses import replace
from typing import Any

import numpy as np

from fosr_cli.core.arrays import locate, pair_keys, unpack
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.methods import METHODS
from fosr_cli.methods.base import Method, member_by_member
from fosr_cli.rewiring.settings import Settings


def _add_at_random(graph: Graph, k: int, seed: int) -> Edit:
    """Draw non-edges uniformly, without replacement."""
    random, n, edges = np.random.default_rng(seed), graph.num_nodes, pair_keys(graph.pairs)
    keys = np.empty(0, np.int64)
    while len(keys) < k:
        pairs = random.integers(n, size=(2 * k + 64 + min(graph.num_edges, 4096), 2))
        drawn = pair_keys(pairs[pairs[:, 0] != pairs[:, 1]])
        keys = np.append(keys, drawn[locate(edges, drawn) < 0])
        keys = keys[np.sort(np.unique(keys, return_index=True)[1])]
    return Edit(unpack(keys[:k]))


RANDOM = Method("random", "Random edges", member_by_member(_add_at_random), joins=lambda parameters: False)
CONTENDERS = (*METHODS, "fosr-power", "random")


def contender_settings(name: str, options: dict[str, Any]) -> Settings:
    """Return the settings of a method, of Algorithm 1 (`fosr-power`), or of the `random` control."""
    if name == "random":
        return replace(Settings.of("fosr", options), method=RANDOM, parameters={})
    if name == "fosr-power":
        return Settings.of("fosr", options | {"update": "power"})
    return Settings.of(name, options)
