"""A learning task: a graph, its features and labels, and how they are split."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.errors import DataError, OptionError, option
from fosr_cli.experiments.gnn import gathering
from fosr_cli.experiments.gnn.choices import KINDS, LEVELS
from fosr_cli.experiments.gnn.features import Features, encoded, fits_a_network
from fosr_cli.experiments.gnn.labels import choose_objective
from fosr_cli.experiments.gnn.objectives import Classes, Objective
from fosr_cli.experiments.gnn.splits import check_split, random_split
from fosr_cli.tables.analysed import graph_of
from fosr_cli.tables.learning import no_label_marker
from fosr_cli.tables.table import Split, Table

DEFAULT_TRIALS = 20


class Draw(NamedTuple):
    """What the same trial of every row has in common, so that their differences are paired."""

    split: Split
    seed: int


@dataclass(eq=False)
class Task:
    name: str
    graph: Graph
    features: Features
    level: str  # Whether a "graph" or a "node" has a label.
    objective: Objective
    own_splits: list[Split] = field(default_factory=list)
    edge_features: Features | None = None  # For each entry of `graph.indices`, whose message goes to its row.
    relations: Array | None = None  # For each of `graph.pairs`, from 0, if the input has more than one.
    read_last_node: bool = False  # Predict from each member's last node, not from the mean of all.
    notes: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return f"{self.level}-{self.objective.kind}"

    @property
    def is_like_the_papers(self) -> bool:
        """Whether this is graph classification without embeddings, for which the FoSR paper's network was made."""
        return self.level == "graph" and isinstance(self.objective, Classes) and not sparse.issparse(self.features)

    def draws(self, trials: int | None, seed: int) -> list[Draw]:
        """Return a checked split and a seed for each trial. By default, each of several splits is used once."""
        count = trials or (len(self.own_splits) if len(self.own_splits) > 1 else DEFAULT_TRIALS)
        seeds = np.random.SeedSequence(seed).generate_state(count).tolist()
        return [Draw(self._split(trial, own), own) for trial, own in enumerate(seeds)]

    def _split(self, trial: int, seed: int) -> Split:
        """Return the input's own splits in turn, or else a random one."""
        with _naming(self.name):
            if self.own_splits:
                index = trial % len(self.own_splits)
                split, name = self.own_splits[index], f"split {index + 1}" if len(self.own_splits) > 1 else "the split"
            else:
                split, name = random_split(self.objective, self.level, seed), "a random split"
            check_split(split, self.objective, self.level, name)
        return split


def task_of(
    tables: Sequence[Table], task: str | None = None, metric: str | None = None, labels: str | None = None
) -> Task:
    """Work out the task that some tables set. `task`, `metric` and `labels` settle what they leave open."""
    name = tables[0].name if len(tables) == 1 else f"{len(tables):,} graphs"
    words = (task or "").split("-")
    level, kind = (next((word for word in words if word in known), None) for known in (LEVELS, KINDS))
    if labels is not None and level == "graph":
        raise OptionError(f"{option('labels')} names a node attribute, so it does not go with {option('task', task)}")
    graph, notes = graph_of(tables), []
    with _naming(name):
        level, targets = gathering.labels(tables, level, labels)
        splits = gathering.own_splits(tables, level)
        if splits:  # Whatever stands for "unknown" outside the splits is no class.
            in_splits = np.concatenate([items for split in splits for items in split])
            targets[np.setdiff1d(np.arange(len(targets)), in_splits)] = np.nan
        ranked = level == "node" or bool(splits)
        objective = choose_objective(targets, kind, metric, ranked)
        marker = no_label_marker(targets) if isinstance(objective, Classes) else None
        if marker is not None and (level, marker) != ("graph", -1):  # Graphs are often classed as -1, 0 and 1.
            gaps = targets == marker
            notes.append(f"The label {marker} was taken for no label, at {int(gaps.sum()):,} of the {level}s.")
            objective = choose_objective(np.where(gaps, np.nan, targets), kind, metric, ranked)
        features = gathering.node_features(tables, level)
        if features is not None and labels is not None:
            features = _without_labels(features, targets, objective)
        if features is None or not features.size:
            features = np.ones((graph.num_nodes, 1))
        if not fits_a_network(features):
            raise DataError("the node features hold NaN or infinity, or a value too large for 32 bits")
        edge_features, relations = gathering.edge_features(tables, graph), gathering.relations(tables, graph)
    labelled = objective.labelled
    splits = [Split(*(items[labelled[items]] for items in split)) for split in splits]
    return Task(name, graph, encoded(features), level, objective, splits, edge_features, relations, notes=notes)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(str(error) if str(error).startswith(f"{name}:") else f"{name}: {error}") from None


def _without_labels(features: Array, targets: Array, objective: Objective) -> Array:
    """Any attribute can be named as the label, so drop the features that are that attribute, plain or one-hot."""
    labelled = objective.labelled
    answers = [*targets[labelled].T]
    if isinstance(objective, Classes):
        answers += [objective.targets[labelled, 0] == label for label in range(objective.outputs)]
    telling = {answer.astype(np.float32).tobytes() for answer in answers}
    return features[:, [column.tobytes() not in telling for column in features[labelled].T.astype(np.float32)]]
