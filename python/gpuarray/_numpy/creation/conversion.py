"""Arrays from other objects, from other arrays, and back to the host."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._interop.dask import is_dask_array
from gpuarray._interop.sharing import from_foreign
from gpuarray._support.arguments import (
    device_like,
    operand,
    order_for,
    order_letter,
    with_rank_at_least,
)
from gpuarray._support.bfloat16 import named_dtype
from gpuarray._support.host import as_array, as_dtype, download, unmasked
from gpuarray._support.types import AnyOrder, ArrayLike, DeviceLike, DTypeLike, Foreign

__all__ = [
    "array", "asanyarray", "asarray", "asarray_chkfinite", "ascontiguousarray", "asfortranarray",
    "asnumpy", "astype", "copy", "frombuffer", "fromiter", "require",
]  # fmt: skip

_MOST_AXES = 64
_REQUIREMENTS = {
    "C_CONTIGUOUS": "C", "CONTIGUOUS": "C", "F_CONTIGUOUS": "F", "FORTRAN": "F", "ALIGNED": "A",
    "WRITEABLE": "W", "OWNDATA": "O", "ENSUREARRAY": "E",
}  # fmt: skip


def asarray(
    a: ArrayLike | Foreign,
    dtype: DTypeLike = None,
    order: AnyOrder = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    like: object = None,
) -> Array:
    """An array with the elements of `a`, which is `a` itself if nothing has to change.

    Data on the host is copied to `device`, or to the default device. An array of PyTorch's, CuPy's
    or JAX's is shared, as `from_dlpack` describes, and so is anything with
    `__cuda_array_interface__`. `copy=True` always copies. `copy=False` raises ValueError where a
    copy is needed, and shares a NumPy array with the cpu device. As in NumPy, a mask is dropped.
    `order` is "C", "F", "A" or "K". An array for `like` gives its device, here and in the other
    functions that make arrays.

    >>> a = gpuarray.asarray([[1, 2], [3, 4]], dtype="float32", device="cpu")
    >>> a.shape, str(a.device), gpuarray.asarray(a) is a
    ((2, 2), 'cpu', True)
    """
    if isinstance(copy, str):
        raise ValueError(f"asarray: copy must be True, False or None, not {copy!r}")
    if like is not None:
        device = device_like(like, device)
    if isinstance(a, Array):
        return _converted(a, dtype, order, device, copy)
    source: Any = np.asarray(a) if isinstance(a, np.ndarray) else a
    if copy is not False and is_dask_array(source):
        source = unmasked(source.compute())
        if isinstance(source, Array):
            return _converted(source, dtype, order, device, copy)
    foreign = from_foreign(source, device, copy)
    new = as_array(source, dtype, device) if foreign is None else foreign
    if foreign is None and new.ndim > 1 and order in ("F", "f"):
        # Even where it is in both orders, it gets Fortran's strides.
        return new if new.flags.fnc else _core.copy(new, "F")
    # It is already the copy that True asks for.
    return _converted(new, dtype, order, device, None if copy else copy)


def asanyarray(
    a: ArrayLike | Foreign,
    dtype: DTypeLike = None,
    order: AnyOrder = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    like: object = None,
) -> Array:
    """As `asarray`, but masked elements are refused, since NumPy's would keep them masked."""
    if isinstance(a, Array) and copy is None and like is None:
        return _converted(a, dtype, order, device, copy)
    source = unmasked(a) if isinstance(a, np.ndarray) else a
    return asarray(source, dtype, order, device=device, copy=copy, like=like)


def asarray_chkfinite(
    a: ArrayLike, dtype: DTypeLike = None, order: AnyOrder = None, *, device: DeviceLike = None
) -> Array:
    """As `asanyarray`, but NaN or an infinity raises ValueError. Floats wait for the device."""
    result = asanyarray(a, dtype, order, device=device)
    if result.dtype.kind not in "biu" and not _core.UNARY["isfinite"](result).all():
        raise ValueError("asarray_chkfinite: the array has an infinity or a NaN")
    return result


def _converted(
    a: Array, dtype: DTypeLike, order: AnyOrder, device: DeviceLike, copy: bool | None
) -> Array:
    result = a
    if device is not None and _core.device(device) != a.device:
        result = _core.to_device(result, device)
    if dtype is not None and as_dtype(dtype) != a.dtype:
        result = _core.astype(result, dtype)
    if order is not None and order_letter(order, "K") != "K":
        order = order_for(a, order)
        if not _core.flags(result)["CF".index(order)] or (copy and result is a):
            result = _core.copy(result, order)
    if result is not a:
        if copy is False:
            raise ValueError("asarray: another device, dtype or order needs a copy")
        return result
    # A scalar keeps its value when the array that was made from it changes.
    if copy or isinstance(a, ScalarArray):
        if copy is False:
            raise ValueError("asarray: an array of a scalar needs a copy")
        return _core.astype(a, a.dtype)
    return a


def array(
    object: ArrayLike | Foreign,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: AnyOrder = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = _MOST_AXES,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """A new array with the elements of `object`, and at least `ndmin` axes.

    Lists may be nested at most `ndmax` deep. With `subok` it is `asanyarray`, and else `asarray`,
    which describes `copy`, `order` and the other options.

    >>> gpuarray.array([1, 2], "float32", ndmin=2).tolist()
    [[1.0, 2.0]]
    """
    if not 0 <= ndmax <= _MOST_AXES:
        raise ValueError(f"array: ndmax must be from 0 to {_MOST_AXES}, not {ndmax}")
    convert = asanyarray if subok else asarray
    result = convert(object, dtype, order, device=device, copy=copy, like=like)
    if result.ndim > ndmax and isinstance(object, Sequence):
        raise ValueError(f"array: the lists give {result.ndim} axes, but ndmax is {ndmax}")
    return with_rank_at_least(result, ndmin)


def ascontiguousarray(
    a: ArrayLike, dtype: DTypeLike = None, *, device: DeviceLike = None, like: object = None
) -> Array:
    """`a` in C order and with at least one axis, copied only if need be."""
    return array(a, dtype, copy=None, order="C", ndmin=1, device=device, like=like)


def asfortranarray(
    a: ArrayLike, dtype: DTypeLike = None, *, device: DeviceLike = None, like: object = None
) -> Array:
    """`a` in Fortran order and with at least one axis, copied only if need be."""
    return array(a, dtype, copy=None, order="F", ndmin=1, device=device, like=like)


def require(
    a: ArrayLike,
    dtype: DTypeLike = None,
    requirements: Iterable[str] | None = None,
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """`a` in `dtype`, copied only if it fails one of the `requirements`.

    They are "C" or "F" for the order, "W" for writeable and "O" for no view of another array, or
    NumPy's long names for these. Every array meets "A", aligned, and "E", of no subclass.
    """
    letters = {_REQUIREMENTS.get(name.upper(), name.upper()) for name in requirements or ()}
    if unknown := letters - set(_REQUIREMENTS.values()):
        raise KeyError(f"require: there is no requirement {unknown.pop()!r}")
    if letters >= {"C", "F"}:
        raise ValueError("require: an array cannot be asked for in both C and Fortran order")
    order: AnyOrder = "C" if "C" in letters else "F" if "F" in letters else None
    result = array(
        a, dtype, copy=None, order=order, subok="E" not in letters, device=device, like=like
    )
    is_view = result.base is not None
    if ("W" in letters and not result.flags.writeable) or ("O" in letters and is_view):
        return _core.copy(result, order_for(result, order))
    return result


def copy(a: ArrayLike, order: AnyOrder = "K", subok: bool = False) -> Array:
    """A copy that shares nothing with `a`. It costs nothing until it is needed.

    `order` is "C", "F", "A" or "K". `subok` has no effect, since arrays have no subclasses.
    """
    return asanyarray(a, order=order, copy=True)


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None
) -> Array:
    """`x` cast to `dtype`. Floats go to integers by truncating and saturating; NaN gives 0.

    Without `copy`, it is `x` itself if nothing has to change.
    """
    x = operand(x)
    result = _converted(x, as_dtype(dtype), None, device, copy or None)
    return result[()] if isinstance(x, ScalarArray) else result


def asnumpy(a: ArrayLike) -> NDArray[Any]:
    """A NumPy array with the elements of `a`. It waits for the device.

    >>> gpuarray.asnumpy(gpuarray.arange(3.0) / 2)
    array([0. , 0.5, 1. ])
    """
    return download(a) if isinstance(a, Array) else np.asarray(unmasked(a))


def frombuffer(
    buffer: Any,
    dtype: DTypeLike = float,
    count: int = -1,
    offset: int = 0,
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """A copy of `count` elements, or of all, from `offset` bytes into a buffer on the host."""
    return asarray(
        np.frombuffer(buffer, named_dtype(dtype), count, offset), device=device, like=like
    )


def fromiter(
    iter: Iterable[Any],
    dtype: DTypeLike,
    count: int = -1,
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """A vector of the first `count` numbers that an iterable gives, or of all."""
    return asarray(np.fromiter(iter, named_dtype(dtype), count), device=device, like=like)
