"""Collectives among CUDA contexts, through NCCL."""

from __future__ import annotations

import functools
from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.types import Order
from gpuarray.collectives import _ID_BYTES, CliqueId, Communicator, _Op

from ._context import GpuContext, ensure_context
from ._errors import GpuArrayException, Unpicklable, translated
from ._gpu_array import GpuArray, resolve_order

__all__ = ["COMM_ID_BYTES", "GpuComm", "GpuCommCliqueId"]

COMM_ID_BYTES = _ID_BYTES

_SPELLINGS: dict[_Op, tuple[str, ...]] = {
    "sum": ("+", "sum", "add"),
    "prod": ("*", "prod", "product", "mul"),
    "max": ("max", "maximum"),
    "min": ("min", "minimum"),
}


@functools.total_ordering
class GpuCommCliqueId(Unpicklable):
    """A context, and the id of a clique: a new one, or the `comm_id` that another rank made."""

    def __init__(
        self, context: GpuContext | None = None, comm_id: bytes | bytearray | None = None
    ) -> None:
        self.context = ensure_context(context)
        with translated():
            given = CliqueId(device=self.context.device).to_bytes() if comm_id is None else comm_id
        self.comm_id = given

    @property
    def comm_id(self) -> bytearray:
        """The bytes to send to the other ranks. It can be set."""
        return bytearray(self._id.to_bytes())

    @comm_id.setter
    def comm_id(self, data: bytes | bytearray) -> None:
        self._id = CliqueId.from_bytes(memoryview(data).tobytes()[:COMM_ID_BYTES])

    def _bytes_of(self, other: Any) -> bytearray:
        if type(other) is not type(self):
            raise TypeError(f"a clique id cannot be compared with {type(other).__name__}")
        return other.comm_id

    def __eq__(self, other: object) -> bool:
        return self.comm_id == self._bytes_of(other)

    def __lt__(self, other: GpuCommCliqueId) -> bool:
        return self.comm_id < self._bytes_of(other)

    def __hash__(self) -> int:
        return hash(self._id)


def _as_op(op: str) -> _Op:
    for name, spellings in _SPELLINGS.items():
        if op.lower() in spellings:
            return name
    raise ValueError(f"the operation {op!r} is none of sum, prod, max and min")


def _deliver(result: Array, src: GpuArray, dest: GpuArray | None) -> GpuArray | None:
    """A new array like `src`, or else None once `dest` has the result."""
    order = resolve_order("A", src)
    if dest is None:
        made = src._holding(result)
        return made.astype(made.dtype, order, copy=False)
    if dest.shape != result.shape:
        flat = _core.reshape(result, result.size, order)
        result = _core.reshape(flat, dest.shape, resolve_order("A", dest))
    dest[...] = result
    return None


class GpuComm(Unpicklable):
    """Number `rank` of the `ndev` ranks of a clique. Making it waits until all have joined.

    A method that is given a `dest` fills it, and returns None. A `root` of -1 is this rank.
    """

    def __init__(self, cid: GpuCommCliqueId, ndev: int, rank: int) -> None:
        if not isinstance(cid, GpuCommCliqueId):
            raise TypeError(f"expected a GpuCommCliqueId, not {type(cid).__name__}")
        with translated(ValueError):
            self._native = Communicator(cid._id, rank, ndev, device=cid.context.device)

    @property
    def count(self) -> int:
        """The number of ranks."""
        return self._native.size

    @property
    def rank(self) -> int:
        """This rank's number, from 0."""
        return self._native.rank

    def _check_array(self, array: GpuArray) -> None:
        if not isinstance(array, GpuArray):
            raise TypeError(f"expected a GpuArray, not {type(array).__name__}")
        if array.native.device != self._native.device:
            raise ValueError(
                f"the array is on {array.native.device}, "
                f"but the communicator on {self._native.device}"
            )

    def _check(
        self, src: GpuArray, dest: GpuArray | None, gathers: bool = False, scatters: bool = False
    ) -> None:
        self._check_array(src)
        if dest is None:
            if src.ndim == 0 and (gathers or scatters):
                raise TypeError("the source must have at least one axis")
            return
        self._check_array(dest)
        if src.size * (self.count if gathers else 1) != dest.size * (self.count if scatters else 1):
            raise ValueError(
                f"with {self.count} ranks, a source of shape {src.shape} "
                f"does not fill a destination of shape {dest.shape}"
            )
        if src.dtype != dest.dtype:
            raise ValueError(f"the source holds {src.dtype}, but the destination {dest.dtype}")
        if not dest.flags.writeable:
            raise GpuArrayException("the destination is read-only")

    def reduce(
        self, src: GpuArray, op: str, dest: GpuArray | None = None, root: int = -1
    ) -> GpuArray | None:
        """The ranks' arrays joined by `op`, on the rank `root`. The others ignore `dest`."""
        name, root = _as_op(op), self.rank if root == -1 else root
        self._check(src, dest if root == self.rank else None)
        with translated(ValueError):
            total = self._native.reduce(src.native, name, root)
            return None if total is None else _deliver(total, src, dest)

    def all_reduce(self, src: GpuArray, op: str, dest: GpuArray | None = None) -> GpuArray | None:
        """The ranks' arrays joined by `op`, on every rank."""
        name = _as_op(op)
        self._check(src, dest)
        with translated(ValueError):
            return _deliver(self._native.all_reduce(src.native, name), src, dest)

    def reduce_scatter(
        self, src: GpuArray, op: str, dest: GpuArray | None = None
    ) -> GpuArray | None:
        """This rank's part of the ranks' arrays joined by `op`.

        The first axis is split, or in Fortran order the last, and is dropped if that leaves 1.
        """
        name = _as_op(op)
        self._check(src, dest, scatters=True)
        order: Order = resolve_order("A", src)
        whole = src.T if order == "F" else src
        if whole.ndim == 0 or len(whole) % self.count != 0:
            if dest is None:
                raise TypeError(f"{self.count} ranks cannot split the shape {src.shape} evenly")
            whole = whole.reshape(whole.size)
        with translated(ValueError):
            if order == "C":
                part = self._native.reduce_scatter(whole.native, name)
            else:
                # By the extra axis, ranks that would split different axes get an error.
                part = self._native.reduce_scatter(whole.native[..., None], name)[..., 0]
            if len(part) == 1 and (dest is None or dest.ndim < part.ndim):
                part = part[0, ...]
            return _deliver(_core.transpose(part) if order == "F" else part, src, dest)

    def broadcast(self, array: GpuArray, root: int = -1) -> None:
        """Overwrites `array` with that of the rank `root`."""
        self._check_array(array)
        with translated(ValueError):
            self._native.broadcast(array.native, self.rank if root == -1 else root)

    def all_gather(
        self, src: GpuArray, dest: GpuArray | None = None, nd_up: int = 1
    ) -> GpuArray | None:
        """The ranks' arrays along the first of `nd_up` new axes, or with 0 joined end to end.

        That is at the front of the shape, or in Fortran order at the back.
        """
        if nd_up < 0:
            raise OverflowError(f"nd_up is {nd_up}, but must not be negative")
        self._check(src, dest, gathers=True)
        if dest is not None:
            nd_up = max(dest.ndim - src.ndim, 0 if src.ndim else 1)
        is_fortran = resolve_order("A", src) == "F"
        each = src.shape[::-1] if is_fortran else src.shape
        if nd_up == 0:
            shape = (self.count * each[0], *each[1:])
        else:
            shape = (self.count, *[1] * (nd_up - 1), *each)
        with translated(ValueError):
            stacked = self._native.all_gather(src.native)
            if is_fortran:
                stacked = _core.permute_dims(stacked, (0, *range(src.ndim, 0, -1)))
            result = _core.reshape(stacked, shape, "C")
            return _deliver(_core.transpose(result) if is_fortran else result, src, dest)
