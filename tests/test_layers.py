"""Every layer, under every kind of wiring, against PyTorch Geometric's own message passing on listed edges."""

import itertools

import numpy as np
import pytest
from labelled import Labelled, random_graphs
from scipy import sparse

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from fosr_cli.core.graph import Edit  # noqa: E402
from fosr_cli.experiments.gnn import choices  # noqa: E402
from fosr_cli.experiments.gnn.batches import Batcher  # noqa: E402
from fosr_cli.experiments.gnn.layers import LAYERS, Edges  # noqa: E402
from fosr_cli.experiments.gnn.networks import NETWORKS, ByteDropout, Encoder, Shape  # noqa: E402
from fosr_cli.experiments.gnn.tasks import task_of  # noqa: E402
from fosr_cli.experiments.gnn.wiring import Wiring  # noqa: E402

SIZES, CHOSEN = (7, 1, 9, 5, 8), np.array([4, 1, 2])
WIRINGS = ("none", "edited", *choices.BASELINES)


def example(kind):
    """Return a task with two relations of its own, a wiring, and its messages: (from, to, relation, features)."""
    random = np.random.default_rng(0)
    ptr, pairs = random_graphs(SIZES, random)
    arcs = np.concatenate((pairs, pairs[:, ::-1]))
    relation, edge_x = np.tile(random.integers(2, size=len(pairs)), 2), random.normal(size=(len(arcs), 3))
    x = random.normal(size=(ptr[-1], 5))
    task = task_of([Labelled(ptr, arcs, x=x, y=np.arange(5) % 2, edge_x=edge_x, relation=relation)])
    messages = [(*arc, own, values) for arc, own, values in zip(arcs.tolist(), relation, edge_x)]
    free = [
        pair
        for first, last in itertools.pairwise(ptr)
        for pair in itertools.combinations(range(first, last), 2)
        if list(pair) not in pairs.tolist()
    ]
    wiring, new = Wiring.baseline(kind, task.graph), []
    if kind == "edited":
        added, removed = np.array(free[::4]), pairs[::5]
        relations = 1 + np.arange(len(added)) % 2
        relations[-1] = 3  # A relation that leaves most rows empty.
        wiring = Wiring(Edit(added, removed, relations=relations))
        messages = [one for one in messages if sorted(one[:2]) not in removed.tolist()]
        new = [(*pair, 1 + own) for pair, own in zip(added.tolist(), wiring.edit.relations)]
    elif kind == "no-edges":
        messages = []
    elif kind == "fully-adjacent":
        new = [(*pair, 2) for pair in free]
    elif kind == "virtual-node":  # Virtual nodes are named -1, -2, ...
        new = [(-1 - member, node, 2) for member in range(len(SIZES)) for node in range(*ptr[member : member + 2])]
    return task, wiring, messages + [(*ends, own, np.zeros(3)) for u, v, own in new for ends in ((u, v), (v, u))]


@pytest.mark.parametrize("widths", [(5, 8), (5, 3)])
@pytest.mark.parametrize("kind", WIRINGS)
@pytest.mark.parametrize("name", choices.LAYERS)
def test_each_layer_equals_pytorch_geometrics_own_in_value_and_gradient(name, kind, widths):
    task, wiring, messages = example(kind)
    (batch,) = Batcher(task, wiring, LAYERS[name], "cpu").batches(CHOSEN, 64)
    nodes = []
    for member in CHOSEN.tolist():
        if wiring.virtual_node:
            nodes.append(-1 - member)
        nodes += range(*task.graph.ptr[member : member + 2])
    messages = [one for one in messages if one[0] in nodes]
    edge_index = torch.tensor([[nodes.index(one[end]) for one in messages] for end in (0, 1)], dtype=torch.long)
    edge_type, relations = torch.tensor([one[2] for one in messages], dtype=torch.long), 5 if kind == "edited" else 3
    torch.manual_seed(0)
    layer, x = LAYERS[name](*widths, Edges(relations, 3)), torch.randn(len(nodes), 5, requires_grad=True)
    for parameter in layer.parameters():
        parameter.data += torch.randn_like(parameter) / 10  # Biases start at 0.
    if name == "r-gin":
        expected = layer.own(x) + sum(conv(x, edge_index[:, edge_type == own]) for own, conv in enumerate(layer.convs))
    elif name == "r-gcn":
        expected = layer.conv(x, edge_index, edge_type)
    elif name == "gine":
        values = torch.tensor(np.array([one[3] for one in messages]).reshape(-1, 3)).float()
        expected = layer.conv(x, edge_index, torch.cat((torch.eye(relations)[edge_type], values), 1))
    else:
        if (name, kind) == ("gat", "fully-adjacent"):  # It attends to all alike, so it has no attention to learn.
            for vector in (layer.conv.att_src, layer.conv.att_dst):
                vector.requires_grad_(False).zero_()
        expected = layer.conv(x, edge_index)
    found = layer(x, batch.inputs.last_operators)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    learned, direction = [x, *(own for own in layer.parameters() if own.requires_grad)], torch.randn_like(found)
    gradients = (torch.autograd.grad(out, learned, direction, materialize_grads=True) for out in (found, expected))
    torch.testing.assert_close(*gradients, atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize(("network", "level"), list(itertools.product(choices.NETWORKS, choices.LEVELS)))
def test_only_the_last_layer_is_fully_adjacent_and_no_pair_is_listed_for_it(network, level):
    task, wiring, _ = example("fully-adjacent")
    (batch,) = Batcher(task, wiring, LAYERS["r-gcn"], "cpu").batches(np.arange(5), 64)
    model = NETWORKS[network][level](Shape(LAYERS["r-gcn"], Edges(3), 5, False, 8, 3, 2), torch.nn.Identity())
    complete = []
    for layer in model.layers:
        layer.register_forward_pre_hook(lambda _, inputs: complete.append(inputs[1][-1].spread is not None))
    model(batch)
    assert complete[-1] and not any(complete[:-1])
    assert len(batch.inputs.last_operators[-1].matrix.indices) == 2 * task.graph.num_edges + task.graph.num_nodes


def test_a_virtual_node_has_its_own_feature_and_is_left_out_of_the_readout():
    task, wiring, _ = example("virtual-node")
    (batch,) = Batcher(task, wiring, LAYERS["gcn"], "cpu").batches(CHOSEN, 64)
    features = batch.inputs.features
    assert features[:, -1].nonzero().ravel().tolist() == [0, 9, 11]
    means = [task.features[slice(*task.graph.ptr[member : member + 2])].mean(0) for member in CHOSEN]
    np.testing.assert_allclose(batch.readout @ features, np.column_stack((means, np.zeros(3))), atol=1e-6)


def test_integer_features_are_a_sum_of_embeddings():
    random = np.random.default_rng(1)
    ptr, pairs = random_graphs(SIZES, random)
    x = np.column_stack((random.permutation(30) % 4, 10 * (random.permutation(30) % 3) - 5))
    task = task_of([Labelled(ptr, pairs, x=x, y=np.arange(5) % 2)])
    assert sparse.issparse(task.features) and task.features.shape == (30, 7)
    (batch,) = Batcher(task, Wiring(), LAYERS["gcn"], "cpu").batches(np.arange(5), 64)
    encoder, direction = Encoder(7, 6), torch.randn(30, 6)
    expected = encoder.weight[x[:, 0]] + encoder.weight[4 + (x[:, 1] + 5) // 10] + encoder.bias
    found = encoder(batch)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(out, encoder.weight, direction) for out in (found, expected)))


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropout, ones = ByteDropout(0.25, 0), torch.ones(1000, 101)
    dropped = dropout(ones)
    assert ((dropped == 0).float().mean().item(), dropped.mean().item()) == pytest.approx((0.25, 1), abs=0.01)
    assert not torch.equal(dropped, dropout(ones)) and torch.equal(dropout.eval()(ones), ones)
