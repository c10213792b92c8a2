"""Binary morphology. Any element that is not zero is true."""

from __future__ import annotations

import operator

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import operand_beside
from gpuarray._support.types import ArrayLike, Axes, Ints

from ._arguments import Output, checked_axes, delivered, output_dtype
from ._windows import in_image_order, masked, on_host, real_image


def _binary(
    name: str,
    input: ArrayLike,
    structure: ArrayLike | None,
    iterations: int,
    mask: ArrayLike | None,
    output: Output,
    border_value: int,
    origin: Ints,
    axes: Axes,
) -> Array:
    if not hasattr(iterations, "__index__"):
        raise TypeError(f"{name}: iterations should be an integer, not {iterations!r}")
    if name == "binary_fill_holes":
        x = operand_beside(input, structure, output)
    else:
        x = real_image(name, input, mask, structure, output)
    along, origins = in_image_order(name, checked_axes(name, axes, x.ndim), origin, x.ndim)
    window = None
    if structure is not None:
        window = masked(name, "structure", on_host(structure, bool), len(along))
    mask = None if mask is None else operand_beside(mask, x)
    if mask is not None and mask.shape != x.shape:
        raise RuntimeError(
            f"{name}: mask and input must have equal sizes, not {mask.shape} and {x.shape}"
        )
    # SciPy ignores a dtype here.
    is_array = isinstance(output, Array | np.ndarray)
    if is_array and output_dtype(name, output, bool, x.shape).kind == "c":
        raise TypeError(f"{name}: Complex output type not supported")
    steps = window, max(operator.index(iterations), 0), mask, bool(border_value), origins, along
    return delivered(getattr(_core, f"ndimage_{name}")(x, steps), output)


def binary_erosion(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Ints = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """True where `structure` fits within what is true. Only elements in `mask` may change.

    With `iterations` below 1 it goes on until nothing changes. `brute_force` has no effect.

    >>> from gpuarray.scipy import ndimage
    >>> ndimage.binary_erosion([0, 1, 1, 1, 0]).tolist()
    [False, False, True, False, False]
    """
    return _binary(
        "binary_erosion", input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_dilation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Ints = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """True under `structure` round each true element. The options are `binary_erosion`'s."""
    return _binary(
        "binary_dilation", input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_opening(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Ints = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """The erosions and then the dilations, which removes small objects."""
    return _binary(
        "binary_opening", input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_closing(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Ints = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """The dilations and then the erosions, which closes small gaps."""
    return _binary(
        "binary_closing", input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_propagation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Dilates within `mask` until nothing changes."""
    return _binary("binary_dilation", input, structure, 0, mask, output, border_value, origin, axes)


def binary_fill_holes(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    output: Output = None,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Makes true all that cannot be reached from outside by steps of `structure`."""
    return _binary("binary_fill_holes", input, structure, 0, None, output, 1, origin, axes)


def generate_binary_structure(rank: int, connectivity: int) -> Array:
    """An element and the neighbours that are a step away along at most `connectivity` axes."""
    return _core.ndimage_generate_binary_structure(max(rank, 0), max(int(connectivity), 1), None)
