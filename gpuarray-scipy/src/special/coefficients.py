"""Derives the polynomials of coefficients.rs, which it rewrites. It needs mpmath.

python gpuarray-scipy/src/special/coefficients.py

Each is a Chebyshev series, cut where the rest is under an eighth of the dtype's epsilon.
"""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 60
NODES = 56
HALF = mp.mpf(1) / 2
Function = Callable[[Any], Any]
Polynomial = list[Any]


def plus(p: Polynomial, q: Polynomial, factor: Any = 1) -> Polynomial:
    return [a + factor * b for a, b in zip_longest(p, q, fillvalue=0)]


def times(p: Polynomial, q: Polynomial) -> Polynomial:
    product: Polynomial = []
    for power, coefficient in enumerate(p):
        product = plus(product, [0] * power + q, coefficient)
    return product


def listed(numbers: Polynomial, digits: int = 17) -> str:
    shown = (repr(float(f"{float(number):.{digits}g}")) for number in numbers)
    return "&[" + ", ".join(shown) + "]"


def wrapped(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent=" " * 4, subsequent_indent=" " * 8)


def fit(
    name: str, doc: str, f: Function, low: Any, high: Any, center: Any = None, scale: Any = None
) -> str:
    """Powers of `x - center`. The error is relative to `scale`, or else to the least `|f|`."""
    middle, radius = (mp.mpf(high) + low) / 2, (mp.mpf(high) - low) / 2
    center = mp.nint(middle * 64) / 64 if center is None else center
    angles = [mp.pi * (k + HALF) / NODES for k in range(NODES)]
    values = [f(middle + radius * mp.cos(angle)) for angle in angles]
    series = [mp.fdot(values, [mp.cos(n * t) for t in angles]) * 2 / NODES for n in range(NODES)]
    series[0] /= 2
    scale, variable = scale or min(map(abs, values)), [(center - middle) / radius, 1 / radius]
    lines = [f"/// {doc}", f"pub const {name}: Fit = Fit {{", f"    center: {float(center)},"]
    for field, bits, digits in ("single", 26, 9), ("double", 55, 17):
        count = next(n for n in range(NODES - 4) if mp.norm(series[n:], 1) < scale / 2**bits)
        total: Polynomial = []
        before, basis = variable, [1]
        for coefficient in series[:count]:
            total = plus(total, basis, coefficient)
            before, basis = basis, plus(times([2 * c for c in variable], basis), before, -1)
        lines.append(wrapped(f"{field}: {listed(total[:count], digits)},"))
    return "\n".join([*lines, "};"])


def split(name: str, doc: str, value: Any) -> str:
    high = float(value)
    return f"/// {doc}\npub const {name}: [f64; 2] = [{high}, {float(value - high)}];"


def erfcx(x: Any) -> Any:
    return mp.erfc(x) * mp.exp(x * x)


def erfinv_of_log(w: Any) -> Any:
    """The x for which `w = -log(1 - erf(x)²)`."""
    return mp.findroot(lambda x: mp.log(mp.erfc(x) * (1 + mp.erf(x))) + w, mp.sqrt(w) * 0.9)


def stirling_remainder(x: Any) -> Any:
    return mp.loggamma(x) - (x - HALF) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def elementary() -> Iterator[str]:
    yield split("LN_2", "`log(2)`, as a sum.", mp.log(2))
    yield split("THIRD", "1/3, as a sum.", mp.mpf(1) / 3)
    yield fit(
        "ATANH", "`(atanh(s) - s - s³/3) / s⁵` of `s²`, up to 0.031.",
        lambda z: (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2, 0, 0.031, 0,
    )  # fmt: skip
    yield fit(
        "SINC", "`(sinc(x) - 1) / x²` of `x²`, up to 1/4.",
        lambda z: (mp.sincpi(mp.sqrt(z)) - 1) / z, 0, 0.25, 0,
    )  # fmt: skip


def error_functions() -> Iterator[str]:
    def scaled(u: Any) -> Any:
        x = 4 * u / (1 - u)
        return ((1 + 2 * x) * erfcx(x) - 1) / u

    yield fit("ERFCX", "`((1 + 2x) erfcx(x) - 1) / u` of `u = x / (x + 4)`.", scaled, 0, 1, scale=1)
    yield fit(
        "ERFINV", "`erfinv(y) / y` of `w = -log(1 - y²)`, up to 6.25.",
        lambda w: erfinv_of_log(w) / mp.sqrt(-mp.expm1(-w)), 0, 6.25,
    )  # fmt: skip
    yield fit(
        "ERFINV_TAIL", "`erfinv(y) / sqrt(w)` of `log(w)`, for `w` from 6.25 to 745.",
        lambda v: erfinv_of_log(mp.exp(v)) / mp.exp(v / 2), mp.log(6.25), mp.log(745),
    )  # fmt: skip


def gamma_functions() -> Iterator[str]:
    root, logs = mp.findroot(mp.digamma, 1.5), (mp.log(HALF), mp.log(8))
    yield split("DIGAMMA_ROOT", "The positive zero of `digamma`, as a sum.", root)
    yield fit(
        "RECIPROCAL_GAMMA", "`(1 / gamma(1 + x) - 1) / x`, from -1/2 to 1.",
        lambda x: (mp.rgamma(1 + x) - 1) / x, -0.5, 1, scale=0.5,
    )  # fmt: skip
    yield fit(
        "GAMMALN_SMALL", "`gammaln(1 + x) / x`, up to 1/2.",
        lambda x: mp.loggamma(1 + x) / x, 0, 0.5, scale=1,
    )  # fmt: skip
    yield fit(
        "GAMMALN", "`gammaln(x) / ((x - 1) (x - 2))` of `log(x)`, for `x` from 1/2 to 8.",
        lambda v: mp.loggamma(mp.exp(v)) / (mp.exp(v) - 1) / (mp.exp(v) - 2), *logs,
    )  # fmt: skip
    yield fit(
        "STIRLING", "`x` times the remainder of Stirling's formula, of `1 / x²`, for `x` from 8.",
        lambda z: stirling_remainder(z**-HALF) * z**-HALF, 0, 1 / 64, 0,
    )  # fmt: skip
    yield fit(
        "SCALED_GAMMA", "`gamma(x) exp(x) / x^(x - 1/2)` of `1 / (x + 1)`, for `x` from 1/2.",
        lambda u: mp.sqrt(2 * mp.pi) * mp.exp(stirling_remainder(1 / u - 1)), 0, mp.mpf(2) / 3,
    )  # fmt: skip
    yield fit(
        "DIGAMMA_SMALL", "`digamma(1 + x)`, up to 1/2.",
        lambda x: mp.digamma(1 + x), 0, 0.5, scale=2,
    )  # fmt: skip
    yield fit(
        "DIGAMMA", "`x digamma(x) / (x - root)` of `log(x)`, for `x` from 1/2 to 8.",
        lambda v: mp.exp(v) * mp.digamma(mp.exp(v)) / (mp.exp(v) - root), *logs,
    )  # fmt: skip
    yield fit(
        "DIGAMMA_LARGE", "`x² (log(x) - 1 / 2x - digamma(x))` of `1 / x²`, for `x` from 8.",
        lambda z: (-mp.log(z) / 2 - z**HALF / 2 - mp.digamma(z**-HALF)) / z, 0, 1 / 64, 0, 64,
    )  # fmt: skip


def bessel_functions(n: int) -> Iterator[str]:
    def near(f: Function) -> Function:
        return lambda z: f(mp.sqrt(z)) / mp.sqrt(z) ** n

    def past_first_term(f: Callable[[int, Any], Any]) -> Function:
        return lambda z: (near(lambda x: f(n, x))(z) * 2**n - 1) / z

    def hankel(part: int, u: Any) -> Any:
        x = mp.sqrt(1 / u - 16)
        wave = mp.mpc(mp.besselj(n, x), mp.bessely(n, x)) * mp.expj((2 * n + 1) * mp.pi / 4 - x)
        wave *= mp.sqrt(x / 2)
        return wave.imag * x if part else wave.real

    def regular_y(x: Any) -> Any:
        return mp.bessely(n, x) - 2 / mp.pi * (mp.log(x) * mp.besselj(n, x) - n / x)

    def regular_k(x: Any) -> Any:
        return mp.besselk(n, x) + (-1) ** n * mp.log(x) * mp.besseli(n, x) - n / x

    over, lead = (" / x", "2 / x ") if n else ("", "")
    yield fit(
        f"J{n}", f"`({lead}j{n}(x) - 1) / x²` of `x²`, for `x` up to 4.",
        past_first_term(mp.besselj), 0, 16, scale=1 / 64,
    )  # fmt: skip
    yield fit(
        f"Y{n}", f"`y{n}(x){over}` without its singular terms, of `x²`, for `x` up to 4.",
        near(regular_y), 0, 16, scale=1 / 8,
    )  # fmt: skip
    for part, (name, shown) in enumerate([("P", "P(x)"), ("Q", "x Q(x)")]):
        yield fit(
            f"{name}{n}", f"Hankel's `{shown} / sqrt(π)` of `1 / (x² + 16)`, for `x` from 4.",
            partial(hankel, part), 0, 1 / 32, scale=[0.5, 2][part],
        )  # fmt: skip
    yield fit(
        f"I{n}", f"`({lead}i{n}(x) - 1) / x²` of `x²`, for `x` up to 8.",
        past_first_term(mp.besseli), 0, 64, 0,
    )  # fmt: skip
    yield fit(
        f"I{n}_LARGE", f"`sqrt(x) i{n}e(x)` of `1 / x`, for `x` from 8.",
        lambda u: mp.besseli(n, 1 / u) * mp.exp(-1 / u) / mp.sqrt(u), 0, 1 / 8,
    )  # fmt: skip
    yield fit(
        f"K{n}", f"`k{n}(x){over}` without its singular terms, of `x²`, for `x` up to 1.",
        near(regular_k), 0, 1, 0,
    )  # fmt: skip
    yield fit(
        f"K{n}_LARGE", f"`sqrt(x) exp(x) k{n}(x)` of `1 / (x + 1)`, for `x` from 1.",
        lambda u: mp.hyperu(n + HALF, 2 * n + 1, 2 / u - 2) * (2 / u - 2) ** (n + HALF)
        * mp.sqrt(mp.pi / 2), 0, 0.5,
    )  # fmt: skip


def uniform_expansion(terms: int = 32) -> str:
    """The series of `z / w`, where `w w' = z (1 + g w - (1 - g²) w² / 4)`. See incomplete.rs."""
    w: list[Polynomial] = [[], [mp.mpf(1)]]
    square: list[Polynomial] = [[], [], [mp.mpf(1)]]
    for n in range(2, terms + 2):
        slope = plus([0, *w[n - 1]], times([-HALF / 2, 0, HALF / 2], square[n - 1]))
        square.append(rest := [2 * c / (n + 1) for c in slope])
        for k in range(2, n):
            rest = plus(rest, times(w[k], w[n + 1 - k]), -1)
        w.append([c / 2 for c in rest])
    series: list[Polynomial] = [[mp.mpf(1)]]
    for n in range(1, terms + 1):
        series.append([])
        for k in range(1, n + 1):
            series[n] = plus(series[n], times(w[k + 1], series[n - k]), -1)
    rows = [wrapped(listed(series[n][n % 2 : n + 1 : 2]) + ",") for n in range(1, terms + 1)]
    doc = "/// Temme's coefficients from the first, in `skew²`. Odd ones lack a factor `skew`."
    return "\n".join([doc, f"pub const UNIFORM: [&[f64]; {terms}] = [", *rows, "];"])


HEADER = """\
//! Generated by coefficients.py.

#![allow(clippy::approx_constant, reason = "they are computed")]

use super::real::Fit;"""

if __name__ == "__main__":
    items = [*elementary(), *error_functions(), *gamma_functions()]
    items += [*bessel_functions(0), *bessel_functions(1), uniform_expansion()]
    Path(__file__).with_suffix(".rs").write_text("\n\n".join([HEADER, *items]) + "\n")
