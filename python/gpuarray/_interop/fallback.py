"""Leaves to NumPy the calls of our functions that are not about numbers on a device.

Text, dates, records and objects stay in NumPy's arrays, and a table or a masked array reduces
itself. Only the public names do this, so that inside the package a result is always an array.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gpuarray._core import Array
from gpuarray._interop.dask import is_dask_array
from gpuarray._interop.dispatch import ON_DEVICE, run_on_host
from gpuarray._numpy.functional.host import to_device
from gpuarray._support.errors import MissingDTypeError
from gpuarray._support.host import first_device, has_dtype

# NumPy calls the method of this name, by which pandas skips NaN and keeps its labels.
_METHODS = {
    "all", "amax", "amin", "any", "argmax", "argmin", "argsort", "around", "clip", "cumprod",
    "cumsum", "max", "mean", "min", "prod", "repeat", "round", "squeeze", "std", "sum", "take",
    "transpose", "var",
}  # fmt: skip
# To try these again would repeat the effects of a function or of a file.
_ONLY_ONCE = {
    "apply_along_axis", "apply_over_axes", "fromfile", "fromfunction", "fromregex", "genfromtxt",
    "load", "loadtxt", "piecewise", "save", "savetxt", "savez", "savez_compressed",
}  # fmt: skip
# NumPy's own serve for these, and take our arrays.
_HOST_NAMES = {
    "busday_count", "busday_offset", "busdaycalendar", "bytes_", "char", "character", "datetime64",
    "datetime_as_string", "datetime_data", "is_busday", "isnat", "ma", "object_", "rec", "recarray",
    "record", "str_", "strings", "timedelta64", "void",
}  # fmt: skip


def _has_own_methods(value: object) -> bool:
    """Whether it outranks NumPy's arrays, and is no array of another device."""
    kind = type(value)
    if getattr(kind, "__array_priority__", 0) == Array.__array_priority__:
        return False
    if isinstance(value, np.ndarray):
        return isinstance(value, np.ma.MaskedArray)
    is_shared = hasattr(kind, "__dlpack__") or hasattr(kind, "__cuda_array_interface__")
    outranks = getattr(value, "__array_priority__", 0) > Array.__array_priority__
    return outranks and not is_shared and not is_dask_array(value)


def _is_for_host(error: Exception, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    values = (*args, *kwargs.values())
    # An iterator may be partly used up.
    if kwargs.get("device") is not None or any(isinstance(x, Iterator) for x in values):
        return False
    arrays = (x for x in values if isinstance(x, np.ndarray | np.generic))
    return isinstance(error, MissingDTypeError) or not all(has_dtype(x.dtype) for x in arrays)


def _placed(result: Any, given: tuple[Any, ...]) -> Any:
    """`result` with its new arrays of numbers on the device."""
    if type(result) in (list, tuple):
        return type(result)(_placed(part, given) for part in result)
    is_new = type(result) is np.ndarray and not any(result is value for value in given)
    return to_device(result, first_device(given)) if is_new and has_dtype(result.dtype) else result


def with_fallback(name: str, ours: Callable[..., Any]) -> Callable[..., Any]:
    """`ours`, or where that cannot serve, NumPy's function `name`."""
    theirs, is_method = getattr(np, name), name in _METHODS

    @functools.wraps(ours)
    def call(*args: Any, **kwargs: Any) -> Any:
        if is_method and args and type(args[0]) is not Array and _has_own_methods(args[0]):
            return run_on_host(theirs, args, kwargs)
        try:
            return ours(*args, **kwargs)
        except (TypeError, ValueError) as error:
            if not _is_for_host(error, args, kwargs):
                raise
        return _placed(run_on_host(theirs, args, kwargs), (*args, *kwargs.values()))

    ON_DEVICE[call] = ours
    return call


def install(namespace: dict[str, Any]) -> None:
    """Gives the fallback to each of NumPy's functions in the package's globals."""
    made: dict[object, Callable[..., Any]] = {}
    for name in namespace["__all__"]:
        ours, theirs = namespace.get(name), vars(np).get(name)
        if inspect.isroutine(ours) and theirs not in (None, ours) and name not in _ONLY_ONCE:
            namespace[name] = made.get(ours) or made.setdefault(ours, with_fallback(name, ours))
    missing = namespace["__getattr__"]
    namespace["__getattr__"] = lambda key: getattr(np, key) if key in _HOST_NAMES else missing(key)
