"""The pickled form of an array.

Pickles name `restore`, so it can never move or be renamed, and must read every earlier version.
"""

import pickle
from typing import Any

import numpy as np

from . import _core
from ._arguments import order_for
from ._core import Array, ScalarArray
from ._errors import DeviceError
from ._host import as_dtype, download, upload

VERSION = 1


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
    if version != VERSION:
        raise pickle.UnpicklingError(
            f"this array was pickled in format {version}, but gpuarray {_core.__version__} reads "
            f"only up to format {VERSION}; upgrade gpuarray"
        )
    try:
        device = _core.device(state["device"])
    except DeviceError:
        device = _core.device(None)
    dtype = as_dtype(state["dtype"])
    words = _words(dtype)
    flat = np.frombuffer(state["data"], words.newbyteorder("<")).astype(words, copy=False)
    array = upload(flat.view(dtype).reshape(state["shape"], order=state["order"]), device)
    return array[()] if state["is_scalar"] else array
