"""Results for scripts: JSON lines and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any


def json_lines(records: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    for record in records:
        # JSON has no infinity, so a parameter such as --tau inf is spelled out.
        plain = {key: "inf" if value == float("inf") else value for key, value in record.items()}
        yield json.dumps(plain, allow_nan=False).encode() + b"\n"


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    """An id that a spreadsheet would run as a formula gets the apostrophe that marks text."""
    from fosr_cli.formats.edgelist.create import FORMULA

    guarded = ([f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row] for row in rows)
    block: list[Any] = [header]
    while block:
        buffer = io.StringIO()
        csv.writer(buffer).writerows(block)
        yield buffer.getvalue().encode(errors="backslashreplace")
        block = list(islice(guarded, 10_000))
