"""The exceptions: NumPy's where it has one, and ours for what only devices can do wrong."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Sequence

import numpy as np


class DeviceError(ValueError, RuntimeError):
    """A device cannot be opened or used, or the arrays are on different devices."""


class MissingDTypeError(TypeError):
    """No device has this dtype."""


class HostOnlyError(MissingDTypeError):
    """An operand has elements that no device can hold: strings, dates, records or objects.

    Asking for such a dtype raises only the base, by which Dask finds out that there are no records.
    """


class UnsupportedError(NotImplementedError):
    """The device cannot do this, as when it lacks float64."""


class CompileError(ValueError):
    """A kernel's source has a mistake."""


class DeviceWarning(UserWarning):
    """A GPU is present, and could not be the default device."""


_BY_KIND: dict[str, type[Exception]] = {
    "Axis": np.exceptions.AxisError,
    "Compile": CompileError,
    "DType": TypeError,
    "Device": DeviceError,
    "Driver": RuntimeError,
    "Index": IndexError,
    "Io": OSError,
    "LinAlg": np.linalg.LinAlgError,
    "OutOfMemory": MemoryError,
    "Overflow": OverflowError,
    "Unsupported": UnsupportedError,
}


def check_choice(name: str, option: str, value: object, choices: Sequence[object]) -> None:
    """Raises unless the function `name` has been given one of an option's choices."""
    if value not in choices:
        raise ValueError(f"{name}: {option} must be one of {list(choices)}, not {value!r}")


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the line of the user's that led here."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "gpuarray":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_dropped_parts() -> None:
    """NumPy's warning for a cast from complex to real."""
    message = "Casting complex values to real discards the imaginary part"
    warn(message, np.exceptions.ComplexWarning)


def warn_of_default(message: str) -> None:
    """Says why a GPU is not the default device."""
    warn(message, DeviceWarning)


def exception(kind: str, message: str, errno: int | None) -> Exception:
    """The exception for an error of the core. An errno picks OSError's subclass."""
    return _BY_KIND.get(kind, ValueError)(message) if errno is None else OSError(errno, message)
