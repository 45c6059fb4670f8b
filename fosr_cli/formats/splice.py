"""Change a text at byte offsets and leave every other byte as it is."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.formats.document import spell

# The bytes handled at once, which bounds the memory.
WINDOW = 1 << 19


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
        each = np.broadcast_to(np.asarray(texts, object), len(starts))
        self._changes.append((np.asarray(starts, np.int32), np.asarray(stops, np.int32), each))

    def chunks(self) -> Iterator[bytes]:
        changes, resume = [_in_order(*change) for change in self._changes], 0
        edges = np.arange(0, len(self._data) + WINDOW + 1, WINDOW).astype(np.int32)
        bounds = [np.searchsorted(starts, edges).tolist() for starts, _, _ in changes]
        for window in range(len(edges) - 1):
            parts = ([part[own[window] : own[window + 1]] for part in change] for change, own in zip(changes, bounds))
            starts, stops, texts = _in_order(*map(np.concatenate, zip(*parts)))
            if len(starts):
                yield self._spliced(resume, starts, stops, texts.tolist())
                resume = int(stops[-1])

    def _spliced(self, resume: int, starts: Array, stops: Array, texts: list[bytes]) -> bytes:
        kept, source = (np.diff(starts, prepend=resume), np.frombuffer(self._data, np.uint8)[resume : stops[-1]])
        if (stops > starts).any():
            kept[1:] -= (stops - starts)[:-1]
            source = source[_alternating(kept, stops - starts)]
        is_kept = _alternating(kept, np.fromiter(map(len, texts), np.int64, len(texts)))
        out = np.empty(len(is_kept), np.uint8)
        out[is_kept], out[~is_kept] = source, np.frombuffer(b"".join(texts), np.uint8)
        return out.tobytes()


def _in_order(starts: Array, stops: Array, texts: Array) -> tuple[Array, Array, Array]:
    if (starts[1:] > starts[:-1]).all():
        return starts, stops, texts
    order = np.argsort(starts.astype(np.int64) + stops, kind="stable")
    return starts[order], stops[order], texts[order]


def _alternating(true_runs: Array, false_runs: Array) -> Array:
    return np.repeat(np.tile((True, False), len(true_runs)), np.column_stack((true_runs, false_runs)).ravel())


def per_row(values: Array, render: Callable[..., str]) -> Array:
    """Return `render(text of the value)` as bytes for each row, rendering each distinct value once."""
    if len(values) and values.min() == values.max():
        return np.broadcast_to(np.array(render(spell(values[:1])[0]).encode(), object), len(values))
    distinct, which = np.unique(values, return_inverse=True)
    return np.array([render(text).encode() for text in spell(distinct)], object)[which]
