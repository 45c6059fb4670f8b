"""What added edges get in the columns that a table has, and how a table finds nodes by their ids."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from fosr_cli import DataError, FosrError, OptionError, read, rewire, rewire_many
from fosr_cli.core.graph import Edit
from fosr_cli.tables.patching import ValueOptions, choose_values, make_patch
from fosr_cli.tables.table import Table

PATH = np.array([[0, 1, 2], [1, 2, 3]])
BONDS = np.array([[0, 0, 1], [3, 0, 0], [1, 2, 0]], np.int8)


@pytest.fixture
def saved(tmp_path):
    def save(name="g.npz", **arrays):
        np.savez(tmp_path / name, edge_index=PATH, **arrays)
        return tmp_path / name

    return save


def rewired(path, k=1, **options):
    rewire(path, k, **options).save(path)
    return np.load(path)


class Plain(Table):
    holds_arrays = True

    def __init__(self, **columns):
        self.ends, self.ptr, self.columns = PATH.T, np.array([0, 4]), columns

    @property
    def edge_names(self):
        return list(self.columns)

    def edge_column(self, name):
        return self.columns[name]

    def call_fill(self, function, new):
        return function(new)


def patch_of(table, added=((0, 3),), kinds=None, **options):
    values = choose_values([table], ValueOptions(**options))[0]
    return make_patch(table, Edit(np.array(added), relations=kinds), values)


def test_only_integers_that_are_kinds_get_a_number_of_their_own(saved):
    out = rewired(
        saved(
            edge_attr=BONDS,
            edge_weight=[1, 2, 9],
            edge_flag=[True, True, False],
            edge_mask=np.ones(3, np.uint8),
            edge_id=[4, 9, 2],
            edge_length=[1.5, 2.5, 3.5],
            edge_sign=[-3, -2, -5],
        ),
        2,
    )
    names = ("attr", "weight", "flag", "mask", "id", "length", "sign")
    assert [out[f"edge_{name}"][-1].tolist() for name in names] == [[4, 3, 2], 2, False, 0, 11, 0, -1]
    assert out["edge_attr"].dtype == np.int8


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int16, np.int32, np.uint32])
@pytest.mark.parametrize("name", ["edge_attr", "edge_id"])
def test_a_full_type_widens(saved, kind, name):
    top = int(np.iinfo(kind).max)
    assert rewired(saved(**{name: np.array([0, top, 1], kind)}))[name].tolist() == [0, top, 1, top + 1]


def test_labels_that_were_saved_as_floats_are_kinds_too(saved):
    assert rewired(saved(edge_labels=[0.0, 2.0, 1.0]))["edge_labels"].tolist() == [0, 2, 1, 3]


def test_the_widest_type_asks_for_a_fill(saved):
    path = saved(edge_hash=np.array([0, 2**64 - 1, 1], np.uint64))
    with pytest.raises(DataError, match="no integer left.*fill="):
        rewire(path, 1)
    assert rewired(path, fill={"edge_hash": 7})["edge_hash"].tolist() == [0, 2**64 - 1, 1, 7]


def test_the_number_holds_for_all_tables_of_a_run(saved):
    paths = [saved("a.npz", edge_attr=BONDS), saved("b.npz", edge_attr=np.full((3, 3), 2, np.int8))]
    for path, result in zip(paths, rewire_many(paths, 1)):
        result.save(path)
        assert np.load(path)["edge_attr"][-1].tolist() == [4, 3, 3]


def test_the_summary_has_a_word_on_each_column(saved):
    path = saved(edge_attr=BONDS, edge_weight=[1, 2, 9], edge_note=list("abc"), edge_size=[0.5] * 3, edge_to=[1] * 3)
    assert rewire(path, 1, fill={"to": 8}).values.describe() == {
        "edge_attr": "[4, 3, 2], the largest plus one",
        "edge_weight": "the median",
        "edge_note": "empty",
        "edge_size": "0",
        "edge_to": "8",
    }


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        (BONDS, "5,6,2", [5, 6, 2]),
        (BONDS, "[5, 6 2]", [5, 6, 2]),
        (BONDS, (5, 6, 2), [5, 6, 2]),
        (BONDS, 0, [0, 0, 0]),
        (BONDS[:, :1], "7", [7]),
        (np.ones(3, bool), "true", True),
        (np.ones(3, np.float32), "-inf", -np.inf),
        (np.ones(3, np.int64), str(2**62 + 1), 2**62 + 1),
        (np.array(list("abc")), "007, added", "007, added"),
    ],
)
def test_a_fill_is_a_number_a_text_or_a_row(saved, column, value, expected):
    out = rewired(saved(edge_attr=column), fill={"edge_attr": value})["edge_attr"]
    assert (out[-1].tolist(), out.dtype.kind) == (expected, column.dtype.kind)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fill": {"bond": 1}}, "no edge column is named 'bond'.*edge_attr"),
        ({"fill": {"edge_attr": "1,2"}}, r"needs the shape \(3,\)"),
        ({"fill": {"edge_attr": 0.5}}, "holds int8"),
        ({"fill": {"edge_attr": "300"}}, "holds int8"),
        ({"fill": {"edge_attr": "single"}}, "holds numbers"),
        ({"fill": {"edge_attr": None}}, "holds numbers"),
        ({"fill": {"edge_attr": 1, "attr": 2}}, "twice"),
        ({"fill": {"edge_attr": len}}, "only in fosr_cli.pyg"),
        ({"fill": {"edge_type": 5}}, "relation_value"),
        ({"fill": {"edge_weight": 1e39}}, "holds float32"),
        ({"fill": {"edge_weight": 2}, "new_weight": 3}, "both set"),
        ({"fill": {"edge_weight": 0}, "weight": "weight"}, "positive"),
    ],
)
def test_a_fill_that_does_not_fit_is_refused(saved, options, message):
    path = saved(edge_attr=BONDS, edge_type=[0, 0, 0], edge_weight=np.ones(3, np.float32))
    with pytest.raises(FosrError, match=message):
        rewire(path, 1, **options)


def test_a_filled_weight_is_the_one_analysed(saved):
    path = saved(edge_weight=[1.0, 2.0, 3.0])
    filled, stated = (
        rewire(path, 1, weight="weight", fill={"weight": 9}),
        rewire(path, 1, weight="weight", new_weight=9),
    )
    assert filled.after.gap == stated.after.gap != rewire(path, 1, weight="weight").after.gap


def test_one_graph_of_many_needs_a_fill_for_its_integers():
    table = Plain(edge_attr=BONDS, edge_mask=np.ones(3, int))
    table.part_of_dataset = True
    with pytest.raises(OptionError, match="edge_attr holds integers.*fill="):
        patch_of(table)
    assert patch_of(table, fill={"edge_attr": 9}).filled["edge_attr"].tolist() == [[9, 9, 9]]


def test_a_fill_function_gets_the_new_rows():
    table = Plain(edge_attr=np.ones((3, 3)))
    table.takes_fill_functions = True
    added = [[0, 2], [1, 3]]
    patch = patch_of(table, added, fill={"edge_attr": lambda new: new[:, [0, 1, 1]]})
    assert patch.filled["edge_attr"].tolist() == [[0, 2, 2], [1, 3, 3]]
    with pytest.raises(OptionError, match=r"needs the shape \(2, 3\), not the shape \(3, 2\)"):
        patch_of(table, added, fill={"edge_attr": lambda new: np.ones((3, 2))})


def test_every_kind_of_added_edge_must_fit_the_relation():
    table = Plain(relation=np.full(3, 125, np.int8))
    patch = patch_of(table, [[0, 2], [0, 3]], np.array([1, 2]), relations=2)
    assert patch.extend("relation", table.columns["relation"]).tolist() == [125, 125, 125, 126, 127]
    with pytest.raises(DataError, match="cannot hold 128"):
        patch_of(table, relations=3)


def test_new_rows_go_once_from_the_first_side_to_the_second():
    table = Plain()
    table.sides, table.directed = np.array([1, 0, 1, 0]), True
    assert patch_of(table, [[0, 3], [1, 2]]).new.tolist() == [[3, 0], [1, 2]]


@pytest.mark.parametrize("target", ["g.npz", "g.zip", "g.graphml"])
def test_a_blank_in_a_text_file_never_becomes_a_real_kind(tmp_path, target):
    source = tmp_path / "in.csv"
    source.write_text("source,target,bond,weight\n0,1,0,1\n1,2,2,2\n2,3,1,3\n3,4,1,4\n")
    notes = rewire(source, 1).save(tmp_path / target)
    out = read(tmp_path / target)
    assert [out.edge_column(out.find_edge_name(name))[-1] for name in ("bond", "weight")] == [3, 2.5]
    assert any("get 3" in note for note in notes)


def test_nor_does_the_blank_of_an_earlier_run(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("source,target,bond,relation\n0,1,0,0\n1,2,2,0\n0,2,,1\n")
    rewire(source, 0).save(tmp_path / "g.npz")
    assert np.load(tmp_path / "g.npz")["edge_bond"].tolist() == [0, 0, 2, 2, 3, 3]


@pytest.mark.parametrize(("target", "to"), [("g.npz", None), ("tu", "tu"), ("ogb", "ogb")])
def test_no_relation_writes_none(saved, tmp_path, target, to):
    first, second = tmp_path / target, tmp_path / f"again_{target}"
    rewire(saved("in.npz"), 1, no_relation=True).save(first, to)
    rewire(first, 1, no_relation=True).save(second, to)
    out = read(second)
    assert (list(out.edge_names), len({frozenset(pair) for pair in out.ends.tolist()})) == ([], 5)


def test_nodes_are_found_by_their_ids(tmp_path):
    Path(tmp_path, "g.txt").write_text("7 007\n007 x\n-1 x\n")
    assert read(tmp_path / "g.txt").nodes_named(["x", 7, "007", "07", -1, 0]).tolist() == [2, 0, 1, -1, 3, -1]
    assert Plain().nodes_named(np.array([3, 4, -2, 0])).tolist() == [3, -1, -1, 0]
    assert Plain().nodes_named(["3", "03", 1]).tolist() == [3, -1, 1]
    assert rewire(nx.Graph([((0, 1), "a"), ("1", 1)]), 0).table.nodes_named([1, "1", (0, 1), "b"]).tolist() == [
        3,
        2,
        0,
        -1,
    ]
