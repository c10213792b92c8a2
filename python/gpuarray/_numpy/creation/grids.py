"""The coordinates of each point of a grid."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.filled import empty
from gpuarray._numpy.creation.ranges import arange
from gpuarray._support.arguments import checked_length, device_like, integers, operands
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike, Ints

__all__ = ["fromfunction", "indices", "meshgrid"]

_Result = TypeVar("_Result")


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[Array, ...]:
    """Each vector's coordinate at every point of their grid. `sparse` leaves them unbroadcast.

    With the `indexing` "xy" the first vector runs along each row, and with "ij" down each column.
    Without `copy`, sparse results are views. The others take no memory when fused.

    >>> x, y = gpuarray.meshgrid(gpuarray.arange(3), [10, 20])
    >>> (x + y).tolist()
    [[10, 11, 12], [20, 21, 22]]
    """
    vectors = [_core.reshape(x, -1, "C") for x in operands(*xi)]
    check_choice("meshgrid", "indexing", indexing, ("xy", "ij"))
    if not sparse:
        return _core.meshgrid(vectors, indexing)
    lines = [x[(..., *[None] * (len(xi) - 1 - i))][(None,) * i] for i, x in enumerate(vectors)]
    if indexing == "xy" and len(xi) > 1:
        lines = [_core.swapaxes(line, 0, 1) for line in lines]
    return tuple(_core.copy(line, "C") if copy else line for line in lines)


def indices(
    dimensions: Ints, dtype: DTypeLike = int, sparse: bool = False, *, device: DeviceLike = None
) -> Any:
    """Each element's index along each axis of a shape, stacked along a new first axis.

    With `sparse` it is a tuple of arrays that broadcast to the shape.
    """
    extents = [n if sparse else checked_length("indices", n) for n in integers(dimensions)]
    ranges = [arange(extent, dtype=dtype, device=device) for extent in extents]
    grids = meshgrid(*ranges, sparse=sparse, indexing="ij")
    if sparse:
        return grids
    return _core.stack(grids, 0) if grids else empty(0, dtype, device=device)


def fromfunction(
    function: Callable[..., _Result],
    shape: Ints,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    like: object = None,
    **kwargs: Any,
) -> _Result:
    """What `function` gives for the arrays of indices along each axis, and for `kwargs`."""
    device = device_like(like, device)
    ranges = [_core.arange(0, extent, 1, dtype, device) for extent in integers(shape)]
    return function(*meshgrid(*ranges, indexing="ij"), **kwargs)
