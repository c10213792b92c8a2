"""Tracing runs a function on the device where that is safe, and never changes NumPy's answer."""

import collections
import dataclasses
import functools
import gc
import math
import random
import warnings

import numpy as np
import pytest
from sweep import assert_same

import gpuarray

PRELUDE = """
calls, TABLE, WEIGHTS = [], [5, 7, 9], xp.asarray([1.0, -2.0, 0.5, 3.0])
draws, generator = random.Random(0), np.random.default_rng(0)

@dataclasses.dataclass
class Spring:
    k: float
    uses: int = 0
    stiffer = property(lambda self: 2 * self.k)
    def force(self, x): return -self.stiffer * x
    def __call__(self, x): return self.k * x
    def counted(self, x): self.uses += 1; return self.uses + x
spring = Spring(1.5)

def root(x):
    if x < -100: raise ValueError("far too small")
    guess = 1.0
    for _ in range(4): guess = (guess + abs(x) / guess) / 2
    return guess
def guarded(x):
    try: return 1 / x
    except ZeroDivisionError: return -1.0
def steps(n):
    count = 0
    while n > 1: n, count = 3 * n + 1 if n % 2 else n // 2, count + 1
    return count
def counter():
    total = 0
    def add(x): nonlocal total; total += x; return total
    return add
def remembering(x, seen=[]): seen.append(x); return len(seen)
def centred(line): line -= line.mean(); return line
PAIR = collections.deque([1, 2])
def matched(x):
    match PAIR:
        case (_, second): return x + second
    return x
def factorial(n): return 1 if n < 2 else n * factorial(n - 1)
"""
INPUTS = {
    "x": np.array([[2.5, -1.5, 0.0, 4.0], [-3.25, 0.5, 1.0, 0.75], [1.5, 2.0, -0.25, 3.0]]),
    "f": np.array([-0.5, 0.25, 3.0, 1.5], "f4"),
    "n": np.array([1.0, np.nan, -np.inf, 2.0]),
    "i": np.array([3, 0, -7, 27]),
    "b": np.array([100, -100, 3, 0], "i1"),
    "u": np.array([1, 2**63 + 5, 0, 2], "u8"),
    "k": np.array([True, False, True, True]),
    "z": np.array([1 + 2j, -3j, 2, 0.5 - 4j]),
    "t": np.arange(24.0).reshape(2, 4, 3) * 7 % 11 - 4,
}


def elements(table):
    """Lines of "operands: function", as calls of vectorize."""
    pairs = (line.strip().split(": ", 1) for line in table.strip().splitlines())
    return [f"xp.vectorize({function})({operands})" for operands, function in pairs]


def lines(table):
    return [f"xp.apply_along_axis({line.strip()}, 1, t)" for line in table.strip().splitlines()]


TRACED = elements("""
    x, f: lambda a, b: a * b + a // b - a % b + abs(-a) ** 1.5
    x, f: max
    x, i: lambda a, b: min(a, b, 1)
    n, f: lambda a, b: max(a, b) + min(b, a)
    f: lambda a: 0 if a < 0 else a
    x: lambda a: 0 if a < 0 else a
    x: lambda a: 1 / a if a else 0.0
    x: lambda a: math.log(a) if 0 < a < 3 or a == 4 else math.hypot(a, 1) + math.pi
    x: lambda a: (math.floor(a), round(a), int(a), float(a > 0), math.ceil(a), not a, math.isnan(a))
    n: lambda a: math.exp(a) + a**2
    x: lambda a: xp.sin(a) * np.exp(-a) + xp.sqrt(2) + np.where(a > 0, a, 1) + xp.clip(a, 0, 1)
    f: lambda a: np.float32(a) / 3 + a
    x: lambda a: np.exp(1j * np.cos(a)).real
    b: lambda a: (a + a) // 4 + (a * a > 200)
    i, k: lambda a, b: (a << 3, a >> b, a**2, 2 ** abs(a), a / 4, a % -4, a & 6, ~a, b + b, b | b)
    i: lambda a: a**-1 if a else 0.5, "d"
    z: lambda a: abs(a) + a.imag * a.conjugate() / a
    i: lambda a: a in (0, 3)
    x: lambda a: sum(c * a**p for p, c in enumerate(TABLE)) + WEIGHTS[1]
    i: lambda a: WEIGHTS[a % 4]
    x: lambda a: 3
    x, f[1]: lambda a, b: a / 3 * b
    [[1], [2]], [np.float32(0.1)] * 2: lambda a, b: a / 3 * b
    x: root
    x: spring.force
    x: spring
    x: functools.partial(pow, 2.0)
    x, i: lambda a, b, c=None: a if c is None else c
    t, x[0, :3]: lambda a, b: (a - a.mean()) @ b, signature="(n),(n)->()"
    t: lambda a: a.T @ a, signature="(m,n)->(n,n)"
""") + lines("""
    xp.sum
    np.median
    len
    sum
    max
    lambda v: v - v.mean()
    lambda v: (v[0] + v[-1]) / len(v)
    lambda v: v[::-1] * v[1:, None]
    lambda v: (v.min(), v.argmax(), xp.std(v, ddof=1), np.percentile(v, 30))
    lambda v: xp.sort(v)[1:] + np.diff(v) * v.cumsum()[:-1]
    lambda v: v / np.linalg.norm(v) + np.roll(v, 1)
    lambda v: abs(xp.fft.rfft(v))
    lambda v: v @ WEIGHTS + np.dot(v, [1, 2, 3, 4]) + (v * xp.arange(v.size)).sum()
    lambda v: v[v.argsort()][[0, 2]] + v[xp.argmin(v)]
    lambda v: v if v[0] > 0 else -v
    lambda v: 0 if v[0] < 0 else v.mean()
    lambda v: np.concatenate([v, [1], v.reshape(2, 2).sum(axis=0)])
    lambda v: xp.outer(v, v).max() + xp.array([v[0], 2]) + xp.where(v > 0, v, 0).sum()
    lambda v: (v > 0).astype(int) + np.zeros_like(v, dtype="i1")
""")  # fmt: skip
SLOW = elements("""
    x: lambda a: a - a.mean()
    x: matched
    x: lambda a: len(a)
    x: lambda a: a[0]
    x: lambda a: np.sum(a)
    x: lambda a: 1 / a
    x: lambda a: math.sqrt(a)
    x: lambda a: math.exp(a * 1000)
    x: lambda a: abs(a**0.5)
    x: lambda a: root(a * 1000)
    n: lambda a: int(a)
    i: lambda a: a**20 % 1000
    i: lambda a: (a << 62) >> 62
    i: lambda a: 2**a, "d"
    i: lambda a: a + 2**53 + 1 > 2.0**53, "?"
    b: lambda a: a * 2
    u: lambda a: a % 10
    k: lambda a: a - a
    z: lambda a: a < 1
    x: lambda a: calls.append(a) or len(calls)
    x: lambda a: a + draws.random()
    x: lambda a: a + draws.gauss(0, 1)
    x: lambda a: a + generator.random()
    x: spring.counted
    x: counter()
    x: remembering
    x: guarded
    i: steps
    i: factorial, "d"
    i: lambda a: TABLE[a % 3]
    x: lambda a: isinstance(a, float)
    x: lambda a: (a > 0) is True
    x: lambda a: len(f"{a}")
    i: lambda a: len([1] * a)
    x: lambda a: round(a, 1)
    x: lambda a, g=np.sin: a if g == np.sin else 0.0
    [0.5, 2**53 + 1]: lambda a: a % 2
""") + lines("""
    centred
    lambda v: v[v > 0].sum()
    lambda v: v.sort() or v
    lambda v: calls.append(1) or v * len(calls)
    lambda v: v + generator.random()
    lambda v: v[:2] if v[0] > 0 else v
    lambda v: v[int(v[0]) * 3]
    lambda v: np.percentile(v, [10, 90])
    lambda v: 1 if v > 0 else 0
""")  # fmt: skip


def run(source, xp):
    """The results and then the inputs, or the error; and how often it was called slow."""
    names = {name: xp.array(value) for name, value in INPUTS.items()}
    names |= {"xp": xp, "np": np, "math": math, "random": random, "functools": functools}
    names |= {"collections": collections, "dataclasses": dataclasses, "__name__": __name__}
    exec(compile(PRELUDE, f"{source} prelude", "exec", dont_inherit=True), names)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = eval(compile(source, source, "eval"), names)
            outcome = [*(result if isinstance(result, tuple) else [result]), names["t"]]
        except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
            outcome = error
    return outcome, [w for w in caught if w.category is gpuarray.PerformanceWarning]


@pytest.mark.parametrize("source", TRACED + SLOW)
def test_the_answer_is_numpys_and_only_the_slow_way_warns(source):
    (want, _), (got, warned) = run(source, np), run(source, gpuarray)
    assert [w.filename for w in warned] == [source] * (source in SLOW), [*map(str, warned)]
    if isinstance(want, Exception):
        assert source in SLOW
        assert type(got) is type(want)
    else:
        assert not isinstance(got, Exception), got
        for ours, theirs in zip(got, want, strict=True):
            assert isinstance(ours, gpuarray.Array)
            assert_same(ours, theirs, source)


def test_lines_may_give_text():
    def label(line):
        return [f"{line[0]}", f"{line.sum()}"]

    host = np.arange(6).reshape(2, 3)
    with pytest.warns(gpuarray.PerformanceWarning):
        got = gpuarray.apply_along_axis(label, 0, gpuarray.asarray(host))
    np.testing.assert_array_equal(got, np.apply_along_axis(label, 0, host), strict=True)


def test_each_function_warns_once_and_says_why():
    x = gpuarray.arange(3)
    with pytest.warns(gpuarray.PerformanceWarning, match="vectorize.*3 times.*`random`") as caught:
        for _ in range(2):
            gpuarray.vectorize(lambda a: random.random())(x)
    assert len(caught) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda a: gpuarray.vectorize(lambda x: math.sqrt(x) if x > 0 else x * x)(a),
        lambda a: gpuarray.frompyfunc(lambda x: 1 / (x * x + 1), 1, 1)(a),
        lambda a: gpuarray.apply_along_axis(lambda v: v[1:] - v.mean(), 1, a),
        lambda a: gpuarray.piecewise(a, [a < 0], [gpuarray.sin, lambda x: x * x + 1]),
    ],
)
def test_the_work_stays_on_the_device_in_a_few_kernels(call):
    a = gpuarray.asarray(np.random.default_rng(0).standard_normal((500, 16), "f4"))
    before = a.device.stats()
    gpuarray.eval(call(a))
    after = a.device.stats()
    assert after["launches"] - before["launches"] <= 6
    assert after["bytes_downloaded"] - before["bytes_downloaded"] <= 8


def test_a_trace_leaves_no_array_for_the_garbage_collector():
    gc.collect()
    gc.disable()
    try:
        x = gpuarray.ones(10_000)
        gpuarray.synchronize()
        before = x.device.stats()["launches"]
        gpuarray.vectorize(lambda a: a * a if a > 0 else a + 1.0)(x)
        gpuarray.synchronize()
        assert x.device.stats()["launches"] == before
    finally:
        gc.enable()


def test_a_trace_sees_the_present_values_of_what_it_reads():
    scale = [2.0]
    scaled = gpuarray.vectorize(lambda x: x * scale[0])
    assert scaled([1.0, 2.0]).tolist() == [2, 4]
    scale[0] = 3.0
    assert scaled([1.0, 2.0]).tolist() == [3, 6]
