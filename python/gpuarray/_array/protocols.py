"""The special methods that need not be native. Importing this completes the classes of arrays.

The stub gives them these classes as bases, so that each method is declared only once.
"""

from __future__ import annotations

import math
import operator
import sys
import types
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, TypeVar

from numpy.typing import NDArray

from gpuarray import _core, _pickling
from gpuarray._array import construction, operators, printing
from gpuarray._array.memory import MemoryMethods
from gpuarray._array.methods import ArrayMethods
from gpuarray._core import Array, ScalarArray
from gpuarray._interop import dispatch, libraries, sharing, tokens
from gpuarray._interop.inspection import VERSIONS
from gpuarray._numpy.dtypes import kind_of
from gpuarray._numpy.elementwise import arithmetic
from gpuarray._numpy.products import generalised
from gpuarray._support.arguments import READY
from gpuarray._support.host import as_operand, implicit_copy
from gpuarray._support.types import ArrayLike, DTypeLike

_Result = TypeVar("_Result")


def _number(array: Array) -> Any:
    if array.ndim > 0:
        raise TypeError(f"only a 0-d array converts to a number, not one of shape {array.shape}")
    return _core.item(array)


def _operate(
    name: str, function: Callable[[Any, Any], _Result], array: Array, other: Any, is_reflected: bool
) -> _Result:
    if type(other) in READY:
        return function(other, array) if is_reflected else function(array, other)
    result: _Result = operators.operate(name, array, other, is_reflected, function)
    return result


class ArrayProtocols:
    """How arrays take part in Python's syntax and in other libraries."""

    __array_function__ = dispatch.array_function
    __array_priority__ = operators.PRIORITY
    __array_ufunc__ = dispatch.array_ufunc
    __cuda_array_interface__ = property(sharing.cuda_array_interface)
    __dask_tokenize__ = tokens.token
    __dlpack__ = sharing.dlpack
    __dlpack_device__ = sharing.dlpack_device

    def __init_subclass__(cls) -> None:
        """Lets a subclass keep its type through indexing, operators and most methods."""
        construction.derive(cls)

    def __class_getitem__(cls, item: Any) -> types.GenericAlias:
        """For annotations, as in `ndarray[Any, dtype[float32]]`."""
        return types.GenericAlias(cls, item)

    def __array__(self: Any, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return implicit_copy(self, dtype, copy)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version is not None and api_version not in VERSIONS:
            raise ValueError(f"the Array API version must be in {VERSIONS}, not {api_version!r}")
        return sys.modules["gpuarray"]

    def __matmul__(self: Any, other: ArrayLike, /) -> Array:
        if isinstance(other, Array):
            return _core.matmul(self, other, False)
        return _operate("matmul", generalised.matmul, self, other, False)

    def __rmatmul__(self: Any, other: ArrayLike, /) -> Array:
        return _operate("matmul", generalised.matmul, self, other, True)

    def __imatmul__(self: Any, other: ArrayLike, /) -> Array:
        theirs: Array = operators.updated("matmul", self, other)
        return generalised.matmul(self, other, self) if theirs is NotImplemented else theirs

    def __divmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        return _operate("divmod", arithmetic.divmod, self, other, False)

    def __rdivmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        return _operate("divmod", arithmetic.divmod, self, other, True)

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

    def __bytes__(self: Any) -> bytes:
        # One integer is a length, as it is for NumPy.
        is_length = self.ndim == 0 and self.dtype.kind in "iu"
        return bytes(operator.index(self)) if is_length else MemoryMethods.tobytes(self)

    def __repr__(self: Any) -> str:
        return printing.to_repr(self)

    def __str__(self: Any) -> str:
        return printing.to_str(self)

    def __format__(self: Any, spec: str) -> str:
        if not spec:
            return str(self)
        return format(_number(self), spec)

    def __sizeof__(self: Any) -> int:
        # Dask weighs chunks by this, to place tasks and to spill.
        return object.__sizeof__(self) + int(self.nbytes)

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

    def as_integer_ratio(self: Any) -> tuple[int, int]:
        """The number exactly, as a numerator and a denominator."""
        if self.dtype.kind == "c":
            raise TypeError("as_integer_ratio: a complex number is no ratio")
        ratio: tuple[int, int] = _core.item(self).as_integer_ratio()
        return ratio

    def __conform__(self: Any, protocol: object) -> Any:
        # How `sqlite3` asks for a parameter's value.
        return _core.item(self)

    def __hash__(self: Any) -> int:
        number = _core.item(self)
        # Python hashes NaN by identity, and `item` gives a new one each time.
        return hash(number) if number == number else object.__hash__(self)

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return round(_core.item(self)) if ndigits is None else arithmetic.round(self, ndigits)

    def __trunc__(self: Any) -> int:
        return int(self)

    def __floor__(self: Any) -> int:
        return int(math.floor(_core.item(self)))  # noqa: RUF046

    def __ceil__(self: Any) -> int:
        return int(math.ceil(_core.item(self)))  # noqa: RUF046


def _new_scalar(kind: type, value: Any) -> Array:
    """`type(x)(value)`, by which `statistics` turns its exact fractions back."""
    array = as_operand(float(value) if isinstance(value, Fraction) else value, None)
    if array.ndim > 0:
        raise TypeError(f"ScalarArray: needs a number, but got shape {array.shape}")
    return array[()]


def _attach(methods: type, target: type) -> None:
    for name, member in vars(methods).items():
        if callable(member) or isinstance(member, classmethod | property | float):
            setattr(target, name, member)


_attach(ArrayMethods, Array)
_attach(MemoryMethods, Array)
_attach(ArrayProtocols, Array)
_attach(ScalarMethods, ScalarArray)
setattr(ScalarArray, "__new__", staticmethod(_new_scalar))  # noqa: B010
# Setting it fills the slot for a sequence's length too, which `bisect` reads.
setattr(Array, "__len__", Array.__len__)  # noqa: B010
for _name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split():  # noqa: SIM905
    setattr(Array, f"__i{_name}__", getattr(Array, f"_i{_name}"))
    delattr(Array, f"_i{_name}")
    # A scalar never changes, so `total += x` binds the name to a new one, of any shape and dtype.
    setattr(ScalarArray, f"__i{_name}__", getattr(Array, f"__{_name}__"))
libraries.announce()
