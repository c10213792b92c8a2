"""Python's threads run while the device works, and may share arrays."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest

import gpuarray as xp

WAITS: dict[str, Callable[[xp.Array], object]] = {
    "download": xp.asnumpy,
    "number": lambda a: float(a.sum()),
    "truth": lambda a: bool(a.any()),
    "mask": lambda a: len(a[a > 2]),
    "eval": xp.eval,
    "synchronize": lambda a: xp.synchronize(a.device),
    "write": lambda a: a.__setitem__(xp.argmax(a), 1),
    "long chain": lambda a: sum([a] * 200),
}


@pytest.fixture
def ticks() -> Iterator[list[int]]:
    """With no forced switches, another thread counts only while this one has let go of the GIL."""
    count, done = [0], threading.Event()

    def tick() -> None:
        while not done.wait(1e-4):
            count[0] += 1

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(100)
    thread.start()
    yield count
    done.set()
    thread.join()
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("name", WAITS)
def test_the_gil_is_released(name: str, ticks: list[int]) -> None:
    def others_ran() -> bool:
        pending = xp.sin(xp.arange(200_000, dtype="f4"))
        before = ticks[0]
        WAITS[name](pending)
        return ticks[0] > before

    deadline = time.monotonic() + 10
    while not others_ran():
        assert time.monotonic() < deadline


def test_the_gil_is_kept_while_the_graph_only_grows(ticks: list[int]) -> None:
    def work() -> None:
        b = xp.sqrt(2 * a[1:] + a[:-1])
        b += 1
        xp.where(b > 0, b, 0).sum(axis=0)
        b[b > 0] += b[b > 0].mean()

    a = xp.asarray([1.0, 2.0, 3.0])
    work()
    before = ticks[0]
    for _ in range(2000):
        work()
    assert ticks[0] == before


def test_threads_share_arrays_and_a_generator() -> None:
    rows, total, rng = xp.zeros((8, 50), int), xp.zeros(3, int), xp.random.default_rng(0)

    def work(row: int) -> list[float]:
        for step in range(1, 21):
            rows[row] += row
            total.__iadd__(1)
            assert int(rows[row].sum()) == 50 * row * step
        return [float(rng.random()) for _ in range(5)]

    with ThreadPoolExecutor(8) as pool:
        draws = [draw for five in pool.map(work, range(8)) for draw in five]
    assert total.tolist() == [160] * 3
    assert len(set(draws)) == 40


def test_any_number_of_threads_gives_the_same_scatters_and_deep_products():
    program = """
import hashlib, numpy as np, gpuarray as xp
rng = np.random.default_rng(0)
values, tall = rng.random(700_001, "f4"), rng.random((20_011, 7))
for bins, ufunc in [(70_001, "add"), (9, "maximum"), (300, "add")]:
    indices = rng.integers(bins, size=values.size)
    want, got = np.zeros(bins, "f4"), xp.zeros(bins, "f4")
    getattr(np, ufunc).at(want, indices, values)
    getattr(xp, ufunc).at(got, xp.asarray(indices), xp.asarray(values))
    # Only sums into few bins are regrouped.
    np.testing.assert_allclose(got.get(), want, rtol=1e-5 if bins == 300 else 0)
    print(hashlib.sha1(got.get()).hexdigest())
product = (xp.asarray(tall).T @ xp.asarray(tall)[:, :5]).get()
np.testing.assert_allclose(product, tall.T @ tall[:, :5], rtol=1e-13)
print(hashlib.sha1(product).hexdigest())
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program],
            env={**os.environ, "GPUARRAY_DEVICE": "cpu", "RAYON_NUM_THREADS": str(threads)},
        )
        for threads in (1, 2, 7, 16)
    }
    assert len(outputs) == 1
