"""Reductions and scans with an operator of your own."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from numpy.typing import DTypeLike

from gpuarray import _core
from gpuarray._support.types import DeviceLike, Ints

from ._signature import Argument, Signed, call_of, declared, returned
from ._types import Parameter


class Accumulator(NamedTuple):
    """One of the values that a `Reduction` carries, and gives as a result.

    - `map` is an expression of the parameters, which makes an accumulator of an element.
    - `combine` joins `a` and `b`. It finds any accumulator `name` as `a.name` and `b.name`.
    - `neutral` is the constant that changes nothing when combined, on either side.

    16-bit floats, here and in the parameters, are computed as `float`.
    """

    name: str
    dtype: DTypeLike
    map: str
    combine: str
    neutral: str


class Reduction(Signed):
    """Folds elements with an associative operator, on any device.

    The parameters are inputs, which broadcast, scalars and generators. `preamble` holds functions
    and constants for all the expressions. A call returns the one accumulator's array, or else a
    tuple of them all, from one pass.

    >>> low = Accumulator("low", float, "x", "fmin(a, b)", "INFINITY")
    >>> high = Accumulator("high", float, "x", "fmax(a, b)", "-INFINITY")
    >>> ends = Reduction([Parameter.input("x", float)], [low, high])
    >>> [end.item() for end in ends.reduce(gpuarray.asarray([3.0, -1.0, 7.0]))]
    [-1.0, 7.0]
    """

    def __init__(
        self,
        parameters: Iterable[Parameter],
        accumulators: Iterable[Accumulator],
        *,
        preamble: str = "",
    ) -> None:
        self.parameters = tuple(parameters)
        self._handle = _core.Reduction(declared(self.parameters), preamble, list(accumulators))

    def reduce(
        self,
        /,
        *arguments: Argument,
        axis: Ints | None = None,
        keepdims: bool = False,
        shape: Ints | Argument | None = None,
        device: DeviceLike | Argument = None,
        **named: Argument,
    ) -> Any:
        """The totals over some axes, or over all. The operator must also commute."""
        call = call_of(self.parameters, arguments, named, {"shape": shape, "device": device})
        return returned(self._handle.reduce(call, axis, keepdims))

    def scan(
        self,
        /,
        *arguments: Argument,
        axis: int = -1,
        exclusive: bool = False,
        shape: Ints | Argument | None = None,
        device: DeviceLike | Argument = None,
        **named: Argument,
    ) -> Any:
        """The running totals along an axis. `a` always holds the earlier elements."""
        call = call_of(self.parameters, arguments, named, {"shape": shape, "device": device})
        return returned(self._handle.scan(call, axis, exclusive))
