"""Contexts, each of which stands for one device."""

from __future__ import annotations

import ctypes
import functools
import re
import sys

from gpuarray import _core
from gpuarray._core import Device
from gpuarray._support.errors import DeviceError

from ._errors import GpuArrayException, Unpicklable, UnsupportedException, translated


class GpuContext(Unpicklable):
    """A device and its limits. `init` gives the one context that each device has."""

    def __init__(self, device: Device) -> None:
        info = device.info
        self.device = device
        self.kind: bytes = info["backend"].encode()
        self.devname: str = info["name"]
        self.unique_id: str = info["pci_address"] or info["id"]
        self.bin_id: bytes = info["binary_id"].encode()
        self.lmemsize: int = info["local_memory"]
        self.numprocs: int = info["compute_units"]
        self.total_gmem: int = info["total_memory"]
        self.maxlsize: int = info["max_group_size"]
        self.maxlsize0, self.maxlsize1, self.maxlsize2 = map(int, info["max_group_shape"])
        self.maxgsize0, self.maxgsize1, self.maxgsize2 = map(int, info["max_groups"])

    @property
    def free_gmem(self) -> int:
        """The bytes that new arrays can take."""
        free, stats = self.device.free_memory(), self.device.stats()
        if free is None:
            return self.total_gmem - stats["bytes_in_use"]
        return free + stats["bytes_pooled"]

    @property
    def largest_memblock(self) -> int:
        """The bytes that one new array can take."""
        return min(self.free_gmem, int(self.device.info["largest_buffer"]))

    @functools.cached_property
    def ptr(self) -> int:
        """The `CUcontext`, which is the GPU's primary one."""
        if self.kind != b"cuda":
            raise UnsupportedException(f"{self.device} does not hand out its driver's context")
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        ordinal = int(str(self.device).removeprefix("cuda"))
        gpu, context = ctypes.c_int(), ctypes.c_void_p()
        status = driver.cuDeviceGet(ctypes.byref(gpu), ordinal)
        status = status or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), gpu)
        if context.value is None:
            raise GpuArrayException(f"CUDA gives no context for {self.device}: error {status}")
        return context.value

    def __repr__(self) -> str:
        return f"<GpuContext on {self.device}>"


_contexts: dict[Device, GpuContext] = {}
_default: GpuContext | None = None


def context_of(device: Device) -> GpuContext:
    """The context that stands for `device`."""
    return _contexts.get(device) or _contexts.setdefault(device, GpuContext(device))


def init(
    dev: str,
    sched: str = "default",
    single_stream: bool = False,
    kernel_cache_path: str | None = None,
    max_cache_size: int = sys.maxsize,
    initial_cache_size: int = 0,
) -> GpuContext:
    """The context of "cuda", "cudaN", "opencl", "openclP:D", "cpu" or a registered device's name.

    No option has an effect.
    """
    registered = _core.registered_devices()
    if dev not in registered and not re.fullmatch(r"cuda\d*|opencl(\d+:\d+)?|cpu", dev):
        names = ", ".join([*registered, "cuda", "cudaN", "opencl", "openclP:D"])
        raise ValueError(f"the device {dev!r} is none of {names} and cpu")
    if sched not in ("default", "single", "multi"):
        raise ValueError(f"sched is {sched!r}, but must be 'default', 'single' or 'multi'")
    with translated(DeviceError):
        return context_of(_core.device(dev))


def set_default_context(ctx: GpuContext | None) -> None:
    """Makes `ctx` the context of the calls that give none."""
    global _default
    _default = None if ctx is None else ensure_context(ctx)


def get_default_context() -> GpuContext | None:
    """The context of the calls that give none, if one is set."""
    return _default


def ensure_context(context: GpuContext | None) -> GpuContext:
    """The given context, or else the default one."""
    chosen = _default if context is None else context
    if not isinstance(chosen, GpuContext):
        raise TypeError(f"expected a context, but got {chosen!r}; or call set_default_context")
    return chosen


def _platforms(kind: str | bytes) -> list[int]:
    """The platform of each device of a kind."""
    name = kind.decode() if isinstance(kind, bytes) else kind
    if name not in ("cuda", "opencl", "cpu"):
        raise ValueError(f"the kind is {kind!r}, but must be 'cuda', 'opencl' or 'cpu'")
    patterns = {"cuda": r"cuda()\d+", "opencl": r"opencl(\d+):\d+", "cpu": "cpu()"}
    matches = (re.fullmatch(patterns[name], device) for device in _core.survey())
    return [int(match[1] or 0) for match in matches if match]


def count_platforms(kind: str | bytes) -> int:
    """The number of platforms of a kind. CUDA has at most one."""
    return max(_platforms(kind), default=-1) + 1


def count_devices(kind: str | bytes, platform: int) -> int:
    """The number of devices on a platform."""
    return _platforms(kind).count(platform)
