"""Errors that name the part of NumPy or SciPy that gpuarray lacks."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from typing import NoReturn


def lacks(name: str) -> str:
    """The message for something of NumPy's or SciPy's, given its full name."""
    owner = "SciPy" if name.startswith("scipy.") else "NumPy"
    return f"gpuarray does not implement {name}; for {owner}'s own, copy to the host with asnumpy"


def reporter(module: str) -> Callable[[str], NoReturn]:
    """The `__getattr__` of a module that stands for one of NumPy's or SciPy's."""
    is_scipys = f"{module}.".startswith("gpuarray.scipy.")
    ours, theirs = ("gpuarray.scipy", "scipy") if is_scipys else ("gpuarray", "numpy")
    counterpart = module.replace(ours, theirs, 1)

    def is_theirs(name: str) -> bool:
        # SciPy is slow to import, and may be absent. Until it is loaded, any name may be its own.
        if is_scipys and sys.modules.get(counterpart) is None:
            return True
        return name in dir(importlib.import_module(counterpart))

    def report(name: str) -> NoReturn:
        if not name.startswith("_") and is_theirs(name):
            raise AttributeError(lacks(f"{counterpart}.{name}"))
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return report
