"""Trials of `fosr evaluate` against plain PyTorch Geometric loops with the same networks, on one core."""

from itertools import pairwise
from unittest.mock import patch

import numpy as np
import torch
from torch import nn
from torch_geometric.data import Data

from benchmarks import plain_gnn
from benchmarks.harness import Bench, Missing, clock, header, row, timed, times, versus, versus_header
from fosr_cli import read, rewire
from fosr_cli.core.graph import Graph
from fosr_cli.experiments.gnn import training as trainer
from fosr_cli.experiments.gnn.choices import LAYERS, METRIC_TITLES
from fosr_cli.experiments.gnn.records import half_width
from fosr_cli.experiments.gnn.tasks import Task, task_of
from fosr_cli.experiments.gnn.training import Training, run_trial
from fosr_cli.experiments.gnn.wiring import Wiring
from fosr_cli.pyg import load

# Enough epochs that setting a trial up counts for little, as it does in a real one.
GRAPH_EPOCHS = {"MUTAG": 50, "ENZYMES": 10}
NODE_EPOCHS = {"minesweeper": 30, "cora": 40, "chameleon_filtered": 40}
MOLECULE_TRIALS = 3


def rewired_task(bench: Bench, name: str) -> tuple[Task, Wiring]:
    table = read(bench.path(name))
    task = task_of([table])
    return task, Wiring(rewire(table, 10).edit)


def as_data(task: Task, wiring: Wiring) -> list[Data]:
    """Return the same graphs and features as a trial sees, and nothing else to collate."""
    relations = task.graph, Graph.from_pairs(task.graph.ptr, wiring.edit.added)
    labels, graphs = torch.tensor(task.objective.targets[:, 0]).long(), []
    for index, (first, last) in enumerate(pairwise(task.graph.ptr)):
        parts = [np.array((own.member(index).indices, own.member(index).rows)) for own in relations]
        graphs.append(
            Data(
                x=torch.tensor(task.features[first:last]),
                edge_index=torch.tensor(np.hstack(parts)).long(),
                edge_type=torch.tensor(np.repeat((0, 1), [part.shape[1] for part in parts])),
                y=labels[index : index + 1] if task.level == "graph" else labels[first:last],
            )
        )
    return graphs


def plain_trial(task: Task, graphs: list[Data], layer: str, settings: Training) -> float:
    sizes, split = (layer, task.features.shape[1], task.objective.outputs, settings), task.draws(1, 0)[0].split
    if task.level == "node":
        return plain_gnn.node_trial(plain_gnn.ResidualStack(*sizes), graphs[0], split, settings)
    return plain_gnn.graph_trial(plain_gnn.Stack(*sizes), graphs, split, "accuracy", settings)


def _speeds(bench: Bench, epochs_of: dict[str, int], layers: tuple[str, ...]) -> None:
    torch.set_num_threads(1)
    versus_header("plain loop")
    for name, epochs in epochs_of.items():
        task, wiring = rewired_task(bench, name)
        graphs, settings = as_data(task, wiring), Training.usual_for(task, epochs=epochs, patience=epochs)
        for layer in layers:
            with patch.object(trainer, "SPENT_RATE", 0):  # Both sides run every epoch.
                ours = timed(run_trial, task, wiring, layer, settings, task.draws(1, 0)[0])
            versus(f"{name}, {layer}, {epochs} epochs", timed(plain_trial, task, graphs, layer, settings), ours)


def training(bench: Bench) -> None:
    _speeds(bench, GRAPH_EPOCHS, LAYERS)


def node_training(bench: Bench) -> None:
    _speeds(bench, NODE_EPOCHS, ("gcn", "sage", "gat", "gine"))


def dropout(bench: Bench) -> None:
    """Show how much longer a trial takes with torch's own dropout in place of the hand-written one."""
    header("work", "fosr", "with torch's dropout")
    for name, layer in (("MUTAG", "r-gcn"), ("MUTAG", "r-gin"), ("ENZYMES", "r-gcn"), ("minesweeper", "gcn")):
        task, wiring = rewired_task(bench, name)
        epochs = (GRAPH_EPOCHS | NODE_EPOCHS)[name]
        trial = task, wiring, layer, Training.usual_for(task, epochs=epochs, patience=epochs), task.draws(1, 0)[0]
        with patch.object(trainer, "SPENT_RATE", 0):
            ours = timed(run_trial, *trial)
            with patch.object(trainer, "ByteDropout", lambda rate, seed: nn.Dropout(rate)):
                theirs = timed(run_trial, *trial)
        row(f"{name}, {layer}, {epochs} epochs", clock(ours), times(theirs / ours))


def molecule_accuracy(bench: Bench) -> None:
    """Train to the end without rewiring, with the same width, depth and patience on both sides. It takes minutes."""
    torch.set_num_threads(1)
    header("dataset", "metric", "plain GINE", "fosr, gine")
    for name in ("ogbg_molesol", "ogbg_molbace"):
        path = next(bench.data.glob(f"*/{name}*"), None) if bench.data else None
        if path is None:
            raise Missing(f"needs --data with {name}")
        task = task_of([read(path)])
        metric, settings = task.objective.metric, Training.usual_for(task)
        graphs = [Data(own.x.long(), own.edge_index, own.edge_attr.long(), own.y.float().view(1)) for own in load(path)]
        scores = []
        for draw in task.draws(MOLECULE_TRIALS, 0):
            torch.manual_seed(draw.seed)
            plain = plain_gnn.graph_trial(
                plain_gnn.MoleculeGine(graphs, settings), graphs, draw.split, metric, settings
            )
            scores.append((plain, run_trial(task, Wiring(), "gine", settings, draw).score))
        row(name, METRIC_TITLES[metric], *(f"{own.mean():.3f} ± {half_width(own):.3f}" for own in np.array(scores).T))
