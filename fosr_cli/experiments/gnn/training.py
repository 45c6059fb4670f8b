"""One trial: train on a seeded split, and test at the epoch of best validation accuracy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.experiments.gnn.batches import Batch, Batcher
from fosr_cli.experiments.gnn.models import LAYERS, Network
from fosr_cli.experiments.gnn.tasks import Task
from fosr_cli.measures.smoothing import dirichlet_energies

EVALUATION_BATCH = 512


@dataclass(frozen=True)
class Training:
    depth: int = 4
    width: int = 64
    epochs: int = 1000
    patience: int = 100
    batch_size: int = 64
    learning_rate: float = 1e-3
    dropout: float | None = None  # None for the task's own.
    device: str = "cpu"


class Trial(NamedTuple):
    accuracy: float
    validation_accuracy: float
    dirichlet_energy: float
    epochs: int


def split(count: int, seed: int) -> list[Array]:
    """Return the training, validation and test members, 80/10/10."""
    return np.split(np.random.default_rng(seed).permutation(count), (count * 8 // 10, count * 9 // 10))


def run_trial(task: Task, edit: Edit, layer: str, training: Training, seed: int) -> Trial:
    torch.set_num_threads(1)  # Trials, not products, are spread over the cores.
    torch.set_flush_denormal(True)
    try:
        return _train(task, edit, layer, training, seed)
    finally:
        torch.set_flush_denormal(False)


def _train(task: Task, edit: Edit, layer: str, training: Training, seed: int) -> Trial:
    graph, random = task.graph, np.random.default_rng([seed, 1])
    original, added = graph.edited(Edit(removed=edit.removed)), Graph.from_pairs(graph.ptr, edit.added)
    batcher = Batcher(task, LAYERS[layer].matrices(original.adjacency(), added.adjacency()), training.device)
    train, validation, test = split(graph.num_members, seed)
    validation_batches = [batcher.take(members) for members in _pieces(validation, EVALUATION_BATCH)]
    torch.manual_seed(seed)
    widths = [task.features.shape[1], *[training.width] * training.depth, int(task.labels.max()) + 1]
    dropout = task.dropout if training.dropout is None else training.dropout
    network = Network(layer, widths, dropout, seed).to(training.device)
    optimiser = torch.optim.Adam([_as_one_parameter(network)], training.learning_rate, fused=True)
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser)
    best, best_epoch, best_state, epoch = (-1.0, 0.0), 0, {}, 0
    while epoch < training.epochs and epoch - best_epoch < training.patience:
        epoch += 1
        network.train()
        total = 0.0
        for members in _pieces(random.permutation(train), training.batch_size):
            batch = batcher.take(members)
            if len(batch.features) > 1:  # Batch normalisation needs two nodes.
                optimiser.zero_grad(set_to_none=False)
                loss = torch.nn.functional.cross_entropy(network(batch)[0], batch.labels)
                loss.backward()
                optimiser.step()
                total += loss.item() * len(members)
        scheduler.step(total)
        accuracy, validation_loss, _ = _assess(network, validation_batches)
        best_epoch = epoch if accuracy > best[0] else best_epoch
        # A small validation set ties often, and the first of the tied epochs is barely trained.
        if (accuracy, -validation_loss) > best:
            best = accuracy, -validation_loss
            best_state = {name: values.clone() for name, values in network.state_dict().items()}
    network.load_state_dict(best_state)
    test = np.sort(test)
    accuracy, _, hidden = _assess(network, [batcher.take(members) for members in _pieces(test, EVALUATION_BATCH)])
    rewired = graph.edited(edit)
    per_graph = torch.cat(hidden).cpu().split(graph.member_nodes[test].tolist())
    energies = [dirichlet_energies(rewired.member(index), own.numpy())[0, 0] for index, own in zip(test, per_graph)]
    return Trial(accuracy, best[0], float(np.nan_to_num(np.mean(energies))), epoch)


def _as_one_parameter(network: Network) -> torch.Tensor:
    """Make all parameters and gradients views of one vector, which spares the optimiser a loop over them."""
    parameters = list(network.parameters())
    vector = torch.nn.utils.parameters_to_vector(parameters).detach()
    torch.nn.utils.vector_to_parameters(vector, parameters)
    vector.grad = torch.zeros_like(vector)
    for parameter, gradient in zip(parameters, vector.grad.split([own.numel() for own in parameters])):
        parameter.grad = gradient.view_as(parameter)
    return vector


def _pieces(members: Array, size: int) -> list[Array]:
    return [members[start : start + size] for start in range(0, len(members), size)]


def _assess(network: Network, batches: list[Batch]) -> tuple[float, float, list[torch.Tensor]]:
    """Return the accuracy, the loss, and the last hidden layer of each batch."""
    network.eval()
    with torch.no_grad():
        outputs = [network(batch) for batch in batches]
    scores, labels = torch.cat([own for own, _ in outputs]), torch.cat([batch.labels for batch in batches])
    loss = torch.nn.functional.cross_entropy(scores, labels).item()
    return int((scores.argmax(1) == labels).sum()) / len(labels), loss, [hidden for _, hidden in outputs]
