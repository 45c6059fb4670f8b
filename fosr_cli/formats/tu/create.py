"""Write another format's graphs as a new TU dataset."""

from fosr_cli.core.arrays import Array, owners
from fosr_cli.formats.conversion import Conversion, both_directions, in_index_order
from fosr_cli.formats.folders.document import dataset_name, file_stem
from fosr_cli.formats.folders.writing import lines, write_member
from fosr_cli.formats.staging import Sink
from fosr_cli.formats.tu.files import SEPARATOR, folder_in
from fosr_cli.tables.patch import unique


def create(conversion: Conversion, sink: Sink) -> None:
    document = conversion.document
    order, ids = in_index_order(conversion)
    rows, ends = both_directions(conversion)
    columns = {
        "edge": {name: values[rows] for name, values in conversion.edge_arrays("edge_relations").items()},
        "node": {name: values[order] for name, values in conversion.node_arrays().items()},
        "graph": conversion.graph_arrays(),
    }
    parts = {"A": ends + 1, "graph_indicator": owners(document.ptr) + 1}
    for domain, own in columns.items():
        numeric = conversion.only_numbers(domain, own)
        named = {f"{domain}_{file_stem(name.removeprefix(f'{domain}_'))}": values for name, values in numeric.items()}
        for part, values in named.items():
            parts[unique(_usual_name(part, named), parts)] = values
    if relation := conversion.relation_name("edge_relations"):
        # PyTorch Geometric reads edge labels, and no file of relations.
        parts.setdefault("edge_labels", columns["edge"][relation])
    if ids is not None:
        conversion.leave("node ids")
    prefix = dataset_name(document)
    folder = folder_in(sink, prefix, {f"{prefix}_{part}.txt" for part in parts})
    with sink.members() as members:
        for part, values in parts.items():
            write_member(members, f"{folder}{prefix}_{part}.txt", lines(values, SEPARATOR))


def _usual_name(part: str, parts: dict[str, Array]) -> str:
    """Return the name under which PyTorch Geometric finds a column, unless another column has that place."""
    if part == "node_x" and "node_labels" in parts:  # Its features would hold the labels twice.
        return part
    of_graphs = "graph_attributes" if parts[part].dtype.kind == "f" else "graph_labels"
    usual = {"node_x": "node_attributes", "graph_y": of_graphs, "edge_attr": "edge_attributes"}.get(part, part)
    return part if usual in parts else usual
