"""What `reduce` and `accumulate` do, for each ufunc that has them."""

import functools
from collections.abc import Callable

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.reductions import scans, totals
from gpuarray._support.arguments import deliver
from gpuarray._support.types import ArrayLike, Axes, DTypeLike


def _logical(
    reduce: Callable[..., Array],
    join: str,
    a: Array,
    axis: Axes,
    out: Array | None,
    keepdims: bool,
    initial: ArrayLike | None,
    where: ArrayLike,
) -> Array:
    total = reduce(a, axis, None, keepdims, where=where)
    return deliver(
        join, total if initial is None else _core.BINARY[join](total, bool(initial)), out
    )


def _running(
    scan: Callable[[Array, int], Array],
    fixed: DTypeLike,
    a: Array,
    axis: int,
    dtype: DTypeLike,
    out: Array | None,
) -> Array:
    return deliver("accumulate", scan(asanyarray(a, dtype if fixed is None else fixed), axis), out)


REDUCTIONS: dict[str, Callable[..., Array]] = {
    "add": totals.sum,
    "multiply": totals.prod,
    "maximum": totals.max,
    "minimum": totals.min,
    "fmax": functools.partial(totals.extreme, "fmax", _core.nanmax, "fmax"),
    "fmin": functools.partial(totals.extreme, "fmin", _core.nanmin, "fmin"),
    "logical_and": functools.partial(_logical, totals.all, "logical_and"),
    "logical_or": functools.partial(_logical, totals.any, "logical_or"),
}
SCANS: dict[str, Callable[[Array, int, DTypeLike, Array | None], Array]] = {
    "add": scans.cumsum,
    "multiply": scans.cumprod,
    "maximum": functools.partial(_running, _core.cumulative_max, None),
    "minimum": functools.partial(_running, _core.cumulative_min, None),
    "logical_and": functools.partial(_running, _core.cumulative_min, bool),
    "logical_or": functools.partial(_running, _core.cumulative_max, bool),
}
