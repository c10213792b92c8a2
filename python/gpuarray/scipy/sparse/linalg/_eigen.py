"""A few eigenpairs of a Hermitian matrix."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

import gpuarray as xp
from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.errors import check_choice, warn
from gpuarray._support.host import first_device
from gpuarray._support.types import ArrayLike

from ._operators import MatrixOperator, as_operator, for_core


class ArpackError(RuntimeError):
    """`eigsh` has failed. The name is SciPy's, though ARPACK is not used."""


class ArpackNoConvergence(ArpackError):
    """`eigsh` has run out of iterations. The pairs that it did find are attributes."""

    def __init__(self, msg: str, eigenvalues: Array, eigenvectors: Array) -> None:
        super().__init__(msg)
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors


def eigsh(
    A: Any,
    k: int = 6,
    M: None = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: ArrayLike | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: None = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """`k` eigenvalues of a Hermitian `A` in rising order, and their eigenvectors as columns.

    `which` is "LM" or "SM" for the largest or smallest magnitudes, "LA" or "SA" for the greatest or
    least values, or "BE" for both ends. `sigma` needs `OPinv`, the inverse of `A - sigma * I`, and
    `which` then refers to that. Without `v0` or `rng`, every call starts from the same vector.
    """
    check_choice("eigsh", "which", which, ["LM", "SM", "LA", "SA", "BE"])
    if M is not None or Minv is not None or mode != "normal":
        raise NotImplementedError(
            "eigsh: generalised problems, with M or a mode, are not implemented"
        )
    if (sigma is None) != (OPinv is None):
        refusal = ValueError if sigma is None else NotImplementedError
        raise refusal("eigsh: give sigma together with OPinv, which solves with A - sigma * I")
    a, k = as_operator(A, first_device([v0])), operator.index(k)
    device = a._device or first_device([v0])
    if k <= 0 or a.shape[0] != a.shape[1]:
        raise ValueError(f"eigsh: needs a square matrix and k above 0, not {a.shape} and {k}")
    if k >= a.shape[0]:
        if not (isinstance(a, MatrixOperator) and isinstance(a.A, Array)):
            raise TypeError("eigsh: k must be below the order of A; for all pairs use linalg.eigh")
        warn("eigsh: k is not below the order of A, so linalg.eigh is used", RuntimeWarning)
        return tuple(xp.linalg.eigh(a.A)) if return_eigenvectors else xp.linalg.eigvalsh(a.A)
    if maxiter is not None and maxiter <= 0:
        raise ValueError(f"eigsh: maxiter must be at least 1, not {maxiter}")

    a = a if OPinv is None else as_operator(OPinv, device)
    v0 = None if v0 is None else xp.asarray(v0, device=device)
    ncv = None if ncv is None else max(ncv, 0)
    source = rng if hasattr(rng, "integers") else np.random.default_rng(rng or 0)
    seed = int(source.integers(2**62))
    values, vectors = _core.sparse_eigsh(device, for_core(a), k, which, v0, seed, ncv, maxiter, tol)
    if sigma is not None:
        order = xp.argsort(1 / values)
        values, vectors = (sigma + 1 / values)[order], vectors[:, order]
    if values.size < k:
        message = f"eigsh: only {values.size} of {k} pairs converged; raise ncv, maxiter or tol"
        raise ArpackNoConvergence(message, values, vectors)
    return (values, vectors) if return_eigenvectors else values
