"""Times one program in one library, or compares it with NumPy. programs.py describes a program."""

import math
import os
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from libraries import Array, Call, Library, Namespace, adapter, counters, names

Program = dict[str, Any]
Arguments = Sequence[Any]
Row = dict[str, Any]
SECONDS_PER_BATCH = 0.005


def namespace(program: Program, lib: str, xp: Namespace) -> Namespace:
    """What a program gets as `xp`. gpuarray is always given as it is."""
    if lib == "gpuarray" or "names" not in program:
        return xp
    return names(xp, **program["names"](lib, xp))


def leaves(value: Any) -> list[Any]:
    """The arrays and numbers in nested tuples and lists."""
    if isinstance(value, (tuple, list)):
        return [leaf for item in value for leaf in leaves(item)]
    return [] if value is None else [value]


def arrays(value: Any) -> list[Array]:
    return [leaf for leaf in leaves(value) if hasattr(leaf, "shape")]


def arguments(program: Program, size: str, upload: Callable[[Any], Array]) -> list[Any]:
    def move(value: Any) -> Any:
        if isinstance(value, (tuple, list)):
            return [move(item) for item in value]
        return upload(value) if isinstance(value, np.ndarray) else value

    return [move(value) for value in program["inputs"](np.random.default_rng(0), **program[size])]


def eager_call(program: Program, size: str, lib: str) -> Call:
    """Moves the inputs to the device. The call returns when all of its work is done."""
    xp, upload, _, force, sync = adapter(lib)
    xp = namespace(program, lib, xp)
    args = arguments(program, size, upload)
    inputs = arrays(args)
    force(*inputs)
    sync()

    def call() -> None:
        out = program["run"](xp, *args)
        force(*arrays(out), *inputs)
        sync()

    return call


def torch_compile_call(program: Program, size: str) -> Call:
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    import torch

    xp, upload, _, _, sync = adapter("torch")
    xp = namespace(program, "torch", xp)
    args = arguments(program, size, upload)
    compiled = torch.compile(lambda *a: program["run"](xp, *a), dynamic=False)
    return lambda: (compiled(*args), sync())


def jax_call(name: str, program: Program, size: str) -> Call:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as j
    from jax_programs import REWRITES

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    run: Callable[..., Any] = REWRITES.get(name) or program["run"]
    args = arguments(program, size, j.asarray)
    if name == "mandelbrot":
        args.append(j.asarray(-2.0))  # or the whole program is a constant
    xp = names(j, top_k=jax.lax.top_k)
    static = [i for i, a in enumerate(args) if isinstance(a, (int, float))]
    compiled = jax.jit(lambda *a: run(xp, *a), static_argnums=static)
    return lambda: jax.block_until_ready(compiled(*args))


def seconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def counted(call: Call, lib: str, *keys: str) -> tuple[float, dict[str, int]]:
    """The seconds of a call, and what it adds to those of the counters `keys` that `lib` has."""
    before = counters(lib)
    elapsed = seconds(call)
    after = counters(lib)
    return elapsed, {key: after[key] - before[key] for key in keys if key in after}


def warm_up(call: Call, lib: str) -> Row:
    """Makes the first call, which compiles, and one more."""
    first, counts = counted(call, lib, "compiles")
    call()
    return {"first_ms": first * 1e3, **counts}


def steady(call: Call, lib: str) -> Row:
    """The median of up to half a second of calls, after a warm-up."""
    warm, counts = counted(call, lib, "launches")
    if warm < 0.5:
        warm = min(seconds(call) for _ in range(3))
    calls = max(3, min(51, int(0.5 / warm)))
    return {"ms": statistics.median(seconds(call) for _ in range(calls)) * 1e3, **counts}


def batched(call: Call, library: Library) -> Row:
    """The median time of a call in batches that wait for the device once, after a warm-up."""

    def each_of(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            results = call()
            library.force(*arrays(results))
        library.synchronise()
        return (time.perf_counter() - start) / calls

    first, warm = each_of(1), each_of(1)
    calls = max(1, int(SECONDS_PER_BATCH / warm))
    us = statistics.median(each_of(calls) for _ in range(5 if warm < 0.2 else 1)) * 1e6
    return {"us": us, "first_ms": first * 1e3}


def compare(what: str, got: Array, want: Array, program: Program, same_dtype: bool) -> float:
    """Raise on a mismatch; return the largest accepted error, as a share of the tolerance."""
    if got.shape != want.shape or (same_dtype and got.dtype != want.dtype):
        raise AssertionError(f"{what} is {got.dtype}{got.shape}, in NumPy {want.dtype}{want.shape}")
    if want.dtype.kind in "fc":
        scale = np.abs(want) + math.sqrt(np.mean(np.abs(want) ** 2, dtype="float64"))
        error = np.abs(got - want) / np.maximum(
            program["tolerance"] * scale, np.finfo(want.dtype).tiny
        )
    else:
        error = 2.0 * (got != want)
    good = error <= 1  # false for NaN
    wrong = want.size - np.count_nonzero(good)
    if wrong > program.get("outliers", 0) * want.size:
        at = tuple(map(int, np.unravel_index(np.argmax(error), want.shape)))
        raise AssertionError(
            f"{what} differs in {wrong} of {want.size}: {got[at]} at {at}, in NumPy {want[at]}"
        )
    return float(np.max(error, where=good, initial=0))


def check(program: Program, size: str, lib: str) -> Row:
    """Compares the outputs and the inputs with NumPy's, after each of two calls."""
    xp, upload, download, force, sync = adapter(lib)
    xp, host = namespace(program, lib, xp), namespace(program, "numpy", np)
    same_dtype = lib != "torch"
    args, reference = arguments(program, size, upload), arguments(program, size, np.asarray)
    worst = 0.0
    for call in (1, 2):
        out, expected = program["run"](xp, *args), program["run"](host, *reference)
        force(*arrays(out), *arrays(args))
        sync()
        for kind, ours, theirs in (("output", out, expected), ("input", args, reference)):
            for i, (got, want) in enumerate(zip(leaves(ours), leaves(theirs), strict=True)):
                got = np.asarray(download(got) if hasattr(got, "shape") else got)
                worst = max(
                    worst,
                    compare(f"call {call}, {kind} {i}", got, np.asarray(want), program, same_dtype),
                )
    return {"error": worst}


def attempt(measure: Callable[[], Row]) -> Row:
    """The row, or one that says why there is none."""
    try:
        return measure()
    except Exception as error:
        return {"failed": f"{type(error).__name__}: {str(error)[:200]}"}
