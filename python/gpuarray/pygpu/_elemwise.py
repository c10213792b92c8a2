"""Elementwise kernels: safe and fused where the text allows, and otherwise raw."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from gpuarray._support.errors import CompileError
from gpuarray.kernel import Elementwise, Parameter, RawElementwise

from ._context import GpuContext, ensure_context
from ._errors import translated
from ._gpu_array import GpuArray, unwrapped
from ._typecodes import TypeLike, as_dtype, dtype_to_typecode

Safe = TypeVar("Safe")


class arg:
    """A parameter of a `GpuElemwise`: an array that is read, written or both, or else a scalar."""

    def __init__(
        self,
        name: str,
        type: TypeLike,
        read: bool = False,
        write: bool = False,
        scalar: bool = False,
    ) -> None:
        if not (read or write or scalar):
            raise ValueError(f"`{name}` must be read, written or a scalar")
        self.name, self.typecode = name, dtype_to_typecode(type)
        self.read, self.write, self.scalar = read, write, scalar

    def _parameter(self) -> Parameter:
        dtype = as_dtype(self.typecode)
        if self.scalar:
            return Parameter.scalar(self.name, dtype)
        if self.write:
            return (Parameter.in_out if self.read else Parameter.output)(self.name, dtype)
        return Parameter.input(self.name, dtype)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", text))


def safe_kernel(
    make: Callable[[], Safe], context: GpuContext, text: str, names: Iterable[str], preamble: str
) -> Safe | None:
    """What `make` gives, unless `text`, which has the variables `names`, needs a C compiler."""
    macros = set(re.findall(r"#\s*define\s+(\w+)", preamble))
    if _words(text) & (macros | _words(preamble).difference(names)):
        return None
    try:
        return make()
    except CompileError:
        if context.kind == b"cpu":
            raise
        return None


def arrays_in(context: GpuContext, arguments: Iterable[Any]) -> list[GpuArray]:
    """The arrays among a kernel's arguments, which must be in its context."""
    arrays = [argument for argument in arguments if isinstance(argument, GpuArray)]
    for array in arrays:
        if array.context is not context:
            raise ValueError(f"the kernel is for {context}, but an array is in {array.context}")
    return arrays


class GpuElemwise:
    """C statements that run for each element, in which each of `args` is a variable.

    With `convert_f16`, float16 arrays are `float` variables. `nd` has no effect.
    """

    @translated()
    def __init__(
        self,
        ctx: GpuContext,
        expr: str,
        args: Sequence[arg],
        nd: int = 0,
        preamble: str = "",
        convert_f16: bool = False,
    ) -> None:
        self._context = ensure_context(ctx)
        parameters = [each._parameter() for each in args]
        self._kernel = safe_kernel(
            lambda: Elementwise(parameters, expr, convert_f16=bool(convert_f16)),
            self._context,
            expr,
            [each.name for each in args],
            preamble,
        ) or RawElementwise(parameters, expr, preamble=preamble, convert_f16=bool(convert_f16))

    @translated()
    def __call__(self, *args: Any, broadcast: bool = True, padshape: bool = True) -> None:
        """With `broadcast` inputs stretch axes of length 1, and with `padshape` they gain some."""
        shapes = [array.shape for array in arrays_in(self._context, args)]
        ndim = max(map(len, shapes), default=0)
        if not padshape and any(len(shape) != ndim for shape in shapes):
            raise ValueError(f"the shapes {shapes} differ in rank, and padshape is off")
        if not broadcast and len({(1,) * (ndim - len(shape)) + shape for shape in shapes}) > 1:
            raise ValueError(f"the shapes {shapes} differ, and broadcast is off")
        self._kernel(*map(unwrapped, args))
