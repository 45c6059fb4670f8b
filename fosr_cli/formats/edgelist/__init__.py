"""Edge lists: delimited text with one edge a row."""

from fosr_cli.formats.edgelist.create import check, create
from fosr_cli.formats.edgelist.document import EdgeList
from fosr_cli.formats.format import Format

FORMAT = Format(
    "edgelist",
    (".txt", ".csv", ".tsv", ".edges", ".edgelist", ".el", ".ncol"),
    lambda source: True,
    EdgeList,
    create,
    check,
    options=("delimiter", "header", "comments", "columns", "bipartite", "encoding", "num_nodes"),
)
