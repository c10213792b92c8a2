"""The triangles of a matrix."""

from __future__ import annotations

from collections.abc import Callable

from gpuarray import _core
from gpuarray._core import Array

from ._errors import translated
from ._gpu_array import GpuArray

__all__ = ["tril", "triu"]


@translated()
def _triangle(clear: Callable[[Array, int], None], matrix: GpuArray, inplace: bool) -> GpuArray:
    if matrix.ndim != 2 or not matrix.flags.forc:
        raise ValueError(
            f"expected a contiguous matrix, but got the shape {matrix.shape} "
            f"with the strides {matrix.strides}"
        )
    result = matrix if inplace else matrix.copy()
    clear(result.native, 0)
    return result


def triu(A: GpuArray, inplace: bool = True) -> GpuArray:
    """`A`, or a copy of it, with zeros below the diagonal."""
    return _triangle(_core.triu_in_place, A, inplace)


def tril(A: GpuArray, inplace: bool = True) -> GpuArray:
    """`A`, or a copy of it, with zeros above the diagonal."""
    return _triangle(_core.tril_in_place, A, inplace)
