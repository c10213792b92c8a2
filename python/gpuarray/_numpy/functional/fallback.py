"""Chooses between tracing a function and calling it again and again."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from gpuarray._numpy.functional.tracing.values import reason_for
from gpuarray._support.errors import warn

__all__ = ["PerformanceWarning"]

_Result = TypeVar("_Result")
_WARNED: set[object] = set()


class PerformanceWarning(RuntimeWarning):
    """A function could not be traced, so Python calls it for each element or line."""


def _source(function: Any) -> object:
    """What is the same for each closure that one `lambda` makes."""
    while isinstance(function, functools.partial):
        function = function.func
    code = getattr(function, "__code__", None)
    if code is not None:
        return code.co_filename, code
    return type(function), getattr(function, "__qualname__", getattr(function, "__name__", None))


def traced_or_slowly(
    name: str,
    function: Callable[..., Any],
    calls: int,
    traced: Callable[[], _Result],
    slowly: Callable[[], _Result],
) -> _Result:
    """What `traced` gives, or else `slowly`, after one warning for each function of the user's."""
    if calls <= 1:
        return slowly()
    try:
        return traced()
    except MemoryError:
        raise
    except Exception as error:
        # An error of the function's own comes again from the real call, with its real traceback.
        reason = reason_for(error)
    if (source := _source(function)) not in _WARNED:
        _WARNED.add(source)
        title = getattr(function, "__name__", type(function).__name__)
        message = f"{name}: Python will call `{title}` {calls} times, which is slow, since {reason}"
        warn(message, PerformanceWarning)
    return slowly()
