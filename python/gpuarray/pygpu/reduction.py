"""Reductions with an operator of your own."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import axes_of
from gpuarray._support.types import Ints
from gpuarray.kernel import Accumulator, Parameter, RawElementwise, Reduction

from ._context import GpuContext, ensure_context
from ._elemwise import arrays_in, safe_kernel
from ._errors import translated
from ._gpu_array import GpuArray, unwrapped
from ._typecodes import TypeLike, as_dtype
from .dtypes import parse_c_arg_backend
from .tools import Argument, ArrayArg, ScalarArg, common_shape

__all__ = ["ReductionKernel", "reduce1"]


class ReductionKernel:
    """Folds `map_expr`, such as "x[i] * y[i]", over the axes for which `redux` is true.

    `reduce_expr` joins `a` and `b` in `dtype_out`, and must commute. `arguments` is a text such as
    "float *x, int k" or a list of `ArrayArg` and `ScalarArg`, and is by default one array `x` of
    `dtype_out`. `init_nd` has no effect.
    """

    @translated()
    def __init__(
        self,
        context: GpuContext,
        dtype_out: TypeLike,
        neutral: str,
        reduce_expr: str,
        redux: Sequence[bool],
        map_expr: str | None = None,
        arguments: str | Sequence[Argument] | None = None,
        preamble: str = "",
        init_nd: int | None = None,
    ) -> None:
        self.context, self.dtype_out = ensure_context(context), as_dtype(dtype_out)
        self.redux = tuple(redux)
        if not any(self.redux):
            raise ValueError(f"redux is {redux}, which reduces no axis")
        if isinstance(arguments, str):
            arguments = [parse_c_arg_backend(c, ScalarArg, ArrayArg) for c in arguments.split(",")]
        self.arguments = [ArrayArg(dtype_out, "x")] if arguments is None else list(arguments)
        refuse_float16(self.dtype_out, *(argument.dtype for argument in self.arguments))
        if map_expr is None and len(self.arguments) != 1:
            raise ValueError(f"a reduction of {len(self.arguments)} arguments needs a map_expr")
        parameters = [
            (Parameter.input if isinstance(a, ArrayArg) else Parameter.scalar)(a.name, a.dtype)
            for a in self.arguments
        ]
        mapped = map_expr or self.arguments[0].name
        total = Accumulator("total", self.dtype_out, mapped, reduce_expr, str(neutral))
        self._kernel = safe_kernel(
            lambda: Reduction(parameters, [total]),
            self.context,
            f"{mapped} {reduce_expr} {neutral}",
            ["a", "b", "i", *(parameter.name for parameter in parameters)],
            preamble,
        ) or _RawReduction(parameters, total, preamble)

    @translated()
    def __call__(
        self, *args: Any, broadcast: bool | None = None, out: GpuArray | None = None
    ) -> GpuArray:
        """The totals, which are put in `out` if it is given."""
        arrays = arrays_in(self.context, args)
        shape = common_shape(arrays, broadcast)
        if len(shape) != len(self.redux):
            raise ValueError(f"redux is {self.redux}, but the shape is {shape}")
        axes = [axis for axis, is_removed in enumerate(self.redux) if is_removed]
        return stored(self._kernel.reduce(*map(unwrapped, args), axis=axes), arrays[0], out)


class _RawReduction:
    """A reduction in unrestricted C, which folds each line in half until one element is left."""

    def __init__(self, parameters: list[Parameter], total: Accumulator, preamble: str) -> None:
        def kernel(inputs: list[Parameter], value: str) -> RawElementwise:
            output = Parameter.output("pygpu_total", total.dtype)
            return RawElementwise(
                [output, *inputs], f"{output.name} = ({value})", preamble=preamble
            )

        names = "|".join(parameter.name for parameter in parameters)
        self._map = kernel(parameters, re.sub(rf"\b({names})\s*\[\s*i\s*\]", r"\1", total.map))
        self._combine = kernel([Parameter.input(side, total.dtype) for side in "ab"], total.combine)
        self._neutral = kernel([], total.neutral)

    def reduce(self, *arguments: Any, axis: list[int]) -> Array:
        mapped = _core.moveaxis(self._map.apply(*arguments), axis, range(-len(axis), 0))
        kept, length = mapped.shape[: -len(axis)], math.prod(mapped.shape[-len(axis) :])
        if length == 0:
            totals = _core.empty(kept, mapped.dtype, "C", mapped.device)
            self._neutral(totals)
            return totals
        lines = _core.reshape(mapped, (*kept, length), "C")
        while half := length // 2:
            self._combine(lines[..., :half], lines[..., :half], lines[..., length - half : length])
            length -= half
        return _core.copy(lines[..., 0], "C")


def refuse_float16(*dtypes: np.dtype[Any]) -> None:
    """Raises what pygpu raises for a reduction of float16."""
    if np.dtype(np.float16) in dtypes:
        raise NotImplementedError("pygpu reduces no float16; cast it, or reduce its `native`")


def stored(totals: Array, like: GpuArray, out: GpuArray | None) -> GpuArray:
    """`out` once it has the totals, or else the totals in C order, with the class of `like`."""
    if out is None:
        return like._holding(totals).astype(totals.dtype, "C", copy=False)
    if (out.shape, out.dtype) != (totals.shape, totals.dtype):
        raise TypeError(
            f"out is {out.dtype} of shape {out.shape}, "
            f"but the result is {totals.dtype} of shape {totals.shape}"
        )
    out[...] = totals
    return out


def reduce1(
    ary: GpuArray,
    op: str | None,
    neutral: str,
    out_type: TypeLike,
    axis: Ints | None = None,
    out: GpuArray | None = None,
    oper: str | None = None,
) -> GpuArray:
    """`ary` folded over `axis` by `oper`, or else by the C operator `op`."""
    axes = axes_of(axis, ary.ndim)
    # One more axis to reduce leaves none of NumPy's cases without any.
    redux = [True, *(k in axes for k in range(ary.ndim))]
    combine, arguments = oper or f"a {op} b", [ArrayArg(ary.dtype, "x")]
    kernel = ReductionKernel(ary.context, out_type, neutral, combine, redux, arguments=arguments)
    return kernel(ary[None], out=out)
