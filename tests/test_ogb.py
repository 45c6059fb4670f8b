"""OGB datasets, and what they share with TU datasets."""

import gzip
import importlib.util
import itertools
import pickle
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from oracles import SAMPLES

from fosr_cli import DataError, read, rewire
from fosr_cli.core.graph import Edit
from fosr_cli.formats.folders import files, reading, writing
from fosr_cli.formats.output import Output, Staging
from fosr_cli.tables.patching import ValueOptions, choose_values, make_patch

MOLECULES = SAMPLES / "molecules"
# Two paths and a lone node, with two tasks that have gaps.
TOY = {
    "raw/edge": "0,1\n2,1\n0,1\n1,2\n2,3\n",
    "raw/num-node-list": "3\n1\n4\n",
    "raw/num-edge-list": "2\n0\n3\n",
    "raw/edge-feat": "0,0\n1,0\n3,0\n0,1\n0,0\n",
    "raw/edge_length": "1.50\n2\n3\n4\n5\n",
    "raw/node-feat": "5,1\n" * 8,
    "raw/graph-label": "1.0,\n,\n0.0,1.0\n",
    "split/scaffold/train": "2\n",
    "split/scaffold/valid": "0\n",
    "split/scaffold/test": "1\n",
}
NODE_TASK = {
    "raw/edge": "0,1\n1,2\n2,3\n3,4\n",
    "raw/num-node-list": "5\n",
    "raw/num-edge-list": "4\n",
    "raw/node-feat": "0.5,1\n" * 5,
    "raw/node-label": "5\n40\n5\n5\n40\n",
    "raw/node_year": "2001\n" * 5,
    "split/time/train": "3\n0\n",
    "split/time/valid": "1\n",
    "split/time/test": "2\n4\n",
}


def make(folder, texts):
    for name, text in texts.items():
        path = Path(folder, f"{name}.csv.gz")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()))
    Path(folder, "RELEASE_v1.txt").touch()
    return folder


def text_of(folder, name):
    return gzip.decompress(Path(folder, f"{name}.csv.gz").read_bytes()).decode()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def edges_of(path):
    """Each edge once, with its features and relation."""
    table = read(path)
    relation = table.edge_column(next(name for name in table.edge_names if "relation" in name or "type" in name))
    features = table.edge_features()
    rows = [()] * len(relation) if features is None else map(tuple, features.tolist())
    return set(zip(map(frozenset, table.ends.tolist()), rows, relation.tolist()))


def test_each_graph_gets_its_new_lines_after_its_old_ones(fosr):
    fosr("rewire", make("in", TOY), "-k", 1, "-o", "out/")
    assert {name: text_of("out", name) for name in [*TOY, "raw/edge_type"]} == TOY | {
        "raw/edge": "0,1\n2,1\n0,2\n0,1\n1,2\n2,3\n0,3\n",
        "raw/num-edge-list": "3\n0\n4\n",
        "raw/edge-feat": "0,0\n1,0\n4,2\n3,0\n0,1\n0,0\n4,2\n",
        "raw/edge_length": "1.50\n2\n0\n3\n4\n5\n0\n",
        "raw/edge_type": "0\n0\n1\n0\n0\n0\n1\n",
    }
    fosr("rewire", "out", "-k", 1, "--fill", "edge_attr=9,8", "-o", "out")
    assert text_of("out", "raw/edge_type").split() == list("00100012")
    assert text_of("out", "raw/edge-feat").endswith("4,2\n9,8\n")


def test_a_relation_of_another_name_is_found_again(fosr):
    fosr("rewire", make("in", TOY), "-k", 1, "--relation-name", "added", "-o", "in")
    fosr("rewire", "in", "-k", 1, "--relation-name", "added", "-o", "in")
    assert text_of("in", "raw/edge_added").split() == list("00100012")


def test_a_zip_stays_a_zip_of_the_same_files(fosr):
    shutil.make_archive("in", "zip", ".", make("bace", TOY))
    fosr("rewire", "in.zip", "-k", 1, "-o", "out.zip")
    fosr("rewire", "bace", "-k", 1, "-o", "out/")
    zipfile.ZipFile("out.zip").extractall("unpacked")
    assert contents("unpacked/bace") == contents("out")


@pytest.mark.parametrize("target", ["in", "out"])
def test_a_stale_cache_goes_and_nothing_else_does(fosr, target):
    Path(make("in", TOY), "processed").mkdir()
    Path("in/processed/geometric_data_processed.pt").write_text("old edges")
    fosr("rewire", "in", "--fill", "edge_attr=1,2,3", "-o", target, status=2)
    assert Path("in/processed/geometric_data_processed.pt").exists()
    fosr("rewire", "in", "-o", target)
    assert (Path(target, "processed").exists(), Path("in/processed").exists()) == (False, target == "out")
    Path(target, "processed").mkdir()
    Path(target, "processed/notes.txt").write_text("mine")
    fosr("rewire", "in", "-o", target)
    assert Path(target, "processed/notes.txt").exists()


def test_other_files_are_copied_from_any_depth(fosr):
    make("above/in", TOY | {"mapping/a/b/c/mol": "CCO\n"})
    fosr("rewire", "above", "-o", "out/")
    assert (text_of("out", "mapping/a/b/c/mol"), text_of("out", "split/scaffold/test")) == ("CCO\n", "1\n")


def test_stale_files_in_the_target_are_not_left_misaligned(fosr):
    assert "would no longer fit" in fosr("rewire", MOLECULES, "-o", make("out", TOY), status=1).messages


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"raw/num-edge-list": "2\n0\n4\n"}, "has 5 lines, but raw/num-edge-list.csv.gz adds up to 6"),
        ({"raw/num-edge-list": "2\n3\n"}, "lists 3 graphs, but raw/num-edge-list.csv.gz 2"),
        ({"raw/num-edge-list": "2\n-1\n4\n"}, "one count a line"),
        ({"raw/num-node-list": "2\n2\n4\n"}, "line 2: graph 0 has 2 nodes"),
        ({"raw/num-node-list": "3\n0\n5\n"}, "has no nodes"),
        ({"raw/num-node-list": "3\n2\n4\n"}, "node-feat.csv.gz has 8 lines for 9 nodes"),
        ({"raw/num-node-list": "3\n1\n2000000000\n"}, "past the limit"),
        ({"raw/edge-feat": "0,0\n"}, "edge-feat.csv.gz has 1 lines for 5 edges"),
        ({"raw/graph-label": "1\n"}, "graph-label.csv.gz has 1 lines for 3 graphs"),
        ({"raw/edge": "0,1\n2,1\n0,1\n1,2\n2,0.5\n"}, "edge.csv.gz: could not convert"),
        ({"raw/triplet-type-list": "a,b,c\n"}, "several node or edge types"),
    ],
)
def test_counts_that_do_not_add_up_are_named_and_nothing_is_written(fosr, change, message):
    assert message in fosr("rewire", make("in", TOY | change), "-o", "out/", status=1).messages
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["edge", "node-feat", "num-edge-list"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"0,1\n", lambda data: data[:12] + data[13:]])
def test_a_damaged_file_is_named(tmp_path, name, damage):
    path = Path(make(tmp_path, TOY), f"raw/{name}.csv.gz")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(DataError, match=f"{name}.csv.gz is truncated or corrupt"):
        read(tmp_path)


def test_a_part_of_a_dataset_points_to_the_whole(tmp_path):
    with pytest.raises(DataError, match="name the folder that holds raw/"):
        read(make(tmp_path, TOY) / "raw")


ROUTES = [("a.npz", None), ("a", "tu"), ("a.graphml", None), ("a.zip", None)]


@pytest.mark.parametrize("texts", [None, TOY, NODE_TASK], ids=["molecules", "gaps", "nodes"])
@pytest.mark.parametrize(("name", "to"), ROUTES)
def test_what_a_gnn_needs_survives_a_tour(tmp_path, texts, name, to):
    source = MOLECULES if texts is None else make(tmp_path / "in", texts)
    result, original = rewire(source, 2), read(source)
    result.save(tmp_path / "direct", "ogb")
    assert not result.save(tmp_path / name, to)
    assert not rewire(tmp_path / name, 0).save(tmp_path / "back", "ogb")
    for path in (tmp_path / name, tmp_path / "back"):
        table = read(path)
        assert edges_of(path) == edges_of(tmp_path / "direct")
        for part in ("features", "targets", "node_targets"):
            ours, theirs = getattr(table, part)(), getattr(original, part)()
            assert ours is theirs is None or np.array_equal(ours.ravel(), theirs.ravel(), equal_nan=True)
            assert ours is None or ours.dtype.kind == theirs.dtype.kind
        assert [list(map(sorted, split)) for split in table.splits()] == [list(map(sorted, original.splits()[0]))]
    assert text_of(tmp_path / "back", "raw/edge") == text_of(tmp_path / "direct", "raw/edge")


def test_bonds_that_were_text_get_a_number_of_their_own(tmp_path):
    rewire(make(tmp_path / "in", TOY), 0).save(tmp_path / "a.graphml")
    rewire(tmp_path / "a.graphml", 1).save(tmp_path / "out", "ogb")
    assert text_of(tmp_path / "out", "raw/edge-feat") == "0,0\n1,0\n4,2\n3,0\n0,1\n0,0\n4,2\n"


def test_what_only_a_second_direction_held_is_named(tmp_path):
    np.savez(tmp_path / "g.npz", edge_index=[[0, 1, 1], [1, 0, 2]], edge_attr=[0.5, -0.5, 1], x=np.eye(3))
    notes = rewire(tmp_path / "g.npz", 0).save(tmp_path / "out", "ogb")
    assert notes == [
        "Not carried into this format: values that differ in an edge's second direction (edge_attr); direction."
    ]


@pytest.mark.parametrize(("first", "second"), list(itertools.product(["ogb", "tu", "npz"], repeat=2)))
@pytest.mark.parametrize("seed", range(3))
def test_removals_and_several_relations_keep_every_file_aligned(tmp_path, monkeypatch, first, second, seed):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 100)
    monkeypatch.setattr(writing, "BLOCK_VALUES", 50)
    source, target, chance = tmp_path / "in.zip", tmp_path / "out.zip", np.random.default_rng(seed)
    rewire(MOLECULES, 0).save(source, first)
    table, before = read(source), edges_of(source)
    added = rewire(source, 3, "random", seed=seed).edit.added
    removed = np.unique(np.sort(table.ends[chance.random(len(table.ends)) < 0.3]), axis=0)
    edit = Edit(added, removed, relations=chance.integers(1, 4, len(added)))
    with Staging() as staging:
        patch = make_patch(table, edit, choose_values([table], ValueOptions(relations=3))[0])
        Output(staging, table, target, second).write(patch)
    gone = set(map(frozenset, removed.tolist()))
    new = {(frozenset(pair), (4, 1, 2), kind) for pair, kind in zip(added.tolist(), edit.relations.tolist())}
    assert edges_of(target) == {edge for edge in before if edge[0] not in gone} | new


@pytest.mark.parametrize("seed", range(40))
def test_splicing_equals_editing_a_list_of_lines(monkeypatch, seed):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 9)
    chance = np.random.default_rng(seed)
    newline = "\r\n" if seed % 2 else "\n"
    rows = [" " * (number % 2) + f"{number}.50" for number in chance.integers(999, size=chance.integers(2, 12))]
    text = "".join(row + newline + chance.choice(["", "", newline, f" {newline}"]) for row in rows)
    keep = chance.random(len(rows)) < 0.6 if seed % 3 else None
    new = chance.integers(-(seed % 5 == 0), 10 ** (1 + seed % 18), (chance.integers(6), 2))
    places = np.sort(chance.integers(len(rows) + 1, size=len(new)))
    expected = []
    for index in range(len(rows) + 1):
        expected += [f"{u}, {v}" for u, v in new[places == index]]
        expected += rows[index : index + 1] if keep is None or index == len(rows) or keep[index] else []
    old = reading.blocks("a.txt", files._InMemory((text if seed % 4 else text.rstrip()).encode()))
    assert b"".join(writing.spliced(old, keep, new, places, ", ")).decode() == "".join(
        row + newline for row in expected
    )


@pytest.mark.parametrize("in_memory", [0, 1 << 20])
@pytest.mark.parametrize(
    ("name", "to"), [("a", "tu"), ("a", "ogb"), ("a.zip", "tu"), ("a.zip", "ogb"), ("a.npz", None)]
)
def test_a_result_outlives_its_files_and_can_be_pickled(tmp_path, monkeypatch, in_memory, name, to):
    monkeypatch.setattr(files, "MAX_BYTES_IN_MEMORY", in_memory)
    source = tmp_path / name
    rewire(MOLECULES, 1).save(source, to)
    result = rewire(source, 2)
    result.save(source)
    expected = contents(source) if source.is_dir() else source.read_bytes()
    for path in source.rglob("*.*") if source.is_dir() else [source]:
        path.write_text("spoiled")
    for index, own in enumerate((result, pickle.loads(pickle.dumps(result)))):
        (target := tmp_path / str(index) / name).parent.mkdir()
        own.save(target)
        assert (contents(target) if target.is_dir() else target.read_bytes()) == expected


@pytest.fixture
def load_with_ogb(monkeypatch):
    if importlib.util.find_spec("ogb") is None:
        pytest.skip("needs the ogb package")
    monkeypatch.setitem(sys.modules, "outdated", None)  # With it, importing ogb asks the network for a newer version.

    def load(folder, task, split):
        module = importlib.import_module(f"ogb.{task.lower()}proppred.dataset")
        monkeypatch.setattr(module, "decide_download", lambda url: pytest.fail("it would download"))
        meta = dict.fromkeys(("download_name", "eval metric", "task type", "url", "binary", "is hetero"), "")
        meta |= {"dir_path": str(folder), "version": 1, "num tasks": 1, "num classes": 2, "split": split}
        meta |= {"add_inverse_edge": "True", "additional node files": "None", "additional edge files": "edge_type"}
        Path(folder, "processed").mkdir()
        return getattr(module, f"{task}PropPredDataset")("ours", meta_dict=meta)

    return load


@pytest.mark.parametrize("through", ["a", "a.npz"])
def test_ogb_loads_a_graph_task(tmp_path, load_with_ogb, through):
    original, result = read(MOLECULES), rewire(MOLECULES, 2)
    result.save(tmp_path / through)
    rewire(tmp_path / through, 0).save(tmp_path / "out", "ogb")
    dataset = load_with_ogb(tmp_path / "out", "Graph", "random" if through == "a" else "given")
    found = {
        (frozenset(pair), tuple(features), kind)
        for graph, first in zip(dataset.graphs, original.ptr)
        for pair, features, (kind,) in zip(graph["edge_index"].T + first, graph["edge_feat"], graph["edge_type"])
    }
    old = {(frozenset(pair), tuple(features), 0) for pair, features in zip(original.ends, original.edge_features())}
    assert found == old | {(frozenset(pair), (4, 1, 2), 1) for pair in result.edit.added}
    assert sum(graph["edge_index"].shape[1] for graph in dataset.graphs) == 2 * len(found)
    assert np.array_equal(np.concatenate([graph["node_feat"] for graph in dataset.graphs]), original.features())
    assert np.array_equal(dataset.labels, original.targets())
    assert dataset.get_idx_split()["valid"].tolist() == list(range(40, 50))


def test_ogb_loads_a_node_task(tmp_path, load_with_ogb):
    rewire(make(tmp_path / "in", NODE_TASK), 1).save(tmp_path / "out")
    dataset = load_with_ogb(tmp_path / "out", "Node", "time")
    assert dataset.graph["edge_type"].ravel().tolist() == [0] * 8 + [1] * 2
    assert (dataset.labels.ravel().tolist(), dataset.get_idx_split()["train"].tolist()) == ([5, 40, 5, 5, 40], [3, 0])
