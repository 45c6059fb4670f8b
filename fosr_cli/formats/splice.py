"""Change a text at byte offsets and leave every other byte as it is."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from fosr_cli.arrays import Array
from fosr_cli.formats.document import spell

BLOCK = 32_768


class Splicer:
    """Collects replacements, which must not overlap. Those at one offset apply in the order given."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._changes: list[tuple[Array, Array, Array]] = []
        self.insert(len(data), b"")

    def insert(self, offset: int, text: bytes) -> None:
        self.replace([offset], [offset], [text])

    def replace(self, starts: Sequence[int] | Array, stops: Sequence[int] | Array, texts: object) -> None:
        """`texts` is one bytes object for all spans, or one for each."""
        each = np.empty(len(starts), object)
        each[:] = np.asarray(texts, object)
        self._changes.append((np.asarray(starts, np.int64), np.asarray(stops, np.int64), each))

    def chunks(self) -> Iterator[bytes]:
        starts, stops, texts = map(np.concatenate, zip(*self._changes))
        order = np.argsort(starts + stops, kind="stable")
        resumes, starts, texts, data = np.append(0, stops[order]), starts[order], texts[order], self._data
        for first in range(0, len(order), BLOCK):
            block = slice(first, first + BLOCK)
            kept = [
                data[resume:start] for resume, start in zip(resumes[block].tolist(), starts[block].tolist())
            ]
            yield b"".join(chain.from_iterable(zip(kept, texts[block].tolist())))


def per_row(values: Array, render: Callable[..., str]) -> Array:
    """Return `render(text of the value)` as bytes for each row, rendering each distinct value once."""
    if len(values) and values.min() == values.max():
        distinct, which = values[:1], np.zeros(len(values), np.intp)
    else:
        distinct, which = np.unique(values, return_inverse=True)
    return np.array([render(text).encode() for text in spell(distinct)], object)[which]
