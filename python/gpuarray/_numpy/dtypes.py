"""The dtypes, which are NumPy's own, and the rules between them."""

from __future__ import annotations

import builtins
import importlib
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy import (
    bool,
    bool_,
    byte,
    cdouble,
    complex64,
    complex128,
    complexfloating,
    csingle,
    double,
    dtype,
    float16,
    float32,
    float64,
    floating,
    generic,
    half,
    inexact,
    int8,
    int16,
    int32,
    int64,
    int_,
    intc,
    integer,
    intp,
    long,
    longlong,
    mintypecode,
    number,
    short,
    signedinteger,
    single,
    typename,
    ubyte,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    uintc,
    uintp,
    ulong,
    ulonglong,
    unsignedinteger,
    ushort,
)

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.bfloat16 import is_bfloat16, named_dtype
from gpuarray._support.errors import check_choice
from gpuarray._support.host import as_dtype, on_host
from gpuarray._support.types import ArrayLike, Casting, DTypeLike

__all__ = [
    "bool", "bool_", "byte", "can_cast", "cdouble", "common_type", "complex64", "complex128",
    "complexfloating", "csingle", "double", "dtype", "finfo", "float16", "float32", "float64",
    "floating", "generic", "half", "iinfo", "inexact", "int8", "int16", "int32", "int64", "int_",
    "intc", "integer", "intp", "isdtype", "issubdtype", "long", "longlong", "min_scalar_type",
    "mintypecode", "number", "promote_types", "result_type", "short", "signedinteger", "single",
    "typename", "ubyte", "uint", "uint8", "uint16", "uint32", "uint64", "uintc", "uintp", "ulong",
    "ulonglong", "unsignedinteger", "ushort",
]  # fmt: skip

_CASTINGS = get_args(Casting)
_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
# The kinds of dtype that each of Python's numbers leaves as they are.
_ABSORBED_BY = {builtins.bool: "buifc", int: "uifc", float: "fc", complex: "c"}


def dtype_of(value: Array | DTypeLike) -> np.dtype[Any]:
    """The dtype that `value` has or names."""
    return as_dtype(value.dtype if isinstance(value, Array | np.ndarray | np.generic) else value)


def kind_of(dtype: np.dtype[Any]) -> str:
    """NumPy's letter for the kind, where bfloat16 is a float too."""
    return "f" if is_bfloat16(dtype) else dtype.kind


def result_type(*arrays_and_dtypes: Array | DTypeLike | complex) -> np.dtype[Any]:
    """The dtype that arithmetic on the arguments gives. Python's numbers are weak.

    For an array on a device with no float64, it is that only if an argument names it.
    """
    values: tuple[Any, ...] = arrays_and_dtypes
    if not values:
        raise ValueError("result_type: at least one array or dtype is required")
    strong = [dtype_of(value) for value in values if type(value) not in _ABSORBED_BY]
    result = _core.result_type(strong or [np.dtype(bool)])
    for weak, kinds in _ABSORBED_BY.items():
        if kind_of(result) not in kinds and weak in map(type, values):
            result = _core.result_type([result, complex64 if kind_of(result) == "f" else weak])
    if result.char in "dD" and not any(map(_names_a_wide_dtype, values)):
        array = next((value for value in values if isinstance(value, Array)), None)
        return result if array is None else _core.inferred(result, array.device)
    return result


def _names_a_wide_dtype(value: Any) -> builtins.bool:
    is_number = type(value) in _ABSORBED_BY or isinstance(value, np.generic)
    return not is_number and dtype_of(value).char in "dD"


def promote_types(type1: DTypeLike, type2: DTypeLike, /) -> np.dtype[Any]:
    """The smallest dtype to which both can be cast safely."""
    return _core.result_type([type1, type2])


def common_type(*arrays: Any) -> type[np.inexact[Any]]:
    """The floating or complex scalar type that holds all the arrays. Integers count as float64."""
    kinds = ["f4" if is_bfloat16(array.dtype) else array.dtype for array in arrays]
    return np.common_type(*(np.empty(0, kind) for kind in kinds))


def min_scalar_type(a: ArrayLike, /) -> np.dtype[Any]:
    """The smallest dtype that holds a number, or the dtype of an array that has axes."""
    return a.dtype if isinstance(a, Array) and a.ndim > 0 else np.min_scalar_type(on_host(a))


def can_cast(from_: Array | DTypeLike, to: DTypeLike, casting: Casting = "safe") -> builtins.bool:
    """Whether a cast is allowed under `casting`: "no", "equiv", "safe", "same_kind" or "unsafe"."""
    source, target = dtype_of(from_), as_dtype(to)
    if not any(map(is_bfloat16, (source, target))) or casting not in ("safe", "same_kind"):
        return np.can_cast(source, target, casting)
    if casting == "safe":
        return promote_types(source, target) == target
    return "buifc".index(kind_of(source)) <= "buifc".index(kind_of(target))


def check_cast(name: str, source: np.dtype[Any], target: np.dtype[Any], casting: Casting) -> None:
    """Raises unless the rule allows the cast."""
    if source == target:
        check_choice(name, "casting", casting, _CASTINGS)
    elif not can_cast(source, target, casting):
        raise TypeError(f"{name}: cannot cast {source} to {target} under the rule {casting!r}")


def checked_common_dtype(
    name: str, arrays: Sequence[Array], dtype: DTypeLike, casting: Casting
) -> np.dtype[Any]:
    """`dtype`, or else the arrays' common one, if the rule lets each of them be cast to it."""
    common = result_type(*arrays) if dtype is None else as_dtype(dtype)
    for array in arrays:
        check_cast(name, array.dtype, common, casting)
    return common


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> builtins.bool:
    """Whether `dtype` is the given dtype or of the given kind, or any of a tuple of them.

    The kinds are "bool", "signed integer", "unsigned integer", "integral", "real floating",
    "complex floating" and "numeric".
    """
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return named_dtype(dtype) == named_dtype(kind)
    check_choice("isdtype", "kind", kind, list(_KINDS))
    return kind_of(named_dtype(dtype)) in _KINDS[kind]


def issubdtype(arg1: DTypeLike, arg2: DTypeLike) -> builtins.bool:
    """Whether the first dtype is the second, or under it in NumPy's hierarchy."""
    first, second = (
        arg if isinstance(arg, type) and issubclass(arg, generic) else named_dtype(arg).type
        for arg in (arg1, arg2)
    )
    is_a_float = first.__name__ == "bfloat16" and second in (floating, inexact, number)
    return is_a_float or issubclass(first, second)


class finfo:
    """The limits of a floating dtype, or of a complex one's parts, as Python's numbers."""

    def __init__(self, dtype: Array | DTypeLike) -> None:
        given = dtype_of(dtype)
        library = importlib.import_module("ml_dtypes" if is_bfloat16(given) else "numpy")
        limits = library.finfo(given)
        self.dtype: np.dtype[Any] = limits.dtype
        self.bits = int(limits.bits)
        self.eps = float(limits.eps)
        self.epsneg = float(limits.epsneg)
        self.max = float(limits.max)
        self.min = float(limits.min)
        self.maxexp = int(limits.maxexp)
        self.minexp = int(limits.minexp)
        self.nexp = int(limits.nexp)
        self.nmant = int(limits.nmant)
        self.precision = int(limits.precision)
        self.resolution = float(limits.resolution)
        self.smallest_normal = self.tiny = float(limits.smallest_normal)
        self.smallest_subnormal = float(limits.smallest_subnormal)

    def __repr__(self) -> str:
        return f"finfo(eps={self.eps}, min={self.min}, max={self.max}, dtype={self.dtype})"


def iinfo(int_type: Array | DTypeLike) -> np.iinfo[Any]:
    """The limits of an integer dtype."""
    return np.iinfo(dtype_of(int_type))
