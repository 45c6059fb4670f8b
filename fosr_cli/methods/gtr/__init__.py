"""GTR (Black et al., ICML 2023): add the edge that most lowers the total effective resistance.

With P the pseudo-inverse of D - A and b = e_u - e_v, that drop is in proportion to bᵀP²b / (1 + bᵀPb).
"""

from fosr_cli.core.graph import Edit, Graph
from fosr_cli.methods.base import Job, Method, member_by_member
from fosr_cli.methods.gtr.exact import add_exactly
from fosr_cli.spectral.elimination import are_wide

# The exact rule holds two n × n matrices, of 0.5 GB each at this size.
EXACT_NODES = 8_000
# At wide weights it may have to invert a dense matrix for every edge.
EXACT_NODES_AT_WIDE_WEIGHTS = 2_000


def _is_exact(graph: Graph) -> bool:
    return graph.num_nodes <= (EXACT_NODES_AT_WIDE_WEIGHTS if are_wide(graph.weights) else EXACT_NODES)


def run(job: Job) -> Edit:
    if not job.k:
        return Edit()
    if _is_exact(job.graph):
        return Edit(add_exactly(job))
    from fosr_cli.methods.gtr.sketched import add_by_sketch

    return Edit(add_by_sketch(job))


METHOD = Method("gtr", "GTR", member_by_member(run), obeys_allowed=True)
