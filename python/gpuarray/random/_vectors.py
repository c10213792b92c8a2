"""The distributions of vectors that `Generator` and `RandomState` share."""

from __future__ import annotations

from typing import Literal

import numpy as np

from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.manipulation.shapes import broadcast_shapes
from gpuarray._support.errors import check_choice, warn
from gpuarray._support.types import ArrayLike, DTypeLike

from ._source import Size, Source, host_checker, is_on_host, whole


class Vectors(Source):
    def dirichlet(self, alpha: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Vectors of shares that sum to 1, with means in proportion to the vector `alpha`."""
        weights, shape = self._array(alpha), () if size is None else size
        if weights.ndim != 1:
            error = ValueError if weights.ndim else TypeError
            raise error(f"dirichlet: alpha must be a vector, but has shape {weights.shape}")
        if self._checks_on_device("dirichlet"):
            self._stream.checking_elements().dirichlet(weights, 0, dtype)
        elif is_on_host(alpha):
            host_checker().dirichlet(asanyarray(np.asarray(alpha), device="cpu"), 0, dtype)
        return self._stream.dirichlet(weights, shape, dtype)

    def multinomial(
        self, n: ArrayLike, pvals: ArrayLike, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """How often each outcome comes in `n` trials. The last axis of `pvals` has their chances.

        The last outcome takes whatever probability the others leave.

        >>> rolls = gpuarray.random.default_rng(1).multinomial([10, 20], [1 / 6] * 6)
        >>> rolls.shape, rolls.sum(axis=1).tolist()
        ((2, 6), [10, 20])
        """
        (trials,), p = self._terms(whole(n)), self._array(pvals)
        shape = (
            broadcast_shapes(getattr(trials, "shape", ()), p.shape[:-1]) if size is None else size
        )
        return self._stream.multinomial(trials, p, shape, np.int64 if dtype is None else dtype)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: Literal["warn", "raise", "ignore"] = "warn",
        tol: float = 1e-8,
        *,
        method: Literal["svd", "eigh", "cholesky"] = "svd",
        dtype: DTypeLike = None,
    ) -> Array:
        """Normal vectors with this `mean` and the covariance matrix `cov`.

        `check_valid` is "warn", "raise" or "ignore", for a `cov` that is not symmetric and positive
        semidefinite to within `tol`. `method` is "svd", "eigh" or "cholesky", which factorise it.

        >>> x = gpuarray.random.default_rng(1).multivariate_normal([0, 0], [[2, 1], [1, 1]], 20_000)
        >>> gpuarray.cov(x.T).round(1).tolist()
        [[2.0, 1.0], [1.0, 1.0]]
        """
        name = "multivariate_normal"
        check_choice(name, "check_valid", check_valid, ("warn", "raise", "ignore"))
        check_choice(name, "method", method, ("svd", "eigh", "cholesky"))
        moments, shape = (self._array(mean), self._array(cov)), () if size is None else size
        # Cholesky's method refuses a bad matrix itself.
        tolerance = None if check_valid == "ignore" or method == "cholesky" else tol
        draw = self._stream.multivariate_normal
        while (drawn := draw(moments, method, tolerance, shape, dtype)) is None:
            fault = f"{name}: the covariance is not symmetric positive-semidefinite"
            if check_valid == "raise":
                raise ValueError(fault)
            warn(fault, RuntimeWarning)
            tolerance = None
        return drawn
