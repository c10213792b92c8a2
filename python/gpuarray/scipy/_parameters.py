"""Windows, weights and states that are made on the host, where float64 is seldom a choice."""

from __future__ import annotations

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import operand_beside
from gpuarray._support.types import ArrayLike


def parameter_beside(value: ArrayLike, x: Array) -> Array:
    """`value` on the device of `x`, in single precision if that has no double."""
    if isinstance(value, np.ndarray) and value.dtype.char in "dD":
        value = value.astype(_core.inferred(value.dtype, x.device), copy=False)
    return operand_beside(value, x)
