"""Windows and filters that are given by name or by default, on the host."""

from __future__ import annotations

import functools
import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray


def scipy_signal(purpose: str) -> Any:
    try:
        return importlib.import_module("scipy.signal")
    except ImportError as error:
        raise ImportError(f"{purpose} needs SciPy; install it, or pass an array") from error


def named_window(window: Any, length: int) -> NDArray[Any]:
    """What SciPy's `get_window` gives. The defaults of our functions do not need it."""
    match window:
        case "boxcar":
            return np.ones(length)
        case "hann" | "hann_periodic":
            angles = np.linspace(-np.pi, np.pi, length + 1)[:-1]
            return np.asarray(0.5 + 0.5 * np.cos(angles)) if length > 1 else np.ones(1)
        case ("tukey" | "tukey_periodic", float(tapered)) if tapered > 0:
            return _tukey(length, min(tapered, 1.0))
    return np.asarray(scipy_signal(f"the window {window!r}").get_window(window, length))


def _tukey(length: int, tapered: float) -> NDArray[Any]:
    if length == 1:
        return np.ones(1)
    from_end = np.minimum(np.arange(length), np.arange(length, 0, -1)) / length
    return np.asarray(np.sin(np.pi * np.minimum(from_end / tapered, 0.5)) ** 2)


def low_pass(taps: int, cutoff: float, window: Any) -> NDArray[Any]:
    """SciPy's `firwin`. Nothing may write to the result."""
    try:
        hash(window)
    except TypeError:
        return _low_pass.__wrapped__(taps, cutoff, window)
    return _low_pass(taps, cutoff, window)


@functools.lru_cache(16)
def _low_pass(taps: int, cutoff: float, window: Any) -> NDArray[Any]:
    return np.asarray(scipy_signal("designing a filter").firwin(taps, cutoff, window=window))


@functools.lru_cache(16)
def chebyshev(order: int, cutoff: float) -> NDArray[Any]:
    """The sections of `decimate`'s default filter. Nothing may write to them."""
    return np.asarray(scipy_signal("designing a filter").cheby1(order, 0.05, cutoff, output="sos"))
