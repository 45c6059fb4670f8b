"""Rewirings side by side: by their measures, their smoothing and the accuracy of a GNN."""
