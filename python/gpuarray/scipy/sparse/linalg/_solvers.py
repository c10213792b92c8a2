"""Linear systems and least squares."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import gpuarray as xp
from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import operand_beside
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike

from ._operators import LinearOperator, as_operator, for_core


def _problem(A: Any, b: ArrayLike) -> tuple[LinearOperator, Array]:
    """What is on the host goes to the device of what is not."""
    a = as_operator(A, b.device if isinstance(b, Array) else None)
    return a, xp.atleast_1d(b if isinstance(b, Array) else xp.asarray(b, device=a._device))


def _system(A: Any, b: ArrayLike, x0: Any, M: Any, rtol: float, atol: float) -> tuple[Any, ...]:
    """The first arguments of `sparse_solve`."""
    if atol is None:
        raise ValueError("atol must be a number that is not negative, not None")
    a, b = _problem(A, b)
    m = None if M is None else as_operator(M, b.device)
    if isinstance(x0, str):
        check_choice("solve", "x0", x0, ["Mb"])
        x0 = b if m is None else m.matvec(b)
    x0 = None if x0 is None else operand_beside(x0, b)
    return for_core(a), b, x0, float(rtol), float(atol), None if m is None else for_core(m)


def _limit(maxiter: int | None, b: Any) -> int:
    if maxiter is not None and maxiter < 1:
        raise ValueError(f"maxiter must be at least 1, not {maxiter}")
    return 10 * b.size if maxiter is None else maxiter


def cg(
    A: Any,
    b: ArrayLike,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Array], object] | None = None,
) -> tuple[Array, int]:
    """Solves `A x = b` by conjugate gradients, where `A` is Hermitian and positive definite.

    Gives `x` and 0 once `norm(b - A @ x) <= max(rtol * norm(b), atol)`, and else `x` and `maxiter`.
    `M` is near the inverse of `A`. `callback` gets each iterate.
    """
    a, b, x0, rtol, atol, m = _system(A, b, x0, M, rtol, atol)
    most = _limit(maxiter, b)
    x, is_met = _core.sparse_solve(a, b, x0, rtol, atol, m, None, most, None, callback, None)
    return x, 0 if is_met else most


def gmres(
    A: Any,
    b: ArrayLike,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Any], object] | None = None,
    callback_type: str | None = None,
) -> tuple[Array, int]:
    """Solves `A x = b` by GMRES, in up to `maxiter` cycles of `restart` iterations, 20 by default.

    The result is as for `cg`. With `callback_type` "x" the callback gets the iterate after each
    cycle, and with "pr_norm" the relative preconditioned residual after each iteration. "legacy",
    the default, is as "pr_norm", but with a callback `maxiter` then counts iterations.
    """
    check_choice("gmres", "callback_type", callback_type, [None, "x", "pr_norm", "legacy"])
    a, b, x0, rtol, atol, m = _system(A, b, x0, M, rtol, atol)
    most, restart = _limit(maxiter, b), 20 if restart is None else max(restart, 0)
    steps = most if callback is not None and callback_type in (None, "legacy") else None
    on_residual = None if callback is None else lambda norm: callback(np.float64(norm))
    calls = (callback, None) if callback_type == "x" else (None, on_residual)
    x, is_met = _core.sparse_solve(a, b, x0, rtol, atol, m, restart, steps, most, *calls)
    return x, 0 if is_met else most


def lsqr(
    A: Any,
    b: ArrayLike,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: ArrayLike | None = None,
) -> tuple[Any, ...]:
    """Minimises `norm(A @ x - b)**2 + damp**2 * norm(x - x0)**2`, for `A` of any shape and rank.

    Gives SciPy's `(x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var)`. `show` prints
    a line at the end.
    """
    a, b = _problem(A, b)
    x0 = None if x0 is None else operand_beside(x0, b)
    most = None if iter_lim is None else max(int(iter_lim), 0)
    found = _core.sparse_lsqr(for_core(a), b, damp, atol, btol, conlim, most, bool(calc_var), x0)
    if show:
        print("lsqr: istop = {}, itn = {}, r1norm = {:.3e}, r2norm = {:.3e}".format(*found[1:5]))
    return tuple(found)
