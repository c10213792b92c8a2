"""Going through arrays an element at a time. That is slow on a device, but it is right."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import check_cast, result_type
from gpuarray._numpy.manipulation.shapes import broadcast_arrays
from gpuarray._support.arguments import checked_out, operand, operands
from gpuarray._support.flattening import coordinates, spanned
from gpuarray._support.host import as_dtype, first_device
from gpuarray._support.types import AnyOrder, ArrayLike, Casting, DTypeLike

__all__ = ["broadcast", "ndenumerate", "nditer"]


class ndenumerate:
    """Iterates over the pairs of an index and its element, in C order."""

    def __init__(self, arr: ArrayLike) -> None:
        self._array = operand(arr)
        self._indices = np.ndindex(self._array.shape)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[tuple[int, ...], Array]:
        index = next(self._indices)
        return index, self._array[index]


class broadcast:
    """The arrays broadcast together. It iterates over tuples with an element of each, in C order.

    It has their `shape`, `size` and `ndim` or `nd`; their number, `numiter`; the `index` of the
    next element; and in `iters` the `flat` of each.

    >>> gpuarray.broadcast(gpuarray.ones((2, 1)), [1, 2, 3]).shape
    (2, 3)
    """

    shape: tuple[int, ...]
    size: int
    ndim: int
    nd: int
    numiter: int
    index: int
    iters: tuple[Any, ...]

    def __init__(self, *arrays: ArrayLike | broadcast) -> None:
        groups = [a._arrays if isinstance(a, broadcast) else [a] for a in arrays]
        self._arrays: Sequence[Any] = broadcast_arrays(*(a for group in groups for a in group))
        self.shape = self._arrays[0].shape if self._arrays else ()
        self.size, self.numiter, self.index = math.prod(self.shape), len(self._arrays), 0
        self.ndim = self.nd = len(self.shape)
        self.iters = tuple(a.flat for a in self._arrays)

    def reset(self) -> None:
        """Goes back to the first element."""
        self.index = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Array, ...]:
        if self.index == self.size:
            raise StopIteration
        self.index += 1
        return tuple(a[coordinates(a, self.index - 1)] for a in self._arrays)


def _address(host: NDArray[Any]) -> int:
    address: int = host.__array_interface__["data"][0]
    return address


def _stand_in(a: Array) -> NDArray[Any]:
    """Bytes on the host that lie as the elements of `a` do. They are never touched."""
    memory = spanned(a)
    offset = (_core.byte_offset(a) - _core.byte_offset(memory)) // a.itemsize if a.size else 0
    strides = [stride // a.itemsize for stride in a.strides]
    return np.ndarray(a.shape, np.uint8, np.empty(memory.size, np.uint8).data, offset, strides)


def _delegated(name: str, doc: str, *, can_be_set: bool = False) -> Any:
    def write(self: nditer, value: Any) -> None:
        setattr(self._order, name, value)

    return property(lambda self: getattr(self._order, name), write if can_be_set else None, doc=doc)


class nditer:
    """Iterates over arrays together, and gives views of their elements, as NumPy's does.

    Writes to the views reach the device at once. `flags` may have "multi_index", "c_index",
    "f_index", "external_loop", "zerosize_ok", "reduce_ok", "ranged", "common_dtype" and "buffered".
    `op_flags` has "readonly", "readwrite" or "writeonly" for each operand, and perhaps "allocate",
    "no_broadcast" or "copy". An operand of None is allocated.

    Nothing is buffered, so an external loop may have shorter steps than NumPy's. An operand that is
    written cannot be cast by `op_dtypes`, or be a NumPy array.

    >>> a = gpuarray.arange(3)
    >>> for x in gpuarray.nditer(a, op_flags=["readwrite"]):
    ...     x[...] = 2 * x
    >>> a.tolist()
    [0, 2, 4]
    """

    # NumPy's iterator walks over stand-ins, and so decides the order, the shapes and the errors.
    finished = _delegated("finished", "Whether the iteration is over.")
    has_index = _delegated("has_index", "Whether a flat `index` is tracked.")
    has_multi_index = _delegated("has_multi_index", "Whether a `multi_index` is tracked.")
    index = _delegated("index", "The flat index, in C or Fortran order.", can_be_set=True)
    iterindex = _delegated("iterindex", "How many elements came before.", can_be_set=True)
    iterrange = _delegated("iterrange", "The range of `iterindex` to go through.", can_be_set=True)
    itersize = _delegated("itersize", "The number of elements.")
    multi_index = _delegated("multi_index", "The index along each axis.", can_be_set=True)
    ndim = _delegated("ndim", "The number of axes of the iteration.")
    nop = _delegated("nop", "The number of operands.")
    shape = _delegated("shape", "The shape of the iteration.")

    def __init__(
        self,
        op: ArrayLike | Sequence[ArrayLike | None],
        flags: Sequence[str] | None = None,
        op_flags: Sequence[str] | Sequence[Sequence[str]] | None = None,
        op_dtypes: DTypeLike | Sequence[DTypeLike] = None,
        order: AnyOrder = "K",
        casting: Casting = "safe",
        op_axes: Sequence[Sequence[int] | None] | None = None,
        itershape: Sequence[int] | None = None,
        buffersize: int = 0,
    ) -> None:
        given: list[Any] = list(op) if isinstance(op, list | tuple) else [op]
        options, uses = set(flags or ()), _uses(given, op_flags)
        if unsupported := options.union(*uses) & {
            "copy_if_overlap",
            "arraymask",
            "writemasked",
            "contig",
        }:
            raise NotImplementedError(f"nditer: the flag {unsupported.pop()!r} is not supported")
        self._is_written = [bool(use & {"readwrite", "writeonly"}) for use in uses]
        for a, is_written in zip(given, self._is_written, strict=True):
            if is_written and a is not None and not checked_out("nditer", a).flags.writeable:
                raise ValueError("nditer: an operand that is to be written is read-only")
        present = iter(operands(*(a for a in given if a is not None)))
        arrays = [None if a is None else next(present) for a in given]
        dtypes = _dtypes(arrays, op_dtypes, is_common="common_dtype" in options)
        for i, (a, dtype) in enumerate(zip(arrays, dtypes, strict=True)):
            if a is not None and a.dtype != dtype:
                check_cast("nditer", a.dtype, dtype, casting)
                if self._is_written[i]:
                    raise NotImplementedError("nditer: an operand that is written cannot be cast")
                if "buffered" not in options and "copy" not in uses[i]:
                    raise TypeError('nditer: a cast needs the flag "buffered" or "copy"')
                arrays[i] = asanyarray(a, dtype)
        stand_ins: list[Any] = [None if a is None else _stand_in(a) for a in arrays]
        kept: Any = sorted(options - {"buffered", "delay_bufalloc", "grow_inner", "common_dtype"})
        rest: Any = [list(use) for use in uses], [np.uint8] * len(given), order, casting
        self._order: Any = np.nditer(stand_ins, kept, *rest, op_axes, itershape)  # type: ignore[call-overload]
        self._origins = self._order.operands
        self._arrays = tuple(
            _allocated(origin, dtype, first_device(arrays)) if a is None else a
            for a, origin, dtype in zip(arrays, self._origins, dtypes, strict=True)
        )

    @property
    def operands(self) -> tuple[Array, ...]:
        """The arrays, with those that were allocated."""
        return self._arrays

    @property
    def dtypes(self) -> tuple[np.dtype[Any], ...]:
        """The dtype of each operand's views."""
        return tuple(a.dtype for a in self._arrays)

    @property
    def value(self) -> Any:
        """The present view of each operand, or of the only one."""
        return self[0] if len(self) == 1 else self[:]

    def iternext(self) -> bool:
        """Takes a step, and tells whether there is an element there."""
        return bool(self._order.iternext())

    def reset(self) -> None:
        """Goes back to the first element."""
        self._order.reset()

    def close(self) -> None:
        """Ends the iteration. There is nothing left to write back."""
        self._order.close()

    def __len__(self) -> int:
        return len(self._arrays)

    def __getitem__(self, key: int | slice) -> Any:
        if isinstance(key, slice):
            return tuple(self[i] for i in range(len(self))[key])
        a, place = self._arrays[key], self._order[key]
        offset = (
            _core.byte_offset(a) + (_address(place) - _address(self._origins[key])) * a.itemsize
        )
        axes = [(n, step * a.itemsize) for n, step in zip(place.shape, place.strides, strict=True)]
        return _core.strided_view(a, a.dtype, offset, axes, self._is_written[key])

    def __setitem__(self, key: int, value: ArrayLike) -> None:
        self[key][...] = value

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        next(self._order)
        return self.value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _uses(given: list[Any], op_flags: Any) -> list[set[str]]:
    """The flags of each operand. One list of them serves for all."""
    if op_flags is None:
        return [{"writeonly", "allocate"} if a is None else {"readonly"} for a in given]
    if all(isinstance(flag, str) for flag in op_flags):
        return [set(op_flags) for _ in given]
    if len(op_flags) != len(given):
        raise ValueError(f"nditer: got {len(op_flags)} lists of flags for {len(given)} operands")
    return [set(flags) for flags in op_flags]


def _dtypes(arrays: list[Array | None], op_dtypes: Any, *, is_common: bool) -> list[np.dtype[Any]]:
    """The dtype in which each operand is seen. One that is allocated takes that of the others."""
    asked = op_dtypes if isinstance(op_dtypes, list | tuple) else [op_dtypes] * len(arrays)
    if len(asked) != len(arrays):
        raise ValueError(f"nditer: got {len(asked)} dtypes for {len(arrays)} operands")
    own = [
        getattr(a, "dtype", None) if dtype is None else as_dtype(dtype)
        for a, dtype in zip(arrays, asked, strict=True)
    ]
    common = result_type(*(dtype for dtype in own if dtype is not None))
    return [common if is_common or dtype is None else dtype for dtype in own]


def _allocated(stand_in: NDArray[Any], dtype: np.dtype[Any], device: _core.Device | None) -> Array:
    """A new array whose axes lie in memory as those of a dense `stand_in` do."""
    axes = sorted(range(stand_in.ndim), key=lambda axis: -stand_in.strides[axis])
    new = _core.empty([stand_in.shape[axis] for axis in axes], dtype, "C", device)
    return _core.moveaxis(new, range(new.ndim), axes)
