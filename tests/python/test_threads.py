"""Python's threads run while the device works, and may share arrays."""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest

import gpuarray as xp

WAITS: dict[str, Callable[[xp.Array], object]] = {
    "download": xp.asnumpy,
    "number": lambda a: float(a.sum()),
    "truth": lambda a: bool(a.any()),
    "mask": lambda a: a[a > 2],
    "eval": xp.eval,
    "synchronize": lambda a: xp.synchronize(a.device),
}


@pytest.mark.parametrize("name", WAITS)
def test_the_gil_is_released(name: str) -> None:
    # With no forced switches, the other thread ticks only while this one has let go of the GIL.
    ticks, done = [0], threading.Event()

    def tick() -> None:
        while not done.wait(1e-4):
            ticks[0] += 1

    def others_ran() -> bool:
        pending = xp.sin(xp.arange(200_000, dtype="f4"))
        before = ticks[0]
        WAITS[name](pending)
        return ticks[0] > before

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(100)
    thread.start()
    try:
        deadline = time.monotonic() + 10
        while not others_ran():
            assert time.monotonic() < deadline
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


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
