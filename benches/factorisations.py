#!/usr/bin/env python3
"""Time linear algebra in float64, in gpuarray and in its peers.

    factorisations.py [--libs gpuarray,cupy,torch,numpy] [--only REGEX] [--json FILE]

A row's name has the order of its matrices, and `_of_` how many there are. A figure is the median
wall time of a call in microseconds, after a warm-up. With NumPy among the libraries, each row does
a tenth of the work, to suit a processor.
"""

import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from hardware import described
from harness import emit, gather, summarise, tabulate
from libraries import Array, Namespace, adapter
from measuring import batched

TALL = (500_000, 20)
ROWS = """
    solve_4096 solve_200 inv_2048 cholesky_4096 slogdet_2048 qr_2048 eigh_2048 svd_1024
    qr_tall svd_tall lstsq_tall
    det_3_of_1000000 inv_3_of_1000000 inv_4_of_1000000 solve_4_of_1000000 cholesky_4_of_1000000
    eigh_3_of_20000 svd_3_of_20000
    qr_8_of_2000 solve_16_of_50000 eigh_16_of_10000 cholesky_32_of_10000
""".split()


def shape_of(name: str, share: float) -> tuple[int, ...]:
    match name.split("_")[1:]:
        case ["tall"]:
            return int(TALL[0] * share), TALL[1]
        case [order, "of", count]:
            return int(int(count) * share), int(order), int(order)
        case sizes:
            return (int(int(sizes[0]) * share ** (1 / 3)),) * 2


def call_of(name: str, la: Namespace, a: Array) -> Callable[[], Any]:
    function = name.partition("_")[0]
    if function == "solve":
        b = a[..., :1] if a.ndim > 2 else a[:, :8] if len(a) > 1000 else a[0]
        return lambda: la.solve(a, b)
    if function == "lstsq":
        return lambda: la.lstsq(a, a[:, :1], rcond=None)[0]
    if function == "svd":
        return lambda: la.svd(a, full_matrices=False)
    return lambda: getattr(la, function)(a)


def measure(lib: str, only: str) -> None:
    library, share = adapter(lib), 0.1 if "numpy" in " ".join(sys.argv[1:]) else 1
    for name in (name for name in ROWS if re.search(only, name)):
        host = np.random.default_rng(0).standard_normal(shape_of(name, share))
        if name.startswith(("cholesky", "eigh")):
            host = host @ host.mT + np.eye(host.shape[-1])
        call = call_of(name, library.xp.linalg, library.upload(host))
        emit(name, {**batched(call, library), **described(lib)})


def main() -> None:
    results = gather(__doc__, ["gpuarray", "cupy", "torch"], measure, on_request=["numpy"])
    summarise(results, tabulate(results, dict.fromkeys(ROWS, 0), decimals=0), "rows")


if __name__ == "__main__":
    main()
