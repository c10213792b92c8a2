"""The distributions of one number that `Generator` and `RandomState` share."""

from __future__ import annotations

from typing import Literal

from gpuarray._core import Array
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike, DTypeLike

from ._source import Size, Source, whole


class Distributions(Source):
    def random(self, size: Size = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
        """Uniform numbers from 0 up to 1, which is left out. They fill `out` if it is given."""
        return self._into(out, "random", size, dtype)

    def standard_normal(
        self, size: Size = None, dtype: DTypeLike = None, out: Array | None = None
    ) -> Array:
        """Normal numbers with mean 0 and standard deviation 1. They fill `out` if it is given."""
        return self._into(out, "normal", size, dtype, 0.0, 1.0)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike = None,
        method: Literal["zig", "inv"] = "zig",
        out: Array | None = None,
    ) -> Array:
        """Exponential numbers with mean 1. They fill `out` if it is given.

        `method` is "zig" or "inv", which here give the same numbers.
        """
        check_choice("standard_exponential", "method", method, ("zig", "inv"))
        return self._into(out, "exponential", size, dtype, 1.0)

    def standard_gamma(
        self, shape: ArrayLike, size: Size = None, dtype: DTypeLike = None, out: Array | None = None
    ) -> Array:
        """Gamma numbers with mean `shape`, and scale 1. They fill `out` if it is given."""
        return self._into(out, "gamma", size, dtype, shape, 1.0)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Uniform numbers from `low` up to `high`, which is left out."""
        return self._reals("uniform", size, dtype, low, high)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Normal numbers with mean `loc` and standard deviation `scale`.

        >>> heights = gpuarray.random.default_rng(1).normal([160, 175], 7, (10_000, 2))
        >>> heights.mean(axis=0).round().tolist()
        [160.0, 175.0]
        """
        return self._reals("normal", size, dtype, loc, scale)

    def lognormal(
        self,
        mean: ArrayLike = 0.0,
        sigma: ArrayLike = 1.0,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Numbers whose logarithms are normal, with this `mean` and standard deviation `sigma`."""
        return self._reals("lognormal", size, dtype, mean, sigma)

    def exponential(
        self, scale: ArrayLike = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Exponential numbers with mean `scale`."""
        return self._reals("exponential", size, dtype, scale)

    def laplace(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Numbers that lie an exponential distance, with mean `scale`, to either side of `loc`."""
        return self._reals("laplace", size, dtype, loc, scale)

    def logistic(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Logistic numbers with mean `loc`, and standard deviation `scale * pi / sqrt(3)`."""
        return self._reals("logistic", size, dtype, loc, scale)

    def gumbel(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Numbers from Gumbel's distribution of maxima, with mode `loc` and this `scale`."""
        return self._reals("gumbel", size, dtype, loc, scale)

    def standard_cauchy(self, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Cauchy numbers, whose quartiles are -1, 0 and 1."""
        return self._reals("standard_cauchy", size, dtype)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Size = None, dtype: DTypeLike = None) -> Array:
        """The lengths of pairs of normal numbers whose standard deviation is `scale`."""
        return self._reals("rayleigh", size, dtype, scale)

    def pareto(self, a: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Numbers from 0 up that exceed x with the probability `(1 + x) ** -a`."""
        return self._reals("pareto", size, dtype, a)

    def power(self, a: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Numbers from 0 to 1 that are below x with the probability `x ** a`."""
        return self._reals("power", size, dtype, a)

    def weibull(self, a: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Weibull numbers with shape `a`: the `a`-th roots of exponential ones."""
        return self._reals("weibull", size, dtype, a)

    def triangular(
        self,
        left: ArrayLike,
        mode: ArrayLike,
        right: ArrayLike,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Numbers whose density rises in a line from `left` to `mode`, and falls to `right`."""
        return self._reals("triangular", size, dtype, left, mode, right)

    def wald(
        self, mean: ArrayLike, scale: ArrayLike, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Inverse Gaussian numbers with this `mean`, and variance `mean ** 3 / scale`."""
        return self._reals("wald", size, dtype, mean, scale)

    def vonmises(
        self, mu: ArrayLike, kappa: ArrayLike, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Angles from the von Mises distribution, with mode `mu` and concentration `kappa`."""
        return self._reals("vonmises", size, dtype, mu, kappa)

    def gamma(
        self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Gamma numbers with mean `shape * scale`."""
        return self._reals("gamma", size, dtype, shape, scale)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Beta numbers, from 0 to 1, with mean `a / (a + b)`.

        >>> round(float(gpuarray.random.default_rng(1).beta(1, 3, 50_000).mean()), 2)
        0.25
        """
        return self._reals("beta", size, dtype, a, b)

    def chisquare(self, df: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Sums of the squares of `df` standard normal numbers."""
        return self._reals("chisquare", size, dtype, df)

    def noncentral_chisquare(
        self, df: ArrayLike, nonc: ArrayLike, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Sums of the squares of `df` normal numbers, the squares of whose means sum to `nonc`."""
        return self._reals("noncentral_chisquare", size, dtype, df, nonc)

    def f(
        self, dfnum: ArrayLike, dfden: ArrayLike, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Ratios of chi-square numbers, each over its degrees of freedom, `dfnum` and `dfden`."""
        return self._reals("f", size, dtype, dfnum, dfden)

    def noncentral_f(
        self,
        dfnum: ArrayLike,
        dfden: ArrayLike,
        nonc: ArrayLike,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """As `f`, with a numerator whose noncentrality is `nonc`."""
        return self._reals("noncentral_f", size, dtype, dfnum, dfden, nonc)

    def standard_t(self, df: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Numbers from Student's distribution with `df` degrees of freedom."""
        return self._reals("standard_t", size, dtype, df)

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Poisson counts with mean `lam`.

        >>> photons = gpuarray.random.default_rng(1).poisson([0, 1e12])
        >>> (photons / 1e12).round(3).tolist(), photons.dtype
        ([0.0, 1.0], dtype('int64'))
        """
        return self._counts("poisson", size, dtype, lam)

    def binomial(
        self, n: ArrayLike, p: ArrayLike, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Counts of the successes in `n` trials that each succeed with the probability `p`.

        >>> gpuarray.random.default_rng(1).binomial(10, [0, 1]).tolist()
        [0, 10]
        """
        return self._counts("binomial", size, dtype, whole(n), p)

    def negative_binomial(
        self, n: ArrayLike, p: ArrayLike, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Counts of the failures before `n` successes that each have the probability `p`."""
        return self._counts("negative_binomial", size, dtype, n, p)

    def hypergeometric(
        self,
        ngood: ArrayLike,
        nbad: ArrayLike,
        nsample: ArrayLike,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Counts of the good items among `nsample` that are taken from `ngood` and `nbad`."""
        return self._counts("hypergeometric", size, dtype, *map(whole, (ngood, nbad, nsample)))

    def geometric(self, p: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Counts of the trials up to and including the first success, whose probability is `p`."""
        return self._counts("geometric", size, dtype, p)

    def logseries(self, p: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Counts k from 1 up, with probabilities in proportion to `p ** k / k`."""
        return self._counts("logseries", size, dtype, p)

    def zipf(self, a: ArrayLike, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Counts k from 1 up, with probabilities in proportion to `k ** -a`."""
        return self._counts("zipf", size, dtype, a)
