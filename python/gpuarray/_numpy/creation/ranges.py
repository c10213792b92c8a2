"""Evenly spaced numbers, and grids of them."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, overload

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray, asnumpy
from gpuarray._numpy.creation.filled import empty
from gpuarray._numpy.dtypes import kind_of, result_type
from gpuarray._numpy.manipulation.shapes import broadcast_arrays
from gpuarray._support.arguments import axis_of, checked_length, integers, operands, terms
from gpuarray._support.errors import check_choice
from gpuarray._support.host import as_dtype, as_number, first_device
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike, Ints

__all__ = ["arange", "fromfunction", "indices", "linspace", "logspace", "meshgrid"]

_Result = TypeVar("_Result")
_Real = float | np.number[Any] | Array


def arange(
    start: _Real | None = None,
    stop: _Real | None = None,
    step: _Real | None = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """`start`, `start + step` and so on, stopping before `stop`. One argument is the stop.

    >>> gpuarray.arange(10, 0, -3).tolist()
    [10, 7, 4, 1]
    """
    if stop is None:
        start, stop = 0, start
    if stop is None:
        raise TypeError("arange: a stop is required")
    given = (0 if start is None else start, stop, 1 if step is None else step)
    numbers = [n if isinstance(n, int | float) else as_number(n) for n in given]
    if dtype is None and all(isinstance(n, int) for n in numbers):
        dtype = np.int64
    if any(_is_narrow(n) for n in given):
        numbers = _rounded_range(*(asnumpy(n)[()] if hasattr(n, "dtype") else n for n in given))
    return _core.arange(numbers[0], numbers[1], numbers[2], dtype, device)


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

    >>> gpuarray.linspace(0, 1, 5).tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """
    num = checked_length("linspace", num)
    ends: list[Any] = [start, stop]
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
        positions = arange(num, device=span.device)[(..., *[None] * span.ndim)]
        result = _core.astype(positions, inexact) * (span / max(steps, 1)) + first
        if endpoint and num > 1:
            result = _core.select(positions == steps, last, result)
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
    """`base` to the powers that `linspace` gives. It broadcasts with `start` and `stop`."""
    if np.ndim(base) > 0:
        base = asanyarray(base, device=device or first_device([start, stop]))
        start, stop, base = broadcast_arrays(start, stop, base)
        base = _core.expand_dims(base, axis)
    powers = linspace(start, stop, num, endpoint, axis=axis, device=device)
    return asanyarray(_core.BINARY["pow"](base, powers), dtype)


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[Array, ...]:
    """Each vector's coordinate at every point of their grid. `sparse` leaves them unbroadcast."""
    vectors = [_core.reshape(x, -1, "C") for x in operands(*xi)]
    check_choice("meshgrid", "indexing", indexing, ("xy", "ij"))
    if not sparse:
        return _core.meshgrid(vectors, indexing)
    lines = [x[(..., *[None] * (len(xi) - 1 - i))][(None,) * i] for i, x in enumerate(vectors)]
    if indexing == "xy" and len(xi) > 1:
        lines = [_core.swapaxes(line, 0, 1) for line in lines]
    return tuple(_core.copy(line, "C") if copy else line for line in lines)


def indices(dimensions: Ints, dtype: DTypeLike = int, *, device: DeviceLike = None) -> Array:
    """Each element's index along each axis of a shape, stacked along a new first axis."""
    ranges = [arange(extent, dtype=dtype, device=device) for extent in integers(dimensions)]
    if not ranges:
        return empty(0, dtype, device=device)
    return _core.stack(meshgrid(*ranges, indexing="ij"), 0)


def fromfunction(
    function: Callable[..., _Result],
    shape: Ints,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    **kwargs: Any,
) -> _Result:
    """What `function` gives for the arrays of indices along each axis."""
    ranges = [_core.arange(0, extent, 1, dtype, device) for extent in integers(shape)]
    return function(*meshgrid(*ranges, indexing="ij"), **kwargs)
