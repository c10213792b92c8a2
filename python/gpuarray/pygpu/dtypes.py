"""Dtypes of results, and the dtypes of C's declarations."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuarray._support.host import unmasked

from . import gpuarray
from ._gpu_array import GpuArray
from ._typecodes import DTYPES_BY_C_NAME, dtype_to_ctype

__all__ = [
    "dtype_to_ctype",
    "get_common_dtype",
    "get_np_obj",
    "parse_c_arg_backend",
    "register_dtype",
    "upcast",
]

Declared = TypeVar("Declared")

_INTEGER_BYTES = {"": 4, "char": 1, "short": 2, "long": 8, "long long": 8}
_NAMED: dict[str, DTypeLike] = {
    **DTYPES_BY_C_NAME,
    **{name.removeprefix("ga_"): dtype for name, dtype in DTYPES_BY_C_NAME.items()},
    **{f"{dtype}_t": dtype for dtype in DTYPES_BY_C_NAME.values() if dtype.kind in "iu"},
    "size_t": np.uint64,
    "ssize_t": np.int64,
    "ptrdiff_t": np.int64,
}


def register_dtype(dtype: DTypeLike, c_names: str | Sequence[str]) -> NoReturn:
    """Raises NotImplementedError."""
    gpuarray.register_dtype(dtype, c_names[0])


def _dtype_of(words: list[str]) -> np.dtype[Any]:
    if len(words) == 1 and words[0] in _NAMED:
        return np.dtype(_NAMED[words[0]])
    size = " ".join(word for word in words if word not in ("signed", "unsigned", "int"))
    if not words or size not in _INTEGER_BYTES:
        raise ValueError(f"the C type {' '.join(words)!r} has no dtype")
    return np.dtype(f"{'u' if 'unsigned' in words else 'i'}{_INTEGER_BYTES[size]}")


def parse_c_arg_backend(
    c_arg: str,
    scalar_arg_class: Callable[[np.dtype[Any], str], Declared],
    vec_arg_class: Callable[[np.dtype[Any], str], Declared],
) -> Declared:
    """One of the two classes, made of the dtype and the name in a text such as "float *x"."""
    bare = re.sub(r"\b(const|volatile|restrict|__restrict__|GLOBAL_MEM)\b", " ", c_arg)
    # Spaces are collapsed first, or a long text would take cubic time.
    parts = re.fullmatch(r"([\w ]+)(\* ?| )([A-Za-z_]\w*+) ?(\[ ?\d* ?\])?", " ".join(bare.split()))
    if parts is None:
        raise ValueError(f"{c_arg!r} declares no scalar or array")
    kind = vec_arg_class if "*" in parts[2] or parts[4] else scalar_arg_class
    return kind(_dtype_of(parts[1].split()), parts[3])


def get_np_obj(obj: Any) -> NDArray[Any]:
    """A host array with the dtype of `obj`, which stands for it in NumPy's promotion."""
    if isinstance(obj, GpuArray):
        return np.ones((1,) * min(obj.ndim, 1), obj.dtype)
    return np.asarray(unmasked(obj))


def upcast(*dtypes: DTypeLike) -> np.dtype[Any]:
    """The dtype to which NumPy promotes all of these."""
    return np.result_type(*dtypes)


def get_common_dtype(a: Any, b: Any, allow_double: bool) -> np.dtype[Any]:
    """The dtype of NumPy's `a + b`. Without `allow_double`, floats have at most 32 bits."""
    dtype = np.result_type(
        *(x if isinstance(x, int | float | complex) else get_np_obj(x) for x in (a, b))
    )
    narrower = {"float64": "float32", "complex128": "complex64"}
    return dtype if allow_double else np.dtype(narrower.get(dtype.name, dtype))
