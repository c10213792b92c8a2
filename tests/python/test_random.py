"""Random arrays have NumPy's shapes, dtypes and distributions, though not its stream."""

from typing import Any

import numpy as np
import pytest

import gpuarray as xp

COUNT = 10_000
DRAWS: list[tuple[str, tuple[Any, ...]]] = [
    ("random", ()),
    ("uniform", (-2, 5)),
    ("integers", (7,)),
    ("integers", (-3, 4)),
    ("standard_normal", ()),
    ("normal", (3, 2)),
    ("lognormal", (1, 0.5)),
    ("standard_exponential", ()),
    ("exponential", (3,)),
    ("standard_gamma", (2.5,)),
    ("gamma", (0.5, 2)),
    ("chisquare", (3,)),
    ("vonmises", (1, 4)),
    ("choice", (5,)),
    ("choice", ([1.5, 2.5, 2.5],)),
]


@pytest.mark.parametrize(("name", "parameters"), DRAWS)
def test_distributions_match_numpys(name: str, parameters: tuple[Any, ...]) -> None:
    draw = getattr(xp.random.default_rng(1), name)
    got = np.sort(draw(*parameters, size=COUNT).get())
    want = np.sort(getattr(np.random.default_rng(1), name)(*parameters, size=COUNT))
    assert got.dtype == want.dtype
    # Kolmogorov and Smirnov's statistic, which passes this bound by chance once in 10,000.
    gaps = np.searchsorted(got, want, "right") - np.searchsorted(want, want, "right")
    assert np.abs(gaps).max() / COUNT < 2.23 * np.sqrt(2 / COUNT)
    assert isinstance(draw(*parameters), xp.ScalarArray)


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
