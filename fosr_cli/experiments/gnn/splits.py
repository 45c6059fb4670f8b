"""Seeded random splits, and what any split must satisfy before a network is trained on it."""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError, option
from fosr_cli.experiments.gnn.objectives import RANKING_METRICS, Objective
from fosr_cli.tables.table import Split

# Training, validation and test, in percent: the FoSR paper's for graphs, and Geom-GCN's for nodes.
SHARES = {"graph": (80, 10, 10), "node": (60, 20, 20)}
MIN_ITEMS = 10  # With fewer, a tenth is nothing.
PART_NAMES = ("training", "validation", "test")


def random_split(objective: Objective, level: str, seed: int) -> Split:
    items = np.flatnonzero(objective.labelled)
    if len(items) < MIN_ITEMS:
        raise DataError(f"a random split needs at least {MIN_ITEMS} labelled {level}s, not {len(items)}")
    items = items[np.random.default_rng(seed).permutation(len(items))]
    strata = objective.strata
    groups = [items] if strata is None else [items[strata[items] == value] for value in np.unique(strata[items])]
    parts = zip(*(_cut(group, SHARES[level]) for group in groups))
    return Split(*map(np.concatenate, parts))


def _cut(items: Array, shares: tuple[int, int, int]) -> list[Array]:
    test_start = len(items) * (100 - shares[2]) // 100
    validation_start = len(items) * shares[0] // 100
    if len(items) >= len(shares):  # A rare class still gives one item to each part.
        validation_start = min(validation_start, test_start - 1)
    return np.split(items, (validation_start, test_start))


def check_split(split: Split, objective: Objective, level: str, name: str) -> None:
    for part, items in zip(PART_NAMES, split):
        if not len(items):
            raise DataError(
                f"the {part} set of {name} is empty: it has no {level} with a label; give it some, or remove the "
                "data's splits to get random ones"
            )
    if not objective.varies(split.train):
        raise DataError(f"every {level} in the training set of {name} has the same label")
    for part, items in zip(PART_NAMES[1:], split[1:]):
        if objective.metric in RANKING_METRICS and not objective.varies(items):
            raise DataError(
                f"the {part} set of {name} has a single class, for which {objective.metric} is not defined; "
                f"pass {option('metric', 'accuracy')}"
            )
    parts_holding = np.bincount(np.concatenate([np.unique(items) for items in split]))
    if shared := int((parts_holding > 1).sum()):
        raise DataError(f"{name} puts {shared:,} of the {level}s in more than one of training, validation and test")
