"""Reductions, gathers and broadcasts among CUDA devices, through NCCL.

Each rank is a thread or a process with a GPU of its own. docs/multi-gpu.md has an example.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Literal, Self, TypeAlias

from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._support.types import ArrayLike, DeviceLike

__all__ = ["CliqueId", "Communicator"]

_Op: TypeAlias = Literal["sum", "prod", "max", "min"]
_ID_BYTES = 128


class CliqueId:
    """Names one new clique. One rank makes it, and sends it to the others as a pickle or as bytes.

    It holds the address at which its maker listens until all ranks have joined, so it serves once.
    """

    def __init__(self, *, device: DeviceLike = None) -> None:
        self._bytes = _core.new_clique_id(device)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview, /) -> Self:
        """The id whose `to_bytes` gave `data`."""
        made = cls.__new__(cls)
        made._bytes = memoryview(data).tobytes()
        if len(made._bytes) != _ID_BYTES:
            raise ValueError(f"a clique id has {_ID_BYTES} bytes, not {len(made._bytes)}")
        return made

    def to_bytes(self) -> bytes:
        """The 128 bytes to send to another process. They are an `ncclUniqueId`."""
        return self._bytes

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes]]:
        return self.from_bytes, (self._bytes,)

    def __eq__(self, other: object) -> bool:
        return self._bytes == other._bytes if isinstance(other, CliqueId) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._bytes)


def _natural(name: str, number: int) -> int:
    if operator.index(number) < 0:
        raise ValueError(f"{name} is {number}, but must not be negative")
    return number


class Communicator:
    """Number `rank` of the `size` ranks of a clique. Making it waits until all have joined.

    Every rank makes the same calls in the same order, on arrays of one shape and dtype in any
    layouts, and a call waits until all have made it. If the calls differ, every rank gets a
    `ValueError`. A result has its operand's dtype, and `op` acts as NumPy's `add`, `multiply`,
    `maximum` or `minimum`.
    """

    def __init__(self, id: CliqueId, rank: int, size: int, *, device: DeviceLike = None) -> None:
        if not isinstance(id, CliqueId):
            raise TypeError(f"expected a CliqueId, not {type(id).__name__}")
        rank, size = _natural("rank", rank), _natural("size", size)
        self._handle = _core.Communicator(id.to_bytes(), rank, size, device)

    @property
    def device(self) -> Device:
        """The device on which this rank's arrays are."""
        return self._handle.device

    @property
    def rank(self) -> int:
        """This rank's number, from 0."""
        return self._handle.rank

    @property
    def size(self) -> int:
        """The number of ranks."""
        return self._handle.size

    def all_reduce(self, x: ArrayLike, /, op: _Op = "sum") -> Array:
        """The ranks' arrays joined by `op`, on every rank."""
        return self._handle.all_reduce(x, op)

    def reduce(self, x: ArrayLike, /, op: _Op = "sum", root: int = 0) -> Array | None:
        """The ranks' arrays joined by `op` on the rank `root`, and None on the others."""
        return self._handle.reduce(x, op, _natural("root", root))

    def reduce_scatter(self, x: ArrayLike, /, op: _Op = "sum") -> Array:
        """This rank's part of the ranks' arrays joined by `op`. The first axis is split evenly."""
        return self._handle.reduce_scatter(x, op)

    def all_gather(self, x: ArrayLike, /) -> Array:
        """The ranks' arrays stacked along a new first axis, on every rank."""
        return self._handle.all_gather(x)

    def broadcast(self, x: Array, /, root: int = 0) -> None:
        """Overwrites `x` with that of the rank `root`."""
        self._handle.broadcast(x, _natural("root", root))

    def __repr__(self) -> str:
        return f"<Communicator: rank {self.rank} of {self.size}, on {self.device}>"
