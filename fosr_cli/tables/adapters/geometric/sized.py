"""A bare `EdgeIndex`, which knows its size."""

from torch_geometric import EdgeIndex

from fosr_cli.errors import DataError, OptionError
from fosr_cli.tables.adapters.edge_index import EdgeIndexTable
from fosr_cli.tables.adapters.pairs import PairArrayTable
from fosr_cli.tables.patch import Patch


class _Square(EdgeIndexTable):
    is_undirected = False

    def edge_index(self, patch: Patch) -> EdgeIndex:
        size = (self.num_nodes, self.num_nodes)
        return EdgeIndex(super().edge_index(patch), sparse_size=size, is_undirected=self.is_undirected)


class _TwoSided(PairArrayTable):
    size: tuple[int | None, int | None] = (None, None)

    def patched(self, patch: Patch) -> EdgeIndex:
        return EdgeIndex(super().patched(patch), sparse_size=self.size)


def sized_table(edge_index: EdgeIndex, num_nodes: int | None, bipartite: bool) -> _Square | _TwoSided:
    if bipartite:
        two_sided = _TwoSided(edge_index.as_tensor(), None, bipartite=True, transposed=True)
        two_sided.size = edge_index.sparse_size()
        return two_sided
    sizes = set(edge_index.sparse_size()) - {None}
    if len(sizes) > 1:
        raise DataError(f"an EdgeIndex of size {edge_index.sparse_size()} has two id spaces; pass bipartite=True")
    if sizes and num_nodes not in (None, *sizes):
        raise OptionError(f"the EdgeIndex has the size {edge_index.sparse_size()}, but num_nodes is {num_nodes}")
    square = _Square(edge_index.as_tensor(), sizes.pop() if sizes else num_nodes)
    square.is_undirected = edge_index.is_undirected
    return square
