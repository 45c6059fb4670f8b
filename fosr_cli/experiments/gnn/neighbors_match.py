"""The built-in oversquashing task, after Alon and Yahav (ICLR 2021)."""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.experiments.generators import path_of_cliques
from fosr_cli.experiments.gnn.choices import NEIGHBORS_MATCH
from fosr_cli.tables.table import Table


class NeighborsMatch(Table):
    """On a path of cliques, the last node must name the far clique's node that has its label.

    A node's features are its label and its name, one-hot. No sample occurs twice.
    """

    name = NEIGHBORS_MATCH
    dataset = True

    def __init__(self, seed: int, cliques: int = 3, size: int = 7, samples: int = 1000) -> None:
        random, nodes, choices = np.random.default_rng(seed), cliques * size, size - 1
        drawn: dict[tuple[int, ...], None] = {}
        while len(drawn) < samples:
            drawn[(*random.permutation(choices).tolist(), int(random.integers(choices)))] = None
        rows = np.array(list(drawn))
        tags, self._answers = rows[:, :-1], rows[:, -1]
        features, one_hot = np.zeros((samples, nodes, 2 * choices), np.float32), np.eye(choices)
        features[:, :choices, :choices], features[:, :choices, choices:] = one_hot[tags], one_hot
        features[:, -1, :choices] = one_hot[tags[np.arange(samples), self._answers]]
        self._features = features.reshape(samples * nodes, -1)
        self.ptr = nodes * np.arange(samples + 1)
        self.ends = (np.array(path_of_cliques(cliques, size).edges) + self.ptr[:-1, None, None]).reshape(-1, 2)

    def features(self) -> Array:
        return self._features

    def targets(self) -> Array:
        return self._answers
