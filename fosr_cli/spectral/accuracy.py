"""What it takes for a reported gap to have six right digits."""

# A bound on the residual, as a share of the gap. Far less would do where the gap stands alone. But an
# eigenvector a share s below a cluster shows in the residual only as s times its part in the random start.
# At s = 1e-6 this misses it once in ten thousand, and ten times more rarely for each tenfold s.
TOLERANCE = 1e-10
# Below this, rounding the eigenvector to 16 digits hides the residual, so the gap comes from `weak_cuts`.
TINY_GAP = 1e-16
