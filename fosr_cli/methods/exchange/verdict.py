"""Models can flatter, so the graph itself decides which edges are kept."""

from collections.abc import Sequence

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph

# A residual of this share of the gap leaves it about right to four digits, in a fifth of the steps for six.
ROUGH_TOLERANCE = 0.01
# An eigenvalue a share s below the one found shows in the residual as s times its part in the random start.
# A tolerance of this times s misses it about as rarely as a reported gap is wrong.
PROOF_TOLERANCE = 1e-4
# A spectrum too crowded to settle in this many steps is that of an expander, on which little is gained.
MAX_STEPS = 400
# Lesser gains are not worth their proof.
LEAST_GAIN = 1e-4


def rough_gap(graph: Graph) -> float:
    """Return a close upper bound on the gap."""
    from fosr_cli.spectral.davidson import Davidson

    solver = Davidson(graph)
    solver.solve(ROUGH_TOLERANCE, MAX_STEPS)
    return float(solver.gap)


def best_of(graph: Graph, choices: Sequence[Array]) -> Array:
    """Return the set of added edges whose rough gap is highest."""
    if len(choices) == 1:
        return choices[0]
    return max(choices, key=lambda edges: rough_gap(graph.with_edges(edges)))


def gap_exceeds(graph: Graph, bound: float) -> bool:
    """Whether the gap proves to be above the bound."""
    from fosr_cli.spectral.davidson import Davidson

    solver, needed = Davidson(graph), bound * (1 + LEAST_GAIN)
    solver.solve(ROUGH_TOLERANCE, MAX_STEPS, ceiling=needed)
    if solver.gap < needed:
        return False
    settled = solver.solve(PROOF_TOLERANCE * (1 - bound / solver.gap), MAX_STEPS, ceiling=needed)
    return bool(settled and solver.gap >= needed)
