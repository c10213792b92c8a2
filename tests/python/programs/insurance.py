"""Reserves for unpaid claims by the chain ladder, prices a treaty, and values annuities."""

import io

import numpy as np

PAID = """\
year,1,2,3,4,5,6
2019,1001,1855,2423,2988,3335,3483
2020,1113,2103,2774,3422,3844,
2021,1265,2433,3233,3977,,
2022,1490,2873,3880,,,
2023,1725,3261,,,,
2024,1889,,,,,
"""
table = np.genfromtxt(io.StringIO(PAID), delimiter=",", skip_header=1)
years, paid = table[:, 0].astype(int), table[:, 1:]
known = np.isfinite(paid)
factors = np.nansum(paid[:, 1:], axis=0) / np.sum(paid[:, :-1], axis=0, where=known[:, 1:])
to_ultimate = np.append(np.multiply.accumulate(factors[::-1])[::-1], 1)
latest = np.fliplr(paid).diagonal()
reserves = latest * (to_ultimate[::-1] - 1)
spread = np.nanstd(paid[:, 1:-1] / paid[:, :-2], axis=0, ddof=1)
tail = np.poly1d(np.polyfit(np.arange(1, 6), np.log(factors - 1), 1))
tail_factor = np.prod(1 + np.exp(tail(np.arange(6, 30))))

np.random.seed(3)
claims = np.random.poisson(12, 20_000)
amounts = 10 * (1 + np.random.pareto(3.5, claims.sum()))
ceded = np.piecewise(amounts, [amounts < 20, amounts > 70], [0, 50, lambda x: x - 20])
yearly = np.bincount(np.repeat(np.arange(claims.size), claims), ceded, claims.size)
at_risk = np.quantile(yearly, 0.99, method="inverted_cdf")
layer = 12 * 10**3.5 * (20**-2.5 - 70**-2.5) / 2.5


@np.vectorize
def loading(age, smokes):
    if age < 40:
        return 1.0
    return 1.6 if smokes else 1 + (age - 40) / 200


ages = np.arange(30, 111)
dying = np.minimum(5e-5 * 1.1**ages * loading(ages, np.array([[False], [True]])), 1)
alive = np.insert(np.cumprod(1 - dying, axis=1), 0, 1, axis=1)[:, :-1]
annuities = np.apply_along_axis(lambda row: np.polyval(row[::-1], 1 / 1.03), 1, alive)
roots = np.roots(np.r_[-reserves.sum() * 0.9, np.ediff1d(np.cumsum(reserves))])
yield_rate = np.real_if_close(roots[np.isreal(roots) & (roots.real > 0)]) - 1

RESULTS = [factors, reserves, spread, tail_factor, tail.deriv().coeffs, annuities, yield_rate]
RESULTS += [years[np.argmax(reserves)], np.array2string(reserves, precision=1, separator=", ")]
RESULTS += [bool(abs(yearly.mean() / layer - 1) < 0.05), bool(at_risk > 3 * layer)]
