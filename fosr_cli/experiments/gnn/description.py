"""Say what was taken from the data, and where a layer cannot make use of it."""

from collections.abc import Sequence

from scipy import sparse

from fosr_cli.errors import option
from fosr_cli.experiments.gnn.candidates import Candidate
from fosr_cli.experiments.gnn.choices import METRIC_TITLES
from fosr_cli.experiments.gnn.layers import LAYERS
from fosr_cli.experiments.gnn.splits import SHARES
from fosr_cli.experiments.gnn.tasks import Task
from fosr_cli.experiments.gnn.training import Training


def description(task: Task, training: Training) -> str:
    objective, splits = task.objective, len(task.own_splits)
    what = {
        "classification": f"classification into {objective.outputs} classes",
        "multilabel": f"classification with {_counted(objective.outputs, 'binary label')}",
        "regression": f"regression of {_counted(objective.outputs, 'value')}",
    }[objective.kind]
    shares = "/".join(map(str, SHARES[task.level]))
    on = {0: f"random {shares} splits", 1: "the data's own split"}.get(splits, f"the data's own {splits} splits")
    embedded = ", with integer features embedded" if sparse.issparse(task.features) else ""
    return (
        f"{task.level.capitalize()} {what} for {_counted(int(objective.labelled.sum()), task.level)}, judged by "
        f"{METRIC_TITLES[objective.metric]} on {on}. The network is {training.network}, {training.depth} deep and "
        f"{training.width} wide{embedded}."
    )


def caveats(task: Task, layers: Sequence[str], candidates: Sequence[Candidate]) -> list[str]:
    idle = (own.name for own in candidates if own.k and not (own.added or own.removed))
    notes = [f"{name} found no edge to change, so its row repeats the one without rewiring." for name in idle]
    alike = not sparse.issparse(task.features) and (task.features == task.features[0]).all()
    if alike and not any(LAYERS[layer].counts_neighbours for layer in layers):
        notes.append(
            "All nodes have the same features, so a layer that averages its neighbours sees next to nothing without "
            f"rewiring. {option('layer', 'r-gin')} counts them, and is the fairer baseline here."
        )
    if task.edge_features is not None and not any(LAYERS[layer].reads_edge_features for layer in layers):
        notes.append(f"The edges have features, which only {option('layer', 'gine')} reads.")
    return notes


def _counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
