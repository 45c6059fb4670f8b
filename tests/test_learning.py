"""Features, labels and splits, as files hold them."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from fosr_cli import DataError, read, rewire

RING = np.array([[0, 1, 2, 3, 4], [1, 2, 3, 4, 5]])
PAIRS = {"edge_index": [[0, 2, 4], [1, 3, 5]], "ptr": [0, 2, 4, 6]}
PARTS = np.array([0, 0, 0, 1, 2, 2])
SPLIT = [[0, 1, 2], [3], [4, 5]]
NAMES = ("train", "val", "test")


@pytest.fixture
def saved(tmp_path):
    def save(**arrays):
        np.savez(tmp_path / "g.npz", **{"edge_index": RING} | arrays)
        return read(tmp_path / "g.npz")

    return save


def splits_of(table):
    return [[part.tolist() for part in split] for split in table.splits()]


def test_values_and_integer_types_are_kept(saved):
    table = saved(**PAIRS, x=np.arange(6, dtype=np.int8), y=[5, 40, 5], edge_attr=np.ones((3, 2), np.int16))
    assert (table.features().dtype, table.features().shape, table.edge_features().dtype) == (np.int8, (6, 1), np.int16)
    assert (table.targets().tolist(), table.node_targets()) == ([5, 40, 5], None)


@pytest.mark.parametrize("name", ["y", "labels", "node_labels", "label"])
def test_the_labels_of_a_node_task_are_no_features(saved, name):
    table = saved(**{name: PARTS + 3})
    assert (table.node_targets().tolist(), table.features(), table.targets()) == ([3, 3, 3, 4, 5, 5], None, None)


def test_in_a_dataset_node_labels_are_kinds_of_node(saved):
    table = saved(**PAIRS, node_labels=PARTS + 3, y=[1, 0, 1])
    assert (table.features().tolist(), table.node_targets()) == (np.eye(3)[PARTS].tolist(), None)
    assert saved(**PAIRS, node_labels=[0, 0, 0, 0, 0, 99_000_000]).features().shape == (6, 1)


@pytest.mark.parametrize(
    ("arrays", "expected"),
    [
        ({f"{name}_mask": part == PARTS for part, name in enumerate(NAMES)}, [SPLIT]),
        ({f"{name}_mask": (part == PARTS).astype(np.uint8) for part, name in enumerate(NAMES)}, [SPLIT]),
        ({f"{name}_masks": [part == PARTS] * 5 for part, name in enumerate(NAMES)}, [SPLIT] * 5),
        ({f"{name}_masks": [part == PARTS] * 6 for part, name in enumerate(NAMES)}, [SPLIT] * 6),
        ({f"{name}_mask": np.transpose([part == PARTS] * 6) for part, name in enumerate(NAMES)}, [SPLIT] * 6),
        (dict(zip(("train_idx", "valid_idx", "test_idx"), SPLIT)), [SPLIT]),
        (dict(zip(("idx_train", "idx_val", "idx_test"), SPLIT)), [SPLIT]),
        ({"train_idx": [[0, 1], [1, 2]], "test_idx": [5]}, [[[0, 1], [], [5]], [[1, 2], [], [5]]]),
        ({"split": np.array(NAMES)[PARTS]}, [SPLIT]),
        ({}, []),
    ],
)
@pytest.mark.parametrize(("name", "to"), [("a.npz", None), ("a.graphml", None), ("a", "ogb")])
def test_splits_in_every_layout_and_after_conversion(saved, tmp_path, arrays, expected, name, to):
    table = saved(x=np.ones((6, 2)), y=PARTS, **arrays)
    assert splits_of(table) == expected
    rewire(table, 1).save(tmp_path / name, to)
    assert splits_of(read(tmp_path / name)) == expected


def test_the_splits_of_a_graph_task_divide_the_graphs(saved):
    assert splits_of(saved(**PAIRS, y=[0, 1, 0], train_idx=[2], val_idx=[0], test_idx=[1])) == [[[2], [0], [1]]]
    with pytest.raises(DataError, match="train_idx must list indices from 0 to 2"):
        saved(**PAIRS, y=[0, 1, 0], train_idx=[5]).splits()


def test_graphml_classes_may_be_named_and_have_gaps(tmp_path):
    graph = nx.path_graph(4)
    for node, kind in enumerate(["b", "a", None, "b"]):
        graph.nodes[node].update(
            {"label": f"node {node}", "x": 0.5, "y": node / 2}, **({"class": kind} if kind else {})
        )
    nx.write_graphml(graph, tmp_path / "g.graphml")
    table = read(tmp_path / "g.graphml")
    assert np.array_equal(table.node_targets(), [1, 0, np.nan, 1], equal_nan=True)
    assert sorted(table.features()[3]) == [0.5, 1.5]


def test_only_a_tu_datasets_classes_are_renumbered(tmp_path):
    for part, text in {"A": "1, 2\n3, 4\n", "graph_indicator": "1\n1\n2\n2\n", "graph_attributes": "5\n40\n"}.items():
        Path(tmp_path, f"T_{part}.txt").write_text(text)
    assert read(tmp_path).targets().tolist() == [5, 40]
    Path(tmp_path, "T_graph_labels.txt").write_text("5\n40\n")
    assert read(tmp_path).targets().tolist() == [0, 1]
