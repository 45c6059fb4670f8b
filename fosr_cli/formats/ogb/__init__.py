"""Open Graph Benchmark datasets: a folder or zip with raw/edge.csv.gz, the counts of each graph, and more."""

from fosr_cli.formats.folders.files import list_files
from fosr_cli.formats.format import Format
from fosr_cli.formats.ogb.create import create
from fosr_cli.formats.ogb.document import OgbDataset
from fosr_cli.formats.ogb.files import raw_folders

FORMAT = Format(
    "ogb",
    (".zip",),
    lambda source: bool(raw_folders(list_files(source))),
    OgbDataset,
    create,
    binary=True,
    folder=True,
)
