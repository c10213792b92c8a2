"""Tells the CUDA backend where NVIDIA's wheels are. It loads each library on first use."""

from __future__ import annotations

import os
import sys

from gpuarray import _core


def announce() -> None:
    """Names each `nvidia` folder on the module path, without importing any of them."""
    folders = (os.path.abspath(os.path.join(entry, "nvidia")) for entry in sys.path)
    _core.set_wheel_folders([folder for folder in folders if os.path.isdir(folder)])
