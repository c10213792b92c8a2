"""Reaches elements by their positions in C order, since flattening an array can copy all of it."""

from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.types import ArrayLike, IndexMode


def flat_view(a: Array) -> Array | None:
    """The elements as a vector, if that needs no copy."""
    flat = _core.reshape(a, -1, "C")
    return flat if a.size <= 1 or _core.may_share_memory(a, flat) else None


def coordinates(a: Array, position: int) -> tuple[int, ...]:
    """The index along each axis, for one position that may count from the end."""
    if not -a.size <= position < a.size:
        raise IndexError(f"index {position} is out of bounds for size {a.size}")
    return tuple(map(int, np.unravel_index(position % a.size, a.shape)))


def addressed(a: Array, positions: ArrayLike, mode: IndexMode) -> tuple[Array, Any]:
    """A vector over all the memory that `a` spans, and the valid index in it of each position."""
    # This is never computed. It checks the positions as it would for the flattened array.
    _core.take(
        _core.broadcast_to(_core.full((), 0, bool, "C", a.device), a.size), positions, 0, mode
    )
    rest: Any = positions if isinstance(positions, Array) else np.asarray(positions)
    rest = rest if rest.dtype == np.uint64 else rest.astype(np.int64)
    rest = (rest.clip(0, a.size - 1) if mode == "clip" else rest % a.size).astype(np.int64)
    axes = [
        (n, stride // a.itemsize) for n, stride in zip(a.shape, a.strides, strict=True) if n > 1
    ]
    before = sum((1 - extent) * step for extent, step in axes if step < 0)
    length = 1 + sum((extent - 1) * abs(step) for extent, step in axes)
    indices = rest * 0 + before
    for extent, step in reversed(axes):
        rest, coordinate = divmod(rest, extent)
        indices = indices + coordinate * step
    start = _core.byte_offset(a) - before * a.itemsize
    return _core.strided_view(a, a.dtype, start, [(length, a.itemsize)], True), indices
