#!/usr/bin/env python3
"""Time Python loops that update a row or an element in each step.

    loops.py [--libs gpuarray,numpy,cupy,torch] [--only REGEX] [--size small|full]
             [--json FILE] [--check]

A figure is the median wall time of a loop, with its result really computed, over the number of
its statements. By default it runs each library that is installed. --check times nothing, and
compares each result with NumPy's, at the small size by default.

Two more rows run in gpuarray and NumPy, each in a new process with an empty kernel cache:
    random_branches  the seconds and compiles of 3,000 steps that each take one of two branches
    held_sums        the peak bytes of 300 sums of 14 arrays, none of which is read before the end
"""

import importlib.util
import json
import random
import re
import sys
import tracemalloc
from collections.abc import Callable

import numpy as np
from hardware import described
from harness import Results, command_line, emit, empty_cache, run_child
from libraries import Array, Namespace, adapter, counters
from measuring import Arguments, Program, Row, attempt, check, counted, eager_call, steady, warm_up
from numpy.random import Generator
from programs import OURS, exactly, figures, print_table, report_failures

# The loops are user code. None writes to its inputs, so every call does the same work.


def lu_by_rows(xp: Namespace, a: Array) -> Array:
    a, n = a.copy(), len(a)
    for k in range(n - 1):
        for i in range(k + 1, n):
            a[i, k:] -= a[i, k] / a[k, k] * a[k, k:]
    return a


def cholesky_by_dots(xp: Namespace, a: Array) -> Array:
    low = xp.zeros_like(a)
    for i in range(len(a)):
        for j in range(i):
            low[i, j] = (a[i, j] - low[i, :j] @ low[j, :j]) / low[j, j]
        low[i, i] = xp.sqrt(a[i, i] - low[i, :i] @ low[i, :i])
    return low


def gauss_seidel(xp: Namespace, a: Array, b: Array, sweeps: int) -> Array:
    x, n = xp.zeros_like(b), len(b)
    for _ in range(sweeps):
        for i in range(n):
            x[i] = (b[i] - a[i, :i] @ x[:i] - a[i, i + 1 :] @ x[i + 1 :]) / a[i, i]
    return x


def forward_substitution(xp: Namespace, low: Array, b: Array) -> Array:
    x = xp.zeros_like(b)
    for i in range(len(b)):
        x[i] = (b[i] - low[i, :i] @ x[:i]) / low[i, i]
    return x


def thomas(xp: Namespace, below: Array, diagonal: Array, above: Array, b: Array) -> Array:
    """Solves a tridiagonal system."""
    diagonal, x, n = diagonal.copy(), b.copy(), len(b)
    for i in range(1, n):
        w = below[i] / diagonal[i - 1]
        diagonal[i] -= w * above[i - 1]
        x[i] -= w * x[i - 1]
    x[-1] /= diagonal[-1]
    for i in range(n - 2, -1, -1):
        x[i] = (x[i] - above[i] * x[i + 1]) / diagonal[i]
    return x


def relaxation(xp: Namespace, u: Array, sweeps: int) -> Array:
    u, n = u.copy(), len(u)
    for _ in range(sweeps):
        for i in range(1, n - 1):
            for j in range(1, n - 1):
                u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
    return u


def knapsack(xp: Namespace, weights: list[int], values: list[float], capacity: int) -> Array:
    """A dynamic programme: the best value of the first `i` items, for each capacity."""
    best = xp.zeros((len(weights) + 1, capacity + 1))
    for i, (weight, value) in enumerate(zip(weights, values, strict=True)):
        best[i + 1, :weight] = best[i, :weight]
        best[i + 1, weight:] = xp.maximum(best[i, weight:], best[i, :-weight] + value)
    return best


def edit_distance(xp: Namespace, a: Array, b: Array) -> Array:
    """A dynamic programme over single elements, with a branch on them."""
    cost = xp.zeros((len(a) + 1, len(b) + 1), dtype=xp.int64)
    cost[0], cost[:, 0] = xp.arange(len(b) + 1), xp.arange(len(a) + 1)
    for i in range(len(a)):
        for j in range(len(b)):
            change = 0 if a[i] == b[j] else 1
            cost[i + 1, j + 1] = min(cost[i, j] + change, cost[i, j + 1] + 1, cost[i + 1, j] + 1)
    return cost


def fill_rows(xp: Namespace, x: Array, rows: int) -> Array:
    table = xp.empty((rows, len(x)), dtype=x.dtype)
    for i in range(rows):
        table[i] = i * x + 1
    return table


def definite(rng: Generator, n: int) -> Array:
    """Symmetric and diagonally dominant, so that it needs no pivots."""
    a = rng.uniform(-0.5, 0.5, (n, n))
    return a + a.T + n * np.eye(n)


def loop(
    run: Callable[..., Array],
    inputs: Callable[[Generator, int], Arguments],
    statements: Callable[[int], int],
    small: int,
    full: int,
    tolerance: float = 1e-10,
) -> Program:
    """`inputs` and `statements` take the size `n`, which is `small` or `full`."""
    sizes = dict(small=dict(n=small), full=dict(n=full))
    return dict(run=run, inputs=inputs, statements=statements, tolerance=tolerance, **sizes)


LOOPS = {
    "lu_by_rows": loop(
        lu_by_rows, lambda rng, n: [definite(rng, n)], lambda n: n * (n - 1) // 2, 24, 100
    ),
    "cholesky_by_dots": loop(
        cholesky_by_dots, lambda rng, n: [definite(rng, n)], lambda n: n * (n + 1) // 2, 24, 80
    ),
    "gauss_seidel": loop(
        gauss_seidel, lambda rng, n: [definite(rng, n), rng.random(n), 5], lambda n: 5 * n, 50, 500
    ),
    "forward_substitution": loop(
        forward_substitution,
        lambda rng, n: [np.tril(definite(rng, n)), rng.random(n)],
        lambda n: n,
        200,
        2000,
    ),
    "thomas": loop(
        thomas,
        lambda rng, n: [rng.random(n), 3 + rng.random(n), rng.random(n), rng.random(n)],
        lambda n: 4 * n - 3,
        80,
        1000,
    ),
    "relaxation": loop(
        relaxation, lambda rng, n: [rng.random((n + 2, n + 2)), 2], lambda n: 2 * n * n, 12, 40
    ),
    "knapsack": loop(
        knapsack,
        lambda rng, n: [rng.integers(1, 50, n).tolist(), rng.random(n).tolist(), 2 * n],
        lambda n: 2 * n,
        100,
        1000,
    ),
    "edit_distance": loop(
        edit_distance, lambda rng, n: list(rng.integers(4, size=(2, n))), lambda n: n * n, 10, 50
    ),
    "fill_rows": loop(
        fill_rows,
        lambda rng, n: [rng.random(100_000, dtype="float32"), n],
        lambda n: n,
        20,
        2000,
        tolerance=1e-6,
    ),
}


def time_loop(program: Program, size: str, lib: str) -> Row:
    call = eager_call(program, size, lib)
    row = warm_up(call, lib) | steady(call, lib)
    statements = program["statements"](**program[size])
    row |= {"statements": statements, "us": row["ms"] * 1e3 / statements}
    if "launches" in row:
        row["launches_each"] = row["launches"] / statements
    return row


def random_branches(lib: str) -> Row:
    _, upload, download, force, sync = adapter(lib)
    start = np.linspace(0, 1, 1000)
    on_device = upload(start)
    force(on_device)
    sync()

    def steps(x: Array) -> Array:
        draw = random.Random(0).random
        for _ in range(3000):
            x = x * 0.5 if draw() < 0.5 else x + 1
        return x

    got = []
    elapsed, counts = counted(
        lambda: got.append(download(steps(on_device))), lib, "compiles", "launches"
    )
    np.testing.assert_allclose(got[0], steps(start), rtol=1e-12)
    return {"seconds": elapsed, **counts}


def held_sums(lib: str) -> Row:
    xp, _, download, force, sync = adapter(lib)
    if lib == "numpy":
        tracemalloc.start()
    sums = [sum(xp.asarray(np.ones(50000)) for _ in range(14)) for _ in range(300)]
    force(*sums)
    sync()
    peak = tracemalloc.get_traced_memory()[1] if lib == "numpy" else counters(lib)["peak_bytes"]
    assert all((download(total) == 14).all() for total in sums), "a sum is not 14"
    return {"peak_bytes": peak}


# Each checks its own result.
CASES = {"random_branches": random_branches, "held_sums": held_sums}


def measure(name: str, size: str, lib: str, checking: bool) -> Row:
    if name in CASES:
        return CASES[name](lib) | described(lib)
    if checking:
        return check(LOOPS[name], size, lib)
    return time_loop(LOOPS[name], size, lib) | described(lib)


def report(results: Results) -> None:
    def ours(key: str) -> dict[str, float]:
        return figures(results, key).get(OURS, {})

    print_table("error / tolerance", figures(results, "error"))
    counts = {"launches": ours("launches_each")}
    print_table("µs for each statement", figures(results, "us") | counts, 2)
    keys = ["statements", "ms", "first_ms", "compiles"]
    whole = {key: {name: x for name, x in ours(key).items() if name in LOOPS} for key in keys}
    print_table(f"whole loops in {OURS}", whole, 0)
    for lib, rows in results.items():
        if "seconds" in (row := rows.get("random_branches", {})):
            compiles = f", {row['compiles']} compiles" if "compiles" in row else ""
            print(f"random_branches, {lib}: {row['seconds']:.3f} s{compiles}")
        if "peak_bytes" in (row := rows.get("held_sums", {})):
            print(f"held_sums, {lib}: peak of {row['peak_bytes'] / 2**20:.0f} MiB")


def main() -> int:
    libs = [OURS, "numpy", "cupy", "torch"]
    parser = command_line(__doc__, libs)
    parser.set_defaults(libs=[lib for lib in libs if lib == OURS or importlib.util.find_spec(lib)])
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--size", choices=["small", "full"])
    options = parser.parse_args()
    size = options.size or ("small" if options.check else "full")
    names = [name for name in [*LOOPS, *CASES] if re.search(options.only, name)]
    if not names:
        parser.error(f"no loop matches {options.only!r}")
    if options.child:
        for name in names:
            emit(name, attempt(lambda: measure(name, size, options.child, options.check)))
        return 0

    results: Results = {lib: {} for lib in options.libs}

    def run(lib: str, chosen: list[str], environment: dict[str, str]) -> None:
        rows, status = run_child(lib, exactly(chosen), environment)
        lost = f"no result, the process ended with status {status}"
        results[lib] |= {name: rows.get(name, {"name": name, "failed": lost}) for name in chosen}
        if options.json:
            options.json.write_text(json.dumps(results, indent=1))

    for lib in options.libs:
        if loops := [name for name in names if name in LOOPS]:
            run(lib, loops, {})
        for name in names:
            if name in CASES and lib in (OURS, "numpy"):
                with empty_cache() as environment:
                    run(lib, [name], environment)
    report(results)
    return report_failures(results, options.check)


if __name__ == "__main__":
    sys.exit(main())
