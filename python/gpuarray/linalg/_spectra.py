"""Eigenvalues and singular values, and what is found from them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.matrices import tril
from gpuarray._support.arguments import operand, operands
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike

_UNSET: Any = ...


class EigResult(NamedTuple):
    """What `eig` gives."""

    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    """What `eigh` gives."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """What `svd` gives."""

    U: Array
    S: Array
    Vh: Array


def _half(function: str, letter: str) -> str:
    check_choice(function, "UPLO", letter.upper(), ("L", "U"))
    return letter.upper()


def _whole(a: ArrayLike, hermitian: bool) -> Array:
    """`a`, or the Hermitian matrices with its lower triangles."""
    a = operand(a)
    if not hermitian or a.ndim < 2:
        return a
    if a.shape[-1] != a.shape[-2]:
        raise np.linalg.LinAlgError(f"Hermitian matrices must be square, but got shape {a.shape}")
    return tril(a) + tril(a, -1).conj().mT


def _level(a: Array, level: Any) -> Any:
    """A threshold, as a float or as an array beside `a`."""
    if level is None or isinstance(level, int | float | np.generic):
        return level if level is None else float(level)
    return operands(a, level)[1]


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues and right eigenvectors of each matrix. It runs on the host.

    Both are always complex, as in the Array API and from NumPy 2.5 on.
    """
    return EigResult(*_core.eig(a))


def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues that `eig` gives."""
    return _core.eigvals(a)


def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues and the eigenvectors of Hermitian matrices.

    `UPLO` is the triangle that is read: "L" for the lower, or "U".
    """
    return EighResult(*_core.eigh(a, _half("eigh", UPLO)))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:
    """The eigenvalues that `eigh` gives, from the triangle `UPLO`, "L" or "U"."""
    return _core.eigvalsh(a, _half("eigvalsh", UPLO))


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """`U`, the descending singular values `S` and `Vh`, or without `compute_uv` only `S`.

    `full_matrices` makes `U` and `Vh` square, and `hermitian` reads only the lower triangle.

    >>> gpuarray.linalg.svd([[0.0, 3.0], [4.0, 0.0]]).S.tolist()
    [4.0, 3.0]
    """
    a = _whole(a, hermitian)
    return SVDResult(*_core.svd(a, bool(full_matrices))) if compute_uv else _core.svdvals(a)


def svdvals(x: ArrayLike, /) -> Array:
    """The descending singular values of each matrix."""
    return _core.svdvals(x)


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, Array, Array]:
    """The least-squares solution, its squared residuals, the rank and the singular values.

    Singular values up to `rcond` times the greatest count as 0.

    >>> gpuarray.linalg.lstsq([[0, 1], [1, 1], [2, 1]], [1, 3, 5])[0].round(9).tolist()
    [2.0, 1.0]
    """
    a, b = operands(a, b)
    if rcond is not None and rcond < 0:
        # LAPACK takes this for the unit roundoff.
        is_single = all(x.dtype.char in "fF" for x in (a, b))
        rcond = None if is_single else np.finfo(float).eps / 2
    return _core.lstsq(a, b, _level(a, rcond))


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = _UNSET,
) -> Array:
    """The pseudo-inverse of each matrix, without singular values up to `rcond` times the greatest.

    `rtol` is the same, except that None is the dtype's epsilon times the longer side.
    `hermitian` reads only the lower triangle.
    """
    a = _whole(a, hermitian)
    if a.ndim >= 2 and 0 in a.shape[-2:]:
        # NumPy keeps the dtype here, even if it is an integer.
        return _core.full(a.mT.shape, 0, a.dtype, "C", a.device)
    if rtol is not _UNSET:
        if rcond is not None:
            raise ValueError("pinv: rtol and rcond cannot both be given")
        epsilon = np.finfo(a.dtype if a.dtype.kind in "fc" else float).eps
        rcond = max(a.shape[-2:], default=0) * float(epsilon) if rtol is None else rtol
    return _core.pinv(a, _level(a, rcond))


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """How many singular values of each matrix exceed `tol`, or `rtol` times the greatest.

    `hermitian` reads only the lower triangle.
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: tol and rtol cannot both be given")
    a = _whole(A, hermitian)
    return _core.matrix_rank(a, _level(a, rtol if tol is None else tol), tol is None)
