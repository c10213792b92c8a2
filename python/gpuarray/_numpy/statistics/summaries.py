"""Ranges, weighted averages and covariances."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.reductions.too_few import warn_of_no_freedom
from gpuarray._numpy.statistics.optional import with_optional, with_weights
from gpuarray._support.arguments import axes_of, deliver, in_precision, scalar_if_0d
from gpuarray._support.types import ArrayLike, Axes, DTypeLike

__all__ = ["average", "corrcoef", "cov", "ptp"]


def ptp(a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The greatest element minus the least. Signed integers can wrap."""
    return deliver("ptp", _core.ptp(a, axis, keepdims), out, "same_kind")


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and if `returned` the sum of the weights too.

    `weights` has the shape of `a`, or of its axes `axis`. Checking their sum waits for the device.

    >>> gpuarray.average(gpuarray.asarray([[1, 5], [2, 10]]), axis=1, weights=[3, 1]).tolist()
    [2.0, 4.0]
    """
    a, weights = with_weights("average", a, weights, axis)
    if weights is not None:
        mean, total = _core.average(a, axis, keepdims, weights)
        if not _core.all(total, None, False):
            raise ZeroDivisionError("average: the weights sum to zero")
        return (mean, total) if returned else mean
    mean = _core.mean(a, axis, keepdims, None)
    if not returned:
        return mean
    count = math.prod(a.shape[k] for k in axes_of(axis, a.ndim))
    return mean, scalar_if_0d(_core.full(mean.shape, count, mean.dtype, "C", a.device))


def _variables(name: str, m: Array, y: Array | None, rowvar: bool) -> Array:
    """The variables of both, one in each row."""
    for given in (m, y):
        if given is not None and given.ndim > 2:
            raise ValueError(f"{name}: shape {given.shape} has more than two axes")
    if not rowvar:
        m = _core.transpose(m)
        y = y if y is None or y.shape[:1] == (1,) else _core.transpose(y)
    return m if y is None else _core.vstack([m, y])


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike = None,
) -> Array:
    """The covariances of the rows of `m` and `y`, or unless `rowvar` of their columns.

    The divisor is the number of observations less `ddof`, which is 1, or 0 with `bias`. Each
    observation occurs `fweights` times, and counts for `aweights`. `dtype` must be floating-point.

    >>> gpuarray.cov(gpuarray.asarray([[0, 1, 2], [4, 2, 0]])).tolist()
    [[1.0, -2.0], [-2.0, 4.0]]
    """
    if ddof is None:
        ddof = 0 if bias else 1
    elif ddof != int(ddof):
        raise ValueError(f"cov: ddof is {ddof}, but must be an integer")
    m, [y, fweights, aweights] = with_optional(m, y, fweights, aweights)
    rows = _variables("cov", m, y, rowvar)
    if rows.ndim == 2 and len(rows) == 0:
        return _core.full((0, 0), 0, _core.inferred(np.dtype(float), m.device), "C", m.device)
    if fweights is None and aweights is None:
        if (rows.shape[-1] if rows.ndim > 0 else 1) <= ddof:
            warn_of_no_freedom()
        return _core.cov(rows, ddof, dtype)
    return _core.cov_weighted(in_precision(rows, dtype), ddof, fweights, aweights)


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike = None
) -> Array:
    """Pearson's correlation coefficients, for `y`, `rowvar` and `dtype` as `cov` takes them."""
    x, [y] = with_optional(x, y)
    return _core.corrcoef(_variables("corrcoef", x, y, rowvar), dtype)
