"""The state of a run of a traced function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, Device, ScalarArray
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.functional.host import to_device
from gpuarray._numpy.functional.tracing.standin import StandIn
from gpuarray._numpy.functional.tracing.values import (
    PYTHON_NUMBERS,
    Traced,
    Untraceable,
    plain,
    refuse,
)


class Undecided(BaseException):
    """Stops a run at a branch that it has no side for."""

    def __init__(self, condition: Array) -> None:
        self.condition = condition


class Tracer:
    """Makes the stand-ins for a batch of calls, which has this `shape` and at least one axis."""

    def __init__(self, shape: tuple[int, ...], device: Device) -> None:
        self.shape, self.lead, self.device = shape, len(shape), device
        self._sides: Iterator[bool] = iter(())
        self.doubts: list[Array] = []

    def start(self, sides: Sequence[bool]) -> None:
        """Begins a run that takes these sides of its first branches."""
        self._sides, self.doubts = iter(sides), []

    def wrap(self, batch: Array, kind: type | None = None) -> StandIn:
        """A stand-in, by default for one of NumPy's scalars or, if it has axes, arrays."""
        return StandIn(self, batch, kind or (np.ndarray if batch.ndim > self.lead else np.generic))

    def lift(self, value: Any) -> Any:
        """A stand-in for a number, an array or a list."""
        if isinstance(value, Traced):
            return value
        kind = np.ndarray if isinstance(value, list | tuple) else type(value)
        if isinstance(value, list | tuple):
            try:
                value = np.asarray(plain(value))
            except Untraceable:
                parts = [self.spread(self.lift(item).batch) for item in value]
                return self.wrap(_core.stack(parts, self.lead))
        if isinstance(value, Array):
            kind = np.generic if isinstance(value, ScalarArray) else np.ndarray
        elif kind in PYTHON_NUMBERS or isinstance(value, np.number | np.bool_):
            dtype = _core.inferred(kind, self.device)
            value = _core.full((), value, dtype, "C", self.device)
            kind = kind if kind in PYTHON_NUMBERS else np.generic
        elif kind is np.ndarray:
            value = asanyarray(to_device(value, self.device))
        else:
            refuse("something other than numbers")
        return self.wrap(value[(None,) * self.lead], kind)

    def spread(self, batch: Array) -> Array:
        """A view with a value for each call."""
        return _core.broadcast_to(batch, self.shape + batch.shape[self.lead :])

    def doubt(self, mask: Array) -> None:
        """Notes the calls that the device may get wrong on this path."""
        core = tuple(range(self.lead, mask.ndim))
        self.doubts.append(_core.any(mask, core, False) if core else mask)

    def decide(self, condition: Array) -> bool:
        """The side of the next branch that this run takes."""
        side = next(self._sides, None)
        if side is None:
            raise Undecided(condition)
        return side
