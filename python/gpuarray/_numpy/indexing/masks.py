"""Writing a short list of values, over and over, through a mask."""

from __future__ import annotations

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import check_cast, dtype_of
from gpuarray._numpy.manipulation.resizing import resize
from gpuarray._support.arguments import checked_out, operands
from gpuarray._support.types import ArrayLike

__all__ = ["place", "putmask"]


def _mask_and_values(name: str, a: Array, mask: ArrayLike, given: ArrayLike) -> tuple[Array, Array]:
    """Booleans in the shape of `a`, and a vector in its dtype."""
    _, mask = operands(checked_out(name, a), mask)
    if mask.size != a.size:
        raise ValueError(f"{name}: the mask has {mask.size} elements, but the array has {a.size}")
    if isinstance(given, Array | np.ndarray) and not isinstance(given, ScalarArray):
        check_cast(name, dtype_of(given), a.dtype, "safe")
    values = _core.reshape(asanyarray(given, a.dtype, device=a.device), -1, "C")
    return _core.reshape(asanyarray(mask, bool), a.shape, "C"), values


def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where the mask holds, writes the value at the same flat position. Short `values` repeat.

    >>> a = gpuarray.arange(5)
    >>> gpuarray.putmask(a, a > 0, [-1, -2])
    >>> a.tolist()
    [0, -2, -1, -2, -1]
    """
    mask, values = _mask_and_values("putmask", a, mask, values)
    if values.size > 0:
        a[...] = _core.select(mask, values if values.size == 1 else resize(values, a.shape), a)


def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    """Where the mask holds, writes the next of `vals`, which repeat. It undoes `extract`.

    >>> a = gpuarray.arange(5)
    >>> gpuarray.place(a, a > 0, [-1, -2])
    >>> a.tolist()
    [0, -1, -2, -1, -2]
    """
    mask, values = _mask_and_values("place", arr, mask, vals)
    if values.size == 0:
        if mask.any():
            raise ValueError("place: there are no values to write")
        return
    if values.size > 1:
        ranks = _core.reshape(mask.cumsum() - 1, arr.shape, "C")
        values = _core.take(values, ranks, 0, "wrap")
    arr[...] = _core.select(mask, values, arr)
