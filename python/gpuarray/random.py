"""Random arrays, like `numpy.random`, drawn on the device. The stream is not NumPy's.

`size` is the result's shape. If it is None, the parameters' shapes are broadcast to give it.
"""

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.manipulation.shapes import broadcast_shapes
from gpuarray._support.arguments import READY, checked_out, deliver
from gpuarray._support.missing import reporter
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike, Ints

__all__ = [
    "Generator", "choice", "default_rng", "normal", "permutation", "rand", "randint", "randn",
    "random", "seed", "shuffle", "standard_normal", "uniform",
]  # fmt: skip

_Seed = int | np.integer[Any] | Array | Sequence[int] | np.random.SeedSequence | None
_Size = Ints | None


def _key(seed: _Seed) -> int:
    """A seed of 64 bits is used as it is, so that it gives the same stream as in Rust."""
    if isinstance(seed, Array):
        seed = seed.tolist()
    if isinstance(seed, int | np.integer) and 0 <= seed < 2**64:
        return int(seed)
    sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return int(sequence.generate_state(1, np.uint64)[0])


def _count(population: Any) -> int | None:
    """The number of elements in `arange(population)`, or None if it is not one number."""
    if isinstance(population, Sequence) or getattr(population, "ndim", 0) > 0:
        return None
    return max(operator.index(population), 0)


class Generator:
    """A stream of random arrays on one device. Without a seed it takes one from the system."""

    def __init__(self, seed: _Seed = None, *, device: DeviceLike = None) -> None:
        self._stream = _core.Generator(_key(seed), device)

    def __repr__(self) -> str:
        return f"Generator(Philox) on {self.device}"

    @property
    def device(self) -> Device:
        """The device on which the arrays are drawn."""
        return self._stream.device

    def spawn(self, n_children: int) -> list["Generator"]:
        """New generators whose streams are independent of this one and of each other."""
        children = [Generator.__new__(Generator) for _ in range(n_children)]
        for child in children:
            child._stream = self._stream.spawn()
        return children

    def _with_shape(self, size: _Size, *parameters: ArrayLike) -> list[Any]:
        """The parameters as numbers or arrays on this device, and then the result's shape."""
        given = [p.item() if isinstance(p, np.generic) else p for p in parameters]
        ready = [p if type(p) in READY else asanyarray(p, device=self.device) for p in given]
        if size is None:
            size = broadcast_shapes(*(p.shape for p in ready if isinstance(p, Array)))
        return [*ready, size]

    def _draw(self, name: str, size: _Size, dtype: DTypeLike, out: Any, *given: ArrayLike) -> Array:
        size = checked_out(name, out).shape if size is None and out is not None else size
        drawn = getattr(self._stream, name)(*self._with_shape(size, *given), dtype)
        return deliver(name, drawn, out, "no")

    def random(
        self, size: _Size = None, dtype: DTypeLike = None, out: Array | None = None
    ) -> Array:
        """Uniform numbers from 0 up to 1, which is left out."""
        return self._draw("random", size, dtype, out)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: _Size = None,
        *,
        dtype: DTypeLike = None,
    ) -> Array:
        """Uniform numbers from `low` up to `high`."""
        return self._draw("uniform", size, dtype, None, low, high)

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: _Size = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Array:
        """Uniform integers from `low` up to `high`, or from 0 up to `low`. Both are numbers."""
        low, high = (0, low) if high is None else (low, high)
        last = operator.index(high) - (not endpoint)
        return self._stream.integers(operator.index(low), last, () if size is None else size, dtype)

    def standard_normal(
        self, size: _Size = None, dtype: DTypeLike = None, out: Array | None = None
    ) -> Array:
        """Normal numbers with mean 0 and standard deviation 1."""
        return self._draw("normal", size, dtype, out, 0.0, 1.0)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: _Size = None,
        *,
        dtype: DTypeLike = None,
    ) -> Array:
        """Normal numbers with mean `loc` and standard deviation `scale`."""
        return self._draw("normal", size, dtype, None, loc, scale)

    def lognormal(self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: _Size = None) -> Array:
        """Numbers whose logarithms are normal."""
        return _core.UNARY["exp"](self.normal(mean, sigma, size))

    def standard_exponential(
        self, size: _Size = None, dtype: DTypeLike = None, *, out: Array | None = None
    ) -> Array:
        """Exponential numbers with mean 1."""
        return self._draw("exponential", size, dtype, out, 1.0)

    def exponential(
        self, scale: ArrayLike = 1.0, size: _Size = None, *, dtype: DTypeLike = None
    ) -> Array:
        """Exponential numbers with mean `scale`."""
        return self._draw("exponential", size, dtype, None, scale)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: _Size = None,
        dtype: DTypeLike = None,
        out: Array | None = None,
    ) -> Array:
        """Numbers from the gamma distribution with scale 1."""
        return self._draw("gamma", size, dtype, out, shape, 1.0)

    def gamma(
        self,
        shape: ArrayLike,
        scale: ArrayLike = 1.0,
        size: _Size = None,
        *,
        dtype: DTypeLike = None,
    ) -> Array:
        """Numbers from the gamma distribution."""
        return self._draw("gamma", size, dtype, None, shape, scale)

    def chisquare(self, df: ArrayLike, size: _Size = None) -> Array:
        """Sums of the squares of `df` standard normal numbers."""
        degrees, size = self._with_shape(size, df)
        return self.gamma(degrees / 2, 2.0, size)

    def vonmises(
        self, mu: ArrayLike, kappa: ArrayLike, size: _Size = None, *, dtype: DTypeLike = None
    ) -> Array:
        """Angles from the von Mises distribution, with mode `mu` and concentration `kappa`."""
        return self._draw("vonmises", size, dtype, None, mu, kappa)

    def choice(
        self,
        a: ArrayLike,
        size: _Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """A sample of the slices of `a` along an axis, or for an integer of `arange(a)`.

        `p` gives each one's probability. The order is random whatever `shuffle` says.
        """
        size, replace = () if size is None else size, bool(replace)
        p = None if p is None else asanyarray(p, device=self.device)
        if (count := _count(a)) is None:
            return self._stream.choice(asanyarray(a, device=self.device), size, axis, replace, p)
        return self._stream.choice_indices(count, size, replace, p)

    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Puts the slices of `x` along an axis in a random order, in place."""
        self._stream.shuffle(checked_out("shuffle", x), axis)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """A copy of `x` shuffled along an axis, or for an integer a shuffled `arange(x)`."""
        if (count := _count(x)) is not None:
            return self._stream.permutation(count)
        shuffled = asanyarray(x, device=self.device, copy=True)
        self.shuffle(shuffled, axis)
        return shuffled


def default_rng(seed: _Seed | Generator = None, *, device: DeviceLike = None) -> Generator:
    """A new generator, or `seed` itself if it is one.

    >>> first, second = (gpuarray.random.default_rng(7).normal(size=(2, 3)) for _ in range(2))
    >>> first.shape, gpuarray.array_equal(first, second)
    ((2, 3), True)
    """
    return seed if isinstance(seed, Generator) else Generator(seed, device=device)


_shared_key = _key(None)
_shared: dict[Device, Generator] = {}


def _global() -> Generator:
    device = _core.device(None)
    return _shared.get(device) or _shared.setdefault(device, Generator(_shared_key, device=device))


def seed(seed: _Seed = None) -> None:
    """Restarts the stream that this module's functions share."""
    global _shared_key
    _shared_key = _key(seed)
    _shared.clear()


def random(size: _Size = None) -> Array:
    """`Generator.random`, from the shared stream."""
    return _global().random(size)


def rand(*shape: int) -> Array:
    """`random`, with an argument for each extent."""
    return _global().random(shape)


def standard_normal(size: _Size = None) -> Array:
    """`Generator.standard_normal`, from the shared stream."""
    return _global().standard_normal(size)


def randn(*shape: int) -> Array:
    """`standard_normal`, with an argument for each extent."""
    return _global().standard_normal(shape)


def randint(low: int, high: int | None = None, size: _Size = None, dtype: DTypeLike = int) -> Array:
    """`Generator.integers`, from the shared stream."""
    return _global().integers(low, high, size, dtype)


def uniform(low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: _Size = None) -> Array:
    """`Generator.uniform`, from the shared stream."""
    return _global().uniform(low, high, size)


def normal(loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: _Size = None) -> Array:
    """`Generator.normal`, from the shared stream."""
    return _global().normal(loc, scale, size)


def choice(
    a: ArrayLike, size: _Size = None, replace: bool = True, p: ArrayLike | None = None
) -> Array:
    """`Generator.choice`, from the shared stream."""
    return _global().choice(a, size, replace, p)


def shuffle(x: Array) -> None:
    """`Generator.shuffle`, from the shared stream."""
    _global().shuffle(x)


def permutation(x: ArrayLike) -> Array:
    """`Generator.permutation`, from the shared stream."""
    return _global().permutation(x)


if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)
