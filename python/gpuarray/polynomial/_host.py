"""Runs NumPy's own functions of a few coefficients."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gpuarray._numpy.functional.host import to_device, to_host
from gpuarray._support.host import first_device


def on_host(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """What one of NumPy's functions gives, on the device of the arguments."""
    device = first_device([*arguments, *options.values()])
    options = {name: to_host(value) for name, value in options.items()}
    return to_device(function(*map(to_host, arguments), **options), device)


def sampler(func: Callable[..., Any], args: tuple[Any, ...]) -> Callable[[Any], Any]:
    """`func(x, *args)` as a function of NumPy's arrays, where it takes and gives ours."""
    return lambda x: to_host(func(to_device(x, first_device(args)), *args))
