"""Where an array's elements lie."""

from __future__ import annotations

import operator
import sys

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._support.types import ArrayLike

__all__ = ["isfortran", "may_share_memory", "shares_memory"]


def isfortran(a: ArrayLike) -> bool:
    """Whether the array is contiguous in Fortran order, and not in C order."""
    return bool((a if isinstance(a, Array) else np.asarray(a)).flags.fnc)


def _meet(name: str, a: ArrayLike, b: ArrayLike, max_work: int) -> bool | None:
    """Whether the arrays have a byte in common, or None if `max_work` steps cannot tell."""
    if isinstance(a, ScalarArray) or isinstance(b, ScalarArray):
        return False
    if operator.index(max_work) < -2:
        raise ValueError(f"{name}: max_work must be a count, or -1 for no limit, not {max_work}")
    if not (isinstance(a, Array) and isinstance(b, Array)):
        are_on_host = isinstance(a, np.ndarray) and isinstance(b, np.ndarray)
        return are_on_host and bool(getattr(np, name)(a, b, max_work))
    try:
        return _core.shares_memory(a, b, None if max_work < 0 else min(max_work, sys.maxsize))
    except ValueError:
        return None


def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: int | None = 0) -> bool:
    """Whether a write to one array might change the other.

    By default it only compares the ranges of memory that they span. With a `max_work` it searches
    as `shares_memory` does, and gives True if it cannot tell.
    """
    return _meet("may_share_memory", a, b, 0 if max_work is None else max_work) is not False


def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: int | None = -1) -> bool:
    """Whether the arrays have a byte in common.

    It raises NumPy's TooHardError if the search takes more than `max_work` steps. -1 is no limit.

    >>> a = gpuarray.zeros(6)
    >>> gpuarray.shares_memory(a[::2], a[1::2]), gpuarray.shares_memory(a[::2], a[1::3])
    (False, True)
    """
    meets = _meet("shares_memory", a, b, -1 if max_work is None else max_work)
    if meets is None:
        raise np.exceptions.TooHardError(f"shares_memory: {max_work} steps did not decide it")
    return meets
