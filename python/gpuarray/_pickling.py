"""The pickled form of an array.

Pickles name `restore`, so it can never move or be renamed, and must read every earlier version.
"""

from __future__ import annotations

import math
import pickle
import sys
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._support.arguments import order_for
from gpuarray._support.errors import DeviceError
from gpuarray._support.host import NUMPY_DTYPES, as_dtype, download

VERSION = 1
_FIELDS = dict(data=bytes, dtype=str, shape=tuple, order=str, device=str, is_scalar=bool)
_DTYPE_NAMES = {"bfloat16", *(dtype.name for dtype in NUMPY_DTYPES)}


def _words(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The unsigned integers whose byte order is that of `dtype`'s elements or their parts."""
    return np.dtype(f"u{dtype.itemsize // 2 if dtype.kind == 'c' else dtype.itemsize}")


def reduce(array: Array) -> tuple[Any, ...]:
    """What `pickle` stores: only Python's own types, with the elements in little-endian order."""
    order, words = order_for(array, "A"), _words(array.dtype)
    flat = download(array).ravel(order).view(words)
    state = {
        "data": flat.astype(words.newbyteorder("<"), copy=False).tobytes(),
        "dtype": array.dtype.name,
        "shape": array.shape,
        "order": order,
        "device": str(array.device),
        "is_scalar": isinstance(array, ScalarArray),
    }
    return restore, (VERSION, state)


def restore(version: int, state: dict[str, Any]) -> Array:
    """The array, on the device that it had, or on the default one if that is not there."""
    if type(version) is int and version > VERSION:
        raise pickle.UnpicklingError(
            f"this array was pickled in format {version}, but gpuarray {_core.__version__} reads "
            f"only up to format {VERSION}; upgrade gpuarray"
        )
    if fault := _fault(version, state):
        raise pickle.UnpicklingError(f"this pickled array is damaged: {fault}")
    try:
        device = _core.device(state["device"])
    except DeviceError:
        device = _core.device(None)
    dtype = as_dtype(state["dtype"])
    words = _words(dtype)
    flat = np.frombuffer(state["data"], words.newbyteorder("<")).astype(words, copy=False)
    array = _core.upload(flat.view(np.uint8).data, state["shape"], dtype, state["order"], device)
    return array[()] if state["is_scalar"] else array


def _fault(version: object, state: Any) -> str | None:
    """What shows that `reduce` did not make these, if anything does."""
    if type(version) is not int or version != VERSION or not isinstance(state, dict):
        return "it has no version and state"
    for key, kind in _FIELDS.items():
        if type(state.get(key)) is not kind:
            return f"its {key} is no {kind.__name__}"
    is_known = state["dtype"] in _DTYPE_NAMES and state["order"] in ("C", "F")
    if not is_known or not state["device"].isprintable():
        return "its dtype, order or device is unknown"
    shape, dtype = state["shape"], as_dtype(state["dtype"])
    are_extents = len(shape) <= 64 and all(type(n) is int and n >= 0 for n in shape)
    # Even an empty array needs strides.
    if not are_extents or math.prod(filter(None, shape)) * dtype.itemsize > sys.maxsize:
        return "no array has its shape"
    if math.prod(shape) * dtype.itemsize != len(state["data"]):
        return f"{len(state['data'])} bytes are not the size of shape {shape} of {dtype}"
    return None
