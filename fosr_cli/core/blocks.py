"""Cut a long job into calls that are each short enough for Ctrl-C to be heard."""

import numpy as np

from fosr_cli.core.arrays import Array, offsets, run_starts


def work_blocks(work: Array, per_block: float) -> list[slice]:
    """Return runs of items whose work, without that of the last item, sums to less than `per_block`."""
    starts = np.flatnonzero(run_starts((np.cumsum(work) - work) // per_block)).tolist()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(work)])]


def two_step_paths(indptr: Array, indices: Array) -> Array:
    """Return the sum of the neighbours' degrees for each node: the cost of reading all their rows."""
    return np.diff(offsets(np.diff(indptr)[indices])[indptr])
