"""Special functions, like `scipy.special`. The elementwise ones are ufuncs, and fuse.

They take real numbers. SciPy's own ufuncs of these names come here when given our arrays.

>>> from gpuarray.scipy import special
>>> special.gamma([1, 2, 5]).tolist()
[1.0, 1.0, 24.0]
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpuarray._support.missing import reporter
from gpuarray._support.namespace import publish

from ._softmax import log_softmax, logsumexp, softmax
from ._ufunc import special

__all__ = [
    "beta", "betainc", "betaln", "digamma", "entr", "erf", "erfc", "erfcinv", "erfcx", "erfinv",
    "expit", "gamma", "gammainc", "gammaincc", "gammaln", "i0", "i0e", "i1", "i1e", "j0", "j1",
    "k0", "k1", "log_ndtr", "log_softmax", "logit", "logsumexp", "ndtr", "ndtri", "psi", "softmax",
    "xlog1py", "xlogy", "y0", "y1",
]  # fmt: skip

erf = special("erf", 1, "The error function.")
erfc = special("erfc", 1, "`1 - erf(x)`, without the cancellation.")
erfcx = special("erfcx", 1, "`exp(x**2) * erfc(x)`, which does not underflow.")
erfinv = special("erfinv", 1, "The inverse of `erf`, from -1 to 1.")
erfcinv = special("erfcinv", 1, "The inverse of `erfc`, from 0 to 2.")
ndtr = special("ndtr", 1, "The probability that a standard normal variable is below `x`.")
log_ndtr = special("log_ndtr", 1, "The logarithm of `ndtr`, accurate in both tails.")
ndtri = special("ndtri", 1, "The inverse of `ndtr`.")

expit = special("expit", 1, "The logistic function, `1 / (1 + exp(-x))`.")
logit = special("logit", 1, "`log(x / (1 - x))`, the inverse of `expit`.")
xlogy = special("xlogy", 2, "`x1 * log(x2)`, which is 0 where `x1` is, unless `x2` is NaN.")
xlog1py = special("xlog1py", 2, "`x1 * log1p(x2)`, which is 0 where `x1` is, unless `x2` is NaN.")
entr = special("entr", 1, "`-x * log(x)`, which is 0 at 0 and -inf below.")

gamma = special("gamma", 1, "The gamma function. It is NaN at negative integers.")
gammaln = special("gammaln", 1, "The logarithm of the magnitude of `gamma`.")
digamma = psi = special("digamma", 1, "The derivative of `gammaln`.")
beta = special("beta", 2, "`gamma(x1) * gamma(x2) / gamma(x1 + x2)`, without needless overflow.")
betaln = special("betaln", 2, "The logarithm of the magnitude of `beta`.")
gammainc = special("gammainc", 2, "The regularised lower incomplete gamma function of `(a, x)`.")
gammaincc = special("gammaincc", 2, "`1 - gammainc(a, x)`, without the cancellation.")
betainc = special("betainc", 3, "The regularised incomplete beta function of `(a, b, x)`.")

j0 = special("j0", 1, "The Bessel function of the first kind, of order 0.")
j1 = special("j1", 1, "The Bessel function of the first kind, of order 1.")
y0 = special("y0", 1, "The Bessel function of the second kind, of order 0.")
y1 = special("y1", 1, "The Bessel function of the second kind, of order 1.")
i0 = special("i0", 1, "The modified Bessel function of the first kind, of order 0.")
i1 = special("i1", 1, "The modified Bessel function of the first kind, of order 1.")
i0e = special("i0e", 1, "`exp(-abs(x)) * i0(x)`, which does not overflow.")
i1e = special("i1e", 1, "`exp(-abs(x)) * i1(x)`, which does not overflow.")
k0 = special("k0", 1, "The modified Bessel function of the second kind, of order 0.")
k1 = special("k1", 1, "The modified Bessel function of the second kind, of order 1.")

if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)
    publish(__name__)
