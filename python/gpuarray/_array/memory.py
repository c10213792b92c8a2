"""The methods of arrays that deal with their bytes. `protocols` attaches them."""

from __future__ import annotations

import inspect
import math
import operator
import os
import pickle
from typing import Any

from gpuarray import _core
from gpuarray._array.attributes import Flags, Memory, read_only, set_writable
from gpuarray._array.construction import as_instance
from gpuarray._core import Array, ScalarArray
from gpuarray._support.arguments import checked_length, integers, order_for
from gpuarray._support.bfloat16 import named_dtype
from gpuarray._support.host import as_dtype, download
from gpuarray._support.types import AnyOrder, ArrayLike, DTypeLike, Ints


def _native(name: str, dtype: DTypeLike) -> Any:
    if not (given := named_dtype(dtype)).isnative:
        raise TypeError(f"{name}: a device reads only native byte order, not {given}")
    return as_dtype(given)


def _with_bytes_reversed(words: Array) -> Array:
    """Swaps neighbouring bytes of unsigned integers, then pairs of them, then halves."""
    bits, width = 8 * words.itemsize, 8
    while width < bits:
        lower = (2**bits - 1) // (2**width + 1)
        words = ((words & lower) << width) | ((words >> width) & lower)
        width *= 2
    return words


class MemoryMethods:
    """How an array lies in memory, and its elements as bytes."""

    @property
    def flags(self: Any) -> Flags:
        """How the array lies in memory, and whether it can be written."""
        return Flags(self)

    @property
    def data(self: Any) -> Memory:
        """The memory on the device, for `ndarray(buffer=...)` or for its address, `ptr`."""
        return Memory(self)

    def setflags(
        self: Any, write: bool | None = None, align: bool | None = None, uic: bool | None = None
    ) -> None:
        """`write` forbids or allows writes through this array and its later views.

        `align` cannot be cleared, nor `uic` set.
        """
        if uic or (align is not None and not align):
            raise ValueError("setflags: an array is always aligned, and never writes a copy back")
        if write is not None:
            set_writable(self, write)

    def resize(self: Any, *new_shape: Ints, refcheck: bool = True) -> None:
        """Gives a contiguous array another shape in place, dropping elements or adding zeros.

        Its size cannot change while it has views, unless `refcheck` is off. Memory is freed only
        when the array is deleted.

        >>> a = gpuarray.arange(1, 4)
        >>> a.resize(2, 2)
        >>> a.tolist()
        [[1, 2], [3, 0]]
        """
        given: Any = new_shape[0] if len(new_shape) == 1 else new_shape or None
        shape = (
            self.shape if given is None else [checked_length("resize", n) for n in integers(given)]
        )
        old, new, order = self.size, math.prod(shape), order_for(self, "A")
        if isinstance(self, ScalarArray) or not self.flags.forc:
            raise ValueError("resize: only a contiguous array can be resized in place")
        has_views = (refcheck or self.base is not None) and not self._is_alone()
        if new != old and (has_views or _core.is_shared(self)):
            raise ValueError("resize: the array shares its memory; use the function `resize`")
        try:
            axes = [(new, self.itemsize)]
            flat = _core.strided_view(self, self.dtype, _core.byte_offset(self), axes, True)
        except ValueError:
            # The old memory is kept, so growing by a factor bounds all that a loop leaves behind.
            flat = _core.empty(max(new, old + old // 2), self.dtype, "C", self.device)[:new]
            flat[:old] = _core.reshape(self, -1, order)
        if new > old:
            flat[old:] = 0
        resized = _core.reshape(flat, shape, order)
        self._replace(resized if self.flags.writeable else read_only(resized))

    def view(self: Any, dtype: DTypeLike | type[Array] = None, type: type | None = None) -> Array:
        """Another array over the same bytes, read as `dtype`, and of the subclass `type`."""
        given: Any = dtype
        if inspect.isclass(given) and issubclass(given, Array):
            if type is not None:
                raise ValueError("view: the type is given twice")
            given, type = None, given
        view = (
            _core.view(self) if given is None else _core.reinterpret(self, _native("view", given))
        )
        if type is None and self.__class__ is Array:
            return view
        return as_instance(self.__class__ if type is None else type, view, self)

    def getfield(self: Any, dtype: DTypeLike, offset: int = 0) -> Array:
        """A view of the `dtype` that lies `offset` bytes into each element. It must be aligned."""
        field, offset = _native("getfield", dtype), operator.index(offset)
        if not 0 <= offset <= self.itemsize - field.itemsize:
            raise ValueError(f"getfield: {field} at offset {offset} is not within {self.dtype}")
        whole, axes = _core.view(self), list(zip(self.shape, self.strides, strict=True))
        part = _core.strided_view(whole, field, _core.byte_offset(whole) + offset, axes, True)
        return part[()] if isinstance(self, ScalarArray) else part

    def setfield(self: Any, val: ArrayLike, dtype: DTypeLike, offset: int = 0) -> None:
        """Writes `val` to what `getfield` gives."""
        if isinstance(self, ScalarArray):
            raise TypeError("setfield: a scalar cannot be changed")
        self.getfield(dtype, offset)[...] = val

    def byteswap(self: Any, inplace: bool = False) -> Array:
        """The elements with their bytes reversed, in a copy or `inplace`. The dtype stays.

        >>> gpuarray.asarray([1, 512], "uint16").byteswap().tolist()
        [256, 2]
        """
        is_scalar, order = isinstance(self, ScalarArray), order_for(self, "A")
        if inplace and is_scalar:
            raise ValueError("byteswap: a scalar cannot be changed")
        size = self.itemsize // (2 if self.dtype.kind == "c" else 1)
        # Single bytes need no work, which would otherwise make the copy.
        dense = self if size > 1 and self.flags[order] else _core.copy(self, order)
        words = _core.reinterpret(_core.reshape(dense, -1, order), f"u{size}")
        flat = _core.reinterpret(_with_bytes_reversed(words), self.dtype)
        swapped = _core.reshape(flat, self.shape, order)
        if not inplace:
            return swapped[()] if is_scalar else swapped
        array: Array = self
        array[...] = swapped
        return array

    def tobytes(self: Any, order: AnyOrder = "C") -> bytes:
        """The elements' bytes, in the `order` "C", "F" or "A"."""
        return download(self).tobytes(order)

    def tofile(self: Any, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Writes the elements in C order to a path or an open file, as `fromfile` reads them.

        They are raw bytes, or with a `sep` text in the given `format`.
        """
        download(self).tofile(fid, sep, format)

    def dumps(self: Any) -> bytes:
        """The array's pickle."""
        return pickle.dumps(self)

    def dump(self: Any, file: Any) -> None:
        """Writes the array's pickle to a path or an open file."""
        data = pickle.dumps(self)
        if hasattr(file, "write"):
            file.write(data)
        else:
            with open(os.fspath(file), "wb") as opened:
                opened.write(data)
