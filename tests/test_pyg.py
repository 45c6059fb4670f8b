import pickle
import shutil

import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import SAMPLES

from fosr_cli import DataError, OptionError, rewire
from fosr_cli.methods import METHODS

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from torch_geometric.data import Data, HeteroData  # noqa: E402
from torch_geometric.datasets import TUDataset  # noqa: E402
from torch_geometric.loader import DataLoader  # noqa: E402
from torch_geometric.nn import RGCNConv  # noqa: E402
from torch_geometric.transforms import GDC  # noqa: E402
from torch_geometric.utils import from_networkx, to_dense_adj  # noqa: E402

from fosr_cli.pyg import Rewire, load  # noqa: E402


def rings(root, source=SAMPLES / "rings", **options):
    shutil.copytree(source, root / "rings" / "raw", dirs_exist_ok=True)
    return TUDataset(root, "rings", **options)


def typed_edges(data):
    return sorted(zip(*data.edge_index.tolist(), data.edge_type.tolist()))


# On a cycle, BORF finds nothing to add.
@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].budget == "add" and name != "borf"])
def test_the_transform_extends_every_edge_attribute(method):
    data = from_networkx(nx.cycle_graph(8))
    data.update(
        Data(x=torch.ones(8, 16), edge_attr=torch.ones(16, 2), edge_weight=torch.arange(16.0), y=torch.ones(16))
    )
    out = Rewire(3, method)(data)
    assert data.edge_index.shape == (2, 16) and "edge_type" not in data
    assert out.edge_index[:, 16::2].T.tolist() == rewire(data.edge_index, 3, method).added.tolist()
    assert (out.edge_type.dtype, out.edge_type.tolist()) == (torch.int64, [0] * 16 + [1] * 6)
    assert (out.edge_weight[16:].tolist(), out.edge_attr[16:].sum(), len(out.y)) == ([7.5] * 6, 0, 16)
    assert out.validate()


def test_removal_keeps_attributes_aligned():
    data = from_networkx(nx.karate_club_graph())
    data.edge_attr = data.edge_index.T + 1
    out = Rewire(8, "sdrf", remove_above=0.2)(data)
    old = out.edge_type == 0
    assert old.sum() < 156 and torch.equal(out.edge_attr[old], out.edge_index.T[old] + 1)


def test_an_existing_edge_type_needs_a_relation_value():
    data = Rewire(1)(from_networkx(nx.path_graph(5)))
    with pytest.raises(OptionError, match="relation_value"):
        Rewire(1)(data)
    assert Rewire(1, relation_value=7)(data).edge_type[-4:].tolist() == [1, 1, 7, 7]
    with pytest.raises(DataError, match="homogeneous"):
        Rewire(1)(HeteroData())


def test_the_repr_tells_settings_apart_and_survives_pickling():
    variants = [
        Rewire(),
        Rewire(5),
        Rewire(seed=1),
        Rewire(update="power"),
        Rewire(method="sdrf", tau=1.0),
        Rewire(method="sdrf"),
    ]
    assert len(set(map(repr, variants))) == len(variants)
    assert [repr(pickle.loads(pickle.dumps(one))) for one in variants] == list(map(repr, variants))


def test_pre_transform_workers_and_the_command_agree_and_feed_rgcn(fosr, tmp_path):
    expected = [typed_edges(data) for data in rings(tmp_path / "pre", pre_transform=Rewire(k=4))]
    loader = DataLoader(rings(tmp_path / "live", transform=Rewire(k=4)), batch_size=6, num_workers=2)
    batches = list(loader)
    assert [typed_edges(data) for batch in batches for data in batch.to_data_list()] == expected
    for name in ("out/", "out.npz", "out.graphml"):
        fosr("rewire", SAMPLES / "rings", "-k", 4, "-o", name)
        assert [typed_edges(data) for data in load(name)] == expected
    for name in ("out", "out.npz"):
        for ours, theirs in zip(load(name), rings(tmp_path / "read", "out"), strict=True):
            assert (
                torch.equal(ours.x, theirs.x) and torch.equal(ours.y, theirs.y) and ours.num_edges == theirs.num_edges
            )
    batch = next(iter(DataLoader(load("out.npz"), batch_size=6)))
    layer = RGCNConv(batch.num_features, 3, 2)
    layer(batch.x, batch.edge_index, batch.edge_type).sum().backward()
    assert layer.weight.grad[1].abs().sum() > 0


def test_tensors_come_back_as_tensors():
    result = rewire(torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), 1)
    assert torch.equal(result.edge_type, torch.tensor([0, 0, 0, 0, 1, 1])) and torch.is_tensor(result.graph)


def test_digl_agrees_with_gdc():
    data = from_networkx(oracles.random_graph(3, 40, connected=True))
    gdc = GDC(1, "sym", None, {"method": "ppr", "alpha": 0.1}, {"method": "threshold", "eps": 0.03})(data.clone())
    ours = Rewire(method="digl", eps=0.03, replace=True)(data)
    expected = to_dense_adj(gdc.edge_index, edge_attr=gdc.edge_attr)[0].fill_diagonal_(0)
    np.testing.assert_allclose(
        to_dense_adj(ours.edge_index, edge_attr=ours.diffusion, max_num_nodes=data.num_nodes)[0], expected, atol=1e-6
    )
