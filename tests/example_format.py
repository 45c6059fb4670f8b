"""Arrows: one `a -> b` a line, with the relation in brackets after it."""

import re

import numpy as np

from fosr_cli.errors import DataError
from fosr_cli.formats.document import Document
from fosr_cli.formats.format import Format

LINE = re.compile(r"(\w+) -> (\w+)(?: \[(\d+)\])?")


class Arrows(Document):
    edge_names = ("relation",)

    def __init__(self, source):
        rows = [LINE.fullmatch(line) for line in source.text().data.decode().splitlines()]
        if None in rows:
            raise DataError(f"line {rows.index(None) + 1}: expected `a -> b`")
        self.ids, ends = np.unique([row.group(1, 2) for row in rows], return_inverse=True)
        self.ends, self.ptr = ends.reshape(-1, 2), np.array([0, len(self.ids)])
        self.relations = np.array([int(row[3] or 0) for row in rows])

    def labels(self, nodes):
        return self.ids[nodes].tolist()

    def edge_column(self, name):
        return self.relations

    def write(self, patch, sink):
        sink.write(lines(self.ids[patch.ends(self.ends)], patch.extend("relation", self.relations)))


def create(conversion, sink):
    columns = conversion.edge_columns("relation", "weight")
    relations = columns.pop("relation", np.zeros(len(conversion.ends), int))
    conversion.leave("edge attributes", columns)
    conversion.leave("node attributes", conversion.node_columns())
    sink.write(lines(np.array(conversion.ids())[conversion.ends], relations))


def lines(pairs, relations):
    for (source, target), relation in zip(pairs, relations):
        yield f"{source} -> {target}{f' [{relation}]' if relation else ''}\n".encode()


def recognises(source):
    return not source.is_folder and bool(LINE.match(source.head))


FORMAT = Format("arrows", (".arrows",), recognises, Arrows, create)
