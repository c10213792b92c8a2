"""Contexts, arrays and hand-written kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support import host as _host
from gpuarray._support.arguments import integers
from gpuarray._support.types import Ints

from ._context import (
    GpuContext,
    count_devices,
    count_platforms,
    ensure_context,
    get_default_context,
    init,
    set_default_context,
)
from ._errors import GpuArrayException, UnsupportedException, translated
from ._gpu_array import GpuArray, resolve_order
from ._kernel import GpuKernel
from ._typecodes import SIZE, SSIZE, TypeLike, as_dtype, dtype_to_ctype, dtype_to_typecode

__all__ = [
    "SIZE",
    "SSIZE",
    "GpuArray",
    "GpuArrayException",
    "GpuContext",
    "GpuKernel",
    "UnsupportedException",
    "abi_version",
    "api_version",
    "array",
    "asarray",
    "ascontiguousarray",
    "asfortranarray",
    "cl_wrap_ctx",
    "count_devices",
    "count_platforms",
    "cuda_wrap_ctx",
    "dtype_to_ctype",
    "dtype_to_typecode",
    "empty",
    "from_gpudata",
    "get_default_context",
    "init",
    "may_share_memory",
    "open_ipc_handle",
    "register_dtype",
    "set_default_context",
    "zeros",
]


def api_version() -> tuple[int, int]:
    """The versions of libgpuarray's API and of pygpu's in 0.7.6, which programs check."""
    return 2, 0


def abi_version() -> tuple[int, int]:
    """The major and minor version of libgpuarray's ABI in 0.7.6. There is no C library to link."""
    return 3, 0


@translated()
def empty(
    shape: Ints,
    dtype: TypeLike = "float64",
    order: str = "C",
    context: GpuContext | None = None,
    cls: type[GpuArray] | None = None,
) -> GpuArray:
    """An array whose elements are unspecified."""
    device = ensure_context(context).device
    return (cls or GpuArray)._holding(
        _core.empty(shape, as_dtype(dtype), resolve_order(order), device)
    )


@translated()
def zeros(
    shape: Ints,
    dtype: TypeLike = "float64",
    order: str = "C",
    context: GpuContext | None = None,
    cls: type[GpuArray] | None = None,
) -> GpuArray:
    """An array of zeros."""
    device = ensure_context(context).device
    return (cls or GpuArray)._holding(
        _core.full(shape, 0, as_dtype(dtype), resolve_order(order), device)
    )


@translated()
def array(
    obj: Any,
    dtype: TypeLike | None = None,
    copy: bool = True,
    order: str | None = None,
    ndmin: int = 0,
    context: GpuContext | None = None,
    cls: type[GpuArray] | None = None,
) -> GpuArray:
    """An array with the elements of `obj`. Without `copy` it shares those on a device if it can."""
    if isinstance(obj, GpuArray):
        made = obj
    elif isinstance(obj, Array):
        made = GpuArray._holding(obj)
    else:
        host = np.asarray(obj, None if dtype is None else as_dtype(dtype))
        dtype = as_dtype(host.dtype.newbyteorder("="))
        made, copy = GpuArray._holding(_host.upload(host, ensure_context(context).device)), False
    if context is not None and context is not made.context:
        raise ValueError(f"the array is in {made.context}, not in {context}; use `transfer`")
    if made.ndim < ndmin:
        made = made.reshape((1,) * (ndmin - made.ndim) + made.shape, "A")
    made = made.astype(made.dtype if dtype is None else dtype, order, copy)
    return made if cls in (None, type(made)) else made.view(cls)


def asarray(
    a: Any, dtype: TypeLike | None = None, order: str = "A", context: GpuContext | None = None
) -> GpuArray:
    """`a` itself if it has this dtype and order, and otherwise a copy."""
    return array(a, dtype, False, order, 0, context)


def ascontiguousarray(
    a: Any, dtype: TypeLike | None = None, context: GpuContext | None = None
) -> GpuArray:
    """`a` in C order and with at least one axis, copied only if it must be."""
    return array(a, dtype, False, "C", 1, context)


def asfortranarray(
    a: Any, dtype: TypeLike | None = None, context: GpuContext | None = None
) -> GpuArray:
    """`a` in Fortran order and with at least one axis, copied only if it must be."""
    return array(a, dtype, False, "F", 1, context)


@translated()
def from_gpudata(
    data: int,
    offset: int,
    dtype: TypeLike,
    shape: Ints,
    context: GpuContext | None = None,
    strides: Sequence[int] | None = None,
    writable: bool = True,
    base: object = None,
    cls: type[GpuArray] | None = None,
) -> GpuArray:
    """A view of the memory that starts `offset` bytes after the address `data`, on CUDA or the CPU.

    Nothing checks that the memory exists. The view keeps `base` alive, which should own it.
    """
    dtype, device = as_dtype(dtype), ensure_context(context).device
    if strides is not None and any(stride % dtype.itemsize for stride in strides):
        raise ValueError(f"the strides {strides} must be multiples of {dtype.itemsize}")
    steps = None if strides is None else [stride // dtype.itemsize for stride in strides]
    start = (data + offset, not writable)
    return (cls or GpuArray)._holding(
        _core.from_address(start, integers(shape), steps, dtype, base, device), base
    )


def may_share_memory(a: GpuArray, b: GpuArray) -> bool:
    """Whether the arrays have elements in the same buffer."""
    if a.size == 0 or b.size == 0:
        return False
    first_bytes = [_core.strided_view(x.native, np.uint8, 0, [], False) for x in (a, b)]
    return _core.may_share_memory(*first_bytes) or _core.may_share_memory(a.native, b.native)


def register_dtype(dtype: TypeLike, cname: str) -> NoReturn:
    """Raises NotImplementedError."""
    raise NotImplementedError("gpuarray has no dtypes of your own; keep an array for each field")


def cuda_wrap_ctx(ptr: int, own: bool) -> NoReturn:
    """Raises NotImplementedError."""
    raise NotImplementedError("gpuarray wraps no context; `init` uses the GPU's primary one")


def cl_wrap_ctx(ptr: int) -> NoReturn:
    """Raises NotImplementedError."""
    raise NotImplementedError("gpuarray wraps no context; open the device with `init`")


def open_ipc_handle(ctx: GpuContext, handle: bytes, size: int) -> NoReturn:
    """Raises NotImplementedError."""
    raise NotImplementedError("gpuarray has no IPC handles; send the elements through the host")
