"""Resampling by splines."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import axis_of, checked_length, operand, operands
from gpuarray._support.errors import warn
from gpuarray._support.types import ArrayLike

from ._arguments import Output, checked_mode, delivered, output_dtype, per_axis


def _checked_order(name: str, order: int, least: int = 0) -> int:
    if not least <= order <= 5:
        raise RuntimeError(f"{name}: spline order not supported: {order} is not {least} to 5")
    return operator.index(order)


def _check_ranks(name: str, x: Array, shape: tuple[int, ...]) -> None:
    if x.ndim == 0 or not shape:
        raise RuntimeError(f"{name}: input and output rank must be > 0")


def _spline(
    name: str,
    x: Array,
    shape: tuple[int, ...],
    output: Output,
    order: int,
    mode: str,
    cval: complex,
    prefilter: bool,
) -> tuple[int, str, tuple[float, float], bool, np.dtype[Any]]:
    """The options as the binding takes them, for a result of `shape`."""
    order = _checked_order(name, order)
    _check_ranks(name, x, shape)
    dtype = output_dtype(name, output, x.dtype, shape, x.dtype.kind == "c")
    fill = complex(cval)
    return order, checked_mode(name, mode), (fill.real, fill.imag), bool(prefilter), dtype


def _floats(name: str, option: str, value: Any, count: int) -> list[float]:
    return [float(each) for each in per_axis(name, option, value, count)]


def _filtered(name: str, x: Array, order: int, axes: list[int], output: Output, mode: str) -> Array:
    if output is np.float64 and not x.device.info["has_f64"]:
        output = np.float32
    dtype = output_dtype(name, output, x.dtype, x.shape, x.dtype.kind == "c")
    mode = checked_mode(name, mode)
    # SciPy cuts an integer result after each axis.
    for some in [[axis] for axis in axes] if dtype.kind in "biu" and axes else [axes]:
        x = _core.ndimage_spline_filter(x, order, some, mode, dtype)
    return delivered(x, output)


def spline_filter1d(
    input: ArrayLike,
    order: int = 3,
    axis: int = -1,
    output: Output = np.float64,
    mode: str = "mirror",
) -> Array:
    """The coefficients of the spline through the elements along one axis."""
    x, order = operand(input), _checked_order("spline_filter1d", order)
    axes = [axis_of(axis, x.ndim)] if order > 1 else []
    return _filtered("spline_filter1d", x, order, axes, output, mode)


def spline_filter(
    input: ArrayLike, order: int = 3, output: Output = np.float64, mode: str = "mirror"
) -> Array:
    """The coefficients of the spline through the elements, to sample with `prefilter=False`."""
    x, order = operand(input), _checked_order("spline_filter", order, 2)
    return _filtered("spline_filter", x, order, list(range(x.ndim)), output, mode)


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """The values of `input` at `coordinates`, whose first axis has an entry for each of its axes.

    >>> from gpuarray.scipy.ndimage import map_coordinates
    >>> map_coordinates([[0.0, 1.0], [2.0, 3.0]], [[0.5, 1], [0.5, 0.25]], order=1).tolist()
    [1.5, 2.25]
    """
    x, at = operands(input, coordinates)
    spline = _spline("map_coordinates", x, at.shape[1:], output, order, mode, cval, prefilter)
    if at.shape[0] != x.ndim:
        raise RuntimeError(
            f"map_coordinates: invalid shape for coordinate array: {at.shape} must start with"
            f" {x.ndim}, the input's rank"
        )
    return delivered(_core.ndimage_map_coordinates(x, at, spline), output)


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: ArrayLike = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """The array whose element at `p` is `input` at `matrix @ p + offset`.

    `matrix` may be just a diagonal, or hold the offset as a homogeneous matrix does. It is read on
    the host.
    """
    name, x = "affine_transform", operand(input)
    if output_shape is None:
        output_shape = (output if isinstance(output, Array) else x).shape
    shape, rank = tuple(checked_length(name, extent) for extent in output_shape), x.ndim
    spline = _spline(name, x, shape, output, order, mode, cval, prefilter)
    rows = np.asarray(matrix.get() if isinstance(matrix, Array) else matrix, np.float64)
    if rows.shape in [(rank, rank + 1), (rank + 1, rank + 1)]:
        if len(rows) > rank and rows[rank].tolist() != [0] * rank + [1]:
            raise ValueError(f"{name}: a homogeneous matrix must end in the row {[0] * rank + [1]}")
        rows, offset = rows[:rank, :rank], rows[:rank, rank]
    if rows.shape != (rank, len(shape)) and not rows.shape == (rank,) == (len(shape),):
        raise RuntimeError(
            f"{name}: a matrix of shape {rows.shape} cannot map {len(shape)} axes to {rank}"
        )
    offsets = _floats(name, "offset", offset, rank)
    if rows.ndim == 1 and rows.all():
        shifts = (offsets / rows).tolist()
        return delivered(_core.ndimage_zoom_shift(x, shifts, rows.tolist(), shape, spline), output)
    full = (np.diag(rows) if rows.ndim == 1 else rows).tolist()
    return delivered(_core.ndimage_affine_transform(x, full, offsets, shape, spline), output)


def shift(
    input: ArrayLike,
    shift: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """`input` moved towards its end, by one distance or by one for each axis."""
    x = operand(input)
    spline = _spline("shift", x, x.shape, output, order, mode, cval, prefilter)
    shifts = _floats("shift", "shift", shift, x.ndim)
    return delivered(_core.ndimage_shift(x, shifts, spline), output)


def zoom(
    input: ArrayLike,
    zoom: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """`input` resized, by one factor or by one for each axis.

    The centres of the corner elements stay in place, or with `grid_mode` their outer edges.

    >>> from gpuarray.scipy.ndimage import zoom
    >>> zoom([0.0, 4.0], 2.5, order=1).tolist()
    [0.0, 1.0, 2.0, 3.0, 4.0]
    """
    x = operand(input)
    pairs = zip(x.shape, per_axis("zoom", "zoom", zoom, x.ndim), strict=True)
    shape = tuple(checked_length("zoom", round(float(n * factor))) for n, factor in pairs)
    spline = _spline("zoom", x, shape, output, order, mode, cval, prefilter)
    if grid_mode and mode in ("constant", "wrap"):
        advice = f"It is recommended to use mode = grid-{mode} instead of {mode}"
        warn(f"{advice} when grid_mode is True.", UserWarning)
    return delivered(_core.ndimage_zoom(x, shape, bool(grid_mode), spline), output)


def rotate(
    input: ArrayLike,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """`input` turned by `angle` degrees in the plane of `axes`. With `reshape`, none is cut off.

    >>> from gpuarray.scipy.ndimage import rotate
    >>> rotate([[1, 2, 3], [4, 5, 6]], 90).tolist()
    [[3, 6], [2, 5], [1, 4]]
    """
    x, plane = operand(input), list(axes)
    if len(plane) != 2 or not all(float(axis).is_integer() for axis in plane):
        raise ValueError(f"rotate: axes should contain exactly two integers, not {plane}")
    # Only the result tells its shape. It is deferred, so a wrong output costs little.
    shape = output.shape if isinstance(output, Array) else x.shape
    spline = _spline("rotate", x, shape, output, order, mode, cval, prefilter)
    result = _core.ndimage_rotate(x, float(angle), [*map(int, plane)], bool(reshape), spline)
    if isinstance(output, Array):
        output_dtype("rotate", output, None, result.shape)
    return delivered(result, output)
