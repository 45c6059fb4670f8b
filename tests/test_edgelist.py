import bz2
import gzip
import json
import lzma
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from fosr_cli import DataError, diagnose, read, rewire
from fosr_cli.errors import speaking_of_flags

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
PATH = [("a", "b"), ("b", "c"), ("c", "d")]
NUMBERS = [("0", "1"), ("1", "2"), ("2", "3")]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="graph.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture(params=["plain", "compiled"])
def tokeniser(request, interpreted):
    """Small files get the kernels as plain Python, and large ones compiled."""
    if request.param == "plain":
        interpreted()


def rows(path, **options):
    document = read(path, **options)
    return document.label_pairs(document.ends)


@pytest.mark.parametrize("name", EXPECTED)
def test_files_that_trip_other_readers(name):
    if "refused" in EXPECTED[name]:
        with pytest.raises(DataError, match="target is missing|pickled"):
            read(CASES / name)
    else:
        found = diagnose(CASES / name).to_dict()
        assert {key: found[key] for key in EXPECTED[name]} == pytest.approx(EXPECTED[name])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b\nb c\nc d", PATH),
        ("  a   b \n\n\tb\tc\r\nc d\r", PATH),
        ("a, b\nb , c\n,\nc,d,\n", PATH),
        ('"a";"b"\n"b";c\n;;\nc;"d"\n', PATH),
        ("a|b\nb|c\nc|d\n", PATH),
        ("sep=;\nSource;Target\na;b\nb;c\nc;d\n", PATH),
        ("a;b;1,5\nb;c;2,5\nc;d;0,5\n", PATH),
        ("a b 1,5\nb c 2,5\nc d 0,5\n", PATH),
        ("a,b,x;y\nb,c,x;z\nc,d,y;z\n", PATH),
        ("a b\t1\nb c\t2\nc d\t3\n", PATH),
        (" SOURCE , Target \na,b\nb,c\nc,d\n", PATH),
        ("From Node,To Node\na,b\nb,c\nc,d\n", PATH),
        ("id,target,source\n1,b,a\n2,c,b\n3,d,c\n", PATH),
        (",source,target\n0,a,b\n1,b,c\n2,c,d\n", PATH),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n"3" "c" "d"\n', PATH),
        ("Road network,,\nExported,2024-01-01,\n,,\nsource,target,km\na,b,1\nb,c,2\nc,d,3\n", PATH),
        ("A title of some words\n\nsrc dst\na b\nb c\nc d\n", PATH),
        ("Roads\na,b\nb,c\nc,d\n", PATH),
        ("desde,hasta,coste\na,b,1\nb,c,2\nc,d,3\n", PATH),
        ('# a note, with "one quote\n% more\na b\n# the rest follows here\nb c # remark\nc d\n', PATH),
        ("# edges from a to b\na b\nb c\nc d\n", PATH),
        ("#w\tnode1\tnode2\n1\ta\tb\n1\tb\tc\n1\tc\td\n", PATH),
        ("a b {}\nb c {'w': np.float64(1.5), 'l': [1, 2]}\nc d\n", PATH),
        ("left right\n0 1\n1 2\n2 3\n", NUMBERS),
        ("My small graph\n0 1\n1 2\n2 3\n", NUMBERS),
        ("0 1\n1 2 5 1082407219\n2 3 1 1082407356\n", NUMBERS),
        ("0 1\n2 3\n", [("0", "1"), ("2", "3")]),
        ("New York,Los Angeles\nLos Angeles,San Diego\n", [("New York", "Los Angeles"), ("Los Angeles", "San Diego")]),
        ("Doe, J;Roe, K\nRoe, K;Poe, E\n", [("Doe, J", "Roe, K"), ("Roe, K", "Poe, E")]),
        ('5" disk,"a\nb"\n"5"" disk",c\n', [('5" disk', "a\nb"), ('5" disk', "c")]),
        ("<http://a> <http://b>\n", [("<http://a>", "<http://b>")]),
        ("1 01\n01 1.0\n1.0 100000000000000000001\n", [("1", "01"), ("01", "1.0"), ("1.0", "100000000000000000001")]),
    ],
)
def test_dialects_are_read_and_survive_two_rewirings(tokeniser, saved, text, expected):
    path = saved(text)
    assert rows(path) == expected
    assert diagnose(path).nodes == len({name for pair in expected for name in pair})
    first = rewire(path, 1)
    first.save(path)
    assert rows(path) == expected + first.added
    remaining = iter(path.read_bytes().decode())
    assert all(letter in remaining for letter in text), "the input is a subsequence of the output"
    second = rewire(path, 1)
    second.save(path)
    assert read(path).edge_column("relation").tolist() == [0] * len(expected) + [1] * len(first.added) + [2] * len(
        second.added
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b\nb c\n", "# source target relation\na b 0\nb c 0\na c 1\n"),
        ("a b\nb a\nb c", "# source target relation\na b 0\nb a 0\nb c 0\na c 1\nc a 1\n"),
        (
            "% x\n1 2 1e0 7\n2 3 4.0\n",
            "% x\n% source target column3 column4 relation\n1 2 1e0 7 0\n2 3 4.0 0 0\n1 3 2.5 8 1\n",
        ),
        (
            "# FromNodeId\tToNodeId\r\n007\t7\r\n7\t8\r\n",
            "# FromNodeId\tToNodeId\trelation\r\n007\t7\t0\r\n7\t8\t0\r\n007\t8\t1\r\n",
        ),
        (
            "Source;Target;Weight;Note\na;b;1,5;x\nb;c;3\n",
            "Source;Target;Weight;Note;relation\na;b;1,5;x;0\nb;c;3;;0\na;c;2,25;;1\n",
        ),
        (
            '"id","from","to"\n"e7","a","b"\n"e2","b","c"\n',
            '"id","from","to","relation"\n"e7","a","b",0\n"e2","b","c",0\ne8,"a","c",1\n',
        ),
        (
            "a b {'weight': 2}\nb c {}\n",
            "a b {'weight': 2, 'relation': 0}\nb c {'relation': 0}\na c {'weight': 2, 'relation': 1}\n",
        ),
        ("source,target,Relation\na,b,3\nb,c,0\n", "source,target,Relation\na,b,3\nb,c,0\na,c,4\n"),
        ("b #x\nb c\n", '# source target relation\nb #x 0\nb c 0\n"#x" c 1\n'),
    ],
)
def test_the_exact_output(saved, text, expected):
    path = saved(text)
    rewire(path, 1).save(path)
    assert path.read_bytes().decode() == expected


@pytest.mark.parametrize(
    ("text", "message", "settled_by"),
    [
        ("desde,hasta\na,b\nb,c\nc,d\n", "line 1: .*--header or --no-header", {"header": True}),
        ("4 3\n0 1\n1 2\n2 3\n", "counts of nodes and edges", {"header": True}),
        ("node1 node2\nnode2 node3\nnode3 node4\n", "also ids below", {"header": False}),
        ("a b\n#x b\nb c\n", "line 2: .*--no-comments", {"comments": False}),
        ("#x b\na b\nb c\n", "line 1: .*--no-comments", {"comments": False}),
        ("0 1\n#1 5\n1 2\n2 3\n", "line 2: .*--comments", {"comments": True}),
        ("a pp b\nb pp c\nc pp d\n", "--columns 1,3", {"columns": "1,3"}),
        ("x,y,z\n1,a,b\n2,b,c\n3,c,d\n", "--header", {"columns": "y,z"}),
        ("a,b\n0,7,8\n1,8,9\n2,9,5\n", "row names", {"columns": "2,3"}),
        ("a:b\nb:c\nc:d\n", "--delimiter", {"delimiter": ":"}),
        ("é b\nb c\nc d\n".encode("cp1252"), "line 1: .*--encoding", {"encoding": "cp1252"}),
        ("a b\nb c\nc d\n".encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}),
        ("% bip unweighted\n1 1\n1 2\n", "two id spaces", None),
        ("a pp b\nb pp c a\nc pp a\n", "several targets", None),
        ("0 1 2 3\n1 2 3\n2 3\n", "several targets", None),
        ("a b\nb New York\nb c\n", "line 2: .*quotes", None),
        ("source,target\na,b\nb,Washington, D.C.\n", "line 3: more cells", None),
        ("source,target\na,b\nsource,target\nb,c\n", "line 3: the header stands here again", None),
        ("0 1\n1 2\n2", "line 3: the target is missing", None),
        ('a,b\n"b,c\nc,d\n', "line 2: a quote opens", None),
        ("0,1,1\n1,0,0\n1,0,0\n", "like a matrix", None),
        ("0 1 2 3 4\n1 2 3 4 0\n", "like a matrix", None),
        ("*Vertices 2\n*Edges\n1 2\n", "Pajek", None),
        ('{"nodes": [], "links": []}', "JSON", None),
        ("", "no nodes", None),
        ("source,target\n", "no nodes", None),
    ],
)
def test_ambiguity_is_an_error_that_a_flag_settles(saved, text, message, settled_by):
    with speaking_of_flags(), pytest.raises(DataError, match=message):
        read(saved(text))
    if settled_by:
        found = diagnose(read(saved(text), **settled_by))
        assert (found.nodes, found.edges, found.components) == (4, 3, 1)


@pytest.mark.parametrize(
    ("encoding", "mark", "option"),
    [
        ("utf-8", "\ufeff", None),
        ("utf-16-le", "\ufeff", None),
        ("utf-16-be", "\ufeff", None),
        ("cp1252", "", "cp1252"),
        ("shift_jis", "", "shift_jis"),
    ],
)
def test_the_output_keeps_the_encoding(saved, encoding, mark, option):
    name = "表" if encoding == "shift_jis" else "é"
    path = saved(f"{mark}from\tto\r\n{name}\tb\r\nb\tc\r\n".encode(encoding))
    rewire(read(path, encoding=option), 1).save(path)
    assert path.read_bytes() == f"{mark}from\tto\trelation\r\n{name}\tb\t0\r\nb\tc\t0\r\n{name}\tc\t1\r\n".encode(
        encoding
    )


@pytest.mark.parametrize(("module", "suffix"), [(gzip, ".gz"), (bz2, ".bz2"), (lzma, ".xz")])
def test_compression_in_and_out(fosr, module, suffix):
    packed = module.compress(b"a b\nb c\n")
    fosr("rewire", "-", "-k", 1, "-o", f"out.txt{suffix}", input=packed)
    first = Path(f"out.txt{suffix}").read_bytes()
    assert module.decompress(first).endswith(b"a c 1\n")
    fosr("rewire", "-", "-k", 1, "-o", f"out.txt{suffix}", input=packed)
    assert Path(f"out.txt{suffix}").read_bytes() == first
    assert "truncated or corrupt" in fosr("gap", "-", input=packed[:-9], status=1).messages


def test_other_libraries_load_the_output(saved):
    for delimiter in " \t,":
        path = saved("0 1 0.5 9\n1 2 1.5 9\n".replace(" ", delimiter))
        rewire(path, 1).save(path)
        assert np.loadtxt(path, delimiter=delimiter.strip() or None)[-1].tolist() == [0, 2, 1, 10, 1]
    path = saved("a b {'weight': 1.0}\nb c {'weight': 3.0}\n")
    rewire(path, 1).save(path)
    assert nx.read_edgelist(path).edges["a", "c"] == {"weight": 2.0, "relation": 1}
    path = saved("source,target,note\na,b,x\nb,c,y\n")
    rewire(path, 1).save(path)
    assert pd.read_csv(path)["relation"].tolist() == [0, 0, 1]


def test_num_nodes_makes_ids_indices(saved):
    path = saved("3 1\n1 0\n")
    assert diagnose(read(path, num_nodes=6)).components == 4
    assert rewire(path, 0, num_nodes=6).edge_index.tolist() == [[3, 1], [1, 0]]
    with pytest.raises(DataError, match="line 1: the id '3' is no index below"):
        read(path, num_nodes=3)


@pytest.mark.parametrize("weight", ["-1", "0", "nan", "inf", "heavy", '"1,234"'])
def test_a_bad_weight_names_its_line_only_if_weights_are_used(saved, weight):
    path = saved(f"source,target,weight\na,b,1\nb,c,{weight}\n")
    assert len(rewire(path).added) == 1
    with pytest.raises(DataError, match="line 3: the weight is"):
        rewire(path, weight="weight")


@pytest.mark.parametrize(
    "spelled", ["1.5;2250.25", "1,5;2250,25", "1.5;2,250.25", "1,5;2.250,25", "1,5;2\u00a0250,25", "1.5;2'250.25"]
)
def test_numbers_as_spreadsheets_spell_them(saved, spelled):
    path = saved("source;target;weight\na;b;{}\nb;c;{}\n".format(*spelled.split(";")))
    assert read(path).edge_column("weight").tolist() == [1.5, 2250.25]


def test_matrix_market(saved, tmp_path):
    path = saved("%%MatrixMarket matrix coordinate real symmetric\n% note\n4 4 3\n2 1 1.5\n3 2 2.5\n4 1 0\n", "m.mtx")
    notes = rewire(path, 1, components="largest").save(tmp_path / "out")
    assert (tmp_path / "out").read_text() == "# source target weight relation\n2 1 1.5 0\n3 2 2.5 0\n3 1 2.0 1\n"
    assert "isolated nodes (1)" in notes[-1]
    with pytest.raises(DataError, match="declares 9 entries and has 3"):
        read(saved(path.read_text().replace("4 4 3", "4 4 9")))
