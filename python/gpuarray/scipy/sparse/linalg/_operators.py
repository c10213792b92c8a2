"""Matrices that are known by their products."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

import gpuarray as xp
from gpuarray._core import Array, Device
from gpuarray._support.arguments import operand_beside
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike

from .._arguments import checked_shape, is_scipys
from .._base import as_sparse, issparse

Product: TypeAlias = Callable[[Array], Any]


def _is_scalar(value: Any) -> bool:
    return np.isscalar(value) or getattr(value, "ndim", None) == 0


class LinearOperator:
    """A matrix that is known by its products with arrays on a device.

    Give it `(shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None)`, where the `r`
    forms multiply by the conjugate transpose. Or derive a class that calls
    `super().__init__(dtype, shape)` and defines `_matvec` or `_matmat`, and perhaps `_rmatvec`,
    `_rmatmat` or `_adjoint`. Operators add, scale and multiply without computing anything.
    """

    shape: tuple[int, ...]
    dtype: Any
    ndim = 2
    # Where its vectors must be, if that is known.
    _device: Device | None = None
    __array_ufunc__ = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not LinearOperator and not _overrides(cls, "_matvec", "_matmat"):
            raise TypeError(f"{cls.__name__} must define _matvec or _matmat")
        return super().__new__(_Functions if cls is LinearOperator else cls)

    def __init__(self, dtype: DTypeLike, shape: Any) -> None:
        self.dtype, self.shape = None if dtype is None else np.dtype(dtype), checked_shape(shape)
        if len(self.shape) != 2:
            raise ValueError(f"an operator has two axes, unlike the shape {self.shape}")

    def _init_dtype(self) -> None:
        if self.dtype is None:
            self.dtype = self.matvec(xp.zeros(self.shape[1], np.int8, device=self._device)).dtype

    def _matvec(self, x: Array) -> Any:
        return self.matmat(x.reshape(x.size, 1))

    def _matmat(self, X: Array) -> Any:
        return xp.hstack([self.matvec(column[:, None]) for column in X.T])

    def _rmatvec(self, x: Array) -> Any:
        if _overrides(type(self), "_adjoint"):
            return self.H.matvec(x)
        if _overrides(type(self), "_rmatmat"):
            return self._rmatmat(x.reshape(x.size, 1))
        raise NotImplementedError("this operator has no rmatvec")

    def _rmatmat(self, X: Array) -> Any:
        if _overrides(type(self), "_adjoint"):
            return self.H.matmat(X)
        return xp.hstack([self.rmatvec(column[:, None]) for column in X.T])

    def _adjoint(self) -> LinearOperator:
        return _derived(
            [self], self.shape[::-1], self.rmatvec, self.matvec, self.rmatmat, self.matmat
        )

    def _transpose(self) -> LinearOperator:
        def conjugated(product: Product) -> Product:
            return lambda x: product(x.conj()).conj()

        products = self.rmatvec, self.matvec, self.rmatmat, self.matmat
        return _derived([self], self.shape[::-1], *map(conjugated, products))

    def _applied(self, product: Product, x: Any, shape: tuple[int, ...], is_vector: bool) -> Array:
        x = x if isinstance(x, Array) else xp.asarray(x, device=self._device)
        fits = x.shape[1:] in ((), (1,)) if is_vector else x.ndim == 2
        if not fits or x.shape[:1] != shape[1:]:
            raise ValueError(f"dimension mismatch: an operator of shape {shape} got {x.shape}")
        return operand_beside(product(x), x).reshape(shape[0], *x.shape[1:])

    def matvec(self, x: ArrayLike) -> Array:
        """The product with a vector or a column."""
        return self._applied(self._matvec, x, self.shape, True)

    def rmatvec(self, x: ArrayLike) -> Array:
        """The conjugate transpose's product with a vector or a column."""
        return self._applied(self._rmatvec, x, self.shape[::-1], True)

    def matmat(self, X: ArrayLike) -> Array:
        """The product with a dense matrix."""
        return self._applied(self._matmat, X, self.shape, False)

    def rmatmat(self, X: ArrayLike) -> Array:
        """The conjugate transpose's product with a dense matrix."""
        return self._applied(self._rmatmat, X, self.shape[::-1], False)

    def adjoint(self) -> LinearOperator:
        """The conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> LinearOperator:
        """The transpose."""
        return self._transpose()

    H = property(adjoint)
    T = property(transpose)

    def dot(self, x: Any) -> Any:
        """The product with a dense array, or the operator for that with a number or an operator."""
        if isinstance(x, LinearOperator):
            if self.shape[1] != x.shape[0]:
                raise ValueError(f"cannot multiply {self} and {x}: their shapes do not fit")
            shape = self.shape[0], x.shape[1]
            return _derived(
                [self, x], shape, lambda v: self @ (x @ v), lambda v: x.H @ (self.H @ v)
            )
        if _is_scalar(x):
            adjoint = x.conjugate()
            return _derived(
                [self, x], self.shape, lambda v: x * (self @ v), lambda v: adjoint * (self.H @ v)
            )
        x = x if isinstance(x, Array) else xp.asarray(x, device=self._device)
        return self.matvec(x) if x.shape[1:] in ((), (1,)) else self.matmat(x)

    def __mul__(self, x: Any) -> Any:
        return self.dot(x)

    def __call__(self, x: Any) -> Any:
        return self @ x

    def __rmul__(self, x: Any) -> Any:
        if _is_scalar(x):
            return self.dot(x)
        return self.T.dot((x if isinstance(x, Array) else xp.asarray(x, device=self._device)).T).T

    def __matmul__(self, x: Any) -> Any:
        return self.dot(_not_scalar(x))

    def __rmatmul__(self, x: Any) -> Any:
        return self.__rmul__(_not_scalar(x))

    def __truediv__(self, x: Any) -> Any:
        return self.dot(1 / x) if _is_scalar(x) else NotImplemented

    def __neg__(self) -> Any:
        return self.dot(-1)

    def __add__(self, x: Any) -> Any:
        if not isinstance(x, LinearOperator):
            return NotImplemented
        if self.shape != x.shape:
            raise ValueError(f"cannot add {self} and {x}: their shapes differ")
        return _derived(
            [self, x], self.shape, lambda v: self @ v + x @ v, lambda v: self.H @ v + x.H @ v
        )

    def __sub__(self, x: Any) -> Any:
        return self + -x if isinstance(x, LinearOperator) else NotImplemented

    def __pow__(self, n: int) -> Any:
        if self.shape[0] != self.shape[1] or operator.index(n) < 0:
            raise ValueError(f"a power needs a square operator and n >= 0, not {self} and {n}")

        def power(a: LinearOperator) -> Product:
            return lambda x: functools.reduce(lambda v, _: a @ v, range(n), x.copy())

        return _derived([self], self.shape, power(self), power(self.H))

    def __repr__(self) -> str:
        return f"<{self.shape[0]}x{self.shape[1]} LinearOperator with dtype={self.dtype}>"


def _overrides(kind: type, *names: str) -> bool:
    return any(getattr(kind, name) is not getattr(LinearOperator, name) for name in names)


def _not_scalar(x: Any) -> Any:
    if _is_scalar(x):
        raise ValueError("matmul takes no scalars; use '*'")
    return x


class _Functions(LinearOperator):
    def __init__(
        self,
        shape: Any,
        matvec: Product | None,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: DTypeLike = None,
        rmatmat: Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        if matvec is None and matmat is None:
            raise TypeError("an operator needs matvec or matmat")
        self._products = matvec, matmat, rmatvec, rmatmat
        self._init_dtype()

    def _matvec(self, x: Array) -> Any:
        return (self._products[0] or super()._matvec)(x)

    def _matmat(self, X: Array) -> Any:
        return (self._products[1] or super()._matmat)(X)

    def _rmatvec(self, x: Array) -> Any:
        if self._products[2:] == (None, None):
            raise NotImplementedError("this operator has no rmatvec")
        return (self._products[2] or super()._rmatvec)(x)

    def _rmatmat(self, X: Array) -> Any:
        return (self._products[3] or super()._rmatmat)(X)


def _derived(
    sources: list[Any],
    shape: Any,
    matvec: Product,
    rmatvec: Product,
    matmat: Product | None = None,
    rmatmat: Product | None = None,
) -> LinearOperator:
    """An operator made of others, and of numbers. Without the last two, the first take matrices."""
    operators = [source for source in sources if isinstance(source, LinearOperator)]
    for source in operators:
        source._init_dtype()
    dtype = np.result_type(*(getattr(source, "dtype", source) for source in sources))
    result = _Functions(shape, matvec, rmatvec, matmat or matvec, dtype, rmatmat or rmatvec)
    result._device = next((it._device for it in operators if it._device is not None), None)
    return result


class MatrixOperator(LinearOperator):
    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.dtype, matrix.shape)
        self.A, self._device = matrix, matrix.device

    def _matmat(self, X: Array) -> Any:
        return self.A @ X

    def _rmatmat(self, X: Array) -> Any:
        return (self.A.T @ X.conj()).conj() if self.dtype.kind == "c" else self.A.T @ X

    def _matvec(self, x: Array) -> Any:
        return self._matmat(x)

    def _rmatvec(self, x: Array) -> Any:
        return self._rmatmat(x)


def as_operator(value: Any, device: DeviceLike) -> LinearOperator:
    """As `aslinearoperator`, where a matrix on the host goes to `device`."""
    if isinstance(value, LinearOperator):
        return value
    if issparse(value) or is_scipys(value):
        return MatrixOperator(as_sparse(value, device))
    if isinstance(value, Array | np.ndarray):
        dense = value if isinstance(value, Array) else xp.asarray(value, device=device)
        return MatrixOperator(xp.atleast_2d(dense))
    if not (hasattr(value, "shape") and hasattr(value, "matvec")):
        raise TypeError(f"a {type(value).__name__} is no matrix, and lacks shape or matvec")
    others = {name: getattr(value, name, None) for name in ("rmatvec", "rmatmat", "dtype")}
    return _Functions(value.shape, value.matvec, **others)


def aslinearoperator(A: Any) -> LinearOperator:
    """The operator for a dense or sparse matrix, or for an object with `shape` and `matvec`."""
    return as_operator(A, None)


def for_core(a: LinearOperator) -> Any:
    """What the binding's solvers take. A sparse matrix's products then never call Python."""
    if isinstance(a, MatrixOperator) and issparse(a.A):
        return a.A._storage
    a._init_dtype()
    return a
