"""The kernels that deferred arrays would run."""

from __future__ import annotations

from typing import NamedTuple

from gpuarray import _core
from gpuarray._core import Array

__all__ = ["Explanation", "PlannedKernel", "explain"]


class PlannedKernel(NamedTuple):
    """A kernel that would run.

    `name` is its kind, `label` lists the operations that it fuses, and `bytes` is the size of its
    operands. `reason` says why its result is stored, and not fused into what reads it.
    """

    name: str
    label: str
    bytes: int
    reason: str


class Explanation:
    """What `explain` gives. It prints as a table."""

    def __init__(self, *arrays: Array) -> None:
        self._table, self._kernels = _core.explain(arrays)

    @property
    def kernels(self) -> list[PlannedKernel]:
        """In the order in which they would run."""
        return [PlannedKernel(*fields) for fields in self._kernels]

    def __repr__(self) -> str:
        return self._table


def explain(*arrays: Array) -> Explanation:
    """Lists the kernels that `eval(*arrays)` would run now. It runs none of them.

    >>> x = gpuarray.asarray([1.0, 4.0], dtype="float32")
    >>> gpuarray.explain(gpuarray.exp(x * 2).sum())
    1 kernel
    bytes  kernel  fuses               ends because
     12 B  reduce  multiply, exp, sum  its result was asked for
    """
    return Explanation(*arrays)
