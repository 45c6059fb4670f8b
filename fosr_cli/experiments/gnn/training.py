"""One trial: train on a split, and test at the epoch of best validation score."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from fosr_cli.core.arrays import Array, owners
from fosr_cli.core.graph import Graph
from fosr_cli.errors import DataError, FosrError, OptionError, option
from fosr_cli.experiments.gnn.batches import Batch, Batcher
from fosr_cli.experiments.gnn.choices import merit
from fosr_cli.experiments.gnn.features import conditioned
from fosr_cli.experiments.gnn.layers import LAYERS, Edges
from fosr_cli.experiments.gnn.networks import NETWORKS, ByteDropout, Shape
from fosr_cli.experiments.gnn.objectives import Classes, Objective
from fosr_cli.experiments.gnn.tasks import Draw, Task
from fosr_cli.experiments.gnn.wiring import Wiring
from fosr_cli.measures.smoothing import dirichlet_energies
from fosr_cli.tables.table import Split

# Part of each kept trial's key. Raise it with any change that gives a trial another result.
REVISION = 1
EVALUATION_BATCH = 512
# The plain network's rate is cut to a tenth on each plateau. After the third cut its weights have all but stopped.
SPENT_RATE = 0.005


@dataclass(frozen=True)
class Training:
    """The defaults are the FoSR paper's."""

    network: str = "plain"
    depth: int = 4
    width: int = 64
    epochs: int = 1000
    patience: int = 100
    batch_size: int = 64
    learning_rate: float = 1e-3
    dropout: float = 0.5
    device: str = "cpu"

    @classmethod
    def usual_for(cls, task: Task, network: str | None = None, **chosen: Any) -> "Training":
        """Fill in what the user has left as None."""
        network = network or ("plain" if task.is_like_the_papers else "residual")
        usual = cls(network)
        if task.level == "node":  # An epoch is a single step, so the steps are longer.
            usual = replace(usual, learning_rate=0.01, dropout=0.25, patience=50)
        elif network == "residual":
            usual = replace(usual, dropout=0.125, patience=50)
        if task.read_last_node:
            usual = replace(usual, dropout=0.0)
        return replace(usual, **{name: value for name, value in chosen.items() if value is not None})


class Trial(NamedTuple):
    score: float
    validation_score: float
    dirichlet_energy: float
    epochs: int
    accuracy: float | None = None  # For classes, whatever the metric.
    validation_accuracy: float | None = None


def check_usable(task: Task, layers: Iterable[str], training: Training) -> None:
    """Refuse, before any training, what would stop a later trial."""
    has_gaps = isinstance(task.edge_features, np.ndarray) and not np.isfinite(task.edge_features).all()
    if has_gaps and any(LAYERS[layer].reads_edge_features for layer in layers):
        raise DataError(f"{task.name}: the edge features, which gine reads, hold NaN or infinity")
    device = training.device
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise OptionError(f"{option('device', device)} cannot be used ({str(error).splitlines()[0]})") from None


def run_trial(task: Task, wiring: Wiring, layer: str, training: Training, draw: Draw) -> Trial:
    split, seed = draw
    with _own_torch_state(seed):
        task = _as_read_by(task, layer, training)
        batcher = Batcher(task, wiring, LAYERS[layer], training.device)
        network = _network(task, batcher, layer, training, seed).to(training.device)
        objective = task.objective.fitted(split.train)
        validation_outputs, epochs = _fit(network, batcher, objective, split, training, seed)
        test = np.sort(split.test)
        test_outputs, hidden = zip(*_predictions(network, batcher.batches(test, EVALUATION_BATCH)))
    tested, validated = (torch.cat(test_outputs).cpu().numpy(), test), (validation_outputs, split.validation)
    energy = _energy(wiring.whole(task.graph), torch.cat(hidden).cpu().numpy(), test if task.level == "graph" else None)
    trial = Trial(objective.score(*tested), objective.score(*validated), energy, epochs)
    if isinstance(objective, Classes):
        return trial._replace(accuracy=objective.accuracy(*tested), validation_accuracy=objective.accuracy(*validated))
    return trial


@contextmanager
def _own_torch_state(seed: int) -> Iterator[None]:
    """A trial may run in the user's process, which gets back its settings and its random numbers."""
    threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    torch.set_num_threads(1)  # Trials, not products, are spread over the cores.
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
        torch.set_default_dtype(dtype)


def _as_read_by(task: Task, layer: str, training: Training) -> Task:
    edge_features = task.edge_features if LAYERS[layer].reads_edge_features else None
    if training.network == "plain":
        return replace(task, edge_features=edge_features)
    edge_features = None if edge_features is None else conditioned(edge_features)
    return replace(task, features=conditioned(task.features), edge_features=edge_features)


def _network(task: Task, batcher: Batcher, layer: str, training: Training, seed: int) -> nn.Module:
    edges = Edges(batcher.operator_count, 0 if task.edge_features is None else task.edge_features.shape[1])
    inputs = batcher.features.shape[1], sparse.issparse(batcher.features)
    shape = Shape(LAYERS[layer], edges, *inputs, training.width, training.depth, task.objective.outputs)
    on_cpu = torch.device(training.device).type == "cpu"
    dropout = ByteDropout(training.dropout, seed) if on_cpu else nn.Dropout(training.dropout)
    return NETWORKS[training.network][task.level](shape, dropout)


def _fit(
    network: nn.Module, batcher: Batcher, objective: Objective, split: Split, training: Training, seed: int
) -> tuple[Array, int]:
    """Leave the network as it was at its best epoch. Return its validation outputs then, and the epochs run."""
    random = np.random.default_rng([seed, 1])
    optimiser = torch.optim.Adam(network.parameters(), training.learning_rate, fused=True)
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser) if training.network == "plain" else None
    validation = list(batcher.batches(split.validation, EVALUATION_BATCH))
    best, best_epoch, best_state, best_outputs = (-math.inf, 0.0), 0, {}, None
    for epoch in range(1, training.epochs + 1):
        loss = _train_epoch(
            network, batcher.batches(random.permutation(split.train), training.batch_size), objective, optimiser
        )
        outputs = torch.cat([own for own, _ in _predictions(network, validation)])
        if not outputs.isfinite().all():
            break
        score = merit(objective.metric, objective.score(outputs.cpu().numpy(), split.validation))
        if score > best[0]:
            best_epoch = epoch
        # A small validation set ties often, and the first of the tied epochs is barely trained.
        if score >= best[0] and (standing := (score, -objective.loss(outputs, split.validation).item())) > best:
            best, best_outputs = standing, outputs
            best_state = {name: values.clone() for name, values in network.state_dict().items()}
        if scheduler:
            scheduler.step(loss)
        rate_is_spent = optimiser.param_groups[0]["lr"] < SPENT_RATE * training.learning_rate
        if rate_is_spent or epoch - best_epoch >= training.patience:
            break
    if best_outputs is None:
        raise FosrError(
            f"training overflowed in its first epoch; scale the features, or lower {option('learning_rate')}"
        )
    network.load_state_dict(best_state)
    return best_outputs.cpu().numpy(), epoch


def _train_epoch(
    network: nn.Module, batches: Iterable[Batch], objective: Objective, optimiser: torch.optim.Optimizer
) -> float:
    network.train()
    total = 0.0
    for batch in batches:
        if batch.num_nodes > 1:  # Batch normalisation needs two nodes.
            optimiser.zero_grad()
            loss = objective.loss(network(batch)[0], batch.items)
            loss.backward()
            optimiser.step()
            total += loss.item() * len(batch.items)
    return total


def _predictions(network: nn.Module, batches: Iterable[Batch]) -> list[tuple[Tensor, Tensor]]:
    network.eval()
    with torch.no_grad():
        return [network(batch) for batch in batches]


def _energy(graph: Graph, hidden: Array, members: Array | None) -> float:
    """Return the mean Dirichlet energy of all members, or of the sorted ones that `hidden` is for."""
    if members is not None:
        graph = graph.subgraph(np.isin(owners(graph.ptr), members))
        graph = replace(graph, ptr=np.unique(graph.ptr))
    return float(np.nan_to_num(dirichlet_energies(graph, hidden).mean()))
