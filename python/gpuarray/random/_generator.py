"""NumPy's present interface."""

from __future__ import annotations

from typing import Literal, Self

import numpy as np

from gpuarray._core import Array
from gpuarray._support.arguments import deliver
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike

from ._bit_generators import BitGenerator, Seed
from ._distributions import Distributions
from ._orders import Orders
from ._source import Size, Source
from ._vectors import Vectors


class Generator(Distributions, Vectors, Orders):
    """A stream of random arrays on one device. Without a seed it takes one from the system.

    `seed` is what a `BitGenerator` takes, or one of those, which is then shared. One that is on
    another device than `device` is copied there. `copy.deepcopy` and `pickle` give a generator that
    goes on with the same numbers.
    """

    @property
    def bit_generator(self) -> BitGenerator:
        """The source of the bits, which has the `state`."""
        return self._bit_generator

    def spawn(self, n_children: int) -> list[Self]:
        """New generators whose streams are independent of this one and of each other."""
        return [type(self)(child) for child in self._bit_generator.spawn(n_children)]

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Array:
        """Uniform integers from `low` up to `high`, or from 0 up to `low`.

        The upper bound is left out, unless `endpoint`.

        >>> gpuarray.random.default_rng(1).integers([0, 10], [1, 11]).tolist()
        [0, 10]
        """
        return self._integers(low, high, size, dtype, endpoint)

    def multivariate_hypergeometric(
        self,
        colors: ArrayLike,
        nsample: int,
        size: Size = None,
        method: Literal["marginals", "count"] = "marginals",
    ) -> Array:
        """How many of each colour are among `nsample` items, taken from the counts in `colors`.

        `method` is "marginals" or "count", which here give the same numbers.
        """
        name, counts = "multivariate_hypergeometric", self._array(colors)
        check_choice(name, "method", method, ("marginals", "count"))
        if counts.ndim != 1 or (counts.size > 0 and counts.dtype.kind not in "iu"):
            raise ValueError(f"{name}: colors must be a vector of integers")
        (taken,) = self._terms(nsample)
        if isinstance(taken, float):
            raise ValueError(f"{name}: nsample must be an integer, not {nsample}")
        shape = () if size is None else size
        return self._stream.multivariate_hypergeometric(counts.astype(np.int64), taken, shape)

    def permuted(self, x: ArrayLike, *, axis: int | None = None, out: Array | None = None) -> Array:
        """`x` with a random order for each line along `axis`, or for all its elements if None.

        The result is a copy, or `out`, which may be `x`.

        >>> rows = gpuarray.random.default_rng(1).permuted([[1, 2, 3], [4, 5, 6]], axis=1)
        >>> gpuarray.sort(rows).tolist()
        [[1, 2, 3], [4, 5, 6]]
        """
        array = self._array(x)
        if array.ndim == 0:
            raise TypeError("permuted: a 0-d array has nothing to shuffle")
        lines, axis = (array.reshape(-1), 0) if axis is None else (array, axis)
        mixed = self._stream.permuted(lines, axis).reshape(array.shape)
        return deliver("permuted", mixed, out, "safe")


def default_rng(
    seed: Seed | BitGenerator | Source = None, *, device: DeviceLike = None
) -> Generator:
    """A new generator, or `seed` itself if it is one.

    >>> first, second = (gpuarray.random.default_rng(7).normal(size=(2, 3)) for _ in range(2))
    >>> first.shape, gpuarray.array_equal(first, second)
    ((2, 3), True)
    """
    return seed if isinstance(seed, Generator) else Generator(seed, device=device)
