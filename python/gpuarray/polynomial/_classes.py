"""NumPy's classes of series, with their work on points moved to the device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.functional.host import to_device, to_host
from gpuarray._support.arguments import operand
from gpuarray._support.host import first_device
from gpuarray._support.types import ArrayLike, Ints

from . import _bases
from ._host import sampler
from .polyutils import getdomain, mapdomain


class _OnDevice:
    """What overrides each of NumPy's classes."""

    _basis: ClassVar[_bases.Basis]

    def __init__(
        self,
        coef: ArrayLike,
        domain: ArrayLike | None = None,
        window: ArrayLike | None = None,
        symbol: str = "x",
    ) -> None:
        parent: Any = super()
        parent.__init__(to_host(coef), to_host(domain), to_host(window), symbol)

    def __call__(self: Any, arg: Any) -> Any:
        if np.isscalar(arg) or _bases.is_series(arg):
            parent: Any = super()
            return parent.__call__(arg)
        x = mapdomain(operand(arg), self.domain, self.window)
        return self._basis.val(x, to_device(self.coef, x.device))

    def __truediv__(self, other: Any) -> Any:
        parent: Any = super()
        return parent.__truediv__(to_host(other))

    def roots(self) -> Any:
        """The zeros, which are found on the host and put on the default device."""
        parent: Any = super()
        return to_device(parent.roots(), None)

    def linspace(self: Any, n: int = 100, domain: ArrayLike | None = None) -> tuple[Array, Array]:
        """`n` points that are evenly spaced across the domain, and the values there."""
        start, stop = self.domain if domain is None else to_host(domain)
        x = to_device(np.linspace(start, stop, n), None)
        return x, self(x)

    @classmethod
    def fit(
        cls: Any,
        x: ArrayLike,
        y: ArrayLike,
        deg: Ints,
        domain: ArrayLike | None = None,
        rcond: float | None = None,
        full: bool = False,
        w: ArrayLike | None = None,
        window: ArrayLike | None = None,
        symbol: str = "x",
    ) -> Any:
        """The series that fits `y` at `x`, once `domain` is mapped to `window`. It waits.

        The domain is by default the range of `x`, and `[]` is the class's own. `deg`, `rcond`,
        `full` and `w` are as for the `fit` function of the basis.
        """
        x = asanyarray(x, device=first_device([x, y, w]))
        if domain is None:
            ends = to_host(getdomain(x))
            domain = ends + np.array([-1, 1], ends.dtype) * (ends[0] == ends[1])
        elif isinstance(domain, list) and not domain:
            domain = cls.domain
        window = cls.window if window is None else window
        found = cls._basis.fit(mapdomain(x, domain, window), y, deg, rcond, full, w)
        series = cls(found[0] if full else found, domain, window, symbol)
        return (series, found[1]) if full else series

    @classmethod
    def fromroots(
        cls, roots: ArrayLike, domain: Any = (), window: ArrayLike | None = None, symbol: str = "x"
    ) -> Any:
        """The series with these roots. A `domain` of None is their range."""
        parent: Any = super()
        domain = [] if isinstance(domain, tuple) and not domain else to_host(domain)
        return parent.fromroots(to_host(roots), domain, to_host(window), symbol)


class Polynomial(_OnDevice, np.polynomial.Polynomial):  # type: ignore[misc]
    """A power series in `x`, once `domain` has been mapped to `window`."""

    _basis = _bases.POWERS


class Chebyshev(_OnDevice, np.polynomial.Chebyshev):  # type: ignore[misc]
    """A Chebyshev series in `x`, once `domain` has been mapped to `window`."""

    _basis = _bases.CHEBYSHEV

    @classmethod
    def interpolate(  # type: ignore[override]
        cls, func: Callable[..., Any], deg: int, domain: Any = None, args: tuple[Any, ...] = ()
    ) -> Any:
        """The series that agrees with `func(x, *args)` at the Chebyshev points of the domain."""
        return super().interpolate(sampler(func, args), deg, to_host(domain))


class Legendre(_OnDevice, np.polynomial.Legendre):  # type: ignore[misc]
    """A Legendre series in `x`, once `domain` has been mapped to `window`."""

    _basis = _bases.LEGENDRE


class Laguerre(_OnDevice, np.polynomial.Laguerre):  # type: ignore[misc]
    """A Laguerre series in `x`, once `domain` has been mapped to `window`."""

    _basis = _bases.LAGUERRE


class Hermite(_OnDevice, np.polynomial.Hermite):  # type: ignore[misc]
    """A physicists' Hermite series in `x`, once `domain` has been mapped to `window`."""

    _basis = _bases.HERMITE


class HermiteE(_OnDevice, np.polynomial.HermiteE):  # type: ignore[misc]
    """A probabilists' Hermite series in `x`, once `domain` has been mapped to `window`."""

    _basis = _bases.HERMITE_E
