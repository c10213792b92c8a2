"""The methods of arrays that need not be native. Importing this adds them to the classes.

The stub gives `Array` these classes as bases, so that each method is declared only here.
"""

import math
import operator
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import (
    _arithmetic,
    _conversion,
    _core,
    _dispatch,
    _indexing,
    _interop,
    _joining,
    _pickling,
    _printing,
    _products,
    _reductions,
    _shapes,
    _sorting,
)
from ._arguments import scalar_if_0d
from ._attributes import Flags, Flat
from ._core import Array, ScalarArray
from ._dtypes import check_cast, kind_of
from ._host import as_dtype, download
from ._inspection import VERSIONS
from ._types import AnyOrder, ArrayLike, Casting, DeviceLike, DTypeLike, Ints


def _number(array: Array) -> Any:
    if array.ndim > 0:
        raise TypeError(f"only a 0-d array converts to a number, not one of shape {array.shape}")
    return _core.item(array)


def _defers(other: object) -> bool:
    return getattr(other, "__array_ufunc__", True) is None


class ArrayMethods:
    """What every array has."""

    all = _reductions.all
    any = _reductions.any
    argmax = _reductions.argmax
    argmin = _reductions.argmin
    argpartition = _sorting.argpartition
    argsort = _sorting.argsort
    clip = _arithmetic.clip
    cumprod = _reductions.cumprod
    cumsum = _reductions.cumsum
    diagonal = _shapes.diagonal
    dot = _products.dot
    max = _reductions.max
    mean = _reductions.mean
    min = _reductions.min
    nonzero = _indexing.nonzero
    prod = _reductions.prod
    put = _indexing.put
    ravel = _shapes.ravel
    repeat = _joining.repeat
    round = _arithmetic.round
    searchsorted = _sorting.searchsorted
    squeeze = _shapes.squeeze
    std = _reductions.std
    sum = _reductions.sum
    swapaxes = _shapes.swapaxes
    take = _indexing.take
    trace = _products.trace
    var = _reductions.var
    __array_function__ = _dispatch.array_function
    __array_ufunc__ = _dispatch.array_ufunc
    __cuda_array_interface__ = property(_interop.cuda_array_interface)
    __dlpack__ = _interop.dlpack
    __dlpack_device__ = _interop.dlpack_device

    @property
    def T(self: Any) -> Array:
        """A view with the axes reversed."""
        return _core.transpose(self)

    @property
    def mT(self: Any) -> Array:
        """A view with the last two axes swapped."""
        return _shapes.matrix_transpose(self)

    @property
    def real(self: Any) -> Array:
        """A view of the real parts."""
        return _arithmetic.real(self)

    @real.setter
    def real(self: Any, value: ArrayLike) -> None:
        _core.real(self)[...] = value

    @property
    def imag(self: Any) -> Array:
        """A view of the imaginary parts, or read-only zeros if the dtype is real."""
        return _arithmetic.imag(self)

    @imag.setter
    def imag(self: Any, value: ArrayLike) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
        _core.imag(self)[...] = value

    @property
    def itemsize(self: Any) -> int:
        """The bytes in one element."""
        return int(self.dtype.itemsize)

    @property
    def nbytes(self: Any) -> int:
        """The bytes in all the elements."""
        return int(self.size * self.dtype.itemsize)

    @property
    def flags(self: Any) -> Flags:
        """How the array lies in memory, and whether it can be written."""
        return Flags(*_core.flags(self))

    @property
    def flat(self: Any) -> Flat:
        """The elements in C order, to index, assign or iterate over."""
        return Flat(self)

    def astype(
        self: Any,
        dtype: DTypeLike,
        order: AnyOrder = "K",
        casting: Casting = "unsafe",
        *,
        copy: bool = True,
    ) -> Array:
        """The elements cast to `dtype`. Floats go to integers by truncating and saturating."""
        if casting != "unsafe":
            check_cast("astype", self.dtype, as_dtype(dtype), casting)
        if order == "K" and copy:
            result = _core.astype(self, dtype)
        else:
            result = _conversion.asarray(self, as_dtype(dtype), order, copy=copy or None)
        return result[()] if isinstance(self, ScalarArray) else result

    def copy(self: Any, order: AnyOrder = "C") -> Array:
        """A copy that shares nothing with this array. It costs nothing until it is needed."""
        result = _core.copy(self, order) if order == "C" else _conversion.copy(self, order)
        return result[()] if isinstance(self, ScalarArray) else result

    def view(self: Any, dtype: DTypeLike = None) -> Array:
        """Another array over the same bytes, read as `dtype` if one is given."""
        return _core.view(self) if dtype is None else _core.reinterpret(self, dtype)

    def reshape(self: Any, *shape: Ints, order: AnyOrder = "C", copy: bool | None = None) -> Array:
        """The elements in another shape, given as a tuple or as an argument for each extent."""
        if not shape:
            raise TypeError("reshape: a shape is required")
        extents: Any = shape[0] if len(shape) == 1 else shape
        return _shapes.reshape(self, extents, order, copy=copy)

    def transpose(self: Any, *axes: Ints | None) -> Array:
        """A view with the axes in the given order, or reversed."""
        order: Any = axes[0] if len(axes) == 1 else axes or None
        return _shapes.transpose(self, order)

    def flatten(self: Any, order: AnyOrder = "C") -> Array:
        """A copy of the elements as a vector."""
        return _core.copy(_shapes.ravel(self, order), "C")

    def conj(self: Any) -> Array:
        """The complex conjugates."""
        return _core.UNARY["conj"](self) if self.dtype.kind == "c" else scalar_if_0d(self)

    conjugate = conj

    def compress(
        self: Any, condition: ArrayLike, axis: int | None = None, out: Array | None = None
    ) -> Array:
        """The slices along an axis for which a vector of conditions holds."""
        return _indexing.compress(condition, self, axis, out)

    def fill(self: Any, value: ArrayLike) -> None:
        """Writes one number to every element."""
        if _shapes.ndim(value) > 0:
            raise ValueError(f"fill: needs a number, but got shape {_shapes.shape(value)}")
        self[...] = value

    def sort(
        self: Any, axis: int = -1, kind: _sorting.Algorithm = None, *, stable: bool | None = None
    ) -> None:
        """Sorts along an axis in place. Every sort is stable."""
        self[...] = _core.sort(self, axis, False)

    def to_device(self: Any, device: DeviceLike, /, *, stream: None = None) -> Array:
        """This array if it is on `device`, and else a copy there."""
        if stream is not None:
            raise ValueError("to_device: gpuarray orders its own work, so stream must be None")
        return _conversion.astype(self, self.dtype, copy=False, device=_core.device(device))

    def get(self: Any) -> NDArray[Any]:
        """A NumPy array with the same elements. It waits for the device."""
        return download(self)

    def item(self: Any, *index: Ints) -> Any:
        """The only element, or the one at a flat or a full index, as one of Python's numbers."""
        key = index[0] if len(index) == 1 else index
        if not isinstance(key, tuple):
            return _core.item(_core.reshape(self, -1, "C")[key])
        if key and len(key) != self.ndim:
            raise ValueError(f"item: got {len(key)} indices for {self.ndim} axes")
        return _core.item(self[key] if key else self)

    def tolist(self: Any) -> Any:
        """The elements as nested lists of Python's numbers."""
        return download(self).tolist()

    def tobytes(self: Any, order: AnyOrder = "C") -> bytes:
        """The elements' bytes."""
        return download(self).tobytes(order)

    def __array__(self: Any, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"an array on {self.device} cannot reach NumPy without a copy")
        return np.asarray(download(self), dtype)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version is not None and api_version not in VERSIONS:
            raise ValueError(f"the Array API version must be in {VERSIONS}, not {api_version!r}")
        return sys.modules["gpuarray"]

    def __matmul__(self: Any, other: ArrayLike, /) -> Array:
        if isinstance(other, Array):
            return _core.matmul(self, other, False)
        return NotImplemented if _defers(other) else _products.matmul(self, other)

    def __rmatmul__(self: Any, other: ArrayLike, /) -> Array:
        return _products.matmul(other, self)

    def __imatmul__(self: Any, other: ArrayLike, /) -> Array:
        return _products.matmul(self, other, self)

    def __divmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        return NotImplemented if _defers(other) else _arithmetic.divmod(self, other)

    def __rdivmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        return _arithmetic.divmod(other, self)

    def __iter__(self: Any) -> Iterator[Array]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self: Any) -> Iterator[Array]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __contains__(self: Any, value: ArrayLike) -> bool:
        return bool(_core.any(self == value, None, False))

    def __int__(self: Any) -> int:
        return int(_number(self))

    def __float__(self: Any) -> float:
        return float(_number(self))

    def __complex__(self: Any) -> complex:
        return complex(_number(self))

    def __index__(self: Any) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array converts to an index, not one of {self.dtype}")
        return operator.index(_number(self))

    def __repr__(self: Any) -> str:
        return _printing.to_repr(self)

    def __str__(self: Any) -> str:
        return _printing.to_str(self)

    def __format__(self: Any, spec: str) -> str:
        if not spec:
            return str(self)
        return format(_number(self), spec)

    def __copy__(self: Any) -> Array:
        return ArrayMethods.copy(self, "K")

    def __deepcopy__(self: Any, memo: dict[int, Any]) -> Array:
        return ArrayMethods.copy(self, "K")

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return _pickling.reduce(self)


class ScalarMethods:
    """What NumPy's scalars have and its arrays lack. Each waits for the device."""

    def is_integer(self: Any) -> bool:
        """Whether the number is whole."""
        return kind_of(self.dtype) in "iu" or float(self).is_integer()

    def __hash__(self: Any) -> int:
        number = _core.item(self)
        # Python hashes NaN by identity, and `item` gives a new one each time.
        return hash(number) if number == number else object.__hash__(self)

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return round(_core.item(self)) if ndigits is None else _arithmetic.round(self, ndigits)

    def __trunc__(self: Any) -> int:
        return int(self)

    def __floor__(self: Any) -> int:
        return int(math.floor(_core.item(self)))  # noqa: RUF046

    def __ceil__(self: Any) -> int:
        return int(math.ceil(_core.item(self)))  # noqa: RUF046


def _attach(methods: type, target: type) -> None:
    for name, member in vars(methods).items():
        if callable(member) or isinstance(member, property):
            setattr(target, name, member)


_attach(ArrayMethods, Array)
_attach(ScalarMethods, ScalarArray)
# A scalar never changes, so `total += x` binds the name to a new one, of any shape and dtype.
for _name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split():  # noqa: SIM905
    setattr(ScalarArray, f"__i{_name}__", getattr(Array, f"__{_name}__"))
