"""The formats that fosr neither reads nor writes, known well enough to be named in a refusal."""

import re
import zipfile
from pathlib import Path

from fosr_cli.errors import DataError

_VIA_FRAME = "load it with pandas, and pass the DataFrame to fosr_cli.rewire or save it as CSV"
_VIA_TORCH = "load it with torch, and pass the data to fosr_cli.rewire"
_VIA_GRAPHML = "convert it to GraphML first"
_VIA_NPZ = "save the edges with numpy.savez(path, edges=...), or the matrix with scipy.sparse.save_npz"
_UNPACK = "unpack it first"
_NO_GRAPH = "it holds no graph"

# What each is called, how it starts, and the way in.
_BINARY = (
    ("a Parquet file", rb"PAR1\x15", _VIA_FRAME),
    ("an Arrow or Feather file", rb"ARROW1\0|FEA1\0", _VIA_FRAME),
    ("an SQLite database", rb"SQLite format 3\0", _VIA_FRAME),
    ("an Excel workbook", rb"\xd0\xcf\x11\xe0", "save the sheet as CSV"),
    ("a PyTorch file", rb"\x80\x02\x8a\x0a\x6c\xfc", _VIA_TORCH),
    ("a Python pickle", rb"\x80[\x02-\x05]", "load it in Python, and pass the graph to fosr_cli.rewire"),
    ("a single NumPy array (.npy)", rb"\x93NUMPY", _VIA_NPZ),
    ("a MATLAB file", rb"MATLAB [0-9.]+ MAT-file", _VIA_NPZ),
    ("an HDF5 file", rb"\x89HDF\r\n", _VIA_NPZ),
    ("an R data file", rb"(RD[XA][23]\n)?X\n\0", "save the edges as CSV"),
    ("a graph-tool file", "⛾ gt".encode(), _VIA_GRAPHML),
    ("a tar archive", rb"(?s).{257}ustar[\0 ]", _UNPACK),
    ("a 7z or RAR archive", rb"7z\xbc\xaf|Rar!\x1a", _UNPACK),
    ("compressed with LZ4", rb"\x04\x22\x4d\x18", _UNPACK),
    ("a PDF file", rb"%PDF-[0-9]", _NO_GRAPH),
    ("a picture", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", _NO_GRAPH),
)
_ZIPPED = (
    ("a PyTorch file", r".*/data\.pkl", _VIA_TORCH),
    ("a spreadsheet", r"xl/workbook\.\w+|content\.xml", "save the sheet as CSV"),
)
_TEXT = {
    "Pajek": r"(?im)^\*(vertices|network)\b",
    "GML": r"(?m)^\s*graph\s*\[",
    "DOT": r"(?m)^\s*(strict\s+)?(di)?graph\b[^\n]*\{\s*$",
    "JSON": r'\A(\{\s*"[^"\n]*"\s*:|\[\s*[\[{])',
    "DIMACS": r"(?m)\A(c\b.*\n|\s)*p [a-z]+ \d+ \d+\s*\n(c\b.*\n|\s)*[aen] \d",
    "GDF": r"\Anodedef>",
    "UCINET DL": r"(?i)\Adl[\s,]+n\s*=",
    "LEDA": r"(?m)^LEDA\.GRAPH",
    "Tulip": r'\A\(tlp "',
    "TGF": r"\A(\d+ [^\W\d].*\n)+#\s*\n\d+ \d",
    "graph6": r"\A>>(graph|sparse|digraph)6<<",
}
# An output with such a suffix would be taken for what it is not.
SUFFIXES = frozenset(
    [
        ".parquet",
        ".pq",
        ".feather",
        ".arrow",
        ".orc",
        ".avro",
        ".db",
        ".sqlite",
        ".sqlite3",
        ".xls",
        ".xlsx",
        ".ods",
        ".pt",
        ".pth",
        ".safetensors",
        ".pkl",
        ".pickle",
        ".gpickle",
        ".joblib",
        ".npy",
        ".mat",
        ".h5",
        ".hdf5",
        ".h5ad",
        ".rds",
        ".rda",
        ".rdata",
        ".gt",
        ".gml",
        ".gexf",
        ".gdf",
        ".gxl",
        ".xgmml",
        ".dot",
        ".gv",
        ".net",
        ".paj",
        ".sif",
        ".graph",
        ".metis",
        ".dimacs",
        ".gr",
        ".adjlist",
        ".lgl",
        ".leda",
        ".tlp",
        ".tgf",
        ".dl",
        ".g6",
        ".s6",
        ".json",
        ".jsonl",
        ".ndjson",
        ".cyjs",
        ".yaml",
        ".yml",
        ".nt",
        ".ttl",
        ".rdf",
        ".html",
        ".pdf",
        ".png",
        ".svg",
        ".jpg",
        ".jpeg",
        ".tar",
        ".tgz",
        ".7z",
        ".rar",
    ]
)
COMPRESSIONS = frozenset([".zst", ".zstd", ".lz4", ".lz", ".lzma", ".br", ".z", ".snappy"])

# Text holds next to none of these bytes, and random or packed data about one in ten.
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def refuse_known_binary(head: bytes) -> None:
    for name, start, advice in _BINARY:
        if re.match(start, head):
            raise DataError(f"this is {name}, which fosr does not read; {advice}")


def is_binary(head: bytes) -> bool:
    """Whether bytes that failed to decode are no text in another encoding either."""
    # In UTF-16 the control bytes, mostly zeros, keep to every other place.
    return all(len(_CONTROL.findall(half)) > len(half) / 50 for half in (head[::2], head[1::2]))


def refuse_known_archive(archive: zipfile.ZipFile) -> None:
    for name, member, advice in _ZIPPED:
        if any(re.fullmatch(member, path) for path in archive.namelist()):
            raise DataError(f"this is {name}, which fosr does not read; {advice}")


def refuse_known_text(head: str) -> None:
    for name, pattern in _TEXT.items():
        if re.search(pattern, head):
            raise DataError(f"this looks like {name}, which fosr does not read; {_VIA_GRAPHML}")


def refuse_part_of_dataset(path: Path) -> None:
    """Refuse the edge file of a dataset, which on its own would run all the graphs together."""
    folder = path.absolute().parent
    if path.name in ("edge.csv", "edge.csv.gz") and any(folder.glob("num-node-list.csv*")):
        whole = folder.parent if folder.name == "raw" else folder
        raise DataError(f"this is one file of an OGB dataset; pass its folder, {whole}")
    if path.name.endswith("_A.txt") and (folder / f"{path.name[:-6]}_graph_indicator.txt").exists():
        raise DataError(f"this is one file of a TU dataset; pass its folder, {folder}")
