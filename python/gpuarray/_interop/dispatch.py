"""Sends NumPy's own functions to ours when they are called with our arrays.

A call whose job no device could do runs on the host, with copies that cannot be written.
"""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from gpuarray._core import Array
from gpuarray._support.errors import HostOnlyError
from gpuarray._support.host import as_array, as_operand, download, has_dtype, on_host
from gpuarray._support.missing import lacks

__all__ = ["get_array_module"]

# Where NumPy defines a public module's functions, if not in that module.
_PUBLIC_NAMES = {"numpy.lib.scimath": "numpy.emath"}
# The second has the `clip` that the method of NumPy's arrays calls.
_UFUNC_MODULES = ("numpy", "numpy._core.umath")
# These make text, dates or records.
_HOST_JOBS = (
    "numpy.busday_", "numpy.char.", "numpy.datetime_", "numpy.is_busday", "numpy.isnat",
    "numpy.lib.recfunctions.", "numpy.strings.",
)  # fmt: skip
# NumPy sends these here only for their argument `like`, which it leaves out.
_CREATORS = {
    "arange", "array", "asanyarray", "asarray", "ascontiguousarray", "asfortranarray", "empty",
    "eye", "frombuffer", "fromfile", "fromfunction", "fromiter", "fromstring", "full",
    "genfromtxt", "identity", "loadtxt", "ones", "tri", "zeros",
}  # fmt: skip
# These write to their first argument, which may be NumPy's.
_WRITERS = {"copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"}
# SciPy uses these as it does `asarray`, on what a callback gives, and passes the result to C.
_CONVERTERS = {"atleast_1d", "atleast_2d"}


def get_array_module(*args: object) -> Any:
    """`gpuarray` if any argument is one of its arrays, and else `numpy`.

    >>> gpuarray.get_array_module([1], gpuarray.ones(2)) is gpuarray
    True
    """
    return sys.modules["gpuarray"] if any(isinstance(arg, Array) for arg in args) else np


def _is_foreign(kind: type, protocol: str) -> bool:
    """Whether another library's type should have its turn."""
    theirs = getattr(kind, protocol, None)
    return theirs not in (None, getattr(np.ndarray, protocol)) and not issubclass(kind, Array)


def run_on_host(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """One of NumPy's functions, with read-only copies of our arrays."""
    # An array that `on_host` did not reach would send the call back here for ever.
    plain = getattr(function, "_implementation", function)
    return plain(*on_host(args), **on_host(kwargs))


def _is_in(home: str, ufunc: np.ufunc) -> bool:
    """Whether a module has this very ufunc. Another may have its name by chance."""
    return getattr(sys.modules.get(home), ufunc.__name__, None) is ufunc


def _our_ufunc(ufunc: np.ufunc, method: str) -> Any:
    """What stands for one of NumPy's or SciPy's ufuncs in a call of `method`, or None."""
    if any(_is_in(home, ufunc) for home in _UFUNC_MODULES):
        return getattr(sys.modules["gpuarray"], ufunc.__name__, None)
    if not _is_in("scipy.special", ufunc):
        return None
    special = importlib.import_module("gpuarray.scipy.special")
    is_special = ufunc.__name__ in special.__all__ and method in ("__call__", "outer")
    # SciPy also repeats some of NumPy's, such as `expm1`.
    return getattr(special if is_special else sys.modules["gpuarray"], ufunc.__name__, None)


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    """Runs a ufunc on the device. An `out` on the host gets a copy of the result."""
    outs = kwargs.pop("out", ())
    if any(_is_foreign(type(value), "__array_ufunc__") for value in (*inputs, *outs)):
        return NotImplemented
    ours = _our_ufunc(ufunc, method)
    if not _is_in("numpy", ufunc) and ours is None:
        return _ufunc_on_host(self, getattr(ufunc, method), inputs, outs, kwargs)
    function = ours if method == "__call__" else getattr(ours, method, None)
    if function is None:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        raise TypeError(lacks(f"the ufunc {name}"))
    try:
        if not outs:
            return function(*inputs, **kwargs)
        placed = tuple(
            as_array(out, None, self.device) if isinstance(out, np.ndarray) else out for out in outs
        )
        results = function(*inputs, out=placed if len(outs) > 1 else placed[0], **kwargs)
    except HostOnlyError:
        return _ufunc_on_host(self, getattr(ufunc, method), inputs, outs, kwargs)
    return _delivered(results, outs)


def _ufunc_on_host(
    near: Array, function: Any, inputs: Any, outs: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Runs another library's ufunc, or one on dates or text. Numbers go back to the device."""
    if function.__name__ == "at" and isinstance(inputs[0], Array):
        # NumPy's `at` writes even to a read-only array.
        target = download(inputs[0])
        function(target, *on_host(inputs[1:]))
        inputs[0][...] = target
        return None
    if outs:
        copies = tuple(download(out) if isinstance(out, Array) else out for out in outs)
        return _delivered(function(*on_host(inputs), out=copies, **on_host(kwargs)), outs)

    def placed(result: Any) -> Any:
        is_numbers = isinstance(result, np.ndarray | np.generic) and has_dtype(result.dtype)
        if not is_numbers or isinstance(result, np.ma.MaskedArray):
            return result
        array = as_operand(result, near.device)
        return array if array.ndim > 0 else array[()]

    results = function(*on_host(inputs), **on_host(kwargs))
    return tuple(map(placed, results)) if isinstance(results, tuple) else placed(results)


def _delivered(results: Any, outs: tuple[Any, ...]) -> Any:
    """Fills the outs for which others stood in."""
    pairs = list(zip(results if len(outs) > 1 else [results], outs, strict=True))
    for result, out in pairs:
        if out is not None and result is not out:
            out[...] = on_host(result)
    given = tuple(result if out is None else out for result, out in pairs)
    return given if len(given) > 1 else given[0]


@functools.cache
def _counterpart(module: str, name: str) -> Any:
    """What gpuarray has in the same place as NumPy, or None."""
    package, *path = _PUBLIC_NAMES.get(module, module).split(".")
    found: Any = sys.modules["gpuarray"] if package == "numpy" else None
    for part in (*path, name):
        found = getattr(found, part) if part in getattr(found, "__all__", ()) else None
    return found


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
    ours = _counterpart(module, name)
    if ours is function or (ours is None and f"{module}.{name}".startswith(_HOST_JOBS)):
        return run_on_host(function, args, kwargs)
    if name in _WRITERS and args and isinstance(args[0], np.ndarray):
        return run_on_host(function, args, kwargs)
    if name in _CONVERTERS and sys._getframe(1).f_globals.get("__name__", "").startswith("scipy."):
        return run_on_host(function, args, kwargs)
    if ours is None:
        raise TypeError(lacks(f"{module}.{name}"))
    if module == "numpy" and name in _CREATORS:
        return ours(*args, **{**kwargs, "device": kwargs.get("device") or self.device})
    try:
        return ours(*args, **kwargs)
    except HostOnlyError:
        return run_on_host(function, args, kwargs)
