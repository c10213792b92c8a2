"""The calls of a function for each element of its arguments."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.functional.host import to_host
from gpuarray._numpy.functional.tracing.paths import Paths
from gpuarray._numpy.functional.tracing.sandbox import admitted
from gpuarray._numpy.functional.tracing.scalars import as_python
from gpuarray._numpy.functional.tracing.tracer import Tracer
from gpuarray._numpy.functional.tracing.values import refuse
from gpuarray._support.arguments import operands, with_rank_at_least
from gpuarray._support.host import first_device

_PYTHON_KINDS = {"b": bool, "i": int, "u": int, "c": complex}
_Key = int | str


class Calls:
    """The calls of a function for each element of those arguments that are not excluded."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: dict[_Key, Any],
        excluded: Iterable[_Key] = (),
        ranks: Sequence[int] | None = None,
    ) -> None:
        self.function = function
        self.fixed = {key: value for key, value in arguments.items() if key in excluded}
        self.varied = {key: value for key, value in arguments.items() if key not in excluded}
        self.ranks = [0] * len(self.varied) if ranks is None else ranks
        if len(self.ranks) != len(self.varied):
            count = len(self.varied)
            raise TypeError(f"vectorize: the signature has {len(self.ranks)} inputs, not {count}")
        values = list(self.varied.values())
        self.device = first_device(list(arguments.values()))
        shapes = (
            np.shape(to_host(value) if isinstance(value, list | tuple) else value)
            for value in values
        )
        pairs = zip(shapes, self.ranks, strict=True)
        self.shape = np.broadcast_shapes(*(shape[: len(shape) - rank] for shape, rank in pairs))
        self.count = math.prod(self.shape)

    @functools.cached_property
    def arrays(self) -> list[Array]:
        """Each with an axis for each of the batch's."""
        arrays = operands(*(asanyarray(x, device=self.device) for x in self.varied.values()))
        pairs = list(zip(arrays, self.ranks, strict=True))
        if any(array.ndim < rank for array, rank in pairs):
            refuse("an operand with too few axes for the signature")
        return [with_rank_at_least(array, len(self.shape) + rank) for array, rank in pairs]

    def _bound(self, function: Callable[..., Any], fixed: Any, values: Sequence[Any]) -> Any:
        given = {**fixed, **dict(zip(self.varied, values, strict=True))}
        places = sorted(key for key in given if isinstance(key, int))
        return function(*[given.pop(place) for place in places], **given)

    def on_host(self, *values: Any) -> Any:
        """One real call."""
        return to_host(self._bound(self.function, self.fixed, values))

    def traced(self, are_python: Sequence[bool] = ()) -> Paths:
        """All the calls. The elements of each operand are NumPy's scalars, or Python's numbers."""
        tracer = Tracer(self.shape, self.arrays[0].device)
        function, fixed = admitted(tracer, (self.function, self.fixed))

        def run() -> Sequence[Any]:
            values: list[Any] = [tracer.wrap(array) for array in self.arrays]
            for place in itertools.compress(range(len(values)), are_python):
                kind = _PYTHON_KINDS.get(self.arrays[place].dtype.kind, float)
                values[place] = as_python(values[place], kind)
            results = self._bound(function, fixed, values)
            if isinstance(results, tuple) and len(results) < 2:
                refuse("a tuple of fewer than two results")
            return results if isinstance(results, tuple) else [results]

        return Paths(tracer, run)
