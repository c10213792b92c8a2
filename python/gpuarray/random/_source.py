"""What every draw does with its stream, parameters and size."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.manipulation.shapes import broadcast_shapes
from gpuarray._support.arguments import READY, checked_out, deliver, integers
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike, Ints

from ._bit_generators import BitGenerator, Philox, Seed

Size: TypeAlias = Ints | None


@functools.cache
def host_checker() -> _core.Generator:
    """Refuses what is out of range in arrays on the host."""
    return _core.Generator((0, 0, 0), "cpu").checking_elements()


def is_on_host(parameter: object) -> bool:
    return isinstance(parameter, np.ndarray | Sequence)


def whole(counts: ArrayLike) -> ArrayLike:
    """NumPy truncates the floats in a list of counts, though it refuses an array of them."""
    return np.asarray(counts, np.int64) if isinstance(counts, Sequence) else counts


def shape_for(size: Size, parameters: Sequence[Any]) -> Ints:
    """`size`, or if that is None the shape to which the parameters broadcast."""
    if size is not None:
        return size
    shapes = [p.shape for p in parameters if isinstance(p, Array)]
    return broadcast_shapes(*shapes) if shapes else ()


class Source:
    """Something that draws from a bit generator."""

    def __init__(
        self, seed: Seed | BitGenerator | Source = None, *, device: DeviceLike = None
    ) -> None:
        given = seed._bit_generator if isinstance(seed, Source) else seed
        self._bit_generator: BitGenerator = (
            given._on(device) if isinstance(given, BitGenerator) else Philox(given, device=device)
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}(Philox) on {self.device}"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bit_generator,)

    @property
    def device(self) -> Device:
        """The device on which the arrays are drawn."""
        return self._stream.device

    @property
    def _stream(self) -> _core.Generator:
        return self._bit_generator._stream

    def _checks_on_device(self, name: str) -> bool:
        """Whether a distribution of real numbers waits to refuse a bad element, or gives NaN."""
        return False

    def _array(self, value: ArrayLike) -> Array:
        return asanyarray(value, device=self.device)

    def _terms(self, *parameters: ArrayLike) -> list[Any]:
        """The parameters as numbers, or as arrays on this device."""
        given = [p.item() if isinstance(p, np.generic) else p for p in parameters]
        return [p if type(p) in READY else self._array(p) for p in given]

    def _reals(self, name: str, size: Size, dtype: DTypeLike, *parameters: ArrayLike) -> Array:
        terms = self._terms(*parameters)
        shape = shape_for(size, terms)
        # A checker's draws are dropped uncomputed.
        if self._checks_on_device(name) and any(isinstance(term, Array) for term in terms):
            self._stream.checking_elements().sample(name, terms, shape, dtype)
        elif not READY.issuperset(map(type, parameters)) and any(map(is_on_host, parameters)):
            # NaN passes every check, so it can stand for what is on a device.
            on_host = [
                asanyarray(np.asarray(given), device="cpu") if is_on_host(given)
                else math.nan if isinstance(term, Array) else term
                for given, term in zip(parameters, terms, strict=True)
            ]  # fmt: skip
            host_checker().sample(name, on_host, shape, dtype)
        return self._stream.sample(name, terms, shape, dtype)

    def _counts(self, name: str, size: Size, dtype: DTypeLike, *parameters: ArrayLike) -> Array:
        terms = self._terms(*parameters)
        dtype = np.int64 if dtype is None else dtype
        return self._stream.sample(name, terms, shape_for(size, terms), dtype)

    def _into(
        self, out: Array | None, name: str, size: Size, dtype: DTypeLike, *parameters: ArrayLike
    ) -> Array:
        size = checked_out(name, out).shape if size is None and out is not None else size
        return deliver(name, self._reals(name, size, dtype, *parameters), out, "no")

    def _integers(
        self, low: ArrayLike, high: ArrayLike | None, size: Size, dtype: DTypeLike, endpoint: bool
    ) -> Array:
        start, end = map(self._bound, (0, low) if high is None else (low, high))
        shape = shape_for(size, (start, end))
        if size is not None and (size == 0 if type(size) is int else 0 in integers(size)):
            # NumPy does not look at the bounds of an empty draw.
            start, end = 0, 1
        return self._stream.integers(start, end, bool(endpoint), shape, dtype)

    def _bound(self, bound: Any) -> Any:
        """An integer or an array of them. NumPy truncates floats."""
        if type(bound) is int:
            return bound
        if not isinstance(bound, Sequence) and getattr(bound, "ndim", 0) == 0:
            return int(bound)
        array = self._array(bound)
        return array.astype(np.int64) if array.dtype.kind == "f" else array
