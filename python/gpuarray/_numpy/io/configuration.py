"""What is installed, and what it runs on."""

from __future__ import annotations

import platform
from typing import Any, Literal

import numpy as np

from gpuarray import _core
from gpuarray._support.errors import check_choice

__all__ = ["show_config", "show_runtime"]


def show_config(mode: Literal["stdout", "dicts"] = "stdout") -> dict[str, Any] | None:
    """The versions of gpuarray, NumPy and Python. `mode` "stdout" prints, and "dicts" returns."""
    check_choice("show_config", "mode", mode, ["stdout", "dicts"])
    versions = {
        "gpuarray": _core.__version__,
        "numpy": np.__version__,
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        "platform": platform.platform(),
    }
    if mode == "dicts":
        return versions
    print("\n".join(f"{name}: {version}" for name, version in versions.items()))
    return None


def show_runtime() -> None:
    """Prints the versions, and each device or why it cannot be used. This opens them all."""
    show_config()
    for name, found in _core.survey().items():
        if isinstance(found, str):
            print(f"{name}: unavailable: {found}")
        else:
            print(f"{name}:", *(f"  {key}: {value}" for key, value in found.info.items()), sep="\n")
