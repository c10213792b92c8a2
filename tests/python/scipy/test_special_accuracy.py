"""Measures each special function against mpmath, and holds it to the bound that the docs state.

SPECIAL_SAMPLES=500 pytest -s tests/python/scipy/test_special_accuracy.py   a long run, with figures
"""

import itertools
import os
import re
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest

import gpuarray as xp
from gpuarray.scipy import special

SAMPLES = int(os.environ.get("SPECIAL_SAMPLES", "16"))
DOCS = (Path(__file__).parents[3] / "docs/scipy/special.md").read_text()
ROWS = re.findall(r"^\| (`.*?`) \| (\d+) \|", DOCS, re.MULTILINE)
BOUNDS = {name: int(ulps) for names, ulps in ROWS for name in re.findall(r"`(\w+)`", names)}


def root(f, slope, start):
    """Newton's method, from a start that is already close."""
    x = mp.mpf(start)
    for _ in range(40):
        x -= (step := f(x) / slope(x))
        if abs(step) <= abs(x) * 1e-30:
            return x
    raise ArithmeticError


def erfcinv(y):
    if y > 0.5:
        return mp.erfinv(1 - y) if y < 1.5 else -erfcinv(2 - y)
    slope = -2 / mp.sqrt(mp.pi)
    return root(lambda x: mp.log(mp.erfc(x) / y), lambda x: slope / erfcx(x), mp.sqrt(-mp.log(y)))


def erfcx(x):
    return mp.erfc(x) * mp.exp(x * x) if x < 1e10 else (1 - 0.5 / x**2) / x / mp.sqrt(mp.pi)


def log_ndtr(x):
    return mp.log(erfcx(-x / mp.sqrt(2)) / 2) - x * x / 2 if x < 0 else mp.log1p(-mp.ncdf(-x))


def fraction(numerators):
    """1 / (1 + d1 / (1 + d2 / ...)), for parameters at which mpmath's own series are too slow."""
    value, c, d, settled = mp.mpf(1), mp.inf, mp.mpf(1), 0
    for numerator in numerators:
        c, d = 1 + numerator / c, 1 / (1 + numerator * d)
        value *= c * d
        settled = settled + 1 if abs(c * d - 1) < 1e-50 else 0
        if settled == 2:
            return value


def gamma_tails(a, x):
    if x < 31:
        return (lower := mp.gammainc(a, 0, x, True)), 1 - lower
    lead, counts = mp.exp(a * mp.log(x) - x - mp.loggamma(a)), itertools.count(1)
    if x < a + 1:
        pairs = ((-(a + n - 1) / (a + 2 * n - 2), n / (a + 2 * n)) for n in counts)
        terms = (each * x / (a + 2 * n + 1) for n, pair in enumerate(pairs) for each in pair)
        return (lower := lead / a * fraction(terms)), 1 - lower
    terms = (-n * (n - a) / (x - a + 2 * n - 1) / (x - a + 2 * n + 1) for n in counts)
    return 1 - (upper := lead / (x - a + 1) * fraction(terms)), upper


def betaln(a, b):
    with mp.extradps(int(mp.log10(abs(a) + abs(b) + 1))):
        return (mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)).real


def beta(a, b):
    sign = mp.fprod((-1) ** mp.floor(x) for x in (a, b, a + b) if x < 0)
    return sign * mp.exp(betaln(a, b))


def betainc(a, b, x):
    if max(a, b) < 30 and x < 0.6:
        return mp.betainc(a, b, 0, x, True)
    if x > (a + 1) / (a + b + 2):
        return 1 - betainc(b, a, 1 - x)
    pairs = (
        (-(a + n) * (a + b + n) / (a + 2 * n), (n + 1) * (b - n - 1) / (a + 2 * n + 2))
        for n in itertools.count()
    )
    terms = (each * x / (a + 2 * n + 1) for n, pair in enumerate(pairs) for each in pair)
    return mp.exp(a * mp.log(x) + b * mp.log1p(-x) - betaln(a, b)) / a * fraction(terms)


def bessel_k(n, x):
    """mpmath's `besselk` is slow at whole orders. The trapezoid rule converges very fast here."""
    if x < 1e-3 or x > 60:
        return mp.besselk(n, x)
    steps = [mp.mpf(k) / 16 for k in range(1, int(16 * mp.acosh(1 + 60 / x)) + 1)]
    return (mp.exp(-x) / 2 + mp.fsum(mp.exp(-x * mp.cosh(t)) * mp.cosh(n * t) for t in steps)) / 16


EXACT = {
    "erf": mp.erf, "erfc": mp.erfc, "erfcx": erfcx, "erfcinv": erfcinv, "ndtr": mp.ncdf,
    "erfinv": lambda y: mp.erfinv(y) if abs(y) < 0.5 else erfcinv(1 - y), "log_ndtr": log_ndtr,
    "ndtri": lambda p: -mp.sqrt(2) * erfcinv(2 * p), "expit": lambda x: 1 / (1 + mp.exp(-x)),
    "logit": lambda p: mp.log(p / (1 - p)), "entr": lambda x: -x * mp.log(x),
    "xlogy": lambda x, y: x * mp.log(y), "xlog1py": lambda x, y: x * mp.log1p(y),
    "gamma": mp.gamma, "gammaln": lambda x: mp.loggamma(x).real,
    "digamma": lambda x: mp.digamma(x) if x > 0 else mp.digamma(1 - x) - mp.pi * mp.cot(mp.pi * x),
    "beta": beta, "betaln": betaln, "betainc": betainc,
    "gammainc": lambda a, x: gamma_tails(a, x)[0],
    "gammaincc": lambda a, x: gamma_tails(a, x)[1], "j0": mp.j0, "j1": mp.j1,
    "y0": lambda x: mp.bessely(0, x), "y1": lambda x: mp.bessely(1, x),
    "i0": lambda x: mp.besseli(0, x), "i1": lambda x: mp.besseli(1, x),
    "i0e": lambda x: mp.besseli(0, x) * mp.exp(-abs(x)),
    "i1e": lambda x: mp.besseli(1, x) * mp.exp(-abs(x)),
    "k0": lambda x: bessel_k(0, x), "k1": lambda x: bessel_k(1, x),
}  # fmt: skip


def envelope(x):
    return mp.sqrt(2 / mp.pi / abs(x)) if abs(x) > 0.5 else 0


# Near these functions' zeros, the error is in units of something larger than the result.
FLOORS = dict.fromkeys(["j0", "j1", "y0", "y1"], envelope) | {
    "gammaln": lambda x: max(1, mp.loggamma(1 - x)) if x < 0 else 0,
    "digamma": lambda x: max(1, mp.log(1 - x)) if x < 0 else 0,
    "betaln": lambda a, b: 1,
}


def samples(name, dtype):
    """Arguments from each of a function's regions, with a row for each operand."""
    rng, info = np.random.default_rng(list(name.encode())), np.finfo(dtype)
    least, most, top = float(info.smallest_subnormal), float(info.max), np.log(float(info.max))

    def even(low, high):
        return rng.uniform(low, high, SAMPLES)

    def logs(low=least, high=most):
        return np.exp(even(np.log(low), np.log(high)))

    def signed(x):
        return x * rng.choice([-1, 1], SAMPLES)

    def around(a, spread):
        return a, abs(a + np.sqrt(a) * even(-spread, spread))

    def near_mean(a, b, spread):
        width = np.sqrt(a * b / (a + b + 1)) / (a + b)
        return a, b, (a / (a + b) + width * even(-spread, spread)) % 1

    tail, below_one = np.sqrt(2 * top), 1 - logs(info.eps, 0.5)
    unit = [even(0, 1), logs(high=1), logs(1e-6, 1), below_one, 0.5 + signed(logs(info.eps, 0.3))]
    line = [even(-2, 2), even(-10, 10), signed(logs(high=1))]
    positive = [even(0, 1), even(0, 5), even(0, 30), logs(high=1)]
    near_whole = np.round(even(-20, 3)) + signed(logs(64 * info.eps, 0.5))
    gammas = [*line, even(-30, 30), signed(even(20, 180 if top > 100 else 40)), near_whole]
    betas = [
        (even(0, 4), even(0, 4)), (logs(0.01, 500), logs(0.01, 500)), (logs(), logs()),
        (logs(0.01, 10), logs(1)), (even(-30, 30), even(-30, 30)), (even(-5, 0), logs(1e-9, 1e9)),
    ]  # fmt: skip
    gamma_points = [
        (even(0, 3), even(0, 3)), (logs(1e-30, 1), logs(1e-3, 30)), (logs(1e-3, 3), logs(high=1)),
        (logs(0.1, 300), logs(0.1, 900)), around(even(1, 40), 5), around(logs(10, 1e8), 3),
        around(logs(10, 1e6), tail),
    ]  # fmt: skip
    beta_points = [
        (even(0, 3), even(0, 3), even(0, 1)), (logs(0.1, 300), logs(0.1, 300), even(0, 1)),
        (logs(1e-20, 9), logs(1e-20, 9), even(0, 1)), (logs(1e-3, 3), logs(0.1, 1e9), logs(high=1)),
        (a := logs(1, 1e6), logs(1e-20, 3), 1 - logs(0.1, 9) / (a + 9)),
        (logs(1e-3, 30), b := logs(1, 1e15), logs(0.1, 50) / (b + 50)),
        near_mean(even(1, 70), even(1, 70), 4), near_mean(logs(10, 1e7), logs(10, 1e7), 3),
        near_mean(logs(10, 1e6), logs(10, 1e6), tail),
    ]  # fmt: skip
    regions = {
        "erf erfc ndtr": [*line, even(-tail, tail)],
        "erfcx log_ndtr": [*line, even(-tail, tail), logs(1) if name == "erfcx" else -logs(1)],
        "erfinv": [signed(x) for x in unit], "erfcinv": [2 * x for x in unit], "ndtri logit": unit,
        "expit i0 i1": [*line, even(-top - 9, top + 9)], "entr": [*unit, logs()],
        "xlogy xlog1py": [(even(-9, 9), y) for y in [*unit, logs()]], "gamma": gammas,
        "gammaln digamma": [*gammas, even(0.4, 3), logs(1), -logs(1, 1e5)], "beta betaln": betas,
        "gammainc gammaincc": gamma_points, "betainc": beta_points,
        "j0 j1 i0e i1e": [*line, even(-50, 50), signed(logs(1))], "y0 y1": [*positive, logs(1)],
        "k0 k1": [*positive, even(0, top + 9)],
    }  # fmt: skip
    (chosen,) = (each for names, each in regions.items() if name in names.split())
    points = np.concatenate([np.atleast_2d(region) for region in chosen], axis=1).astype(dtype)
    # Rounding may have put a point on a pole, or at the end of the domain.
    is_pole = ((points <= 0) & (points % 1 == 0)).any(axis=0)
    return points[:, ~is_pole & (points[-1] != 1) & (points[-1] != 2)]


def ulps(got, want, floor, dtype):
    info = np.finfo(dtype)
    if abs(want) > float(info.max):
        return 0 if got == mp.sign(want) * mp.inf else np.inf
    exponent = mp.frexp(max(abs(want), floor, float(info.tiny)))[1]
    return float(mp.ldexp(abs(got - want), info.nmant + 1 - exponent))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", EXACT)
def test_the_error_is_within_the_documented_bound(name, dtype):
    points = samples(name, dtype)
    results = getattr(special, name)(*map(xp.asarray, points))
    assert results.dtype == dtype
    errors = []
    with mp.workdps(70 if "inc" in name else 40):
        for point, got in zip(points.T.tolist(), results.tolist(), strict=True):
            point = list(map(mp.mpf, point))
            floor = FLOORS[name](*point) if name in FLOORS else 0
            errors.append(ulps(got, EXACT[name](*point), floor, dtype))
    worst = np.argmax(errors)
    print(f"{name} {dtype}: {errors[worst]:.1f} ULP at {points[:, worst].tolist()}")
    assert errors[worst] <= BOUNDS[name]


def test_every_ufunc_has_a_bound():
    ufuncs = [getattr(special, name) for name in special.__all__]
    assert {f.__name__ for f in ufuncs if isinstance(f, xp.ufunc)} == set(BOUNDS) == set(EXACT)
