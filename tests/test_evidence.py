"""A table is read rightly or refused, and a refusal names what the file is."""

import gzip
import io
import json
import pickle
import random
import sqlite3
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import made_tables
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay

from fosr_cli import DataError, OptionError, diagnose, read
from fosr_cli.core import limits
from fosr_cli.errors import speaking_of_flags
from fosr_cli.formats.edgelist import evidence
from fosr_cli.tables.end_names import known_endpoints, two_sided

FOLDERS = (Path(__file__).parent / "tables", Path(__file__).parents[2] / "shared" / "files")
EXPECTED = {
    folder / name: expected
    for folder in FOLDERS
    if folder.exists()
    for name, expected in json.loads((folder / "expected.json").read_text()).items()
}
FILMS = [(user, film) for user in range(1, 9) for film in range(1, 13) if (user * film + user) % 5 < 2 or film == 12]
SCATTERED = [(node * 337 % 900, (node * 491 + 5) % 900) for node in range(1, 900)]
NAMES = ["ash", "birch", "cedar", "elm", "fir", "gum", "hazel", "ivy"]


@pytest.fixture
def edges_in(tmp_path):
    def edges(content, **options):
        (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        with speaking_of_flags():
            table = read(tmp_path / "table", **options)
        return table.label_pairs(table.ends)

    return edges


def as_text(edges):
    return [(str(u), str(v)) for u, v in edges]


def as_numbers(edges):
    return [(float(u), float(v)) for u, v in edges]


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: path.name)
def test_real_tables_meet_their_counts_or_are_refused(path):
    expected = EXPECTED[path]
    try:
        table = read(path)
    except DataError:
        assert expected["expect"] != "read"
        return
    assert expected["expect"] != "refuse"
    assert table.num_nodes == expected["nodes"]
    assert len({frozenset(pair) for pair in table.pairs.tolist() if pair[0] != pair[1]}) == expected["edges"]


@pytest.mark.parametrize("seed", [1, 5])
def test_ordinary_tables_need_no_option(edges_in, seed):
    rng = random.Random(seed)
    for edges in (*made_tables.graphs(seed), *made_tables.trees(seed)):
        for kind, text in made_tables.ordinary(edges, rng).items():
            is_star = min(len(set(column)) for column in zip(*edges)) == 1
            if not (is_star and kind == "edge numbers"):  # That is also a path, after a constant column.
                assert as_numbers(edges_in(text)) == edges, kind


@pytest.mark.parametrize(("seed", "sample"), [(1, evidence.SAMPLE_ROWS), (3, evidence.SAMPLE_ROWS), (7, 100)])
def test_treacherous_tables_are_never_misread(edges_in, monkeypatch, seed, sample):
    monkeypatch.setattr(evidence, "SAMPLE_ROWS", sample)
    rng, misread = random.Random(seed), []
    for edges in made_tables.graphs(seed):
        for kind, text in made_tables.treacherous(edges, rng).items():
            try:
                misread += [] if edges_in(text) == as_text(edges) else [kind]
            except DataError:
                continue
    assert not misread


@pytest.mark.parametrize(
    ("name", "cause", "settled_by"),
    [
        ("counter_first.csv", "--columns 2,3", {"columns": "2,3"}),
        ("time_first.txt", "--columns 2,3", {"columns": "2,3"}),
        ("user_item.csv", "pass --bipartite", {"bipartite": True}),
        ("metis_a.graph", "METIS", None),
        ("metis_b.graph", "METIS", None),
        ("adjacency_rows.txt", "adjacency list", None),
        ("tuples.txt", "brackets", None),
        ("node_table.tsv", "table of nodes", None),
        ("sif_lone_node.sif", "SIF", None),
        ("labelled_matrix_words.csv", "matrix", None),
        ("incidence_matrix.csv", "matrix", None),
    ],
)
def test_a_refusal_names_the_cause(name, cause, settled_by):
    path = FOLDERS[0] / name
    with speaking_of_flags(), pytest.raises(DataError, match=f"^[^ ]+ .*{cause}"):
        read(path)
    if settled_by:
        found, expected = diagnose(read(path, **settled_by)), EXPECTED[path]
        assert (found.nodes, found.edges) == (expected["nodes"], expected["edges"])


@pytest.mark.parametrize(
    ("rows", "delimiter", "top", "cause"),
    [
        (list(enumerate(NAMES)), ",", "Id,Label\n", "table of nodes"),
        (list(enumerate(NAMES)), "\t", "", "table of nodes"),
        ([(node, node % 3) for node in range(9)], ",", "node,class\n", "table of nodes"),
        ([(row, name, 20 + row) for row, name in enumerate(NAMES)], ",", ",name,age\n", "table of nodes"),
        ([(node, node / 7, node / 3) for node in range(1, 9)], " ", "", "fractions"),
        ([(f"2020-01-0{day}", f"u{day % 3}", f"i{day % 4}") for day in range(1, 9)], ",", "", "holds times"),
        ([(row, f"u{row % 3}", f"i{row % 4}") for row in range(9)], ",", "", "only names the rows"),
        ([(node, (node + 1) % 9, (node + 2) % 9, (node + 4) % 9) for node in range(9)], " ", "", "adjacency list"),
        ([(node % 9 + 1, (node - 2) % 9 + 1) for node in range(1, 10)], " ", "9 9\n", "METIS"),
        ([(node, *(node >> bit & 1 for bit in range(5)), "theory") for node in range(9)], "\t", "", "matrix"),
        (np.abs(np.subtract.outer(range(5), range(5))) + 1, ",", "", "matrix"),
        (np.eye(5, k=1, dtype=int), ",", "0,1,2,3,4\n", "matrix"),
        ([((0, node), (0, node + 1), {}) for node in range(9)], " ", "", "brackets"),
        ([[(a, b)] for a, b in zip(NAMES, NAMES[1:])], " ", "", "brackets"),
        ([(f"{a},x", f"{b}s") for a, b in zip(NAMES, NAMES[1:] * 2)] * 2, ";", "", "splits evenly"),
        ([(node, node + 1) for node in range(1, 9)], " ", "root 1\n", "a word where the rows below have integers"),
        ([(node, node + 1, 0.5) for node in range(9)], ",", "0,1,2\n", "numbers the columns"),
        ([(node // 2 + 5, node + 6) for node in range(9)], ",", "0,1\n", "numbers the columns"),
        (list(zip(NAMES, NAMES[1:])), " ", "9 12\n", "numbers where the rows below have words"),
        ([(node, f"{(node + 1) % 9};{(node + 3) % 9}") for node in range(9)], ",", "source,target\n", "adjacency list"),
        ([*FILMS, (3, "NA")], ",", "from,to\n", "line .*'NA' stands among numeric ids"),
        ([*FILMS, ("Total", 40)], ",", "from,to\n", "footer"),
        ([[f"edge({node},{node + 1})."] for node in range(9)], " ", "", "brackets"),
        ([(node, node + 1, 1) for node in range(9)] + [(0, 5, 1), (1, 5, 1)], " ", "10 11 1\n", "counts of nodes"),
        (FILMS, ",", "1,2\n,3\n", "the source is missing"),
        ([(1, *edge) for edge in FILMS], ",", "km,from,to\n#DIV/0!,1,2\n", "a comment or an edge"),
        ([*FILMS, *((film, user) for user, film in FILMS), (0, 1), (1, 0)], ",", "0,1\n", "both ways"),
        ([*SCATTERED, *(edge[::-1] for edge in SCATTERED)], "\t", "0\t1\n", "both ways"),
        (SCATTERED, ",", "0,1\n", "in no order"),
        ([(f"{node:02}", (3 * node + 1) % 40) for node in range(40)], ",", "from,to\n", "leading zeros"),
        ([(x, y, x + 1, y) for x in range(4) for y in range(4)], ",", "x1,y1,x2,y2\n", "coordinates"),
        ([(x, y, x, y + 1) for x in range(4) for y in range(4)], ",", "lon_a,lat_a,lon_b,lat_b\n", "coordinates"),
        (Delaunay(np.random.default_rng(0).random((40, 2))).simplices, " ", "", "triangles of a mesh"),
        (Delaunay(np.random.default_rng(0).random((5000, 2))).simplices, ",", "a,b,c\n", "triangles of a mesh"),
        ([[line] for line in nx.generate_multiline_adjlist(nx.cycle_graph(9))], " ", "", "multiline"),
        ([[line] for line in nx.generate_multiline_adjlist(nx.karate_club_graph())], " ", "", "multiline"),
        (FILMS, ",", "customer_id,Product ID\n", "--bipartite"),
        (FILMS, ",", ":START_ID(Pupil),:END_ID(Lesson)\n", "--bipartite"),
        ([(user, film) for user in range(7) for film in range(12) if (user + film) % 4], " ", "", "--bipartite"),
    ],
)
def test_other_kinds_of_table_are_named(edges_in, rows, delimiter, top, cause):
    with pytest.raises(DataError, match=f"table: .*{cause}"):
        edges_in(made_tables.text(rows, delimiter, top))


@pytest.mark.parametrize(
    ("edges", "after", "delimiter", "top"),
    [
        ([(user, 100 + film) for user, film in FILMS], lambda row: [row % 5 + 1], ",", ""),
        ([(user, 100 + film) for user, film in FILMS], lambda row: [row % 5 + 1], ",", "user,item,rating\n"),
        ([(f"Ann {NAMES[u - 1]}", f"Film {v}x") for u, v in FILMS], lambda row: [], ",", ""),
        ([(f"Doe, {NAMES[u - 1]}", f"Film{v}") for u, v in FILMS], lambda row: [], ";", ""),
        (
            [(f"p{u}", f"c{v}") for u, v in FILMS],
            lambda row: [2000 + row % 9, 2001 + row % 9],
            ",",
            "who,firm,from,to\n",
        ),
        ([(f"0,{u}", f"0,{u + 1}") for u in range(9)], lambda row: [], " ", ""),
        ([(f"({u},0)", f"({u + 1},0)") for u in range(9)], lambda row: [], "\t", ""),
        ([(f"10.0.0.{u}", f"10.0.1.{v}") for u, v in FILMS], lambda row: [], ",", ""),
        ([(f"{u}.0{u}", f"{u + 1}.0{u + 1}") for u in range(1, 9)], lambda row: [], " ", ""),
        ([("1", "1.0"), ("1", "1.1"), ("1.1", "2")], lambda row: [], " ", ""),
        ([("root", 1), ("root", 2), (1, 3), (1, 4), (2, 5), (2, 6), (3, 7)], lambda row: [], " ", ""),
        ([(1, 1), *((child, child // 2) for child in range(2, 30))], lambda row: [], ",", "employee,manager\n"),
        ([(0, 1), *sorted(SCATTERED)], lambda row: [], ",", ""),
        ([(0, 1), *((node, node % 30 + 1) for node in range(1, 31))], lambda row: [], ",", ""),
        ([(node, node + 1) for node in range(30)], lambda row: [row + 2], " ", ""),
        ([(f"{node:03}", f"{node + 1:03}") for node in range(30)], lambda row: [], ",", ""),
        (FILMS[:9], lambda row: [], ",", "user,friend\n"),
    ],
)
def test_unusual_ids_and_two_sided_tables_still_read(edges_in, edges, after, delimiter, top):
    rows = made_tables.with_columns(edges, after=after)
    assert edges_in(made_tables.text(rows, delimiter, top)) == as_text(edges)


def test_a_gap_in_the_index_costs_no_edge(edges_in):
    assert edges_in('"","V1","V2"\n,1,13\n"2",1,5\n"3",5,6\n') == as_text([(1, 13), (1, 5), (5, 6)])


def test_an_integer_is_one_id_in_any_spelling(edges_in):
    assert edges_in("from,to\n1e+05,7\n7.0,8\n8,100000\n") == [("100000", "7"), ("7", "8"), ("8", "100000")]
    assert edges_in("2e+00 0.0\n", num_nodes=3) == [("2", "0")]


@pytest.mark.parametrize(
    ("header", "ends"),
    [
        ("~id,~label,~from,~to", (2, 3)),
        ("_key,_from,_to", (1, 2)),
        ("pid:START_ID(Person),since,pid:END_ID(Person)", (0, 2)),
        ("timestamp,src_ip,src_port,dst_ip,dst_port", (1, 3)),
        ("from_date,to_date,from_stop_id,to_stop_id,source,target", (4, 5)),
        ("time,weight,sender,recipient", (2, 3)),
        ("rating,userId,movieId", (1, 2)),
        ("t,i,j", (1, 2)),
        ("who,firm,from,to", None),
        ("a,b,source_type,target_type", None),
        ("a,start_time,end_time", None),
    ],
)
def test_the_names_of_the_ends(header, ends):
    assert known_endpoints(header.split(",")) == ends


@pytest.mark.parametrize(
    "wrong",
    [
        {"header": "no"},
        {"comments": 0.5},
        {"bipartite": 1},
        {"num_nodes": True},
        {"num_nodes": 2.5},
        {"delimiter": 9},
        {"encoding": b"ascii"},
        {"columns": 1},
    ],
)
def test_an_option_of_the_wrong_type_is_refused(edges_in, wrong):
    with pytest.raises(OptionError, match="must be .*, not"):
        edges_in("0 1\n", **wrong)


def test_only_unlike_things_are_two_sided():
    assert two_sided("Users", "item_id")
    assert not any(two_sided(*names) for names in (("user", "friend"), ("author", "reviewer"), ("inlet", "outlet")))


def _written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def _zip_of(member):
    def write(stream):
        with zipfile.ZipFile(stream, "w") as archive:
            archive.writestr(member, "")

    return _written(write)


def _tar(stream):
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("edges.txt"))


def _database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table edges (a, b)")
    return connection.serialize()


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: pickle.dumps([(0, 1)]), "pickle"),
        (lambda: _written(lambda stream: np.save(stream, np.eye(2))), "NumPy array"),
        (lambda: _written(lambda stream: pytest.importorskip("torch").save([1], stream)), "PyTorch"),
        (lambda: pytest.importorskip("pyarrow") and pd.DataFrame({"a": [1]}).to_parquet(), "Parquet"),
        (lambda: pytest.importorskip("pyarrow") and _written(pd.DataFrame({"a": [1]}).to_feather), "Feather"),
        (lambda: _zip_of("xl/workbook.xml"), "spreadsheet"),
        (lambda: _written(_tar), "tar archive"),
        (_database, "SQLite"),
        (lambda: random.Random(0).randbytes(5000), "binary file"),
        (lambda: np.arange(1000, 1900).tobytes(), "binary file"),
        (lambda: "c roads\np sp 2 1\nc arcs\na 1 2 7\n", "DIMACS"),
    ],
)
def test_other_formats_are_named_and_not_blamed_on_the_encoding(edges_in, make, kind):
    with pytest.raises(DataError, match=f"table: .*{kind}") as refusal:
        edges_in(make())
    assert "--encoding" not in str(refusal.value)


@pytest.mark.parametrize(
    ("edges", "beside", "kind"),
    [("raw/edge.csv.gz", "num-node-list.csv.gz", "OGB"), ("A_A.txt", "A_graph_indicator.txt", "TU")],
)
def test_one_file_of_a_dataset_names_its_folder(tmp_path, edges, beside, kind):
    path = tmp_path / edges
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(b"1,2\n"))
    assert read(path).num_nodes == 2
    path.with_name(beside).touch()
    with pytest.raises(DataError) as refusal:
        read(path)
    assert str(refusal.value).endswith(f"{kind} dataset; pass its folder, {tmp_path}")


def test_a_text_past_the_limit_is_refused_unread(tmp_path):

    with (tmp_path / "huge.txt").open("wb") as stream:
        stream.truncate(limits.MAX_TEXT_BYTES + 1)
    tracemalloc.start()
    with pytest.raises(DataError, match="2,000,000,001 bytes of text is past the limit"):
        read(tmp_path / "huge.txt")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000_000


def test_the_limit_on_text_holds_for_pipes_and_gzip_but_not_for_arrays(fosr, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 100)
    text = b"0 1\n" * 2000
    assert "past the limit of 100" in fosr("gap", "-", input=text, status=1).messages
    assert "unpacks past the limit" in fosr("gap", "-", input=gzip.compress(text), status=1).messages
    np.savez("large.npz", edges=np.tile([0, 1], (2000, 1)))
    assert read("large.npz").num_nodes == 2
