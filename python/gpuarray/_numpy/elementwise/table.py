"""The ufuncs: one for each row of the core's tables that has names in NumPy or the Array API."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpuarray._stubs.ufuncs import *  # noqa: F403
else:
    from gpuarray._core import ROWS
    from gpuarray._numpy.elementwise.ufunc import ufunc

    __all__ = [name for row in ROWS.values() for name in row.names]
    for row in ROWS.values():
        if row.names:
            globals().update(dict.fromkeys(row.names, ufunc(row, row.names[0])))
