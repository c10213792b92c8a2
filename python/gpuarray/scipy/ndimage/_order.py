"""Order statistics of windows, and grey morphology. A window with a NaN gives NaN."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import axis_of
from gpuarray._support.types import ArrayLike, Axes, Ints

from ._arguments import Modes, Output, checked_axes, delivered, per_axis
from ._windows import (
    Footprint,
    box,
    check_one_given,
    check_rank,
    in_image_order,
    line_size,
    masked,
    on_host,
    one_mode,
    options,
    real_image,
)


def _extreme(
    name: str,
    input: ArrayLike,
    size: Ints | None,
    footprint: ArrayLike | None,
    structure: ArrayLike | None,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Ints,
    axes: Axes,
) -> tuple[Array, Footprint, Any]:
    """The binding's arguments for a minimum, a maximum or grey morphology."""
    x = real_image(name, input, footprint, structure, output)
    along = checked_axes(name, axes, x.ndim)
    if structure is None or footprint is not None:
        check_one_given(name, size, footprint)
    mask = None if footprint is None else on_host(footprint, bool)
    if mask is not None and not mask.any():
        raise ValueError(f"{name}: All-zero footprint is not supported")
    if structure is not None:
        heights = on_host(structure, float)
        flat = masked(
            name, "footprint", np.ones(heights.shape, bool) if mask is None else mask, len(along)
        )
        if heights.shape != flat.shape:
            raise RuntimeError(
                f"{name}: structure array has incorrect shape {heights.shape}, not {flat.shape}"
            )
        window = flat._replace(heights=heights.ravel().tolist())
    elif mask is not None and not mask.all():
        window = masked(name, "footprint", mask, len(along))
    else:
        given: Any = size if mask is None else mask.shape
        sizes, origins = box(name, given, origin, len(along))
        return x, Footprint(sizes), options(name, x, output, mode, cval, along, origins)
    ordered, origins = in_image_order(name, along, origin, x.ndim)
    return x, window, options(name, x, output, one_mode(name, mode), cval, ordered, origins)


def _line(
    name: str,
    input: ArrayLike,
    size: int,
    axis: int,
    output: Output,
    mode: str,
    cval: float,
    origin: int,
) -> tuple[Array, Footprint, Any]:
    x = real_image(name, input, output)
    how = options(name, x, output, one_mode(name, mode), cval, [axis_of(axis, x.ndim)], origin)
    return x, Footprint([line_size(name, size)]), how


def _ranked(
    name: str,
    input: ArrayLike,
    size: Ints | None,
    footprint: ArrayLike | None,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Ints,
    axes: Axes,
) -> tuple[Array, Footprint, Any]:
    x = real_image(name, input, footprint, output)
    along, origins = in_image_order(name, checked_axes(name, axes, x.ndim), origin, x.ndim)
    check_one_given(name, size, footprint)
    if footprint is None:
        window = Footprint([operator.index(n) for n in per_axis(name, "size", size, len(along))])
        if any(n < 0 for n in window.shape):
            raise ValueError(f"{name}: a size cannot be negative, but got {size}")
        check_rank(name, "footprint", window.shape, len(along))
    else:
        window = masked(name, "footprint", on_host(footprint, bool), len(along))
        if not any(window.mask or ()):
            raise RuntimeError(f"{name}: rank not within filter footprint size, which is 0")
    return x, window, options(name, x, output, one_mode(name, mode), cval, along, origins)


def minimum_filter(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least element within a box of `size`, or a `footprint`, round each one."""
    arguments = _extreme(
        "minimum_filter", input, size, footprint, None, output, mode, cval, origin, axes
    )
    return delivered(_core.ndimage_minimum_filter(*arguments), output)


def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """As `minimum_filter`, along one axis."""
    arguments = _line("minimum_filter1d", input, size, axis, output, mode, cval, origin)
    return delivered(_core.ndimage_minimum_filter(*arguments), output)


def maximum_filter(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest element within a box of `size`, or a `footprint`, round each one."""
    arguments = _extreme(
        "maximum_filter", input, size, footprint, None, output, mode, cval, origin, axes
    )
    return delivered(_core.ndimage_maximum_filter(*arguments), output)


def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """As `maximum_filter`, along one axis."""
    arguments = _line("maximum_filter1d", input, size, axis, output, mode, cval, origin)
    return delivered(_core.ndimage_maximum_filter(*arguments), output)


def median_filter(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The middle element of each window, or the greater of the middle two.

    >>> from gpuarray.scipy import ndimage
    >>> ndimage.median_filter([1, 2, 99, 4, 5], 3).tolist()
    [1, 2, 4, 5, 5]
    """
    name = "median_filter"
    x, window, how = _ranked(name, input, size, footprint, output, mode, cval, origin, axes)
    return delivered(_core.ndimage_percentile_filter(x, 50.0, window, how), output)


def rank_filter(
    input: ArrayLike,
    rank: int,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The element of this `rank` in each window, where 0 is the least and -1 the greatest."""
    name, rank = "rank_filter", operator.index(rank)
    x, window, how = _ranked(name, input, size, footprint, output, mode, cval, origin, axes)
    count = math.prod(window.shape) if window.mask is None else sum(window.mask)
    if not -count <= rank < count:
        raise RuntimeError(f"{name}: rank not within filter footprint size: {rank} of {count}")
    return delivered(_core.ndimage_rank_filter(x, rank, window, how), output)


def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The element at this `percentile` of each window. A negative one counts from the top."""
    name = "percentile_filter"
    x, window, how = _ranked(name, input, size, footprint, output, mode, cval, origin, axes)
    if not -100 <= percentile <= 100:
        raise RuntimeError(f"{name}: invalid percentile {percentile}; it is from -100 to 100")
    return delivered(_core.ndimage_percentile_filter(x, percentile, window, how), output)


def _grey(
    name: str,
    input: ArrayLike,
    size: Ints | None,
    footprint: ArrayLike | None,
    structure: ArrayLike | None,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Ints,
    axes: Axes,
) -> Array:
    if size is None and footprint is None and structure is None:
        raise ValueError(f"{name}: size, footprint, or structure must be specified")
    arguments = _extreme(name, input, size, footprint, structure, output, mode, cval, origin, axes)
    return delivered(getattr(_core, f"ndimage_{name}")(*arguments), output)


def grey_erosion(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least of each window, less the heights in `structure`."""
    return _grey(
        "grey_erosion", input, size, footprint, structure, output, mode, cval, origin, axes
    )


def grey_dilation(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest within the window's mirror image, plus the heights in `structure`."""
    return _grey(
        "grey_dilation", input, size, footprint, structure, output, mode, cval, origin, axes
    )


def grey_opening(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """An erosion and then a dilation, which removes narrow peaks."""
    return _grey(
        "grey_opening", input, size, footprint, structure, output, mode, cval, origin, axes
    )


def grey_closing(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A dilation and then an erosion, which fills narrow valleys."""
    return _grey(
        "grey_closing", input, size, footprint, structure, output, mode, cval, origin, axes
    )
