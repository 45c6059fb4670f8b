"""Set rewirings side by side, see what one does to smoothing, and make graphs to try them on."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from fosr_cli.api.inputs import as_tables
from fosr_cli.api.keywords import RewireOptions, showing_keywords
from fosr_cli.errors import DataError, OptionError
from fosr_cli.experiments.comparison import Comparison, Lineup
from fosr_cli.experiments.smoothing import smoothing_records
from fosr_cli.rewiring.settings import Settings
from fosr_cli.tables.table import Table

if TYPE_CHECKING:
    import networkx as nx


class CompareOptions(TypedDict, total=False):
    """The options of `rewire` that hold for every method alike."""

    seed: int | None
    jobs: int | None
    components: Literal["auto", "all", "largest"] | None
    weight: str | None
    merge: Literal["sum", "max"] | None
    new_weight: float | None
    allow: Any
    max_hops: int | None
    max_per_node: int | None
    across: str | None
    within: str | None


@showing_keywords
def compare(
    graph: Any,
    k: int | str | Iterable[int | str] | None = None,
    method: str | Iterable[str] | None = None,
    *,
    labels: str | None = None,
    num_nodes: int | None = None,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    edge_keys: Sequence[str] | None = None,
    **options: Unpack[CompareOptions],
) -> list[dict[str, Any]]:
    """Run methods side by side, and return the records of `fosr compare --json`.

    The first is the input's, as the method "none". A method that cannot run has a `reason` in place of its
    figures. No single measure predicts a GNN's accuracy; `evaluate` trains one.

    Parameters
    ----------
    graph
        Anything that `rewire` takes, or a list of such. For several graphs, `added`, `removed` and `seconds`
        are totals and the other figures are means.
    k
        A number of edges or a share such as "5%", or a list of them. The default is 10.
    method
        A method, perhaps with options as in "sdrf:tau=1,remove-above=0.5", or a list of them. The default is
        every method, and "fosr-power", the FoSR paper's Algorithm 1.
    labels
        The node attribute for `homophily`, if its name does not tell.

    The other keywords are those of `rewire`.

    Examples
    --------
    >>> import networkx as nx
    >>> rows = compare(nx.path_graph(20), k=[1, "10%"], method=["fosr", "random:max-hops=2"])
    >>> [(row["method"], row["added"]) for row in rows]
    [('none', 0), ('fosr', 1), ('fosr', 2), ('random:max-hops=2', 1), ('random:max-hops=2', 2)]
    """
    if foreign := sorted(options.keys() - CompareOptions.__annotations__.keys()):
        raise OptionError(f"{foreign[0]} does not apply to compare; a method's own options go as method='sdrf:tau=1'")
    lineup = Lineup.of(_listed(method), _listed(k), options)
    return Comparison(_some_tables(graph, num_nodes, columns, bipartite, edge_keys), lineup, labels).records()


@showing_keywords
def smoothing(
    graph: Any,
    k: int | str | None = None,
    method: str = "fosr",
    *,
    added_weight: float = 0.1,
    layers: int = 8,
    random_features: bool = False,
    num_nodes: int | None = None,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    edge_keys: Sequence[str] | None = None,
    **options: Unpack[RewireOptions],
) -> list[dict[str, Any]]:
    """Show how a rewiring speeds up oversmoothing, as the three records of `fosr smoothing --json`.

    They are for the input, the rewired graph, and that with its added edges turned down. Each has the
    Dirichlet energy of the features after each layer I - L/2, and the rate at which it falls in the long run.

    Parameters
    ----------
    graph
        Anything that `rewire` takes, or a list of such. For several graphs the figures are means.
    added_weight
        The factor, from 0 to 1, by which added edges are turned down.
    layers
        How many layers the energy is followed through.
    random_features
        Use seeded random features even if the graph has its own.

    The other arguments are those of `rewire`.

    Examples
    --------
    >>> import networkx as nx
    >>> before, rewired, turned_down = smoothing(nx.barbell_graph(6, 2), k=3)
    >>> before["smoothing_rate"] < turned_down["smoothing_rate"] < rewired["smoothing_rate"]
    True
    """
    settings = Settings.of(method, {"k": k, **options})
    tables = _some_tables(graph, num_nodes, columns, bipartite, edge_keys)
    return smoothing_records(tables, settings, added_weight, layers, random_features)


def generate(family: str, *sizes: float, seed: int | None = None) -> "nx.Graph":
    """Make a graph with a known bottleneck, as `fosr generate` does.

    Parameters
    ----------
    family, sizes
        "dumbbell" and the size of a clique; "ring-of-cliques" or "path-of-cliques", their count and size;
        "tree", its branching and depth; or "erdos-renyi", the nodes and the probability of an edge.
    seed
        For "erdos-renyi". The default is 0.

    Examples
    --------
    >>> generate("dumbbell", 5).number_of_edges()
    21
    """
    from fosr_cli.experiments.generators import build

    return build(family, sizes, seed)


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _some_tables(
    graph: Any,
    num_nodes: int | None,
    columns: str | Sequence[Any] | None,
    bipartite: bool | None,
    edge_keys: Sequence[str] | None,
) -> list[Table]:
    tables = as_tables(graph, num_nodes, columns=columns, bipartite=bipartite, edge_keys=edge_keys)
    if not tables:
        raise DataError("there are no graphs")
    return tables
