"""What a stand-in holds, and the constants that may meet one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from gpuarray._core import Array

if TYPE_CHECKING:
    from gpuarray._numpy.functional.tracing.tracer import Tracer

# Each holds those before it.
PYTHON_NUMBERS = (bool, int, float, complex)


class Untraceable(Exception):
    """Why a function has to be called for each element."""


def refuse(what: str) -> NoReturn:
    raise Untraceable(f"it uses {what}")


def reason_for(error: Exception) -> str:
    """Why a trace failed. The error itself would keep the trace's arrays alive."""
    return str(error) if isinstance(error, Untraceable) else f"tracing it raised {error!r}"


@dataclass(eq=False, repr=False)
class Traced:
    """A value in every call at once. The first axes of `batch` count the calls, or are 1 long."""

    tracer: Tracer
    batch: Array
    kind: type
    """What one call would see: one of Python's numbers, `numpy.generic` or `numpy.ndarray`."""

    @property
    def core(self) -> tuple[int, ...]:
        """The shape in one call."""
        return self.batch.shape[self.tracer.lead :]

    @property
    def is_python(self) -> bool:
        return self.kind in PYTHON_NUMBERS

    def with_core(self, core: tuple[int, ...]) -> Array:
        """The batch, with each call's value reshaped."""
        if core == self.core:
            return self.batch
        return self.batch.reshape(self.batch.shape[: self.tracer.lead] + core)

    def with_rank(self, rank: int) -> Array:
        """The batch, lined up to broadcast with values of `rank` axes."""
        return self.with_core((1,) * (rank - len(self.core)) + self.core)


class ScalarType:
    """Stands for a type such as `float` or `numpy.int8`, as a dtype and as a conversion."""

    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.dtype = np.dtype(kind)

    def __call__(self, *arguments: Any) -> Any:
        if len(arguments) == 1 and isinstance(arguments[0], Traced):
            value: Any = arguments[0]
            return value.cast_to(self.kind)
        result = self.kind(*plain(arguments))
        return result if np.isscalar(result) else refuse("a scalar type to make an array")

    def __eq__(self, other: object) -> bool:
        return bool(self.kind == plain(other))

    def __hash__(self) -> int:
        return hash(self.kind)


def is_constant(value: object) -> bool:
    """Whether it can never change, and has no method with an effect."""
    if type(value) in PYTHON_NUMBERS or type(value) in (str, range) or value is None:
        return True
    return value is Ellipsis or isinstance(value, np.number | np.bool_ | np.dtype)


def plain(value: Any) -> Any:
    """What NumPy should get for a value that is the same in every call."""
    if isinstance(value, ScalarType):
        return value.kind
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(plain, value))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, slice):
        return slice(*plain((value.start, value.stop, value.step)))
    return value if is_constant(value) else refuse("an array where only a constant can be traced")
