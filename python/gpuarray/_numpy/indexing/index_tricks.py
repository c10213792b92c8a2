"""The objects that build arrays from what stands between brackets."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import index_exp

from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.creation.grids import meshgrid
from gpuarray._numpy.creation.ranges import arange, linspace
from gpuarray._numpy.dtypes import result_type
from gpuarray._support.arguments import checked_length, terms, with_rank_at_least
from gpuarray._support.host import first_device
from gpuarray._support.missing import lacks

__all__ = ["c_", "index_exp", "mgrid", "ogrid", "r_"]


def _count(span: slice) -> int | None:
    """An imaginary step is a count of numbers, and then the stop is included."""
    is_imaginary = isinstance(span.step, complex | np.complexfloating)
    return math.floor(abs(span.step)) if is_imaginary else None


def _start(span: slice) -> Any:
    return 0 if span.start is None else span.start


def _grid(spans: Sequence[slice], device: Device | None, *, sparse: bool) -> list[Array]:
    """The coordinates along each axis, in one dtype. As in NumPy, they are the start plus multiples
    of the step."""
    starts, counts, steps, numbers = list(map(_start, spans)), [], [], [0]
    for span, start in zip(spans, starts, strict=True):
        count, step = _count(span), 1 if span.step is None else span.step
        numbers += [start, span.stop, abs(step)]
        if count is None:
            count = math.ceil((span.stop - start) / step)
        else:
            step = 1 if count == 1 else (span.stop - start) / (count - 1)
        counts.append(count if sparse else checked_length("mgrid", count))
        steps.append(step)
    dtype = _core.inferred(result_type(*numbers), device)
    lines = [arange(count, dtype=dtype, device=device) for count in counts]
    multiples = lines if sparse else meshgrid(*lines, indexing="ij")
    return [n * step + start for n, step, start in zip(multiples, steps, starts, strict=True)]


class Grid:
    """Gives the coordinates of a grid, with a slice for each axis, as in `mgrid[:3, 0:1:5j]`.

    An imaginary step is a count of points, which include the stop. `mgrid` stacks the coordinates,
    and `ogrid` gives a tuple of arrays that broadcast to the grid.
    """

    def __init__(self, *, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        spans = [key] if isinstance(key, slice) else key
        device = first_device([[span.start, span.stop, span.step] for span in spans])
        if isinstance(key, slice):
            if _count(key) is None:
                return arange(_start(key), key.stop, key.step, device=device)
            return _grid(spans, device, sparse=True)[0]
        grid = _grid(spans, device, sparse=self._sparse)
        if not self._sparse:
            return _core.stack(grid, 0)
        axes = range(len(grid))
        return tuple(grid[i][tuple(slice(None) if j == i else None for j in axes)] for i in axes)


class _Directive(NamedTuple):
    """The axis to join along, the least rank, and where a part of lower rank puts its own axes."""

    axis: int
    ndim: int
    start: int

    def changed_by(self, text: str) -> _Directive:
        if text in ("r", "c"):
            raise NotImplementedError(lacks("numpy.matrix, which the directives 'r' and 'c' give"))
        try:
            numbers = [int(number) for number in text.split(",")]
            return _Directive(*numbers, *self[len(numbers) :])
        except (TypeError, ValueError):
            raise ValueError(f"a directive is one to three integers, not {text!r}") from None

    def raised(self, part: Array, *, is_range: bool) -> Array:
        own, added = part.ndim, self.ndim - part.ndim
        part = with_rank_at_least(part, self.ndim)
        if added <= 0 or own == 0 or self.start == -1:
            return part
        if is_range:
            return _core.swapaxes(part, -1, self.start)
        first = self.start + added + 1 if self.start < 0 else self.start
        return _core.moveaxis(part, range(added, self.ndim), range(first, first + own))


class Joiner:
    """Joins arrays, numbers and slices: `r_[0, a, 1:4]` end to end, and `c_[a, b]` as columns.

    A first item "axis", "axis,ndim" or "axis,ndim,start" names the axis to join along, the least
    number of axes of each part, and the place among them of the part's own. `c_` is "-1,2,0".
    """

    def __init__(self, directive: _Directive) -> None:
        self._directive = directive

    def __getitem__(self, key: Any) -> Array:
        items, directive = key if isinstance(key, tuple) else (key,), self._directive
        if items and isinstance(items[0], str):
            items, directive = items[1:], directive.changed_by(items[0])
        if any(isinstance(item, str) for item in items):
            raise ValueError("a directive must come first between the brackets")
        device = first_device(items)
        parts = terms(*(_spaced(x, device) if isinstance(x, slice) else x for x in items))
        dtype = result_type(*parts)
        dtype = dtype if any(isinstance(x, Array) for x in parts) else _core.inferred(dtype, device)
        arrays = [
            directive.raised(asanyarray(part, dtype, device=device), is_range=isinstance(x, slice))
            for x, part in zip(items, parts, strict=True)
        ]
        return _core.concat(arrays, directive.axis)


def _spaced(span: slice, device: Device | None) -> Array:
    if (count := _count(span)) is None:
        return arange(_start(span), span.stop, span.step, device=device)
    return linspace(_start(span), span.stop, count, device=device)


mgrid = Grid(sparse=False)
ogrid = Grid(sparse=True)
r_ = Joiner(_Directive(0, 1, -1))
c_ = Joiner(_Directive(-1, 2, 0))
