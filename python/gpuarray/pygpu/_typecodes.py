"""The numbers and the C names by which pygpu knows dtypes."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _core

SIZE = 24
SSIZE = 25

TypeLike: TypeAlias = DTypeLike | int

_TYPECODES = {dtype: typecode for dtype, typecode, _ in _core.c_types()}
_ROWS = {typecode: (dtype, name) for dtype, typecode, name in _core.c_types()} | {
    SIZE: (np.dtype(np.uint64), "ga_size"),
    SSIZE: (np.dtype(np.int64), "ga_ssize"),
}
DTYPES_BY_C_NAME = {name: dtype for dtype, name in _ROWS.values()}


def dtype_to_typecode(dtype: TypeLike) -> int:
    """The typecode of a dtype. A typecode is returned as it is."""
    if isinstance(dtype, int):
        return dtype
    try:
        return _TYPECODES[np.dtype(dtype)]
    except (KeyError, TypeError):
        raise ValueError(f"{dtype!r} is no dtype that has a typecode") from None


def _row(dtype: TypeLike) -> tuple[np.dtype[Any], str]:
    row = _ROWS.get(dtype_to_typecode(dtype))
    if row is None:
        raise ValueError(f"no dtype has the typecode {dtype}")
    return row


def as_dtype(dtype: TypeLike) -> np.dtype[Any]:
    """The dtype for a typecode, or for any of NumPy's spellings."""
    return _row(dtype)[0]


def dtype_to_ctype(dtype: TypeLike) -> str:
    """The type's name in kernels, such as "ga_float"."""
    return _row(dtype)[1]
