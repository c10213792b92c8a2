"""Arrays in `.npy` files."""

import os
from typing import IO

import numpy as np

from . import _core
from ._conversion import asarray, asnumpy
from ._core import Array
from ._host import BFLOAT16
from ._types import ArrayLike, DeviceLike

__all__ = ["load", "save"]

File = str | os.PathLike[str] | IO[bytes]


def load(file: File, *, allow_pickle: bool = False, device: DeviceLike = None) -> Array:
    """The array in a `.npy` file, given by path or open. Pickled objects are always refused."""
    if isinstance(file, str | os.PathLike):
        return _core.load(file, device)
    return asarray(np.lib.format.read_array(file, allow_pickle=False), device=device)


def save(file: File, arr: ArrayLike, allow_pickle: bool = False) -> None:
    """Writes a `.npy` file. A path gets that extension if need be, and is written atomically."""
    if isinstance(file, str | os.PathLike):
        _core.save(os.fspath(file).removesuffix(".npy") + ".npy", arr)
    elif (host := asnumpy(arr)).dtype == BFLOAT16:
        raise TypeError("save: .npy has no dtype for bfloat16; cast to float32 first")
    else:
        np.save(file, host, allow_pickle=False)
