"""Series in six bases, like `numpy.polynomial`. Coefficients run from the lowest degree up.

What touches points runs on the device: the `val`, `grid`, `vander`, `weight` and `fit` functions,
and a class's call and `fit`. Work on coefficients alone, such as sums, derivatives, roots and Gauss
rules, is NumPy's own on the host: a function waits for its operands and uploads its results. A
class keeps `coef`, `domain` and `window` on the host, as NumPy's arrays.

>>> x = gpuarray.linspace(0, 4, 9)
>>> parabola = gpuarray.polynomial.Polynomial.fit(x, x * x - 4, 2)
>>> parabola(gpuarray.asarray([3.0, 5.0])).round(9).tolist()
[5.0, 21.0]
>>> nodes, weights = gpuarray.polynomial.legendre.leggauss(2)
>>> (3 * nodes**2 @ weights).round(9).item()
2.0
"""

from __future__ import annotations

from numpy.polynomial import set_default_printstyle

from . import chebyshev, hermite, hermite_e, laguerre, legendre, polynomial, polyutils
from ._classes import Chebyshev, Hermite, HermiteE, Laguerre, Legendre, Polynomial

__all__ = [
    "Chebyshev", "Hermite", "HermiteE", "Laguerre", "Legendre", "Polynomial", "chebyshev",
    "hermite", "hermite_e", "laguerre", "legendre", "polynomial", "polyutils",
    "set_default_printstyle",
]  # fmt: skip
