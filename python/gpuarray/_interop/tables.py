"""Lets a table, such as one of pandas', reduce itself, as NumPy does.

It then skips NaN and keeps its labels. Only the public names do this, so that inside the package a
result is always an array.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from gpuarray._core import Array
from gpuarray._interop.dispatch import run_on_host

# NumPy's function calls the method of its name.
_NAMES = """
    all amax amin any argmax argmin around clip cumprod cumsum max mean min prod round std sum var
"""


def _is_table(value: object) -> bool:
    """Whether it has labels, and its own methods."""
    return hasattr(type(value), "to_numpy") and hasattr(type(value), "cumsum")


def _offering(ours: Callable[..., Any], theirs: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(ours)
    def call(*args: Any, **kwargs: Any) -> Any:
        if args and type(args[0]) is not Array and _is_table(args[0]):
            return run_on_host(theirs, args, kwargs)
        return ours(*args, **kwargs)

    return call


def install(namespace: dict[str, Any]) -> None:
    """Wraps those functions among the package's globals. Aliases stay one object."""
    made = {namespace[name]: getattr(np, name) for name in _NAMES.split()}
    wrapped = {ours: _offering(ours, theirs) for ours, theirs in made.items()}
    namespace.update({name: wrapped[namespace[name]] for name in _NAMES.split()})
