"""What a network is asked to predict, with the loss that trains it and the metric that judges it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import sklearn
import torch
from scipy.special import log_softmax
from sklearn import metrics
from torch.nn import functional

from fosr_cli.core.arrays import Array

SCORERS = {
    "accuracy": metrics.accuracy_score,
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "mae": metrics.mean_absolute_error,
    "rmse": metrics.root_mean_squared_error,
}
RANKING_METRICS = ("roc_auc", "average_precision")  # Defined only where both answers occur.


@dataclass(eq=False)
class Objective(ABC):
    """An item is a graph or a node. `targets` has a row for each, with NaN for a gap."""

    targets: Array
    metric: str
    kind: ClassVar[str]

    @property
    def outputs(self) -> int:
        return int(self.targets.shape[1])

    @property
    def labelled(self) -> Array:
        return np.asarray(~np.isnan(self.targets).all(1))

    @property
    def strata(self) -> Array | None:
        """The groups that a random split must share out evenly for the metric to be defined."""
        return None

    def fitted(self, train: Array) -> "Objective":
        """Return the objective of a trial that learns from these items."""
        return self

    def varies(self, items: Array) -> bool:
        """Whether any target has two values among the items."""
        return bool(_varying(self.targets[items]).any())

    @abstractmethod
    def loss(self, outputs: torch.Tensor, items: Array) -> torch.Tensor: ...

    @abstractmethod
    def score(self, outputs: Array, items: Array) -> float: ...

    def _without_gaps(self, outputs: torch.Tensor, targets: Array) -> tuple[torch.Tensor, torch.Tensor]:
        wanted = torch.from_numpy(targets).to(outputs)
        known = ~wanted.isnan()
        return outputs[known], wanted[known]


class Classes(Objective):
    """One column of classes, numbered from 0."""

    kind = "classification"

    @property
    def outputs(self) -> int:
        return int(np.nanmax(self.targets)) + 1

    @property
    def strata(self) -> Array | None:
        return self.targets[:, 0] if self.metric in RANKING_METRICS else None

    def loss(self, outputs: torch.Tensor, items: Array) -> torch.Tensor:
        return functional.cross_entropy(outputs, torch.from_numpy(self.targets[items, 0]).long().to(outputs.device))

    def score(self, outputs: Array, items: Array) -> float:
        if self.metric == "accuracy":
            return self.accuracy(outputs, items)
        # Each class is ranked against the rest; of two classes, only the second. Logarithms do not round to ties.
        ranked = np.arange(outputs.shape[1]) if outputs.shape[1] > 2 else np.array([1])
        chances = log_softmax(outputs.astype(float), axis=1)[:, ranked]
        return mean_score(self.metric, (self.targets[items] == ranked).astype(float), chances)

    def accuracy(self, outputs: Array, items: Array) -> float:
        return _scored("accuracy", self.targets[items, 0].astype(int), outputs.argmax(1))


class BinaryLabels(Objective):
    """Any number of columns of 0 and 1."""

    kind = "multilabel"

    def loss(self, outputs: torch.Tensor, items: Array) -> torch.Tensor:
        return functional.binary_cross_entropy_with_logits(*self._without_gaps(outputs, self.targets[items]))

    def score(self, outputs: Array, items: Array) -> float:
        return mean_score(self.metric, self.targets[items], outputs > 0 if self.metric == "accuracy" else outputs)


@dataclass(eq=False)
class RealValues(Objective):
    """The network predicts standardised values, so the targets' unit does not matter to training."""

    kind = "regression"
    mean: Array | float = 0.0
    deviation: Array | float = 1.0

    def fitted(self, train: Array) -> "RealValues":
        known = np.ma.masked_invalid(self.targets[train])
        deviation = known.std(0).filled(0)
        return replace(self, mean=known.mean(0).filled(0), deviation=np.where(deviation > 0, deviation, 1))

    def loss(self, outputs: torch.Tensor, items: Array) -> torch.Tensor:
        distance = functional.l1_loss if self.metric == "mae" else functional.mse_loss
        return distance(*self._without_gaps(outputs, (self.targets[items] - self.mean) / self.deviation))

    def score(self, outputs: Array, items: Array) -> float:
        return mean_score(self.metric, self.targets[items], outputs.astype(float) * self.deviation + self.mean)


def mean_score(metric: str, targets: Array, predictions: Array) -> float:
    """Average a metric over the columns where it is defined, each without its gaps, as OGB's evaluators do."""
    known = ~np.isnan(targets)
    defined = _varying(targets) if metric in RANKING_METRICS else known.any(0)
    columns = zip(targets.T[defined], predictions.T[defined], known.T[defined])
    return float(np.mean([_scored(metric, wanted[kept], found[kept]) for wanted, found, kept in columns]))


def _scored(metric: str, wanted: Array, found: Array) -> float:
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):  # It runs every epoch.
        return float(SCORERS[metric](wanted, found))


def _varying(targets: Array) -> Array:
    return np.fmax.reduce(targets) > np.fmin.reduce(targets)
