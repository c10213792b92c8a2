"""Solving with factors, and the matrix exponential, like `scipy.linalg`.

Inputs are never overwritten. `check_finite` waits for the device, so pass False in a tight loop.

>>> from gpuarray.scipy.linalg import lu_factor, lu_solve
>>> lu_solve(lu_factor([[1.0, 4.0], [2.0, 4.0]]), [5.0, 6.0]).tolist()
[1.0, 1.0]
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.elementwise.table import isfinite
from gpuarray._support.arguments import operand, operands
from gpuarray._support.errors import check_choice, warn
from gpuarray._support.missing import reporter
from gpuarray._support.types import ArrayLike

__all__ = [
    "LinAlgError", "cho_factor", "cho_solve", "expm", "lu_factor", "lu_solve", "solve_triangular",
]  # fmt: skip

_TURNS: dict[int | str, str] = {0: "N", 1: "T", 2: "C", "N": "N", "T": "T", "C": "C"}


def _check_finite(function: str, is_wanted: bool, *arrays: Array) -> None:
    if is_wanted and not all(isfinite(array).all() for array in arrays):
        raise ValueError(f"{function}: array must not contain infs or NaNs")


def _turn(function: str, trans: int | str) -> str:
    check_choice(function, "trans", trans, tuple(_TURNS))
    return _TURNS[trans]


def _matrices(a: ArrayLike) -> Array:
    """SciPy takes a number for a matrix with one element."""
    a = operand(a)
    return a.reshape(1, 1) if a.ndim < 2 and a.size == 1 else a


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The `x` for which a triangle of `a`, or its transpose or adjoint, times `x` is `b`."""
    a, b = operands(a, b)
    _check_finite("solve_triangular", check_finite, a, b)
    turn = _turn("solve_triangular", trans)
    if turn != "N" and a.ndim >= 2:
        a, lower = (a.conj() if turn == "C" and a.dtype.kind == "c" else a).mT, not lower
    return _core.solve_triangular(a, "L" if lower else "U", bool(unit_diagonal), b)


def lu_factor(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, Array]:
    """L and U in one matrix, and the row with which each was exchanged. A singular one warns."""
    a = operand(a)
    _check_finite("lu_factor", check_finite, a)
    lu, pivots = _core.lu_factor(a)
    if not _core.diagonal(lu, 0, -2, -1).all():
        category = getattr(sys.modules.get("scipy.linalg"), "LinAlgWarning", RuntimeWarning)
        warn("lu_factor: a pivot is exactly zero. Singular matrix.", category)
    return lu, pivots


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves with what `lu_factor` gives. `trans` is 1 for the transpose, and 2 for the adjoint."""
    lu, pivots, b = operands(*lu_and_piv, b)
    _check_finite("lu_solve", check_finite, b)
    return _core.lu_solve(lu, pivots, _turn("lu_solve", trans), b)


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """The Cholesky factor of each matrix and `lower`, for `cho_solve`."""
    a = _matrices(a)
    _check_finite("cho_factor", check_finite, a)
    return _core.cholesky(a, "L" if lower else "U"), lower


def cho_solve(
    c_and_lower: tuple[ArrayLike, bool],
    b: ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves with what `cho_factor` gives."""
    factor, lower = c_and_lower
    factor, b = operands(factor, b)
    _check_finite("cho_solve", check_finite, factor, b)
    return _core.cho_solve(factor, "L" if lower else "U", b)


def expm(A: ArrayLike) -> Array:
    """The exponential of each matrix."""
    return _core.expm(_matrices(A))


if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)
