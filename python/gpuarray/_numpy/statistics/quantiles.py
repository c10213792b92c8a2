"""Medians and quantiles. None overwrites its input, whatever `overwrite_input` allows."""

from __future__ import annotations

from typing import Literal, TypeAlias, get_args

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asnumpy
from gpuarray._numpy.reductions.skipping_nan import nanmean
from gpuarray._numpy.reductions.too_few import warn_of_no_elements
from gpuarray._numpy.statistics.optional import with_weights
from gpuarray._support.arguments import deliver, operand
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike, Axes

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

Method: TypeAlias = Literal[
    "linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf", "averaged_inverted_cdf",
    "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased",
    "normal_unbiased",
]  # fmt: skip


def median(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle element, or the mean of the middle two. Any NaN gives NaN.

    >>> gpuarray.median(gpuarray.asarray([[9, 1, 2], [4, 4, 0]]), axis=1).tolist()
    [2.0, 4.0]
    """
    a = operand(a)
    result = _core.median(a, axis, keepdims)
    if a.size < result.size:
        warn_of_no_elements()
    return deliver("median", result, out)


def nanmedian(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The `median` of the elements that are not NaN, or NaN if all are."""
    a = operand(a)
    result = _core.nanmedian(a, axis, keepdims)
    if a.size < result.size:
        warn_of_no_elements()
    return deliver("nanmedian", result, out)


def _shares(name: str, q: ArrayLike) -> np.ndarray:
    whole = 100 if name.endswith("percentile") else 1
    shares = asnumpy(q) if whole == 1 else np.asarray(asnumpy(q) / whole)
    if not np.all((shares >= 0) & (shares <= 1)):
        raise ValueError(f"{name}: q is {q!r}, but must be from 0 to {whole}")
    if shares.ndim > 2:
        raise ValueError(f"{name}: q has shape {shares.shape}, but may have at most two axes")
    return shares


def _quantiles(
    name: str,
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes,
    out: Array | None,
    method: Method,
    keepdims: bool,
    weights: ArrayLike | None,
) -> Array:
    check_choice(name, "method", method, get_args(Method))
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"{name}: weights need the method 'inverted_cdf', not {method!r}")
    a, weights = with_weights(name, a, weights, axis)
    shares, skips_nan = _shares(name, q), name.startswith("nan")
    if skips_nan and a.size == 0 and a.dtype.kind != "c":
        # NumPy then leaves out the axes of `q`.
        return nanmean(a, axis, None, out, keepdims)
    if shares.dtype.kind in "biu" and method == "linear":
        # 0 and 1 need no interpolation, and NumPy then keeps the dtype.
        method = "lower"
    given = shares.dtype if shares.dtype.kind == "f" else np.dtype(np.float64)
    dtype, listed = None if type(q) in (int, float) else given, shares.ravel().tolist()
    result = _core.quantiles(a, listed, dtype, axis, keepdims, method, weights, skips_nan)
    return deliver(name, _core.reshape(result, shares.shape + result.shape[1:], "C")[()], out)


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The values below which the shares `q` of the elements lie. The axes of `q` come first.

    Between two elements, `method` is "linear", "lower", "higher", "nearest" or "midpoint". It may
    also be one of Hyndman and Fan's: "inverted_cdf", "averaged_inverted_cdf",
    "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased" or
    "normal_unbiased". Only "inverted_cdf" takes `weights`, and it waits to check them.

    >>> a = gpuarray.asarray([40, 10, 30, 20])
    >>> gpuarray.quantile(a, [0.25, 0.5]).tolist()
    [17.5, 25.0]
    >>> gpuarray.quantile(a, 0.5, method="inverted_cdf", weights=[5, 1, 1, 1]).item()
    40
    """
    return _quantiles("quantile", a, q, axis, out, method, keepdims, weights)


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The `quantile` for `q / 100`, with its `method` and `weights`."""
    return _quantiles("percentile", a, q, axis, out, method, keepdims, weights)


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The `quantile` of the elements that are not NaN, with its `method` and `weights`.

    >>> gpuarray.nanquantile(gpuarray.asarray([1, gpuarray.nan, 5]), 0.25).item()
    2.0
    """
    return _quantiles("nanquantile", a, q, axis, out, method, keepdims, weights)


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The `nanquantile` for `q / 100`, with its `method` and `weights`."""
    return _quantiles("nanpercentile", a, q, axis, out, method, keepdims, weights)
