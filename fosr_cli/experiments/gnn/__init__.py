"""Train GNNs on rewired datasets. With `pyg.py`, the only importer of torch."""
