"""What many functions do with their operands, axes and `out`."""

import operator
from collections.abc import Iterable
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from . import _core
from ._core import Array, ScalarArray
from ._dtypes import check_cast
from ._host import as_operand, first_device
from ._types import AnyOrder, ArrayLike, Axes, Casting, Ints, Order

# The core takes these as they are. Python's numbers stay weak.
READY = frozenset({Array, ScalarArray, bool, int, float, complex})


def operand(value: ArrayLike) -> Array:
    """`value` itself if it is an array, and else a copy on a device."""
    return value if isinstance(value, Array) else as_operand(value, None)


def operands(*values: ArrayLike) -> list[Array]:
    """Arrays for all the values. Those on the host go to the device of the others."""
    if all(isinstance(value, Array) for value in values):
        return list(values)  # type: ignore[arg-type]
    device = first_device(values)
    return [value if isinstance(value, Array) else as_operand(value, device) for value in values]


def terms(*values: ArrayLike) -> list[Any]:
    """As `operands`, but Python's numbers are left as they are."""
    if READY.issuperset(map(type, values)):
        return list(values)
    device = first_device(values)
    return [value if type(value) in READY else as_operand(value, device) for value in values]


def integers(value: Ints) -> tuple[int, ...]:
    """A tuple for an integer or for a sequence of them."""
    if isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0:
        return tuple(map(operator.index, value))
    return (operator.index(value),)  # type: ignore[arg-type]


def axes_of(axis: Axes, ndim: int) -> tuple[int, ...]:
    """The axes, counted from 0. None is all of them."""
    return tuple(range(ndim)) if axis is None else normalize_axis_tuple(integers(axis), ndim)


def along(axis: int, ndim: int, index: object) -> tuple[object, ...]:
    """The key that applies `index` to one axis."""
    return (slice(None),) * axes_of(axis, ndim)[0] + (index,)


def flattened_if_none(a: ArrayLike, axis: int | None) -> tuple[Array, int]:
    """The array and the axis to work along, where None stands for the flattened array."""
    return (_core.reshape(a, -1, "C"), 0) if axis is None else (operand(a), axis)


def order_for(a: Array, order: AnyOrder) -> Order:
    """Settles "A" and "K" as the order that `a` has, or C if it has neither."""
    if order in ("C", "F"):
        return order
    if order not in ("A", "K", None):
        raise ValueError(f"order must be 'C', 'F', 'A' or 'K', not {order!r}")
    is_c, is_fortran, _ = _core.flags(a)
    return "F" if is_fortran and not is_c else "C"


def scalar_if_0d(result: Array) -> Array:
    """What NumPy gives as a scalar, as a `ScalarArray`."""
    return result if result.ndim > 0 else result[()]


def checked_out(name: str, out: object) -> Array:
    """`out`, which must be an array on a device."""
    if not isinstance(out, Array):
        raise TypeError(f"{name}: can only write to a gpuarray array, not {type(out).__name__}")
    return out


def deliver(name: str, result: Array, out: Array | None, casting: Casting = "unsafe") -> Array:
    """The result, or `out` once the result is written there. Their shapes must be equal."""
    if out is None:
        return result
    if checked_out(name, out).shape != result.shape:
        raise ValueError(f"{name}: out has shape {out.shape}, but the result has {result.shape}")
    check_cast(name, result.dtype, out.dtype, casting)
    out[...] = result
    return out
