"""Functions that are defined piece by piece."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._numpy.creation.conversion import asanyarray, asarray
from gpuarray._support.host import first_device
from gpuarray._support.types import ArrayLike

__all__ = ["piecewise"]


def _is_number(value: object) -> bool:
    return isinstance(value, ScalarArray) or np.isscalar(value)


def piecewise(
    x: ArrayLike, condlist: Any, funclist: Sequence[Any] | Array, *args: Any, **kw: Any
) -> Array:
    """Where each condition holds, its number or its function of `x`, in the dtype of `x`.

    A later condition overrides an earlier. One more function is for where none holds, which is
    otherwise 0. A function gets the vector `x[condition]`, and `args` and `kw`. It is not called if
    that is empty, so with functions this waits once. Elementwise ones fuse, as `a[mask]` does.

    >>> x = gpuarray.asarray([-2.0, 0.5, 3.0])
    >>> gpuarray.piecewise(x, [x < 0, x > 1], [lambda x: -x, 1, gpuarray.square]).tolist()
    [2.0, 0.25, 1.0]
    """
    x = asarray(asanyarray(x, device=first_device([x, condlist])))
    if _is_number(condlist) or (x.ndim > 0 and _is_number(condlist[0])):
        condlist = [condlist]
    masks = [asanyarray(condition, bool, device=x.device) for condition in condlist]
    if len({mask.shape for mask in masks}) > 1:
        raise ValueError(f"piecewise: the conditions differ in shape: {[m.shape for m in masks]}")
    if len(funclist) == len(masks) + 1:
        masks.append(~functools.reduce(operator.or_, masks))
    if len(funclist) != len(masks):
        count = len(masks)
        raise ValueError(f"piecewise: {count} conditions need {count} or {count + 1} functions")
    pieces = list(zip(masks, funclist, strict=True))
    holds = [_core.any(mask, None, False) for mask, piece in pieces if callable(piece)]
    is_used = iter(_core.stack(holds, 0).tolist() if holds else ())
    y = asarray(_core.full_like(x, 0))
    for mask, piece in pieces:
        if not callable(piece):
            y[mask] = piece
        elif next(is_used) and x.size > 0:
            y[mask] = piece(x[mask], *args, **kw)
    return y
