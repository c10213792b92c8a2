"""The array class, which has views, copies and transfers but no arithmetic."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NoReturn, Self, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support import host as _host
from gpuarray._support.types import Ints, Order

from ._context import GpuContext, context_of, ensure_context
from ._errors import GpuArrayException, Unpicklable, translated
from ._flags import Flags
from ._typecodes import TypeLike, as_dtype, dtype_to_typecode


def resolve_order(order: str | None, like: GpuArray | None = None) -> Order:
    """C or F. "A" and None give F only if `like` is in Fortran order and not in C order."""
    letter = "A" if order is None else order.upper()
    if letter not in ("A", "C", "F"):
        raise ValueError(f"the order is {order!r}, but must be 'A', 'C' or 'F'")
    return "F" if letter == "F" or (letter == "A" and like is not None and like.flags.fnc) else "C"


def unwrapped(value: Any) -> Any:
    """The `gpuarray.Array` of a `GpuArray`, and anything else as it is."""
    return value.native if isinstance(value, GpuArray) else value


class GpuArray(Unpicklable):
    """An array on a device. Make one with `empty`, `zeros` or `array`.

    `native` is the `gpuarray.Array` that has its elements.
    """

    native: Array
    _base: object = None
    __hash__ = None  # type: ignore[assignment]

    def __init__(self) -> None:
        raise RuntimeError(f"make a {type(self).__name__} with `empty`, `zeros` or `array`")

    @classmethod
    def _holding(cls, native: Array, base: object = None) -> Self:
        made = cls.__new__(cls)
        # A view is a plain array even where `native` acts as one of NumPy's scalars.
        made.native = native if type(native) is Array else _core.view(native)
        made._base = base
        return made

    def _viewing(self, native: Array) -> Self:
        return self._holding(native, self._base)

    @property
    def base(self) -> object:
        """The owner that `from_gpudata` was given for this array or one that it views, or None."""
        return self._base

    @property
    def context(self) -> GpuContext:
        """The context of the device that holds the elements."""
        return context_of(self.native.device)

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis. It can be set where that takes no copy."""
        return self.native.shape

    @shape.setter
    def shape(self, shape: Ints) -> None:
        reshaped = self.reshape(shape).native
        if self.size > 0 and not _core.may_share_memory(reshaped, self.native):
            raise GpuArrayException(f"the shape {shape} needs a copy; use `reshape`")
        self.native = reshaped

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next on each axis. It can be set within the buffer."""
        return self.native.strides

    @strides.setter
    def strides(self, strides: Sequence[int]) -> None:
        if len(strides) != self.ndim:
            raise ValueError(f"the strides {strides} do not fit the shape {self.shape}")
        axes = list(zip(self.shape, strides, strict=True))
        self.native = _core.strided_view(self.native, self.dtype, self.offset, axes, True)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self.native.ndim

    @property
    def size(self) -> int:
        """The number of elements."""
        return self.native.size

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return self.native.dtype

    @property
    def typecode(self) -> int:
        """The dtype's typecode."""
        return dtype_to_typecode(self.dtype)

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def offset(self) -> int:
        """The bytes from the start of the buffer to the first element."""
        return _core.byte_offset(self.native)

    @property
    def flags(self) -> Flags:
        """Whether the array is contiguous, and whether it can be written."""
        return Flags(self.native)

    @property
    def gpudata(self) -> int:
        """The address of the first element, on CUDA or the CPU. The array is then not deferred."""
        with translated():
            return _core.address(self.native)

    @property
    def base_data(self) -> int:
        """The `cl_mem` of an OpenCL array's whole buffer, in which it starts at `offset`.

        The array is then not deferred. Call `sync` before another queue uses the buffer.
        """
        if self.context.kind != b"opencl":
            raise TypeError(f"base_data is for OpenCL arrays; on {self.native.device} use gpudata")
        with translated():
            return _core.buffer_handle(self.native)

    @property
    def T(self) -> Self:
        """A view with the axes in reverse order."""
        return self.transpose()

    def transpose(self, *axes: Any) -> Self:
        """A view with the axes in the order given, as numbers or one sequence, or else reversed."""
        order = axes[0] if len(axes) == 1 else axes or None
        if order is None:
            return self._viewing(_core.transpose(self.native))
        return self._viewing(_core.permute_dims(self.native, order))

    def reshape(self, shape: Ints, order: str = "C") -> Self:
        """The elements in another shape, where one extent may be -1. A view if it can be one."""
        resolved = resolve_order(order, self)
        with translated(ValueError):
            return self._viewing(_core.reshape(self.native, shape, resolved))

    def view(self, cls: type[GpuArray] | None = None) -> GpuArray:
        """Another array of the same elements, which is a `cls`, or else a plain `GpuArray`."""
        return (cls or GpuArray)._holding(self.native, self._base)

    def copy(self, order: str = "C") -> Self:
        """A copy, in C order unless `order` is "F"."""
        return self._holding(_core.copy(self.native, resolve_order(order)))

    def __copy__(self) -> Self:
        return self.copy(resolve_order("A", self))

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    @translated()
    def astype(self, dtype: TypeLike, order: str | None = "A", copy: bool = True) -> Self:
        """The elements as `dtype`. Without `copy`, the array itself if it already fits."""
        dtype, resolved = as_dtype(dtype), resolve_order(order, self)
        is_in_order = order in (None, "A", "a") or self.flags[resolved]
        if not copy and dtype == self.dtype and is_in_order:
            return self
        return self._holding(_core.copy(_core.astype(self.native, dtype), resolved))

    @translated()
    def _empty_like_me(self, dtype: TypeLike | None = None, order: str = "C") -> Self:
        dtype = self.dtype if dtype is None else as_dtype(dtype)
        resolved = resolve_order(order, self)
        return self._holding(_core.empty(self.shape, dtype, resolved, self.native.device))

    @translated()
    def take1(self, idx: GpuArray) -> Self:
        """The rows that the contiguous vector `idx` picks. Negative ones count from the end."""
        if not isinstance(idx, GpuArray):
            raise TypeError(f"take1: the indices must be a GpuArray, not {type(idx).__name__}")
        if idx.ndim != 1 or self.ndim == 0:
            raise ValueError(f"take1: indices of shape {idx.shape} pick no rows of {self.shape}")
        if not idx.flags.forc:
            raise GpuArrayException("take1: the indices must be contiguous")
        rows = self._holding(_core.take(self.native, idx.native, 0, "raise"))
        return rows.astype(self.dtype, "C", copy=False)

    @translated()
    def sync(self) -> None:
        """Waits until the elements have been computed."""
        _core.evaluate((self.native,))
        self.native.device.synchronize()

    def get_ipc_handle(self) -> NoReturn:
        """Raises NotImplementedError."""
        raise NotImplementedError("gpuarray has no IPC handles; send the elements through the host")

    def _check_contiguous(self, operation: str) -> Order:
        if not self.flags.forc:
            raise ValueError(f"{operation}: the array must be contiguous; `copy` it first")
        return resolve_order("A", self)

    def _check_bytes(self, operation: str, host: NDArray[Any]) -> None:
        if (host.dtype, host.size) != (self.dtype, self.size):
            raise ValueError(
                f"{operation}: the host has {host.size} elements of {host.dtype}, "
                f"but the device {self.size} of {self.dtype}"
            )

    @translated()
    def transfer(self, ctx: GpuContext) -> Self:
        """A copy of this contiguous array in another context."""
        self._check_contiguous("transfer")
        return self._holding(_core.to_device(self.native, ensure_context(ctx).device))

    @translated()
    def write(self, src: NDArray[Any]) -> None:
        """Fills this contiguous array from a host array of the same dtype and size."""
        order = self._check_contiguous("write")
        self._check_bytes("write", src)
        self.native[...] = src.reshape(self.shape, order=order)

    @translated()
    def read(self, dst: NDArray[Any]) -> None:
        """Fills a host array that has the dtype, the size and the order of this contiguous one."""
        order = self._check_contiguous("read")
        self._check_bytes("read", dst)
        is_alike = dst.flags[order] or (self.flags.f_contiguous and dst.flags.f_contiguous)
        if not (is_alike and dst.flags.writeable):
            raise ValueError(f"read: the host's array must be writable, and in {order} order")
        dst.ravel("K")[:] = _host.download(self.native).ravel(order)

    @translated()
    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return _host.implicit_copy(self.native, dtype, copy)

    @translated()
    def __bytes__(self) -> bytes:
        return self.native.tobytes()

    def __getitem__(self, key: Any) -> Self:
        return self._viewing(self.native[_basic_index(key)])

    @translated()
    def __setitem__(self, key: Any, value: Any) -> None:
        self.native[_basic_index(key)] = unwrapped(value)

    def __len__(self) -> int:
        return len(self.native)

    @translated()
    def __bool__(self) -> bool:
        return self.size > 0 and bool(self.native)

    def __str__(self) -> str:
        return str(np.asarray(self))

    def __repr__(self) -> str:
        return f"gpuarray.{np.asarray(self)!r}"


def _basic_index(key: Any) -> tuple[Any, ...]:
    """`key` with an ellipsis, by which even one element is a view."""
    # For pygpu, as for NumPy in its day, a list is a tuple unless it could be an index array.
    is_tuple = isinstance(key, tuple) or (
        isinstance(key, list) and any(map(_is_range_or_axis, key))
    )
    items = [_basic_item(item) for item in (key if is_tuple else [key])]
    return (*items,) if ... in items else (*items, ...)


def _is_range_or_axis(item: Any) -> bool:
    return item is None or item is ... or isinstance(item, slice)


def _basic_item(item: Any) -> Any:
    if _is_range_or_axis(item):
        return item
    if isinstance(item, list | GpuArray) or (isinstance(item, Array | np.ndarray) and item.ndim):
        raise NotImplementedError("a GpuArray takes no arrays as indices; use `take1` or `native`")
    if not isinstance(item, SupportsIndex):
        raise IndexError(f"only integers, slices, `...` and None are indices, not {item!r}")
    return operator.index(item)
