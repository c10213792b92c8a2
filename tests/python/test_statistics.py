"""NumPy's signatures for statistics, signals and tensor products. The Rust suite has the values."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import gpuarray

RNG = np.random.default_rng(0)
CUBE = RNG.normal(size=(2, 3, 4)).astype(np.float32)
TABLE = RNG.integers(-9, 10, (3, 5))
GAPPY = np.where(CUBE > 0.5, np.nan, CUBE)

# Each takes the module, and a function that makes one of its arrays.
Call = Callable[[Any, Callable[[Any], Any]], Any]

CALLS: list[Call] = [
    lambda xp, on: xp.median(on(CUBE), axis=(0, 2), keepdims=True),
    lambda xp, on: xp.median(on(TABLE), 0, on(np.zeros(5))),
    lambda xp, on: xp.quantile(on(CUBE), 0.3),
    lambda xp, on: xp.quantile(on(CUBE), np.float64(0.3)),
    lambda xp, on: xp.quantile(on(CUBE), [[0.1], [0.6]], axis=1),
    lambda xp, on: xp.quantile(on(CUBE), on(np.array([0.25, 0.5], "f4"))),
    lambda xp, on: xp.quantile(on(TABLE), [0, 1]),
    lambda xp, on: xp.percentile(on(CUBE), 100, axis=-1),
    lambda xp, on: xp.percentile(on(TABLE), [25, 75], method="nearest"),
    lambda xp, on: xp.ptp(on(TABLE), axis=1),
    lambda xp, on: xp.average(on(CUBE), axis=1, returned=True),
    lambda xp, on: xp.average(on(TABLE), 0, [1, 2, 3], True),
    lambda xp, on: xp.average(on(CUBE), (2, 0), np.arange(8.0).reshape(4, 2), keepdims=True),
    lambda xp, on: xp.nanvar(on(GAPPY), (0, 1), ddof=1),
    lambda xp, on: xp.nanstd(on(GAPPY.astype("f8")), dtype="float32"),
    lambda xp, on: xp.histogram(on(CUBE)),
    lambda xp, on: xp.histogram(on(TABLE), 4, (-2, 6), density=True),
    lambda xp, on: xp.histogram(on(TABLE), [-5, 0, 9], weights=TABLE**2),
    lambda xp, on: xp.cov(on(TABLE), rowvar=False, bias=True),
    lambda xp, on: xp.cov(on(TABLE[0]), TABLE[1], fweights=[1, 2, 1, 0, 3]),
    lambda xp, on: xp.corrcoef(on(TABLE.T), on(TABLE[0] ** 2), rowvar=False, dtype="float32"),
    lambda xp, on: xp.interp(on(CUBE), [-1, 0, 1], [5, 3j, 4], right=9),
    lambda xp, on: xp.interp(on(TABLE), [3, -1, 0.5], [5, 3, 4], period=-5),
    lambda xp, on: xp.convolve(on(TABLE[0]), [1, 2], "same"),
    lambda xp, on: xp.convolve(on(TABLE[0]), 2),
    lambda xp, on: xp.correlate(on(TABLE[0]), [1j, 2]),
    lambda xp, on: xp.einsum("ijk,jl->lik", on(CUBE), TABLE, optimize=True),
    lambda xp, on: xp.einsum(on(CUBE), [..., 30, 1], on(TABLE), [30, 27]),
    lambda xp, on: xp.einsum(on(TABLE), [0, 1], [1], dtype="float64"),
    lambda xp, on: xp.einsum("ij->i", on(TABLE), out=on(np.zeros(3))),
    lambda xp, on: xp.cross(on(TABLE), [1, 2, 3], axisa=0, axisc=0),
    lambda xp, on: xp.kron(on(TABLE), [1, 10]),
    lambda xp, on: xp.round(on(CUBE), 2),
    lambda xp, on: xp.fmod(on(TABLE), -4),
    lambda xp, on: xp.fmax(on(GAPPY), 0),
]

REFUSED: list[Call] = [
    lambda xp, on: xp.quantile(on(CUBE), 2),
    lambda xp, on: xp.percentile(on(CUBE), [50, 101]),
    lambda xp, on: xp.quantile(on(CUBE), 0.5, method="best"),
    lambda xp, on: xp.median(on(CUBE), axis=3),
    lambda xp, on: xp.average(on(TABLE), weights=[1, 2, 3]),
    lambda xp, on: xp.average(on(TABLE), 1, [1, 2, 3]),
    lambda xp, on: xp.average(on(TABLE), 0, [1, 0, -1]),
    lambda xp, on: xp.nanvar(on(CUBE), dtype=int),
    lambda xp, on: xp.histogram(on(CUBE), -1),
    lambda xp, on: xp.histogram(on(CUBE), 2.5),
    lambda xp, on: xp.histogram(on(GAPPY)),
    lambda xp, on: xp.cov(on(TABLE), ddof=0.5),
    lambda xp, on: xp.interp(on(CUBE), [0, 1], [0, 1], period=0),
    lambda xp, on: xp.convolve(on(TABLE), [1]),
    lambda xp, on: xp.einsum("ij", on(CUBE)),
    lambda xp, on: xp.einsum(on(TABLE), [0, 52]),
    lambda xp, on: xp.einsum("ijk->i", on(CUBE), dtype=int),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__code__.co_names[0])
def test_results_are_numpys(call: Call) -> None:
    got, want = call(gpuarray, gpuarray.asarray), call(np, np.asarray)
    for ours, theirs in zip(got, want, strict=True) if type(want) is tuple else [(got, want)]:
        tolerance = 16 * np.finfo(theirs.dtype).eps if theirs.dtype.kind in "fc" else 0
        np.testing.assert_allclose(ours.get(), theirs, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("call", REFUSED, ids=lambda call: call.__code__.co_names[0])
def test_exceptions_are_numpys(call: Call) -> None:
    with pytest.raises((TypeError, ValueError, ZeroDivisionError)) as theirs:
        call(np, np.asarray)
    with pytest.raises(theirs.type):
        call(gpuarray, gpuarray.asarray)


def test_whole_arrays_compare_to_a_bool() -> None:
    gappy = gpuarray.asarray(GAPPY)
    assert gpuarray.allclose(gappy, GAPPY + 1e-4, atol=1e-3, equal_nan=True) is True
    assert gpuarray.allclose(gappy, GAPPY) is False
    assert gpuarray.array_equal(gappy, GAPPY, equal_nan=True) is True
    assert gpuarray.array_equal(gappy, [1, 2]) is False


RULES = ["auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt"]
METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf
    closest_observation interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased"""


@pytest.mark.parametrize("method", METHODS.split())
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_each_method_picks_numpys_ranks_for_every_count(method: str, dtype: str) -> None:
    rng = np.random.default_rng(1)
    # Row r has r + 1 numbers, and many of these shares fall exactly on or between their ranks.
    rows = rng.permuted(np.where(np.tri(21), rng.normal(size=(21, 21)), np.nan), axis=1)
    rows, q = rows.astype(dtype), (np.arange(41) / 40).astype(dtype)
    want, tolerance = np.nanquantile(rows, q, 1, method=method), 16 * np.finfo(dtype).eps
    got = gpuarray.nanquantile(gpuarray.asarray(rows), q, 1, method=method)
    np.testing.assert_allclose(got.get(), want, 0, tolerance, strict=True)
    for count in [1, 2, 10, 21]:
        row = rows[count - 1]
        got = gpuarray.quantile(gpuarray.asarray(row[row == row]), q, method=method)
        np.testing.assert_allclose(got.get(), want[:, count - 1], 0, tolerance, strict=True)


@pytest.mark.filterwarnings("ignore:The number of bins")
@pytest.mark.parametrize("rule", RULES)
def test_each_rule_gives_numpys_bins(rule: Any) -> None:
    rng = np.random.default_rng(2)
    samples = [rng.normal(size=n).astype("f4") for n in (3, 64, 100, 1000)]
    samples += [rng.lognormal(size=(20, 30)), rng.integers(-3, 4, 500), rng.poisson(900, 216)]
    for sample in samples:
        for span in [None, (float(np.median(sample)), float(sample.max() + 3))]:
            got = gpuarray.histogram(gpuarray.asarray(sample), rule, span)
            counts, edges = np.histogram(sample, rule, span)
            np.testing.assert_array_equal(got[0].get(), counts, strict=True)
            np.testing.assert_array_equal(got[1].get(), edges, strict=True)


@pytest.mark.parametrize("shape", [(40, 3), (40, 9), (5, 700), (300, 50)])
def test_unique_rows_of_any_width(shape: tuple[int, int]) -> None:
    rng = np.random.default_rng(3)
    # Rows differ in few places, so late columns decide.
    rows = (rng.random(shape) < 1 / shape[1]) * rng.integers(-2, 3, shape).astype("f4")
    rows = np.concatenate([rows, rows[::3]])
    got = gpuarray.unique(gpuarray.asarray(rows), True, True, True, axis=0)
    for ours, theirs in zip(got, np.unique(rows, True, True, True, axis=0), strict=True):
        np.testing.assert_array_equal(ours.get(), theirs, strict=True)


@pytest.mark.parametrize(
    "call",
    [
        "xp.mean(a[:0])",
        "xp.nanmean(a[:0], 0)",
        "xp.median(a[:0])",
        "xp.nanmedian(a[:0], 0)",
        "xp.nanquantile(a[:0], 0.5)",
        "a.var(0, ddof=2)",
        "xp.nanstd(a, ddof=24)",
        "xp.cov(a[0], ddof=4, dtype='f4')",
    ],
)
def test_too_few_elements_warn_once_at_the_callers_line(call: str) -> None:
    with pytest.warns(RuntimeWarning) as theirs:
        eval(call, {"xp": np, "a": CUBE})
    with warnings.catch_warnings(record=True, action="always") as ours:
        eval(compile(call, "caller", "eval"), {"xp": gpuarray, "a": gpuarray.asarray(CUBE)})
    want = (RuntimeWarning, "caller", str(theirs[0].message).rstrip("."))
    assert [(w.category, w.filename, str(w.message)) for w in ours] == [want]


@pytest.mark.parametrize("name", ["unique_all", "unique_counts", "unique_inverse"])
def test_unique_takes_x_by_name(name: str) -> None:
    assert getattr(gpuarray, name)(x=[3, 1, 3]).values.tolist() == [1, 3]
    assert gpuarray.unique_values(x=[3, 1, 3]).tolist() == [1, 3]


@pytest.mark.parametrize("dtype", ["float32", "int64", "uint8", "complex64"])
@pytest.mark.parametrize("shape", [(3, 40), (2, 3001), (1, 70_001), (2, 1_100_001)])
def test_partitions_put_each_element_on_its_side(dtype, shape):
    rng = np.random.default_rng(0)
    host = (rng.standard_normal(shape) * 1000).astype("int64").astype(dtype)
    if dtype == "float32":
        host[:, ::7] = np.nan
    ordered, length = np.sort(host, axis=1), shape[1]
    for kth in [[length // 3], [0, length // 2, length // 2 + 1, length - 2]]:
        a = gpuarray.asarray(host).T
        indices = gpuarray.argpartition(a, kth[::-1], axis=0).get().T
        assert (np.sort(indices, axis=1) == np.arange(length)).all()
        for got in gpuarray.partition(a, kth, axis=0).get().T, np.take_along_axis(host, indices, 1):
            cuts = sorted({*kth, *(k + 1 for k in kth)})
            parts = [np.sort(part, axis=1) for part in np.split(got, cuts, axis=1)]
            np.testing.assert_array_equal(np.concatenate(parts, axis=1), ordered)


LINES = {
    "rising": lambda n: np.arange(n, dtype="float64"),
    "constant": lambda n: np.full(n, 7, "int16"),
    "two ends": lambda n: np.iinfo("uint64").max * (np.arange(n, dtype="uint64") % 2),
    "zeros and NaNs": lambda n: np.resize([0.0, np.nan, -0.0, -1.0, np.inf], n),
    "periodic": lambda n: np.arange(n, dtype="int32") % 64,
}


@pytest.mark.parametrize("name", LINES)
def test_a_long_partition_keeps_every_element_of_a_regular_line(name):
    host = LINES[name](262_144)
    for k in 0, 100_000, len(host) - 1:
        got = gpuarray.partition(gpuarray.asarray(host), k).get()
        indices = gpuarray.argpartition(gpuarray.asarray(host), k).get()
        bits = f"u{host.itemsize}"
        assert (np.sort(got.view(bits)) == np.sort(host.view(bits))).all()
        assert (np.sort(indices) == np.arange(len(host))).all()
        for line in got, host[indices]:
            parts = [np.sort(part) for part in np.split(line, [k, k + 1])]
            np.testing.assert_array_equal(np.concatenate(parts), np.sort(host))


@pytest.mark.parametrize("index", [np.s_[:], np.s_[:, :-1], np.s_[::-1, :3]])
def test_one_element_anywhere_settles_any_and_all(index):
    for place in None, (0, 0), (300, 1), (-1, 2):
        host = np.zeros((700_000, 5), bool)
        if place:
            host[place] = True
        a = gpuarray.asarray(host)[index]
        assert bool(a.any()) == (place is not None)
        assert bool((~a).all()) == (place is None)
        # The result's store may work in place, and must happen once.
        count = gpuarray.asarray(np.array(1))
        count += gpuarray.logical_not(a.any())
        assert int(count) == 1 + (place is None)
