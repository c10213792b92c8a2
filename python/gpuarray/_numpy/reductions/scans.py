"""Running sums and products."""

from __future__ import annotations

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import accumulator, deliver, flattened_if_none, operand
from gpuarray._support.types import ArrayLike, DTypeLike

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum"]


def cumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running sum along an axis, or of the flattened array.

    >>> gpuarray.cumsum(gpuarray.asarray([[1, 2], [3, 4]]), axis=1).tolist()
    [[1, 3], [3, 7]]
    """
    a, dtype = accumulator(a, dtype, out)
    return deliver("cumsum", _core.cumulative_sum(*flattened_if_none(a, axis), dtype), out)


def cumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running product along an axis, or of the flattened array."""
    a, dtype = accumulator(a, dtype, out)
    return deliver("cumprod", _core.cumulative_prod(*flattened_if_none(a, axis), dtype), out)


def _cumulative(
    name: str,
    x: ArrayLike,
    axis: int | None,
    dtype: DTypeLike,
    out: Array | None,
    first: int | None,
) -> Array:
    """The totals of the core's function `name`, after `first` unless that is None."""
    x, dtype = accumulator(x, dtype, out)
    x = operand(x)
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name}: an array of shape {x.shape} needs an axis")
    axis = 0 if axis is None else axis
    totals = getattr(_core, name)(x if x.ndim > 0 else x[None], axis, dtype)
    if first is not None:
        widths = [(0, 0)] * totals.ndim
        widths[axis] = (1, 0)
        totals = _core.pad(totals, widths, "constant", first)
    return deliver(name, totals, out)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum along an axis. `include_initial` puts a 0 first."""
    return _cumulative("cumulative_sum", x, axis, dtype, out, 0 if include_initial else None)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product along an axis. `include_initial` puts a 1 first."""
    return _cumulative("cumulative_prod", x, axis, dtype, out, 1 if include_initial else None)
