#!/usr/bin/env python3
"""Time NumPy's less common functions on 10^7 elements, in gpuarray and in CuPy.

    numpy_functions.py [--libs gpuarray,cupy,numpy] [--only REGEX] [--json FILE]

The calls are in functions/. A figure is the median wall time of one in microseconds, after a
warm-up. A peer has none for a call that it refuses.
"""

import re
import runpy
from pathlib import Path
from typing import Any

import numpy as np
from hardware import described
from harness import emit, gather, summarise, tabulate
from libraries import Library, adapter
from measuring import batched

N = 10**7
TABLES = sorted(Path(__file__).with_name("functions").glob("*.py"))
CALLS = {name: call for path in TABLES for name, call in runpy.run_path(str(path))["CALLS"].items()}


def inputs(library: Library) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    x, y, p = rng.standard_normal(N), rng.standard_normal(N), rng.random(N)
    hosts = {"x": x, "y": y, "p": p, "f": x.astype("f4"), "holes": np.where(p < 0.1, np.nan, x)}
    hosts |= {"i": rng.integers(0, 1000, N), "j": rng.integers(0, 1000, N), "mask": p < 0.5}
    hosts |= {"u": rng.integers(0, 256, N, "u1"), "m": rng.standard_normal((3000, 3333))}
    others = {"xp": library.xp, "n": N, "rng": library.xp.random.default_rng(0)}
    return {name: library.upload(host) for name, host in hosts.items()} | others


def measure(lib: str, only: str) -> None:
    library = adapter(lib)
    names = inputs(library)
    for name in (name for name in CALLS if re.search(only, name)):
        try:
            row = batched(eval(f"lambda: {CALLS[name]}", names), library)
            emit(name, {**row, **described(lib)})
        except Exception:
            if lib == "gpuarray":
                raise


def main() -> None:
    results = gather(__doc__, ["gpuarray", "cupy"], measure, on_request=["numpy"])
    summarise(results, tabulate(results, dict.fromkeys(CALLS, 0), decimals=0), "calls")


if __name__ == "__main__":
    main()
