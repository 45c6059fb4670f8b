"""Train GNNs on rewired data. With `pyg.py`, the only importer of torch.

Tables become a `Task`, which owns its split, loss and metric. A `Wiring` says which edges a row of the results trains
on, a `Batcher` turns both into tensors, `run_trial` trains one network, and `finished_rows` runs all the trials.
"""
