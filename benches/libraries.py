"""One interface to gpuarray and to its eager peers."""

import functools
import gc
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# The same code runs on every library, and they share no types.
Array = Any
Namespace = Any
Call = Callable[[], object]


class Library(NamedTuple):
    xp: Namespace
    upload: Callable[[Any], Array]
    download: Callable[[Array], Any]
    force: Callable[..., object]
    synchronise: Call


def names(module: Namespace, **extra: Any) -> Namespace:
    """A module's public names, a few added or replaced, as quick to look up as the module's."""
    return types.SimpleNamespace(**{n: v for n, v in vars(module).items() if n[0] != "_"} | extra)


def torch_like(t: Namespace, device: Any) -> Namespace:
    """PyTorch under NumPy's names. It takes `axis` and `keepdims` by itself."""
    t.set_default_dtype(t.float64)
    t.set_grad_enabled(False)
    t.Tensor.astype, t.Tensor.copy = t.Tensor.to, t.Tensor.clone

    def on_device(f: Callable[..., Array]) -> Callable[..., Array]:
        return functools.partial(f, device=device)

    return names(
        t,
        **{n: on_device(getattr(t, n)) for n in "arange linspace zeros ones full empty".split()},
        fft=names(t.fft, fftfreq=on_device(t.fft.fftfreq)),
        max=t.amax,
        min=t.amin,
        var=functools.partial(t.var, correction=0),
        maximum=lambda a, b: t.maximum(a, b) if t.is_tensor(b) else t.clamp_min(a, b),
        minimum=lambda a, b: t.minimum(a, b) if t.is_tensor(b) else t.clamp_max(a, b),
    )


def adapter(lib: str) -> Library:
    nothing = lambda *arrays: None
    if lib == "gpuarray":
        import gpuarray as g

        download = getattr(g, "asnumpy", lambda a: np.from_dlpack(a, device="cpu"))
        return Library(g, g.asarray, download, g.eval, g.synchronize)
    if lib == "cupy":
        import cupy as c

        return Library(c, c.asarray, c.asnumpy, nothing, c.cuda.Device().synchronize)
    if lib == "torch":
        import torch as t

        upload = lambda a: t.from_numpy(a).cuda()
        return Library(
            torch_like(t, t.device("cuda")),
            upload,
            lambda a: a.cpu().numpy(),
            nothing,
            t.cuda.synchronize,
        )
    return Library(np, np.array, np.asarray, nothing, nothing)


def peak_meter(lib: str) -> Callable[[Call], int] | None:
    """Start a program's count. Return a function that takes a call and gives the peak, or None."""
    gc.collect()
    if lib == "gpuarray":

        def peak(call: Call) -> int:
            call()
            return counters(lib)["peak_bytes"]

    elif lib == "cupy":
        import cupy as c

        c.fft.config.get_plan_cache().clear()  # plans hold their workspaces
        pool = c.get_default_memory_pool()
        pool.free_all_blocks()
        seen = [pool.used_bytes()]

        class Watch(c.cuda.MemoryHook):  # type: ignore[misc]
            def malloc_postprocess(self, **_: Any) -> None:
                seen.append(pool.used_bytes())

        def peak(call: Call) -> int:
            with Watch():
                call()
            return int(max(seen) - seen[0])

    elif lib == "torch":
        import torch as t

        t.cuda.empty_cache()
        t.cuda.reset_peak_memory_stats()
        before = t.cuda.memory_allocated()

        def peak(call: Call) -> int:
            call()
            return int(t.cuda.max_memory_allocated() - before)

    else:
        return None
    return peak


def counters(lib: str) -> dict[str, int]:
    """The device's statistics, which only gpuarray keeps."""
    if lib != "gpuarray":
        return {}
    import gpuarray

    return gpuarray.device(None).stats()
