"""Small labelled inputs for the tests of `evaluate`."""

import numpy as np

from fosr_cli.tables.table import Split, Table


class Labelled(Table):
    """A table that holds exactly what it is given."""

    def __init__(self, ptr, ends, *, x=None, y=None, node_y=None, edge_x=None, splits=(), relation=None):
        self.ptr, self.ends, self.dataset = np.asarray(ptr), np.asarray(ends).reshape(-1, 2), len(ptr) > 2
        self.x, self.y, self.node_y, self.edge_x, self.relation = x, y, node_y, edge_x, relation
        self._splits = [Split(*(np.array(part, int) for part in split)) for split in splits]

    @property
    def edge_names(self):
        return () if self.relation is None else ("relation",)

    def edge_column(self, name):
        return self.relation

    def features(self):
        return self.x

    def edge_features(self):
        return self.edge_x

    def targets(self):
        return None if self.y is None else np.asarray(self.y)

    def node_targets(self):
        return None if self.node_y is None else np.asarray(self.node_y)

    def splits_members(self):
        return self.y is not None

    def splits(self):
        return self._splits


def paths(count, size=4, **held):
    """A dataset of paths."""
    ptr = size * np.arange(count + 1)
    steps = np.column_stack((np.arange(size - 1), np.arange(1, size)))
    return Labelled(ptr, steps + ptr[:-1, None, None], **held)


def path(size, **held):
    return paths(1, size, **held)


def random_graphs(sizes, random, density=0.35):
    """Return the offsets and edges of graphs that may be disconnected."""
    ptr = np.concatenate(([0], np.cumsum(sizes)))
    ends = [np.argwhere(np.triu(random.random((size, size)) < density, 1)) + first for size, first in zip(sizes, ptr)]
    return ptr, np.concatenate(ends)
