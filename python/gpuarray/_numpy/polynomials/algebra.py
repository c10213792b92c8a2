"""Arithmetic on polynomials, and the class that spells it with operators."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asnumpy
from gpuarray._numpy.creation.ranges import arange
from gpuarray._numpy.functional.host import to_device
from gpuarray._numpy.manipulation.shapes import isscalar
from gpuarray._support.arguments import operands, with_rank_at_least
from gpuarray._support.types import ArrayLike, DTypeLike

__all__ = [
    "poly", "poly1d", "polyadd", "polyder", "polydiv", "polyint", "polymul", "polysub", "polyval",
    "roots",
]  # fmt: skip

PolynomialLike: TypeAlias = Union[ArrayLike, "poly1d"]


def _is_object(p: object) -> bool:
    return isinstance(p, poly1d | np.poly1d)


def _arrays(*values: Any) -> list[Array]:
    """The coefficients of each, on one device."""
    return operands(*(p.coeffs if _is_object(p) else p for p in values))


def _vectors(*values: Any) -> list[Array]:
    return [with_rank_at_least(p, 1) for p in _arrays(*values)]


def _like(coefficients: Array, *given: object) -> Any:
    """A `poly1d` if any of the operands was one."""
    return poly1d(coefficients) if any(map(_is_object, given)) else coefficients


def _zeros(count: int, beside: Array) -> Array:
    return _core.full(count, 0, beside.dtype, "C", beside.device)


def _trimmed(p: Array) -> Array:
    """A view without the leading zeros, or else one zero. It waits."""
    if p.ndim > 1:
        raise ValueError(f"poly1d: the coefficients must be a vector, but have shape {p.shape}")
    if p.size > 0 and p[0] != 0:
        return p
    (places,) = _core.nonzero(p)
    return p[int(places[0]) :] if places.size > 0 else _zeros(1, p)


def poly(seq_of_zeros: ArrayLike) -> Any:
    """The coefficients of the polynomial with these roots, or a matrix's characteristic one.

    The factors are multiplied on the host, so this waits.

    >>> gpuarray.poly([2, 3]).tolist()
    [1.0, -5.0, 6.0]
    """
    (zeros,) = _vectors(seq_of_zeros)
    return to_device(np.poly(asnumpy(zeros)), zeros.device)


def roots(p: PolynomialLike) -> Array:
    """The zeros of a polynomial, which are real if the coefficients and all of them are.

    They are eigenvalues, which are found on the host, so this waits.

    >>> gpuarray.roots([1, -5, 6]).round(9).tolist()
    [3.0, 2.0]
    """
    (p,) = _arrays(p)
    if p.ndim == 0:
        raise TypeError("roots: the coefficients must be a vector, not one number")
    zeros = _core.roots(p)
    if int(_core.count_nonzero(p, None, False)) < 2:
        # NumPy has no matrix then to take the dtype from.
        return _core.full(zeros.shape, 0, _core.inferred("f8", p.device), "C", p.device)
    is_real = p.dtype.kind != "c" and not zeros.imag.any()
    return zeros.real.copy() if is_real else zeros


def polyval(p: PolynomialLike, x: PolynomialLike) -> Any:
    """The polynomial with the coefficients `p`, highest power first, at each `x`.

    If `x` is a `poly1d`, so is the result: their composition.

    >>> gpuarray.polyval([2, 0, 1], gpuarray.arange(3)).tolist()
    [1, 3, 9]
    """
    coefficients, points = _arrays(p, x)
    if coefficients.ndim == 0:
        raise TypeError("polyval: the coefficients must be a vector, not one number")
    if not _is_object(x):
        return _core.polyval(coefficients, points)
    inner = poly1d(points)
    total: Any = 0
    for coefficient in coefficients:
        total = total * inner + coefficient
    return total


def _termwise(combine: Callable[[Array, Array], Array], a1: Any, a2: Any) -> Any:
    both = _vectors(a1, a2)
    length = max(map(len, both))
    padded = (
        p if len(p) == length else _core.concat([_zeros(length - len(p), p), p], 0) for p in both
    )
    return _like(combine(*padded), a1, a2)


def polyadd(a1: PolynomialLike, a2: PolynomialLike) -> Any:
    """The sum of two polynomials. It is a `poly1d` if either is."""
    return _termwise(operator.add, a1, a2)


def polysub(a1: PolynomialLike, a2: PolynomialLike) -> Any:
    """The difference of two polynomials. It is a `poly1d` if either is."""
    return _termwise(operator.sub, a1, a2)


def polymul(a1: PolynomialLike, a2: PolynomialLike) -> Any:
    """The product of two polynomials. It is a `poly1d` if either is.

    >>> gpuarray.polymul([1, 1], [1, -1]).tolist()
    [1, 0, -1]
    """
    first, second = map(_trimmed, _vectors(a1, a2))
    return _like(_core.convolve(first, second, "full"), a1, a2)


def polydiv(u: PolynomialLike, v: PolynomialLike) -> tuple[Any, Any]:
    """The quotient and the remainder of `u` over `v`. It is done on the host, so this waits."""
    dividend, divisor = _vectors(u, v)
    quotient, rest = to_device(np.polydiv(asnumpy(dividend), asnumpy(divisor)), dividend.device)
    return _like(quotient, u, v), _like(rest, u, v)


def _checked_order(name: str, m: int) -> int:
    if int(m) < 0:
        raise ValueError(f"{name}: the order cannot be negative, but got {m}")
    return int(m)


def polyder(p: PolynomialLike, m: int = 1) -> Any:
    """The derivative of order `m`."""
    (terms,) = _arrays(p)
    for _ in range(min(_checked_order("polyder", m), len(terms) + 1)):
        terms = terms[:-1] * arange(len(terms) - 1, 0, -1, device=terms.device)
    return _like(terms, p)


def polyint(p: PolynomialLike, m: int = 1, k: ArrayLike | None = None) -> Any:
    """The integral of order `m`. `k` has the constant of each integration, or one for all."""
    order = _checked_order("polyint", m)
    terms, constants = _arrays(p, 0.0 if k is None else k)
    constants = with_rank_at_least(constants, 1)
    if len(constants) == 1 and order > 1:
        ones = _core.full(order, 1, _core.inferred("f8", terms.device), "C", terms.device)
        constants = constants * ones
    if len(constants) < order:
        raise ValueError(f"polyint: got {len(constants)} constants for {order} integrations")
    for step in range(order):
        powers = arange(len(terms), 0, -1, device=terms.device)
        terms = _core.concat([terms / powers, constants[step : step + 1]], 0)
    return _like(terms, p)


class poly1d:
    """A polynomial, from its coefficients with the highest power first, or with `r` its roots.

    It can be called, indexed by power, and used with `+`, `-`, `*`, `/` and `**`. `variable` is the
    letter that it prints with. Making one waits for the device, to drop leading zeros.

    >>> p = gpuarray.poly1d([1, -1])
    >>> p * p, (p**2)(gpuarray.arange(4)).tolist()
    (poly1d([ 1, -2,  1]), [1, 0, 1, 4])
    """

    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self, c_or_r: PolynomialLike, r: bool = False, variable: str | None = None
    ) -> None:
        (given,) = _vectors(poly(c_or_r) if r and not _is_object(c_or_r) else c_or_r)
        self._coeffs = given if _is_object(c_or_r) else _trimmed(given)
        inherited = c_or_r.variable if isinstance(c_or_r, poly1d | np.poly1d) else "x"
        self._variable: str = inherited if variable is None else variable

    @property
    def coeffs(self) -> Array:
        """The coefficients, highest power first."""
        return self._coeffs

    @coeffs.setter
    def coeffs(self, value: Array) -> None:
        # `p.coeffs *= 2` assigns the array that it has changed.
        if value is not self._coeffs:
            raise AttributeError("poly1d: the coefficients can be changed, but not replaced")

    @property
    def variable(self) -> str:
        """The letter that it prints with."""
        return self._variable

    @property
    def order(self) -> int:
        """The highest power."""
        return len(self._coeffs) - 1

    @property
    def roots(self) -> Array:
        """Where it is zero."""
        return roots(self._coeffs)

    c = coef = coefficients = coeffs
    o = order
    r = roots

    def deriv(self, m: int = 1) -> poly1d:
        """The derivative of order `m`."""
        return poly1d(polyder(self._coeffs, m))

    def integ(self, m: int = 1, k: ArrayLike = 0) -> poly1d:
        """The integral of order `m`, with the constants `k`."""
        return poly1d(polyint(self._coeffs, m, k))

    def get(self) -> np.poly1d:
        """A copy as NumPy's class, on the host."""
        return np.poly1d(asnumpy(self._coeffs), variable=self._variable)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return self._coeffs.__array__(dtype, copy)

    def __repr__(self) -> str:
        return repr(self.get())

    def __str__(self) -> str:
        return str(self.get())

    def __call__(self, val: PolynomialLike) -> Any:
        return polyval(self._coeffs, val)

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self._coeffs)

    def __getitem__(self, power: int) -> Array:
        is_held = 0 <= power <= self.order
        return self._coeffs[self.order - power] if is_held else _zeros(1, self._coeffs)[0]

    def __setitem__(self, power: int, value: ArrayLike) -> None:
        if power < 0:
            raise ValueError(f"poly1d: a power cannot be negative, but got {power}")
        if power > self.order:
            self._coeffs = _core.concat([_zeros(power - self.order, self._coeffs), self._coeffs], 0)
        self._coeffs[self.order - power] = value

    def __eq__(self, other: object) -> bool:
        if not _is_object(other):
            return NotImplemented
        mine, theirs = _arrays(self, other)
        return _core.array_equal(mine, theirs, False)

    def __pos__(self) -> poly1d:
        return self

    def __neg__(self) -> poly1d:
        return poly1d(-self._coeffs)

    def _beside(self, other: PolynomialLike) -> poly1d:
        return poly1d(_arrays(self, other)[1])

    def __add__(self, other: PolynomialLike) -> Any:
        return polyadd(self, self._beside(other))

    __radd__ = __add__

    def __sub__(self, other: PolynomialLike) -> Any:
        return polysub(self, self._beside(other))

    def __rsub__(self, other: PolynomialLike) -> Any:
        return polysub(self._beside(other), self)

    def __mul__(self, other: Any) -> Any:
        return poly1d(self._coeffs * other) if isscalar(other) else polymul(self, other)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        if isscalar(other):
            return poly1d(self._coeffs / other)
        return polydiv(self, self._beside(other))

    def __rtruediv__(self, other: Any) -> Any:
        if isscalar(other):
            return poly1d(other / self._coeffs)
        return polydiv(self._beside(other), self)

    def __pow__(self, exponent: int) -> poly1d:
        if not isscalar(exponent) or int(exponent) != exponent or exponent < 0:
            raise ValueError(f"poly1d: an exponent must be whole and not negative, not {exponent}")
        _, power = _arrays(self, [1])
        for _ in range(exponent):
            power = _core.convolve(self._coeffs, power, "full")
        return poly1d(power)
