"""Tell from the labels which kind of task they set, and which metric is usual for it."""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError, OptionError, option
from fosr_cli.experiments.gnn.choices import ERROR_METRICS, SHARE_METRICS
from fosr_cli.experiments.gnn.objectives import BinaryLabels, Classes, Objective, RealValues

# Whole numbers may be classes or counts. With more values than this, and this few items for each, nothing tells.
FEW_CLASSES = 10
ITEMS_A_CLASS = 4


def choose_objective(targets: Array, kind: str | None, metric: str | None, ranked: bool) -> Objective:
    """`kind` and `metric` are the user's, if given. `ranked` makes ROC AUC the usual metric for two classes."""
    if kind and metric and (kind == "regression") != (metric in ERROR_METRICS):
        fitting = " or ".join(ERROR_METRICS if kind == "regression" else SHARE_METRICS)
        raise OptionError(f"{option('metric', metric)} does not fit {kind}, which takes {fitting}")
    values = np.unique(targets[~np.isnan(targets)])
    if np.isinf(values).any():
        raise DataError("the labels hold infinity")
    if len(values) < 2:
        raise DataError("all have the same label, so there is nothing to learn" if len(values) else "no label is set")
    kind = kind or _kind(targets, values, metric)
    if kind == "regression":
        return RealValues(targets, metric or ("rmse" if targets.shape[1] == 1 else "mae"))
    if kind == "multilabel":
        if len(values) > 2:
            raise DataError(f"a multilabel task needs labels of 0 and 1, but they take {len(values):,} values")
        return BinaryLabels(np.where(np.isnan(targets), np.nan, targets == values[1]), metric or "average_precision")
    classes = _numbered_classes(targets, values)
    return Classes(classes, metric or ("roc_auc" if ranked and np.nanmax(classes) == 1 else "accuracy"))


def _kind(targets: Array, values: Array, metric: str | None) -> str:
    if metric in ERROR_METRICS or (metric is None and (values % 1).any()):
        return "regression"
    if targets.shape[1] > 1:
        if len(values) == 2:
            return "classification" if _is_one_hot(targets) else "multilabel"
        raise DataError(
            f"the task cannot be told from {targets.shape[1]} columns of labels that are not all 0 or 1; "
            f"mark any gaps with NaN, or if they are quantities, pass {option('task', 'regression')}"
        )
    labelled = int((~np.isnan(targets)).sum())
    if metric is None and len(values) > max(FEW_CLASSES, labelled / ITEMS_A_CLASS):
        raise DataError(
            f"the task cannot be told, as the {labelled:,} labels are whole numbers with {len(values):,} values; "
            f"pass {option('task', 'regression')} or {option('task', 'classification')}"
        )
    return "classification"


def _is_one_hot(targets: Array) -> bool:
    labelled = targets[~np.isnan(targets).all(1)]
    return bool(np.isin(labelled, (0, 1)).all() and (labelled.sum(1) == 1).all())


def _numbered_classes(targets: Array, values: Array) -> Array:
    gaps = np.isnan(targets).all(1, keepdims=True)
    if targets.shape[1] > 1:
        if not _is_one_hot(targets):
            raise DataError(f"classification needs one class for each, not {targets.shape[1]} columns of labels")
        targets = np.where(gaps, np.nan, targets.argmax(1, keepdims=True))
        values = np.unique(targets[~gaps])
    if (values % 1).any():
        raise DataError(
            f"the labels are not whole numbers, so they are no classes; pass {option('task', 'regression')}"
        )
    return np.where(gaps, np.nan, np.searchsorted(values, targets))
