"""PyTorch Geometric's objects stay consistent, whatever their attributes' lengths."""

import pickle
from functools import partial

import networkx as nx
import numpy as np
import oracles
import pytest

from fosr_cli import DataError, OptionError, rewire, spectral_gap
from fosr_cli.api.inputs import as_table, as_tables
from fosr_cli.methods import METHODS

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from torch_geometric import EdgeIndex  # noqa: E402
from torch_geometric.data import Batch, Data, HeteroData  # noqa: E402
from torch_geometric.transforms import ToSparseTensor  # noqa: E402
from torch_geometric.utils import from_networkx  # noqa: E402

from fosr_cli.pyg import Rewire, rewire_dataset  # noqa: E402

REMOVING = {"k": 4, "method": "sdrf", "remove_above": -2}
SEVERAL_RELATIONS = {"method": "laser", "hops": 3}
pytestmark = pytest.mark.filterwarnings("ignore:Sparse", "ignore:Unable to accurately")


def graph_data(graph, **attributes):
    return Data(edge_index=from_networkx(graph).edge_index, num_nodes=len(graph), **attributes)


def molecule(seed):
    """Each attribute of an edge follows from its ends, so that a shift shows."""
    data = graph_data(nx.barbell_graph(3 + seed % 2, seed), y=torch.tensor([seed]), smiles=f"C{seed}")
    data.x, data.edge_attr = torch.arange(data.num_nodes)[:, None], data.edge_index.T + 1.0
    data.edge_text, data.edge_array = list(map(str, data.edge_index.T.tolist())), data.edge_attr.numpy() * 2
    data.edge_weight = torch.full((data.num_edges,), seed + 2.0)
    return data


def shop(seed=0):
    """A path of users and items in turn, with a tag on the first item."""
    data, size = HeteroData(), 4 + seed
    data["user"].x, data["item"].x, data["tag"].x = torch.ones(size, 2), torch.ones(size, 3), torch.ones(1, 1)
    buys = torch.tensor([[*range(size), *range(1, size)], [*range(size), *range(size - 1)]])
    data["user", "buys", "item"].edge_index, data["item", "sold", "user"].edge_index = buys, buys.flip(0)
    data["item", "has", "tag"].edge_index = torch.tensor([[0], [0]])
    for store in data.edge_stores:
        store.edge_weight = torch.full((store.num_edges,), 2.0)
    data["user", "buys", "item"].edge_attr = buys.T.clone()
    return data


def assert_same(one, other):
    assert type(one) is type(other)
    one, other = ({own._key: own.to_dict() for own in data.stores} for data in (one, other))
    assert {key: set(values) for key, values in one.items()} == {key: set(values) for key, values in other.items()}
    for key, values in one.items():
        for name, value in values.items():
            assert type(value) is type(other[key][name]), name
            if torch.is_tensor(value):
                assert value.dtype == other[key][name].dtype and torch.equal(value, other[key][name]), name
            else:
                assert np.array_equal(value, other[key][name]), name


@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_every_attribute_in_step(method):
    data = molecule(0)
    options = {"method": method} | ({} if METHODS[method].budget == "none" else {"k": 3})
    out, bare = Rewire(**options)(data), rewire(data.edge_index, **options)
    assert_same(data, molecule(0))
    assert_same(out, rewire(data, **options).graph)
    assert len(bare.added) + len(bare.removed) > 0
    assert torch.equal(out.edge_index, bare.edge_index) and torch.equal(out.edge_type, bare.edge_type)
    old = out.edge_type == 0
    assert (out.edge_type.dtype, out.edge_weight.tolist()) == (torch.int64, [2] * out.num_edges)
    assert torch.equal(out.edge_attr, (out.edge_index.T + 1.0) * old[:, None])
    assert np.array_equal(out.edge_array, 2 * out.edge_attr.numpy())
    assert out.edge_text == [str(pair) if kept else None for pair, kept in zip(out.edge_index.T.tolist(), old)]


@pytest.mark.parametrize("name", ["y", "time", "weight", "descriptor", "train_mask", "knowledge", "reverse_index"])
@pytest.mark.parametrize("make", [torch.ones, np.ones, lambda count: [1.0] * count])
def test_a_length_never_decides_whether_an_attribute_is_per_edge(name, make):
    data = Data(edge_index=torch.tensor([[0, 1, 2, 3], [1, 2, 3, 0]]), x=torch.ones(4, 1), **{name: make(4)})
    for run in (Rewire(1), partial(rewire, k=1), lambda data: rewire_dataset([data], 1)):
        with pytest.raises(OptionError, match=f"whether {name} is per-edge.*edge_keys"):
            run(data)
    assert len(Rewire(1, edge_keys=())(data)[name]) == 4
    for options in ({"edge_keys": [name]}, {"fill": {name: 1}}):
        out = Rewire(1, **options)(data)
        assert (len(out[name]), type(out[name]), len(out.x)) == (6, type(data[name]), 4)
    assert spectral_gap(data) == pytest.approx(1)


def test_a_name_that_tells_decides_whatever_the_lengths():
    index = torch.tensor([[0, 1, 2, 3], [1, 2, 3, 0]])
    per_edge = ["edge_time", "train_edge_mask", "edge_attr"]
    others = [
        "x",
        "pos",
        "node_names",
        "graph_vector",
        "edge_label",
        "edge_label_time",
        "ring_edge_attr",
        "edge_attr_s",
    ]
    data = Data(edge_index=index, edge_label_index=index, ring_edge_index=index, edge_index_s=index)
    data.update(dict.fromkeys(per_edge + others, torch.ones(4)))
    out = Rewire(1)(data)
    assert {name for name, values in data if out[name].shape != values.shape} == {"edge_index", *per_edge}


def test_what_from_networkx_calls_weight_is_per_edge():
    out = Rewire(2)(from_networkx(nx.karate_club_graph()))
    assert out.weight[-4:].tolist() == [3] * 4 and len(out.club) == 34


@pytest.mark.parametrize(
    ("attributes", "options", "message"),
    [
        ({"edge_attr": torch.ones(5)}, {}, "edge_attr has 5 items for 6 edges"),
        ({"time": torch.ones(5)}, {"edge_keys": ["time"]}, "edge_keys lists 'time', which does not have"),
        ({}, {"edge_keys": ["tiem"]}, "no such attribute"),
        ({"edge_attr": torch.zeros(6, 3, dtype=int)}, {}, "fill"),
        ({"edge_attr": torch.ones(6, 3)}, {"fill": {"edge_attr": lambda data, pairs: pairs}}, "shape"),
        ({"adj_t": torch.ones(4, 4).to_sparse()}, {}, "adj_t does not follow"),
        ({"x_s": torch.ones(4), "x_t": torch.ones(4)}, {}, "HeteroData"),
        ({"batch": torch.tensor([1, 1, 0, 0])}, {}, "rising order"),
        ({"batch": torch.tensor([0, 0, 1, 1])}, {}, "joins two graphs"),
        ({}, {"edge_keys": 3}, "names of attributes"),
    ],
)
def test_data_that_could_not_stay_consistent_is_refused(attributes, options, message):
    with pytest.raises((DataError, OptionError), match=message):
        Rewire(2, **options)(graph_data(nx.path_graph(4), **attributes))


def test_a_node_that_loses_its_last_edge_is_still_counted():
    data = Data(edge_index=from_networkx(nx.star_graph(30)).edge_index)
    out = Rewire(method="digl", eps=0.9, replace=True)(data)
    assert (out.num_edges, out.num_nodes) == (0, 31)
    assert rewire(data, 1, num_nodes=40).graph.num_nodes == 40


def test_fill_takes_rows_and_functions():
    def offsets(data, pairs):
        return data.pos[pairs[1]] - data.pos[pairs[0]]

    data = graph_data(nx.path_graph(6), pos=torch.arange(18.0).reshape(6, 3) ** 2)
    data.edge_attr, data.edge_bond = offsets(data, data.edge_index), torch.zeros(10, 2, dtype=torch.int8)
    data.edge_half = torch.ones(10, dtype=torch.bfloat16)
    out = Rewire(2, fill={"edge_attr": offsets, "edge_bond": (5, 6), "edge_half": 0.5})(data)
    assert torch.equal(out.edge_attr, offsets(data, out.edge_index))
    assert (out.edge_bond.dtype, out.edge_bond[10:].tolist()) == (torch.int8, [[5, 6]] * 4)
    assert (out.edge_half.dtype, out.edge_half[10:].tolist()) == (torch.bfloat16, [0.5] * 4)


def test_a_dataset_gets_integers_that_are_free_in_all_its_graphs():
    bonds = torch.tensor([[0, 127], [3, 0]], dtype=torch.int8)
    graphs = [
        graph_data(nx.path_graph(4), edge_attr=bond.repeat(6, 1), edge_type=torch.full((6,), kind))
        for bond, kind in zip(bonds, (2, 0))
    ]
    nothing = torch.empty(2, 0, dtype=int)
    graphs.append(Data(edge_index=nothing, edge_attr=bonds[:0], edge_type=nothing[0], num_nodes=2))
    for out in rewire_dataset(iter(graphs), 1):
        assert (out.edge_attr[-2:].tolist(), out.edge_type[-2:].tolist()) == ([[4, 128]] * 2, [3, 3])
    assert rewire_dataset([]) == []
    with pytest.raises(DataError, match="graph 1: expected a Data"):
        rewire_dataset([graphs[0], nx.path_graph(3)])


@pytest.mark.parametrize("options", [{"k": 3}, {"k": 2, "method": "digl"}, REMOVING, SEVERAL_RELATIONS])
def test_a_batch_is_rewired_as_its_graphs_are(options):
    graphs = list(map(molecule, range(5)))
    expected = [Rewire(**options)(data) for data in graphs]
    batch = Batch.from_data_list(graphs, follow_batch=["edge_attr"])
    result = rewire(batch, **options)
    for rewired in (result.graph.to_data_list(), rewire_dataset(graphs, **options), rewire_dataset(batch, **options)):
        for own, wanted in zip(rewired, expected, strict=True):
            assert_same(own, wanted)
    for data, own in zip(graphs, batch.to_data_list()):
        assert_same(own, data)
    out = result.graph
    assert torch.equal(out.edge_attr_batch, out.batch[out.edge_index[0]])
    assert torch.equal(out.edge_index, result.edge_index) and torch.equal(out.edge_type, result.edge_type)


@pytest.mark.parametrize("make", [molecule, shop])
@pytest.mark.parametrize("batched", [False, True])
def test_a_result_pickles_and_outlives_edits_to_its_data(make, batched):
    data = Batch.from_data_list([make(0)]) if batched else make(0)
    result = rewire(data, 2)
    data.apply_(torch.Tensor.zero_)
    for own in (pickle.loads(pickle.dumps(result)), result):
        assert_same(own.graph[0] if batched else own.graph, rewire(make(0), 2).graph)


@pytest.mark.parametrize("layout", [torch.sparse_csr, torch.sparse_coo])
@pytest.mark.parametrize("remove_edge_index", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_an_adj_t_is_as_if_made_after_rewiring(layout, remove_edge_index, weighted):
    data = graph_data(oracles.random_graph(1, 12, connected=True))
    data.edge_attr = data.edge_index.T + 1.0
    data.edge_weight = data.edge_attr[:, 0] if weighted else None
    to_sparse = ToSparseTensor(layout=layout, remove_edge_index=remove_edge_index)
    out, expected = Rewire(**REMOVING)(to_sparse(data)), to_sparse(Rewire(**REMOVING)(data))
    assert out.adj_t.layout == layout and torch.equal(out.adj_t.to_dense(), expected.adj_t.to_dense())
    del out.adj_t, expected.adj_t
    assert_same(out, expected)


@pytest.mark.parametrize("sort_order", [None, "row", "col"])
def test_an_edge_index_object_keeps_its_size_and_order(sort_order):
    index = EdgeIndex(from_networkx(nx.path_graph(5)).edge_index.int(), sparse_size=(7, 7), is_undirected=True)
    index = index.sort_by(sort_order)[0] if sort_order else index
    out = Rewire(1, components="largest")(Data(edge_index=index, edge_attr=index.as_tensor().T + 1.0))
    kept = out.edge_index.validate()
    assert (kept.sparse_size(), kept.sort_order, kept.is_undirected) == ((7, 7), sort_order, True)
    assert kept.dtype == torch.int32
    assert torch.equal(out.edge_attr, (kept.as_tensor().T + 1.0) * (out.edge_type == 0)[:, None])
    bare = rewire(index, 1)
    assert (bare.before.nodes, bare.graph.sparse_size()) == (7, (7, 7))
    two_sided = EdgeIndex([[0, 1, 1], [0, 0, 1]], sparse_size=(2, 3))
    assert rewire(two_sided, 1, bipartite=True).graph.sparse_size() == (2, 3)


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr, torch.sparse_csc])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64])
def test_a_sparse_tensor_keeps_its_layout_and_type(layout, dtype):
    dense = 3 * torch.from_numpy(nx.to_numpy_array(nx.path_graph(6))).to(dtype)
    matrix = dense.to_sparse(layout=layout)
    result = rewire(matrix, 2)
    matrix.values().zero_()
    for u, v in result.added:
        dense[u, v] = dense[v, u] = 3
    assert (result.graph.layout, result.graph.dtype) == (layout, dtype) and torch.equal(result.graph.to_dense(), dense)
    assert result.edge_type.tolist() == [0] * 10 + [1] * 4


def test_tensors_come_back_as_tensors():
    pairs = torch.tensor([[0, 1], [1, 2], [2, 3]])
    assert torch.equal(rewire(pairs, 1).graph, torch.tensor([*pairs.tolist(), [0, 3]]))
    assert torch.equal(rewire(pairs.T, 1).graph, rewire(pairs, 1).graph.T)
    assert torch.equal(rewire(pairs.T, 1).edge_type, torch.tensor([0, 0, 0, 1]))
    assert rewire(list(zip(*pairs.T)), 1).added == [(0, 3)]


@pytest.mark.parametrize("options", [{"k": 3}, {"k": 3, "across": "node_type"}, {"k": 3, "within": "node_type"}])
def test_hetero_data_is_rewired_as_one_graph(options):
    data, whole = shop(), shop().to_homogeneous(node_attrs=[], edge_attrs=[])
    result = rewire(data, **options)
    expected, out = rewire(whole, **options).added, result.graph
    firsts = {"user": 0, "item": 4, "tag": 8}
    added = [key for key in out.edge_types if key not in data.edge_types]
    arcs = [
        (u + firsts[source], v + firsts[target])
        for source, _, target in added
        for u, v in out[source, "rewired", target].edge_index.T.tolist()
    ]
    assert len(arcs) == 6 and sorted(arcs) == sorted(map(tuple, [*expected.tolist(), *expected[:, ::-1].tolist()]))
    assert [[firsts[kind] + index for kind, index in pair] for pair in result.added] == expected.tolist()
    assert all((out[key].edge_weight == 2).all() for key in added) and out.validate()
    if len(options) > 1:
        assert {source == target for source, _, target in added} == {"within" in options}
    for key in added:
        del out[key]
    assert_same(out, data)


def test_hetero_data_takes_allowed_pairs_and_several_relations():
    pair = (("user", 3), ("tag", 0))
    assert rewire(shop(), 5, allow=[pair]).added == [pair]
    for out in (rewire(shop(), **SEVERAL_RELATIONS).graph, Rewire(**SEVERAL_RELATIONS)(shop())):
        # Users are two hops from each other, and three from items.
        assert out["user", "rewired", "user"].num_edges and out["user", "rewired_2", "item"].num_edges
    with pytest.raises(OptionError, match="no_relation"):
        Rewire(no_relation=True)(shop())


def test_removal_reaches_each_edge_type():
    data = shop()
    data["user", "knows", "user"].edge_index = torch.tensor([[0, 1], [1, 0]])
    result = rewire(data, **REMOVING)
    out = result.graph
    left = {frozenset(((key[0], u), (key[2], v))) for key in data.edge_types for u, v in out[key].edge_index.T.tolist()}
    assert result.removed and not left & set(map(frozenset, result.removed))
    assert len(left) == result.before.edges - len(result.removed)
    assert torch.equal(out["buys"].edge_attr, out["buys"].edge_index.T)


def test_rewired_hetero_graphs_can_be_batched_and_a_batch_of_them_rewired():
    graphs = list(map(shop, range(3)))
    together = rewire_dataset(graphs, 2)
    for rewired in (together, list(map(Rewire(2), graphs))):
        assert len({frozenset(data.edge_types) for data in rewired}) == 1
        assert Batch.from_data_list(rewired).num_edges == sum(data.num_edges for data in graphs) + 12
    for own, expected in zip(rewire(Batch.from_data_list(graphs), 2).graph.to_data_list(), together, strict=True):
        assert_same(own, expected)
    again = rewire(together[0], 1).graph
    assert again.num_edges == together[0].num_edges + 2 and again.validate()


def test_data_supplies_what_a_gnn_learns_from():
    masks = {name: torch.arange(6) % 3 == part for part, name in enumerate(("train_mask", "val_mask", "test_mask"))}
    x, y = torch.arange(12).reshape(6, 2), torch.tensor([5, 5, 5, 40, 40, 40])
    table = as_table(graph_data(nx.path_graph(6), x=x, y=y, edge_attr=torch.ones(10, 3), **masks))
    assert (table.features().tolist(), table.node_targets().tolist(), table.targets()) == (x.tolist(), y.tolist(), None)
    assert table.edge_features().shape == (10, 3)
    assert [part.tolist() for part in table.splits()[0]] == [[0, 3], [1, 4], [2, 5]]
    # The first graph has as many nodes as labels.
    graphs = [graph_data(nx.path_graph(size), y=torch.full((3,), size)) for size in (3, 5)]
    assert [table.targets().tolist() for table in as_tables(graphs)] == [[[3] * 3], [[5] * 3]]
    assert as_table(Batch.from_data_list(graphs)).targets().tolist() == [[3] * 3, [5] * 3]
