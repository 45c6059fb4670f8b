"""Find what a GNN learns from among a table's columns, by the names that they commonly have."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError

# Each in order of preference, and without a prefix such as `node_`.
FEATURE_NAMES = ("x", "features", "feat", "attr", "attr_matrix")
TARGET_NAMES = ("y", "labels", "label", "class", "target", "targets")
# In a dataset of several graphs, these are kinds of node, such as atoms, and so an input.
KIND_NAMES = ("labels", "label")
_PARTS = {"train": 0, "training": 0, "val": 1, "valid": 1, "validation": 1, "test": 2}
_SPLIT = re.compile(rf"(?:(?:mask|idx)_)?({'|'.join(_PARTS)})(?:_(?:masks?|idx|index|indices))?")


class Columns(Mapping[str, Array]):
    """Columns by their plain names, so that `node_Labels` is `labels`. Each is loaded when asked for."""

    def __init__(self, names: Iterable[str], load: Callable[[str], Array]) -> None:
        self._load = load
        self.own_names: dict[str, str] = {}
        for name in sorted(names, key=lambda name: name != plain_name(name)):
            self.own_names.setdefault(plain_name(name), name)

    def __getitem__(self, name: str) -> Array:
        return self._load(self.own_names[name])

    def __contains__(self, name: object) -> bool:
        return name in self.own_names

    def __iter__(self) -> Iterator[str]:
        return iter(self.own_names)

    def __len__(self) -> int:
        return len(self.own_names)

    def without(self, names: Iterable[str | None]) -> "Columns":
        dropped = set(names)
        return Columns((own for name, own in self.own_names.items() if name not in dropped), self._load)


def plain_name(name: str) -> str:
    return re.sub("^((node|edge|graph)_)+", "", name.strip().lower())


def is_split(name: str) -> bool:
    """Whether an array says which items are for training, validation or testing."""
    name = plain_name(name)
    return name not in _PARTS and bool(_SPLIT.fullmatch(name))


def numeric(column: Array) -> Array | None:
    """Return a column as numbers, or None. Gaps become NaN, and text such as `6 0 2` a row."""
    if column.dtype.kind in "biuf":
        return column
    if column.dtype.kind not in "OU" or not column.size:
        return None
    items = column.tolist()
    if column.ndim == 1 and set(map(type, items)) == {str}:
        return _from_text(items)
    try:
        values = np.array([np.nan if item is None else item for item in items])
    except ValueError:
        return None
    return values if values.dtype.kind in "biuf" else None


def _from_text(texts: list[str]) -> Array | None:
    if not all(map(str.strip, texts)):
        return None
    spelled = [text.replace("True", "1").replace("False", "0") for text in texts]
    for kind in (np.int64, np.float64):
        try:
            rows: Array = np.loadtxt(spelled, kind, comments=None, ndmin=2)
        except ValueError:
            continue
        return rows[:, 0] if rows.shape[1] == 1 else rows
    return None


def as_matrix(column: Array) -> Array:
    return column.reshape(len(column), int(np.prod(column.shape[1:])))


def named_features(columns: Columns, one_hot: bool) -> Array | None:
    """Return the column that is named as features, else attributes and then labels, as in a TU dataset.

    Labels become one-hot if asked, and wherever they stand beside attributes.
    """
    for name in FEATURE_NAMES:
        if name in columns and (values := numeric(columns[name])) is not None:
            return as_matrix(values)
    attributes, labels = (numeric(columns[name]) if name in columns else None for name in ("attributes", "labels"))
    parts = [] if attributes is None else [as_matrix(attributes)]
    if labels is None:
        return parts[0] if parts else None
    if not parts and not one_hot:
        return as_matrix(labels)
    return np.concatenate([*parts, *map(_one_hot, as_matrix(labels).T)], axis=1, dtype=np.float32)


def _one_hot(labels: Array) -> Array:
    if labels.dtype.kind not in "iu" or not len(labels):
        return labels[:, None]
    kinds = range(int(labels.min()), int(labels.max()) + 1)
    if kinds.stop - kinds.start > min(limits.MAX_COLUMNS, limits.MAX_FEATURE_VALUES // len(labels)):
        return labels[:, None]  # So many values are no categories.
    return labels[:, None] == np.array(kinds)


def all_numbers(columns: Columns) -> Array | None:
    """Return every column of plain numbers side by side, but for ids and splits."""
    inputs = (columns[name] for name in columns if not is_split(name) and name not in ("id", "ids", "split"))
    parts = [as_matrix(values) for values in inputs if values.dtype.kind in "biuf"]
    return np.concatenate(parts, axis=1) if parts else None


def target_name(columns: Columns) -> str | None:
    return next((name for name in TARGET_NAMES if name in columns and not _is_captions(columns[name])), None)


def _is_captions(column: Array) -> bool:
    """Drawing programs put each item's caption in `label`, and no two are alike."""
    if column.dtype.kind not in "OUS" or column.ndim != 1 or len(column) < 2:
        return False
    items = column.tolist()
    values = numeric(column)
    are_measurements = values is not None and (values.ndim > 1 or values.dtype.kind == "f")
    return (
        not are_measurements and all(isinstance(item, str | bytes) for item in items) and len(set(items)) == len(items)
    )


def as_targets(column: Array) -> Array:
    """Return numbers as they are, and named classes counted from 0 in alphabetical order. A gap is NaN."""
    values = numeric(column)
    if values is not None:
        return values
    texts = np.array(["" if item is None else str(item) for item in column.ravel().tolist()]).reshape(column.shape)
    gaps = texts == ""
    classes = np.unique(texts, return_inverse=True)[1].reshape(texts.shape)
    return np.where(gaps, np.nan, classes - 1) if gaps.any() else classes


def no_label_marker(classes: Array) -> int | None:
    """Return the number that stands for no label, if there is one.

    That is the only negative value beside classes that count from 0, such as -1 or torch's -100. In -1 and 1, -1 is a
    class.
    """
    negative = np.unique(classes[classes < 0])
    counts_from_zero = (classes == 0).any() and (classes > 0).any()
    return int(negative[0]) if counts_from_zero and len(negative) == 1 else None


def find_splits(arrays: Columns, count: int) -> list[tuple[Array, ...]]:
    """Return each split's training, validation and test indices among `count` items.

    They may be masks or indices, for one split or several, or a column `split` that names each item's part.
    """
    parts: dict[int, list[Array]] = {}
    for name in filter(is_split, arrays):
        part = next(_PARTS[word] for word in name.split("_") if word in _PARTS)
        parts.setdefault(part, _index_sets(arrays.own_names[name], arrays[name], count))
    if not parts and "split" in arrays and arrays["split"].shape == (count,):
        named = np.array([_PARTS.get(str(word).lower(), -1) for word in arrays["split"].tolist()])
        parts = {part: [np.flatnonzero(named == part)] for part in range(3) if part in named}
    if 0 not in parts:
        return []
    sizes = {len(sets) for sets in parts.values()}
    if len(sizes - {1}) > 1 or 0 in sizes:
        raise DataError(f"the training, validation and test arrays hold {' and '.join(map(str, sorted(sizes)))} splits")
    # One test set may serve every split, and a part that is missing is empty.
    each = [parts.get(part, [np.empty(0, np.int64)]) for part in range(3)]
    return [tuple(sets[index % len(sets)] for sets in each) for index in range(max(sizes))]


def _index_sets(name: str, column: Array, count: int) -> list[Array]:
    values = numeric(column)
    if values is None or values.ndim not in (1, 2):
        raise DataError(f"{name} must be a mask or a list of indices")
    rows = np.atleast_2d(values)
    if "mask" not in name.lower() and values.dtype != bool:
        return [checked_indices(name, row, count) for row in (rows.T if rows.shape[1] == 1 else rows)]
    if count not in rows.shape:
        raise DataError(f"{name} has the shape {values.shape}, which does not fit {count:,} items")
    # PyTorch Geometric gives each split a column, and arrays named `masks` give it a row.
    by_column = rows.shape[1] != count or (len(rows) == count and not name.endswith("s"))
    return [np.flatnonzero(mask > 0) for mask in (rows.T if by_column else rows)]


def checked_indices(name: str, values: Array, count: int) -> Array:
    if values.ndim != 1 or not ((values >= 0) & (values < count) & (values % 1 == 0)).all():
        raise DataError(f"{name} must list indices from 0 to {count - 1:,}")
    return values.astype(np.int64)
