"""Linear systems, determinants and triangular factors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.manipulation.shapes import moveaxis
from gpuarray._support.arguments import operand, operands
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike


class QRResult(NamedTuple):
    """What `qr` gives."""

    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    """What `slogdet` gives."""

    sign: Array
    logabsdet: Array


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The `x` for which `a @ x` is `b`. Only a 1-d `b` is a vector. A singular matrix raises.

    >>> gpuarray.linalg.solve([[2.0, 0.0], [1.0, 1.0]], [4.0, 5.0]).tolist()
    [2.0, 3.0]
    """
    return _core.solve(*operands(a, b))


def inv(a: ArrayLike) -> Array:
    """The inverse of each matrix. A singular one raises `LinAlgError`, which names it."""
    return _core.inv(a)


def det(a: ArrayLike) -> Array:
    """The determinant of each matrix."""
    return _core.det(a)


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The sign of each determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*_core.slogdet(a))


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The triangular factor of each positive definite matrix. Only that triangle is read.

    It is the lower one, unless `upper`.
    """
    return _core.cholesky(a, "U" if upper else "L")


def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    """Orthonormal `Q` and upper triangular `R`, with LAPACK's signs.

    `mode` may also be "complete" for a square `Q`, "r" for `R` alone, or "raw" for LAPACK's form.
    """
    check_choice("qr", "mode", mode, ("reduced", "complete", "r", "raw"))
    if mode == "raw":
        packed, tau = _core.qr_raw(a := operand(a))
        # NumPy transposes a copy that has the input's order.
        return (_core.copy(packed.mT, "C") if a.flags.fnc else packed.mT), tau
    factors = QRResult(*_core.qr(a, mode == "complete"))
    return factors.R if mode == "r" else factors


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse of `a` under `tensordot` over `ind` axes."""
    if ind <= 0:
        raise ValueError(f"tensorinv: ind must be positive, not {ind}")
    return _core.tensorinv(a, ind)


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Iterable[int] | None = None) -> Array:
    """The `x` whose `tensordot` with `a` is `b`, once the `axes` of `a` have been moved last."""
    a, b = operands(a, b)
    moved = () if axes is None else tuple(axes)
    return _core.tensorsolve(moveaxis(a, moved, tuple(range(-len(moved), 0))), b)
