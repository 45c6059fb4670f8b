"""TU datasets: a folder or zip of NAME_A.txt, NAME_graph_indicator.txt and more, one item a line."""

from fosr_cli.formats.folders.files import list_files
from fosr_cli.formats.format import Format
from fosr_cli.formats.tu.create import create
from fosr_cli.formats.tu.document import TuDataset
from fosr_cli.formats.tu.files import adjacency_files

FORMAT = Format(
    "tu",
    (".zip",),
    lambda source: bool(adjacency_files(list_files(source))),
    TuDataset,
    create,
    binary=True,
    folder=True,
)
