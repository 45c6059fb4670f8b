import networkx as nx
import numpy as np
import pytest

from fosr_cli.core.bridges import NONE_REMOVED, bridge_entries, bridge_scratch, is_bridge, mark_edge
from fosr_cli.core.graph import Graph


@pytest.mark.parametrize("seed", range(12))
def test_both_bridge_tests_match_networkx_with_edges_masked(seed):
    random = np.random.default_rng(seed)
    graph = Graph.from_pairs(np.array([0, 40]), random.integers(40, size=(30 + 5 * seed, 2)))
    gone = random.random(graph.num_edges) < 0.2 * (seed % 2)
    removed = np.zeros(len(graph.indices), bool) if gone.any() else NONE_REMOVED
    for u, v in graph.pairs[gone]:
        mark_edge(graph.indptr, graph.indices, u, v, removed)
    left = list(map(tuple, graph.pairs[~gone].tolist()))
    expected = {tuple(sorted(edge)) for edge in nx.bridges(nx.Graph(left))}
    marked = bridge_entries(graph, removed)
    assert set(map(tuple, graph.pairs[marked[graph.forward]].tolist())) == expected
    assert marked.sum() == 2 * len(expected)
    test, scratch = is_bridge.sized(0), bridge_scratch(40)
    assert {edge for edge in left if test(graph.indptr, graph.indices, removed, *edge, scratch)} == expected
