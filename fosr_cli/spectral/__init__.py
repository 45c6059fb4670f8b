"""The spectral gap, its eigenvector, and what follows from them."""
