"""Interpolation and convolution of sampled functions."""

from __future__ import annotations

import operator
from typing import Literal, TypeAlias

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import operands
from gpuarray._support.types import ArrayLike

__all__ = ["convolve", "correlate", "interp"]

Mode: TypeAlias = Literal["full", "same", "valid"]


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: complex | None = None,
    right: complex | None = None,
    period: float | None = None,
) -> Array:
    """At `x`, the piecewise linear function through `(xp, fp)`, or `left` and `right` beyond them.

    `xp` must not decrease, unless the function repeats with a `period`.

    >>> gpuarray.interp([0.5, 3.0], [0, 2], [10, 20], right=0).tolist()
    [12.5, 0.0]
    """
    x, xp, fp = operands(x, xp, fp)
    if period is None:
        return _core.interp(x, xp, fp, left, right)
    if period == 0:
        raise ValueError("interp: the period cannot be 0")
    if xp.ndim != 1 or xp.shape != fp.shape:
        raise ValueError(f"interp: the points must be 1-D and alike, not {xp.shape} and {fp.shape}")
    period, dtype = abs(period), _core.inferred("f8", x.device)
    x, xp = (_core.astype(positions, dtype) % period for positions in (x, xp))
    order = _core.argsort(xp, 0, False)
    xp, fp = (_core.take(points, order, 0, "clip") for points in (xp, fp))
    xp = _core.concat([xp[-1:] - period, xp, xp[:1] + period], 0)
    return _core.interp(x, xp, _core.concat([fp[-1:], fp, fp[:1]], 0), None, None)


def _named(mode: Mode | int) -> str:
    """NumPy also takes a mode by its number."""
    if isinstance(mode, str):
        return mode
    if operator.index(mode) not in range(3):
        raise ValueError(f"a mode's number is 0 (valid), 1 (same) or 2 (full), not {mode}")
    return ("valid", "same", "full")[mode]


def convolve(a: ArrayLike, v: ArrayLike, mode: Mode = "full") -> Array:
    """The discrete convolution of two vectors, in time proportional to `len(a) * len(v)`.

    `mode` is "full" for every overlap, "same" for the longer one's length, or "valid" for complete
    overlaps alone.

    >>> gpuarray.convolve([1, 2, 3], [1, 10], "valid").tolist()
    [12, 23]
    """
    a, v = (x[None] if x.ndim == 0 else x for x in operands(a, v))
    return _core.convolve(a, v, _named(mode))


def correlate(a: ArrayLike, v: ArrayLike, mode: Mode = "valid") -> Array:
    """For each shift k, the sum of `a[n + k] * conj(v[n])`.

    `mode` is "valid", "same" or "full", as for `convolve`.
    """
    a, v = operands(a, v)
    return _core.correlate(a, v, _named(mode))
