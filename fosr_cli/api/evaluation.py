"""Find out whether rewiring helps a GNN on the user's own task. Torch is imported only by the call."""

import math
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from os import PathLike
from typing import Any

from fosr_cli.api.inputs import as_tables
from fosr_cli.core.parameter import Parameter
from fosr_cli.errors import DataError, FosrError, OptionError, missing_extra, option
from fosr_cli.experiments.gnn import choices
from fosr_cli.experiments.gnn.requests import requests_for
from fosr_cli.experiments.gnn.verdict import verdicts
from fosr_cli.rewiring.settings import DEFAULT_EDGES
from fosr_cli.rewiring.shared_options import check_shared

_COUNTS = ("trials", "depth", "width", "epochs", "patience", "batch_size")
_OPTIONS = {
    parameter.name: parameter
    for parameter in (
        *(Parameter(name, int, valid=lambda n: n >= 1, expected="a whole number, 1 or more") for name in _COUNTS),
        Parameter("learning_rate", float, valid=lambda rate: 0 < rate < math.inf, expected="finite and positive"),
        Parameter("dropout", float, valid=lambda rate: 0 <= rate <= 0.99, expected="from 0 to 0.99"),
        Parameter("layer", str, choices=choices.LAYERS),
        Parameter("network", str, choices=choices.NETWORKS),
        Parameter("task", str, choices=choices.TASKS),
        Parameter("metric", str, choices=choices.METRICS),
        Parameter("labels", str, expected="a node attribute's name"),
    )
}


class Evaluation(list[dict[str, Any]]):
    """The records that `fosr evaluate --json` prints, one for each layer, method and k.

    `name` is the data's, `setup` says which task, metric, splits and network were taken, and `notes` are warnings.
    """

    def __init__(self, name: str, setup: str, notes: list[str]) -> None:
        super().__init__()
        self.name, self.setup, self.notes = name, setup, notes

    @property
    def verdict(self) -> str:
        """Whether rewiring beat no rewiring, and whether it beat random edges: a line for each layer."""
        return "\n".join(verdicts(self))


def evaluate(
    graphs: Any,
    k: int | str | Iterable[int | str] | None = None,
    method: str | Iterable[str] | None = None,
    *,
    layer: str | Iterable[str] | None = None,
    task: str | None = None,
    metric: str | None = None,
    labels: str | None = None,
    trials: int | None = None,
    network: str | None = None,
    depth: int | None = None,
    width: int | None = None,
    epochs: int | None = None,
    patience: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    dropout: float | None = None,
    device: str = "cpu",
    seed: int | None = None,
    jobs: int | None = None,
    resume: str | PathLike[str] | None = None,
    edge_keys: Iterable[str] | None = None,
    on_row: Callable[[Evaluation], object] | None = None,
) -> Evaluation:
    """Train GNNs with and without rewiring on the same splits, and return a record for each row. Needs the gnn extra.

    Parameters
    ----------
    graphs
        Labelled data: a path, what `read` returns, a `Data`, a `Batch`, a list or dataset of `Data`, or
        `"neighbors-match"` for the built-in oversquashing task.
    k
        Edges to add to each graph, or a share such as `"5%"`, or several of these. 10 by default.
    method
        One or several: a method with any options, such as `"sdrf:tau=1"`, or the baselines `"no-edges"`,
        `"virtual-node"` and `"fully-adjacent"`. By default `"fosr"` and `"random"`. No rewiring always runs.
    layer
        One or several of `"gcn"`, `"gin"`, `"sage"`, `"gat"`, `"gine"`, `"r-gcn"` (the default) and `"r-gin"`.
    task, metric, labels
        What the data leaves open: `"graph"` or `"node"`, `"classification"`, `"multilabel"` or `"regression"`, or
        both as in `"node-regression"`; `"accuracy"`, `"roc_auc"`, `"average_precision"`, `"mae"` or `"rmse"`; and
        the node attribute to predict.
    trials
        Networks to train for each row: 20, or one for each split if the data has several.
    network, depth, width, epochs, patience, batch_size, learning_rate, dropout
        `"plain"` or `"residual"`, and how it is sized and trained. The defaults follow from the task.
    device, seed, jobs
        A torch device, the seed of all randomness, and the cores that trials are spread over.
    resume
        A file that keeps each finished trial. Those that it holds for the same data and settings are not run again.
    edge_keys
        For `Data`, the per-edge attributes whose names do not tell.
    on_row
        Called with the rows so far, each time one is finished.

    Examples
    --------
    >>> rows = evaluate("neighbors-match", k=5, trials=2, epochs=1, width=8, jobs=1)
    >>> [(row["method"], row["k"], row["metric"]) for row in rows]
    [('none', 0, 'accuracy'), ('fosr', 5, 'accuracy'), ('random', 5, 'accuracy')]
    """
    check_shared({"seed": seed, "jobs": jobs})
    _checked(trials=trials, task=task, metric=metric, labels=labels)
    sizes = _checked(network=network, depth=depth, width=width, batch_size=batch_size, dropout=dropout)
    schedule = _checked(epochs=epochs, patience=patience, learning_rate=learning_rate)
    layers = list(dict.fromkeys(_OPTIONS["layer"].checked(name) for name in _several(layer, "r-gcn")))
    methods, budgets = _several(method, "fosr", "random"), _several(k, DEFAULT_EDGES)
    requests = requests_for(methods, budgets, {"seed": seed, "jobs": jobs})
    if not all(map(find_spec, ("torch", "torch_geometric", "sklearn"))):
        raise FosrError(missing_extra("gnn", "fosr evaluate"))
    if resume == "-":
        raise OptionError(f"{option('resume')} needs a file that can be read again, not -")

    from fosr_cli.experiments.gnn.neighbors_match import NeighborsMatch

    is_built_in = isinstance(graphs, str) and graphs == choices.NEIGHBORS_MATCH
    tables = as_tables(
        NeighborsMatch(seed or 0) if is_built_in else graphs,
        edge_keys=None if edge_keys is None else _several(edge_keys),
    )
    if not tables:
        raise DataError("there are no graphs to train on")

    from fosr_cli.experiments.gnn.tasks import task_of

    learned = task_of(tables, task, metric, labels)
    learned.read_last_node = is_built_in
    draws = learned.draws(trials, seed or 0)

    from fosr_cli.experiments.gnn.candidates import candidate_for
    from fosr_cli.experiments.gnn.description import caveats, description
    from fosr_cli.experiments.gnn.evaluation import finished_rows
    from fosr_cli.experiments.gnn.journal import Journal
    from fosr_cli.experiments.gnn.records import records_of
    from fosr_cli.experiments.gnn.training import Training, check_usable

    training = Training.usual_for(learned, device=str(device), **sizes, **schedule)
    check_usable(learned, layers, training)
    journal = Journal(resume)
    candidates = [candidate_for(request, tables, learned, draws, jobs) for request in requests]
    evaluation = Evaluation(
        learned.name, description(learned, training), learned.notes + caveats(learned, layers, candidates)
    )
    rows = []
    for row in finished_rows(learned, layers, candidates, training, draws, journal, jobs):
        rows.append(row)
        evaluation[:] = records_of(learned, rows)
        if on_row:
            on_row(evaluation)
    return evaluation


def _checked(**options: object) -> dict[str, Any]:
    return {name: _OPTIONS[name].checked(value) for name, value in options.items() if value is not None}


def _several(given: Any, *default: object) -> list[Any]:
    if given is None:
        return list(default)
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
