"""Kernels whose text goes to the compiler of a CUDA or OpenCL device, unchecked."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._support.arguments import integers
from gpuarray._support.types import DeviceLike, Ints

from ._signature import Argument, Kernel, Signed, bind, declared
from ._types import Parameter


class Grid(NamedTuple):
    """So many `groups` along up to three axes, each of `group_shape` threads. Axis 0 is CUDA's x.

    `local_bytes` is the size of the array that `GA_DECL_SHARED_BODY` declares.
    """

    groups: Ints
    group_shape: Ints
    local_bytes: int = 0


class KernelInfo(NamedTuple):
    """A compiled kernel's largest group, its best multiple, and the local bytes it declares."""

    max_group_size: int
    preferred_group_multiple: int
    local_memory: int


def byte_offset(array: Array) -> int:
    """How far the first element lies from the start of the buffer, which a `RawKernel` gets."""
    return _core.byte_offset(array)


class RawElementwise(Kernel):
    """An `Elementwise` kernel whose code is any CLUDA, after a preamble of macros and functions.

    The text is compiled by the first call. **Nothing checks it:** it must end, do nothing that C
    leaves undefined, touch no memory but its own variables, and wait at no barrier.
    """

    def __init__(
        self,
        parameters: Iterable[Parameter],
        code: str,
        *,
        preamble: str = "",
        convert_f16: bool = False,
    ) -> None:
        self.parameters = tuple(parameters)
        self._handle = _core.RawElementwise(declared(self.parameters), preamble, code, convert_f16)


class RawKernel(Signed):
    """The kernel `name` of hand-written CLUDA, CUDA or OpenCL, compiled for one device.

    `parameters` mirror the kernel's own, without any `GA_DECL_SHARED_PARAM`. `ga_size` is uint64,
    and `ga_ssize` int64. **An array arrives as a pointer to the start of its buffer**, even if it
    is a view, so pass its `byte_offset` too.

    **Nothing checks the kernel:** it must end, do nothing that its language leaves undefined, stay
    within its arrays' buffers, and write only those that are declared as written.
    """

    def __init__(
        self,
        source: str,
        name: str,
        parameters: Iterable[Parameter],
        *,
        language: Literal["cluda", "cuda", "opencl"] = "cluda",
        device: DeviceLike = None,
    ) -> None:
        self.parameters = tuple(parameters)
        self._handle = _core.RawKernel(source, name, declared(self.parameters), language, device)

    @property
    def device(self) -> Device:
        """The device that it was compiled for."""
        return self._handle.device

    @property
    def info(self) -> KernelInfo:
        """What the driver tells of the compiled kernel."""
        return KernelInfo(*self._handle.info)

    def grid_for(self, n: int) -> Grid:
        """The grid that `launch(n, ...)` uses: one axis, with `n` threads or a few more."""
        return Grid(*self._handle.grid_for(n))

    def launch(self, threads: int | Grid, /, *arguments: Argument, **named: Argument) -> None:
        """Queues the kernel on a grid, or on at least so many threads along axis 0."""
        grid = threads if isinstance(threads, Grid) else self.grid_for(threads)
        terms = bind(self.parameters, arguments, named)
        self._handle.launch(
            _padded(grid.groups), _padded(grid.group_shape), grid.local_bytes, terms
        )


def _padded(counts: Ints) -> Sequence[int]:
    given = integers(counts)
    if not 1 <= len(given) <= 3 or min(given) < 0:
        raise ValueError(f"a grid has one to three counts, and none negative, but got {counts}")
    return [*given, 1, 1][:3]
