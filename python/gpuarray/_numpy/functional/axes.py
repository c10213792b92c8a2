"""Applies a function to each line of an array, or over axes in turn."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.functional.fallback import traced_or_slowly
from gpuarray._numpy.functional.tracing.paths import Paths
from gpuarray._numpy.functional.tracing.sandbox import admitted
from gpuarray._numpy.functional.tracing.tracer import Tracer
from gpuarray._numpy.manipulation.api import expand_dims
from gpuarray._support.arguments import axis_of, integers, operand
from gpuarray._support.errors import HostOnlyError
from gpuarray._support.host import on_host
from gpuarray._support.types import ArrayLike, Ints

__all__ = ["apply_along_axis", "apply_over_axes"]


def _room_for(first: Any, batch: tuple[int, ...], device: Device) -> Any:
    """An array for results like the first, which is NumPy's for text and objects."""
    try:
        model = asanyarray(first, device=device)
    except HostOnlyError:
        host = np.asarray(on_host(first))
        return np.zeros(batch + host.shape, host.dtype)
    return _core.full(batch + model.shape, 0, model.dtype, "C", device)


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    """`func1d(line, *args, **kwargs)` for each line along `axis`. Its result replaces that axis.

    The function is traced as for `vectorize`, and then does all the lines at once. On a line it may
    also use slices, integer indices, reductions, running totals, sorts, differences, FFTs and
    products. Any other function is called for each line, after one `PerformanceWarning`.

    >>> a = gpuarray.asarray([[3, 1, 8], [6, 4, 5]])
    >>> gpuarray.apply_along_axis(lambda line: gpuarray.sort(line)[1:] - line.min(), 1, a).tolist()
    [[2, 7], [1, 2]]
    """
    arr = operand(arr)
    axis = axis_of(axis, arr.ndim)
    lines = _core.moveaxis(arr, axis, -1)
    batch = lines.shape[:-1]
    if 0 in batch:
        raise ValueError(f"apply_along_axis: shape {arr.shape} has no line along axis {axis}")

    def traced() -> Array:
        tracer = Tracer(batch, lines.device)
        function, rest, options = admitted(tracer, (func1d, args, kwargs))
        paths = Paths(tracer, lambda: [function(tracer.wrap(lines), *rest, **options)])
        return asanyarray(paths.results(paths.first_forms())[0], order="C")

    def slowly() -> Any:
        results = None
        for place in np.ndindex(batch):
            result = func1d(lines[place], *args, **kwargs)
            if results is None:
                results = _room_for(result, batch, lines.device)
            if isinstance(results, Array):
                results[place] = asanyarray(result, device=lines.device)
            else:
                results[place] = np.asarray(on_host(result))[()]
        return results

    results = traced_or_slowly("apply_along_axis", func1d, math.prod(batch), traced, slowly)
    own = range(len(batch), results.ndim)
    move: Any = _core.moveaxis if isinstance(results, Array) else np.moveaxis
    moved: Array = move(results, own, range(axis, axis + len(own)))
    return moved


def apply_over_axes(func: Callable[[Array, int], Any], a: ArrayLike, axes: Ints) -> Array:
    """`func(a, axis)` for each of the axes in turn. An axis that it removes is put back, 1 long.

    >>> gpuarray.apply_over_axes(gpuarray.sum, gpuarray.ones((2, 3, 4), int), [0, 2]).tolist()
    [[[8], [8], [8]]]
    """
    result = operand(a)
    ndim = result.ndim
    for given in integers(axes):
        axis = given + ndim if given < 0 else given
        result = asanyarray(func(result, axis), device=result.device)
        if result.ndim == ndim - 1:
            result = expand_dims(result, axis)
        if result.ndim != ndim:
            raise ValueError(f"apply_over_axes: the function gave {result.ndim} axes for {ndim}")
    return result
