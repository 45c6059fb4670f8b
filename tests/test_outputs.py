"""An output is what its name says, and what loaded the input loads it."""

import os
import pickle
import shutil
from pathlib import Path
from xml.etree import ElementTree

import example_format
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from fosr_cli import DataError, OptionError, formats, read, rewire
from fosr_cli.formats.staging import Staging

SAMPLES = Path(__file__).parents[1] / "sample_graphs"
PATH = "a b\nb c\n"
RATINGS = "% bip\n1 1 5\n2 1 3\n2 2 4\n3 2 1\n3 3 2\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="in.txt"):
    Path(name).write_text(text)
    return name


def rewritten(text, output="out.txt", k=1, **options):
    rewire(saved(text), k, **options).save(output)
    return Path(output).read_text()


def graphml(keys, edges):
    nodes = "".join(f'<node id="{name}"/>' for name in "abc")
    return (
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}'
        f'<graph edgedefault="undirected">{nodes}{edges}</graph></graphml>'
    )


@pytest.mark.parametrize("name", ["x.parquet", "x.pt", "x.GML", "x.zst", "x.csv.zst", "x.json.gz", "x.tar.gz", "x.mtx"])
def test_the_suffix_of_another_format_is_an_error(name):
    with pytest.raises(OptionError, match="does not (write|compress)"):
        rewritten(PATH, name)
    assert os.listdir() == ["in.txt"]


def test_an_unknown_suffix_or_the_inputs_own_keeps_the_format():
    assert rewritten(PATH, "out.dat").endswith("a c 1\n")
    rewire(saved(PATH, "links.net"), 1).save("links.net")
    assert Path("links.net").read_text().endswith("a c 1\n")


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_csv_and_tsv_have_the_separator_of_their_name(name, separator):
    rewritten("a,1 007 2\n007 c 4\n", name)
    frame = pd.read_csv(name, sep=separator, dtype=str)
    assert frame.to_numpy().tolist() == [["a,1", "007", "2", "0"], ["007", "c", "4", "0"], ["a,1", "c", "3", "1"]]


def test_comments_keep_the_files_own_mark():
    rewritten("% sym\n0 1\n1 2\n")
    assert np.loadtxt("out.txt", comments="%")[:, 2].tolist() == [0, 0, 1]
    assert read("out.txt").edge_names == ["relation"]
    rewire(read(saved("#a b\nb c\n"), comments=False), 1).save("out.txt")
    assert read("out.txt", comments=False).edge_column("relation").tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("text", "added"),
    [
        (PATH, "a c\n"),
        ("a b 1\nb c 3\n", "a c 2\n"),
        ("from,to\na,b\nb,c\n", "a,c\n"),
        ("a b {}\nb c {}\n", "a c {}\n"),
    ],
)
def test_no_relation_only_appends_rows(text, added):
    assert rewritten(text, no_relation=True) == text + added


def test_no_relation_keeps_a_methods_own_column_out_too():
    notes = rewire(saved(PATH), method="digl", no_relation=True).save("out.ncol")
    assert Path("out.ncol").read_text() == PATH + "a c\n"
    assert notes == ["The rows keep their shape, so they lack diffusion."]
    assert "pass no_relation=True" in rewire("in.txt", 1).save("out.ncol")[0]


def test_no_relation_in_graphml_and_across_formats():
    text = graphml("", '<edge source="a" target="b"/><edge source="b" target="c"/>')
    assert "<key" not in rewritten(text, "out.graphml", no_relation=True)
    assert nx.read_graphml("out.graphml").number_of_edges() == 3
    assert rewritten(text, "out.ncol", no_relation=True) == "a b\nb c\na c\n"


def test_networkx_reads_the_relation_as_the_manual_says():
    rewritten(PATH)
    rewritten(PATH, "out.csv")
    rewritten(PATH, "out.graphml")
    for graph in (
        nx.read_edgelist("out.txt", data=[("relation", int)]),
        nx.from_pandas_edgelist(pd.read_csv("out.csv"), edge_attr=True),
        nx.read_graphml("out.graphml"),
    ):
        assert {u + v: kind for u, v, kind in graph.edges(data="relation")} == {"ab": 0, "bc": 0, "ac": 1}


def test_igraph_reads_the_relation_as_the_manual_says():
    igraph = pytest.importorskip("igraph")
    rewritten(PATH, "out.csv")
    rewritten(PATH, "out.graphml")
    from_frame = igraph.Graph.DataFrame(pd.read_csv("out.csv"), directed=False, use_vids=False)
    assert from_frame.es["relation"] == igraph.Graph.Read_GraphML("out.graphml").es["relation"] == [0, 0, 1]
    rewritten("a b 1\nb c 3\n", "out.ncol", no_relation=True)
    assert igraph.Graph.Read_Ncol("out.ncol").es["weight"] == [1, 3, 2]
    rewritten("0 1\n1 2\n", no_relation=True)
    assert igraph.Graph.Read_Edgelist("out.txt").get_edgelist() == [(0, 1), (1, 2), (0, 2)]


@pytest.mark.parametrize("value", ['say "a, b"; <c> & {d}', "two\nlines", "# x", "{x}", "1.5", "é"])
@pytest.mark.parametrize(
    "text",
    [
        "from,to,note\na,b,x\nb,c,y\n",
        "from to note\na b x\nb c y\n",
        "from;to;weight;note\na;b;1,5;x\nb;c;2,5;y\n",
        "a b {'note': 'x'}\nb c {}\n",
        'a b {"note": "x"}\nb c {}\n',
        graphml(
            '<key id="n" for="edge" attr.name="note" attr.type="string"/>',
            '<edge source="a" target="b"><data key="n">x</data></edge><edge source="b" target="c"/>',
        ),
    ],
)
def test_any_filled_text_reads_back(text, value):
    rewritten(text, "out", fill={"note": value})
    assert read("out").edge_column("note")[-1] == value


def test_an_added_edge_never_gets_a_kind_that_real_edges_have():
    assert rewritten("from to kind\na b 0\nb c 2\n").endswith("a c 3 1\n")
    assert rewritten("from,to,kind\na,b,0\nb,c,2\n").endswith("a,c,,1\n")
    assert rewritten(",0,1\n0,5,6\n1,6,7\n").endswith("2,5,7,1\n")


def test_several_relations_and_removals_reach_the_file():
    text = "from,to,note\n" + "".join(f"{node},{node + 1},e{node}\n" for node in range(5))
    rewire(saved(text), method="laser", hops=3, share=1.0).save("out.csv")
    frame = pd.read_csv("out.csv")
    assert (frame["relation"] == abs(frame["to"] - frame["from"]) - 1).all()
    assert frame["relation"].max() == 2


def test_nodes_that_lose_every_edge_are_noted():
    result = rewire(SAMPLES / "les_miserables.csv", method="digl", replace=True, eps=0.04)
    notes = result.save("out.csv")
    lost = 77 - read("out.csv").num_nodes
    assert lost > 0
    assert f"{lost} of the 77 nodes" in notes[0]


def test_bipartite_edges_go_once_in_column_order_and_read_again():
    assert rewritten(RATINGS, bipartite=True).endswith("3 3 2 0\n1 3 3 1\n")
    again = read("out.txt", bipartite=True)
    assert (again.num_nodes, again.edge_column("relation").sum()) == (6, 1)
    with pytest.raises(DataError, match="% bip.*bipartite=True"):
        read("out.txt")
    assert read("out.txt", bipartite=False).num_nodes == 3


def test_bipartite_ids_stay_apart_in_other_formats():
    text = "user,item\n1,1\n2,1\n2,2\n"
    rewritten(text, "out.graphml", bipartite=True)
    assert nx.read_graphml("out.graphml").edges["user:1", "item:2"] == {"relation": 1}
    rewire("in.txt", 1, bipartite=True).save("out.npz")
    assert np.load("out.npz")["node_ids"].tolist() == ["user:1", "user:2", "item:1", "item:2"]


def test_a_rectangular_matrix_is_bipartite():
    scipy.io.mmwrite("m.mtx", scipy.sparse.coo_array([[1, 1, 0], [0, 1, 1]]))
    with pytest.raises(DataError, match="bipartite=True"):
        read("m.mtx")
    rewire("m.mtx", 2, bipartite=True).save("out.txt")
    graph = nx.read_edgelist("out.txt", data=False)
    assert sorted(map(sorted, graph.edges)) == [[f"column:{c}", f"row:{r}"] for c in (1, 2, 3) for r in (1, 2)]


def test_a_skew_symmetric_matrix_keeps_its_signs():
    matrix = np.array([[0, -2, 0], [2, 0, 3], [0, -3, 0]])
    scipy.io.mmwrite("m.mtx", scipy.sparse.coo_array(matrix), symmetry="skew-symmetric")
    rewire("m.mtx", 0).save("out.npz")
    arrays = np.load("out.npz")
    assert (scipy.sparse.coo_array((arrays["edge_weight"], arrays["edge_index"])).toarray() == matrix).all()


def test_graphml_spells_infinity_as_java_reads_it():
    np.savez("in.npz", edges=[[0, 1], [1, 2], [2, 3]], edge_flow=[np.inf, -np.inf, np.nan])
    rewire("in.npz", 0).save("out.graphml")
    rewire("out.graphml", 1, fill={"edge_flow": np.inf}).save("out.graphml")
    texts = [datum.text for datum in ElementTree.parse("out.graphml").iterfind(".//{*}data[@key='e0']")]
    assert texts == ["Infinity", "-Infinity", "NaN", "Infinity"]


def test_graphml_data_goes_before_a_graph_inside_the_edge():
    rewritten(graphml("", '<edge source="a" target="b"><graph><edge source="b" target="c"/></graph></edge>'), "out")
    outer = ElementTree.parse("out").find(".//{*}edge")
    assert [child.tag.split("}")[1] for child in outer] == ["data", "graph"]
    assert read("out").edge_column("relation").tolist() == [0, 0, 1]


@pytest.mark.parametrize("name", ["dumbbell.txt", "les_miserables.csv", "karate.graphml"])
def test_a_pickled_document_writes_the_same(name):
    document = read(SAMPLES / name)
    rewire(document, 2).save("first")
    rewire(pickle.loads(pickle.dumps(document)), 2).save("second")
    assert Path("first").read_bytes() == Path("second").read_bytes()


@pytest.mark.parametrize("flags", [("-o", "out/", "--report"), ("-o", "out/", "--trace"), ("--to", "npz", "-o")])
def test_no_output_replaces_one_file_of_a_dataset(fosr, flags):
    shutil.copytree(SAMPLES / "rings", "rings")
    os.symlink("rings/rings_A.txt", "link.txt")
    for target in ("rings/rings_graph_labels.txt", "link.txt"):
        assert "a file of the input" in fosr("rewire", "rings", *flags, target, status=2).messages
    assert all(path.read_bytes() == (SAMPLES / path).read_bytes() for path in Path("rings").iterdir())


def test_the_example_of_a_new_format_reads_writes_and_converts(monkeypatch):
    monkeypatch.setitem(formats.FORMATS, "arrows", example_format.FORMAT)
    formats.FORMATS["edgelist"] = formats.FORMATS.pop("edgelist")  # It takes whatever is left, so it stays last.
    assert rewritten("a -> b\nb -> c\n", "out") == rewritten(PATH, "out.arrows") == "a -> b\nb -> c\na -> c [1]\n"
    rewire("out.arrows", 0).save("out.csv")
    assert pd.read_csv("out.csv")["relation"].tolist() == [0, 0, 1]


def test_an_interrupt_while_moving_in_leaves_every_file_new(monkeypatch):
    replace, calls = os.replace, []

    def interrupted(source, target):
        calls.append(target)
        if len(calls) == 2:
            raise KeyboardInterrupt
        replace(source, target)

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt), Staging() as staging:
        for name in "abc":
            staging.file(saved("old", name)).write([b"new"])
    assert {path.name: path.read_text() for path in Path().iterdir()} == dict.fromkeys("abc", "new")
