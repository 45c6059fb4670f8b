"""FoSR (Karhadkar, Banerjee and Montúfar, ICLR 2023): add the edge of best first-order gain in the gap."""

from fosr_cli.core.graph import Edit
from fosr_cli.core.parameter import Parameter
from fosr_cli.methods.base import Job, Method
from fosr_cli.methods.fosr.greedy import Rule, add_greedily
from fosr_cli.methods.fosr.power import add_by_power_steps

# Minimise x_u x_v / sqrt((1 + d_u)(1 + d_v)).
RULE = Rule(damping=1.0, penalty=0.0)


def run(job: Job, update: str, power_iterations: int = 0) -> Edit:
    if update == "power":
        return add_by_power_steps(job, power_iterations)
    return add_greedily(job, RULE)


METHOD = Method(
    "fosr",
    "FoSR",
    run,
    (
        Parameter(
            "update",
            str,
            "converged",
            "Keep the eigenvector converged, or run the paper's Algorithm 1.",
            choices=("converged", "power"),
        ),
        Parameter(
            "power_iterations",
            int,
            5,
            "Algorithm 1's initial iterations.",
            valid=lambda count: 0 <= count <= 10**9,
            expected="a whole number from 0 to 10^9",
            requires=("update", "power"),
        ),
    ),
    joins=lambda parameters: parameters["update"] == "converged",
    obeys_allowed=True,
)
