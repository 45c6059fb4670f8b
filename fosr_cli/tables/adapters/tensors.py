"""Between NumPy and torch. Only a table that was given a tensor imports torch."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fosr_cli.core.arrays import Array

if TYPE_CHECKING:
    import torch


def is_tensor(values: object) -> bool:
    return hasattr(values, "is_floating_point")


def device_of(values: Any) -> "torch.device | None":
    return values.device if is_tensor(values) else None


def as_array(values: Any) -> Array:
    """Return a tensor or an array as a dense NumPy array, which may share its memory."""
    if not is_tensor(values):
        return np.asarray(values)
    import torch

    if values.layout != torch.strided:
        values = values.to_dense()
    if values.dtype == torch.bfloat16:  # NumPy has no such type.
        values = values.float()
    return values.numpy(force=True)


def on_device(array: Array, device: "torch.device | None") -> Any:
    """Return an array as a tensor on a device, or with None as it is."""
    if device is None:
        return array
    import torch

    # torch takes neither read-only memory nor negative strides.
    fit = array.flags.writeable and array.flags.c_contiguous and min(array.strides, default=0) >= 0
    return torch.from_numpy(array if fit else array.copy()).to(device)


def entries_of(matrix: "torch.Tensor") -> tuple["torch.Tensor", "torch.Tensor"]:
    """Return the (2, count) positions and the values of a matrix in any layout, row by row."""
    entries = matrix.detach().to_sparse_coo().coalesce()
    return entries.indices(), entries.values()


def matrix_like(model: "torch.Tensor", positions: "torch.Tensor", values: "torch.Tensor") -> "torch.Tensor":
    """Return a matrix with these entries, in the shape and layout of another."""
    import torch

    matrix = torch.sparse_coo_tensor(positions, values, model.shape, check_invariants=False).coalesce()
    if model.layout == torch.strided:
        return matrix.to_dense()
    in_blocks = model.layout in (torch.sparse_bsr, torch.sparse_bsc)
    return matrix.to_sparse(layout=model.layout, blocksize=model.values().shape[1:3] if in_blocks else None)
