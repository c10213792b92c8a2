"""Weighted sums of windows: correlations, blurs and derivatives."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import axis_of, operand_beside
from gpuarray._support.host import first_device
from gpuarray._support.types import ArrayLike, Axes, Ints
from gpuarray.scipy._parameters import parameter_beside

from ._arguments import Modes, Output, checked_axes, delivered, per_axis
from ._windows import box, check_rank, in_image_order, line_size, one_mode, options

Sigmas: TypeAlias = float | Sequence[float]
Radii: TypeAlias = int | Sequence[int | None] | None


def _weights(x: Array, weights: ArrayLike) -> tuple[Any, tuple[int, ...], bool]:
    """The binding's `Kernel`, its shape, and whether it is complex."""
    if first_device([weights]) is None and (host := np.asarray(weights)).dtype.kind != "c":
        return (host.astype(float).ravel().tolist(), host.shape), host.shape, False
    array = parameter_beside(weights, x)
    return array, array.shape, array.dtype.kind == "c"


def _block(
    name: str,
    function: Callable[..., Array],
    input: ArrayLike,
    weights: ArrayLike,
    output: Output,
    mode: str,
    cval: complex,
    origin: Ints,
    axes: Axes,
) -> Array:
    x = operand_beside(input, weights, output)
    kernel, shape, is_complex = _weights(x, weights)
    along, origins = in_image_order(name, checked_axes(name, axes, x.ndim), origin, x.ndim)
    check_rank(name, "weights", shape, len(along))
    how = options(name, x, output, one_mode(name, mode), cval, along, origins, is_complex)
    return delivered(function(x, kernel, how), output)


def _line(
    name: str,
    function: Callable[..., Array],
    input: ArrayLike,
    weights: ArrayLike,
    axis: int,
    output: Output,
    mode: str,
    cval: complex,
    origin: int,
) -> Array:
    x = operand_beside(input, weights, output)
    kernel, shape, is_complex = _weights(x, weights)
    if len(shape) != 1 or shape[0] == 0:
        raise RuntimeError(f"{name}: no filter weights given; they must be 1-D and not {shape}")
    axis = axis_of(axis, x.ndim)
    how = options(name, x, output, one_mode(name, mode), cval, [axis], origin, is_complex)
    return delivered(function(x, kernel, axis, how), output)


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The sum of each window times the weights. Complex weights are conjugated.

    >>> from gpuarray.scipy import ndimage
    >>> ndimage.correlate([1, 2, 3], [1, 0, 10]).tolist()
    [21, 31, 32]
    """
    function = _core.ndimage_correlate
    return _block("correlate", function, input, weights, output, mode, cval, origin, axes)


def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """As `correlate`, along one axis."""
    function = _core.ndimage_correlate1d
    return _line("correlate1d", function, input, weights, axis, output, mode, cval, origin)


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The sum of each window times the reversed weights."""
    function = _core.ndimage_convolve
    return _block("convolve", function, input, weights, output, mode, cval, origin, axes)


def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """As `convolve`, along one axis."""
    function = _core.ndimage_convolve1d
    return _line("convolve1d", function, input, weights, axis, output, mode, cval, origin)


def _bell(
    name: str,
    count: int,
    sigma: Sigmas,
    order: Ints = 0,
    truncate: float = 4.0,
    radius: Radii = None,
) -> tuple[list[float], list[int], float, list[int | None]]:
    """The binding's `Bell`, for `count` axes."""
    sigmas = [float(each) for each in per_axis(name, "sigma", sigma, count)]
    orders = [operator.index(each) for each in per_axis(name, "order", order, count)]
    radii = per_axis(name, "radius", radius, count)
    if any(each < 0 for each in orders):
        raise ValueError(f"{name}: order must be non-negative, not {order}")
    if not all(r is None or (isinstance(r, numbers.Integral) and int(r) >= 0) for r in radii):
        raise ValueError(f"{name}: Radius must be a nonnegative integer, not {radius}")
    return sigmas, orders, truncate, radii


def gaussian_filter(
    input: ArrayLike,
    sigma: Sigmas,
    order: Ints = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: Radii = None,
    axes: Axes = None,
) -> Array:
    """A Gaussian blur, or its derivative of `order`, along each axis in turn.

    >>> from gpuarray.scipy import ndimage
    >>> ndimage.gaussian_filter([0, 0, 0, 0, 1000, 0, 0, 0, 0], 1).tolist()
    [0, 4, 53, 241, 398, 241, 53, 4, 0]
    """
    name, x = "gaussian_filter", operand_beside(input, output)
    along = checked_axes(name, axes, x.ndim)
    bell = _bell(name, len(along), sigma, order, truncate, radius)
    how = options(name, x, output, mode, cval, along)
    return delivered(_core.ndimage_gaussian_filter(x, bell, how), output)


def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """As `gaussian_filter`, along one axis."""
    name, x = "gaussian_filter1d", operand_beside(input, output)
    if not float(sigma) >= 0:
        raise ValueError(f"{name}: sigma must be non-negative, not {sigma}")
    bell = _bell(name, 1, sigma, order, truncate, radius)
    how = options(name, x, output, one_mode(name, mode), cval, [axis_of(axis, x.ndim)])
    return delivered(_core.ndimage_gaussian_filter(x, bell, how), output)


def gaussian_laplace(
    input: ArrayLike,
    sigma: Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Radii = None,
) -> Array:
    """The sum of the second derivatives of a blur. A list of radii has one for every axis."""
    name, x = "gaussian_laplace", operand_beside(input, output)
    along = checked_axes(name, axes, x.ndim)
    # SciPy matches the sigmas with `axes` only if some axis is left out, as it does origins.
    ordered, sigmas = in_image_order(
        name, along, per_axis(name, "sigma", sigma, len(along)), x.ndim
    )
    modes, radii = (
        per_axis(name, "mode", mode, len(along)),
        per_axis(name, "radius", radius, x.ndim),
    )
    bell = _bell(name, len(along), sigmas, 0, truncate, [radii[axis] for axis in ordered])
    how = options(name, x, output, [modes[along.index(axis)] for axis in ordered], cval, ordered)
    return delivered(_core.ndimage_gaussian_laplace(x, bell, how), output)


def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Radii = None,
) -> Array:
    """The length of the gradient of a blur. Every axis is blurred; `axes` picks the components."""
    name, x = "gaussian_gradient_magnitude", operand_beside(input, output)
    bell = _bell(name, x.ndim, sigma, 0, truncate, radius)
    how = options(name, x, output, mode, cval, checked_axes(name, axes, x.ndim))
    return delivered(_core.ndimage_gaussian_gradient_magnitude(x, bell, how), output)


def uniform_filter(
    input: ArrayLike,
    size: Ints = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The mean of a box round each element, along each axis in turn."""
    name, x = "uniform_filter", operand_beside(input, output)
    along = checked_axes(name, axes, x.ndim)
    sizes, origins = box(name, size, origin, len(along))
    how = options(name, x, output, mode, cval, along, origins)
    return delivered(_core.ndimage_uniform_filter(x, sizes, how), output)


def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """As `uniform_filter`, along one axis."""
    name, x = "uniform_filter1d", operand_beside(input, output)
    how = options(name, x, output, one_mode(name, mode), cval, [axis_of(axis, x.ndim)], origin)
    return delivered(_core.ndimage_uniform_filter(x, [line_size(name, size)], how), output)


def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Array:
    """The difference along `axis`, smoothed by 1, 2, 1 along the others."""
    x = operand_beside(input, output)
    how = options("sobel", x, output, mode, cval, list(range(x.ndim)))
    return delivered(_core.ndimage_sobel(x, axis_of(axis, x.ndim), how), output)


def prewitt(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Array:
    """The difference along `axis`, smoothed by 1, 1, 1 along the others."""
    x = operand_beside(input, output)
    how = options("prewitt", x, output, mode, cval, list(range(x.ndim)))
    return delivered(_core.ndimage_prewitt(x, axis_of(axis, x.ndim), how), output)


def laplace(
    input: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
) -> Array:
    """The sum of the second differences along each axis."""
    x = operand_beside(input, output)
    how = options("laplace", x, output, mode, cval, checked_axes("laplace", axes, x.ndim))
    return delivered(_core.ndimage_laplace(x, how), output)
