"""Moves the arguments and results of a function that runs on the host."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, Device, ScalarArray
from gpuarray._numpy.creation.conversion import asanyarray, asnumpy
from gpuarray._support.host import first_device, unmasked


def to_host(value: Any) -> Any:
    """`value` with NumPy's arrays and scalars for ours, in lists and tuples too."""
    if isinstance(value, list | tuple) and first_device(value):
        return (tuple if isinstance(value, tuple) else list)(map(to_host, value))
    if isinstance(value, Array):
        return asnumpy(value)[()] if isinstance(value, ScalarArray) else asnumpy(value)
    return unmasked(value)


def to_device(value: Any, device: Device | None) -> Any:
    """`value` with our arrays for NumPy's, in a precision that the device has.

    Strings and objects have to stay on the host.
    """
    if type(value) is tuple:
        return tuple(to_device(item, device) for item in value)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufc":
        return value
    return asanyarray(value, _core.inferred(value.dtype, device), device=device)
