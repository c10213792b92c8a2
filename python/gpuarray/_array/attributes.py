"""The objects behind an array's `flags`, `data` and `flat`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.creation.ranges import arange
from gpuarray._numpy.indexing.selecting import put, take
from gpuarray._numpy.manipulation.shapes import ndim, reshape
from gpuarray._support.flattening import coordinates, flat_view
from gpuarray._support.host import implicit_copy
from gpuarray._support.types import AnyOrder, ArrayLike, DTypeLike

_LETTERS = {"C": "C_CONTIGUOUS", "F": "F_CONTIGUOUS", "W": "WRITEABLE", "A": "ALIGNED"}
_LETTERS |= {"O": "OWNDATA", "X": "WRITEBACKIFCOPY", "B": "BEHAVED", "CA": "CARRAY", "FA": "FARRAY"}
_PRINTED = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "WRITEBACKIFCOPY")


def _laid_out_as(model: Array, storage: Array, writable: bool) -> Array:
    axes = list(zip(model.shape, model.strides, strict=True))
    return _core.strided_view(storage, model.dtype, _core.byte_offset(model), axes, writable)


def read_only(array: Array) -> Array:
    """`array`, which can no longer be written."""
    array._replace(_laid_out_as(array, array, False))
    return array


def set_writable(array: Array, writable: bool) -> None:
    """Forbids writes, or allows them if its base does, or without one if they once were."""
    if not writable:
        read_only(array)
    elif not _core.flags(array)[2]:
        unlocked = _laid_out_as(
            array, array._unlocked() if array.base is None else array.base, True
        )
        if not _core.flags(unlocked)[2]:
            raise ValueError("this view of read-only or repeated elements cannot be made writeable")
        array._replace(unlocked)


class Flags:
    """How an array lies in memory, and whether it can be written. Only `writeable` can be set."""

    __slots__ = ("_array", "_values")

    def __init__(self, array: Array) -> None:
        self._array, self._values = array, _core.flags(array)

    @property
    def c_contiguous(self) -> bool:
        """Whether the elements lie in row-major order with no gaps."""
        return self._values[0]

    @property
    def f_contiguous(self) -> bool:
        """Whether the elements lie in column-major order with no gaps."""
        return self._values[1]

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def writeable(self) -> bool:
        """Whether the array can be written."""
        return self._values[2]

    @writeable.setter
    def writeable(self, value: bool) -> None:
        self._array.setflags(write=bool(value))
        self._values = _core.flags(self._array)

    @property
    def owndata(self) -> bool:
        """Whether the array is no view of another."""
        return self._array.base is None

    @property
    def forc(self) -> bool:
        """Whether the array is contiguous in either order."""
        return self.c_contiguous or self.f_contiguous

    @property
    def fnc(self) -> bool:
        """Whether the array is contiguous in Fortran order only."""
        return self.f_contiguous and not self.c_contiguous

    aligned = property(lambda self: True, doc="Elements always are.")
    writebackifcopy = property(lambda self: False, doc="No array stands in for another.")
    behaved = property(lambda self: self.writeable, doc="Whether it is aligned and writeable.")
    carray = property(lambda self: self.writeable and self.c_contiguous, doc="Behaved, in C order.")
    farray = property(lambda self: self.writeable and self.fnc, doc="Behaved, and `fnc`.")

    def __getitem__(self, key: str) -> bool:
        flag = getattr(self, _LETTERS.get(key, key).lower(), None)
        if not isinstance(flag, bool):
            raise KeyError(f"there is no flag {key!r}")
        return flag

    def __setitem__(self, key: str, value: bool) -> None:
        if _LETTERS.get(key, key) != "WRITEABLE":
            raise KeyError(f"the flag {key!r} cannot be set")
        self.writeable = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and self._values == other._values

    def __hash__(self) -> int:
        return hash(self._values)

    def __repr__(self) -> str:
        return "".join(f"  {name} : {self[name]}\n" for name in _PRINTED)


@dataclass(frozen=True, eq=False)
class Memory:
    """The memory of the array `obj`. The host cannot read it as a buffer; `tobytes` copies it."""

    obj: Array

    @property
    def ptr(self) -> int:
        """The first element's address on CUDA or the CPU. The array is shared from then on."""
        return _core.address(self.obj)

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements."""
        return self.obj.nbytes

    def tobytes(self, order: AnyOrder = "C") -> bytes:
        """The elements' bytes."""
        return self.obj.tobytes(order)

    def __bytes__(self) -> bytes:
        return self.tobytes()


def _comparing(compare: Callable[[Any, Any], Any]) -> Callable[[flatiter, Any], Any]:
    return lambda self, other: compare(self[:], other[:] if isinstance(other, flatiter) else other)


@dataclass(eq=False)
class flatiter:
    """`base.flat`: its elements in C order, to read, write, compare or iterate over.

    `index` is the position of the element that comes next.
    """

    base: Array
    index: int = 0

    __eq__, __ne__ = _comparing(operator.eq), _comparing(operator.ne)
    __lt__, __le__ = _comparing(operator.lt), _comparing(operator.le)
    __gt__, __ge__ = _comparing(operator.gt), _comparing(operator.ge)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return implicit_copy(reshape(self.base, -1), dtype, copy)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Array:
        if self.index >= self.base.size:
            raise StopIteration
        element = self.base[self.coords]
        self.index += 1
        return element

    @property
    def coords(self) -> tuple[int, ...]:
        """`index` along each axis."""
        rest, shape, inner = self.index, self.base.shape, []
        for extent in shape[:0:-1]:
            rest, coordinate = divmod(rest, max(extent, 1))
            inner.append(coordinate)
        return (rest, *reversed(inner)) if shape else ()

    def copy(self) -> Array:
        """All the elements as a new vector."""
        return self.base.flatten()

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
