"""How FoSR and its relatives score a pair, given the eigenvector."""

import math
from typing import NamedTuple

import numpy as np

from fosr_cli.core.allowed import Rules
from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.methods.fosr.best_pair import best_pair


class Rule(NamedTuple):
    """With y = f sqrt(d / (d + damping)), minimise y_u y_v - penalty (1 - gap) (y_u² + y_v²) / 2."""

    damping: float
    penalty: float


# Maximising (f_u - f_v)² - gap (f_u² + f_v²) is minimising f_u f_v - (1 - gap)(f_u² + f_v²) / 2.
PROXY = Rule(damping=0.0, penalty=1.0)


@kernel
def choose(
    indptr: Array,
    indices: Array,
    added: Array,
    degrees: Array,
    vector: Array,
    gap: float,
    rule: Rule,
    rules: Rules | None,
    offset: int,
) -> tuple[int, int]:
    """Return a member's best new pair, as `best_pair` does."""
    scores, marks = np.empty(len(vector)), np.empty(len(vector), np.int32)
    for u in range(len(vector)):
        scores[u] = vector[u] * math.sqrt(degrees[u] / (degrees[u] + rule.damping))
    return best_pair(indptr, indices, added, scores, rule.penalty * max(1 - gap, 0.0) / 2, marks, rules, offset)
