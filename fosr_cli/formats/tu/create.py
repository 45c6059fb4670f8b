"""Write another format's graphs as a new TU dataset."""

import re
from pathlib import Path

from fosr_cli.core.arrays import owners
from fosr_cli.formats.conversion import Conversion, both_directions, in_index_order
from fosr_cli.formats.staging import Sink
from fosr_cli.formats.tu.files import folder_in, lines
from fosr_cli.tables.patch import unique


def create(conversion: Conversion, sink: Sink) -> None:
    document = conversion.document
    prefix = re.sub(r"[^\w-]", "", Path(document.name).name.split(".")[0]) or "graphs"
    order, ids = in_index_order(conversion)
    rows, ends = both_directions(conversion)
    edge_columns = conversion.edge_columns("edge_relations", "edge_weight", "edge_")
    columns = {
        "edge": {name: values[rows] for name, values in edge_columns.items()},
        "node": {name: document.node_column(name)[order] for name in document.node_names},
        "graph": document.graph_columns(),
    }
    tables = {"A": ends + 1, "graph_indicator": owners(document.ptr) + 1}
    usual = {"node_x": "node_attributes", "graph_y": "graph_labels", "edge_attr": "edge_attributes"}
    for domain, own in columns.items():
        named = {f"{domain}_" + re.sub(r"[^\w-]", "_", name.removeprefix(f"{domain}_")): name for name in own}
        conversion.leave(
            f"{domain} attributes that are text or have gaps",
            (name for name in own if own[name].dtype.kind not in "biuf"),
        )
        for part, name in named.items():
            alias = "graph_attributes" if part == "graph_y" and own[name].dtype.kind == "f" else usual.get(part, part)
            if own[name].dtype.kind in "biuf":
                taken = alias in named or (part == "node_x" and "node_labels" in named)
                tables[unique(part if taken else alias, tables)] = own[name]
    if ids is not None:
        conversion.leave("node ids")
    folder = folder_in(sink, prefix, {f"{prefix}_{part}.txt" for part in tables})
    with sink.members() as members:
        for part, values in tables.items():
            with members.open(f"{folder}{prefix}_{part}.txt") as stream:
                stream.writelines(lines(values))
