"""What a rewiring does to smoothing: the input, the rewired graph, and that with its added edges turned down."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.core.parameter import Parameter
from fosr_cli.measures.smoothing import dirichlet_energies, smoothing_rates
from fosr_cli.rewiring.pipeline import rewire_tables
from fosr_cli.rewiring.settings import Settings
from fosr_cli.tables.table import Table

# Enough that the energy barely depends on the seed.
RANDOM_FEATURES = 16
# Edges any lighter could leave a gap too small to be found.
_ADDED_WEIGHT = Parameter(
    "added_weight", float, valid=lambda weight: weight == 0 or 1e-12 <= weight <= 1, expected="0, or from 1e-12 to 1"
)
_LAYERS = Parameter("layers", int, valid=lambda count: 1 <= count <= 10_000, expected="a whole number from 1 to 10,000")
_RANDOM = Parameter("random_features", bool, expected="True or False")


def smoothing_records(
    tables: Sequence[Table], settings: Settings, added_weight: float, layers: int, random_features: bool
) -> list[dict[str, Any]]:
    """Return the three graphs' rates and energies, as means over the members."""
    added_weight, layers = _ADDED_WEIGHT.checked(added_weight), _LAYERS.checked(layers)
    own = None if _RANDOM.checked(random_features) else _own_features(tables)
    run = rewire_tables(tables, settings)[0].run
    shape = run.graph.num_nodes, RANDOM_FEATURES
    features = np.random.default_rng(settings.seed).standard_normal(shape, np.float32) if own is None else own

    @cache
    def figures(graph: Graph) -> dict[str, Any]:
        return {
            "smoothing_rate": float(smoothing_rates(graph, settings.jobs).mean()),
            "dirichlet_energy": dirichlet_energies(graph, features, layers).mean(0).tolist(),
            "features": "random" if own is None else "own",
            "feature_columns": features.shape[1],
        }

    added = len(run.edit.added)
    reweighted = run.rewired if added_weight == 1 or not added else _turned_down(run.graph, run.edit, added_weight)
    return [
        {"graph": "input", "added": 0, "added_weight": 0.0, **figures(run.graph)},
        {"graph": "rewired", "added": added, "added_weight": 1.0, **figures(run.rewired)},
        {"graph": "reweighted", "added": added, "added_weight": added_weight, **figures(reweighted)},
    ]


def _own_features(tables: Sequence[Table]) -> Array | None:
    """Return the inputs' features, if all have the same number, with no gaps and not all 0."""
    matrices = [matrix for table in tables if (matrix := table.features()) is not None]
    if len(matrices) < len(tables) or len({matrix.shape[1] for matrix in matrices}) > 1:
        return None
    features = matrices[0] if len(matrices) == 1 else np.concatenate(matrices)
    return features if np.isfinite(features).all() and features.any() else None


def _turned_down(graph: Graph, edit: Edit, added_weight: float) -> Graph:
    kept = graph.edited(Edit(removed=edit.removed)) if len(edit.removed) else graph
    if added_weight == 0:
        return kept
    weights = np.append(kept.pair_weights, np.full(len(edit.added), added_weight))
    return Graph.from_pairs(graph.ptr, np.concatenate((kept.pairs, edit.added)), weights)
