"""The samples, random orders and bytes that `Generator` and `RandomState` share."""

from __future__ import annotations

import builtins
import operator
from collections.abc import MutableSequence, Sequence
from typing import Any

import numpy as np

from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._support.arguments import axis_of, checked_length, checked_out
from gpuarray._support.types import ArrayLike

from ._source import Size, Source


def _count(name: str, population: Any) -> int | None:
    """The number of elements in `arange(population)`, or None if it is not one number."""
    if isinstance(population, Sequence) or getattr(population, "ndim", 0) > 0:
        return None
    try:
        return max(operator.index(population), 0)
    except TypeError:
        raise ValueError(f"{name}: needs an array or an integer, not {population!r}") from None


def _things(population: Any) -> Any:
    """A NumPy array of what no device can hold, such as strings, and None for anything else."""
    is_a_column = hasattr(population, "to_numpy") and not hasattr(population, "dims")
    if not (is_a_column or isinstance(population, np.ndarray | Sequence)):
        return None
    if isinstance(population, Sequence) and any(isinstance(x, Array) for x in population[:1]):
        return None
    things = np.asarray(population)
    return things if things.dtype.kind in "OSUTMm" or things.dtype.names else None


class Orders(Source):
    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """A sample of the slices of `a` along `axis`, or for an integer of `arange(a)`.

        Unless `replace`, none comes twice. `p` gives each one's probability. The order is random
        whatever `shuffle` says. A sample of strings or objects is NumPy's array.

        >>> sorted(gpuarray.random.default_rng(1).choice(3, 2, False, [0.5, 0, 0.5]).tolist())
        [0, 2]
        """
        size, replace = () if size is None else size, bool(replace)
        p = None if p is None else self._array(p)
        if (count := _count("choice", a)) is not None:
            return self._stream.choice_indices(count, size, replace, p)
        if (things := _things(a)) is None:
            return self._stream.choice(self._array(a), size, axis, replace, p)
        count = things.shape[axis_of(axis, things.ndim)]
        return things.take(self._stream.choice_indices(count, size, replace, p).get(), axis)

    def shuffle(
        self, x: Array | np.ndarray[Any, Any] | MutableSequence[Any], axis: int = 0
    ) -> None:
        """Puts the slices of `x` along `axis` in a random order, in place. It may be a list."""
        if getattr(x, "ndim", 1) == 0:
            raise TypeError("shuffle: a 0-d array has nothing to shuffle")
        if isinstance(x, np.ndarray):
            x[...] = x.take(self._stream.permutation(x.shape[axis_of(axis, x.ndim)]).get(), axis)
        elif isinstance(x, MutableSequence):
            if axis != 0:
                raise NotImplementedError("shuffle: only an array has another axis than 0")
            items = list(x)
            for place, source in enumerate(self._stream.permutation(len(items)).tolist()):
                x[place] = items[source]
        else:
            self._stream.shuffle(checked_out("shuffle", x), axis)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Any:
        """A copy of `x` shuffled along `axis`, or for an integer a shuffled `arange(x)`.

        A copy of strings or objects is NumPy's array.
        """
        if (count := _count("permutation", x)) is not None:
            return self._stream.permutation(count)
        things = _things(x)
        shuffled = asanyarray(x, device=self.device, copy=True) if things is None else things.copy()
        self.shuffle(shuffled, axis)
        return shuffled

    def bytes(self, length: int) -> builtins.bytes:
        """So many random bytes, on the host."""
        words = (checked_length("bytes", length) + 7) // 8
        drawn = self._stream.integers(0, 2**64, False, words, np.uint64)
        return drawn.get().astype("<u8", copy=False).tobytes()[:length]
