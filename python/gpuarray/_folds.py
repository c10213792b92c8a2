"""What `reduce` and `accumulate` do, for each ufunc that has them."""

import functools
from collections.abc import Callable

from . import _core, _reductions, _scans
from ._arguments import deliver
from ._conversion import asanyarray
from ._core import Array
from ._types import ArrayLike, Axes, DTypeLike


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
    "add": _reductions.sum,
    "multiply": _reductions.prod,
    "maximum": _reductions.max,
    "minimum": _reductions.min,
    "fmax": functools.partial(_reductions.extreme, "fmax", _core.nanmax, "fmax"),
    "fmin": functools.partial(_reductions.extreme, "fmin", _core.nanmin, "fmin"),
    "logical_and": functools.partial(_logical, _reductions.all, "logical_and"),
    "logical_or": functools.partial(_logical, _reductions.any, "logical_or"),
}
SCANS: dict[str, Callable[[Array, int, DTypeLike, Array | None], Array]] = {
    "add": _scans.cumsum,
    "multiply": _scans.cumprod,
    "maximum": functools.partial(_running, _core.cumulative_max, None),
    "minimum": functools.partial(_running, _core.cumulative_min, None),
    "logical_and": functools.partial(_running, _core.cumulative_min, bool),
    "logical_or": functools.partial(_running, _core.cumulative_max, bool),
}
