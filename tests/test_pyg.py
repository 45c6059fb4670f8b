"""The transform and the loader."""

import doctest
import os
import pickle
import shutil
import subprocess
import sys
from functools import partial

import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import SAMPLES

from fosr_cli import OptionError
from fosr_cli.api.inputs import as_tables

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from torch_geometric.data import Data  # noqa: E402
from torch_geometric.datasets import TUDataset  # noqa: E402
from torch_geometric.loader import DataLoader  # noqa: E402
from torch_geometric.nn import RGCNConv  # noqa: E402
from torch_geometric.transforms import GDC  # noqa: E402
from torch_geometric.utils import from_networkx, to_dense_adj  # noqa: E402

from fosr_cli.pyg import Rewire, load, loading, rewiring, spelling  # noqa: E402


def rings(root, source=SAMPLES / "rings", **options):
    shutil.copytree(source, root / "rings" / "raw", dirs_exist_ok=True)
    return TUDataset(root, "rings", **options)


def typed_edges(data):
    return sorted(zip(*data.edge_index.tolist(), data.edge_type.tolist()))


def offsets_in(unit, data=None, pairs=None):
    return lambda data, pairs: (data.pos[pairs[1]] - data.pos[pairs[0]]) / unit


@pytest.mark.parametrize("module", [loading, rewiring])
def test_the_docstring_examples(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted and not outcome.failed


def test_load_keeps_values_types_and_splits(tmp_path):
    x, y = np.arange(8, dtype=np.int16).reshape(4, 2), np.array([5, 40, 5, 7])
    masks = np.array([[[1, 1, 0, 0], [0, 0, 1, 1]], [[0, 0, 1, 0], [1, 0, 0, 0]], [[0, 0, 0, 1], [0, 1, 0, 0]]], bool)
    named = dict(zip(("train_masks", "val_masks", "test_masks"), masks))
    time = np.array([1.7e9 + 1, 1.7e9 + 2, 1.7e9 + 3])
    np.savez(tmp_path / "nodes.npz", edge_index=[[0, 1, 2], [1, 2, 3]], x=x, y=y, edge_time=time, **named)
    (data,) = load(tmp_path / "nodes.npz")
    assert (data.x.dtype, data.x.tolist(), data.y.tolist()) == (torch.int64, x.tolist(), y.tolist())
    assert [mask.T.tolist() for mask in (data.train_mask, data.val_mask, data.test_mask)] == masks.tolist()
    assert data.edge_time[::2].tolist() == time.tolist()
    parts = {"train_idx": [1], "test_idx": [0]}
    np.savez(tmp_path / "graphs.npz", edge_index=[[0, 2, 3], [1, 3, 4]], ptr=[0, 2, 5], y=[5, 40], **parts)
    graphs = load(tmp_path / "graphs.npz")
    assert [(own.y.item(), own.train_mask.item(), own.test_mask.item()) for own in graphs] == [(5, 0, 1), (40, 1, 0)]
    assert [len(table.splits()[0].train) for table in as_tables(graphs)] == [0, 1]


def test_load_gives_the_graphs_that_ogbs_own_reader_does():
    reader = pytest.importorskip("ogb.io.read_graph_raw")
    expected = reader.read_csv_graph_raw(SAMPLES / "molecules" / "raw", add_inverse_edge=True)
    for data, graph in zip(load(SAMPLES / "molecules"), expected, strict=True):
        for ours, theirs in (("x", "node_feat"), ("edge_attr", "edge_feat"), ("edge_index", "edge_index")):
            assert data[ours].dtype == torch.int64 and data[ours].tolist() == graph[theirs].tolist()


def test_load_keeps_ids_and_text(tmp_path):
    (tmp_path / "a.csv").write_text("source,target,road\n2,0,A1\n0,1,007x\n")
    (data,) = load(tmp_path / "a.csv")
    assert data.edge_index.tolist() == [[2, 0, 0, 1], [0, 2, 1, 0]] and data.edge_road == ["A1", "A1", "007x", "007x"]
    assert "Valjean" in load(SAMPLES / "les_miserables.csv")[0].node_ids


@pytest.mark.parametrize("name", ["rings", "karate.graphml", "les_miserables.csv", "tree.npz", "dumbbell.txt"])
def test_a_file_that_is_not_yet_rewired_loads_into_the_transform(name):
    data = load(SAMPLES / name)[0]
    assert Rewire(k=5)(data).edge_type.tolist() == [0] * data.num_edges + [1] * 10
    assert data.edge_type.tolist() == [0] * data.num_edges


def test_a_loaded_graph_knows_which_edge_labels_are_free_in_its_file(tmp_path):
    index, ptr = [[0, 1, 3, 4], [1, 2, 4, 5]], [0, 3, 6]
    np.savez(tmp_path / "in.npz", edge_index=index, ptr=ptr, edge_labels=[0, 0, 1, 6])
    data = load(tmp_path / "in.npz")[0]
    assert Rewire(1)(data).edge_labels.tolist() == [0, 0, 0, 0, 7, 7]
    assert Rewire(1, fill={"labels": 9})(data).edge_labels[-1] == 9
    data.edge_labels = data.edge_labels + 7
    for unsafe in (data, load(SAMPLES / "molecules")[0]):
        with pytest.raises(OptionError, match="fill"):
            Rewire(1)(unsafe)


def test_the_repr_follows_a_functions_code_and_what_it_encloses():
    functions = [offsets_in(1), offsets_in(2), lambda data, pairs: pairs[0], lambda data, pairs: pairs[1]]
    spelled = [repr(Rewire(fill={"edge_attr": function})) for function in functions]
    assert len(set(spelled)) == 4 and spelled[0] == repr(Rewire(fill={"edge_attr": offsets_in(1)}))
    assert "<" not in "".join(spelled)


def test_values_are_spelled_alike_in_every_process():
    # The module is run by its path, which spares each process the import of torch.
    script = f"""
import runpy, numpy as np
spelled, scale = runpy.run_path({spelling.__file__!r})["spelled"], np.ones(3)
def length(data, pairs): return [np.abs(scale) for name in data if name in {{"a", "b", "c"}}] or length
print(spelled({{"fill": length, "allow": {{("a", "b"), ("c", "d"), ("e", "f")}}, "other": object()}}))
"""
    run = partial(subprocess.run, [sys.executable, "-c", script], capture_output=True, text=True, check=True)
    texts = {run(env=os.environ | {"PYTHONHASHSEED": seed}).stdout for seed in "123"}
    assert len(texts) == 1 and "length #" in texts.pop()


def test_an_existing_edge_type_needs_a_relation_value():
    data = Rewire(1)(from_networkx(nx.path_graph(5)))
    with pytest.raises(OptionError, match="relation_value"):
        Rewire(1)(data)
    assert Rewire(1, relation_value=7)(data).edge_type[-4:].tolist() == [1, 1, 7, 7]
    with pytest.raises(OptionError, match="relation_value"):  # Other graphs may have other types.
        Rewire(1)(Data(edge_index=data.edge_index, edge_type=0 * data.edge_type, num_nodes=5))


def test_the_repr_tells_settings_apart_and_survives_pickling():
    variants = [
        Rewire(),
        Rewire(5),
        Rewire(seed=1),
        Rewire(update="power"),
        Rewire(method="sdrf", tau=1.0),
        Rewire(method="sdrf"),
        Rewire("5%"),
        Rewire(edge_keys=()),
        Rewire(edge_keys=["time"]),
        Rewire(no_relation=True),
        Rewire(max_hops=3),
        *(Rewire(fill={"edge_attr": value}) for value in (1, 2, [1, 2], torch.ones(9), offsets_in, typed_edges)),
        *(Rewire(fill={"edge_attr": partial(offsets_in, unit)}) for unit in (1, 2)),
        *(Rewire(allow=np.arange(4000).reshape(2, -1) % size) for size in (3001, 3002)),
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


def test_digl_agrees_with_gdc():
    data = from_networkx(oracles.random_graph(3, 40, connected=True))
    gdc = GDC(1, "sym", None, {"method": "ppr", "alpha": 0.1}, {"method": "threshold", "eps": 0.03})(data.clone())
    ours = Rewire(method="digl", eps=0.03, replace=True)(data)
    expected = to_dense_adj(gdc.edge_index, edge_attr=gdc.edge_attr)[0].fill_diagonal_(0)
    np.testing.assert_allclose(
        to_dense_adj(ours.edge_index, edge_attr=ours.diffusion, max_num_nodes=data.num_nodes)[0], expected, atol=1e-6
    )
