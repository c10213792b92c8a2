"""Hand-written kernels."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from gpuarray import _core
from gpuarray._support.types import Ints
from gpuarray.kernel import Grid, Parameter, RawKernel

from ._context import GpuContext, ensure_context
from ._errors import Unpicklable, UnsupportedException, translated
from ._gpu_array import GpuArray
from ._typecodes import TypeLike, as_dtype


class GpuKernel(Unpicklable):
    """The kernel `name` of CLUDA `source`, or of native source if `cuda` or `opencl` is set.

    `types` has `GpuArray`, `SIZE`, `SSIZE` or a dtype for each parameter. An array arrives as the
    start of its buffer, so pass its `offset` too. Nothing checks what the kernel does.
    """

    def __init__(
        self,
        source: str,
        name: str,
        types: Sequence[TypeLike | type[GpuArray]],
        context: GpuContext | None = None,
        have_double: bool = False,
        have_small: bool = False,
        have_complex: bool = False,
        have_half: bool = False,
        cuda: bool = False,
        opencl: bool = False,
    ) -> None:
        self.context = ensure_context(context)
        if have_double and not self.context.device.info["has_f64"]:
            raise UnsupportedException(f"{self.context.device} has no float64")
        self._language: Literal["cluda", "cuda", "opencl"] = "cluda"
        if cuda != opencl:
            self._language = "cuda" if cuda else "opencl"
        self._source, self._name = source, name
        self._dtypes = [None if kind is GpuArray else as_dtype(kind) for kind in types]
        self._kernels: dict[frozenset[int], RawKernel] = {}
        # Mistakes in the source are raised now. Types that do not fit it matter only to a launch.
        with suppress(ValueError):
            self._kernel()

    def _kernel(self, read_only: frozenset[int] = frozenset()) -> RawKernel:
        """The kernel, declared to write every array but those at the given places."""

        def parameter(place: int, dtype: np.dtype[Any] | None) -> Parameter:
            buffer = Parameter.input if place in read_only else Parameter.in_out
            name = f"argument{place}"
            return buffer(name, np.uint8) if dtype is None else Parameter.scalar(name, dtype)

        if read_only not in self._kernels:
            parameters = [parameter(*each) for each in enumerate(self._dtypes)]
            with translated():
                self._kernels[read_only] = RawKernel(
                    self._source,
                    self._name,
                    parameters,
                    language=self._language,
                    device=self.context.device,
                )
        return self._kernels[read_only]

    @property
    def maxlsize(self) -> int:
        """The most threads in a group."""
        return self._kernel().info.max_group_size

    @property
    def preflsize(self) -> int:
        """Groups run best with a multiple of so many threads."""
        return self._kernel().info.preferred_group_multiple

    @property
    def numargs(self) -> int:
        """The number of arguments."""
        return len(self._dtypes)

    @translated()
    def __call__(
        self,
        *args: Any,
        n: int | None = None,
        gs: Ints | None = None,
        ls: Ints | None = None,
        shared: int = 0,
    ) -> None:
        """Runs at least `n` threads, or `gs` groups of `ls`, with `shared` dynamic local bytes."""
        if len(args) != self.numargs:
            raise TypeError(f"{self._name} takes {self.numargs} arguments, but got {len(args)}")
        arguments = list(map(_argument, self._dtypes, args))
        arrays = [(place, a) for place, a in enumerate(args) if isinstance(a, GpuArray)]
        kernel = self._kernel(frozenset(place for place, a in arrays if not a.flags.writeable))
        kernel.launch(_grid(kernel, n, gs, ls)._replace(local_bytes=shared), *arguments)


def _argument(dtype: np.dtype[Any] | None, value: Any) -> Any:
    if dtype is not None:
        if dtype.kind not in "iu" and dtype not in (np.float32, np.float64):
            raise ValueError(f"a kernel's scalar must be an integer, float32 or float64: {dtype}")
        return value
    if not isinstance(value, GpuArray):
        raise TypeError(f"expected a GpuArray, but got {type(value).__name__}")
    # The kernel takes a buffer of any dtype.
    return _core.strided_view(value.native, np.uint8, 0, [(0, 1)], True)


def _grid(kernel: RawKernel, n: int | None, gs: Any, ls: Any) -> Grid:
    if gs is not None and ls is not None:
        return Grid(gs, ls)
    if n is None:
        raise ValueError("a launch needs `n`, or both `gs` and `ls`")
    if gs is None and ls is None:
        return kernel.grid_for(n)
    given = np.ravel(ls if gs is None else gs)
    if given.size != 1 or given[0] < 1:
        raise ValueError(f"with `n`, `gs` or `ls` must be one positive number, not {given}")
    other = -(-n // operator.index(given[0]))
    if gs is None:
        return Grid(other, ls)
    return Grid(gs, max(1, min(other, kernel.info.max_group_size)))
