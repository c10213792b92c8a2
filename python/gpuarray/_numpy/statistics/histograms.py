"""Histograms. A bin includes its lower edge, and the last one its upper edge too."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray, asnumpy
from gpuarray._numpy.creation.ranges import linspace
from gpuarray._numpy.dtypes import result_type
from gpuarray._numpy.statistics.optional import with_optional
from gpuarray._support.arguments import operands
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike

__all__ = ["histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

Rule: TypeAlias = Literal["auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt"]
Range: TypeAlias = Sequence[Any] | Array | None
# The number of even bins, any edges, and any range.
Binning: TypeAlias = tuple[int, Array | None, list[float] | None]


def _ndim(value: Any) -> int:
    """As `np.ndim`, with no download."""
    if isinstance(value, list | tuple):
        return 1 + (_ndim(value[0]) if value else 0)
    return value.ndim if isinstance(value, Array) else int(np.ndim(value))


def _ends(name: str, range: Any) -> list[Any]:
    """Two numbers on the host, which keep their dtypes."""
    if len(range) != 2:
        raise ValueError(f"{name}: a range is two numbers, not {len(range)}")
    return [end if type(end) in (int, float) else asnumpy(end)[()] for end in range]


def _binning(name: str, a: Array, bins: Any, range: Range, *beside: Array) -> Binning:
    """The bins of one axis. Even edges have the dtype of the range and of what is `beside` it."""
    if _ndim(bins) > 0:
        return 0, operands(a, bins)[1], None
    count = operator.index(asnumpy(bins))
    if count < 1:
        raise ValueError(f"{name}: bins is {count}, but must be positive")
    if range is None:
        return count, None, None
    first, last = _ends(name, range)
    if {type(first), type(last)} <= {int, float}:
        return count, None, [first, last]
    if first == last:
        first, last = first - 0.5, last + 0.5
    dtype = _core.inferred(result_type(*beside, first, last, 1.0), a.device)
    edges = linspace(first, last, count + 1, dtype=dtype, device=a.device)
    return count, edges, [float(first), float(last)]


def _one_axis(
    name: str, a: ArrayLike, bins: Any, range: Range, weights: ArrayLike | None
) -> tuple[Array, Binning, Array | None]:
    a, [weights, _] = with_optional(a, weights, bins if isinstance(bins, Array) else None)
    if weights is not None and weights.shape != a.shape:
        raise ValueError(f"{name}: weights of shape {weights.shape} do not match {a.shape}")
    if isinstance(bins, str):
        check_choice(name, "a rule for the bins", bins, get_args(Rule))
        if weights is not None:
            raise TypeError(f"{name}: no rule finds bins for weights; give their number or edges")
        bins = _core.histogram_bin_count(a, bins, None if range is None else _ends(name, range))
    return a, _binning(name, a, bins, range, a), weights


def histogram(
    a: ArrayLike,
    bins: ArrayLike | Rule = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The count in each bin or the sum of its `weights`, and the edges. It waits for the device.

    `bins` is the edges, or a number of even bins over `range`, or a rule for that number: "auto",
    "fd", "doane", "scott", "stone", "rice", "sturges" or "sqrt". With `density` the area is 1.

    >>> counts, edges = gpuarray.histogram(gpuarray.asarray([0, 1, 1.5, 2, 7]), 2, range=(0, 2))
    >>> counts.tolist(), edges.tolist()
    ([1, 3], [0.0, 1.0, 2.0])
    """
    return _core.histogram(*_one_axis("histogram", a, bins, range, weights), bool(density))


def histogram_bin_edges(
    a: ArrayLike, bins: ArrayLike | Rule = 10, range: Range = None, weights: ArrayLike | None = None
) -> Array:
    """The edges alone of a `histogram`, for its `bins` and `range`."""
    a, binning, _ = _one_axis("histogram_bin_edges", a, bins, range, weights)
    return _core.histogram_bin_edges(a, binning)


def _coordinates(name: str, sample: Any, weights: Any) -> tuple[list[Array], Array | None]:
    """A vector for each axis, all of one dtype, and the weights."""
    if isinstance(sample, list | tuple) and _ndim(sample) == 2:
        first, [*others, weights] = with_optional(sample[0], *sample[1:], weights)
        vectors = [first, *(other for other in others if other is not None)]
        dtype = _core.inferred(result_type(*vectors), first.device)
        return [asanyarray(vector, dtype) for vector in vectors], weights
    sample, [weights] = with_optional(sample, weights)
    if sample.ndim > 2:
        raise ValueError(f"{name}: the sample has shape {sample.shape}, but needs a row per point")
    return list(sample.T) if sample.ndim == 2 else [_core.reshape(sample, -1, "C")], weights


def _on_grid(
    name: str, sample: Any, bins: Any, range: Range, density: bool | None, weights: Any
) -> tuple[Array, ...]:
    axes, weights = _coordinates(name, sample, weights)
    bins = [bins] * len(axes) if _ndim(bins) == 0 else bins
    range = [None] * len(axes) if range is None else range
    for option, given in [("bins", bins), ("range", range)]:
        if len(given) != len(axes):
            raise ValueError(f"{name}: {option} has {len(given)} entries for {len(axes)} axes")
    binnings = [_binning(name, *each) for each in zip(axes, bins, range, strict=True)]
    return _core.histogramdd(axes, binnings, weights, bool(density))


def histogramdd(
    sample: ArrayLike,
    bins: ArrayLike = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, list[Array]]:
    """The count in each cell of a grid or the sum of its `weights`, and the edges of each axis.

    `sample` is an array with a row for each point, or a list with a vector for each axis. `bins` is
    one number, or a number or edges for each axis. `range` has two numbers or None for each axis.
    With `density` the integral is 1.
    """
    counts, *edges = _on_grid("histogramdd", sample, bins, range, density, weights)
    return counts, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """The `histogramdd` of two vectors, with its `range`, `density` and `weights`, and both edges.

    `bins` is a number or edges for both axes, or a pair of those.

    >>> x, y = gpuarray.asarray([0, 0, 1, 4]), gpuarray.asarray([1, 7, 9, 2])
    >>> gpuarray.histogram2d(x, y, bins=2)[0].tolist()
    [[1.0, 2.0], [1.0, 0.0]]
    """
    if _ndim(bins) > 0 and len(bins) > 2:
        bins = [bins, bins]
    counts, x_edges, y_edges = _on_grid("histogram2d", [x, y], bins, range, density, weights)
    return counts, x_edges, y_edges
