"""Parts of SciPy, with its names and defaults, on the device. SciPy itself is not needed."""

from . import linalg as linalg

__all__ = ["linalg"]
