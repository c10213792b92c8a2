"""What the constructors take, as storage. A vector is stored as a matrix with one row."""

from __future__ import annotations

import operator
import sys
from typing import Any, TypeAlias

import numpy as np

import gpuarray as xp
from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.host import first_device
from gpuarray._support.types import DeviceLike, DTypeLike

# The binding's `SparseStorage`, whose index arrays have been checked and never change.
Storage: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
FORMATS = ("csr", "csc", "coo")


def is_scipys(value: object) -> bool:
    """Whether it is one of SciPy's sparse objects, which needs SciPy to have been imported."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(value))


def checked_shape(shape: Any) -> Shape:
    extents = tuple(map(operator.index, shape))
    if len(extents) not in (1, 2) or min(extents) < 0:
        raise ValueError(f"a sparse shape has one or two extents, none negative, unlike {extents}")
    return extents


def as_matrix(shape: Shape) -> Shape:
    return (1, *shape)[-2:]


def index_array(indices: Any, device: DeviceLike) -> Array:
    """An empty list has no dtype of its own."""
    is_empty_list = isinstance(indices, list | tuple) and not indices
    return xp.asarray(indices, np.int64 if is_empty_list else None, device=device)


def _extent(indices: Array) -> int:
    if indices.size == 0:
        raise ValueError("cannot infer the shape from empty index arrays; give it")
    return max(int(indices.max()) + 1, 0)


def _empty(format: str, shape: Shape, dtype: DTypeLike, device: DeviceLike) -> Storage:
    data, none = xp.zeros(0, dtype, device=device), xp.zeros(0, np.int32, device=device)
    if format == "coo":
        return _core.sparse_from_parts(format, data, none, none, shape)
    indptr = xp.zeros(shape[format == "csc"] + 1, np.int32, device=device)
    return _core.sparse_from_parts(format, data, none, indptr, shape)


def _listed(data: Array, coords: Any, shape: Shape | None) -> tuple[Storage, Shape]:
    indices = [index_array(along, data.device) for along in coords]
    shape = checked_shape(map(_extent, indices)) if shape is None else shape
    if len(indices) != len(shape):
        raise ValueError(f"the shape {shape} needs {len(shape)} index arrays, not {len(indices)}")
    rows = indices[0] if len(shape) == 2 else xp.zeros_like(indices[0])
    return _core.sparse_from_parts("coo", data, rows, indices[-1], as_matrix(shape)), shape


def _compressed(format: str, data: Array, parts: Any, shape: Shape | None) -> tuple[Storage, Shape]:
    indices, indptr = (index_array(part, data.device) for part in parts)
    if shape is None:
        shape = (max(indptr.size - 1, 0), _extent(indices))[:: 1 if format == "csr" else -1]
    return _core.sparse_from_parts(format, data, indices, indptr, as_matrix(shape)), shape


def parse(
    format: str, value: Any, shape: Shape | None, dtype: DTypeLike, copy: bool, device: DeviceLike
) -> tuple[Storage, Shape]:
    """The storage for anything but one of our sparse objects, in any format, and its shape."""
    if is_scipys(value):
        theirs = value if value.format in FORMATS else value.asformat(format)
        parts = (theirs.coords,) if theirs.format == "coo" else (theirs.indices, theirs.indptr)
        own = checked_shape(theirs.shape)
        return parse(theirs.format, (theirs.data, *parts), own, dtype, False, device)
    if not isinstance(value, tuple):
        dense = xp.asarray(value, dtype, device=device)
        if dense.ndim > 2:
            raise ValueError(f"a sparse array has one or two axes, not {dense.ndim}")
        return _core.sparse_from_dense(xp.atleast_2d(dense)), dense.shape
    if all(isinstance(it, int | np.integer) or getattr(it, "ndim", 1) == 0 for it in value):
        own = checked_shape(value)
        return _empty(format, as_matrix(own), dtype, device), own
    if len(value) != 2 and (len(value) != 3 or format == "coo"):
        forms = "(data, (row, col))" + " or (data, indices, indptr)" * (format != "coo")
        raise (TypeError if format == "coo" else ValueError)(f"expected a shape or {forms}")
    place = first_device(value) if device is None else device
    data = xp.asarray(value[0], dtype, device=place, copy=True if copy else None)
    if len(value) == 2:
        return _listed(data, value[1], shape)
    return _compressed(format, data, value[1:], shape)
