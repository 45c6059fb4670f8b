import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from oracles import SAMPLES

from fosr_cli import DataError, read

# A path with a repeated entry and a loop, a triangle, and an edge with an isolated node.
TOY = {
    "A": "1, 2\n2, 1\n2, 3\n3, 2\n2, 3\n3, 3\n4, 5\n5, 6\n6, 4\n7, 8\n\n",
    "graph_indicator": "1\n1\n1\n2\n2\n2\n3\n3\n3",
    "graph_labels": "-1\n1\n1\n",
    "node_labels": "1\n2\n1\n1\n1\n1\n3\n3\n1\n",
    "node_attributes": " 0.50, 1\n" * 9,
    "edge_labels": "0\r\n0\r\n1\r\n1\r\n1\r\n0\r\n2\r\n2\r\n2\r\n0",
    "edge_attributes": "1.5, 2\n" * 10,
}


@pytest.fixture
def toy(fosr):
    with zipfile.ZipFile("toy.zip", "w") as archive:
        archive.writestr("TOY//README.txt", "about")
        archive.writestr("__MACOSX/TOY/._TOY_A.txt", "junk")
        for part, text in TOY.items():
            archive.writestr(f"TOY//TOY_{part}.txt", text)
    return "toy.zip"


def test_a_tu_folder_is_the_input_plus_the_new_lines(fosr, toy):
    summary = fosr("rewire", toy, "-k", 1, "-o", "out/").messages
    tails = {"A": "1, 3\n3, 1\n7, 9\n9, 7\n", "edge_attributes": "0, 0\n" * 4, "edge_labels": "3\r\n" * 4}
    for part, text in TOY.items():
        expected = text.rstrip() + "\r" * ("\r" in text) + "\n" + tails[part] if part in tails else text
        assert Path(f"out/TOY_{part}.txt").read_bytes().decode() == expected
    assert Path("out/TOY_edge_relations.txt").read_text() == "0\n" * 10 + "1\n" * 4
    assert Path("out/README.txt").read_text() == "about"
    for line in ("Disconnected before 1 graph", "Disconnected after 0 graphs", "Short of k edges 1 graph"):
        assert line in summary
    fosr("rewire", "out", "-k", 1, "-o", "out")
    assert read("out").edge_column("relations").tolist() == [0] * 10 + [1] * 4 + [2] * 2


def test_a_batched_npz_has_features_labels_and_offsets(fosr, toy):
    fosr("rewire", toy, "-k", 1, "-o", "out.npz")
    out = np.load("out.npz")
    assert (out["ptr"].tolist(), out["y"].tolist(), out["graph_labels"].tolist()) == (
        [0, 3, 6, 9],
        [0, 1, 1],
        [-1, 1, 1],
    )
    assert out["x"][1].tolist() == [0.5, 1, 0, 1, 0]
    assert out["edge_index"][:, out["edge_type"] == 1].T.tolist() == [[0, 2], [2, 0], [6, 8], [8, 6]]
    assert len(out["edge_labels"]) == len(out["edge_attributes"]) == out["edge_index"].shape[1]


@pytest.mark.parametrize("route", [("a.npz", "b/"), ("a.graphml", "b.npz"), ("a.zip", "b.graphml")])
def test_a_dataset_keeps_its_graphs_and_labels_in_every_format(fosr, toy, route):
    fosr("rewire", toy, "-k", 1, "-o", route[0])
    fosr("rewire", route[0], "-k", 0, "-o", route[1])
    assert [record["gap"] for record in fosr("gap", route[1], "--json").records] == pytest.approx([1.5, 1.5, 1])
    assert read(route[1]).targets().tolist() == [0, 1, 1]


def test_edge_offsets_in_an_npz_stay_true(fosr):
    np.savez("in.npz", edge_index=[[0, 1, 3, 4], [1, 2, 4, 5]], ptr=[0, 3, 6], edge_ptr=[0, 2, 4])
    fosr("rewire", "in.npz", "-k", 1, "-o", "in.npz")
    assert (np.load("in.npz")["edge_ptr"].tolist(), np.load("in.npz")["edge_type"].tolist()) == (
        [0, 3, 6],
        [0, 0, 1] * 2,
    )


def test_the_bytes_do_not_depend_on_jobs_or_on_a_pipe(fosr, monkeypatch):
    monkeypatch.setattr("fosr_cli.core.parallel.CHUNK_SIZE", 200)
    fosr("rewire", SAMPLES / "rings", "-j", 1, "-o", "one.zip")
    assert fosr("rewire", SAMPLES / "rings", "-j", 2).stdout_bytes == Path("one.zip").read_bytes()


def test_reports_have_one_line_a_graph(fosr, toy):
    fosr("rewire", toy, "-k", 2, "-o", "out", "--report", "r.json", "--trace", "t.csv")
    records = list(map(json.loads, Path("r.json").read_text().splitlines()))
    assert [(record["before"]["name"], record["added"]) for record in records] == [
        ("TOY[1]", 1),
        ("TOY[2]", 0),
        ("TOY[3]", 2),
    ]
    assert [line[:10] for line in Path("t.csv").read_text().splitlines()[1:]] == [
        "TOY[1],1,3",
        "TOY[3],7,9",
        "TOY[3],8,9",
    ]
    assert [record["min"] for record in fosr("curvature", toy, "--json").records] == [0, 1.5, 0]
    assert "Disconnected, and so with a gap of 0: 1 graph" in fosr("gap", toy).stdout


def test_several_files_go_to_a_folder_each_in_its_format(fosr):
    inputs = [SAMPLES / name for name in ("karate.graphml", "tree.npz", "dumbbell.txt")]
    assert "3 graphs" in fosr("rewire", *inputs, "-k", 3, "-o", "out/").messages
    for path in inputs:
        assert Path("out", path.name).read_bytes() == fosr("rewire", path, "-k", 3).stdout_bytes
    assert "go to a folder" in fosr("rewire", *inputs, "-o", "one.txt", status=2).messages
    assert "two outputs" in fosr("rewire", inputs[0], inputs[0], "-o", "out/", status=2).messages


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("A", lambda text: text + "1, 12\n", "joins two graphs, rings[1] and rings[2]"),
        ("A", lambda text: "0, 1\n" + text, "rings_A.txt: line 1: nodes are numbered from 1"),
        ("A", lambda text: text + "x, 1\n", "rings_A.txt: could not convert"),
        ("graph_indicator", lambda text: text + "26\n", "graph 25 has no nodes"),
        ("graph_indicator", lambda text: text + "1\n", "rising order"),
        ("edge_labels", lambda text: "1\n", "rings_edge_labels.txt has 1 lines"),
    ],
)
def test_a_bad_graph_is_named_and_nothing_is_left(fosr, part, change, message):
    path = Path(shutil.copytree(SAMPLES / "rings", "in"), f"rings_{part}.txt")
    path.write_text(change(path.read_text() if path.exists() else ""))
    assert message in fosr("rewire", "in", "-o", "out/", status=1).messages
    assert not Path("out").exists()


def test_a_graph_that_a_method_refuses_is_named(fosr, monkeypatch):
    monkeypatch.setattr("fosr_cli.core.parallel.CHUNK_SIZE", 200)

    def refuse_large(job):
        if job.graph.num_nodes > 23:
            raise DataError("too large")
        return np.empty((0, 2), np.int64)

    monkeypatch.setattr("fosr_cli.methods.gtr.add_exactly", refuse_large)
    assert (
        "rings[15]: too large"
        in fosr("rewire", SAMPLES / "rings", "-m", "gtr", "-j", 1, "-o", "out/", status=1).messages
    )
    assert not Path("out").exists()


def test_stale_files_in_the_target_folder_are_not_left_misaligned(fosr):
    fosr("rewire", SAMPLES / "rings", "-m", "digl", "-o", "out/")
    assert (
        "rings_edge_diffusion.txt would no longer fit"
        in fosr("rewire", SAMPLES / "rings", "-o", "out/", status=1).messages
    )
    assert "cannot hold several graphs" in fosr("rewire", SAMPLES / "rings", "-o", "out.csv", status=1).messages


@pytest.mark.parametrize("first", ["a/", "a.npz"])
def test_without_edge_labels_the_relation_is_the_labels_too(fosr, first):
    fosr("rewire", SAMPLES / "rings", "-k", 1, "-o", first)
    fosr("rewire", first, "-k", 0, "-o", "b/")
    fosr("rewire", "b", "-m", "laser", "--hops", 3, "--relation-value", 5, "-o", "b/")
    table = read("b")
    assert table.edge_column("labels").tolist() == table.edge_column("relations").tolist()
    assert (set(table.edge_column("labels")), table.edge_features()) == ({0, 1, 5, 6}, None)


def test_a_dataset_that_has_only_relations_gains_the_labels(fosr):
    fosr("rewire", SAMPLES / "rings", "-k", 1, "-o", "a/")
    Path("a/rings_edge_labels.txt").unlink()
    fosr("rewire", "a", "-k", 1, "-o", "a/")
    assert Path("a/rings_edge_labels.txt").read_text() == Path("a/rings_edge_relations.txt").read_text()
    assert set(read("a").edge_column("labels")) == {0, 1, 2}


def test_pytorch_geometric_sees_the_added_edges(fosr):
    io = pytest.importorskip("torch_geometric.io")
    fosr("rewire", SAMPLES / "rings", "-k", 2, "-o", "a/")
    assert io.read_tu_data("a", "rings")[0].edge_attr[:, 1].sum() == 24 * 2 * 2


@pytest.mark.parametrize("saved", [lambda text: text.replace("\n", "\r"), lambda text: "\ufeff" + text + " \n\n"])
def test_line_ends_and_byte_order_marks_change_nothing(fosr, saved):
    for path in Path(shutil.copytree(SAMPLES / "rings", "in")).iterdir():
        path.write_bytes(saved(path.read_text()).encode())
    for source, target in (("in", "ours/"), (SAMPLES / "rings", "clean/")):
        fosr("rewire", source, "-m", "borf", "-k", 0, "--remove", 1, "-o", target)
    assert np.array_equal(read("ours").ends, read("clean").ends)
    assert len(read("ours").ends) == len(read("in").ends) - 2 * 24
