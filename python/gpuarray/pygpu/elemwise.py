"""Elementwise kernels, and shortcuts for those of one C operator."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from gpuarray import _core

from ._context import GpuContext
from ._elemwise import GpuElemwise, arg
from ._errors import translated
from ._gpu_array import GpuArray, unwrapped
from ._typecodes import TypeLike, as_dtype, dtype_to_ctype
from .dtypes import get_common_dtype, get_np_obj
from .gpuarray import empty

__all__ = ["GpuElemwise", "arg", "as_argument", "compare", "elemwise1", "elemwise2", "ielemwise2"]

_COMPARISONS = {
    "<": "less",
    "<=": "less_equal",
    "==": "equal",
    "!=": "not_equal",
    ">=": "greater_equal",
    ">": "greater",
}


def as_argument(o: Any, name: str, read: bool = False, write: bool = False) -> arg:
    """The parameter that `o` can be given for. Whatever is not a `GpuArray` is a scalar."""
    return arg(name, get_np_obj(o).dtype, read, write, scalar=not isinstance(o, GpuArray))


@functools.lru_cache(maxsize=256)
def _kernel(
    context: GpuContext, code: str, convert_f16: bool, *args: tuple[Any, ...]
) -> GpuElemwise:
    return GpuElemwise(context, code, [arg(*each) for each in args], convert_f16=convert_f16)


def _run(code: str, convert_f16: bool, broadcast: bool, updates: bool, **operands: Any) -> None:
    """Runs `code`, which writes the first operand, and reads that too if it `updates`."""
    values = list(operands.values())
    args = [
        (name, get_np_obj(value).dtype, updates or k > 0, k == 0, not isinstance(value, GpuArray))
        for k, (name, value) in enumerate(operands.items())
    ]
    _kernel(values[0].context, code, convert_f16, *args)(*values, broadcast=broadcast)


def _common_shape(a: Any, b: Any, broadcast: bool) -> tuple[int, ...]:
    shapes = [operand.shape for operand in (a, b) if isinstance(operand, GpuArray)]
    if not broadcast and len(set(shapes)) > 1:
        raise ValueError(f"the shapes {shapes} differ, and broadcast is off")
    return np.broadcast_shapes(*shapes)


def elemwise1(
    a: GpuArray,
    op: str | None,
    oper: str | None = None,
    op_tmpl: str = "res = %(op)sa",
    out: GpuArray | None = None,
    convert_f16: bool = True,
) -> GpuArray:
    """The `res` that `oper`, or else `op_tmpl`, makes of `a`."""
    res = a._empty_like_me() if out is None else out
    _run(oper or op_tmpl % {"op": op}, convert_f16, True, False, res=res, a=a)
    return res


def elemwise2(
    a: Any,
    op: str | None,
    b: Any,
    ary: GpuArray,
    odtype: TypeLike | None = None,
    oper: str | None = None,
    op_tmpl: str = "res = (%(out_t)s)a %(op)s (%(out_t)s)b",
    broadcast: bool = False,
    convert_f16: bool = True,
) -> GpuArray:
    """The `res` that `oper`, or else `op_tmpl`, makes of `a` and `b`. It has the class of `ary`."""
    dtype = get_common_dtype(a, b, True) if odtype is None else as_dtype(odtype)
    res = empty(_common_shape(a, b, broadcast), dtype, context=ary.context, cls=type(ary))
    computed = dtype_to_ctype(np.float32 if convert_f16 and dtype == np.float16 else dtype)
    code = oper or op_tmpl % {"op": op, "out_t": computed}
    _run(code, convert_f16, broadcast, False, res=res, a=a, b=b)
    return res


def ielemwise2(
    a: GpuArray,
    op: str | None,
    b: Any,
    oper: str | None = None,
    op_tmpl: str = "a = a %(op)s b",
    broadcast: bool = False,
    convert_f16: bool = True,
) -> GpuArray:
    """`a`, once `oper`, or else `op_tmpl`, has updated it from `b`."""
    _run(oper or op_tmpl % {"op": op}, convert_f16, broadcast, True, a=a, b=b)
    return a


@translated()
def compare(
    a: GpuArray, op: str, b: Any, broadcast: bool = False, convert_f16: bool = True
) -> GpuArray:
    """`a op b` as booleans. The six comparisons give NumPy's answers."""
    if op not in _COMPARISONS:
        return elemwise2(a, op, b, a, np.bool_, None, "res = a %(op)s b", broadcast, convert_f16)
    _common_shape(a, b, broadcast)
    return a._holding(_core.BINARY[_COMPARISONS[op]](a.native, unwrapped(b)))
