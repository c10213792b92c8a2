"""Splits and joins arrays, as NumPy's functions of the same names do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.types import Ints

from ._context import GpuContext
from ._errors import translated
from ._gpu_array import GpuArray
from .gpuarray import asarray

__all__ = [
    "array_split",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "concatenate",
    "dsplit",
    "dstack",
    "hsplit",
    "hstack",
    "split",
    "vsplit",
    "vstack",
]


def _widened(arys: Iterable[Any], keys: Sequence[Any]) -> Any:
    """Each array indexed by the key for its rank, if there is one. A list unless there is one."""
    views = [a[keys[a.ndim]] if a.ndim < len(keys) else a for a in map(asarray, arys)]
    return views[0] if len(views) == 1 else views


def atleast_1d(*arys: Any) -> Any:
    """Views with at least one axis."""
    return _widened(arys, [None])


def atleast_2d(*arys: Any) -> Any:
    """Views with at least two axes."""
    return _widened(arys, [(None, None), None])


def atleast_3d(*arys: Any) -> Any:
    """Views with at least three axes."""
    return _widened(arys, [(None, None, None), (None, ..., None), (..., None)])


def split(ary: GpuArray, indices_or_sections: Ints, axis: int = 0) -> list[GpuArray]:
    """Views of so many equal parts, or of the parts between the indices."""
    return list(map(ary._viewing, _core.split(ary.native, indices_or_sections, axis)))


def array_split(ary: GpuArray, indices_or_sections: Ints, axis: int = 0) -> list[GpuArray]:
    """`split`, whose parts need not be equal."""
    return list(map(ary._viewing, _core.array_split(ary.native, indices_or_sections, axis)))


def hsplit(ary: GpuArray, indices_or_sections: Ints) -> list[GpuArray]:
    """`split` along the second axis, or the only one."""
    return list(map(ary._viewing, _core.hsplit(ary.native, indices_or_sections)))


def vsplit(ary: GpuArray, indices_or_sections: Ints) -> list[GpuArray]:
    """`split` along the first of at least two axes."""
    return list(map(ary._viewing, _core.vsplit(ary.native, indices_or_sections)))


def dsplit(ary: GpuArray, indices_or_sections: Ints) -> list[GpuArray]:
    """`split` along the third axis."""
    return list(map(ary._viewing, _core.dsplit(ary.native, indices_or_sections)))


@translated()
def _joined(
    join: Callable[[list[Array]], Array], arys: Iterable[Any], context: GpuContext | None
) -> GpuArray:
    arrays = [asarray(ary, context=context) for ary in arys]
    joined = join([array.native for array in arrays])
    return arrays[0]._holding(joined).astype(joined.dtype, "C", copy=False)


def concatenate(arys: Iterable[Any], axis: int = 0, context: GpuContext | None = None) -> GpuArray:
    """The arrays joined along `axis`, in their common dtype."""
    return _joined(lambda arrays: _core.concat(arrays, axis), arys, context)


def hstack(tup: Iterable[Any], context: GpuContext | None = None) -> GpuArray:
    """The arrays joined along the second axis, or the only one."""
    return _joined(_core.hstack, tup, context)


def vstack(tup: Iterable[Any], context: GpuContext | None = None) -> GpuArray:
    """The arrays joined along the first axis, where a vector is a row."""
    return _joined(_core.vstack, tup, context)


def dstack(tup: Iterable[Any], context: GpuContext | None = None) -> GpuArray:
    """The arrays joined along the third axis."""
    return _joined(_core.dstack, tup, context)
