#!/usr/bin/env python3
"""Time the single calls that a file in calls/ lists, one on each line.

    calls.py everyday|weak|scipy [--scale 1] [--libs gpuarray,cupy,numpy] [--only REGEX]
             [--json FILE]

`weak` has calls that fusion does little for, or that need an algorithm of their own.
At scale 1 the arrays have about 10^7 elements. A figure is the median wall time of a call in
microseconds, after a warm-up. Beside NumPy, the peer of gpuarray.scipy is SciPy.
"""

import importlib
import re
from pathlib import Path
from typing import Any

import numpy as np
from hardware import described
from harness import collect, command_line, emit, summarise, tabulate
from libraries import Library, adapter
from measuring import batched

PACKAGES = {"gpuarray": "gpuarray.scipy", "cupy": "cupyx.scipy", "numpy": "scipy"}


def arrays(scale: float) -> dict[str, Any]:
    rng, n = np.random.default_rng(0), int(1e7 * scale)
    side = int(750 * scale**0.5)
    shapes: dict[str, Any] = {
        "v": n,
        "m": (4 * side, 4 * side),
        "cube": (int(200 * scale ** (1 / 3)),) * 3,
    }
    shapes |= {"tall": (n // 20, 20), "points": (n // 3, 3), "stack": (n // 100, 10, 10)}
    shapes |= {"small": (64, 64)}
    wide = 16 * side // 3
    return {name: rng.standard_normal(shape) for name, shape in shapes.items()} | {
        "labels": rng.integers(100, size=n),
        "ids": rng.integers(n, size=n),
        "grid": np.linspace(-4, 4, 10**4),
        "pixels": rng.integers(256, size=(4 * side, wide, 3), dtype=np.uint8),
        "image": rng.random((wide, wide), np.float32),
        "blobs": np.kron(rng.random((wide // 8, wide // 8)) > 0.6, np.ones((8, 8), bool)),
    }


def scipy_modules(lib: str, library: Library, scale: float) -> dict[str, Any]:
    """With the Laplacian of a grid, and a graph whose rows have 30 entries on average, unevenly."""
    sparse, rng = importlib.import_module("scipy.sparse"), np.random.default_rng(0)
    side, pages = int(2000 * scale**0.5), int(5e5 * scale)
    second = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    linking = rng.permutation(pages)[(pages * rng.random(30 * pages) ** 3).astype(int)]
    links = rng.random(linking.size), (linking, rng.integers(pages, size=linking.size))
    matrices = {"grid_matrix": sparse.kronsum(second, second).tocsr()}
    matrices["web_matrix"] = sparse.csr_matrix(links, (pages, pages))
    modules = "ndimage", "signal", "special", "sparse"
    found = {name: importlib.import_module(f"{PACKAGES[lib]}.{name}") for name in modules}
    for name, a in matrices.items():
        parts = tuple(map(library.upload, (a.data, a.indices, a.indptr)))
        found[name] = found["sparse"].csr_matrix(parts, shape=a.shape)
    return found


def main() -> None:
    parser = command_line(__doc__, ["gpuarray", "cupy"], on_request=["numpy"])
    parser.add_argument("group", choices=["everyday", "weak", "scipy"])
    parser.add_argument("--scale", type=float, default=1.0)
    options = parser.parse_args()
    calls = (Path(__file__).with_name("calls") / f"{options.group}.txt").read_text().splitlines()

    def measure(lib: str, only: str) -> None:
        library = adapter(lib)
        names = {name: library.upload(host) for name, host in arrays(options.scale).items()}
        names |= {"xp": library.xp, "rng": library.xp.random.default_rng(0)}
        if options.group == "scipy":
            names |= scipy_modules(lib, library, options.scale)
        for call in (call for call in calls if re.search(only, call)):
            try:
                emit(call, {**batched(eval(f"lambda: {call}", names), library), **described(lib)})
            except Exception:
                if lib == "gpuarray":
                    raise

    results = collect(options, measure)
    summarise(results, tabulate(results, dict.fromkeys(calls, 0), decimals=0), "calls")


if __name__ == "__main__":
    main()
