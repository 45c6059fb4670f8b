"""A learning task: a graph, its features and labels, and how they are split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fosr_cli.core.arrays import Array, arc_keys, offsets, pair_keys
from fosr_cli.core.graph import Graph
from fosr_cli.errors import DataError, option
from fosr_cli.experiments.gnn.choices import KINDS, LEVELS
from fosr_cli.experiments.gnn.features import Features, encoded
from fosr_cli.experiments.gnn.labels import choose_objective
from fosr_cli.experiments.gnn.objectives import Classes, Objective
from fosr_cli.experiments.gnn.splits import check_split, random_split
from fosr_cli.tables.analysed import graph_of
from fosr_cli.tables.learning import as_targets
from fosr_cli.tables.patching import relation_column
from fosr_cli.tables.table import Split, Table, numbers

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
        try:
            if self.own_splits:
                index = trial % len(self.own_splits)
                split, name = self.own_splits[index], f"split {index + 1}" if len(self.own_splits) > 1 else "the split"
            else:
                split, name = random_split(self.objective, self.level, seed), "a random split"
            check_split(split, self.objective, self.level, name)
        except DataError as error:
            raise DataError(f"{self.name}: {error}") from None
        return split


def task_of(
    tables: Sequence[Table], task: str | None = None, metric: str | None = None, labels: str | None = None
) -> Task:
    """Work out the task that some tables set. `task`, `metric` and `labels` settle what they leave open."""
    name = tables[0].name if len(tables) == 1 else f"{len(tables):,} graphs"
    graph = graph_of(tables)
    features, edge_features = _stacked(tables, _node_features, "node features"), _edge_features(tables, graph)
    words = (task or "").split("-")
    level, kind = (next((word for word in words if word in known), None) for known in (LEVELS, KINDS))
    notes: list[str] = []
    try:
        level, found = _find_labels(tables, graph, level, labels)
        targets = found.reshape(len(found), -1).astype(float)
        splits = _own_splits(tables, level)
        if splits:  # Whatever stands for "unknown" outside the splits is no class.
            targets[np.setdiff1d(np.arange(len(targets)), np.concatenate(sum(splits, ())))] = np.nan
        objective = choose_objective(targets, kind, metric, ranked=level == "node" or bool(splits))
        if level == "node" and isinstance(objective, Classes) and _marks_gaps_with_minus_one(targets):
            notes.append(f"{int((targets == -1).sum()):,} nodes have the label -1, and were taken as unlabelled.")
            objective = choose_objective(np.where(targets == -1, np.nan, targets), kind, metric, ranked=True)
        if features is not None and labels is not None:
            features = _without_labels(features, targets, objective)
        if features is not None and not np.isfinite(features).all():
            raise DataError("the node features hold NaN or infinity")
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    if features is None or not features.size:
        features = np.ones((graph.num_nodes, 1), np.float32)
    labelled = objective.labelled
    splits = [Split(*(items[labelled[items]] for items in split)) for split in splits]
    relations = _relations(tables, graph)
    return Task(name, graph, encoded(features), level, objective, splits, edge_features, relations, notes=notes)


def _stacked(tables: Sequence[Table], read: Callable[[Table], Array | None], what: str) -> Array | None:
    """Join what each table holds into one matrix. All must have it, or none."""
    parts = [read(table) for table in tables]
    having = [(table, part) for table, part in zip(tables, parts) if part is not None]
    if not having:
        return None
    first, width = having[0][0], having[0][1][:1].size
    for table, part in zip(tables, parts):
        if part is None:
            raise DataError(f"{table.name} has no {what}, but {first.name} has")
        if part[:1].size != width:
            raise DataError(f"{table.name} has {part[:1].size} columns of {what}, but {first.name} has {width}")
    return np.concatenate([part.reshape(len(part), width) for _, part in having])


def _find_labels(tables: Sequence[Table], graph: Graph, level: str | None, column: str | None) -> tuple[str, Array]:
    if column is not None:
        if level == "graph":
            raise DataError(f"{option('labels')} names a node attribute, so the task is on nodes")
        for table in tables:
            if column not in table.node_names:
                raise DataError(
                    f"no node attribute is named {column!r} (found: {', '.join(table.node_names) or 'none'})"
                )
        return "node", as_targets(np.concatenate([table.node_column(column) for table in tables]))
    readers: dict[str, Callable[[Table], Array | None]] = {
        "graph": lambda table: table.targets(),
        "node": lambda table: table.node_targets(),
    }
    # A dataset with both kinds is labelled by graph, and its node labels are features. One graph is not.
    levels = [level] if level else ["graph", "node"] if graph.num_members > 1 else ["node", "graph"]
    for candidate in levels:
        if (found := _stacked(tables, readers[candidate], f"{candidate} labels")) is not None:
            return candidate, found
    raise DataError(
        f"no {' labels and no '.join(sorted(levels))} labels, so the task cannot be told; they are read from y, "
        f"NAME_graph_labels.txt and the like, and {option('labels')} names any other node attribute"
    )


def _own_splits(tables: Sequence[Table], level: str) -> list[Split]:
    each = [table.splits() for table in tables]
    if len({len(own) for own in each}) > 1:
        raise DataError("some graphs have more splits than others")
    if each[0] and tables[0].splits_members() != (level == "graph"):
        return []
    firsts = offsets([table.num_nodes if level == "node" else len(table.ptr) - 1 for table in tables])
    return [
        Split(*(np.concatenate([items + first for items, first in zip(part, firsts)]) for part in zip(*together)))
        for together in zip(*each)
    ]


def _marks_gaps_with_minus_one(targets: Array) -> bool:
    """Beside classes that count from 0, -1 is the custom for no label. In -1 and 1, it is a class."""
    return bool(np.nanmin(targets) == -1 and (targets == 0).any() and (targets > 0).any())


def _node_features(table: Table) -> Array | None:
    """Like PyTorch Geometric's TUDataset, and so the paper, prefer node labels to continuous attributes."""
    features = table.features()
    names = {name.removeprefix("node_"): name for name in table.node_names}
    if features is not None and names.keys() >= {"labels", "attributes"} and table.targets() is not None:
        skipped = table.node_column(names["attributes"]).size // table.num_nodes
        return features[:, skipped:] if skipped < features.shape[1] else features
    return features


def _without_labels(features: Array, targets: Array, objective: Objective) -> Array:
    """Any attribute can be named as the label, so drop the features that are that attribute, plain or one-hot."""
    labelled = objective.labelled
    answers = [*targets[labelled].T]
    if isinstance(objective, Classes):
        answers += [objective.targets[labelled, 0] == label for label in range(objective.outputs)]
    telling = {answer.astype(np.float32).tobytes() for answer in answers}
    return features[:, [column.tobytes() not in telling for column in features[labelled].T.astype(np.float32)]]


def _listed_pairs(tables: Sequence[Table]) -> Array:
    firsts = offsets([table.num_nodes for table in tables])
    return np.concatenate([table.pairs + first for table, first in zip(tables, firsts)])


def _first_rows(listed: Array, wanted: Array) -> Array:
    keys, rows = np.unique(listed, return_index=True)
    return rows[np.searchsorted(keys, wanted)]


def _edge_features(tables: Sequence[Table], graph: Graph) -> Features | None:
    """A message gets the features of the first row in its own direction, or else in the other."""
    values = _stacked(
        [table for table in tables if len(table.ends)], lambda table: table.edge_features(), "edge features"
    )
    if values is None or not values.size or not graph.num_edges:
        return None
    sources, targets = _listed_pairs(tables).T
    arcs = np.concatenate((arc_keys(targets, sources), arc_keys(sources, targets)))
    return encoded(values)[_first_rows(arcs, arc_keys(graph.rows, graph.indices)) % len(values)]


def _relations(tables: Sequence[Table], graph: Graph) -> Array | None:
    def relation_of(table: Table) -> Array | None:
        name = relation_column(table, None)
        return numbers(table.edge_column(name)) if name in table.edge_names else None

    values = _stacked([table for table in tables if len(table.ends)], relation_of, "relations")
    if values is None:
        return None
    rows = _first_rows(pair_keys(_listed_pairs(tables)), pair_keys(graph.pairs))
    kinds, relations = np.unique(values[rows, 0], return_inverse=True)
    return relations if len(kinds) > 1 else None
