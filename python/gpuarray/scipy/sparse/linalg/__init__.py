"""Iterative solvers, like `scipy.sparse.linalg`. Each iteration waits once for the device.

>>> from gpuarray.scipy.sparse import diags_array, linalg
>>> a = diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(3, 3))
>>> x, info = linalg.cg(a, [0.0, 0.0, 4.0])
>>> x.round(3).tolist(), info
([1.0, 2.0, 3.0], 0)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpuarray._support.missing import reporter

from ._eigen import ArpackError, ArpackNoConvergence, eigsh
from ._operators import LinearOperator, aslinearoperator
from ._solvers import cg, gmres, lsqr

__all__ = [
    "ArpackError", "ArpackNoConvergence", "LinearOperator", "aslinearoperator", "cg", "eigsh",
    "gmres", "lsqr",
]  # fmt: skip

if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)
