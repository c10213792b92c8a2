"""Evaluates and fits series on the device. One three-term recurrence serves every basis."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import result_type
from gpuarray._numpy.elementwise.api import exp, sqrt
from gpuarray._numpy.functional.host import to_host
from gpuarray._numpy.polynomials.fitting import (
    check_rank,
    checked_samples,
    relative_level,
    threshold,
)
from gpuarray._support.arguments import operand, operands, terms, with_rank_at_least
from gpuarray._support.types import ArrayLike, Ints


def is_series(x: object) -> bool:
    """Whether it is an object of one of the six classes, NumPy's or ours."""
    return isinstance(x, np.polynomial.Polynomial.__base__)  # type: ignore[arg-type]


def inexact(a: ArrayLike) -> Array:
    """Floats as they are, and the rest as the device's default float."""
    a = operand(a)
    return asanyarray(a, _core.inferred(result_type(a, 1.0), a.device))


def points_and_terms(x: ArrayLike, c: ArrayLike, tensor: bool) -> tuple[Array, Array]:
    """Both in one dtype. With `tensor`, each term of `c` gains an axis for each of `x`."""
    points, given = terms(x, c)
    device = points.device if isinstance(points, Array) else None
    c = with_rank_at_least(inexact(asanyarray(given, device=device)), 1)
    x = asanyarray(points, _core.inferred(result_type(points, c), c.device), device=c.device)
    return x, c[(..., *[None] * x.ndim)] if tensor else c


@dataclass(frozen=True)
class Basis:
    """The polynomials for which `P[0]` is 1 and `P[k + 1] = (a x + b) P[k] - c P[k - 1]`."""

    module: str
    prefix: str
    title: str
    recurrence: Callable[[int], tuple[float, float, float]]
    """`a`, `b` and `c` for each `k`."""
    density: Callable[[Array], Array] | None = None
    """The weight under which they are orthogonal."""

    def numpys(self, suffix: str) -> Any:
        return getattr(getattr(np.polynomial, self.module), self.prefix + suffix)

    def _raised(self, k: int, x: Array, term: Any) -> Any:
        """`(a x + b) * term`, with no operation that would change nothing."""
        a, b, _ = self.recurrence(k)
        factor = x if a == 1 else a * x
        return (factor + b if b else factor) * term

    def val(self, x: ArrayLike, c: ArrayLike, tensor: bool = True) -> Any:
        """The {title} series `c` at each `x`, by Clenshaw's recurrence.

        Further axes of `c` hold more series. With `tensor` each is taken at every `x`, and without
        it they broadcast with `x`.
        """
        if is_series(x):
            return self.numpys("val")(x, to_host(c), tensor)
        x, c = points_and_terms(x, c, tensor)
        if len(c) == 1:
            return c[0] + 0 * x
        total, earlier = c[-1], None
        for k in reversed(range(len(c) - 1)):
            carried = self.recurrence(k + 1)[2]
            own = c[k] - carried * earlier if carried and earlier is not None else c[k]
            total, earlier = own + self._raised(k, x, total), total
        return total

    def _at_points(self, c: ArrayLike, *coordinates: ArrayLike) -> Any:
        c, first, *rest = operands(c, *coordinates)
        if any(other.shape != first.shape for other in rest):
            shapes = [other.shape for other in (first, *rest)]
            raise ValueError(f"{self.prefix}val{len(shapes)}d: the shapes {shapes} must be equal")
        return functools.reduce(lambda c, x: self.val(x, c, False), rest, self.val(first, c))

    def val2d(self, x: ArrayLike, y: ArrayLike, c: ArrayLike) -> Any:
        """The {title} series of two variables at each point `(x, y)`."""
        return self._at_points(c, x, y)

    def val3d(self, x: ArrayLike, y: ArrayLike, z: ArrayLike, c: ArrayLike) -> Any:
        """The {title} series of three variables at each point `(x, y, z)`."""
        return self._at_points(c, x, y, z)

    def valnd(self, pts: Iterable[ArrayLike], c: ArrayLike) -> Any:
        """The {title} series of several variables, whose coordinates are in `pts`."""
        return self._at_points(c, *pts)

    def grid2d(self, x: ArrayLike, y: ArrayLike, c: ArrayLike) -> Any:
        """The {title} series of two variables at every pair of an `x` and a `y`."""
        x, y, c = terms(x, y, c)
        return self.val(y, self.val(x, c))

    def grid3d(self, x: ArrayLike, y: ArrayLike, z: ArrayLike, c: ArrayLike) -> Any:
        """The {title} series of three variables at every triple of an `x`, a `y` and a `z`."""
        x, y, z, c = terms(x, y, z, c)
        return self.val(z, self.grid2d(x, y, c))

    def _members(self, x: ArrayLike, degree: int) -> list[Array]:
        if operator.index(degree) < 0:
            raise ValueError(f"{self.prefix}vander: the degree cannot be negative: {degree}")
        x = with_rank_at_least(inexact(x), 1)
        members = [x * 0 + 1]
        for k in range(degree):
            member, carried = self._raised(k, x, members[k]), self.recurrence(k)[2]
            members.append(member - carried * members[k - 1] if k and carried else member)
        return members

    def vander(self, x: ArrayLike, deg: int) -> Array:
        """The {title} basis up to the degree `deg` at each `x`, along a new last axis."""
        return _core.moveaxis(_core.stack(self._members(x, deg), 0), 0, -1)

    def _products(self, degrees: Sequence[int], *coordinates: ArrayLike) -> Array:
        if len(degrees) != (count := len(coordinates)):
            raise ValueError(f"{self.prefix}vander{count}d: got {len(degrees)} degrees")
        points = _core.stack(operands(*coordinates), 0)
        table, *rest = map(self.vander, points, degrees)
        for factor in rest:
            product = table[..., None] * factor[..., None, :]
            table = product.reshape(*table.shape[:-1], math.prod(product.shape[-2:]))
        return table

    def vander2d(self, x: ArrayLike, y: ArrayLike, deg: Sequence[int]) -> Array:
        """The products of the {title} bases in `x` and `y`, up to a degree for each."""
        return self._products(deg, x, y)

    def vander3d(self, x: ArrayLike, y: ArrayLike, z: ArrayLike, deg: Sequence[int]) -> Array:
        """The products of the {title} bases in `x`, `y` and `z`, up to a degree for each."""
        return self._products(deg, x, y, z)

    def weight(self, x: ArrayLike) -> Array:
        """At each `x`, the weight under which the {title} polynomials are orthogonal."""
        assert self.density is not None
        return self.density(operand(x))

    def fit(
        self,
        x: ArrayLike,
        y: ArrayLike,
        deg: Ints,
        rcond: float | None = None,
        full: bool = False,
        w: ArrayLike | None = None,
    ) -> Any:
        """The {title} series that fits `y`, or each of its columns, at `x`. It waits.

        `deg` is the highest degree, or a list of those to use. `w` multiplies each residual, and
        singular values below `rcond` times the greatest are dropped. `full` also gives a list of
        the squared residuals, the rank, the singular values and `rcond`; without it a low rank
        gives a `RankWarning`.
        """
        name, wanted = f"{self.prefix}fit", np.asarray(to_host(deg))
        if wanted.ndim > 1 or wanted.dtype.kind not in "iu" or wanted.size == 0:
            raise TypeError(f"{name}: deg must be an integer or a list of some, not {deg!r}")
        if wanted.min() < 0:
            raise ValueError(f"{name}: a degree cannot be negative, but got {deg}")
        degrees = sorted(wanted.tolist()) if wanted.ndim else list(range(int(wanted) + 1))
        x, y, w = checked_samples(name, x, y, w)
        columns = self._members(x, degrees[-1])
        design = _core.stack([columns[degree] for degree in degrees], 0).T
        del columns
        rcond = threshold(x, rcond)
        series, residuals, rank, spectrum = _core.basis_fit(design, y, w, relative_level(rcond))
        if wanted.ndim:
            found, shape = series, (degrees[-1] + 1, *y.shape[1:])
            series = _core.full(shape, 0, found.dtype, "C", found.device)
            series[degrees] = found
        if full:
            return series, [residuals, rank, spectrum, rcond]
        check_rank(name, rank, len(degrees))
        return series


POWERS = Basis("polynomial", "poly", "power", lambda k: (1, 0, 0))
CHEBYSHEV = Basis(
    "chebyshev",
    "cheb",
    "Chebyshev",
    lambda k: (2 if k else 1, 0, 1),
    lambda x: 1.0 / (sqrt(1.0 + x) * sqrt(1.0 - x)),
)
LEGENDRE = Basis(
    "legendre",
    "leg",
    "Legendre",
    lambda k: ((2 * k + 1) / (k + 1), 0, k / (k + 1)),
    lambda x: 0.0 * x + 1.0,
)
LAGUERRE = Basis(
    "laguerre",
    "lag",
    "Laguerre",
    lambda k: (-1 / (k + 1), (2 * k + 1) / (k + 1), k / (k + 1)),
    lambda x: exp(-x),
)
HERMITE = Basis(
    "hermite", "herm", "physicists' Hermite", lambda k: (2, 0, 2 * k), lambda x: exp(-(x * x))
)
HERMITE_E = Basis(
    "hermite_e", "herme", "probabilists' Hermite", lambda k: (1, 0, k), lambda x: exp(-0.5 * x * x)
)
