"""Each distribution against SciPy's, in its middle and its tails, and at extreme parameters.

Seeds are fixed, and a sound sampler passes each test 999,999 times in a million. A GPU draws enough
to check tails of 1 in 100,000; RANDOM_DRAWS sets the number for any device.
"""

import os
from typing import Any

import numpy as np
import pytest
from scipy import special, stats

import gpuarray as xp

DEVICE = xp.default_device()
COUNT = int(os.environ.get("RANDOM_DRAWS", 4_000_000 if DEVICE.info["is_gpu"] else 10_000))
FLOATS = ["f4", "f8"] if DEVICE.info["has_f64"] else ["f4"]
TAILS = np.logspace(-6, -1.5, 10)
LEVELS = np.concatenate([TAILS, np.linspace(0.05, 0.95, 19), 1 - TAILS[::-1]])
CHANCE = 1e-6

REALS = [
    ("uniform", (-2, 5), stats.uniform(-2, 7)),
    ("normal", (3, 2), stats.norm(3, 2)),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, 0, np.e)),
    ("exponential", (3,), stats.expon(0, 3)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("standard_cauchy", (), stats.cauchy()),
    ("rayleigh", (2,), stats.rayleigh(0, 2)),
    *(("pareto", (a,), stats.lomax(a)) for a in [0.02, 3, 1e12]),
    *(("power", (a,), stats.powerlaw(a)) for a in [0.01, 3, 200]),
    *(("weibull", (a,), stats.weibull_min(a)) for a in [0.02, 1.5, 200]),
    *(("triangular", (-1, m, 3), stats.triang((m + 1) / 4, -1, 4)) for m in [-1, 0, 3]),
    *(("wald", (m, s), stats.invgauss(m / s, 0, s)) for m, s in [(3, 2), (1, 1e3), (1e3, 1)]),
    *(("wald", (m, 1e-3), stats.levy(0, 1e-3)) for m in [1e20, np.inf]),
    ("vonmises", (0, 4), stats.vonmises(4)),
    *(("gamma", (k, 2), stats.gamma(k, 0, 2)) for k in [1e-3, 0.5, 1, 7, 1e5]),
    *(("chisquare", (df,), stats.chi2(df)) for df in [0.01, 3]),
    *(
        ("beta", ab, stats.beta(*ab))
        for ab in [(2, 5), (0.5, 0.5), (0.3, 40), (1e-3, 2e-3), (1e5, 3e5), (1, 1e15)]
    ),
    *(("f", dfs, stats.f(*dfs)) for dfs in [(3, 7), (0.5, 0.2), (0.01, 0.02), (1e4, 1)]),
    ("f", (4, np.inf), stats.chi2(4, 0, 1 / 4)),
    *(("standard_t", (df,), stats.t(df)) for df in [0.05, 1, 5]),
    *(("standard_t", (df,), stats.norm()) for df in [1e30, np.inf]),
    *(
        ("noncentral_chisquare", p, stats.ncx2(*p))
        for p in [(3, 2), (0.1, 0.5), (1, 30), (0.5, 1e5), (200, 1e-3)]
    ),
    ("noncentral_chisquare", (3, 0), stats.chi2(3)),
    *(("noncentral_f", p, stats.ncf(*p)) for p in [(3, 20, 2), (0.4, 1.5, 3), (5, 2, 300)]),
]

COUNTS = [
    *(("poisson", (lam,), stats.poisson(lam)) for lam in [0.01, 1, 15.9, 16, 16.9, 100.5, 1e6]),
    *(
        ("binomial", p, stats.binom(*p))
        for p in [(1, 0.3), (10, 0.5), (31, 0.5), (33, 0.5), (100, 0.83), (999, 0.99), (10**7, 0.4)]
    ),
    *(("binomial", (10**18, lam / 1e18), stats.poisson(lam)) for lam in [3, 20.3, 1e4]),
    *(
        ("hypergeometric", (good, bad, taken), stats.hypergeom(good + bad, good, taken))
        for good, bad, taken in [
            (1, 1, 1), (7, 3, 4), (3, 9, 10), (31, 31, 31), (32, 32, 32), (90, 60, 110),
            (50, 5000, 2000), (3000, 4000, 2500),
        ]
    ),
    *(("hypergeometric", (10**12 // 4, 10**12, n), stats.binom(n, 0.2)) for n in [9, 3000]),
    *(
        ("negative_binomial", p, stats.nbinom(*p))
        for p in [(5, 0.5), (0.02, 0.01), (1e4, 0.999), (3, 1e-9)]
    ),
    *(("geometric", (p,), stats.geom(p)) for p in [0.99, 0.3, 1e-12]),
]  # fmt: skip


def named(cases: list[Any]) -> Any:
    ids = [f"{name}{parameters}" for name, parameters, _ in cases]
    return pytest.mark.parametrize(("name", "parameters", "law"), cases, ids=ids)


def draw(name: str, *parameters: Any, **options: Any) -> Any:
    return getattr(xp.random.default_rng(18), name)(*parameters, size=COUNT, **options).get()


def assert_fits(drawn: Any, edges: Any, cdf: Any) -> None:
    """Tests each share at or below an edge exactly, and the bins between them by Pearson's test."""
    assert not np.isnan(drawn).any()
    n, below = len(drawn), np.searchsorted(np.sort(drawn), edges, "right")
    chances = np.minimum(stats.binom.cdf(below, n, cdf), stats.binom.sf(below - 1, n, cdf))
    assert chances.min() > CHANCE / 4 / len(edges), (edges, below / n, cdf)
    kept = [0]
    below, expected = np.r_[0, below, n], np.r_[0, cdf, 1] * n
    for k, total in enumerate(expected):
        if total - expected[kept[-1]] >= 50 and n - total >= 50:
            kept.append(k)
    if len(kept) > 1:
        bins = np.diff(below[[*kept, -1]]), np.diff(expected[[*kept, -1]])
        assert stats.chisquare(*bins).pvalue > CHANCE / 2, bins


def assert_follows(drawn: Any, law: Any) -> None:
    edges = np.unique(law.ppf(LEVELS))
    if drawn.dtype.kind == "f":
        # Only where rounding to the dtype moves too little probability to be seen.
        info = np.finfo(drawn.dtype)
        edges = edges[(abs(edges) > float(info.tiny) * 1e3) & (abs(edges) < float(info.max) / 1e3)]
        low, high = (law.cdf(edges * (1 + side * 2 * float(info.eps))) for side in (-1, 1))
        edges = edges[abs(high - low) < 0.2 * np.sqrt(low * (1 - low) / len(drawn))]
        drawn = drawn.astype(np.float64)
    assert_fits(drawn, edges, law.cdf(edges))


@pytest.mark.parametrize("dtype", FLOATS)
@named(REALS)
def test_real_numbers(name: str, parameters: tuple[Any, ...], law: Any, dtype: str) -> None:
    drawn = draw(name, *parameters, dtype=dtype)
    assert drawn.dtype == dtype
    assert_follows(drawn, law)


@named(COUNTS)
def test_counts(name: str, parameters: tuple[Any, ...], law: Any) -> None:
    drawn = draw(name, *parameters)
    assert drawn.dtype == np.int64
    assert law.support()[0] <= drawn.min() <= drawn.max() <= law.support()[1]
    assert_follows(drawn, law)


@pytest.mark.parametrize(
    ("name", "parameters", "mean", "variance"),
    [
        ("poisson", (2.0**62,), 2**62, 2**62),
        ("binomial", (2**63 - 1, 0.75), 3 * 2**61, 3 * 2**59),
        ("binomial", (10**15 + 7, 2.0**-10), 10**15 // 2**10, 1e15 * 1023 / 2**20),
        ("hypergeometric", (10**12, 10**12 // 2, 9 * 10**11), 6 * 10**11, 8e10),
    ],
)
def test_huge_counts_are_normal(name: str, parameters: Any, mean: int, variance: float) -> None:
    offsets = draw(name, *parameters) - mean
    assert_follows(offsets / np.sqrt(float(variance)), stats.norm())
    if "f8" in FLOATS:
        assert_follows(offsets % 8, stats.randint(0, 8))


@pytest.mark.parametrize("p", [0.01, 0.6, 1 - 2.0**-14])
def test_logseries(p: float) -> None:
    cdf = np.cumsum(stats.logser.pmf(np.arange(1, 10**6), p))
    places = np.unique(np.searchsorted(cdf, LEVELS))
    assert_fits(draw("logseries", p), places + 1, cdf[places])


@pytest.mark.parametrize("a", [1 + 2.0**-20, 1.0625, 2, 7])
def test_zipf_is_cut_off_where_int64_ends(a: float) -> None:
    edges = np.r_[1:8, 2 ** np.arange(3, 63, 3)]
    whole = special.zeta(a, 1) - special.zeta(a, 2.0**63)
    assert_fits(draw("zipf", a), edges, (special.zeta(a, 1) - special.zeta(a, edges + 1.0)) / whole)


@pytest.mark.parametrize("dtype", FLOATS)
def test_tiny_shapes_put_all_the_weight_on_one_side(dtype: str) -> None:
    tiny = float(np.finfo(dtype).tiny) * 2
    shares = draw("dirichlet", np.array([tiny, 0, 3 * tiny], dtype), dtype=dtype)
    assert (shares.sum(1) == 1).all() and not shares[:, 1].any()
    ratios = draw("f", 3 * tiny, tiny, dtype=dtype)
    assert set(np.unique(ratios)) == {0, np.inf}
    for ones in [draw("beta", tiny, 3 * tiny, dtype=dtype), shares[:, 0], ratios == 0]:
        assert set(np.unique(ones)) == {0, 1}
        assert_follows(ones.astype(int), stats.bernoulli(0.25))


@pytest.mark.parametrize("dtype", FLOATS)
def test_no_finite_parameters_give_nan(dtype: str) -> None:
    rng, info = xp.random.default_rng(18), np.finfo(dtype)
    grid = np.array([info.smallest_subnormal, info.tiny, 1e-10, 1, 1e10, info.max], dtype)
    # A driver that flushes subnormal numbers takes them for 0.
    grid = grid[(xp.asarray(grid) > 0).get()]
    for name, arity in dict(beta=2, noncentral_f=3, standard_t=1, wald=2, weibull=1).items():
        parameters = np.meshgrid(*[grid] * arity, sparse=True)
        drawn = getattr(rng, name)(*parameters, size=(5, *[len(grid)] * arity), dtype=dtype)
        assert not xp.isnan(drawn).any(), name
    most = float(info.max)
    assert_follows(draw("triangular", -most, 0, most, dtype=dtype) / most, stats.triang(0.5, -1, 2))


@pytest.mark.parametrize("alpha", [[2, 5, 1], [0.01, 0.3, 0.02, 4], [1e4, 2e4]])
def test_dirichlet_has_beta_marginals(alpha: list[float]) -> None:
    shares = draw("dirichlet", alpha)
    np.testing.assert_allclose(shares.sum(1), 1, rtol=4 * np.finfo(shares.dtype).eps)
    for column, a in zip(shares.T, alpha, strict=True):
        assert_follows(column, stats.beta(a, sum(alpha) - a))


@pytest.mark.parametrize("n", [7, 2000])
def test_multinomial_has_binomial_marginals(n: int) -> None:
    p = [0.25, 0, 0.125, 0.5, 0.125]
    counts = draw("multinomial", n, p)
    assert (counts.sum(1) == n).all()
    for chosen in [[0], [1], [2], [3], [4], [0, 4], [2, 3]]:
        assert_follows(counts[:, chosen].sum(1), stats.binom(n, np.take(p, chosen).sum()))


def test_multivariate_hypergeometric_has_hypergeometric_marginals() -> None:
    colors = np.array([160, 0, 3, 80, 41])
    counts = draw("multivariate_hypergeometric", colors, 100)
    assert (counts.sum(1) == 100).all() and not counts[:, 1].any()
    for chosen in [[0], [2], [3], [4], [0, 4]]:
        law = stats.hypergeom(colors.sum(), colors[chosen].sum(), 100)
        assert_follows(counts[:, chosen].sum(1), law)


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal_is_normal_in_each_direction(method: str) -> None:
    mean, cov = [1, -2, 0], [[4, 1.5, -1], [1.5, 1, 0], [-1, 0, 2]]
    x = draw("multivariate_normal", mean, cov, method=method)
    for w in np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, -2, 0], [1, 0, 1], [0, 1, 1]]):
        assert_follows(x @ w, stats.norm(w @ mean, np.sqrt(w @ cov @ w)))


def test_elements_follow_their_own_parameters() -> None:
    rng, lam = xp.random.default_rng(18), [0.5, 3000, 12, 40]
    counts = rng.poisson(xp.asarray(lam), (COUNT, 4)).get()
    dice = rng.integers([0, -5], xp.asarray([6, 2**40]), (COUNT, 2)).get()
    for column, each in zip(counts.T, lam, strict=True):
        assert_follows(column, stats.poisson(each))
    assert_follows(dice[:, 0], stats.randint(0, 6))
    assert_follows(dice[:, 1], stats.randint(-5, 2**40))


def test_a_draw_that_needs_several_shares_no_bits_with_the_next() -> None:
    rng = xp.random.default_rng(18)
    drawn = [rng.beta(0.5, 0.5, COUNT), rng.gamma(1.5, size=COUNT), rng.random(COUNT)]
    drawn += [rng.standard_t(0.5, COUNT), rng.normal(size=COUNT), rng.random(COUNT)]
    ranks = [stats.rankdata(each.get()) for each in drawn]
    spreads = [abs(each - COUNT / 2) for each in ranks]
    assert abs(np.corrcoef(ranks + spreads) - np.eye(12)).max() < 5.7 / np.sqrt(COUNT)


@pytest.mark.parametrize(
    ("name", "parameters", "value"),
    [
        ("poisson", (0,), 0),
        ("poisson", (1e-30,), 0),
        ("binomial", (0, 0.5), 0),
        ("binomial", (2**63 - 1, 0), 0),
        ("binomial", (2**63 - 1, 1), 2**63 - 1),
        ("negative_binomial", (1e15, 1), 0),
        ("hypergeometric", (0, 0, 0), 0),
        ("hypergeometric", (0, 99, 40), 0),
        ("hypergeometric", (99, 0, 70), 70),
        ("hypergeometric", (50, 10**12, 10**12 + 50), 50),
        ("geometric", (1,), 1),
        ("geometric", (1e-300,), 2**63 - 1),
        ("logseries", (0,), 1),
        ("zipf", (1e30,), 1),
        ("zipf", (np.inf,), 1),
        ("weibull", (0,), 0),
        ("rayleigh", (0,), 0),
        ("laplace", (2, 0), 2),
        ("logistic", (2, 0), 2),
        ("gumbel", (2, 0), 2),
        ("pareto", (np.inf,), 0),
        ("power", (np.inf,), 1),
        ("wald", (2, np.inf), 2),
        ("beta", (1e38, 1e38), 0.5),
    ],
)
def test_degenerate_parameters(name: str, parameters: tuple[Any, ...], value: float) -> None:
    drawn = getattr(xp.random.default_rng(18), name)(*parameters, size=300)
    assert set(drawn.tolist()) == {value}
