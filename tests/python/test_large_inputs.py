"""Functions that change their method for many elements, on inputs that take the second one."""

import numpy as np
import pytest

import gpuarray as xp

MANY = 300_007


@pytest.fixture
def rng():
    return np.random.default_rng(0)


LINES = {
    "normal": lambda rng: rng.standard_normal(MANY),
    "sorted": lambda rng: np.arange(MANY, dtype="f4"),
    "ties": lambda rng: rng.integers(3, size=MANY).astype("i2"),
    "one value": lambda rng: np.full(MANY, -2.5),
    "periodic": lambda rng: np.arange(MANY) % (MANY // 4096),
    "a NaN": lambda rng: np.where(np.arange(MANY) == 77, np.nan, rng.random(MANY)),
}


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("shares", [0.5, [0, 0.001, 0.3, 1], np.linspace(0, 1, 30)], ids=np.size)
def test_quantiles_of_a_long_line(rng, line, shares):
    host = LINES[line](rng)
    for method in ["lower", "higher"]:
        got = xp.quantile(xp.asarray(host), shares, method=method)
        np.testing.assert_array_equal(got.get(), np.quantile(host, shares, method=method))


@pytest.mark.parametrize(
    ("dtype", "least"),
    [
        ("i1", -128),
        ("u1", 200),
        ("i4", -20),
        ("i8", -(2**63)),
        ("i8", 2**63 - 56),
        ("u8", 2**63 - 9),
    ],
)
def test_isin_of_many_integers(rng, dtype, least):
    ends = np.iinfo(dtype)
    near = np.array([least + step for step in range(56)], dtype)
    host = rng.choice(np.concatenate([near, np.array([ends.min, 0, ends.max], dtype)]), (2, MANY))
    for members in [near[:40:3], near[20:], near[5:6], np.array([ends.min, ends.max], dtype)]:
        got = xp.isin(xp.asarray(host).T, xp.asarray(members))
        np.testing.assert_array_equal(got.get(), np.isin(host.T, members, kind="sort"))


def test_bytes_divided_by_each_number():
    host = np.arange(256, dtype="u1")
    got = xp.stack([xp.asarray(host) // divisor for divisor in range(256)])
    with np.errstate(divide="ignore"):
        np.testing.assert_array_equal(got.get(), host // host[:, None])


def test_counts_and_extremes_of_many_elements_in_few_bins(rng):
    bins, values = rng.integers(100, size=MANY), rng.integers(-999, 999, size=MANY)
    pixels = values.astype("u1")
    for module in [np, xp]:
        b, v, least = module.asarray(bins), module.asarray(values), module.zeros(101)
        module.minimum.at(least, b, v)
        counts = module.histogram(module.asarray(pixels), bins=7, range=(3, 250.5))[0]
        results = [x.tolist() for x in [module.bincount(b), module.bincount(b, v), least, counts]]
        if module is np:
            expected = results
    assert results == expected


def test_many_indices_that_have_passed_their_check_still_count_from_the_end(rng):
    host, places = rng.random(50), rng.integers(-50, 50, size=2**20)
    a, indices = xp.asarray(host), xp.asarray(places)
    for _ in range(2):
        np.testing.assert_array_equal(a[::-1][indices].get(), host[::-1][places])
    indices[5] = 50
    with pytest.raises(IndexError):
        a[indices]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_large_matrix_times_a_vector(rng, dtype):
    host = rng.integers(-9, 9, size=(1031, 263)).astype(dtype)
    for view in [lambda x: x, lambda x: x.T, lambda x: x[::-1, 3:], lambda x: x[::2].T]:
        a, m = view(xp.asarray(host)), view(host)
        np.testing.assert_array_equal((a @ a[1]).get(), m @ m[1])
        np.testing.assert_array_equal((a[:, 1] @ a).get(), m[:, 1] @ m)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("columns", [2, 7, 8, 11, 63])
def test_a_tall_and_narrow_matrix_times_a_vector(rng, dtype, columns):
    host = rng.integers(-9, 9, size=(140_003 // columns, columns + 1)).astype(dtype)
    a, m = xp.asarray(host)[::-1, 1:], host[::-1, 1:]
    np.testing.assert_array_equal((a @ a[1]).get(), m @ m[1])
    np.testing.assert_array_equal((a[1] @ a.T).get(), m[1] @ m.T)


@pytest.mark.parametrize("columns", [2, 3, 4, 5, 7, 8, 9, 15, 16])
def test_a_stack_of_narrow_products(rng, columns):
    left, right = (rng.integers(-9, 9, size=(40, *it)) / 4 for it in [(7, 11), (11, columns)])
    for order in "CF":
        got = xp.asarray(left) @ xp.asarray(right).copy(order)
        np.testing.assert_array_equal(got.get(), left @ right)
