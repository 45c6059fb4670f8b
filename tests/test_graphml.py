import re
from xml.etree import ElementTree

import igraph
import networkx as nx
import pytest
from oracles import SAMPLES
from test_edgelist import CASES

from fosr_cli import DataError, diagnose, read, rewire

NODES = '<node id="a"/><node id="b"/><node id="c"/>'
EDGES = '<edge source="a" target="b"/><edge source="b" target="c"/>'


def graphml(body=NODES + EDGES, keys="", graph='edgedefault="undirected"'):
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}<graph {graph}>{body}</graph></graphml>'


@pytest.fixture
def rewired(tmp_path):
    def run(text, k=1, **options):
        path = tmp_path / "g.graphml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        rewire(path, k, **options).save(path)
        return path

    return run


@pytest.mark.parametrize(
    "path", [*sorted(CASES.glob("*.graphml")), SAMPLES / "karate.graphml"], ids=lambda path: path.name
)
def test_taking_out_what_was_added_gives_the_input(path, rewired):
    text = rewired(path.read_bytes()).read_text()
    text = re.sub(r'<edge [^>]*>(<data key="\w+">[^<]*</data>)*?<data key="relation">1</data></edge>', "", text)
    text = re.sub(r'<key id="relation"[^>]*>|<data key="relation">0</data>', "", text)
    assert ElementTree.canonicalize(text, strip_text=True) == ElementTree.canonicalize(
        path.read_text(), strip_text=True
    )


def test_networkx_and_igraph_see_the_relation(rewired):
    path = rewired((SAMPLES / "karate.graphml").read_bytes(), 4)
    assert sorted(value for *_, value in nx.read_graphml(path).edges(data="relation")) == [0] * 78 + [1] * 4
    edges = igraph.Graph.Read_GraphML(str(path)).es
    assert (edges["relation"], edges["weight"][-1]) == ([0] * 78 + [1] * 4, 3)


def test_new_edges_follow_direction_ids_and_integer_weights(rewired):
    body = NODES + "".join(
        f'<edge id="e{w}" source="{u}" target="{v}"><data key="w">{w}</data></edge>' for u, v, w in ("ab1", "bc4")
    )
    graph = nx.read_graphml(
        rewired(graphml(body, '<key id="w" for="edge" attr.name="weight" attr.type="int"/>', 'edgedefault="directed"'))
    )
    assert graph.edges["a", "c"] == {"id": "e5", "weight": 3, "relation": 1}
    assert graph.edges["c", "a"] == {"id": "e6", "weight": 3, "relation": 1}


def test_a_default_relation_is_spelled_out(rewired):
    key = '<key id="r" for="edge" attr.name="relation" attr.type="int"><default>2</default></key>'
    assert sorted(value for *_, value in nx.read_graphml(rewired(graphml(keys=key))).edges(data="relation")) == [
        2,
        2,
        3,
    ]


def test_a_relation_of_text_needs_another_name(rewired):
    text = graphml(
        keys='<key id="relation" for="edge" attr.name="relation" attr.type="string"><default>x</default></key>'
    )
    with pytest.raises(DataError, match="relation_name"):
        rewired(text)
    assert nx.read_graphml(rewired(text, relation_name='a "<new>" one')).edges["a", "c"]['a "<new>" one'] == 1


def test_prefixed_elements_markup_and_comments(rewired):
    body = NODES + EDGES + "<!-- <edge source='a' target='c'/> --><data key='x'><edge source='a' target='c'/></data>"
    text = re.sub("<(/?)(?=[a-z])", r"<\1g:", graphml(body)).replace("xmlns=", "xmlns:g=")
    document = read(rewired("\n\n<?xml version='1.0'?>" + text))
    assert document.edge_column("relation").tolist() == [0, 0, 1]


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_the_declared_encoding_is_kept(rewired, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + graphml().replace('"a"', '"é"')
    assert nx.read_graphml(rewired(text.encode(encoding), relation_name="关系")).edges["é", "c"] == {"关系": 1}


def test_parse_hints_stay_true(rewired):
    hints = 'edgedefault="undirected" parse.edges="2" parse.maxindegree="1" parse.order="adjacencylist"'
    assert 'parse.edges="3" parse.order="free">' in rewired(graphml(graph=hints)).read_text()


def test_a_group_is_a_vertex_only_with_edges_of_its_own(rewired):
    group = '<node id="g"><graph><node id="d"/><edge source="d" target="a"/></graph></node>'
    assert diagnose(rewired(graphml(NODES + EDGES + group), 0)).nodes == 4
    assert diagnose(rewired(graphml(NODES + EDGES + group + '<edge source="g" target="c"/>'), 0)).nodes == 5


def test_hyperedges_are_kept_and_reported(rewired):
    hyperedge = '<hyperedge><endpoint node="a"/><endpoint node="c"/></hyperedge>'
    path = rewired(graphml(NODES + EDGES + hyperedge))
    assert hyperedge in path.read_text()
    assert "Hyperedges (1)" in read(path).notes[0]


def test_several_graphs_are_a_dataset(rewired):
    text = graphml().replace("</graph>", f'</graph><graph id="two">{NODES}<node id="d"/>{EDGES}</graph>')
    graphs = ElementTree.parse(rewired(text)).findall("{*}graph")
    assert [sorted(list(graph)[-1].attrib.values()) for graph in graphs] == [["a", "c"], ["b", "d"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (graphml()[:-12], "line 1: the XML is malformed or truncated"),
        (graphml(""), "no nodes"),
        (graphml('<edge source="a"/>'), "no target attribute"),
        ("<gexf/>", "no GraphML"),
        ('<!DOCTYPE graphml [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>' + graphml(), "entity 'a' is not expanded"),
        ('<!DOCTYPE graphml [<!ENTITY x SYSTEM "other.txt">]>' + graphml(), "entity 'x' is not expanded"),
        (graphml("<x>" * 5000), "limit of 1,000 levels"),
        (graphml('<node id="a"><graph>' * 5000), "limit of 1,000 levels"),
        ('<?xml version="1.0" encoding="zlib"?>' + graphml(), "another with encoding"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_get_a_clear_error(rewired, text, message):
    with pytest.raises(DataError, match=message):
        rewired(text)
