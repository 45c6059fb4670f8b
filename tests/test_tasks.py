"""How `evaluate` tells a task, its metric and its splits from the data."""

import numpy as np
import pytest
from labelled import Labelled, path, paths

pytest.importorskip("torch")
metrics = pytest.importorskip("sklearn.metrics")

from fosr_cli import DataError, OptionError  # noqa: E402
from fosr_cli.api.inputs import as_tables  # noqa: E402
from fosr_cli.experiments.gnn.features import MAX_CATEGORIES  # noqa: E402
from fosr_cli.experiments.gnn.tasks import task_of  # noqa: E402

INDEX = np.arange(40)
TWO, THREE, REAL = INDEX % 2, INDEX % 3, INDEX / 7
SEVERAL = np.where(INDEX[:, None] % 7 == np.arange(3), np.nan, INDEX[:, None] >> np.arange(3) & 1)
SPLIT = (range(20), range(20, 30), range(30, 40))


@pytest.mark.parametrize(
    ("table", "options", "kind", "metric", "outputs"),
    [
        (paths(40, y=2 * TWO - 1), {}, "graph-classification", "accuracy", 2),
        (paths(40, y=TWO[:, None] * 1.0, splits=[SPLIT]), {}, "graph-classification", "roc_auc", 2),
        (paths(40, y=np.eye(3)[THREE]), {}, "graph-classification", "accuracy", 3),
        (paths(40, y=np.eye(3)[THREE]), {"task": "multilabel"}, "graph-multilabel", "average_precision", 3),
        (paths(40, y=SEVERAL), {}, "graph-multilabel", "average_precision", 3),
        (paths(40, y=SEVERAL), {"metric": "roc_auc"}, "graph-multilabel", "roc_auc", 3),
        (paths(40, y=REAL), {}, "graph-regression", "rmse", 1),
        (paths(40, y=np.column_stack((REAL, INDEX))), {}, "graph-regression", "mae", 2),
        (paths(40, y=INDEX), {"task": "regression"}, "graph-regression", "rmse", 1),
        (paths(40, y=THREE), {"metric": "mae"}, "graph-regression", "mae", 1),
        (paths(10, y=TWO[:10], node_y=THREE), {}, "graph-classification", "accuracy", 2),
        (paths(10, y=TWO[:10], node_y=THREE), {"task": "node"}, "node-classification", "accuracy", 3),
        (path(40, node_y=TWO), {}, "node-classification", "roc_auc", 2),
        (path(40, node_y=2 * TWO - 1), {}, "node-classification", "roc_auc", 2),
        (path(40, node_y=INDEX % 4 - 1), {}, "node-classification", "accuracy", 3),
        (path(40, node_y=[0, 1, -100, 1] * 10), {}, "node-classification", "roc_auc", 2),
        (path(40, node_y=INDEX % 4 - 2), {}, "node-classification", "accuracy", 4),
        (paths(40, y=[0, 1, -100, 2] * 10), {}, "graph-classification", "accuracy", 3),
        (paths(40, y=THREE - 1), {}, "graph-classification", "accuracy", 3),
        (path(40, node_y=[0, 5, np.nan, 7] * 10), {}, "node-classification", "accuracy", 3),
        (path(41, node_y=[*THREE, 99], splits=[SPLIT]), {}, "node-classification", "accuracy", 3),
        (path(40, node_y=REAL), {"task": "node-regression"}, "node-regression", "rmse", 1),
    ],
)
def test_the_task_follows_from_the_labels(table, options, kind, metric, outputs):
    task = task_of([table], **options)
    assert (task.kind, task.objective.metric, task.objective.outputs) == (kind, metric, outputs)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (paths(40), {}, "no graph labels and no node labels"),
        (paths(40, y=TWO), {"task": "node"}, "no node labels"),
        (paths(40, y=INDEX), {}, "cannot be told.*task='regression'"),
        (paths(40, y=np.column_stack((THREE, TWO))), {}, "cannot be told from 2 columns"),
        (paths(40, y=0 * TWO), {}, "same label"),
        (paths(40, y=TWO * np.nan), {}, "no label is set"),
        (paths(40, y=np.where(TWO, np.inf, 1)), {}, "infinity"),
        (paths(40, y=REAL), {"metric": "accuracy"}, "not whole numbers"),
        (paths(40, y=THREE), {"task": "multilabel"}, "labels of 0 and 1"),
        (paths(40, y=SEVERAL), {"task": "classification"}, "one class for each"),
        (path(40, node_y=TWO, x=np.full((40, 1), np.nan)), {}, "features hold NaN"),
        (path(40, node_y=TWO, x=np.full((40, 1), -1e39)), {}, "too large for 32 bits"),
        (path(40, y=[TWO[:30]]), {}, "a label for each of its 40 nodes"),
        (path(40, node_y=TWO), {"labels": "club"}, "no node attribute is named 'club'"),
        (paths(9, y=TWO[:9]), {}, "at least 10 labelled graphs, not 9"),
        (paths(40, y=TWO, splits=[(range(30), [], range(30, 40))]), {}, "validation set of the split is empty"),
        (paths(40, y=np.where(INDEX < 30, TWO, np.nan), splits=[SPLIT]), {}, "test set of the split is empty"),
        (paths(40, y=INDEX >= 25, splits=[SPLIT]), {}, "training set of the split has the same label"),
        (paths(40, y=TWO * (INDEX < 30), splits=[SPLIT]), {}, "test set of the split has a single class"),
        (paths(40, y=TWO, splits=[SPLIT, (range(25), *SPLIT[1:])]), {}, "split 2 puts 5 of the graphs in more than"),
    ],
)
def test_unusable_data_gets_a_clear_error(table, options, message):
    with pytest.raises(DataError, match=message):
        task_of([table], **options).draws(2, 0)


def test_a_metric_must_fit_the_task():
    with pytest.raises(OptionError, match="does not fit regression, which takes mae or rmse"):
        task_of([paths(40, y=REAL)], "regression", "roc_auc")


def test_graphs_of_a_list_must_hold_the_same_things():
    labelled = path(3, y=[0], x=np.ones((3, 2)))
    with pytest.raises(DataError, match="has no graph labels"):
        task_of([labelled, path(3, x=np.ones((3, 2)))])
    with pytest.raises(DataError, match="has 4 columns of node features"):
        task_of([labelled, path(3, y=[1], x=np.ones((3, 4)))])


def test_random_splits_are_seeded_and_disjoint():
    task = task_of([paths(188, y=np.arange(188) % 2)])
    first, second = (draw.split for draw in task.draws(2, 5))
    assert (list(map(len, first)), sorted(np.concatenate(first))) == ([150, 19, 19], list(range(188)))
    assert np.array_equal(first.test, task.draws(1, 5)[0].split.test) and not np.array_equal(first.test, second.test)


def test_a_random_split_for_roc_auc_gives_every_part_the_rare_class_and_no_unlabelled_node():
    labels = np.where(INDEX < 3, 1, np.where(INDEX < 35, 0, np.nan))
    for split, _ in task_of([path(40, node_y=labels)]).draws(30, 0):
        assert [labels[part].sum() for part in split] == [1, 1, 1]


def test_the_datas_own_splits_are_used_in_turn():
    task = task_of([path(40, node_y=THREE, splits=[SPLIT, SPLIT[::-1]])])
    assert [draw.split.test[0] for draw in task.draws(None, 0)] == [30, 0]
    draws = task.draws(3, 0)
    assert [draw.split.test[0] for draw in draws] == [30, 0, 30] and draws[0].seed != draws[2].seed


def test_the_splits_of_several_graphs_are_joined():
    table = path(40, node_y=THREE, splits=[SPLIT])
    assert task_of([table, table]).own_splits[0].test.tolist() == [*range(30, 40), *range(70, 80)]


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_labels_with_gaps_are_scored_column_by_column_where_the_metric_is_defined(metric):
    outputs = np.random.default_rng(0).normal(size=(40, 4))
    objective = task_of([paths(40, y=np.column_stack((SEVERAL, 0 * INDEX)))], metric=metric).objective
    scorer, known = getattr(metrics, f"{metric}_score"), ~np.isnan(SEVERAL)
    expected = [scorer(SEVERAL[known[:, column], column], outputs[known[:, column], column]) for column in range(3)]
    assert objective.score(outputs, INDEX) == pytest.approx(np.mean(expected))


def test_classes_are_ranked_by_their_probability():
    outputs = np.random.default_rng(0).normal(size=(40, 3))
    chances = np.exp(outputs) / np.exp(outputs).sum(1, keepdims=True)
    two, three = (task_of([paths(40, y=y)], metric="roc_auc").objective for y in (TWO, THREE))
    assert two.score(outputs[:, :2], INDEX) == pytest.approx(metrics.roc_auc_score(TWO, outputs[:, 1] - outputs[:, 0]))
    assert three.score(outputs, INDEX) == pytest.approx(metrics.roc_auc_score(THREE, chances, multi_class="ovr"))


def test_errors_are_in_the_targets_own_unit_and_scaled_by_the_training_set_alone():
    y, train, test = 1000 + 50.5 * INDEX, INDEX[:20], INDEX[20:]
    residuals = y[test] - y[train].mean()
    for metric, expected in ("mae", np.abs(residuals).mean()), ("rmse", np.sqrt(np.square(residuals).mean())):
        objective = task_of([paths(40, y=y)], metric=metric).objective.fitted(train)
        assert objective.score(np.zeros((20, 1)), test) == pytest.approx(expected)


def test_a_column_of_ids_gets_no_embeddings():
    count = MAX_CATEGORIES + 1
    x = np.column_stack((np.arange(count), np.arange(count) % 5))
    assert task_of([path(count, node_y=np.arange(count) % 2, x=x)]).features.shape == (count, 6)


def test_an_attribute_that_is_named_as_the_label_is_no_feature():
    class WithClub(Labelled):
        node_names = ("club",)

        def node_column(self, name):
            return THREE

    table = WithClub([0, 40], [(0, 1)], x=np.column_stack((THREE, REAL, np.eye(3)[THREE])))
    np.testing.assert_allclose(task_of([table], labels="club").features, REAL[:, None], rtol=1e-6)


def test_a_table_of_counts_stays_sparse():
    x = np.random.default_rng(0).poisson(0.05, (40, 200))
    features = task_of([path(40, node_y=TWO, x=x)]).features
    assert features.nnz == np.count_nonzero(x) and features.shape[1] == sum(len(set(own) - {0}) for own in x.T)


def test_named_classes_are_numbered_over_all_graphs():
    networkx = pytest.importorskip("networkx")
    graphs = [networkx.path_graph(3) for _ in range(2)]
    for graph, names in zip(graphs, (("cat", "dog", "dog"), ("ant", "cat", "ant"))):
        networkx.set_node_attributes(graph, dict(enumerate(names)), "class")
    assert task_of(as_tables(graphs)).objective.targets.ravel().tolist() == [1, 2, 2, 0, 1, 0]
