import json
from pathlib import Path

import numpy as np
import pytest
from oracles import SAMPLES
from scipy import stats

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from fosr_cli import read  # noqa: E402
from fosr_cli.core.graph import Graph  # noqa: E402
from fosr_cli.experiments.gnn import evaluation, tasks  # noqa: E402
from fosr_cli.experiments.gnn.batches import Batcher  # noqa: E402
from fosr_cli.experiments.gnn.models import LAYERS  # noqa: E402
from fosr_cli.experiments.gnn.training import Training, Trial, run_trial, split  # noqa: E402
from fosr_cli.rewiring.plan import plan_edit  # noqa: E402
from fosr_cli.rewiring.settings import Settings  # noqa: E402

RINGS = SAMPLES / "rings"


@pytest.mark.parametrize("name", LAYERS)
def test_each_layer_equals_pytorch_geometrics_own_in_value_and_gradient(name):
    task, members = tasks.from_document(read(RINGS)), np.array([17, 2, 9])
    added = Graph.from_pairs(task.graph.ptr, plan_edit(task.graph, Settings.of("fosr", {"k": 3})).added)
    batch = Batcher(task, LAYERS[name].matrices(task.graph.adjacency(), added.adjacency()), "cpu").take(members)
    nodes = np.concatenate([np.arange(*task.graph.ptr[member : member + 2]) for member in members])
    parts = [
        torch.tensor(np.array(graph.adjacency()[nodes][:, nodes].nonzero())).long() for graph in (task.graph, added)
    ]
    edge_index, edge_type = (
        torch.cat(parts, 1),
        torch.cat([torch.full(part.shape[1:], kind) for kind, part in enumerate(parts)]),
    )
    torch.manual_seed(0)
    layer, x = LAYERS[name](5, 4), torch.randn(len(nodes), 5, requires_grad=True)
    if name == "r-gin":
        expected = layer.own(x) + sum(conv(x, part) for conv, part in zip(layer.convs, parts))
    else:
        expected = layer.conv(x, edge_index, *[edge_type] * (name == "r-gcn"))
    found = layer(x, batch.operators)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.square().sum(), x)[0] for out in (found, expected)), atol=1e-4, rtol=1e-4
    )


def test_splits_are_seeded_and_disjoint():
    parts = split(188, 5)
    assert (list(map(len, parts)), sorted(np.concatenate(parts))) == ([150, 19, 19], list(range(188)))
    assert np.array_equal(parts[2], split(188, 5)[2]) and not np.array_equal(parts[2], split(188, 6)[2])


def test_rewiring_lets_a_shallow_network_solve_neighbors_match():
    task, training = tasks.neighbors_match(0, size=5, samples=90), Training(2, 32, 150, learning_rate=0.01)
    edits = (plan_edit(task.graph, Settings.of("fosr", {"k": k})) for k in (0, 8))
    without, rewired = (
        np.mean([run_trial(task, edit, "r-gin", training, seed).accuracy for seed in range(3)]) for edit in edits
    )
    assert without < 0.5 < rewired


def test_rows_are_the_same_for_any_jobs(fosr):
    arguments = [
        "evaluate",
        RINGS,
        "--layer",
        "gcn",
        "--layer",
        "r-gin",
        "-m",
        "fosr",
        "-m",
        "sdrf",
        "-k",
        3,
        "--trials",
        2,
        "--epochs",
        4,
        "--json",
    ]
    records = fosr(*arguments, "-j", 1, "--plot", "p.png").records
    assert [(record["method"], record["k"]) for record in records] == [("none", 0), ("fosr", 3), ("sdrf", 3)] * 2
    assert records[1]["gap"] > records[0]["gap"] and all(0 < record["dirichlet_energy"] < 2 for record in records)
    assert records == fosr(*arguments, "-j", 2).records
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def scripted(monkeypatch, accuracies, validations):
    seeds, results = [], zip(accuracies, validations)

    def trial(task, edit, layer, training, seed):
        seeds.append(seed)
        if len(seeds) > len(accuracies):
            raise KeyboardInterrupt
        return Trial(*next(results), 0.1, 1)

    monkeypatch.setattr(evaluation, "run_trial", trial)
    return seeds


def test_differences_are_paired_and_k_is_chosen_on_validation(fosr, monkeypatch):
    control, steady, noisy = [0.2, 0.5, 0.8], [0.3, 0.61, 0.89], [0.9, 0.1, 1.0]
    seeds = scripted(monkeypatch, control + steady + noisy, [0.5] * 3 + [0.9] * 3 + [0.6] * 3)
    records = fosr("evaluate", RINGS, "-k", 1, "-k", 2, "--trials", 3, "-j", 1, "--json").records
    assert seeds == seeds[:3] * 3
    assert [(record["within_noise"], record["recommended"]) for record in records] == [
        (None, False),
        (False, True),
        (True, False),
    ]
    low, high = stats.ttest_rel(steady, control).confidence_interval()
    assert (records[1]["difference"], records[1]["difference_interval"]) == pytest.approx(
        ((low + high) / 2, (high - low) / 2)
    )


def test_an_interrupt_prints_the_finished_rows(fosr, monkeypatch):
    scripted(monkeypatch, [0.5] * 5, [0.5] * 5)
    printed = fosr("evaluate", RINGS, "-k", 1, "-k", 2, "--trials", 2, "-j", 1, "--json", status=130).stdout
    assert [json.loads(line)["k"] for line in printed.splitlines()] == [0, 1]


def test_unusable_inputs_get_a_clear_error(fosr):
    assert "no graph labels" in fosr("evaluate", SAMPLES / "karate.graphml", status=1).messages
    np.savez("real.npz", edge_index=[[0], [1]], ptr=np.arange(0, 26, 2), y=np.linspace(0, 1, 12))
    assert "regression is not supported" in fosr("evaluate", "real.npz", status=1).messages
    assert "--device abacus" in fosr("evaluate", RINGS, "--device", "abacus", status=2).messages
