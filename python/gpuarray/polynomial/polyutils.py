"""Helpers for series in any basis, like `numpy.polynomial.polyutils`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.polynomial import polyutils as _numpys

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import result_type
from gpuarray._numpy.functional.host import to_host
from gpuarray._support.arguments import operand, operands, with_rank_at_least
from gpuarray._support.types import ArrayLike

from ._bases import inexact
from ._host import on_host

__all__ = ["as_series", "getdomain", "mapdomain", "mapparms", "trimcoef", "trimseq"]


def trimseq(seq: Any) -> Any:
    """A view of a sequence without its trailing zeros, though the first element stays. It waits."""
    if not isinstance(seq, Array):
        return _numpys.trimseq(seq)
    if len(seq) <= 1 or seq[-1] != 0:
        return seq
    (places,) = _core.nonzero(seq)
    return seq[: int(places[-1]) + 1 if places.size else 1]


def as_series(alist: Iterable[ArrayLike], trim: bool = True) -> list[Array]:
    """Copies of vectors in one floating-point dtype, and with `trim` without trailing zeros."""
    vectors = [with_rank_at_least(a, 1) for a in operands(*alist)]
    for vector in vectors:
        if vector.ndim != 1 or vector.size == 0:
            raise ValueError(f"as_series: shape {vector.shape} is empty, or not that of a vector")
        if vector.dtype == bool:
            raise ValueError("as_series: coefficients cannot be booleans")
    vectors = [inexact(trimseq(vector) if trim else vector) for vector in vectors]
    dtype = result_type(np.float16, *{vector.dtype for vector in vectors})
    return [_core.astype(vector, dtype) for vector in vectors]


def trimcoef(c: ArrayLike, tol: float = 0) -> Any:
    """A series without its last coefficients up to `tol` in magnitude. It runs on the host."""
    return on_host(_numpys.trimcoef, c, tol)


def getdomain(x: ArrayLike) -> Array:
    """The least and the greatest of a vector, or the corners of the box around a complex one."""
    (x,) = as_series([x], trim=False)
    if x.dtype.kind == "c":
        return getdomain(x.real) + 1j * getdomain(x.imag)
    return _core.stack([x.min(), x.max()], 0)


def mapparms(old: ArrayLike, new: ArrayLike) -> Any:
    """The offset and the scale that take the interval `old` to `new`, as numbers on the host."""
    return _numpys.mapparms(to_host(old), to_host(new))


def mapdomain(x: ArrayLike, old: ArrayLike, new: ArrayLike) -> Any:
    """Each `x` under the linear map that takes the interval `old` to `new`."""
    offset, scale = mapparms(old, new)
    if np.isscalar(x):
        return offset + scale * x
    x = operand(x)
    x = asanyarray(x, _core.inferred(result_type(x, offset, scale), x.device))
    return np.asarray(offset).item() + np.asarray(scale).item() * x
