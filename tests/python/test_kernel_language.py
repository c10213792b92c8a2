"""Functions, local arrays and random draws in kernels, as Python reaches them."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuarray as xp
from gpuarray.kernel import (
    Accumulator,
    Computation,
    Elementwise,
    Parameter,
    Reduction,
    Transformation,
)

X, Y = Parameter.input("x", "float32"), Parameter.output("y", "float32")
RNG = Parameter.generator("rng")
PREAMBLE = """
const float C[] = {1, 2, 3};
float horner(float t) {
    float sum = 0;
    for (int j = 0; j < 3; j++) sum = sum * t + C[j];
    return sum;
}
float plus(float a, float b) { return a + b; }
"""


def test_a_preamble_serves_every_kind_of_kernel():
    x = xp.asarray([0, 1, 2], dtype="float32")
    for kind in (Elementwise, Transformation):
        kernel = kind([Y, X], "y = clamp(horner(x), 0, 10)", preamble=PREAMBLE)
        assert kernel.apply(x).tolist() == [3, 6, 10]
    total = Accumulator("total", "float32", "horner(x)", "plus(a, b)", "0")
    assert Reduction([X], [total], preamble=PREAMBLE).reduce(x).item() == 20
    with pytest.raises(xp.CompileError, match=r"the preamble, line 1.*recursion"):
        Elementwise([Y], "", preamble="int f() { return f(); }")


def test_a_generator_moves_on_unless_the_call_fails():
    pick = Elementwise([Y, X, RNG], "float t[2] = {0, 9}; y = t[(int)x] + normal(rng)")
    assert pick.parameters[2] == RNG
    rng, zeros = xp.random.default_rng(1), xp.zeros(10_000, "float32")
    twin = copy.deepcopy(rng)
    with pytest.raises(IndexError):
        pick.apply(zeros + 2, rng)
    first, second = pick.apply(zeros, rng), pick.apply(zeros, rng=rng)
    assert_array_equal(first, pick.apply(zeros, twin))
    assert abs(first.std().item() - 1) < 0.04
    assert abs((first * second).mean().item()) < 0.05
    with pytest.raises(TypeError, match=r"`rng` must be a gpuarray\.random\.Generator"):
        pick.apply(zeros, np.random.default_rng(1))


def test_one_generator_can_be_given_twice_and_shared_by_threads():
    both = Elementwise(
        [Parameter.output("y", "int64"), RNG, Parameter.generator("other")],
        "y = integers(rng, 1L << 60) - integers(other, 1L << 60)",
    )
    rng = xp.random.default_rng(2)
    with ThreadPoolExecutor(4) as pool:
        gaps = set(pool.map(lambda _: both.apply(rng, rng, shape=()).item(), range(40)))
    assert len(gaps - {0}) == 40


def test_reductions_and_functions_take_generators():
    rng, zeros = xp.random.default_rng(3), xp.zeros(10_000, "float32")
    inside = "hypot(uniform(rng), uniform(rng)) < 1"
    hits = Reduction([X, RNG], [Accumulator("hits", "int32", inside, "a + b", "0")])
    assert abs(hits.reduce(zeros, rng).item() / 2500 - np.pi) < 0.09

    outer = rng
    noisy = Computation([Y, X, RNG], lambda x, rng: x + rng.random(x.shape, "float32"))
    first, second = noisy.apply(zeros, outer), noisy.apply(zeros, outer)
    assert abs(first.mean().item() - 0.5) < 0.02
    assert (first != second).sum().item() > 9990
