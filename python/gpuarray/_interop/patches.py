"""Amends the few places where a library misreads any array that is not NumPy's.

pandas would take a mask for the positions 0 and 1. None of these has a hook, so each is wrapped,
and only a call with one of our arrays is changed.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from gpuarray._core import Array, ScalarArray
from gpuarray._interop.imports import Action
from gpuarray._support.host import download, on_host


def _for_numpy(value: Any) -> Any:
    """Unlike `on_host`, it does not search a list, which may be a long key."""
    if not isinstance(value, Array):
        return value
    return download(value)[()] if isinstance(value, ScalarArray) else download(value)


def _wrap(owner: Any, name: str, convert: Callable[[Any], Any] = _for_numpy) -> None:
    """Converts the first argument of a function or a method that only reads it."""
    function, at = getattr(owner, name), int(isinstance(owner, type))

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > at:
            args = (*args[:at], convert(args[at]), *args[at + 1 :])
        return function(*args, **kwargs)

    setattr(owner, name, call)


def _amend_pandas(pandas: Any) -> None:
    # Each key of `[]`, `loc` and `iloc` passes through this.
    _wrap(pandas.core.common, "apply_if_callable")
    for kind in (pandas.Index, pandas.RangeIndex, pandas.MultiIndex):
        _wrap(kind, "__getitem__")
    for kind in (pandas.DataFrame, pandas.Series):
        _wrap(kind, "groupby")
    for name in ("factorize", "unique"):
        _wrap(pandas, name)


def _amend_xarray(indexing: Any) -> None:
    """It keeps to the standard's indexing for an array with a namespace, but ours has NumPy's."""

    def amended(name: str) -> Callable[..., Any]:
        standard = getattr(indexing.ArrayApiIndexingAdapter, name)

        def method(self: Any, *args: Any) -> Any:
            if not isinstance(self.array, Array):
                return standard(self, *args)
            return getattr(indexing.NdArrayLikeIndexingAdapter(self.array), name)(*args)

        return method

    for name in ("_vindex_get", "_vindex_set"):
        setattr(indexing.ArrayApiIndexingAdapter, name, amended(name))


PATCHES: dict[str, Action] = {
    "matplotlib.colors": lambda colors: _wrap(colors, "_to_rgba_no_colorcycle", on_host),
    "pandas": _amend_pandas,
    "PIL.Image": lambda image: _wrap(image, "fromarray"),
    "xarray.core.dataset": lambda sets: _wrap(sets.Dataset, "_validate_interp_indexers", on_host),
    "xarray.core.indexing": _amend_xarray,
}
