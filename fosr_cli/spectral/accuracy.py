"""What it takes for a reported gap to have six right digits."""

# A bound on the residual, as a share of the gap. Far less would do where the gap stands alone. But an
# eigenvector a share s below a cluster shows in the residual only as s times its part in the random start.
# At s = 1e-6 this misses it once in ten thousand, and ten times more rarely for each tenfold s.
TOLERANCE = 1e-10
# Each digit costs a tenth of the time. That is a millisecond up to this size, and beyond it two digits are saved.
LARGE_NODES, LARGE_TOLERANCE = 10_000, 1e-8
# Below this, rounding the eigenvector to 16 digits hides the residual, so the gap comes from `weak_cuts`.
TINY_GAP = 1e-16


def tolerance_for(num_nodes: int) -> float:
    return TOLERANCE if num_nodes <= LARGE_NODES else LARGE_TOLERANCE
