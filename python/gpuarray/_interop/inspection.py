"""The Array API standard's inspection namespace."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Device
from gpuarray._numpy.dtypes import isdtype
from gpuarray._runtime.devices import default_device, devices
from gpuarray._support.types import DeviceLike

VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


class NamespaceInfo:
    """What the library and its devices can do."""

    def capabilities(self) -> dict[str, Any]:
        """Which of the standard's optional behaviours there are."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        """The device on which new arrays are put."""
        return default_device()

    def devices(self) -> tuple[Device, ...]:
        """Every device that can be opened."""
        return tuple(devices())

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, np.dtype[Any]]:
        """NumPy's defaults, or float32 and complex64 on a device that lacks float64."""
        kinds = {
            "real floating": "f8",
            "complex floating": "c16",
            "integral": "i8",
            "indexing": "i8",
        }
        return {kind: _core.inferred(code, device) for kind, code in kinds.items()}

    def dtypes(
        self, *, device: DeviceLike = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, np.dtype[Any]]:
        """The standard's dtypes that a device has, by name."""
        names = ["bool", *_INTEGERS, "float32", "complex64"]
        if _core.device(device).info["has_f64"]:
            names += ["float64", "complex128"]
        return {name: np.dtype(name) for name in names if kind is None or isdtype(name, kind)}


def __array_namespace_info__() -> NamespaceInfo:
    """The object that says what the library and its devices can do."""
    return NamespaceInfo()
