"""Random arrays have NumPy's signatures, shapes, dtypes and errors, though not its stream."""

import inspect
import warnings
from typing import Any

import numpy as np
import pytest

import gpuarray as xp

VALID: dict[str, tuple[Any, ...]] = dict(
    beta=(1, 2), binomial=(5, 0.5), chisquare=(1,), exponential=(1,), f=(1, 2), gamma=(1, 2),
    geometric=(0.5,), gumbel=(0, 1), hypergeometric=(5, 5, 2), integers=(-3, 2), laplace=(0, 1),
    logistic=(0, 1), lognormal=(0, 1), logseries=(0.5,), negative_binomial=(2, 0.5),
    noncentral_chisquare=(1, 1), noncentral_f=(1, 1, 1), normal=(0, 1), pareto=(1,), poisson=(1,),
    power=(1,), random=(), rayleigh=(1,), standard_cauchy=(), standard_exponential=(),
    standard_gamma=(2,), standard_normal=(), standard_t=(1,), triangular=(-0.5, 0.5, 0.75),
    uniform=(-2, 3), vonmises=(0, 1), wald=(1, 1), weibull=(1,), zipf=(2,),
)  # fmt: skip


def outcome(function: Any, *args: Any, **kwargs: Any) -> Any:
    """The exception's type, or the result's shape and kind."""
    try:
        with warnings.catch_warnings(action="error"):
            result = function(*args, **kwargs)
    except Exception as error:
        return type(error)
    result = result if hasattr(result, "dtype") else np.asarray(result)
    return result.shape, result.dtype.kind == "f" or result.dtype


@pytest.mark.parametrize("owner", ["Generator", "RandomState", "BitGenerator", None])
def test_every_name_takes_numpys_parameters(owner: str | None) -> None:
    ours, theirs = (getattr(m.random, owner) if owner else m.random for m in (xp, np))
    names = {name for name in dir(theirs) if name[0] != "_"} if owner else set(theirs.__all__)
    for name in names - {"capsule", "cffi", "ctypes", "lock"}:
        got, want = getattr(ours, name), getattr(theirs, name)
        if inspect.isroutine(want) and name not in ("rand", "randn", "ranf", "sample"):
            got, want = (list(inspect.signature(f).parameters) for f in (got, want))
            assert got[: len(want)] == want, name


@pytest.mark.parametrize("name", VALID)
def test_parameters_broadcast_and_are_checked_as_in_numpy(name: str) -> None:
    ours, theirs = (getattr(m.random.default_rng(0), name) for m in (xp, np))
    valid = VALID[name]
    assert isinstance(ours(*valid), xp.ScalarArray)
    for size in [0, (2, 0), (2, 3), -1]:
        assert outcome(ours, *valid, size=size) == outcome(theirs, *valid, size=size)
    for k, value in enumerate(valid):
        for odd in [-1, 0, 1, 2.5, np.nan, [[value], [value]], [value, -1], [0, 1], [], 1j]:
            given = [*valid[:k], odd, *valid[k + 1 :]]
            # `uniform` takes its bounds in either order.
            want = outcome(theirs, *given)
            assert outcome(ours, *given) == want or (name, want) == ("uniform", ValueError), given
        given = [*valid[:k], [value] * 3, *valid[k + 1 :]]
        assert outcome(ours, *given, size=(3, 2)) is ValueError


@pytest.mark.parametrize("name", [name for name in VALID if VALID[name]])
def test_an_array_draws_what_its_scalar_does(name: str) -> None:
    first, second = (getattr(xp.random.default_rng(3), name) for _ in range(2))
    want = first(*VALID[name], size=40)
    got = second(*(xp.full(40, value) for value in VALID[name]))
    assert got.dtype == want.dtype and got.tolist() == want.tolist()


@pytest.mark.parametrize(
    "name", [n for n in VALID if VALID[n] and n not in ("uniform", "integers")]
)
def test_a_bad_element_on_the_device_gives_nan_or_for_counts_an_error(name: str) -> None:
    draw, (*others, last) = getattr(xp.random.default_rng(0), name), VALID[name]
    gives_counts = draw(*others, last).dtype.kind == "i"
    for bad in [-1] if name == "hypergeometric" else [-1, np.nan]:
        parameter = xp.asarray([last, bad])
        if gives_counts:
            with pytest.raises(ValueError, match=f"{name}: each element of"):
                draw(*others, parameter)
        else:
            assert xp.isnan(draw(*others, parameter)).tolist() == [False, True]


@pytest.mark.parametrize(
    "call",
    [
        "rng.integers(1.5, 4.5)",
        "rng.integers([1.5], 4.5)",
        "rng.integers(3, 3, size=(2, 0))",
        "rng.integers([3], [3])",
        "rng.integers([3], [3], endpoint=True)",
        "rng.integers([-1], [3], dtype='u1')",
        "rng.integers([0], [256], dtype='u1')",
        "rng.integers([0], [256], dtype='u1', endpoint=True)",
        "rng.integers([0, 2**62], 2**64, dtype='u8')",
        "rng.integers(-(2**63), np.uint64([5, 2**63]))",
        "rng.integers(-(2**63), np.uint64([5, 2**63 + 1]))",
        "rng.integers([False], [True], dtype=bool, endpoint=True)",
        "rng.integers(False, 2, 3, bool)",
        "rng.integers([0], 5, dtype='f4')",
        "rng.binomial(np.float32([2.5]), 0.5)",
        "rng.poisson(1e19)",
        "rng.negative_binomial(2**62, 1e-9)",
        "rng.negative_binomial([1, 2**62], 1e-9)",
        "rng.hypergeometric([5, 1], 2, 4)",
        "rng.triangular(1, 1, 1)",
        "rng.multinomial(5, [0.5, 0.7, 0.1])",
        "rng.multinomial(5, [0.5, 0.5, 0.9])",
        "rng.multinomial(5, [0.5, 1.5])",
        "rng.multinomial(5, [np.nan, 0.5])",
        "rng.multinomial(5, [1], (2, 3))",
        "rng.multinomial(5, [])",
        "rng.multinomial(5, 1.0)",
        "rng.multinomial(-1, [1])",
        "rng.multinomial([1, -1], [0.5, 0.5])",
        "rng.multinomial([[5], [6]], [[0.5, 0.5]] * 3)",
        "rng.multinomial([5, 6], [0.5, 0.5], (3, 2))",
        "rng.multinomial([5, 6], [0.5, 0.5], (2, 3))",
        "rng.multinomial(5, [0.5, 0.5], 0)",
        "rng.dirichlet([1, 2], (3, 0))",
        "rng.dirichlet([])",
        "rng.dirichlet(5)",
        "rng.dirichlet([1, -1])",
        "rng.dirichlet([[1, 1]])",
        "rng.multivariate_hypergeometric([], 0)",
        "rng.multivariate_hypergeometric([1, 2], 3, (2, 1), 'count')",
        "rng.multivariate_hypergeometric([1.5], 0)",
        "rng.multivariate_hypergeometric([1, -2], 0)",
        "rng.multivariate_hypergeometric([2**62] * 4, 0)",
        "rng.multivariate_hypergeometric([1, 2], 4)",
        "rng.multivariate_hypergeometric([1, 2], 1.5)",
        "rng.multivariate_hypergeometric([1, 2], 1, method='other')",
        "rng.multivariate_normal([0, 0], [[1, 1], [1, 1]], (3, 0))",
        "rng.multivariate_normal([0, 0], [[1, 1], [1, 1]], method='eigh')",
        "rng.multivariate_normal([0, 0], [[1, 2], [2, 1]])",
        "rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid='raise')",
        "rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid='ignore')",
        "rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid='other')",
        "rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], method='cholesky')",
        "rng.multivariate_normal([0], [[1, 0], [0, 1]])",
        "rng.multivariate_normal([0, 0], [1, 1])",
        "rng.multivariate_normal([0j], [[1]])",
        "rng.permuted(3)",
        "rng.permuted([1, 2], axis=1)",
        "rng.permuted(xp.zeros((0, 3)), axis=1)",
        "rng.permuted([1.0, 2], out=xp.zeros(2, int))",
        "rng.permuted([1, 2], out=xp.zeros(3, int))",
        "rng.choice(2.5)",
        "rng.choice(['a', 'bc'], (2, 3))",
        "rng.permutation(['a', 'bc'])",
        "rng.shuffle(xp.asarray(3))",
        "rng.shuffle((1, 2))",
        "rng.standard_exponential(3, 'f4', 'inv')",
        "rng.bit_generator.random_raw(3)",
        "old.hypergeometric(5, 5, 0)",
        "old.randint([1, 5], 9, (3, 2), 'i2')",
        "old.random_integers(3)",
        "old.tomaxint((2, 1))",
        "old.rand(2, 3)",
        "old.seed(-1)",
        "old.seed(1.5)",
        "xp.random.ranf(2)",
    ],
)
def test_shapes_dtypes_and_errors_are_numpys(call: str) -> None:
    def run(module: Any) -> Any:
        rng, old = module.random.default_rng(0), module.random.RandomState(0)
        return outcome(eval, call, dict(np=np, xp=module, rng=rng, old=old))

    assert run(xp) == run(np)


def test_draws_fuse_and_wait_only_to_check_the_arrays_behind_counts() -> None:
    rng, ones = xp.random.default_rng(0), xp.ones(50)
    xp.eval(ones)
    before = ones.device.stats()
    xp.eval(rng.beta(ones, 2) + rng.poisson(30, 50))
    after = ones.device.stats()
    assert [after[key] - before[key] for key in ("launches", "bytes_downloaded")] == [1, 0]
    rng.poisson(ones)
    assert ones.device.stats()["bytes_downloaded"] == after["bytes_downloaded"] + 1


def test_the_older_interface_checks_arrays_on_the_device_except_in_normal() -> None:
    old, scale = xp.random.RandomState(0), xp.asarray([1.0, -1.0])
    for draw in [old.exponential, old.standard_gamma, old.dirichlet, xp.random.rayleigh]:
        with pytest.raises(ValueError, match="each element of"):
            draw(scale)
    assert old.weibull(abs(scale)).tolist() == xp.random.default_rng(0).weibull(1, 2).tolist()
    assert xp.isnan(xp.random.normal(0, scale)).tolist() == [False, True]


def test_counts_take_other_dtypes_and_saturate() -> None:
    rng = xp.random.default_rng(0)
    assert rng.binomial([3, 300], 1, dtype="i1").tolist() == [3, 127]
    assert rng.multinomial(300, [1, 0], dtype="u1").tolist() == [255, 0]
    assert rng.poisson(0, 2, "f4").dtype == "f4"
    with pytest.raises(TypeError, match="poisson: cannot draw bool"):
        rng.poisson(1, 2, bool)


def test_multinomial_gives_the_last_outcome_the_rest() -> None:
    rng = xp.random.default_rng(0)
    assert rng.multinomial(9, [0, 0, 0]).tolist() == [0, 0, 9]
    assert 50 < rng.multinomial(10**18, [1, 1e-16])[1] < 150
    resampled = rng.multinomial(300, xp.full(300, 1 / 300))
    assert resampled.sum() == 300 and resampled.max() < 12


def test_shapes_dtypes_and_out() -> None:
    rng, out = xp.random.default_rng(0), xp.zeros((2, 3), "f4")
    assert rng.normal([[0], [100]], xp.ones(3)).round(-2).tolist() == [[0] * 3, [100] * 3]
    assert rng.random(dtype="f4", out=out) is out and out.all()
    assert set(rng.integers(254, 255, 50, "u1", endpoint=True).tolist()) == {254, 255}
    with pytest.raises(ValueError):
        rng.integers(3, 3)
    with pytest.raises(ValueError):
        rng.normal(0, -1)


def test_seeds_repeat_and_children_differ() -> None:
    def first(seed: Any) -> float:
        return float(xp.random.default_rng(seed).random())

    seeds = [0, 1, 2**70, [1, 2], np.random.SeedSequence(5)]
    assert [first(seed) for seed in seeds] == [first(seed) for seed in seeds]
    others = [None, None, *xp.random.default_rng(0).spawn(2)]
    assert len({first(seed) for seed in seeds + others}) == 9
    with pytest.raises(ValueError):
        first(-1)


def test_permutations_keep_whole_slices() -> None:
    rng, a = xp.random.default_rng(0), xp.arange(40).reshape(2, 20)
    assert sorted(rng.permutation(20).tolist()) == list(range(20))
    mixed = rng.permutation(a, axis=1)
    assert (mixed != a).any() and (mixed[1] - mixed[0] == 20).all()
    assert xp.sort(mixed).tolist() == a.tolist()


def test_permuted_orders_each_line_apart() -> None:
    rng, a = xp.random.default_rng(0), xp.arange(120).reshape(2, 20, 3)
    mixed = rng.permuted(a, axis=-2)
    assert xp.sort(mixed, 1).tolist() == a.tolist()
    assert len({tuple(line) for line in mixed.argsort(1).mT.reshape(6, 20).tolist()}) == 6
    assert rng.permuted(a, out=a) is a
    assert a[0].max() >= 60 and sorted(a.ravel().tolist()) == list(range(120))


def test_lists_strings_and_bytes_stay_on_the_host() -> None:
    rng, cards, rows = xp.random.default_rng(0), list("abcdefghij"), np.arange(40).reshape(2, 20)
    rng.shuffle(cards)
    rng.shuffle(rows, 1)
    assert cards != sorted(cards) == list("abcdefghij")
    assert (rows[1] - rows[0] == 20).all() and rows[0].tolist() != sorted(rows[0]) == [*range(20)]
    assert rng.choice(["heads", "tails"], p=[0, 1]) == "tails"
    assert [len(rng.bytes(n)) for n in (0, 1, 9)] == [0, 1, 9]
    assert len(set(rng.bytes(8000))) == 256


def test_choice_and_shuffle() -> None:
    rng, a = xp.random.default_rng(0), xp.arange(40).reshape(2, 20)
    assert sorted(rng.choice(4, 2, replace=False, p=[0.5, 0, 0, 0.5]).tolist()) == [0, 3]
    assert rng.choice(a, (3, 4), axis=1).shape == (2, 3, 4)
    rng.shuffle(a[1])
    assert a[0].tolist() == list(range(20))
    assert a[1].tolist() != sorted(a[1].tolist()) == list(range(20, 40))
    with pytest.raises(ValueError):
        rng.choice(3, 4, replace=False)


def test_the_shared_stream_restarts_from_its_seed() -> None:
    def draws() -> list[Any]:
        random = xp.random
        arrays = [random.rand(2, 1), random.randn(2), random.randint(9, size=2), random.random()]
        arrays += [random.uniform(1, 2), random.normal(size=1), random.standard_normal(3)]
        random.shuffle(arrays[-1])
        return [a.tolist() for a in [*arrays, random.permutation(4), random.choice(9, 2)]]

    xp.random.seed(3)
    first, second = draws(), draws()
    xp.random.seed(3)
    assert draws() == first != second
