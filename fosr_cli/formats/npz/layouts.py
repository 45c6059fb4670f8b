"""The ways an .npz stores a graph's edges. Each reads them as rows, and stores rows the same way."""

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array, arc_keys, offsets, owners, run_starts
from fosr_cli.errors import DataError
from fosr_cli.formats.npz.arrays import Arrays, widened


class Layout:
    description: str
    ends: Array
    num_nodes: int | None = None
    values: str | None = None  # The array of a matrix's values.
    own: set[str]  # The arrays that make up the structure.

    def store(self, ends: Array) -> tuple[dict[str, Array | None], Array | slice]:
        """Return the structure's arrays for these rows, and the order that the rows take in them."""
        raise NotImplementedError


class EdgeArray(Layout):
    def __init__(self, arrays: Arrays, name: str) -> None:
        self._name, self._dtype, self.own = name, arrays.headers[name].dtype, {name}
        values = arrays.integers(name, 2)
        if 2 not in values.shape:
            raise DataError(f"{name} has the shape {values.shape}, not (E, 2) or (2, E)")
        if values.min(initial=0) >= 0 and values.max(initial=0) < 2**31:
            values = values.astype(np.int32, copy=False)  # Half the memory.
        self._in_columns = len(values) == 2 and (values.shape[1] != 2 or name == "edge_index")
        self.ends = values.T if self._in_columns else values
        self.description = f"{name} {'(2, E)' if self._in_columns else '(E, 2)'}"

    def store(self, ends: Array) -> tuple[dict[str, Array | None], Array | slice]:
        values = widened(ends.T if self._in_columns else ends, self._dtype)
        return {self._name: np.ascontiguousarray(values)}, slice(None)


class SparseMatrix(Layout):
    """`scipy.sparse.save_npz`, or the same arrays behind a prefix such as `adj_`."""

    values: str

    def __init__(self, arrays: Arrays, prefix: str) -> None:
        self._arrays, self._prefix, self.values = arrays, prefix, f"{prefix}data"
        shape = arrays.integers(f"{prefix}shape").tolist()
        if len(shape) != 2 or shape[0] != shape[1] or shape[0] < 1:
            raise DataError(f"an adjacency matrix must be square with at least one node, not of shape {tuple(shape)}")
        self.num_nodes = size = shape[0]
        limits.check_size(size, limits.MAX_NODES, "nodes")
        kind = arrays.load(f"{prefix}format").tolist() if f"{prefix}format" in arrays else "csr"
        self._kind = kind.decode(errors="replace") if isinstance(kind, bytes) else str(kind)
        self.description = f"{self._kind.upper()} matrix" + (f" in {prefix}*" if prefix else "")
        parts = ("shape", "format", "_is_array", "indptr", "indices", "row", "col", "coords", "offsets")
        self.own = {prefix + part for part in parts if prefix + part in arrays}
        self.data = arrays.load(self.values)
        if self.data.dtype.kind not in "biuf":
            raise DataError(f"{self.values} must hold real numbers, not {self.data.dtype}")
        if self._kind in ("csr", "csc"):
            self.ends = self._major_first(_compressed(arrays, prefix, size))
        elif self._kind == "coo":
            self.ends = self._coordinates()
        else:
            self.ends, self.data = self._through_scipy(size)
        if self.data.shape != (len(self.ends),):
            raise DataError(f"{self.values} has the shape {self.data.shape} for {len(self.ends):,} entries")

    def _major_first(self, ends: Array) -> Array:
        return ends[:, ::-1] if self._kind == "csc" else ends

    def summed(self) -> Array:
        """Return the values as SciPy takes them: each repeated entry's sum on its first row, and 0 on the others."""
        keys = arc_keys(*self.ends.T)
        if (keys[1:] > keys[:-1]).all() or run_starts(np.sort(keys)).all():
            return self.data
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(run_starts(keys[order]))
        sums = np.zeros_like(self.data)
        sums[order[firsts]] = np.add.reduceat(self.data[order], firsts, dtype=self.data.dtype.type)
        return sums

    def _coordinates(self) -> Array:
        if f"{self._prefix}coords" in self._arrays:
            parts = list(self._arrays.integers(f"{self._prefix}coords", 2)[:3])
        else:
            parts = [self._arrays.integers(self._prefix + part) for part in ("row", "col")]
        if len(parts) != 2 or len(parts[0]) != len(parts[1]):
            raise DataError("the matrix needs one row and one column index for each entry")
        return np.array(parts).T

    def _through_scipy(self, size: int) -> tuple[Array, Array]:
        """Blocks and diagonals have no entry for each edge, so such a matrix becomes CSR."""
        from scipy import sparse

        parts = {"bsr": ("indices", "indptr"), "dia": ("offsets",)}.get(self._kind)
        if parts is None:
            raise DataError(f"the matrix format {self._kind!r} is unknown")
        indices = [self._arrays.integers(self._prefix + part) for part in parts]
        try:
            matrix = getattr(sparse, f"{self._kind}_array")((self.data, *indices), shape=(size, size))
            if self._kind == "bsr":
                matrix.check_format()
            matrix = matrix.tocoo()
        except (ValueError, ZeroDivisionError) as error:
            raise DataError(f"the matrix is inconsistent ({error})") from None
        matrix.eliminate_zeros()
        self.description += ", written as CSR"
        return np.array((matrix.row, matrix.col)).T, matrix.data

    def store(self, ends: Array) -> tuple[dict[str, Array | None], Array | slice]:
        order: Array | slice = slice(None)
        if self._kind == "coo":
            parts = (
                {"coords": ends.T} if f"{self._prefix}coords" in self.own else {"row": ends[:, 0], "col": ends[:, 1]}
            )
        else:
            major, minor = self._major_first(ends).T
            keys, old = arc_keys(major, minor), arc_keys(*self._major_first(self.ends).T)
            # Rows that were sorted stay sorted; others keep their order, with new entries last.
            order = np.argsort(keys if (old[1:] >= old[:-1]).all() else major, kind="stable")
            parts = {"indptr": offsets(np.bincount(major, minlength=self.num_nodes or 0)), "indices": minor[order]}
        headers, stored = self._arrays.headers, dict[str, Array | None]()
        for part, values in parts.items():
            name = self._prefix + part
            stored[name] = widened(values, headers[name].dtype if name in headers else np.dtype(np.int32))
        if self._kind in ("bsr", "dia"):
            stored |= {f"{self._prefix}format": np.array(b"csr"), f"{self._prefix}offsets": None}
        return stored, order


def _compressed(arrays: Arrays, prefix: str, size: int) -> Array:
    """Return the (major, minor) index of each entry of a CSR or CSC matrix."""
    indptr, indices = arrays.integers(f"{prefix}indptr"), arrays.integers(f"{prefix}indices")
    if len(indptr) != size + 1 or indptr[0] != 0 or indptr[-1] != len(indices) or (indptr[1:] < indptr[:-1]).any():
        raise DataError(f"{prefix}indptr must rise from 0 to {len(indices):,} in {size + 1:,} steps")
    return np.array((owners(indptr), indices)).T


def dense_rows(arrays: Arrays, prefix: str, num_rows: int) -> Array:
    """Return a CSR matrix of node features as a dense one."""
    (rows, columns), values = _compressed(arrays, prefix, num_rows).T, arrays.load(f"{prefix}data")
    width = max([int(columns.max(initial=0)) + 1, *arrays.integers(f"{prefix}shape").tolist()[1:]])
    limits.check_size(num_rows * width, limits.MAX_FEATURE_VALUES, "feature values")
    if values.shape != rows.shape or values.dtype.kind not in "biuf" or columns.min(initial=0) < 0:
        raise DataError(f"the arrays {prefix}* are no valid CSR matrix")
    matrix = np.zeros((num_rows, width), values.dtype)
    np.add.at(matrix, (rows, columns), values)
    return matrix


def find_layout(arrays: Arrays) -> Layout:
    prefixes = [
        prefix for prefix in ("", "adj_", "adj_matrix.") if {f"{prefix}data", f"{prefix}shape"} <= set(arrays.headers)
    ]
    names = [name for name in ("edge_index", "edges") if name in arrays]
    if len(prefixes) + len(names) > 1:
        found = " and ".join([*names, *(f"{prefix}data" for prefix in prefixes)])
        raise DataError(f"both {found} could be the graph; save only one of them")
    if prefixes or names:
        return SparseMatrix(arrays, prefixes[0]) if prefixes else EdgeArray(arrays, names[0])
    pickled = ", ".join(name for name, header in arrays.headers.items() if header.dtype.hasobject)
    found = (
        f"it has only pickled data ({pickled}), which is never loaded"
        if pickled
        else "it has " + ", ".join(arrays.headers)
    )
    raise DataError(f"no graph found: {found}. Use scipy.sparse.save_npz, or save an array named edge_index")
