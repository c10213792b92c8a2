"""What a kernel asks of its arguments."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._support.arguments import integers
from gpuarray._support.errors import warn
from gpuarray._support.types import DeviceLike, Ints, Order

Role: TypeAlias = Literal["input", "output", "in_out", "scalar", "generator"]


def derive_out_dtype(out_dtype: DTypeLike | None, *in_dtypes: DTypeLike) -> np.dtype[Any]:
    """The dtype of a computation's output: `out_dtype`, or if that is None the inputs' result type.

    It gives `ComplexWarning` if that result type is complex and `out_dtype` is not.

    >>> derive_out_dtype(None, "int16", "float32")
    dtype('float32')
    """
    dtype, drops_a_part = _core.derive_out_dtype(out_dtype, in_dtypes)
    if drops_a_part:
        warn(f"{dtype} drops the imaginary part of the result", np.exceptions.ComplexWarning)
    return dtype


def _flags(broadcastable: Any) -> list[bool] | None:
    """The bools, as Theano gives them, or None for axis numbers."""
    items = [*broadcastable] if np.ndim(broadcastable) > 0 else [broadcastable]
    kinds = {isinstance(item, bool | np.bool_) for item in items}
    if len(kinds) > 1:
        raise TypeError(f"broadcastable takes axes or bools, not both as in {broadcastable}")
    return items if True in kinds else None


class ArrayType:
    """A dtype, and optionally a rank or a fixed shape, axes that have length 1, and a device.

    Wherever one is asked for, a dtype stands for arrays of any shape, and an array for those with
    its dtype, shape and device. `broadcastable` is the axes of length 1, or a bool for each axis.
    """

    def __init__(
        self,
        dtype: DTypeLike,
        ndim: int | None = None,
        *,
        shape: Ints | None = None,
        broadcastable: Ints | None = None,
        device: DeviceLike = None,
    ) -> None:
        if ndim is not None and shape is not None:
            raise TypeError("an array type takes `ndim` or `shape`, not both")
        if (flags := _flags(broadcastable)) is not None:
            rank = len(flags) if ndim is None else ndim
            if len(flags) != (rank if shape is None else len(integers(shape))):
                raise ValueError(
                    f"broadcastable needs one bool for each axis, but has {len(flags)}"
                )
            ndim = rank if shape is None else None
            broadcastable = [axis for axis, flag in enumerate(flags) if flag]
        self._handle = _core.ArrayType(dtype, ndim, shape, broadcastable, device)

    @classmethod
    def _holding(cls, handle: _core.ArrayType) -> Self:
        made = cls.__new__(cls)
        made._handle = handle
        return made

    @staticmethod
    def of(like: ArrayTypeLike) -> ArrayType:
        """The type that a dtype or an array stands for."""
        if isinstance(like, Array):
            return ArrayType(like.dtype, shape=like.shape, device=like.device)
        return like if isinstance(like, ArrayType) else ArrayType(like)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return self._handle.dtype

    @property
    def extents(self) -> tuple[int | None, ...] | None:
        """For each axis its extent, or None if any will do. None if any rank will do."""
        extents = self._handle.extents
        return None if extents is None else tuple(extents)

    @property
    def ndim(self) -> int | None:
        """The number of axes, unless any will do."""
        return None if self.extents is None else len(self.extents)

    @property
    def shape(self) -> tuple[int, ...] | None:
        """The shape, if every extent is fixed."""
        fixed = tuple(extent for extent in self.extents or () if extent is not None)
        return fixed if fixed == self.extents else None

    @property
    def device(self) -> Device | None:
        """The device, unless any will do."""
        return self._handle.device

    def with_dtype(self, dtype: DTypeLike) -> ArrayType:
        """The same with another dtype."""
        return ArrayType._holding(self._handle.with_dtype(dtype))

    def check(self, array: Array) -> None:
        """Raises TypeError for another dtype, and ValueError for another shape or device."""
        self._handle.check(array)

    def empty(
        self, shape: Ints | None = None, *, order: Order = "C", device: DeviceLike = None
    ) -> Array:
        """An array of this type whose elements are unspecified."""
        shape = self.shape if shape is None else shape
        if shape is None:
            raise TypeError(f"empty: {self} has no fixed shape, so give one")
        return self._handle.empty(shape, order, self.device if device is None else device)

    def __eq__(self, other: object) -> bool:
        return self._handle == other._handle if isinstance(other, ArrayType) else NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return str(self._handle)

    def __repr__(self) -> str:
        return f"<ArrayType {self}>"


ArrayTypeLike: TypeAlias = ArrayType | Array | DTypeLike


@dataclass(frozen=True)
class Parameter:
    """A name, a role and a type. Make one with a class method, such as `input`."""

    name: str
    role: Role
    array_type: ArrayType
    default: complex | None = None

    @classmethod
    def input(cls, name: str, array_type: ArrayTypeLike) -> Self:
        """An array that is read."""
        return cls(name, "input", ArrayType.of(array_type))

    @classmethod
    def output(cls, name: str, array_type: ArrayTypeLike) -> Self:
        """An array that is written."""
        return cls(name, "output", ArrayType.of(array_type))

    @classmethod
    def in_out(cls, name: str, array_type: ArrayTypeLike) -> Self:
        """An array that is read and written."""
        return cls(name, "in_out", ArrayType.of(array_type))

    @classmethod
    def scalar(cls, name: str, dtype: DTypeLike, default: complex | None = None) -> Self:
        """A number, which can change from call to call without a compile."""
        return cls(name, "scalar", ArrayType(dtype), default)

    @classmethod
    def generator(cls, name: str) -> Self:
        """A `gpuarray.random.Generator`, which code draws from with `uniform(name)` and its kin.

        A call moves it on, unless the call fails.
        """
        return cls(name, "generator", ArrayType(np.uint64))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype of its elements, or of the number."""
        return self.array_type.dtype
