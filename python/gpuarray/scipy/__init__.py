"""Parts of SciPy, with its names and defaults, on the device. SciPy itself is not needed."""

from __future__ import annotations

from . import linalg as linalg
from . import ndimage as ndimage

__all__ = ["linalg", "ndimage"]
