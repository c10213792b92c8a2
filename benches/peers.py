#!/usr/bin/env python3
"""Time one set of array workloads on one GPU, in gpuarray and in its peers.

    peers.py [--libs gpuarray,cupy,torch,compile,jax] [--only REGEX] [--json FILE]

Each library runs in a process of its own, on random data. A figure is the
median wall time of a call in microseconds, after a warm-up, with the output
really computed and the device synchronised. `compile` is torch.compile and
`jax` is jax.jit; both skip the rows that they cannot run. Most rows take 2^28
float32, as a vector or as a matrix of 16384 x 16384.
"""

import json
import os
import re
import statistics
import sys
import time

from hardware import described
from harness import gather, summarise, tabulate

N, M = 1 << 28, 1 << 14
F, H, C = "float32", "float16", "complex64"


def chain(x, a, b):
    return x.sqrt(x.abs(a * b) + 1.0) * 0.5 - a / (b * b + 2.0)


def softmax(x, a):
    e = x.exp(a - x.max(a, axis=1, keepdims=True))
    return e / x.sum(e, axis=1, keepdims=True)


def stencil(x, a):
    return 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])


def tiny(x, a, b):
    for _ in range(100):
        a = a * 0.5 + b
    return a


# name: (inputs as (shape, dtype[, index bound]), least bytes moved or 0, function)
WORK = {
    "add_f32": ([((N,), F)] * 2, 12 * N, lambda x, a, b: a + b),
    "add_f16": ([((N,), H)] * 2, 6 * N, lambda x, a, b: a + b),
    "add_u8": ([((N,), "uint8", 100)] * 2, 3 * N, lambda x, a, b: a + b),
    "add_offset": ([((N,), F)] * 2, 12 * N, lambda x, a, b: a[1:] + b[:-1]),
    "cast_f32_f16": ([((N,), F)], 6 * N, lambda x, a: x.astype(a, x.float16)),
    "broadcast": ([((M, M), F), ((M, 1), F)], 8 * N, lambda x, a, b: a * b),
    "add_transposed": ([((M, M), F)] * 2, 12 * N, lambda x, a, b: a + b.T),
    "transpose_copy": ([((M, M), F)], 8 * N, lambda x, a: x.c_copy(a.T)),
    "nchw_to_nhwc": (
        [((256, 64, 128, 128), F)],
        8 * N,
        lambda x, a: x.c_copy(x.permute_dims(a, (0, 2, 3, 1))),
    ),
    "triu": ([((M, M), F)], 6 * N, lambda x, a: x.triu(a)),
    "fused_chain": ([((N,), F)] * 2, 12 * N, chain),
    "fused_stencil": ([((M, M), F)], 8 * N, stencil),
    "fused_sqdist": ([((M, M), F)] * 2, 8 * N, lambda x, a, b: x.sum((a - b) ** 2, axis=1)),
    "fused_softmax": ([((N // 4096, 4096), F)], 8 * N, softmax),
    "sum_all": ([((N,), F)], 4 * N, lambda x, a: x.sum(a)),
    "sum_rows": ([((M, M), F)], 4 * N, lambda x, a: x.sum(a, axis=1)),
    "sum_columns": ([((M, M), F)], 4 * N, lambda x, a: x.sum(a, axis=0)),
    "sum_short_rows": ([((N // 4, 3), F)], 4 * N, lambda x, a: x.sum(a, axis=1)),
    "sum_few_columns": ([((N // 4, 3), F)], 3 * N, lambda x, a: x.sum(a, axis=0)),
    "sum_outer_axes": ([((256, 64, 128, 128), F)], 4 * N, lambda x, a: x.sum(a, axis=(0, 2, 3))),
    "argmax_rows": ([((M, M), F)], 4 * N, lambda x, a: x.argmax(a, axis=1)),
    "var_columns": ([((M, M), F)], 4 * N, lambda x, a: x.var(a, axis=0)),
    "cumsum": ([((N,), F)], 8 * N, lambda x, a: x.cumulative_sum(a, axis=0)),
    "cumsum_columns": ([((M, M), F)], 8 * N, lambda x, a: x.cumulative_sum(a, axis=0)),
    "take_rows": (
        [((1 << 20, 256), F), ((1 << 20,), "int64", 1 << 20)],
        8 * N,
        lambda x, a, i: a[i],
    ),
    "gather_2d": ([((M, M), F)] + [((N // 8,), "int64", M)] * 2, 0, lambda x, a, i, j: a[i, j]),
    "mask_select": ([((N,), F)], 6 * N, lambda x, a: a[a > 0]),
    "sort": ([((N // 4,), F)], 0, lambda x, a: x.sort(a)),
    "argsort_rows": ([((1 << 16, 1024), F)], 0, lambda x, a: x.argsort(a, axis=1)),
    "topk_rows": ([((4096, 1 << 16), F)], 4 * N, lambda x, a: x.top_k(a, 64)),
    "topk_long": ([((N,), F)], 4 * N, lambda x, a: x.top_k(a, 1000)),
    "matmul_f32": ([((8192, 8192), F)] * 2, 0, lambda x, a, b: a @ b),
    "matmul_f16": ([((8192, 8192), H)] * 2, 0, lambda x, a, b: a @ b),
    "matmul_batched_4x4": ([((1 << 22, 4, 4), F)] * 2, 3 * N, lambda x, a, b: a @ b),
    "fft2": ([((8192, 8192), C)], 0, lambda x, a: x.fft.fftn(a)),
    "tiny_add": ([((1000,), F)] * 2, 0, lambda x, a, b: a + b),
    "tiny_200_ops": ([((1000,), F)] * 2, 0, tiny),
}
# torch.compile is timed where fusing or generating a kernel can help it.
NOT_COMPILED = re.compile("sort|topk|matmul|fft|mask|tiny_200")


class Names:
    """A module with a few names added or replaced."""

    def __init__(self, module, **extra):
        self.__dict__.update(extra, _module=module)

    def __getattr__(self, name):
        return getattr(self._module, name)


def adapter(lib):
    """Return (namespace, upload, wrap, force, synchronise) for a library."""
    same = lambda f: f
    if lib == "gpuarray":
        import gpuarray as g

        def force(out):
            g.eval(*(out if isinstance(out, tuple) else (out,)))

        return Names(g, c_copy=g.ascontiguousarray), g.asarray, same, force, g.synchronize
    if lib == "cupy":
        import cupy as c

        def top_k(a, k):
            return c.argpartition(a, -k, axis=-1)[..., -k:]

        names = Names(
            c,
            c_copy=c.ascontiguousarray,
            permute_dims=c.transpose,
            top_k=top_k,
            cumulative_sum=c.cumsum,
            astype=lambda a, t: a.astype(t),
        )
        return names, c.asarray, same, same, c.cuda.Device().synchronize
    if lib == "jax":
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax
        import jax.numpy as j

        jax.config.update("jax_default_matmul_precision", "highest")  # no TF32, as in the others
        last = [None]
        names = Names(j, c_copy=j.copy, top_k=jax.lax.top_k)
        return (
            names,
            j.asarray,
            jax.jit,
            lambda out: last.__setitem__(0, out),
            lambda: jax.block_until_ready(last[0]),
        )
    import types

    import torch as t

    names = types.SimpleNamespace(
        **{n: getattr(t, n) for n in "sqrt abs exp sum argmax triu argsort fft float16".split()},
        c_copy=lambda a: a.contiguous(),
        permute_dims=t.permute,
        astype=lambda a, d: a.to(d),
        max=t.amax,
        var=lambda a, axis: t.var(a, axis, correction=0),
        top_k=t.topk,
        cumulative_sum=lambda a, axis: t.cumsum(a, axis),
        sort=lambda a: t.sort(a).values,
    )
    wrap = (lambda f: t.compile(f, dynamic=False)) if lib == "compile" else same
    return names, lambda a: t.from_numpy(a).cuda(), wrap, same, t.cuda.synchronize


def host_input(pool, position, shape, dtype, bound=None):
    import numpy as np

    size = int(np.prod(shape))
    if bound:
        return np.random.default_rng(position).integers(0, bound, shape, dtype=dtype)
    data = pool[position * 1024 :]
    return (
        data[: 2 * size].view(C) if dtype == C else data[:size].astype(dtype, copy=False)
    ).reshape(shape)


def measure(lib, only):
    import numpy as np

    names, upload, wrap, force, sync = adapter(lib)
    pool = np.random.default_rng(0).standard_normal(N + 4096, dtype=F)
    for name, (specs, _, function) in WORK.items():
        if not re.search(only, name) or (lib == "compile" and NOT_COMPILED.search(name)):
            continue
        try:
            if lib == "compile":
                sys.modules["torch"].compiler.reset()
            args = [upload(host_input(pool, i, *spec)) for i, spec in enumerate(specs)]
            call = wrap(lambda *a: function(names, *a))

            def run(calls):
                start = time.perf_counter()
                for _ in range(calls):
                    force(call(*args))
                sync()
                return (time.perf_counter() - start) / calls

            first = run(1)
            calls = max(1, min(2000, int(0.03 / run(2))))
            us = statistics.median(run(calls) for _ in range(7)) * 1e6
            row = {"name": name, "us": us, "first_ms": first * 1e3, **described(lib)}
            print(json.dumps(row), flush=True)
        except Exception as error:
            print(f"{lib} {name}: {type(error).__name__}: {str(error)[:100]}", file=sys.stderr)


def main():
    results = gather(__doc__, ["gpuarray", "cupy", "torch", "compile", "jax"], measure)
    ratios = tabulate(results, {name: least for name, (_, least, _) in WORK.items()}, decimals=0)
    summarise(results, ratios, "rows")


if __name__ == "__main__":
    main()
