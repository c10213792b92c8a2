"""Views with overlapping or unusual strides. Reductions over them copy nothing."""

from __future__ import annotations

import math

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import integers, operand
from gpuarray._support.types import ArrayLike, Axes, Ints

__all__ = ["as_strided", "sliding_window_view"]


def sliding_window_view(
    x: ArrayLike,
    window_shape: Ints,
    axis: Axes = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """A view of every window of `window_shape` along the given axes, or along all.

    The old axes count the windows, and new last ones run within each. The view is read-only,
    unless `writeable` is set and no windows overlap. `subok` has no effect.

    >>> x = gpuarray.asarray([3, 1, 4, 1, 5])
    >>> gpuarray.lib.stride_tricks.sliding_window_view(x, 3).sum(axis=-1).tolist()
    [8, 6, 10]
    """
    windows = _core.sliding_window_view(x, window_shape, axis)
    return as_strided(x, windows.shape, windows.strides) if writeable else windows


def as_strided(
    x: ArrayLike,
    shape: Ints | None = None,
    strides: Ints | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    """A view from the first element of `x`, with any `shape` and any `strides` in bytes.

    It raises ValueError if an element would be unaligned, or outside the memory that `x` is a view
    of. It is read-only if it could reach an element twice, or if `writeable` is false. `subok` has
    no effect.

    >>> x = gpuarray.arange(5)
    >>> gpuarray.lib.stride_tricks.as_strided(x, (2, 3), (2 * x.itemsize, x.itemsize)).tolist()
    [[0, 1, 2], [2, 3, 4]]
    """
    if isinstance(x, np.ndarray) and not x.flags.forc and strides is not None:
        raise ValueError("as_strided: a host array's gaps are not copied, so its strides are lost")
    x = operand(x)
    extents = x.shape if shape is None else integers(shape)
    if strides is not None:
        steps = integers(strides)
    elif x.flags.c_contiguous:
        # NumPy then keeps the order, and not the strides.
        steps = tuple(x.itemsize * math.prod(extents[i + 1 :]) for i in range(len(extents)))
    else:
        steps = x.strides
    if any(step % x.itemsize for step in steps):
        raise ValueError(f"as_strided: the strides {steps} must be multiples of {x.itemsize}")
    view = _core.as_strided(x, extents, [step // x.itemsize for step in steps])
    return view if writeable else _core.broadcast_to(view, extents)
