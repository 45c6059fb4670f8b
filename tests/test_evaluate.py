import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from labelled import Labelled, path, paths
from oracles import SAMPLES
from scipy import stats

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from fosr_cli import DataError, FosrError, OptionError, evaluate  # noqa: E402
from fosr_cli.api.inputs import as_tables  # noqa: E402
from fosr_cli.experiments.gnn import evaluation  # noqa: E402
from fosr_cli.experiments.gnn.journal import HEADER  # noqa: E402
from fosr_cli.experiments.gnn.neighbors_match import NeighborsMatch  # noqa: E402
from fosr_cli.experiments.gnn.tasks import task_of  # noqa: E402
from fosr_cli.experiments.gnn.training import Training, Trial, run_trial  # noqa: E402
from fosr_cli.experiments.gnn.wiring import Wiring  # noqa: E402
from fosr_cli.rewiring.pipeline import rewire_tables  # noqa: E402
from fosr_cli.rewiring.settings import Settings  # noqa: E402

RINGS = SAMPLES / "rings"
QUICK = {"trials": 1, "jobs": 1, "depth": 1, "width": 16, "learning_rate": 0.03, "dropout": 0, "epochs": 25}
FIRST_KEYS = {"layer", "method", "k", "trials", "accuracy", "interval", "validation_accuracy", "gap"}
FIRST_KEYS |= {"dirichlet_energy", "difference", "difference_interval", "within_noise", "recommended"}


@pytest.fixture
def scripted(monkeypatch):
    """Replace training by a list of scores, after which comes Ctrl-C. Returns the list of calls."""

    def script(scores=None, validations=None):
        calls = []

        def trial(task, wiring, layer, training, draw):
            calls.append((wiring, draw))
            if scores is None:
                return Trial(draw.seed % 100 / 100, len(wiring.edit.added) / 1000, 0.1, 1)
            if len(calls) > len(scores):
                raise KeyboardInterrupt
            return Trial(scores[len(calls) - 1], (validations or scores)[len(calls) - 1], 0.1, 1)

        monkeypatch.setattr(evaluation, "run_trial", trial)
        return calls

    return script


def test_rewiring_lets_a_shallow_network_solve_neighbors_match():
    table = NeighborsMatch(0, size=5, samples=90)
    task, training = task_of([table]), Training(depth=2, width=32, epochs=100, learning_rate=0.01, dropout=0)
    task.read_last_node = True
    wirings = Wiring(), Wiring(rewire_tables([table], Settings.of("fosr", {"k": 8}))[0].edit)
    without, rewired = (
        np.mean([run_trial(task, wiring, "r-gin", training, draw).score for draw in task.draws(3, 0)])
        for wiring in wirings
    )
    assert without < 0.5 < rewired


@pytest.mark.parametrize("layer", ["sage", "gat", "gcn"])
def test_a_label_that_lies_with_the_neighbours_is_learned_only_with_the_edges(layer):
    x = np.random.default_rng(0).normal(size=(600, 1))
    table = Labelled([0, 600], np.arange(600), x=x, node_y=x.reshape(-1, 2)[:, ::-1].ravel() > 0)
    none, no_edges = evaluate(table, method="no-edges", layer=layer, **QUICK)
    assert none["roc_auc"] > 0.9 and no_edges["roc_auc"] < 0.7
    assert (no_edges["removed"], no_edges["k"]) == (300, None)


def test_what_lies_far_away_is_learned_only_with_a_virtual_node_or_a_fully_adjacent_layer():
    bits = np.random.default_rng(0).integers(2, size=120)
    x, y = np.zeros((120, 8, 1)), np.full((120, 8), np.nan)
    x[:, 0, 0], y[:, -1] = 2 * bits - 1, bits
    table = paths(120, 8, x=x.reshape(-1, 1), node_y=y.ravel())
    rows = evaluate(table, method=["virtual-node", "fully-adjacent"], **QUICK | {"depth": 2})
    assert [row["roc_auc"] for row in rows] == pytest.approx([0.5, 1, 1], abs=0.1)


def test_only_gine_learns_a_quantity_from_integer_edge_features():
    kinds = np.random.default_rng(0).integers(3, size=(150, 3))
    table = paths(150, edge_x=kinds.reshape(-1, 1), y=1000.5 + 100 * (kinds == 1).sum(1))
    gin, gine = evaluate(table, method="none", layer=["gin", "gine"], **QUICK)
    assert gine["rmse"] < 30 and gin["rmse"] > 60 and "accuracy" not in gine


def test_several_labels_with_gaps_are_learned_from_integer_features():
    random = np.random.default_rng(0)
    x = random.integers(6, size=(200, 4))
    y = np.column_stack([(x == kind).any(1) for kind in (1, 4)]) + np.where(random.random((200, 2)) < 0.3, np.nan, 0)
    (row,) = evaluate(paths(200, x=x.reshape(-1, 1), y=y), method="none", **QUICK)
    assert row["average_precision"] > 0.95 and row["validation_average_precision"] > 0.95


def test_the_labels_of_the_test_set_play_no_part_in_training():
    random = np.random.default_rng(0)
    x, y, splits = random.normal(size=(60, 3)), random.normal(size=60), [np.split(np.arange(60), 3)]
    first, second = (
        evaluate(path(60, x=x, node_y=labels, splits=splits), method="none", **QUICK)[0]
        for labels in (y, y + 9 * (np.arange(60) >= 40))
    )
    assert first["validation_rmse"] == second["validation_rmse"] and second["rmse"] > first["rmse"] + 5


def test_a_call_leaves_torchs_threads_and_random_numbers_alone():
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    with torch.no_grad():
        evaluate(RINGS, method="none", **QUICK | {"epochs": 1})
    assert threads == torch.get_num_threads() and torch.equal(state, torch.get_rng_state())


def test_the_command_prints_the_functions_records_for_any_jobs(fosr):
    flags = ("--layer", "gcn", "--layer", "r-gin", "-k", 3, "--trials", 2, "--epochs", 3, "--json")
    records = fosr("evaluate", RINGS, *flags, "-j", 2).records
    assert records == evaluate(RINGS, 3, layer=["gcn", "r-gin"], trials=2, epochs=3, jobs=1)
    assert [(record["method"], record["k"]) for record in records] == [("none", 0), ("fosr", 3), ("random", 3)] * 2
    assert records[1]["gap"] > records[0]["gap"] and all(0 < record["dirichlet_energy"] < 2 for record in records)
    assert all(record.keys() >= FIRST_KEYS for record in records)


def test_a_list_of_data_gives_the_records_of_its_file():
    from fosr_cli.pyg import load

    options = QUICK | {"k": 2, "epochs": 2, "layer": "gine"}
    assert evaluate(load(RINGS), **options) == evaluate(RINGS, **options)


def test_atomic_numbers_or_positions_stand_in_for_missing_features():
    from torch_geometric.data import Data

    def task(**held):
        pair = {"edge_index": torch.tensor([[0, 1], [1, 0]]), "pos": torch.tensor([[0.0, 2], [4, 6]]), **held}
        return task_of(as_tables([Data(y=index % 2, **pair) for index in range(10)], edge_keys=()))

    assert task().features.tolist() == [[0, 2], [4, 6]] * 10
    assert task(z=torch.tensor([8, 6])).features.toarray().tolist() == [[0, 1], [1, 0]] * 10
    assert task(x=torch.tensor([[3.0], [5]])).features.tolist() == [[3], [5]] * 10


def test_hetero_data_is_told_the_way_in():
    from torch_geometric.data import HeteroData

    data = HeteroData(paper={"x": torch.randn(30, 3), "y": torch.arange(30) % 3}, author={"x": torch.randn(5, 2)})
    data["author", "paper"].edge_index = torch.stack([torch.arange(30) % 5, torch.arange(30)])
    with pytest.raises(DataError, match="to_homogeneous"):
        evaluate(data)
    assert "into 3 classes for 30 nodes" in evaluate(data.to_homogeneous(), **QUICK | {"epochs": 1}).setup


def test_molecules_use_their_own_split_embeddings_and_roc_auc(fosr):
    result = fosr("evaluate", SAMPLES / "molecules", "-m", "none", "--trials", 1, "--epochs", 1)
    words = " ".join(result.stdout.split())
    assert "ROC AUC on the data's own split" in words and "integer features embedded" in words
    assert "only --layer gine reads" in result.messages


def test_a_straw_man_and_a_rewiring_that_changes_nothing_are_pointed_out(scripted):
    scripted()
    notes = " ".join(evaluate(paths(20, 2, y=np.arange(20) % 2), method="fosr", trials=1, jobs=1).notes)
    assert "fosr found no edge to change" in notes and "All nodes have the same features" in notes


def test_methods_take_options_shares_and_any_number_of_relations(scripted):
    calls = scripted()
    table = paths(20, 10, y=np.arange(20) % 2)
    methods = ["fosr:max-hops=2", "laser:hops=3,share=1", "gtr:k=1"]
    rows = evaluate(table, ["30%", 2, 0], methods, trials=1, jobs=1)
    found = [(row["k"], row["added"]) for row in rows]
    assert found == [(0, 0), (2, 40), ("30%", 60), (None, 300), (1, 20)]
    assert set(np.diff(calls[2][0].edit.added).ravel()) == {2}
    assert [links.listed.nnz for links in calls[3][0].relations(task_of([table]))] == [360, 320, 280]


@pytest.mark.parametrize("method", ["random", "fosr", "sdrf"])
def test_each_trial_draws_its_own_edges_and_the_first_are_those_of_rewire(scripted, method):
    calls, table = scripted(), NeighborsMatch(0, size=5, samples=20)
    rows = evaluate(table, 4, [method, f"{method}:seed=7"], trials=6, seed=3, jobs=1)
    drawn, pinned = ([wiring.edit.added.tolist() for wiring, _ in calls[start : start + 6]] for start in (6, 12))
    assert len({str(edges) for edges in drawn}) >= 5
    first, named = (rewire_tables([table], Settings.of(method, {"k": 4, "seed": seed}))[0] for seed in (3, 7))
    assert drawn[0] == first.edit.added.tolist() and pinned == [named.edit.added.tolist()] * 6
    assert rows[1]["added"] == len(drawn[0]) == 80


def test_random_edges_seldom_beat_random_edges(monkeypatch):
    def decided_by_the_edges(task, wiring, layer, training, draw):
        return Trial(float(wiring.edit.added.sum()), 0, 0, 1)

    monkeypatch.setattr(evaluation, "run_trial", decided_by_the_edges)
    table = path(40, node_y=np.arange(40) % 2)
    # A limit that never binds gives the same chances, but another way of drawing.
    runs = [evaluate(table, 2, ["random", "random:max-per-node=9"], trials=10, seed=seed, jobs=1) for seed in range(10)]
    beaten = [abs(one["roc_auc"] - other["roc_auc"]) > one["interval"] + other["interval"] for _, one, other in runs]
    assert sum(beaten) <= 1


def test_differences_are_paired_and_k_is_chosen_on_validation(scripted):
    control, steady, noisy, chance = [0.2, 0.5, 0.8], [0.3, 0.61, 0.89], [0.9, 0.1, 1.0], [0.31, 0.55, 0.9]
    calls = scripted(control + steady + noisy + chance + control, np.repeat([0.5, 0.9, 0.6, 0.5, 0.5], 3).tolist())
    rows = evaluate(RINGS, [1, 2], trials=3, jobs=1)
    assert [draw for _, draw in calls[3:]] == [draw for _, draw in calls[:3]] * 4
    assert [row["within_noise"] for row in rows[:3]] == [None, False, True]
    assert [row["recommended"] for row in rows] == [False, True, False, False, False]
    for row, key, scores, other in (
        (rows[1], "difference", steady, control),
        (rows[1], "difference_from_random", steady, chance),
        (rows[2], "difference_from_random", noisy, control),
    ):
        low, high = stats.ttest_rel(scores, other).confidence_interval()
        assert (row[key], row[f"{key}_interval"]) == pytest.approx(((low + high) / 2, (high - low) / 2))
    assert [rows[index]["difference_from_random"] for index in (0, 3, 4)] == [None] * 3
    assert "fosr at k = 1, the best rewiring on validation, beat no rewiring (+10.0 ± 2.5 points)" in rows.verdict
    assert "did not clearly differ from random edges" in rows.verdict and "nothing shows" in rows.verdict


@pytest.mark.parametrize(("trials", "doubted"), [(2, True), (5, True), (6, False)])
def test_a_few_trials_that_agree_exactly_are_not_taken_for_proof(scripted, trials, doubted):
    scores = np.arange(trials) % 3 / 3
    scripted([*scores, *(scores + 1 / 3)])
    assert ("may be luck" in evaluate(RINGS, method="fosr", trials=trials, jobs=1).verdict) == doubted


def test_beating_random_edges_at_their_worse_k_is_put_in_proportion(scripted):
    noise = np.array([0, 0.01, -0.01])
    none, fosr_1, fosr_2, random_1, random_2 = (mean + mean * noise for mean in (0.5, 0.6, 0.7, 0.8, 0.4))
    scripted([*none, *fosr_1, *fosr_2, *random_1, *random_2])
    verdict = evaluate(RINGS, [1, 2], trials=3, jobs=1).verdict
    assert "It beat random edges (+30.0 ± 0.7 points) at that k; at their own best, k = 1," in verdict
    assert "they scored 80.0 to its 70.0" in verdict


def test_a_lower_error_wins(scripted):
    scripted([2.0, 3.0, 4.0, 1.0, 2.01, 3.0, 3.0, 4.02, 5.0, 2.5, 3.5, 4.51])
    rows = evaluate(paths(20, 6, y=np.arange(20) / 3), 1, ["fosr", "random", "no-edges"], trials=3, jobs=1)
    assert [row["recommended"] for row in rows] == [False, True, False, False]
    assert "fosr at k = 1 beat no rewiring (-1.00 ± 0.01 RMSE). It beat random edges" in rows.verdict
    assert "The no-edges baseline did worse than no rewiring." in rows.verdict


def test_the_summary_fits_80_columns_and_says_what_was_taken(fosr, scripted, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    scripted()
    methods = [part for name in ("sdrf:tau=1,remove-above=0.5", "random", "fully-adjacent") for part in ("-m", name)]
    printed = fosr("evaluate", RINGS, *methods, "-k", "12.5%", "--trials", 2, "-j", 1).stdout
    assert max(map(len, printed.splitlines())) <= 80
    table = printed.partition("─\n")[2].splitlines()
    assert [line.split()[0] for line in table[:4]] == ["none", "sdrf[1]", "random", "fully-adjacent"]
    words = " ".join(printed.split())
    assert "Graph classification into 2 classes for 24 graphs, judged by accuracy on random 80/10/10 splits" in words
    assert "sdrf[1] is sdrf:tau=1,remove-above=0.5" in words


def test_the_plot_shows_each_score_in_its_methods_colour(fosr, scripted):
    pytest.importorskip("matplotlib")
    from fosr_cli.cli.plots import method_colour
    from fosr_cli.cli.plots.accuracy import accuracy_figure

    scripted([0.2, 0.4, 0.7, 0.5] * 2)
    flags = ("-m", "fosr", "-m", "virtual-node", "-k", "30%", "-k", 2, "--trials", 1, "-j", 1, "--json")
    scores = accuracy_figure("rings", fosr("evaluate", RINGS, *flags, "--plot", "p.png").records).axes[0]
    drawn = {bars.get_label(): (bars[0].get_color(), list(bars[0].get_ydata())) for bars in scores.containers}
    expected = {"none": [20], "fosr": [40, 70], "virtual-node": [50]}
    assert drawn == {name: (method_colour(name), values) for name, values in expected.items()}
    assert [label.get_text() for label in scores.get_xticklabels()] == ["0", "2", "30%", "no k"]
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_an_interrupt_prints_the_finished_rows_and_resuming_runs_only_the_rest(fosr, scripted):
    command = ("evaluate", RINGS, "--trials", 2, "-j", 1, "--json")
    scores = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    scripted(scores)
    whole = fosr(*command).records
    scripted(scores[:5])
    printed = fosr(*command, "--resume", "kept", status=130).stdout
    assert [json.loads(line)["method"] for line in printed.splitlines()] == ["none", "fosr"]
    scripted(scores[5:])
    assert fosr(*command, "--resume", "kept").records == whole


def test_a_file_cut_anywhere_loses_only_its_torn_trial(scripted, tmp_path):
    calls, kept = scripted(), tmp_path / "kept"
    options = {"method": "none", "trials": 3, "jobs": 1, "resume": kept}
    table = paths(20, y=np.arange(20) % 2)
    whole, text = evaluate(table, **options), kept.read_bytes()
    for length in (*range(0, len(text), 23), len(HEADER) - 1, len(text) - 1):
        kept.write_bytes(text[:length])
        calls.clear()
        assert evaluate(table, **options) == whole == evaluate(table, **options)
        assert len(calls) == 3 - text[len(HEADER) : length].count(b"}")


def test_a_file_of_version_1_is_reused_whole(scripted, tmp_path):
    calls, kept = scripted(), shutil.copy(Path(__file__).with_name("rings_v1.trials"), tmp_path)
    rows = evaluate(RINGS, 3, "random:seed=0", trials=2, epochs=5, jobs=1, resume=kept)
    stored = [json.loads(line)["dirichlet_energy"] for line in Path(kept).read_text().splitlines()[1:]]
    assert not calls and [row["dirichlet_energy"] for row in rows] == [np.mean(stored[:2]), np.mean(stored[2:])]


def test_other_data_or_settings_are_never_mixed_in(scripted, tmp_path):
    calls, index = scripted(), np.arange(20)
    data = {"y": index % 2, "x": np.ones((160, 1)), "edge_x": np.ones((140, 1))}

    def trials_run(held=None, ends=None, **changes):
        calls.clear()
        table = paths(20, 8, **data | (held or {}))
        table.ends = table.ends if ends is None else ends(table.ends)
        evaluate(table, **{"k": 2, "trials": 2, "jobs": 1, "resume": tmp_path / "kept"} | changes)
        return len(calls)

    assert (trials_run(), trials_run(), trials_run(ends=lambda ends: ends[::-1, ::-1])) == (6, 0, 0)
    assert (trials_run(trials=3), trials_run(k=3), trials_run(method=["fosr:max-hops=2", "random"])) == (3, 4, 2)
    for name, value in {"seed": 1, "layer": "gin", "metric": "roc_auc", "network": "residual", "depth": 2}.items():
        assert trials_run(**{name: value}) == 6
    for name in ("width", "epochs", "patience", "batch_size", "learning_rate"):
        assert trials_run(**{name: 7}) == 6
    changed = {"y": 1 - index % 2, "x": 2 * data["x"], "edge_x": 2 * data["edge_x"], "relation": np.arange(140) % 2}
    for name, value in (changed | {"splits": [np.split(index, (10, 15))]}).items():
        assert trials_run({name: value}) == 6
    assert trials_run(dropout=0.1) == trials_run(ends=lambda ends: np.vstack(([0, 2], ends[1:]))) == 6


@pytest.mark.parametrize(
    ("text", "message"), [(b"0 1\n1 2", "not a file of trials"), (HEADER.replace(b"1", b"2"), "has version 2")]
)
def test_a_foreign_file_is_refused_and_left_alone(fosr, text, message):
    Path("mine").write_bytes(text)
    assert message in fosr("evaluate", RINGS, "--resume", "mine", status=1).messages
    assert Path("mine").read_bytes() == text


def test_unusable_input_gets_a_clear_error_and_writes_nothing(fosr):
    for status, message, *arguments in (
        (1, "no graph labels", SAMPLES / "dumbbell.txt"),
        (2, "--device abacus", RINGS, "--device", "abacus"),
        (2, "virtual-node", RINGS, "-m", "magic"),
        (2, "no-edges has no options", RINGS, "-m", "no-edges:k=1"),
        (2, "--dropout must be from 0 to 0.99", RINGS, "--dropout", "nan"),
    ):
        assert message in fosr("evaluate", *arguments, "--resume", "kept", status=status).messages
    assert "cannot write" in fosr("evaluate", RINGS, "--resume", "absent/kept", status=1).messages
    assert not list(Path().iterdir())
    with pytest.raises(OptionError, match="^trials must be a whole number"):
        evaluate(RINGS, trials=0)
    with pytest.raises(DataError, match="edge features, which gine reads, hold NaN"):
        evaluate(paths(20, y=np.arange(20) % 2, edge_x=np.full((60, 1), np.nan)), layer="gine")
    with pytest.raises(FosrError, match="overflowed"):
        evaluate(RINGS, method="none", **QUICK | {"learning_rate": 1e30})


def test_without_torch_the_module_imports_and_the_call_names_the_extra():
    code = "import sys; sys.modules['torch'] = None; from fosr_cli.api.evaluation import evaluate; evaluate('any')"
    assert "needs the gnn extra" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
