"""Convolution and correlation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asnumpy
from gpuarray._numpy.creation.filled import zeros
from gpuarray._support.arguments import axes_of, operands, scalar_if_0d
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike, Axes

Mode: TypeAlias = Literal["full", "same", "valid"]
Method: TypeAlias = Literal["auto", "direct", "fft"]
Boundary: TypeAlias = Literal["fill", "wrap", "symm"]

_BOUNDARIES = {"fill": "", "pad": "", "wrap": "wrap", "circular": "wrap"}
_BOUNDARIES |= {"symm": "symmetric", "symmetric": "symmetric"}


def convolve(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", method: Method = "auto") -> Array:
    """The convolution of two arrays of one rank.

    `mode` keeps every overlap, the middle with the shape of `in1`, or only complete overlaps. By
    the `method` "fft", which "auto" takes for large operands, one NaN spoils every result.

    >>> gpuarray.scipy.signal.convolve([1, 2, 3], [1, 10]).tolist()
    [1, 12, 23, 30]
    """
    a, b = operands(in1, in2)
    return scalar_if_0d(_core.signal_convolve(a, b, mode, method))


def correlate(
    in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", method: Method = "auto"
) -> Array:
    """`convolve` with `in2` reversed and conjugated."""
    a, b = operands(in1, in2)
    return scalar_if_0d(_core.signal_correlate(a, b, mode, method))


def _over(
    function: Callable[..., Array], in1: ArrayLike, in2: ArrayLike, mode: Mode, axes: Axes
) -> Array:
    a, b = operands(in1, in2)
    if a.ndim == b.ndim > 0:
        if a.size == 0 or b.size == 0:
            return zeros(0, device=a.device)
        if not axes_of(axes, a.ndim):
            raise ValueError("when provided, axes cannot be empty")
    return scalar_if_0d(function(a, b, mode, axes))


def fftconvolve(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", axes: Axes = None) -> Array:
    """`convolve` along `axes`, or all, by Fourier transforms. The other axes broadcast."""
    return _over(_core.signal_fftconvolve, in1, in2, mode, axes)


def oaconvolve(in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", axes: Axes = None) -> Array:
    """`fftconvolve` in blocks, which suits one operand that is much longer than the other."""
    return _over(_core.signal_oaconvolve, in1, in2, mode, axes)


def _border(name: str, a: Array, b: Array, boundary: str, fillvalue: ArrayLike) -> object:
    check_choice(name, "boundary", boundary, tuple(_BOUNDARIES))
    if _BOUNDARIES[boundary]:
        return _BOUNDARIES[boundary]
    fill, dtype = asnumpy(fillvalue), _core.result_type([a.dtype, b.dtype])
    if fill.size != 1:
        raise ValueError(f"{name}: `fillvalue` must be scalar or an array with one element")
    if np.iscomplexobj(fill) and dtype.kind != "c":
        raise ValueError(f"{name}: could not cast `fillvalue` directly to the output type {dtype}")
    return fill.astype(dtype).item()


def convolve2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: Mode = "full",
    boundary: Boundary = "fill",
    fillvalue: ArrayLike = 0,
) -> Array:
    """The direct convolution of two matrices. `boundary` says what lies beyond `in1`."""
    a, b = operands(in1, in2)
    return _core.signal_convolve2d(a, b, mode, _border("convolve2d", a, b, boundary, fillvalue))


def correlate2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: Mode = "full",
    boundary: Boundary = "fill",
    fillvalue: ArrayLike = 0,
) -> Array:
    """The direct correlation of two matrices. `boundary` says what lies beyond `in1`."""
    a, b = operands(in1, in2)
    return _core.signal_correlate2d(a, b, mode, _border("correlate2d", a, b, boundary, fillvalue))
