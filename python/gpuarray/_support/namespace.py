"""Keeps the package's inner layout out of sight."""

from __future__ import annotations

import functools
import inspect
import sys


def publish(name: str, *more: str) -> None:
    """Makes a module and its public submodules list only `__all__`, and `more`, in `dir`.

    What they take from private modules is given their name, since pickles and `help` record it.
    """
    module = sys.modules[name]
    names = [*module.__all__, *more]
    special = [key for key in vars(module) if key.startswith("__")]
    vars(module)["__dir__"] = functools.partial(list, [*names, *special])
    # What the module makes on demand stays unmade.
    public = {key: vars(module)[key] for key in names if key in vars(module)}
    for value in public.values():
        is_defined = inspect.isclass(value) or inspect.isroutine(value)
        if is_defined and value.__module__.startswith("gpuarray.") and "._" in value.__module__:
            value.__module__ = name
    for key, value in public.items():
        if inspect.ismodule(value) and value.__name__ == f"{name}.{key}":
            publish(value.__name__)
