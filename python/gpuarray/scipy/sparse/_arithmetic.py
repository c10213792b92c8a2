"""Operators, products and functions of each element."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Self

import numpy as np

import gpuarray as xp
from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.host import as_operand
from gpuarray._support.types import DTypeLike

from ._arguments import Storage, is_scipys
from ._base import Base, as_sparse, issparse, wrap

_WEAK = (bool, int, float, complex)
# Each gives 0 for 0.
_ZERO_KEEPING = (
    "arcsin", "arcsinh", "arctan", "arctanh", "ceil", "deg2rad", "expm1", "floor", "log1p",
    "rad2deg", "rint", "sign", "sin", "sinh", "sqrt", "tan", "tanh", "trunc",
)  # fmt: skip


def _is_scalar(value: Any) -> bool:
    return type(value) in _WEAK or (isinstance(value, Array) and value.ndim == 0)


def _binary(method: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """An operator whose other operand is first converted, and which declines what cannot be."""

    def call(self: Arithmetic, other: Any) -> Any:
        try:
            converted = self._operand(other)
        except TypeError:
            return NotImplemented
        return method(self, converted)

    return call


def _stretched(storage: Storage, shape: tuple[int, ...]) -> Storage:
    """`storage`, with a single row or column repeated to fill `shape`."""
    for axis, extent in enumerate(shape):
        if storage.shape[axis] != extent:
            firsts = xp.zeros(extent, np.int64, device=storage.data.device)
            storage = _core.sparse_take(storage, firsts, axis)
    return storage


def _unhalved(data: Array) -> Array:
    return data.astype(np.float32) if data.dtype == np.float16 else data


class Arithmetic(Base):
    def _operand(self, value: Any) -> Any:
        """One of our sparse objects, an array on a device, or one of Python's numbers."""
        if issparse(value) or is_scipys(value):
            return as_sparse(value, self.device)
        return value if type(value) in _WEAK else as_operand(value, self.device)

    def _combined(self, name: str, other: Base) -> Any:
        if self.shape != other.shape:
            raise ValueError(f"inconsistent shapes: {self.shape} and {other.shape}")
        return self._like(_core.sparse_combine(self._storage, name, other._storage))

    def _from_dense(self, dense: Array) -> Any:
        result = self._like(_core.sparse_from_dense(xp.atleast_2d(dense)))
        return result.tocsc() if self.format == "csc" else result

    def _mapped(self, function: Callable[[Array], Array]) -> Any:
        canonical = self._canonical()
        return canonical._with_data(_unhalved(function(canonical.data)))

    def _sum(self, name: str, other: Any, is_reflected: bool = False) -> Any:
        if isinstance(other, Arithmetic):
            return other._combined(name, self) if is_reflected else self._combined(name, other)
        if _is_scalar(other):
            if other != 0:
                raise NotImplementedError(f"cannot {name} a sparse array and a nonzero scalar")
            return -self if is_reflected and name == "subtract" else self.copy()
        pair = self.toarray(), xp.broadcast_to(other, self.shape)
        return getattr(xp, name)(*pair[:: -1 if is_reflected else 1])

    def _pairwise(self, name: str, other: Any) -> Any:
        """A comparison or an extreme. If zeros do not give zero, it goes by dense arrays."""
        function = getattr(xp, name)
        if issparse(other):
            if self.shape != other.shape and name in ("equal", "not_equal"):
                return name == "not_equal"
            if self.shape != other.shape or not getattr(np, name)(0, 0):
                return self._combined(name, other)
            return self._from_dense(function(self.toarray(), other.toarray()))
        if not _is_scalar(other):
            return function(self.toarray(), other)
        if function(xp.zeros((), self.dtype, device=self.device), other):
            return self._from_dense(function(self.toarray(), other))
        result = (self.tocsr() if self.format == "coo" else self)._mapped(
            lambda it: function(it, other)
        )
        result.eliminate_zeros()
        return result

    def multiply(self, other: Any) -> Any:
        """The product of each element with a number, or with that of a sparse or dense array.

        The operands broadcast. With a dense array the result is COO.
        """
        other = self._operand(other)
        if _is_scalar(other):
            return self._with_data(_unhalved(self.data * other))
        if other.ndim > 2:
            return self.toarray() * other
        try:
            shape = np.broadcast_shapes(self._stored.shape, other.shape)
        except ValueError:
            raise ValueError(f"inconsistent shapes: {self.shape} and {other.shape}") from None
        own = _stretched(self._storage, shape)
        if issparse(other):
            product = _core.sparse_combine(own, "multiply", _stretched(other._storage, shape))
        else:
            own = _core.sparse_to_format(own, "csr") if self.format == "coo" else own
            data = _unhalved(own.data * _core.sparse_sample(own, other))
            product = _core.sparse_to_format(_core.sparse_with_data(own, data), "coo")
        return wrap(product, self._is_array, self.ndim == other.ndim == 1)

    def maximum(self, other: Any) -> Any:
        """The greater of each pair of elements."""
        return self._pairwise("maximum", self._operand(other))

    def minimum(self, other: Any) -> Any:
        """The lesser of each pair of elements."""
        return self._pairwise("minimum", self._operand(other))

    def _quotient(self, other: Any) -> Any:
        if issparse(other):
            if self.shape != other.shape:
                raise ValueError(f"inconsistent shapes: {self.shape} and {other.shape}")
            return self.toarray() / other.toarray()
        if not _is_scalar(other):
            return self.multiply(1 / other)
        is_real = self.dtype.kind != "c"
        matrix = (
            self.astype(_core.inferred(np.float64, self.device), copy=False) if is_real else self
        )
        return matrix._with_data(matrix.data / other)

    def _product(self, other: Any) -> Any:
        if _is_scalar(other):
            raise ValueError("matmul takes no scalars; use '*'")
        if not issparse(other):
            product = _core.sparse_matmul_dense(self._storage, other)
            return product[0] if self._is_vector else product
        right = _core.sparse_transpose(other._storage) if other._is_vector else other._storage
        product = _core.sparse_matmul(self._storage, right)
        if self._is_vector and other._is_vector:
            return _core.sparse_to_dense(product)[0, 0]
        if other._is_vector and self._is_array:
            return wrap(_core.sparse_to_format(_core.sparse_transpose(product), "coo"), True, True)
        return self._like(product)

    def _reflected_product(self, other: Any) -> Any:
        if isinstance(other, Arithmetic):
            return other._product(self)
        if self._is_vector or _is_scalar(other):
            return self._product(getattr(other, "T", other))
        return _core.sparse_rmatmul_dense(self._storage, other)

    def dot(self, other: Any) -> Any:
        """The matrix product, or the product with a number."""
        return self * other if np.isscalar(other) or _is_scalar(other) else self @ other

    def power(self, n: Any, dtype: DTypeLike = None) -> Any:
        """Each stored element to the power of a number, which must not be 0."""
        n = self._operand(n)
        if not _is_scalar(n) or n == 0:
            raise NotImplementedError(f"a sparse array's power must be a nonzero scalar, not {n}")
        return self._mapped(lambda data: xp.asarray(data, dtype) ** n)

    def conjugate(self, copy: bool = True) -> Self:
        """The complex conjugate."""
        if self.dtype.kind == "c":
            return self._with_data(self.data.conj())  # type: ignore[no-any-return]
        return self.copy() if copy else self

    conj = conjugate

    @property
    def real(self) -> Any:
        """The real parts."""
        return self._with_data(self.data.real)

    @property
    def imag(self) -> Any:
        """The imaginary parts."""
        return self._with_data(self.data.imag)

    def __neg__(self) -> Any:
        if self.dtype == bool:
            raise NotImplementedError("cannot negate a sparse array of booleans; cast it first")
        return self._with_data(-self.data)

    def __abs__(self) -> Any:
        return self._mapped(xp.abs)

    def __round__(self, ndigits: int = 0) -> Any:
        return self._mapped(lambda data: xp.round(data, ndigits))

    def _update(self, update: Callable[[Array, Any], Any], other: Any) -> Any:
        if not (np.isscalar(other) or _is_scalar(other)):
            return NotImplemented
        update(self.data, other)
        return self

    def __imul__(self, other: Any) -> Any:
        return self._update(operator.imul, other)

    def __itruediv__(self, other: Any) -> Any:
        return self._update(operator.itruediv, other)

    __add__ = _binary(lambda a, b: a._sum("add", b))
    __radd__ = _binary(lambda a, b: a._sum("add", b, True))
    __sub__ = _binary(lambda a, b: a._sum("subtract", b))
    __rsub__ = _binary(lambda a, b: a._sum("subtract", b, True))
    __mul__ = _binary(lambda a, b: a._times(b))
    __rmul__ = _binary(lambda a, b: a._reflected_times(b))
    __truediv__ = _binary(_quotient)
    __matmul__ = _binary(_product)
    __rmatmul__ = _binary(_reflected_product)
    __eq__ = _binary(lambda a, b: a._pairwise("equal", b))
    __ne__ = _binary(lambda a, b: a._pairwise("not_equal", b))
    __lt__ = _binary(lambda a, b: a._pairwise("less", b))
    __le__ = _binary(lambda a, b: a._pairwise("less_equal", b))
    __gt__ = _binary(lambda a, b: a._pairwise("greater", b))
    __ge__ = _binary(lambda a, b: a._pairwise("greater_equal", b))

    def _times(self, other: Any) -> Any:
        """What `*` means: for a matrix, the matrix product."""
        return self.multiply(other) if self._is_array or _is_scalar(other) else self._product(other)

    def _reflected_times(self, other: Any) -> Any:
        if isinstance(other, Arithmetic):
            return other._times(self)
        is_elementwise = self._is_array or _is_scalar(other)
        return self.multiply(other) if is_elementwise else self._reflected_product(other)


def _add_function(name: str) -> None:
    def method(self: Arithmetic) -> Any:
        return self._mapped(getattr(xp, name))

    method.__name__, method.__doc__ = name, f"`{name}` of each element."
    setattr(Arithmetic, name, method)


for _name in _ZERO_KEEPING:
    _add_function(_name)
