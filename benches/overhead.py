#!/usr/bin/env python3
"""Time what one small operation costs the host, in gpuarray and in whichever peers are installed.

    overhead.py [--libs gpuarray,numpy,cupy,torch] [--only REGEX]

A figure is the least time of a statement in nanoseconds, with the drop of its result. The arrays
have 1024 float32 elements. gpuarray defers the first rows, so they launch nothing, except that a
chain of updates is cut every 128 operations. The rows from `c[5] = 1` on run a kernel everywhere.
"""

import argparse
import re
import timeit

import numpy as np
from libraries import adapter

STATEMENTS = [
    "a + b",
    "a * 0.5",
    "2 - a",
    "-a",
    "a < b",
    "m + row",
    "a * 0.5 + b",
    "xp.sqrt(a)",
    "xp.maximum(a, b)",
    "xp.where(mask, a, b)",
    "a[1:-1]",
    "m[1:, ::2]",
    "m[3]",
    "m.sum(axis=1)",
    "c += b",
    "c *= 0.5",
    "c[5] = 1",
    "c[next(places)] = 1",
    "force(a + b)",
    "force(m.sum(axis=1))",
    "float(total)",
    "float(a.sum())",
]
SETUP = """
import itertools
a, b, c = (upload(ones) for _ in range(3))
m, row, mask, total = a.reshape(32, 32), b[:32], a > 0, a.sum()
places = itertools.cycle(range(1024))
force(mask, total)
sync()
"""
CALLS, REPEATS = 1000, 30


def measure(lib, statements):
    xp, upload, _, force, sync = adapter(lib)
    names = dict(xp=xp, upload=upload, force=force, sync=sync, ones=np.ones(1024, "float32"))
    timers = (timeit.Timer(statement, SETUP, globals=names) for statement in statements)
    return [min(timer.repeat(REPEATS, CALLS)) / CALLS * 1e9 for timer in timers]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--libs", default="gpuarray,numpy,cupy,torch")
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    statements = [statement for statement in STATEMENTS if re.search(options.only, statement)]
    results = {}
    for lib in options.libs.split(","):
        try:
            results[lib] = measure(lib, statements)
        except ModuleNotFoundError as missing:
            print(f"{lib} is left out: {missing}")
    print(f"{'nanoseconds':24}" + "".join(f"{lib:>10}" for lib in results))
    for statement, *times in zip(statements, *results.values(), strict=True):
        print(f"{statement:24}" + "".join(f"{time:10.0f}" for time in times))


if __name__ == "__main__":
    main()
