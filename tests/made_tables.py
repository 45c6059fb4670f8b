"""Edge tables as people and programs write them, made from seeded graphs so that the right edges are known."""

import random

import networkx as nx


def graphs(seed):
    """Yield lists of edges, of many shapes and sizes, sorted or shuffled and numbered from 0 or 1."""
    rng = random.Random(seed)
    size = rng.choice([12, 30, 100, 400])
    for graph in (
        nx.gnm_random_graph(size, 3 * size, seed),
        nx.barabasi_albert_graph(size, 2, seed),
        nx.connected_watts_strogatz_graph(size, 4, 0.2, seed=seed),
        nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, size // 4)),
        nx.gnm_random_graph(size, size * 4 // 3, seed),
    ):
        base = rng.randrange(2)
        edges = [(u + base, v + base) for u, v in graph.edges]
        if rng.random() < 0.5:
            edges = [edge if rng.random() < 0.5 else edge[::-1] for edge in rng.sample(edges, len(edges))]
        yield edges


def trees(seed):
    """Yield (child, parent) rows in which the children count the rows, and paths, rings and stars."""
    rng = random.Random(seed)
    size = rng.choice([8, 15, 30, 100, 400])
    yield [(child, rng.randrange(child)) for child in range(1, size)]
    yield [(child, (child - 1) // 2) for child in range(1, size)]
    yield [(child, (child - 1) // 5) for child in range(1, size)]
    yield [((child - 1) // 3, child) for child in range(1, size)]
    yield [(node, node + 1) for node in range(size)]
    yield [(node, (node + 1) % size) for node in range(size)]
    yield [(leaf, 0) for leaf in range(1, size)]
    yield [(0, leaf) for leaf in range(1, size)]


def text(rows, delimiter=" ", top=""):
    return top + "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def with_columns(edges, before=lambda row: (), after=lambda row: ()):
    return [(*before(row), *edge, *after(row)) for row, edge in enumerate(edges)]


def ordinary(edges, rng):
    """Return tables that must be read with no option."""

    def after(*makers):
        return with_columns(edges, after=lambda row: [make(row) for make in makers])

    small, fraction = (lambda row: rng.randint(1, 5)), (lambda row: round(rng.uniform(0.1, 9), 2))
    counted = with_columns(edges, lambda row: [row])
    return {
        "bare": text(edges),
        "bare csv": text(edges, ","),
        "small weights": text(after(small)),
        "ones": text(after(lambda row: 1), "\t"),
        "large weights": text(after(lambda row: rng.randint(1, 5000)), ","),
        "fractions": text(after(fraction), ","),
        "decimal commas": text(after(fraction), ";").replace(".", ","),
        "signs and times": text(after(lambda row: rng.choice([1, -1]), lambda row: 1_400_000_000 + 60 * row), ","),
        "edge numbers": text(after(lambda row: row)),
        "two scales": text(after(small, small), "\t"),
        "two types": text(after(*[lambda row: rng.choice(["gene", "drug"])] * 2), "\t"),
        "flags": text(after(*[lambda row: rng.randrange(2)] * 4), ","),
        "dates": text(after(lambda row: f"2020-01-{row % 28 + 1:02}"), ","),
        "unknown names": text(after(small), ",", "inlet,outlet,lanes\n"),
        "validity": text(after(lambda row: 2000 + row % 9, lambda row: 2003 + row % 9), ",", "a,b,start,end\n"),
        "pandas index": text(counted, ",", ",0,1\n"),
        "pandas twice": text(with_columns(counted, lambda row: [row]), ",", ",Unnamed: 0,a,b\n"),
        "R": text(with_columns(edges, lambda row: [f'"{row + 1}"']), ",", '"","V1","V2"\n'),
        "Neo4j": text(with_columns(edges, lambda row: ["KNOWS"]), ",", ":TYPE,:START_ID(Tree),:END_ID(Tree)\n"),
        "Gremlin": text(with_columns(edges, lambda row: [f"e{row}", "near"]), ",", "~id,~label,~from,~to\n"),
        "transit": text(counted, ",", "pathway_id,from_stop_id,to_stop_id\n"),
        "t i j": text(with_columns(edges, lambda row: [row // 3]), " ", "t i j\n"),
        "counts above": text(edges, " ", f"Nodes {len(set().union(*edges))}\nEdges {len(edges)}\n"),
        "tags above": text(after(fraction), "\t", "<NUMBER OF NODES> 9\n<NUMBER OF ZONES> 9\n<END OF METADATA>\n"),
        "one float column": text([(u, float(v)) for u, v in edges], ",", "from,to\n"),
    }


def treacherous(edges, rng):
    """Return tables that must be read rightly or refused."""
    graph = nx.Graph(edges)
    number = {node: index for index, node in enumerate(sorted(graph), 1)}
    metis = [[number[other] for other in graph[node]] for node in number]

    def before(*makers):
        return with_columns(edges, lambda row: [make(row) for make in makers])

    shuffled = rng.sample(range(2 * len(edges)), len(edges))
    return {
        "counter from 0": text(before(lambda row: row)),
        "counter from 1": text(before(lambda row: row + 1), ",", "LINK,A,B\n"),
        "counter from 1000": text(before(lambda row: row + 1000), "\t"),
        "counter and length": text(with_columns(edges, lambda row: [row + 1], lambda row: [rng.random()]), ","),
        "shuffled index": text(before(shuffled.__getitem__), ","),
        "seconds": text(before(lambda row: 20 * (row // 2))),
        "unix time": text(before(lambda row: 1_400_000_000 + row)),
        "date": text(before(lambda row: f"2020-01-{row % 28 + 1:02}"), ","),
        "layer": text(before(lambda row: 1 + 3 * row // len(edges))),
        "weight first": text(before(lambda row: round(rng.random(), 3))),
        "counter and type": text(before(lambda row: row, lambda row: "road"), ","),
        "triples": text([(u, rng.randrange(3), v) for u, v in edges], "\t"),
        "counts first": text(edges, " ", f"{max(graph) + 1} {len(edges)}\n"),
        "METIS": text(metis, " ", f"{len(graph)} {len(edges)}\n"),
        "adjacency": text([(node, *graph[node]) for node in graph]),
        "adjacency once": "\n".join(nx.generate_adjlist(graph)),
        "adjacency with colons": text([(f"{node}:", *graph[node]) for node in graph]),
        "adjacency as lists": text([(node, list(graph[node])) for node in graph], "\t"),
        "tuples": text([[edge] for edge in edges]),
        "lists": text([[f"[{u},{v}],"] for u, v in edges]),
        "arrows": text([(u, "->", v) for u, v in edges]),
        "semicolons after": text([(u, f"{v};") for u, v in edges]),
        "two separators": text([(f"{u},{v}", rng.random()) for u, v in edges], ";"),
        "space then comma": text([(f"{u} {v}", rng.randint(1, 5)) for u, v in edges], ","),
        "matrix": text(nx.to_numpy_array(graph.subgraph(list(graph)[:40]), dtype=int), ","),
    }
