"""Views of the parts of an array."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._support.types import ArrayLike, Ints

__all__ = ["array_split", "dsplit", "hsplit", "split", "unstack", "vsplit"]


def _whole(sections: Any) -> Any:
    """NumPy takes a count of sections as a float too, such as `ceil(n / 8)`."""
    is_float = isinstance(sections, float | np.floating) or (
        isinstance(sections, ScalarArray) and sections.dtype.kind == "f"
    )
    return int(sections) if is_float and float(sections).is_integer() else sections


def split(ary: ArrayLike, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    """Views of equal parts, or of the parts between the given indices.

    >>> [part.tolist() for part in gpuarray.split(gpuarray.arange(5), [1, 3])]
    [[0], [1, 2], [3, 4]]
    """
    return list(_core.split(ary, _whole(indices_or_sections), axis))


def array_split(ary: ArrayLike, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    """As `split`, but the parts' lengths may differ by one."""
    return list(_core.array_split(ary, _whole(indices_or_sections), axis))


def hsplit(ary: ArrayLike, indices_or_sections: Ints) -> list[Array]:
    """`split` along the second axis, or along the only one."""
    return list(_core.hsplit(ary, _whole(indices_or_sections)))


def vsplit(ary: ArrayLike, indices_or_sections: Ints) -> list[Array]:
    """`split` along the first axis."""
    return list(_core.vsplit(ary, _whole(indices_or_sections)))


def dsplit(ary: ArrayLike, indices_or_sections: Ints) -> list[Array]:
    """`split` along the third axis."""
    return list(_core.dsplit(ary, _whole(indices_or_sections)))


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each index along an axis."""
    return _core.unstack(x, axis)
