"""Reaches elements by their positions in C order, since flattening an array can copy all of it."""

from __future__ import annotations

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


def spanned(a: Array) -> Array:
    """A vector over all the memory from the lowest element of `a` to the highest."""
    if a.size == 0:
        return _core.reshape(a, 0, "C")
    spans = [(extent - 1) * stride for extent, stride in zip(a.shape, a.strides, strict=True)]
    start = _core.byte_offset(a) + sum(span for span in spans if span < 0)
    length = 1 + sum(map(abs, spans)) // a.itemsize
    return _core.strided_view(a, a.dtype, start, [(length, a.itemsize)], True)


def addressed(a: Array, positions: ArrayLike, mode: IndexMode) -> tuple[Array, Any]:
    """The vector that `a` has `spanned`, and the valid index in it of each position."""
    # This is never computed. It checks the positions as it would for the flattened array.
    _core.take(
        _core.broadcast_to(_core.full((), 0, bool, "C", a.device), a.size), positions, 0, mode
    )
    rest: Any = positions if isinstance(positions, Array) else np.asarray(positions)
    rest = rest if rest.dtype == np.uint64 else rest.astype(np.int64)
    rest = (rest.clip(0, a.size - 1) if mode == "clip" else rest % a.size).astype(np.int64)
    memory = spanned(a)
    indices = rest * 0 + (_core.byte_offset(a) - _core.byte_offset(memory)) // a.itemsize
    for extent, stride in zip(a.shape[::-1], a.strides[::-1], strict=True):
        if extent > 1:
            rest, coordinate = divmod(rest, extent)
            indices = indices + coordinate * (stride // a.itemsize)
    return memory, indices
