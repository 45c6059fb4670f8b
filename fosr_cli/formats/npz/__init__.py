"""NumPy archives: a sparse adjacency matrix or an array of edges, with whatever lies beside it."""

from fosr_cli.formats.format import Format
from fosr_cli.formats.npz.create import create
from fosr_cli.formats.npz.document import Npz
from fosr_cli.formats.source import Source


def _recognises(source: Source) -> bool:
    return source.archive is not None and any(name.endswith(".npy") for name in source.archive.namelist())


FORMAT = Format("npz", (".npz",), _recognises, Npz, create, options=("num_nodes",), binary=True)
