"""Sends NumPy's own functions to ours when they are called with our arrays."""

import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from gpuarray._core import Array
from gpuarray._interop.dask import register_chunk_type
from gpuarray._support.host import as_array, download
from gpuarray._support.missing import lacks

_MODULES = ("numpy", "numpy.fft", "numpy.linalg")
# The second has the `clip` that the method of NumPy's arrays calls, and the third has `erf`.
_UFUNC_MODULES = ("numpy", "numpy._core.umath", "scipy.special")
# NumPy sends these here only for their argument `like`, which it leaves out.
_CREATORS = {
    "arange", "array", "asanyarray", "asarray", "ascontiguousarray", "asfortranarray", "empty",
    "eye", "frombuffer", "fromfunction", "fromiter", "full", "identity", "ones", "tri", "zeros",
}  # fmt: skip


def _is_foreign(kind: type, protocol: str) -> bool:
    """Whether another library's type should have its turn."""
    theirs = getattr(kind, protocol, None)
    return theirs not in (None, getattr(np.ndarray, protocol)) and not issubclass(kind, Array)


def _counterpart(ufunc: np.ufunc) -> Any:
    """Our function for one of NumPy's or SciPy's. Another ufunc may have its name by chance."""
    name = ufunc.__name__
    is_known = any(getattr(sys.modules.get(home), name, None) is ufunc for home in _UFUNC_MODULES)
    return getattr(sys.modules["gpuarray"], name, None) if is_known else None


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    """Runs one of NumPy's ufuncs on the device. An `out` on the host gets a copy of the result."""
    outs = kwargs.get("out", ())
    if any(_is_foreign(type(value), "__array_ufunc__") for value in (*inputs, *outs)):
        again = getattr(ufunc, method)
        return again(*inputs, **kwargs) if register_chunk_type() else NotImplemented
    kwargs.pop("out", None)
    ours = _counterpart(ufunc)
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
        return function(*args, **kwargs) if register_chunk_type() else NotImplemented
    module, name = function.__module__, function.__name__
    ours = sys.modules[module.replace("numpy", "gpuarray")] if module in _MODULES else None
    if ours is None or name not in ours.__all__:
        raise TypeError(lacks(f"{module}.{name}"))
    if name in _CREATORS and kwargs.get("device") is None:
        kwargs = {**kwargs, "device": self.device}
    return getattr(ours, name)(*args, **kwargs)
