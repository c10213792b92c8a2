"""The objects behind an array's `flags` and `flat`."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.creation.ranges import arange
from gpuarray._numpy.indexing.selecting import put, take
from gpuarray._numpy.manipulation.shapes import ndim, reshape
from gpuarray._support.flattening import coordinates, flat_view
from gpuarray._support.host import implicit_copy
from gpuarray._support.types import ArrayLike, DTypeLike

_LETTERS = {"C": "C_CONTIGUOUS", "F": "F_CONTIGUOUS", "W": "WRITEABLE"}


@dataclass(frozen=True)
class Flags:
    """How an array lies in memory, and whether it can be written."""

    c_contiguous: bool
    f_contiguous: bool
    writeable: bool

    @property
    def contiguous(self) -> bool:
        """The same as `c_contiguous`."""
        return self.c_contiguous

    @property
    def forc(self) -> bool:
        """Whether the array is contiguous in either order."""
        return self.c_contiguous or self.f_contiguous

    @property
    def fnc(self) -> bool:
        """Whether the array is contiguous in Fortran order only."""
        return self.f_contiguous and not self.c_contiguous

    def __getitem__(self, key: str) -> bool:
        flag = getattr(self, _LETTERS.get(key, key).lower(), None)
        if not isinstance(flag, bool):
            raise KeyError(f"there is no flag {key!r}")
        return flag


def _comparing(compare: Callable[[Any, Any], Any]) -> Callable[["Flat", Any], Any]:
    return lambda self, other: compare(self[:], other[:] if isinstance(other, Flat) else other)


@dataclass(frozen=True, eq=False)
class Flat:
    """An array's elements in C order, to read, write, compare or iterate over."""

    base: Array

    __eq__, __ne__ = _comparing(operator.eq), _comparing(operator.ne)
    __lt__, __le__ = _comparing(operator.lt), _comparing(operator.le)
    __gt__, __ge__ = _comparing(operator.gt), _comparing(operator.ge)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return implicit_copy(reshape(self.base, -1), dtype, copy)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return map(self.base.__getitem__, np.ndindex(self.base.shape))

    def _positions(self, key: Any) -> Array:
        """The positions that `key` picks. Only a mask or the like costs as much as the array."""
        size, device = self.base.size, self.base.device
        if isinstance(key, slice):
            return arange(*key.indices(size), device=device)
        if isinstance(key, Array | np.ndarray | list | range):
            positions = asanyarray(key, device=device)
            if positions.dtype.kind in "iu":
                return positions
        return arange(size, device=device)[key]

    def __getitem__(self, key: Any) -> Array:
        if (vector := flat_view(self.base)) is not None:
            return vector[key].copy()
        if _is_integer(key):
            return self.base[coordinates(self.base, int(key))]
        return take(self.base, self._positions(key))

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        if _is_integer(key) and ndim(value) == 0:
            self.base[coordinates(self.base, int(key))] = value
        else:
            put(self.base, key if _is_integer(key) else self._positions(key), value)


def _is_integer(key: object) -> bool:
    return isinstance(key, int | np.integer) and not isinstance(key, bool)
