"""Sends NumPy's own functions to ours when they are called with our arrays."""

import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ._core import Array
from ._host import as_array, download
from ._missing import lacks

_MODULES = ("numpy", "numpy.fft", "numpy.linalg")


def _is_foreign(kind: type, protocol: str) -> bool:
    """Whether another library's type should have its turn."""
    theirs = getattr(kind, protocol, None)
    return theirs not in (None, getattr(np.ndarray, protocol)) and not issubclass(kind, Array)


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    """Runs one of NumPy's ufuncs on the device. An `out` on the host gets a copy of the result."""
    outs = kwargs.pop("out", ())
    if any(_is_foreign(type(value), "__array_ufunc__") for value in (*inputs, *outs)):
        return NotImplemented
    ours = getattr(sys.modules["gpuarray"], ufunc.__name__, None)
    function = ours if method == "__call__" else getattr(ours, method, None)
    if function is None or len(outs) > 1:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        raise TypeError(lacks(f"the ufunc {name}" + " with several outs" * (len(outs) > 1)))
    if not outs:
        return function(*inputs, **kwargs)
    (out,) = outs
    if not isinstance(out, np.ndarray):
        return function(*inputs, out=out, **kwargs)
    out[...] = download(function(*inputs, out=as_array(out, None, self.device), **kwargs))
    return out


def array_function(
    self: Array,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """Runs one of NumPy's other functions on the device."""
    if any(_is_foreign(kind, "__array_function__") for kind in types):
        return NotImplemented
    module, name = function.__module__, function.__name__
    ours = sys.modules[module.replace("numpy", "gpuarray")] if module in _MODULES else None
    if not hasattr(ours, name):
        raise TypeError(lacks(f"{module}.{name}"))
    return getattr(ours, name)(*args, **kwargs)
