"""The names that options take. This module imports nothing, so `--help` can list them at once."""

LAYERS = ("gcn", "gin", "sage", "gat", "gine", "r-gcn", "r-gin")
NETWORKS = ("plain", "residual")
BASELINES = ("no-edges", "virtual-node", "fully-adjacent")
NEIGHBORS_MATCH = "neighbors-match"

LEVELS = ("graph", "node")
KINDS = ("classification", "multilabel", "regression")
TASKS = (*LEVELS, *KINDS, *(f"{level}-{kind}" for level in LEVELS for kind in KINDS))

SHARE_METRICS = ("accuracy", "roc_auc", "average_precision")  # From 0 to 1, and higher is better.
ERROR_METRICS = ("mae", "rmse")  # In the targets' own unit, and lower is better.
METRICS = (*SHARE_METRICS, *ERROR_METRICS)
METRIC_TITLES = dict(zip(METRICS, ("accuracy", "ROC AUC", "average precision", "MAE", "RMSE")))


def merit(metric: str, score: float) -> float:
    """Turn a score, or a difference of scores, so that more is better."""
    return -score if metric in ERROR_METRICS else score
