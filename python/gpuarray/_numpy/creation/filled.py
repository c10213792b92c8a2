"""New arrays that are filled with one value, or with none."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._support.arguments import device_like, integers, operand, order_for, order_letter
from gpuarray._support.types import AnyOrder, ArrayLike, DeviceLike, DTypeLike, Ints, Order

__all__ = ["empty", "empty_like", "full", "full_like", "ones", "ones_like", "zeros", "zeros_like"]


def empty(
    shape: Ints,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """An array whose elements are unspecified numbers, in the `order` "C" or "F"."""
    return _core.empty(shape, dtype, order, device_like(like, device))


def zeros(
    shape: Ints,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """An array of zeros, in the `order` "C" or "F".

    >>> gpuarray.zeros(3, "int8", device="cpu")
    Array([0, 0, 0], dtype=int8, device='cpu')
    """
    return _core.full(shape, 0, dtype, order, device_like(like, device))


def ones(
    shape: Ints,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """An array of ones, in the `order` "C" or "F"."""
    return _core.full(shape, 1, dtype, order, device_like(like, device))


def full(
    shape: Ints,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """An array filled with a number, or with an array that broadcasts to `shape`.

    `order` is "C" or "F".

    >>> gpuarray.full((2, 2), [7, 8]).tolist()
    [[7, 8], [7, 8]]
    """
    device = device_like(like, device)
    if isinstance(fill_value, int | float | complex | np.generic):
        dtype = _core.inferred(np.asarray(fill_value).dtype, device) if dtype is None else dtype
        return _core.full(shape, fill_value, dtype, order, device)
    return _core.copy(
        _core.broadcast_to(asanyarray(fill_value, dtype, device=device), shape), order
    )


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: AnyOrder = "K",
    subok: bool = True,
    shape: Ints | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """As `full`, with the shape, dtype, order and device of `a` unless others are given.

    `order` is "C", "F", "A" or "K". `subok` has no effect, since arrays have no subclasses.
    """
    a, is_number = operand(a), np.isscalar(fill_value)
    if is_number and order_letter(order, "K") == "K" and shape is None and device is None:
        return _core.full_like(_retyped(a, dtype), fill_value)
    make = functools.partial(full, fill_value=fill_value if is_number else 0)
    result = _like(make, a, shape, dtype, order, device)
    if not is_number:
        result[...] = asanyarray(fill_value, result.dtype, device=result.device)
    return result


def _retyped(a: Array, dtype: DTypeLike) -> Array:
    """A model for the result, which is never computed and so has no imaginary part to lose."""
    return a if dtype is None else _core.astype(_core.real(a), dtype)


def _like(
    make: Callable[..., Array],
    a: Array,
    shape: Ints | None,
    dtype: DTypeLike,
    order: AnyOrder,
    device: DeviceLike,
) -> Array:
    """What `make` gives for the arguments, where `a` settles those that are not given."""
    extents = a.shape if shape is None else integers(shape)
    make = functools.partial(
        make, dtype=a.dtype if dtype is None else dtype, device=device or a.device
    )
    is_kept = order_letter(order, "K") == "K"
    if is_kept and len(extents) != a.ndim:
        return make(extents)
    if not is_kept or a.flags.forc:
        return make(extents, order=order_for(a, order))
    axes = sorted(range(a.ndim), key=lambda axis: -abs(a.strides[axis]))
    return _core.moveaxis(make([extents[axis] for axis in axes]), range(a.ndim), axes)


def empty_like(
    a: ArrayLike,
    /,
    dtype: DTypeLike = None,
    order: AnyOrder = "K",
    subok: bool = True,
    shape: Ints | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """As `empty`, with the shape, dtype, order and device of `a` unless others are given."""
    a = operand(a)
    if order_letter(order, "K") == "K" and shape is None and device is None:
        return _core.empty_like(_retyped(a, dtype))
    return _like(empty, a, shape, dtype, order, device)


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: AnyOrder = "K",
    subok: bool = True,
    shape: Ints | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """As `zeros`, with the shape, dtype, order and device of `a` unless others are given."""
    return full_like(a, 0, dtype, order, shape=shape, device=device)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: AnyOrder = "K",
    subok: bool = True,
    shape: Ints | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """As `ones`, with the shape, dtype, order and device of `a` unless others are given."""
    return full_like(a, 1, dtype, order, shape=shape, device=device)
