"""The same elements under another shape or order of axes. Most results are views."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._support.arguments import (
    axes_of,
    axis_of,
    integers,
    operand,
    operands,
    order_for,
    order_letter,
    with_rank_at_least,
)
from gpuarray._support.host import first_device
from gpuarray._support.types import AnyOrder, ArrayLike, Axes, Ints

__all__ = [
    "array_equiv", "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_shapes",
    "broadcast_to", "diagonal", "expand_dims", "flip", "fliplr", "flipud", "isscalar", "iterable",
    "matrix_transpose", "moveaxis", "ndim", "permute_dims", "ravel", "reshape", "rollaxis", "rot90",
    "shape", "size", "squeeze", "swapaxes", "transpose",
]  # fmt: skip


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The extent of each axis."""
    is_on_device = isinstance(a, Array) or first_device([a]) is not None
    return operand(a).shape if is_on_device else np.asarray(a).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: Axes = None) -> int:
    """The number of elements, in all or along some axes."""
    extents = shape(a)
    return int(np.prod([extents[i] for i in axes_of(axis, len(extents))], dtype=np.int64))


def isscalar(element: object) -> bool:
    """Whether `element` is a number, or a result that NumPy would give as one."""
    return isinstance(element, ScalarArray) or np.isscalar(element)


def iterable(y: object) -> bool:
    """Whether `y` can be iterated over. An array can if it has an axis."""
    return y.ndim > 0 if isinstance(y, Array) else np.iterable(y)


def reshape(
    a: ArrayLike, /, shape: Ints, order: AnyOrder = "C", *, copy: bool | None = None
) -> Array:
    """The elements in another shape, in which one extent may be -1. A view if strides allow.

    They are read and placed in the `order` "C", "F" or "A". `copy=True` always copies, and
    `copy=False` raises ValueError where a copy is needed.

    >>> a = gpuarray.arange(4)
    >>> gpuarray.reshape(a, (2, -1))[1] = 0
    >>> a.tolist()
    [0, 1, 0, 0]
    """
    if isinstance(copy, str):
        raise ValueError(f"reshape: copy must be True, False or None, not {copy!r}")
    a = asanyarray(a, copy=False) if copy is False and not isinstance(a, Array) else operand(a)
    order = order_for(a, order_letter(order, "C", "CFA"))
    result = _core.reshape(_core.copy(a, order) if copy else a, shape, order)
    if copy is False and a.size > 1 and not _core.may_share_memory(a, result):
        raise ValueError(f"reshape: strides {a.strides} cannot give shape {shape} without a copy")
    return result


def _memory_order(a: Array) -> list[int]:
    """The axes, outermost first. One that has no step lets others pass it, as in NumPy."""
    steps = [abs(step) * (extent > 1) for step, extent in zip(a.strides, a.shape, strict=True)]
    order: list[int] = []
    for axis in reversed(range(a.ndim)):
        outer = [i for i, other in enumerate(order) if 0 < steps[axis] < steps[other]]
        order.insert(outer[-1] + 1 if outer else 0, axis)
    return order


def ravel(a: ArrayLike, order: AnyOrder = "C") -> Array:
    """The elements in the `order` "C", "F", "A" or "K". It is a view if they already lie so."""
    a, order = operand(a), order_letter(order, "C")
    if order == "K":
        a = _core.permute_dims(a, _memory_order(a))
    order = order_for(a, order)
    is_contiguous = _core.flags(a)["CF".index(order)]
    return _core.reshape(a if is_contiguous else _core.copy(a, order), -1, order)


def transpose(a: ArrayLike, axes: Axes = None) -> Array:
    """A view with the axes in the given order, or reversed.

    >>> gpuarray.transpose(gpuarray.zeros((2, 3, 4)), (1, 2, 0)).shape
    (3, 4, 2)
    """
    return _core.transpose(a) if axes is None else _core.permute_dims(a, axes)


permute_dims = transpose


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    return _core.swapaxes(_with_axes("matrix_transpose", x, 2), -1, -2)


def _with_axes(name: str, a: ArrayLike, least: int) -> Array:
    a = operand(a)
    if a.ndim < least:
        raise ValueError(f"{name}: needs at least {least} axes, but got shape {a.shape}")
    return a


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped."""
    return _core.swapaxes(a, axis1, axis2)


def moveaxis(a: ArrayLike, source: Ints, destination: Ints) -> Array:
    """A view with some axes moved, and the others in their old order."""
    return _core.moveaxis(a, source, destination)


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view with `axis` moved to just before the axis `start`, or last if that is `ndim`."""
    a = operand(a)
    axis = axis_of(axis, a.ndim)
    place = start if start == a.ndim else axis_of(start, a.ndim)
    return _core.moveaxis(a, axis, place - (axis < place))


def flip(m: ArrayLike, axis: Axes = None) -> Array:
    """A view with the given axes, or all of them, reversed."""
    return _core.flip(m, axis)


def fliplr(m: ArrayLike) -> Array:
    """A view with the columns in reverse order."""
    return _core.flip(_with_axes("fliplr", m, 2), 1)


def flipud(m: ArrayLike) -> Array:
    """A view with the rows in reverse order."""
    return _core.flip(_with_axes("flipud", m, 1), 0)


def rot90(m: ArrayLike, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    """A view turned by `k` quarter turns, from the first of `axes` towards the second."""
    m = operand(m)
    if len(axes) != 2:
        raise ValueError(f"rot90: needs two axes, but got {axes}")
    first, second = axes_of(axes, m.ndim)
    flipped = _core.flip(m, [[], [second], [first, second], [first]][int(k % 4)])
    return _core.swapaxes(flipped, first, second) if k % 2 else flipped


def squeeze(a: ArrayLike, axis: Axes = None) -> Array:
    """A view without the given axes of length 1, or without all such."""
    # NumPy lets one integer name the axis that a 0-d array lacks.
    is_absent = isinstance(axis, int | np.integer) and axis in (0, -1) and ndim(a) == 0
    return _core.squeeze(a, None if is_absent else axis)


def expand_dims(a: ArrayLike, axis: Ints = 0) -> Array:
    """A view with axes of length 1 at the given positions of the result."""
    a = _core.view(a)
    for position in sorted(axes_of(axis, a.ndim + len(integers(axis)))):
        a = _core.expand_dims(a, position)
    return a


def _each(change: Callable[[Array], Array], arrays: tuple[ArrayLike, ...]) -> Any:
    changed = tuple(map(change, operands(*arrays)))
    return changed[0] if len(changed) == 1 else changed


def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array with at least one axis. Several arrays give a tuple."""
    return _each(lambda a: with_rank_at_least(a, 1), arys)


def atleast_2d(*arys: ArrayLike) -> Any:
    """Each array with at least two axes, so that a vector becomes a row."""
    return _each(lambda a: with_rank_at_least(a, 2), arys)


def atleast_3d(*arys: ArrayLike) -> Any:
    """Each array with at least three axes: `atleast_2d`, and then a last axis."""
    return _each(lambda a: a if a.ndim >= 3 else atleast_2d(a)[..., None], arys)


def broadcast_to(array: ArrayLike, shape: Ints, subok: bool = False) -> Array:
    """A read-only view that repeats the elements to fill `shape`. `subok` has no effect."""
    return _core.broadcast_to(array, shape)


def broadcast_shapes(*shapes: Ints) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    return np.broadcast_shapes(*map(integers, shapes))


def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """The arrays, broadcast to one shape. `subok` has no effect."""
    arrays = list(map(asanyarray, operands(*args)))
    common = broadcast_shapes(*(a.shape for a in arrays))
    return tuple(a if a.shape == common else _core.broadcast_to(a, common) for a in arrays)


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether the arrays broadcast together and are then equal. It waits for the device."""
    try:
        broadcast_shapes(shape(a1), shape(a2))
    except ValueError:
        return False
    first, second = operands(a1, a2)
    return bool((first == second).all())


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of the diagonal of `axis1` and `axis2` that is `offset` above the main one.

    It becomes the last axis.
    """
    return _core.diagonal(a, offset, axis1, axis2)
