"""SciPy's `.npz` files of sparse arrays and matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

import gpuarray as xp
from gpuarray._support.types import DeviceLike

from ._arguments import Shape, checked_shape
from ._base import CLASSES, as_sparse
from ._classes import coo_array, csr_array


def save_npz(file: Any, matrix: Any, compressed: bool = True) -> None:
    """Writes a file in SciPy's format. A path gets `.npz`, and is written atomically."""
    matrix = as_sparse(matrix)
    data, *indices = matrix._parts()
    members: dict[str, Any]
    if matrix.format != "coo":
        members = {"indices": indices[0], "indptr": indices[1]}
    elif matrix.ndim == 2:
        members = {"row": indices[0][0], "col": indices[0][1]}
    else:
        members = {"coords": xp.stack(indices[0])}
    members |= {"format": matrix.format.encode(), "shape": np.array(matrix.shape), "data": data}
    if matrix._is_array:
        members["_is_array"] = True
    (xp.savez_compressed if compressed else xp.savez)(file, **members)


def load_npz(file: Any, *, device: DeviceLike = None) -> Any:
    """The sparse array or matrix in a file of ours or SciPy's. DIA and BSR become CSR.

    The indices are checked.
    """
    saved = xp.load(file, device=device)
    if isinstance(saved, xp.ndarray):
        raise ValueError(f"load_npz: {file} holds one dense array; read it with load")
    with saved:
        try:
            return _matrix(saved)
        except KeyError as error:
            message = f"load_npz: {file} does not hold a sparse array or matrix: {error.args[0]}"
            raise ValueError(message) from None


def _matrix(saved: Any) -> Any:
    format, is_array = saved["format"].item(), bool(saved.get("_is_array", False))
    format = format.decode("ascii") if isinstance(format, bytes) else format
    shape, data = checked_shape(saved["shape"].tolist()), saved["data"]
    parts: Any
    if format in ("csr", "csc"):
        parts = data, saved["indices"], saved["indptr"]
    elif format == "coo":
        parts = data, saved["coords"] if "coords" in saved else (saved["row"], saved["col"])
    elif format == "dia":
        format, parts = "csr", _from_diagonals(data, saved["offsets"], shape)
    elif format == "bsr":
        format, parts = "csr", _from_blocks(data, saved["indices"], saved["indptr"], shape)
    else:
        raise ValueError(f"load_npz: unknown format {format!r}")
    return CLASSES[format, is_array](parts, shape)


def _from_diagonals(data: Any, offsets: Any, shape: Shape) -> Any:
    if len(shape) != 2 or data.ndim != 2 or offsets.shape != data.shape[:1]:
        raise ValueError(f"load_npz: DIA data {data.shape} does not fit offsets {offsets.shape}")
    data = data[:, : shape[1]]
    columns = xp.broadcast_to(xp.arange(data.shape[1], device=data.device), data.shape)
    rows = columns - offsets[:, None]
    kept = (rows >= 0) & (rows < shape[0]) & (data != 0)
    return _narrow(data[kept], rows[kept], columns[kept], shape)


def _from_blocks(data: Any, indices: Any, indptr: Any, shape: Shape) -> Any:
    if (
        len(shape) != 2
        or data.ndim != 3
        or 0 in data.shape[1:]
        or np.mod(shape, data.shape[1:]).any()
    ):
        raise ValueError(f"load_npz: BSR data {data.shape} does not fit the shape {shape}")
    count, height, width = data.shape
    marks = xp.ones(count, bool, device=data.device)
    blocks = csr_array((marks, indices, indptr), (shape[0] // height, shape[1] // width)).tocoo()
    block, down, across = xp.indices((blocks.nnz, height, width), device=data.device).reshape(3, -1)
    top, left = (along.astype(np.int64)[block] for along in blocks.coords)
    return _narrow(data[: blocks.nnz].ravel(), top * height + down, left * width + across, shape)


def _narrow(data: Any, rows: Any, columns: Any, shape: Shape) -> Any:
    dtype = np.int32 if max(shape) < 2**31 else np.int64
    return coo_array((data, (rows.astype(dtype), columns.astype(dtype))), shape)
