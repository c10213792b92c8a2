"""Matrices with a regular form, and those made of others. What SciPy gives as DIA is CSR."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import gpuarray as xp
from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import integers
from gpuarray._support.host import first_device
from gpuarray._support.types import DeviceLike, DTypeLike, Ints

from ._arguments import checked_shape
from ._base import as_sparse, issparse, wrap
from ._classes import csr_matrix


def _named(dtype: DTypeLike, device: DeviceLike) -> np.dtype[Any]:
    """Python's `float` is the device's default."""
    return _core.inferred(float, device) if dtype is float or dtype is None else np.dtype(dtype)


def eye_array(
    m: int,
    n: int | None = None,
    *,
    k: int = 0,
    dtype: DTypeLike = float,
    format: str | None = None,
    device: DeviceLike = None,
) -> Any:
    """A sparse array with ones on the diagonal `k` places above the main one."""
    shape = checked_shape((m, m if n is None else n))
    return wrap(_core.sparse_eye(device, shape, k, _named(dtype, device)), True).asformat(format)


def eye(
    m: int,
    n: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    format: str | None = None,
    *,
    device: DeviceLike = None,
) -> Any:
    """`eye_array` as a matrix."""
    return csr_matrix(eye_array(m, n, k=k, dtype=dtype, device=device)).asformat(format)


def identity(
    n: int, dtype: DTypeLike = float, format: str | None = None, *, device: DeviceLike = None
) -> Any:
    """The identity matrix."""
    return eye(n, n, 0, dtype, format, device=device)


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Ints = 0,
    shape: Sequence[int] | None = None,
    format: str | None = None,
    dtype: DTypeLike = float,
    device: DeviceLike = None,
) -> Any:
    """A sparse array with these diagonals, each so far above the main one. A number fills its own.

    As in SciPy, integers become floats unless `dtype` is given, or is None to keep theirs.
    """
    place = first_device([diagonals]) if device is None else device
    is_single = np.ndim(offsets) == 0  # type: ignore[arg-type]
    given = [diagonals] if is_single else list(diagonals)
    vectors = [xp.atleast_1d(xp.asarray(values, device=place)) for values in given]
    if len(vectors) != len(ks := integers(offsets)) or any(it.ndim > 1 for it in vectors) or not ks:
        raise ValueError("diags: needs as many diagonals as offsets, and at least one")
    own = np.result_type(*(vector.dtype for vector in vectors))
    if dtype is None or (dtype is float and own.kind in "fc"):
        dtype = own
    shape = (vectors[0].size + abs(ks[0]),) * 2 if shape is None else checked_shape(shape)
    cast = [vector.astype(_named(dtype, place)) for vector in vectors]
    return wrap(_core.sparse_diags(list(zip(ks, cast, strict=True)), shape), True).asformat(format)


def diags(
    diagonals: Any,
    offsets: Ints = 0,
    shape: Sequence[int] | None = None,
    format: str | None = None,
    dtype: DTypeLike = float,
    *,
    device: DeviceLike = None,
) -> Any:
    """`diags_array` as a matrix."""
    array = diags_array(diagonals, offsets=offsets, shape=shape, dtype=dtype, device=device)
    return csr_matrix(array).asformat(format)


def _operands(values: Sequence[Any]) -> tuple[list[Any], bool]:
    """Sparse objects on one device, and whether any is an array."""
    devices = (value.device for value in values if issparse(value) or isinstance(value, Array))
    device = next(devices, None)
    operands = [as_sparse(value, device) for value in values]
    return operands, any(operand._is_array for operand in operands)


def kron(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker product, as COO by default. It is an array if either operand is."""
    (a, b), is_array = _operands([A, B])
    product = _core.sparse_kron(a._storage, b._storage)
    return wrap(product, is_array, a.ndim == b.ndim == 1).asformat(format)


def kronsum(A: Any, B: Any, format: str | None = None) -> Any:
    """`kron(I, A) + kron(B, I)` for square matrices, as CSR by default."""
    (a, b), _ = _operands([A, B])
    if any(it.shape != it.shape[:1] * 2 for it in (a, b)):
        raise ValueError(f"kronsum: needs square matrices, not {a.shape} and {b.shape}")
    dtype = np.result_type(a.dtype, b.dtype)
    like_a, like_b = (identity(it.shape[0], dtype, device=a.device) for it in (a, b))
    total = kron(like_b, a) + kron(b, like_a)
    return wrap(total._storage, a._is_array or b._is_array).asformat(format)


def _stack(blocks: Sequence[Any], axis: int, format: str | None, dtype: DTypeLike) -> Any:
    operands, is_array = _operands(list(blocks))
    joined = wrap(_core.sparse_concat([it._storage for it in operands], axis), is_array)
    formats = {operand.format for operand in operands}
    joined = joined.asformat(format or (formats.pop() if len(formats) == 1 else "coo"))
    return joined if dtype is None else joined.astype(dtype, copy=False)


def vstack(blocks: Sequence[Any], format: str | None = None, dtype: DTypeLike = None) -> Any:
    """The blocks one below another, in their common format or as COO."""
    return _stack(blocks, 0, format, dtype)


def hstack(blocks: Sequence[Any], format: str | None = None, dtype: DTypeLike = None) -> Any:
    """The blocks side by side, in their common format or as COO."""
    return _stack(blocks, 1, format, dtype)
