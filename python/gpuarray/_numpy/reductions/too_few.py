"""NumPy's warnings about too few elements, which are given where the shape alone shows that."""

from __future__ import annotations

from gpuarray._support.errors import warn


def warn_of_no_elements() -> None:
    warn("Mean of empty slice", RuntimeWarning)


def warn_of_no_freedom() -> None:
    warn("Degrees of freedom <= 0 for slice", RuntimeWarning)
