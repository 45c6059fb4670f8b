"""How much work the search spends on a graph. Every constant here trades time for gap."""

from typing import NamedTuple

from fosr_cli.core.graph import Graph

# A model has this times the cube root of the nodes, so its cubic algebra is a fixed share of the default's work.
SIZE_FACTOR = 17
# Smaller models lose gap. A graph up to this size is its own exact model.
LEAST_SIZE = 240
# Past this size, more rounds gain more than more nodes.
MOST_SIZE = 900
# A round moves at most this many edges, in a model with room for their ends and nearly as many candidates.
MOST_MOVABLE = 200
NODES_PER_MOVABLE = 3.5
# With more than this many edges for each movable one, rounds gain nothing on a good start.
MOST_PER_MOVABLE = 10

# The work of all the rounds, as a multiple of the default's for the usual k. Fewer edges get their share of it.
BUDGET = 4.2
USUAL_K = 50
LEAST_ROUNDS, MOST_ROUNDS = 2, 12
# Work, in units of what the default spends on a node, fitted to graphs of 2,000 to 260,000 nodes.
DEFAULT_PER_EDGE = 0.05
REDUCTION_PER_EDGE = 0.1
MODEL_PER_NODE = 0.6
MODEL_AT_LEAST = 1_500
# Where there is time for more rounds, longer ones pay as well.
SWEEPS_PER_ROUND = 2
# Later rounds bring about a fifth of the first one's gain, so they are skipped if that is less than this.
WORTHWHILE = 0.06
# Models blur the gap by a percent or so. A search of more rounds than this can pay to check its last two.
SHORT_SEARCH = 3
# Shifts as shares of the gap. A low one sees many modes, as roads need, and a high one suits social graphs.
SHIFTS = (0.95, 0.99)

# Small graphs do better from a lower shift.
EXACT_SHIFTS = (0.75, 0.9, 0.98)
EXACT_SWEEPS = 4
# From this size, which few molecules reach, an exact model gets twice the shifts and sweeps, for 2% more gap.
THOROUGH_NODES = 160


class Effort(NamedTuple):
    exact: bool  # One model holds the whole graph and all the edges.
    size: int  # The nodes of a model.
    movable: int  # The edges that one round may swap.
    rounds: int  # Each has a model of its own.
    shifts: tuple[float, ...]
    sweeps: int  # How often each movable edge is tried at one shift.

    @property
    def finalists(self) -> int:
        return 1 if self.rounds <= SHORT_SEARCH else 2

    @classmethod
    def of(cls, graph: Graph, k: int) -> "Effort":
        nodes, edges, movable = graph.num_nodes, graph.num_edges, min(k, MOST_MOVABLE)
        share = min(k / USUAL_K, 1)
        usual_size = min(max(SIZE_FACTOR * (share * nodes) ** (1 / 3), LEAST_SIZE), MOST_SIZE)
        size = int(max(usual_size, NODES_PER_MOVABLE * movable))
        if nodes <= size and k == movable:
            repeats = 1 if nodes < THOROUGH_NODES else 2
            return cls(True, nodes, k, 1, EXACT_SHIFTS * repeats, EXACT_SWEEPS * repeats)
        model_work = MODEL_AT_LEAST + MODEL_PER_NODE * min(share * nodes, (MOST_SIZE / SIZE_FACTOR) ** 3)
        round_work = REDUCTION_PER_EDGE * edges + model_work
        affordable = int(share * BUDGET * (nodes + DEFAULT_PER_EDGE * edges) / round_work)
        rounds = min(max(affordable, LEAST_ROUNDS), MOST_ROUNDS)
        if k > MOST_PER_MOVABLE * movable:
            rounds = 0
        return cls(False, size, movable, rounds, SHIFTS, SWEEPS_PER_ROUND * rounds)
