"""Sums of exponentials."""

from __future__ import annotations

from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asarray
from gpuarray._numpy.dtypes import result_type
from gpuarray._support.arguments import operand, operands, terms, with_rank_at_least
from gpuarray._support.types import ArrayLike, Axes


def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> Any:
    """`log(sum(b * exp(a)))`, without overflow. An element whose weight `b` is 0 is left out.

    A negative sum gives NaN. With `return_sign`, the result is the logarithm of its magnitude, and
    its sign.

    >>> gpuarray.scipy.special.logsumexp([1000.0, 1000.0], b=0.5).item()
    1000.0
    """
    if b is None:
        values, weights = operand(a), None
    else:
        given = terms(a, b)
        values, weights = operands(*given)
        if any(isinstance(term, Array) for term in given):
            dtype = result_type(*given)
            values, weights = asarray(values, dtype), asarray(weights, dtype)
    function = _core.special_logsumexp_signed if return_sign else _core.special_logsumexp
    return function(with_rank_at_least(values, 1), weights, axis, keepdims)


def softmax(x: ArrayLike, axis: Axes = None) -> Array:
    """`exp(x)` over its sum along `axis`, without overflow. None is all the axes.

    >>> gpuarray.scipy.special.softmax([1000.0, 1000.0]).tolist()
    [0.5, 0.5]
    """
    return _core.special_softmax(x, axis)


def log_softmax(x: ArrayLike, axis: Axes = None) -> Array:
    """The logarithm of `softmax`, which is finite even where that underflows."""
    return _core.special_log_softmax(x, axis)
