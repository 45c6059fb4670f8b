"""Where an OGB dataset's files are, and where they go."""

import re
from collections.abc import Container, Iterable
from pathlib import Path, PurePosixPath

from fosr_cli.formats.folders.files import nearest_top, refuse_stale
from fosr_cli.formats.staging import Sink

SEPARATOR = ","
EDGES, NODE_COUNTS, EDGE_COUNTS = "raw/edge.csv.gz", "raw/num-node-list.csv.gz", "raw/num-edge-list.csv.gz"
# The columns that have a file of their own, named as OGB's loader for PyTorch Geometric names them.
COLUMNS = {
    "raw/edge-feat.csv.gz": ("edge", "edge_attr"),
    "raw/node-feat.csv.gz": ("node", "x"),
    "raw/node-label.csv.gz": ("node", "y"),
    "raw/graph-label.csv.gz": ("graph", "y"),
}
SPLIT_PARTS = ("train", "valid", "test")
# Files that show a variant of the layout which is not read.
VARIANTS = {"raw/triplet-type-list.csv.gz": "several node or edge types", "raw/data.npz": "the binary layout"}
# What the loaders of OGB, PyTorch Geometric and DGL put into processed/, and trust from then on.
_CACHE = re.compile(r".*data_processed.*|(data|pre_transform|pre_filter)\.pt")


def raw_folders(paths: Iterable[PurePosixPath]) -> list[PurePosixPath]:
    """Return the folders nearest the top that hold what belongs in raw/."""
    telling = (EDGES, NODE_COUNTS, *VARIANTS)
    found = {
        path.parent for path in paths if f"{path.parent.name}/{path.name}" in telling or str(path) == NODE_COUNTS[4:]
    }
    return nearest_top(sorted(found))


def column_of(name: str) -> tuple[str, str] | None:
    """Return the domain and the column that a file holds, such as `edge` and `edge_type`."""
    match = re.fullmatch(r"raw/((edge|node|graph)_[^/]+)\.csv\.gz", name)
    return (match[2], match[1]) if match else COLUMNS.get(name)


def further_file(domain: str, column: str) -> str:
    """OGB's reader takes a further file only if its name starts with `edge_` or `node_`."""
    return f"raw/{domain}_{column.removeprefix(f'{domain}_')}.csv.gz"


def split_files(split: str) -> list[str]:
    return [f"split/{split}/{part}.csv.gz" for part in SPLIT_PARTS]


def folder_in(sink: Sink, title: str, names: Container[str]) -> str:
    """Return the path of the dataset within the destination, and see that nothing stale stays beside it."""
    if not sink.is_folder:
        return f"{title}/"
    refuse_stale(sink.name, "raw/*", lambda name: name not in names and bool(column_of(name)))
    refuse_stale(sink.name, "split/*/*.csv.gz", lambda name: name not in names)
    for path in Path(sink.name).glob("processed/*"):
        if path.is_file() and _CACHE.fullmatch(path.name):
            sink.discard(f"processed/{path.name}")
    return ""
