"""Evenly spaced numbers."""

from __future__ import annotations

from typing import Any, Literal, overload

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray, asnumpy
from gpuarray._numpy.dtypes import kind_of, result_type
from gpuarray._numpy.manipulation.shapes import broadcast_arrays
from gpuarray._support.arguments import axis_of, checked_length, device_like, terms
from gpuarray._support.host import as_dtype, as_number, first_device
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike

__all__ = ["arange", "geomspace", "linspace", "logspace"]

_Real = float | np.number[Any] | Array


def arange(
    start: _Real | None = None,
    stop: _Real | None = None,
    step: _Real | None = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """`start`, `start + step` and so on, stopping before `stop`. One argument is the stop.

    >>> gpuarray.arange(10, 0, -3).tolist()
    [10, 7, 4, 1]
    """
    if stop is None:
        start, stop = 0, start
    if stop is None:
        raise TypeError("arange: a stop is required")
    if type(start) is type(stop) is type(step) is int:
        dtype = np.int64 if dtype is None else dtype
        return _core.arange(start, stop, step, dtype, device_like(like, device))
    given = (0 if start is None else start, stop, 1 if step is None else step)
    numbers = [n if isinstance(n, int | float) else as_number(n) for n in given]
    if dtype is None and all(isinstance(n, int) for n in numbers):
        dtype = np.int64
    if any(_is_narrow(n) for n in given):
        numbers = _rounded_range(*(asnumpy(n)[()] if hasattr(n, "dtype") else n for n in given))
    return _core.arange(numbers[0], numbers[1], numbers[2], dtype, device_like(like, device))


def _is_narrow(number: object) -> bool:
    return getattr(number, "dtype", None) in (np.float16, np.float32)


def _rounded_range(start: Any, stop: Any, step: Any) -> list[Any]:
    """Ends and a step in float64, for the count and gap that NumPy finds in their own dtype."""
    with np.errstate(all="ignore"):
        count, gap = np.ceil(float((stop - start) / step)), float(start + step) - float(start)
    if not (np.isfinite(count * gap) and gap):
        return [float(start), float(stop), float(step)]
    return [float(start), float(start) + (count - 0.5) * gap, gap]


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Array: ...


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    *,
    retstep: Literal[True],
    dtype: DTypeLike = None,
    axis: int = 0,
    device: DeviceLike = None,
) -> tuple[Array, Any]: ...


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Array | tuple[Array, Any]:
    """`num` evenly spaced numbers from `start` to `stop`, and with `retstep` their spacing too.

    Without `endpoint` they stop a step short. Ends that are arrays give an array for each number,
    along the new `axis`.

    >>> gpuarray.linspace(0, 1, 5).tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """
    num = checked_length("linspace", num)
    ends: list[Any] = [start, stop]
    if {type(start), type(stop)} <= {int, float} and dtype is None and axis == 0 and not retstep:
        dtype = _core.inferred(float, device)
        return _core.linspace(ends[0], ends[1], num, bool(endpoint), dtype, device)
    if not all(map(np.isscalar, ends)):
        ends = terms(*(asanyarray(e, device=device) if device and np.ndim(e) else e for e in ends))
    first, last = ends
    inexact = result_type(first, last, 1.0)
    place = device or first_device(ends)
    dtype = _core.inferred(inexact, place) if dtype is None else as_dtype(dtype)
    steps = num - bool(endpoint)
    are_numbers = np.isscalar(first) and np.isscalar(last)
    if are_numbers and inexact in (np.float64, np.complex128):
        axis_of(axis, 1)
        result = _core.linspace(first, last, num, bool(endpoint), dtype, device)
        span: Any = inexact.type(last) - inexact.type(first)
    else:
        # NumPy computes in the dtype of the ends, whatever the result's is.
        inexact = _core.inferred(inexact, place)
        first, last = (asanyarray(end, inexact, device=place) for end in ends)
        span = last - first
        result = _core.linspace_to(first, last, num, bool(endpoint))
        result = _core.UNARY["floor"](result) if kind_of(dtype) in "iu" else result
        result = _core.moveaxis(_core.astype(result, dtype), 0, axis)
    return (result, span / steps if steps > 0 else np.nan) if retstep else result


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Array:
    """`base` to the powers that `linspace` gives for `num` and `endpoint`.

    It broadcasts with `start` and `stop`.

    >>> gpuarray.logspace(0, 3, 4, base=2).round().tolist()
    [1.0, 2.0, 4.0, 8.0]
    """
    has_bases = np.ndim(base) > 0
    if has_bases:
        base = asanyarray(base, device=device or first_device([start, stop]))
        start, stop, base = broadcast_arrays(start, stop, base)
        base = _core.expand_dims(base, axis)
    powers = linspace(start, stop, num, endpoint, axis=axis, device=device)
    return asanyarray(_core.BINARY["pow"](base, powers), dtype, "C" if has_bases else None)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Array:
    """`num` numbers with one ratio between neighbours, and `endpoint` as for `linspace`.

    Ends that are arrays wait for the device.

    >>> gpuarray.geomspace(1, 1000, 4).round().tolist()
    [1.0, 10.0, 100.0, 1000.0]
    """
    num, place = checked_length("geomspace", num), device or first_device([start, stop])
    ends: list[Any] = [start, stop]
    are_numbers = all(map(np.isscalar, ends))
    if not are_numbers:
        ends = [asanyarray(end, device=place) for end in ends]
    inexact = _core.inferred(result_type(*ends, 1.0, float if dtype is None else dtype), place)
    dtype = inexact if dtype is None else dtype
    if are_numbers:
        axis_of(axis, 1)
        return _core.geomspace(start, stop, num, bool(endpoint), dtype, place)
    first, last = (asanyarray(end, inexact) for end in ends)
    result = _core.geomspace_to(first, last, num, bool(endpoint))
    return asanyarray(_core.moveaxis(result, 0, axis), dtype)
