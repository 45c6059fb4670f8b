"""Every kind of Python object goes in, gets the edges that a bare edge_index gets, and comes back whole."""

import pickle
import subprocess
import sys
from collections import namedtuple

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from oracles import SAMPLES, random_graph
from pandas.testing import assert_frame_equal
from scipy import sparse

from fosr_cli import DataError, OptionError, read, rewire, spectral_gap
from fosr_cli.api.inputs import as_table, as_tables

PATH = [(0, 1), (1, 2), (2, 3), (3, 4)]


def frame_of(pairs, **columns):
    return pd.DataFrame(pairs, columns=["source", "target"]).assign(**columns)


def unordered(pairs):
    return {frozenset(map(int, pair)) for pair in pairs}


# How to make each kind from (E, 2) pairs, how to list its pairs, and how to spoil it in place.
KINDS = {
    "edge_index": (lambda pairs: pairs.T.copy(), lambda graph: graph.T, lambda graph: graph.fill(0)),
    "array": (np.array, lambda graph: graph, lambda graph: graph.fill(0)),
    "tuples": (lambda pairs: list(map(tuple, pairs.tolist())), list, list.clear),
    "lists": (lambda pairs: pairs.tolist(), list, lambda graph: graph[0].clear()),
    "frame": (
        frame_of,
        lambda graph: graph[["source", "target"]].to_numpy(),
        lambda graph: graph.isetitem(0, 0),
    ),
    "networkx": (lambda pairs: nx.Graph(pairs.tolist()), lambda graph: graph.edges, nx.Graph.clear),
    "matrix": (
        lambda pairs: sparse.csr_array((np.ones(len(pairs)), pairs.T), shape=(pairs.max() + 1,) * 2),
        lambda graph: zip(*graph.nonzero()),
        lambda graph: graph.data.fill(0),
    ),
}


def pairs_in_order_of_appearance(seed):
    """Numbered so that every kind agrees on the order of the nodes."""
    pairs = np.array(random_graph(seed, 25, connected=True).edges)
    return pd.factorize(pairs.ravel())[0].reshape(-1, 2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{"k": 4}, {"k": 6, "method": "sdrf", "remove_above": -2}])
@pytest.mark.parametrize("seed", range(3))
def test_each_kind_gets_the_same_edit_and_keeps_it_when_the_input_is_spoiled(kind, options, seed):
    make, listed, spoil = KINDS[kind]
    pairs = pairs_in_order_of_appearance(seed)
    expected, graph = rewire(pairs.T, **options), make(pairs)
    result = rewire(graph, **options)
    assert unordered(listed(graph)) == unordered(pairs)
    spoil(graph)
    for own in (pickle.loads(pickle.dumps(result)), result):
        assert type(own.graph) is type(graph)
        assert unordered(own.added) == unordered(expected.added)
        assert unordered(listed(own.graph)) == unordered(pairs) - unordered(expected.removed) | unordered(own.added)
        assert unordered(own.edge_index.T[own.edge_type == 1]) == unordered(own.added)


def test_networkx_attributes_edited_later_do_not_reach_the_result():
    graph = nx.path_graph(4)
    nx.set_edge_attributes(graph, 2, "weight")
    nx.set_node_attributes(graph, "red", "colour")
    result = rewire(graph, 1)
    graph.edges[0, 1]["weight"], graph.nodes[0]["colour"], graph.graph["name"] = 9, "blue", "edited"
    assert (result.graph.edges[0, 1]["weight"], result.graph.nodes[0], result.graph.graph) == (2, {"colour": "red"}, {})


def test_multigraph_keys_survive():
    graph = nx.MultiGraph([(0, 1, "x", {}), (0, 1, "y", {}), (1, 2, 7, {})])
    assert sorted(rewire(graph, 1).graph.edges, key=str) == [(0, 1, "x"), (0, 1, "y"), (0, 2, 0), (1, 2, 7)]


def test_only_the_ids_that_appear_are_nodes_unless_num_nodes_is_given():
    for make in (np.array, list, frame_of):
        pairs = make([(10, 20), (20, 30), (30, 40)])
        result = rewire(pairs, 1)
        assert (result.before.nodes, unordered(result.added)) == (4, unordered([(10, 40)]))
        assert result.edge_index.tolist() == [[10, 20, 30, 10], [20, 30, 40, 40]]
        assert rewire(pairs, 1, num_nodes=50).before.nodes == 50


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.uint64, float, "U2", object])
def test_an_array_of_pairs_keeps_its_type(dtype):
    pairs = np.array(PATH).astype(dtype)
    rewired = rewire(pairs, 1).graph
    assert rewired.dtype == pairs.dtype and np.array_equal(rewired, np.array([*PATH, (0, 4)]).astype(dtype))


def test_pairs_may_have_any_labels_and_any_container():
    labels = ["a", 7, (1, 2), frozenset("x"), 2**70]
    pairs = list(zip(labels, labels[1:]))
    assert rewire(pairs, 1).graph == [*pairs, ("a", 2**70)]
    assert rewire(iter(pairs), 1).graph == rewire(nx.Graph(pairs).edges, 1).graph == rewire(pairs, 1).graph
    assert rewire(pd.Series(pairs), 1).added == [("a", 2**70)]
    assert rewire(set(PATH), 1).graph == {*PATH, (0, 4)}
    assert rewire([list(pair) for pair in PATH], 1).graph[-1] == [0, 4]
    link = namedtuple("link", "start end")
    assert rewire([link(*pair) for pair in PATH], 1).graph[0].end == 1


def test_two_tuples_are_pairs_and_two_lists_of_integers_are_an_edge_index():
    assert as_table([(0, 1), (2, 3)]).ends.tolist() == [[0, 1], [2, 3]]
    assert as_table([[0, 1], [2, 3]]).ends.tolist() == [[0, 2], [1, 3]]
    assert rewire([["a", "b"], ["b", "c"]], 1).added == [("a", "c")]
    assert rewire(np.array([["a", "b"], ["b", "c"]]), 1).added.tolist() == [["a", "c"]]


@pytest.mark.parametrize("kind", ["edge_index", "array", "tuples", "frame", "matrix"])
def test_bipartite_ids_are_separate_and_added_edges_keep_the_column_order(kind):
    pairs = np.array([(0, 0), (1, 0), (1, 1), (2, 1), (2, 2), (3, 2)])
    make, listed, _ = KINDS[kind]
    graph = sparse.coo_array((np.ones(6), pairs.T)) if kind == "matrix" else make(pairs)
    result = rewire(graph, 100, bipartite=True)
    assert (result.before.nodes, result.before.edges) == (7, 6)
    everything = [(user, item) for user in range(4) for item in range(3)]
    assert sorted(map(tuple, listed(result.graph))) == everything
    assert sorted(map(tuple, [*pairs, *result.added])) == everything
    assert list(map(tuple, rewire(graph, 5, bipartite=True, allow=[(0, 2)]).added)) == [(0, 2)]


def test_a_frame_keeps_its_rows_types_and_attrs():
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2020", periods=4, tz="UTC"),
            "src": pd.Categorical(list("abcd")),
            "dst": pd.Categorical(list("bcde")),
            "weight": np.array([1, 2, 3, 9], np.int16),
            "id": 2**60 + np.arange(4),
            "open": [True, False, True, True],
            "note": pd.array(["x", None, "y", "z"], "string"),
            "kind": pd.Categorical(list("rrww")),
            5: np.array([0.5, 1, 2, np.nan], np.float32),
        },
        index=pd.Index([7, 5, 3, 1], name="row"),
    )
    frame.attrs["unit"] = "km"
    original, rewired = frame.copy(), rewire(frame, 1, fill={"kind": "new"}).graph
    assert_frame_equal(frame, original)
    assert (rewired.attrs, rewired.index.name, list(rewired.index)) == ({"unit": "km"}, "row", [7, 5, 3, 1, 8])
    assert rewired.relation.tolist() == [0, 0, 0, 0, 1]
    assert rewired.iloc[:4, :-1].astype(object).equals(frame.astype(object))
    assert rewired.iloc[4].dropna().to_dict() == {"src": "a", "dst": "e", "weight": 3, "kind": "new", "relation": 1}
    changed = {name: str(kind) for name, kind in rewired.dtypes.items() if str(kind) != str(frame.dtypes.get(name))}
    assert changed == {"id": "Int64", "open": "boolean", "relation": "int64"}
    assert_frame_equal(rewire(frame, 0, no_relation=True).graph, frame)


@pytest.mark.parametrize(
    "index",
    [list("wxyz"), pd.MultiIndex.from_product([[1, 2], [3, 4]]), pd.date_range("2020", periods=4), [True, False] * 2],
)
def test_new_rows_have_no_label_in_an_index_that_does_not_count(index):
    frame = frame_of(PATH).set_axis(index)
    rewired = rewire(frame, 1).graph
    assert list(rewired.index[:4]) == list(frame.index) and np.all(pd.isna(np.array(rewired.index[4])))


def test_a_frame_gets_the_edges_of_its_file():
    path = SAMPLES / "les_miserables.csv"
    assert rewire(pd.read_csv(path), 9, weight="weight").added == rewire(path, 9, weight="weight").added


def test_a_frame_with_arrow_types_keeps_them():
    pytest.importorskip("pyarrow")
    frame = frame_of(PATH, weight=[1, 2, 3, 4], count=[1, None, 3, 4]).convert_dtypes(dtype_backend="pyarrow")
    rewired = rewire(frame, 1, weight="weight").graph
    assert_frame_equal(rewired.iloc[:4, :4], frame)
    assert rewired.iloc[4].dropna().tolist() == [0, 4, 3, 1]


def test_a_frames_ends_are_found_or_chosen():
    frame = pd.DataFrame({"km": [5, 6, 7], "p": list("abc"), "q": list("bcd")})
    for columns in (("p", "q"), "p,q", (2, 3)):
        assert rewire(frame, 1, columns=columns).added == [("a", "d")]
    assert rewire(frame.rename(columns={"km": "weight"}), 1).added == [("a", "d")]
    assert rewire(frame.set_axis(range(3), axis=1), 1, columns=(1, 2)).added == [("a", "d")]


@pytest.mark.parametrize("kind", ["uint64", "int8", "float64", "object", "category", "Int32"])
def test_a_frames_integer_ids_are_the_same_in_any_type(kind):
    frame = frame_of([(7, 5), (5, 3), (3, 1)]).astype({"source": kind})
    result = rewire(frame, 1)
    assert result.edge_index.tolist() == [[7, 5, 3, 7], [5, 3, 1, 1]]
    assert result.graph.source.dtype == kind and result.graph.source.tolist() == [7, 5, 3, 7]


def test_a_second_rewiring_of_a_frame_gets_the_next_relation():
    assert rewire(rewire(frame_of(PATH), 1).graph, 1).graph.relation.tolist() == [0, 0, 0, 0, 1, 2]


@pytest.mark.parametrize(
    ("graph", "options", "error", "message"),
    [
        (np.zeros((5, 3), int), {}, DataError, r"\(2, E\) integer edge_index or \(E, 2\) pairs"),
        (np.eye(3), {}, DataError, "sparse"),
        (np.full((3, 2), 0.5), {}, DataError, "whole numbers"),
        ([(0, 1, 0.5), (1, 2, 0.5), (2, 3, 0.5)], {}, DataError, "item 0 has 3 values"),
        (["ab", "bc", "cd"], {}, DataError, "item 0 is a str"),
        ([nx.path_graph(2)] * 2, {}, DataError, "rewire_many"),
        ([("a", None), ("a", "b")], {}, DataError, "lacks one of its ends"),
        ([("a", []), ("a", "b")], {}, DataError, "hashable"),
        ([[0, 1, [2]], [1, 2, 3]], {}, DataError, "single integers"),
        ({0: [1]}, {}, DataError, "not dict"),
        ([("a", "b")], {"num_nodes": 3}, DataError, "must be integers"),
        (frame_of([(0, 1), (1, None)]), {}, DataError, "row 1 has no target"),
        (frame_of([(0, "1"), (1, "x")]), {}, DataError, "numbers and the other text"),
        (frame_of([]), {}, DataError, "no nodes"),
        (pd.DataFrame(np.eye(3)), {}, DataError, "pass columns"),
        (pd.DataFrame([[0, 1, 2]], columns=["a", "b", "a"]), {}, DataError, "two columns are named 'a'"),
        (pd.DataFrame({"user": [1, 2], "item": [2, 3]}), {}, DataError, "bipartite=True"),
        (frame_of(PATH), {"columns": ("source", "dst")}, DataError, "no column is named 'dst'"),
        (frame_of(PATH), {"columns": ("source", "source")}, OptionError, "different"),
        (frame_of(PATH), {"columns": 2}, OptionError, "two names"),
        (PATH, {"columns": (1, 2)}, OptionError, "only to a DataFrame"),
        (PATH, {"edge_keys": ()}, OptionError, "only to PyTorch Geometric"),
        (SAMPLES / "tree.npz", {"edge_keys": ()}, OptionError, "only to PyTorch Geometric"),
        (PATH, {"bipartite": "no"}, OptionError, "True or False"),
        (PATH, {"bipartite": True, "num_nodes": 9}, OptionError, "exclude"),
        *((PATH, {"num_nodes": count}, OptionError, "whole number") for count in (True, 7.0, "7", np.array([7]))),
        (nx.path_graph(3), {"num_nodes": 4}, OptionError, "has 3 nodes"),
        (nx.path_graph(3), {"bipartite": True}, OptionError, "across"),
        (sparse.eye_array(3, 4), {}, DataError, "bipartite=True"),
    ],
)
def test_a_wrong_input_or_keyword_is_refused(graph, options, error, message):
    with pytest.raises(error, match=message):
        rewire(graph, **options)


@pytest.mark.parametrize("options", [{"num_nodes": 99}, {"columns": (1, 2)}, {"bipartite": True}])
def test_a_reading_keyword_comes_too_late_for_a_file_that_is_read(options):
    with pytest.raises(OptionError, match=f"already read; pass {[*options][0]} to read"):
        rewire(read(SAMPLES / "dumbbell.txt"), **options)


def test_an_unknown_reading_keyword_is_refused():
    with pytest.raises(OptionError, match="separator"):
        read(SAMPLES / "dumbbell.txt", separator=",")


def test_one_input_is_told_from_several():
    for one in (PATH, iter(PATH), [[0, 1, 2], [1, 2, 3]], list(np.array(PATH)), SAMPLES / "rings", frame_of(PATH)):
        assert [table.name for table in as_tables(one)] in (["graph"], [str(one)])
    several = as_tables(iter([np.array(PATH), nx.path_graph(3), str(SAMPLES / "tree.npz")]))
    assert [table.num_nodes for table in several] == [5, 3, 63]
    for two in ([PATH, PATH], {1: PATH, 2: PATH}.values(), np.array([PATH, PATH]), [np.array(PATH).T.tolist()] * 2):
        assert [table.num_nodes for table in as_tables(two)] == [5, 5]
    assert [table.num_nodes for table in as_tables(nx.grid_2d_graph(2, 3).edges)] == [6]


def test_networkx_node_attributes_serve_as_labels_and_limits():
    club = nx.karate_club_graph()
    assert {club.nodes[u]["club"] == club.nodes[v]["club"] for u, v in rewire(club, 9, within="club").added} == {True}
    nx.set_node_attributes(club, {node: node % 3 for node in club}, "y")
    assert as_table(club).node_targets().tolist() == [node % 3 for node in club]


def test_a_disconnected_list_of_pairs_has_no_gap():
    assert spectral_gap([("a", "b"), ("c", "d")]) == 0


def test_no_library_is_imported_before_its_objects_arrive():
    script = "import sys, fosr_cli; fosr_cli.rewire([('a', 'b'), ('b', 'c')], 1).graph; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "torch", "torch_geometric", "networkx"} & set(loaded)
