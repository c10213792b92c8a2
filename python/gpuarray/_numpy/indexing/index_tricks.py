"""The objects that build arrays from what stands between brackets."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from gpuarray._core import Array, Device
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.creation.ranges import arange, linspace, meshgrid
from gpuarray._numpy.dtypes import result_type
from gpuarray._numpy.manipulation.joining import concatenate, stack
from gpuarray._numpy.manipulation.shapes import atleast_1d
from gpuarray._support.arguments import terms
from gpuarray._support.host import first_device
from gpuarray._support.missing import lacks

__all__ = ["c_", "mgrid", "ogrid", "r_"]


def _spaced(span: slice, device: Device | None = None) -> Array:
    """The numbers of a slice. An imaginary step is their count, and then the stop is included."""
    start, stop, step = 0 if span.start is None else span.start, span.stop, span.step
    if isinstance(step, complex):
        return linspace(start, stop, math.floor(abs(step)), device=device)
    return arange(start, stop, step, device=device)


class Grid:
    """Gives the coordinates of a grid, with a slice for each axis, as in `mgrid[:3, 0:1:5j]`."""

    def __init__(self, *, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _spaced(key)
        lines = [_spaced(span) for span in key]
        lines = [asanyarray(line, result_type(*lines)) for line in lines]
        grids = meshgrid(*lines, sparse=self._sparse, indexing="ij")
        return grids if self._sparse else stack(grids)


class Joiner:
    """Joins arrays, numbers and slices, as in `r_[0, a, 1:4]`. It takes no string directives."""

    def __init__(self, join: Callable[[Sequence[Array]], Array]) -> None:
        self._join = join

    def __getitem__(self, key: Any) -> Array:
        items = key if isinstance(key, tuple) else (key,)
        if any(isinstance(item, str) for item in items):
            raise NotImplementedError(lacks("string directives in numpy.r_ and numpy.c_"))
        device = first_device(items)
        parts = terms(*(_spaced(x, device) if isinstance(x, slice) else x for x in items))
        dtype = result_type(*parts)
        return self._join([asanyarray(part, dtype, device=device) for part in parts])


def _along_rows(parts: Sequence[Array]) -> Array:
    return concatenate([atleast_1d(part) for part in parts])


def _along_columns(parts: Sequence[Array]) -> Array:
    return concatenate([part if part.ndim > 1 else part.reshape(-1, 1) for part in parts], -1)


mgrid = Grid(sparse=False)
ogrid = Grid(sparse=True)
r_ = Joiner(_along_rows)
c_ = Joiner(_along_columns)
