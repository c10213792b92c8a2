"""Times a function together with the work that it defers."""

from __future__ import annotations

import math
import operator
import statistics
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._runtime.devices import synchronize

__all__ = ["Benchmark", "benchmark"]

FEWEST_CALLS, MOST_CALLS = 3, 1000
# Temporaries that are used again are stored from the second or third call on, by new kernels.
MOST_WARM_UPS = 5


class Benchmark(NamedTuple):
    """What `benchmark` measured. Times are in seconds.

    `first` is the first call, which may have compiled. `times` has each call after the warm-up.
    `launches` and `bytes_moved` are means over those calls, and `compiles` is their total.
    """

    median: float
    min: float
    first: float
    times: tuple[float, ...]
    launches: float
    bytes_moved: float
    compiles: int

    def __repr__(self) -> str:
        median, least, first = (
            scaled(seconds * 1e9, "ns", "us", "ms", "s")
            for seconds in (self.median, self.min, self.first)
        )
        launches = f"{self.launches:g} launch{'es' * (self.launches != 1)}"
        moved = scaled(self.bytes_moved, "B", "kB", "MB", "GB", "TB")
        warning = f"; kernels compiled while timing: {self.compiles}" if self.compiles else ""
        return (
            f"{median} a call (median of {len(self.times)}, min {least}, first call {first}); "
            f"{launches} and {moved} a call{warning}"
        )


def scaled(amount: float, *units: str) -> str:
    """`amount` to three digits. Each of the `units` is 1000 times the one before."""
    for unit in units[:-1]:
        if amount < 999.5:
            return f"{amount:.3g} {unit}"
        amount /= 1000
    return f"{amount:.3g} {units[-1]}"


def arrays_in(value: object) -> tuple[Array, ...]:
    """Those in nested tuples, lists and dicts, which may contain themselves."""
    found, seen, left = [], set(), [value]
    while left:
        item = left.pop()
        if isinstance(item, Array):
            found.append(item)
        elif isinstance(item, tuple | list | dict) and id(item) not in seen:
            seen.add(id(item))
            left.extend(item.values() if isinstance(item, dict) else item)
    return tuple(found)


def counters() -> Mapping[str, int]:
    """The sums over all open devices."""
    total: Counter[str] = Counter()
    for device in _core.opened_devices():
        total.update(device.stats())
    return total


def benchmark(
    f: Callable[..., object], /, *args: Any, calls: int | None = None, seconds: float = 0.5
) -> Benchmark:
    """Times `f(*args)`, including the work that it leaves deferred or queued.

    Each call lasts until every array that `f` returned or wrote is computed, and all devices are
    idle. The first is reported apart, and more go untimed until one compiles nothing. Then come so
    many `calls`, or else from 3 to 1000 that take about so many `seconds`. All get the same `args`.

    >>> x = gpuarray.asarray([1.0, 4.0], dtype="float32")
    >>> result = gpuarray.benchmark(lambda x: gpuarray.sqrt(x) + 1, x, calls=5)
    >>> len(result.times), result.launches, result.bytes_moved
    (5, 1.0, 16.0)
    """
    if calls is not None and operator.index(calls) < 1:
        raise ValueError(f"benchmark: calls must be at least 1, not {calls}")
    if not 0 <= seconds < math.inf:
        raise ValueError(f"benchmark: seconds must be finite and not negative, not {seconds}")
    inputs = arrays_in(args)

    def timed_call() -> float:
        start = time.perf_counter()
        result = f(*args)
        # `synchronize` alone may leave a large array deferred.
        _core.evaluate(arrays_in(result) + inputs)
        synchronize()
        return time.perf_counter() - start

    _core.evaluate(inputs)
    synchronize()
    first = timed_call()
    for _ in range(MOST_WARM_UPS):
        before, warm, after = counters(), timed_call(), counters()
        if all(before[key] == after[key] for key in ("compiles", "cache_loads")):
            break
    if calls is None:
        calls = max(FEWEST_CALLS, int(min(MOST_CALLS, seconds / max(warm, 1e-9))))
    before, times, after = after, tuple(timed_call() for _ in range(calls)), counters()
    launches, moved, compiles = (
        after[key] - before[key] for key in ("launches", "bytes_moved", "compiles")
    )
    median = statistics.median(times)
    return Benchmark(median, min(times), first, times, launches / calls, moved / calls, compiles)
