"""Graph classification tasks: a labelled dataset, or the built-in NeighborsMatch."""

from dataclasses import dataclass

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.errors import DataError
from fosr_cli.formats.document import Document
from fosr_cli.tables.analysed import graph_of

MIN_GRAPHS = 10


@dataclass(eq=False)
class Task:
    name: str
    graph: Graph
    features: Array
    labels: Array  # Each member's class, from 0.
    dropout: float = 0.5
    read_last_node: bool = False  # Predict from each member's last node, not from the mean of all.


def from_document(document: Document) -> Task:
    labels = document.targets()
    if labels is None:
        raise DataError(
            f"{document.name}: no graph labels; a TU dataset needs NAME_graph_labels.txt, and an .npz y and ptr"
        )
    if len(labels) < MIN_GRAPHS:
        raise DataError(f"{document.name}: an 80/10/10 split needs at least {MIN_GRAPHS} graphs, not {len(labels)}")
    if labels.size != len(labels) or not np.isfinite(labels).all() or (labels % 1).any():
        raise DataError(f"{document.name}: each graph needs one class as its label; regression is not supported")
    classes, labels = np.unique(labels.ravel(), return_inverse=True)
    if len(classes) < 2:
        raise DataError(f"{document.name}: every graph has the same label")
    features = _input_features(document)
    if not np.isfinite(features).all():
        raise DataError(f"{document.name}: the node features hold NaN or infinity")
    return Task(document.name, graph_of([document]), features, labels)


def _input_features(document: Document) -> Array:
    """Like PyTorch Geometric's TUDataset, and so the paper, prefer node labels to continuous attributes."""
    features = document.features()
    if features is None:
        return np.ones((document.num_nodes, 1), np.float32)
    names = {name.removeprefix("node_"): name for name in document.node_names}
    if names.keys() >= {"labels", "attributes"}:
        skipped = document.node_column(names["attributes"]).size // document.num_nodes
        return np.ascontiguousarray(features[:, skipped:]) if skipped < features.shape[1] else features
    return features


def neighbors_match(seed: int, cliques: int = 3, size: int = 7, samples: int = 1000) -> Task:
    """After Alon and Yahav (ICLR 2021). The root must name the far clique's node that has its label.

    A node's features are its label and its name, one-hot. No sample occurs twice.
    """
    from fosr_cli.experiments.generators import path_of_cliques

    random, n, choices = np.random.default_rng(seed), cliques * size, size - 1
    drawn: dict[tuple[int, ...], None] = {}
    while len(drawn) < samples:
        drawn[(*random.permutation(choices).tolist(), int(random.integers(choices)))] = None
    tags, answers = np.array(list(drawn))[:, :-1], np.array(list(drawn))[:, -1]
    features, one_hot = np.zeros((samples, n, 2 * choices), np.float32), np.eye(choices)
    features[:, :choices, :choices], features[:, :choices, choices:] = one_hot[tags], one_hot
    features[:, -1, :choices] = one_hot[tags[np.arange(samples), answers]]
    pairs = np.array(path_of_cliques(cliques, size).edges) + n * np.arange(samples)[:, None, None]
    graph = Graph.from_pairs(n * np.arange(samples + 1), pairs.reshape(-1, 2))
    return Task("neighbors-match", graph, features.reshape(samples * n, -1), answers, 0.0, True)
