"""What many functions do with their operands, axes and `out`."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._numpy.dtypes import check_cast
from gpuarray._support.bfloat16 import named_dtype
from gpuarray._support.host import as_operand, first_device
from gpuarray._support.types import (
    AnyOrder,
    ArrayLike,
    Axes,
    Casting,
    DeviceLike,
    DTypeLike,
    Ints,
    Order,
)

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


def operand_beside(value: ArrayLike, *others: object) -> Array:
    """As `operand`, where a copy goes to the device of the first array among the `others`."""
    return value if isinstance(value, Array) else as_operand(value, first_device([value, *others]))


def terms(*values: ArrayLike) -> list[Any]:
    """As `operands`, but Python's numbers are left as they are."""
    if READY.issuperset(map(type, values)):
        return list(values)
    device = first_device(values)
    return [value if type(value) in READY else as_operand(value, device) for value in values]


def device_like(like: object, device: DeviceLike) -> DeviceLike:
    """Where a new array goes: to `device` if that is given, and else to that of `like`."""
    if like is None or isinstance(like, np.ndarray):
        return device
    if not isinstance(like, Array):
        raise TypeError(
            f"like must be an array of gpuarray's or NumPy's, not {type(like).__name__}"
        )
    return like.device if device is None else device


def integers(value: Ints) -> tuple[int, ...]:
    """A tuple for an integer or for a sequence of them."""
    if isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0:
        return tuple(map(operator.index, value))
    return (operator.index(value),)  # type: ignore[arg-type]


def whole_numbers(values: Any) -> Any:
    """Positions or counts. As in NumPy, booleans are 0 and 1, and floats not in arrays are cut."""
    if type(values) is int:
        return values
    if isinstance(values, ScalarArray) and values.dtype.kind == "f":
        return values.astype(np.int64)
    if isinstance(values, Array | np.ndarray):
        return values.astype(np.int64) if values.dtype == bool else values
    if isinstance(values, bool | float | np.bool_ | np.floating):
        return int(values)
    if isinstance(values, list | tuple) and first_device(values) is None:
        return np.asarray(values, np.int64)
    return values


def checked_length(name: str, length: int) -> int:
    """`length` as one of Python's integers, which must not be negative."""
    if operator.index(length) < 0:
        raise ValueError(f"{name}: a length cannot be negative, but got {length}")
    return operator.index(length)


def axes_of(axis: Axes, ndim: int) -> tuple[int, ...]:
    """The axes, counted from 0. None is all of them."""
    return tuple(range(ndim)) if axis is None else normalize_axis_tuple(integers(axis), ndim)


def axis_of(axis: int, ndim: int) -> int:
    """The axis counted from 0, where only one will do."""
    return normalize_axis_index(operator.index(axis), ndim)


def along(axis: int, ndim: int, index: object) -> tuple[object, ...]:
    """The key that applies `index` to one axis."""
    return (slice(None),) * axis_of(axis, ndim) + (index,)


def flattened_if_none(a: ArrayLike, axis: int | None) -> tuple[Array, int]:
    """The array and the axis to work along, where None stands for the flattened array."""
    return (_core.reshape(a, -1, "C"), 0) if axis is None else (operand(a), axis)


def order_letter(order: AnyOrder, default: str, choices: str = "CFAK") -> Any:
    """One of the capital letters `choices`. NumPy takes small ones too, and None for a default."""
    letter = default if order is None else order.upper() if isinstance(order, str) else order
    if letter not in tuple(choices):
        raise ValueError(f"order must be one of {list(choices)}, not {order!r}")
    return letter


def order_for(a: Array, order: AnyOrder) -> Order:
    """Settles "A" and "K" as the order that `a` has, or C if it has neither."""
    letter = order_letter(order, "K")
    if letter in "CF":
        return "C" if letter == "C" else "F"
    is_c, is_fortran, _ = _core.flags(a)
    return "F" if is_fortran and not is_c else "C"


def with_rank_at_least(a: Array, ndim: int) -> Array:
    """`a`, with as many leading axes of length 1 as it needs."""
    return a[(None,) * (ndim - a.ndim)] if ndim > a.ndim else a


def scalar_if_0d(result: Array) -> Array:
    """What NumPy gives as a scalar, as a `ScalarArray`."""
    return result if result.ndim > 0 else result[()]


def checked_out(name: str, out: object) -> Array:
    """`out`, which must be an array on a device, and not a scalar."""
    if not isinstance(out, Array) or isinstance(out, ScalarArray):
        raise TypeError(f"{name}: can only write to a gpuarray array, not {type(out).__name__}")
    return out


def checked_mask(name: str, beside: Array, where: ArrayLike) -> Array:
    """The argument `where` as booleans. Python's own numbers are converted, and arrays are not."""
    _, mask = operands(beside, where)
    if mask.dtype != bool and hasattr(where, "dtype"):
        raise TypeError(f"{name}: where must be boolean, not {mask.dtype}")
    return mask if mask.dtype == bool else _core.astype(mask, bool)


def accumulator(a: ArrayLike, dtype: DTypeLike, out: Array | None) -> tuple[ArrayLike, DTypeLike]:
    """The operand of a sum or product and the dtype to work in, which an `out` can widen."""
    if dtype is not None or not isinstance(out, Array):
        return a, dtype
    a, _ = operands(a, out)
    return a, _core.inferred(_core.result_type([a.dtype, out.dtype]), a.device)


def mean_accumulator(
    a: ArrayLike, dtype: DTypeLike, out: Array | None
) -> tuple[ArrayLike, DTypeLike]:
    """As `accumulator`. Integers are averaged in float64 whatever `out` is."""
    a, widened = accumulator(a, dtype, out)
    is_integer = isinstance(a, Array) and a.dtype.kind in "biu"
    return a, dtype if is_integer else widened


def in_precision(a: ArrayLike, dtype: DTypeLike) -> ArrayLike:
    """`a` in the precision of `dtype`, which must be floating-point, with its imaginary parts."""
    if dtype is None:
        return a
    if named_dtype(dtype).kind in "biu":
        raise TypeError(f"cannot accumulate in {named_dtype(dtype)}; choose a floating-point dtype")
    a = operand(a)
    return _core.astype(a, _core.result_type([dtype, "c8"]) if a.dtype.kind == "c" else dtype)


def deliver(name: str, result: Array, out: Array | None, casting: Casting = "unsafe") -> Array:
    """The result, or `out` once the result is written there. Their shapes must be equal."""
    if out is None:
        return result
    if checked_out(name, out).shape != result.shape:
        raise ValueError(f"{name}: out has shape {out.shape}, but the result has {result.shape}")
    check_cast(name, result.dtype, out.dtype, casting)
    out[...] = result
    return out
