"""Changes of format, removed edges, and seeded property tests over every format."""

import contextlib
import csv
import io
import itertools
import random
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from oracles import SAMPLES, random_graph
from test_edgelist import CASES

from fosr_cli import FosrError, curvature, read, rewire
from fosr_cli.formats import splice
from fosr_cli.tables.analysed import graph_of

SUFFIXES = [".txt", ".graphml", ".csv", ".npz", ".tsv", ".graphml.gz"]
PIECES = [*"ab07 ,;|\t\n#%\"'<>&{}=\\é表", "NA", "source", "to", "1e5", "[b]", ":x:", "\u2028", "😀", "&amp;"]


def edges_of(path, *names):
    document = read(path)
    columns = [
        document.edge_column(next(own for own in document.edge_names if own.endswith(name))).tolist() for name in names
    ]
    return {(frozenset(pair), *values) for pair, *values in zip(document.label_pairs(document.ends), *columns)}


def awkward_graph(seed):
    chance, graph = random.Random(seed), random_graph(seed, 9, connected=True)
    names = {}
    while len(names) < len(graph):
        names["".join(chance.choices(PIECES, k=chance.randint(1, 3)))] = None
    graph = nx.relabel_nodes(graph, dict(enumerate(names)))
    for edge in graph.edges:
        graph.edges[edge].update(weight=chance.uniform(0.1, 9), note="n" + "".join(chance.choices(PIECES, k=3)))
    return graph


@pytest.mark.parametrize("seed", range(60))
def test_awkward_ids_and_attributes_survive_a_tour_of_the_formats(seed, tmp_path):
    graph, path = awkward_graph(seed), tmp_path / "start.graphml"
    nx.write_graphml_xml(graph, path)
    expected = edges_of(path, "weight", "note")
    assert expected == {(frozenset((u, v)), own["weight"], own["note"]) for u, v, own in graph.edges(data=True)}
    for suffix in SUFFIXES:
        rewire(path, 0).save(path := tmp_path / f"next{suffix}")
        assert edges_of(path, "weight", "note") == expected
        result = rewire(path, 2)
        result.save(tmp_path / f"again{suffix}")
        marked = {(pair, 0) for pair, *_ in expected} | {(frozenset(pair), 1) for pair in result.added}
        assert edges_of(tmp_path / f"again{suffix}", "type" if suffix == ".npz" else "relation") == marked
    with (tmp_path / "next.csv").open(newline="") as stream:
        assert {frozenset((row["source"], row["target"])) for row in csv.DictReader(stream)} == {
            own[0] for own in expected
        }


@pytest.mark.parametrize(("first", "second"), list(itertools.product([*SUFFIXES[:3], ".npz", ".zip"], repeat=2)))
def test_removed_edges_go_and_the_rest_stay_aligned(first, second, tmp_path):
    source, target = tmp_path / f"in{first}", tmp_path / f"out{second}"
    rewire(SAMPLES / "karate.graphml", 0).save(source)
    result, before = rewire(source, 6, "sdrf", remove_above=0.2), edges_of(source, "weight")
    result.save(target)
    shift = (second == ".zip") - (first == ".zip" and second == ".npz") if first != second else 0
    after = {
        (frozenset(str(int(name) - shift) for name in pair), weight) for pair, weight in edges_of(target, "weight")
    }
    removed = set(map(frozenset, result.removed))
    assert len(removed) > 1
    assert after == {edge for edge in before if edge[0] not in removed} | {
        (frozenset(pair), 3) for pair in result.added
    }


@pytest.mark.parametrize("suffix", [*SUFFIXES[:3], ".npz"])
def test_a_curvature_column_is_written_and_never_overwritten(fosr, suffix):
    fosr("curvature", SAMPLES / "karate.graphml", "-o", f"g{suffix}")
    fosr("curvature", f"g{suffix}", "-o", f"g{suffix}")
    values = curvature(SAMPLES / "karate.graphml").to_dict()
    assert edges_of(f"g{suffix}", "curvature", "curvature_2") == {
        (frozenset(pair), value, value) for pair, value in values.items()
    }


def test_ids_that_are_indices_keep_their_values(fosr):
    assert not fosr("rewire", "-", "-k", 0, "-q", "-o", "g.npz", input="2 0\n0 1\n").messages
    arrays = np.load("g.npz")
    assert (arrays["edge_index"].tolist(), list(arrays)) == (
        [[2, 0, 0, 1], [0, 2, 1, 0]],
        ["edge_index", "num_nodes", "edge_type"],
    )


def test_other_integer_ids_are_never_renumbered_in_silence(fosr):
    assert "--num-nodes 6" in fosr("rewire", "-", "-k", 0, "-q", "-o", "g.npz", input="5 0\n0 2\n").messages
    assert np.load("g.npz")["node_ids"].tolist() == [0, 2, 5]
    assert fosr("rewire", "g.npz", "-k", 0, "--to", "edgelist").stdout.splitlines()[1] == "5 0 0"


def test_what_is_left_behind_is_named(fosr):
    assert "node attributes (club)" in fosr("rewire", SAMPLES / "karate.graphml", "-q", "-o", "g.csv").messages
    assert "markup" in fosr("rewire", CASES / "g02_yed_markup.graphml", "-o", "g.npz").messages
    assert "direction" in fosr("rewire", CASES / "g06_repeated_edge_ids.graphml", "-o", "g.npz").messages
    assert "control character" in fosr("rewire", CASES / "e12_control_char.csv", "-o", "g.graphml", status=1).messages


def test_node_attributes_and_text_codes_reach_other_formats(fosr):
    fosr("rewire", SAMPLES / "karate.graphml", "-o", "g.npz")
    fosr("rewire", "g.npz", "-k", 0, "-o", "g.graphml")
    assert nx.read_graphml("g.graphml").nodes["33"] == {"node_club": "Officer"}
    fosr("rewire", "-", "-o", "g.graphml", input="source,target,zip,count,type\na,b,007,,x\nb,c,12,3,y\n")
    assert nx.read_graphml("g.graphml").edges["b", "c"] == {"zip": "12", "count": 3, "type": "y", "relation": 0}
    fosr("rewire", "g.graphml", "-k", 0, "-o", "g.npz")
    assert np.load("g.npz")["edge_type"].dtype == np.int64


@pytest.mark.parametrize("seed", range(20))
def test_splicing_equals_slicing(seed, monkeypatch):
    monkeypatch.setattr(splice, "WINDOW", 16)
    chance = random.Random(seed)
    expected = data = chance.randbytes(100)
    splicer, places = splice.Splicer(data), sorted(chance.sample(range(101), 12), reverse=True)
    for stop, earlier in zip(places[::2], places[1::2]):
        start, text = chance.choice((stop, earlier)), chance.randbytes(chance.randrange(4))
        splicer.replace([start], [stop], [text])
        expected = expected[:start] + text + expected[stop:]
    assert b"".join(splicer.chunks()) == expected


def mutated(content, chance):
    for _ in range(chance.randint(1, 3)):
        at, span = chance.randrange(len(content) + 1), chance.choice((0, 1, 1, 4, 30))
        other = chance.randrange(len(content) + 1)
        filler = chance.choice(
            (b"", chance.randbytes(1), chance.choice(PIECES).encode(), b"9" * span, content[other : other + span])
        )
        content = content[:at] + filler + content[at + span :] if chance.random() < 0.95 else content[:at]
    return content


def survives(path, folder, chance):
    """Any error but our own fails the test."""
    try:
        result = rewire(path, 2, weight=chance.choice((None, None, "weight")))
    except FosrError:
        return
    for name in ("same.x", f"other{chance.choice([*SUFFIXES, '.zip'])}"):
        with contextlib.suppress(FosrError):
            result.save(folder / name, result.table.format if name == "same.x" else None)
    if (folder / "same.x").exists() and result.table.format in ("graphml", "npz", "tu"):
        assert graph_of([read(folder / "same.x")]).num_edges == result.run.rewired.num_edges
    (folder / "same.x").unlink(missing_ok=True)


VALID = [path for path in sorted(CASES.iterdir()) if path.stat().st_size < 2000 and path.suffix != ".json"]


@pytest.mark.parametrize("path", [*VALID, SAMPLES / "tree.npz", SAMPLES / "rings"], ids=lambda path: path.name)
def test_a_damaged_file_is_read_or_refused(path, tmp_path, interpreted):
    chance = random.Random(path.name)
    if path.is_dir():
        rewire(path, 1).save(path := tmp_path / "rings.zip")
    elif path.suffix != ".npz":
        interpreted()
    for _ in range(40):
        (tmp_path / "in").write_bytes(
            mutated_member(path, chance)
            if path.suffix in (".npz", ".zip") and chance.random() < 0.7
            else mutated(path.read_bytes(), chance)
        )
        survives(tmp_path / "in", tmp_path, chance)
        assert not list(Path(tmp_path).glob(".fosr-*"))


def mutated_member(path, chance):
    """Damage one member of an archive and leave the checksums right."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(buffer, "w") as target:
        victim = chance.choice(source.namelist())
        for name in source.namelist():
            target.writestr(name, mutated(source.read(name), chance) if name == victim else source.read(name))
    return buffer.getvalue()
