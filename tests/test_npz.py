import io
import tracemalloc
import zipfile

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from fosr_cli import DataError, diagnose, read, rewire

EDGES = np.array([[0, 1, 2], [1, 2, 3]])
MATRIX = nx.to_scipy_sparse_array(nx.path_graph(6), dtype=np.float32) * 2
CSR = {"adj_data": [1, 1, 1], "adj_indices": [1, 2, 3], "adj_indptr": [0, 1, 2, 3, 3], "adj_shape": [4, 4]}


@pytest.fixture
def saved(tmp_path):
    def save(**arrays):
        np.savez(tmp_path / "g.npz", **arrays)
        return tmp_path / "g.npz"

    return save


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
@pytest.mark.parametrize("half", [lambda matrix: matrix, sparse.triu, sparse.tril], ids=["full", "upper", "lower"])
def test_scipy_loads_the_matrix_and_the_relation_lines_up(tmp_path, layout, half):
    path = tmp_path / "m.npz"
    sparse.save_npz(path, half(MATRIX).asformat(layout))
    result, expected = rewire(path, 2), MATRIX.toarray()
    result.save(path)
    for u, v in result.added:
        expected[int(u), int(v)] = expected[int(v), int(u)] = 2
    loaded = sparse.load_npz(path)
    assert (loaded.format, loaded.dtype) == (layout if layout[0] == "c" else "csr", np.float32)
    assert np.array_equal(loaded.toarray(), half(sparse.csr_array(expected)).toarray())
    entries = loaded.tocoo()
    assert np.load(path)["edge_type"].tolist() == (abs(entries.row - entries.col) > 1).tolist()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a member was unpickled",)


@pytest.mark.parametrize("prefix", ["adj_", "adj_matrix."])
def test_side_arrays_are_copied_as_bytes_and_never_unpickled(saved, prefix, tmp_path):
    features = {"attr_data": [7, 8, 9], "attr_indices": [0, 0, 1], "attr_indptr": [0, 1, 2, 3, 3], "attr_shape": [4, 2]}
    path = saved(
        **{name.replace("adj_", prefix): values for name, values in CSR.items()}, **features, extra=np.array(Trap())
    )
    rewire(path, 1).save(tmp_path / "out.npz")
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(tmp_path / "out.npz") as after:
        assert all(before.read(name) == after.read(name) for name in before.namelist() if not name.startswith("adj"))
    assert np.load(tmp_path / "out.npz")["edge_type"].tolist() == [0, 1, 0, 0]
    assert read(path).features().tolist() == [[7, 0], [8, 0], [0, 9], [0, 0]]
    assert "arrays (extra); sparse features (attr_*)" in rewire(path, 1).save(tmp_path / "out.graphml")[0]


@pytest.mark.parametrize("name", ["edges", "edge_index"])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_every_per_edge_array_stays_aligned(saved, name, turn):
    side = {
        "edge_attr": np.ones((3, 2), np.float32),
        "edge_weight": [1.0, 2.0, 9.0],
        "stamp": [5, 6, 7],
        "edge_id": [4, 9, 2],
    }
    path = saved(
        **{name: turn(EDGES.astype(np.int32))}, **side, edge_note=["x", "y", "z"], x=np.eye(4), train_idx=[0, 1, 2]
    )
    rewire(path, 1).save(path)
    out = np.load(path)
    assert (turn(out[name]).tolist(), out[name].dtype) == ([[0, 1, 2, 0], [1, 2, 3, 3]], np.int32)
    assert [out[key][-1].tolist() for key in (*side, "edge_note", "edge_type")] == [[0, 0], 2.0, 8, 10, "", 1]
    assert (out["x"].shape, out["train_idx"].shape) == ((4, 4), (3,))


@pytest.mark.parametrize(
    "side", [{"num_nodes": 6}, {"x": np.ones((6, 2))}, {"node_feat": np.ones(6)}, {"y": np.ones(6)}]
)
def test_the_node_count_comes_before_the_largest_id(saved, side):
    assert diagnose(saved(edge_index=EDGES, **side)).nodes == 6


def test_narrow_indices_widen_when_they_must(saved):
    path = saved(edge_index=EDGES.astype(np.int8), num_nodes=200)
    rewire(path, 196, components="all").save(path)
    assert diagnose(path).components == 1


def test_a_stored_zero_stays_and_is_no_edge(saved):
    path = saved(**CSR | {"adj_data": [1, 1, 0]})
    assert diagnose(path).components == 2
    rewire(path, 1).save(path)
    assert sorted(np.load(path)["adj_data"]) == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"edge_index": EDGES, "num_nodes": 3}, "3 is out of range"),
        ({"edge_index": -EDGES}, "out of range"),
        ({"edge_index": EDGES + 0.5}, "must hold integers"),
        ({"edge_index": np.zeros((3, 3), int)}, r"not \(E, 2\)"),
        ({"edge_index": EDGES, "num_nodes": 10**12}, "past the limit"),
        ({"edge_index": EDGES, "num_nodes": 4, "x": np.ones(7)}, "x has 7 rows"),
        ({"edge_index": EDGES, "edge_weight": [1.0]}, "does not fit 3 edges"),
        ({"edge_index": EDGES, "edge_note": np.array([1, None, 2])}, "pickled"),
        ({"edge_index": EDGES, "edges": EDGES.T}, "could be the graph"),
        ({"edge_index": EDGES, "ptr": [0, 2, 4]}, r"joins two graphs, .*\[0\] and .*\[1\]"),
        ({"edge_index": EDGES, "ptr": [0, 4, 4]}, r"\[1\] has no nodes"),
        ({"edge_index": EDGES, "edge_type": np.full(3, 127, np.int8)}, "cannot hold 128"),
        ({"edge_index": [[0, 1, 2, 3], [1, 2, 3, 0]], "cost": np.ones(4)}, "rename it edge_cost"),
        ({"matrix": np.eye(3)}, "no graph found"),
        (CSR | {"adj_indptr": [0, 2, 1, 3, 3]}, "must rise"),
        (CSR | {"adj_indices": [1, 2, 4]}, "4 is out of range"),
        (CSR | {"adj_data": [1]}, "for 3 entries"),
        (CSR | {"adj_shape": [4, 5]}, "square"),
        (CSR | {"adj_shape": [10**12, 10**12]}, "past the limit"),
    ],
)
def test_inconsistent_arrays_get_a_clear_error(saved, arrays, message):
    path = saved(**arrays)
    with pytest.raises(DataError, match=message):
        rewire(path).save(path)


def test_a_relation_never_replaces_another_array(saved):
    path = saved(edge_index=EDGES, x=np.eye(4))
    with pytest.raises(DataError, match="x would be overwritten"):
        rewire(path, relation_name="x").save(path)


@pytest.mark.parametrize(("ids", "first"), [("abcd", ("a", "b")), ("abab", ("0", "1"))])
def test_node_ids_name_the_nodes_only_if_they_are_distinct(saved, ids, first):
    document = read(saved(edge_index=EDGES, node_ids=list(ids)))
    assert document.label_pairs(document.ends)[0] == first


def test_a_header_that_lies_allocates_nothing(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<i8", "fortran_order": False, "shape": (2, 10**12)})
    with zipfile.ZipFile(tmp_path / "g.npz", "w") as archive:
        archive.writestr("edge_index.npy", header.getvalue())
    with pytest.raises(DataError, match="holds only 0 bytes"):
        read(tmp_path / "g.npz")


@pytest.mark.parametrize("seed", range(12))
def test_repeated_entries_give_what_the_matrix_gives_in_memory(tmp_path, seed):
    chance, path = np.random.default_rng(seed), tmp_path / "m.npz"
    rows = np.sort(np.append(np.arange(8), chance.integers(8, size=12)))
    values = chance.integers(1, 9, len(rows)).astype(float)
    # A path with repeats, and two entries that cancel.
    rows, columns, values = np.append(rows, [8, 8]), np.append(rows + 1, [0, 0]), np.append(values, [3, -3])
    matrix = sparse.coo_array((values, (rows, columns)), shape=(9, 9))
    if seed % 2:
        matrix = sparse.csr_array((values, columns, np.searchsorted(rows, np.arange(10))), shape=(9, 9))
    sparse.save_npz(path, matrix)
    options = {"method": "sdrf", "remove_above": -1} if seed % 3 == 0 else {"weight": "weight"}
    ours, theirs = rewire(path, 3, **options), rewire(matrix.copy(), 3, **options)
    assert (ours.before.gap, ours.after.gap) == pytest.approx((theirs.before.gap, theirs.after.gap))
    assert np.array_equal(ours.edge_index, theirs.edge_index) and np.array_equal(ours.edge_type, theirs.edge_type)
    ours.save(path)
    assert np.array_equal(sparse.load_npz(path).toarray(), theirs.graph.toarray())


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_new_edge_takes_the_place_of_a_stored_zero(tmp_path, layout):
    matrix = sparse.coo_array(([2, 2, 2, 2, 0], ([0, 1, 1, 2, 0], [1, 0, 2, 1, 2])), shape=(3, 3)).asformat(layout)
    sparse.save_npz(path := tmp_path / "m.npz", matrix)
    rewire(path, 1).save(path)
    entries = sparse.load_npz(path).tocoo()
    assert entries.data.tolist() == [2] * 6
    assert np.load(path)["edge_type"].tolist() == (abs(entries.row - entries.col) == 2).tolist()


@pytest.mark.parametrize(
    "arrays",
    [
        {"edge_index": [[0, 1, 2], [1, 2, 99_000_000]]},
        {"edge_index": EDGES, "num_nodes": 99_000_000},
        {"edge_index": EDGES, "ptr": [0, 4, 99_000_000]},
        {"row": EDGES[0], "col": EDGES[1], "data": [1, 1, 1], "shape": [99_000_000] * 2, "format": "coo"},
    ],
)
def test_a_few_bytes_cannot_ask_for_gigabytes(saved, arrays):
    path = saved(**arrays)
    tracemalloc.start()
    with pytest.raises(DataError, match="limit of 5,000,000 isolated nodes"):
        read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


def test_batch_makes_a_dataset_and_what_counts_its_edges_stays_true(saved):
    edges, batch = [[0, 1, 3, 4], [1, 2, 4, 5]], [0, 0, 0, 1, 1, 1]
    path = saved(edge_index=edges, batch=batch, edge_batch=[0, 0, 1, 1], num_edges=[2, 2], y=[5, 40])
    rewire(path, 1).save(path)
    out = np.load(path)
    assert out["edge_index"].tolist() == [[0, 1, 0, 3, 4, 3], [1, 2, 2, 4, 5, 5]]
    assert [out[name].tolist() for name in ("batch", "edge_batch", "num_edges")] == [batch, batch, [3, 3]]
    assert read(path).targets().tolist() == [5, 40]
    for wrong, message in ([0, 1, 0, 1, 1, 1], "rising order"), ([0, 0, 0, 9, 9, 9], "graph 1 has no nodes"):
        with pytest.raises(DataError, match=message):
            read(saved(edge_index=edges, batch=wrong))
