"""Quantiles, weighted averages, histograms and covariances."""

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asnumpy
from gpuarray._numpy.creation.ranges import linspace
from gpuarray._numpy.dtypes import result_type
from gpuarray._support.arguments import (
    axes_of,
    deliver,
    in_precision,
    operand,
    operands,
    scalar_if_0d,
)
from gpuarray._support.missing import lacks
from gpuarray._support.types import ArrayLike, Axes, DTypeLike

__all__ = ["average", "corrcoef", "cov", "histogram", "median", "percentile", "ptp", "quantile"]

Method: TypeAlias = Literal["linear", "lower", "higher", "nearest", "midpoint"]


def _with_optional(a: ArrayLike, *optional: ArrayLike | None) -> tuple[Array, list[Array | None]]:
    """As `operands`, where those after the first may be None."""
    first, *given = operands(a, *(value for value in optional if value is not None))
    return first, [None if value is None else given.pop(0) for value in optional]


def median(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle element, or the mean of the middle two. The input is never overwritten."""
    return deliver("median", _core.median(a, axis, keepdims), out)


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """The values below which the shares `q` of the elements lie. The axes of `q` come first."""
    a, shares = operand(a), asnumpy(q)
    if shares.dtype.kind in "biu" and method == "linear":
        # 0 and 1 need no interpolation, and NumPy then keeps the dtype.
        method = "lower"
    if type(q) in (int, float):
        return deliver("quantile", _core.quantile(a, float(shares), axis, keepdims, method), out)
    dtype = shares.dtype if shares.dtype.kind == "f" else np.float64
    result = _core.quantiles(a, shares.ravel().tolist(), dtype, axis, keepdims, method)
    if method in ("linear", "midpoint") and shares.dtype.kind == "f":
        result = _core.astype(result, _core.inferred(result_type(a, shares.dtype), a.device))
    result = _core.reshape(result, shares.shape + result.shape[1:], "C")
    return deliver("quantile", result[()], out)


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """The `quantile` for `q / 100`."""
    shares = asnumpy(q) / 100
    if not np.all((shares >= 0) & (shares <= 1)):
        raise ValueError(f"percentile: q is {q!r}, but must be from 0 to 100")
    q = float(shares) if type(q) in (int, float) else shares
    return quantile(a, q, axis, out, overwrite_input, method, keepdims)


def ptp(a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The greatest element minus the least. Integers can wrap."""
    a = operand(a)
    span = _core.max(a, axis, keepdims) - _core.min(a, axis, keepdims)
    return deliver("ptp", span, out, "same_kind")


def _aligned(weights: Array, a: Array, axis: Axes) -> Array:
    """Weights that have the shape of `a`, or of its axes `axis`, broadcast against it."""
    if weights.shape == a.shape:
        return weights
    if axis is None:
        raise TypeError(f"average: weights of shape {weights.shape} for {a.shape} need an axis")
    axes = axes_of(axis, a.ndim)
    if weights.shape != tuple(a.shape[k] for k in axes):
        raise ValueError(
            f"average: weights of shape {weights.shape} do not fit {a.shape} on {axis}"
        )
    padded = _core.reshape(weights, weights.shape + (1,) * (a.ndim - len(axes)), "C")
    return _core.moveaxis(padded, range(len(axes)), axes)


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and if `returned` the sum of the weights too."""
    a, [weights] = _with_optional(a, weights)
    if weights is None:
        mean = _core.mean(a, axis, keepdims, None)
        count = math.prod(a.shape[k] for k in axes_of(axis, a.ndim))
        total = _core.full((), count, mean.dtype, "C", a.device)
    else:
        at_least = np.dtype(np.float64) if a.dtype.kind in "biu" else a.dtype
        dtype = _core.inferred(result_type(at_least, weights), a.device)
        weights = _core.astype(_aligned(weights, a, axis), dtype)
        total = _core.sum(weights, axis, keepdims, None)
        if not _core.all(total, None, False):
            raise ZeroDivisionError("average: the weights sum to zero")
        mean = _core.sum(a * weights, axis, keepdims, None) / total
    if returned and total.shape != mean.shape:
        total = _core.copy(_core.broadcast_to(total, mean.shape), "C")
    return (mean, scalar_if_0d(total)) if returned else mean


def histogram(
    a: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The count in each bin, and the edges. `bins` is the edges, or a number of even bins.

    A bin includes its lower edge, and the last one its upper edge too.
    """
    if isinstance(bins, str):
        raise NotImplementedError(lacks(f"numpy.histogram with bins={bins!r}"))
    if (bins.ndim if isinstance(bins, Array) else np.ndim(bins)) > 0:
        a, [edges, weights] = _with_optional(a, bins, weights)
        assert edges is not None
        return _core.edged_histogram(a, edges, weights, bool(density))
    count = operator.index(asnumpy(bins))
    if count < 1:
        raise ValueError(f"histogram: bins is {count}, but must be positive")
    a, [weights] = _with_optional(a, weights)
    if range is None or all(type(end) in (int, float) for end in range):
        return _core.even_histogram(a, count, range and list(range), weights, bool(density))
    first, last = (end if type(end) in (int, float) else asnumpy(end)[()] for end in range)
    if first == last:
        first, last = first - 0.5, last + 0.5
    dtype = result_type(a, first, last, 1.0)
    edges = linspace(first, last, count + 1, dtype=dtype, device=a.device)
    return _core.spaced_histogram(a, edges, [float(first), float(last)], weights, bool(density))


def _variables(m: Array, y: Array | None, rowvar: bool) -> Array:
    """The variables of both, one in each row."""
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
    """The covariances of the rows of `m` and `y`, or unless `rowvar` of their columns."""
    if ddof is None:
        ddof = 0 if bias else 1
    elif ddof != int(ddof):
        raise ValueError(f"cov: ddof is {ddof}, but must be an integer")
    m, [y, fweights, aweights] = _with_optional(m, y, fweights, aweights)
    rows = _variables(m, y, rowvar)
    if fweights is None and aweights is None:
        return _core.cov(rows, ddof, dtype)
    return _core.cov_weighted(in_precision(rows, dtype), ddof, fweights, aweights)


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike = None
) -> Array:
    """Pearson's correlation coefficients, for variables as `cov` takes them."""
    x, [y] = _with_optional(x, y)
    return _core.corrcoef(_variables(x, y, rowvar), dtype)
