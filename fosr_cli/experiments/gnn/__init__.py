"""Train GNNs on rewired data. With `pyg.py`, the only importer of torch.

Tables become a `Task`, which owns its split, loss and metric. A `Candidate` has a `Wiring`, the edges to train on, for
each trial of a row. A `Batcher` makes tensors of both, `run_trial` trains one network, and `finished_rows` runs all.
"""
