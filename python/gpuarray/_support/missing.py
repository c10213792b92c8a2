"""Errors that name the part of NumPy that gpuarray lacks."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import NoReturn


def lacks(name: str) -> str:
    """The message for something of NumPy's, given its full name."""
    return f"gpuarray does not implement {name}; for NumPy's own, copy to the host with asnumpy"


def reporter(module: str) -> Callable[[str], NoReturn]:
    """The `__getattr__` of a module that stands for one of NumPy's."""
    counterpart = module.replace("gpuarray", "numpy", 1)

    def report(name: str) -> NoReturn:
        if not name.startswith("_") and name in dir(importlib.import_module(counterpart)):
            raise AttributeError(lacks(f"{counterpart}.{name}"))
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return report
