"""Seeds, and the state of a stream.

`state` and the pickles are stored formats. Every later release must read each earlier version.
"""

from __future__ import annotations

import operator
import pickle
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._support.errors import DeviceError
from gpuarray._support.types import DeviceLike, Ints

VERSION = 1
NAME = "Philox"
WORDS = ("key", "draws", "children")

NumPySource: TypeAlias = np.random.BitGenerator | np.random.Generator | np.random.RandomState
Seed: TypeAlias = (
    int | np.integer[Any] | Array | Sequence[int] | np.ndarray[Any, Any]
    | np.random.SeedSequence | NumPySource | None
)  # fmt: skip

# An odd step, so that jumps pass every key before they repeat one.
_KEY_STEP = 0x9E3779B97F4A7C15
# How many draws `advance` passes under one key. The counter has room for twice as many.
_DRAWS_PER_KEY = 2**54
# The greatest prime below 2**64, which no round number of jumps is a multiple of.
_JUMP_PERIOD = 2**64 - 59


def key_and_sequence(seed: Seed) -> tuple[int, np.random.SeedSequence | None]:
    """A seed of 64 bits is the key as it is, so that it gives the same stream as in Rust."""
    given: Any = seed.tolist() if isinstance(seed, Array) else seed
    if isinstance(given, int | np.integer) and 0 <= given < 2**64:
        return int(given), None
    if isinstance(given, NumPySource):
        return int(np.random.default_rng(given).integers(2**64, dtype=np.uint64)), None
    sequence = given if isinstance(given, np.random.SeedSequence) else np.random.SeedSequence(given)
    return int(sequence.generate_state(1, np.uint64)[0]), sequence


def _words(state: object) -> list[int]:
    """The stream's three numbers, from a `state` that is checked."""
    if not isinstance(state, Mapping):
        raise TypeError(f"a generator's state must be a dict, not {type(state).__name__}")
    version = state.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"this generator's state is in format {version}, but gpuarray {_core.__version__} "
            f"reads only up to format {VERSION}; upgrade gpuarray"
        )
    if version != VERSION or state.get("bit_generator") != NAME:
        raise ValueError(
            "this is not the state of one of gpuarray's generators, nor can NumPy's be"
        )
    try:
        words = [operator.index(state["state"][word]) for word in WORDS]
    except (LookupError, TypeError):
        words = [-1]
    if not all(0 <= word < 2**64 for word in words):
        raise ValueError(f"this generator's state is damaged: it needs {WORDS}, of 64 bits each")
    return words


class BitGenerator:
    """The source of a generator's bits on one device. Without a seed it takes one from the system.

    A seed is an integer, a sequence of them, a `SeedSequence`, or one of NumPy's generators, from
    which a number is drawn. Every kind gives the same stream, which is not NumPy's.
    """

    def __init__(self, seed: Seed = None, *, device: DeviceLike = None) -> None:
        self._restart(seed, device)

    def _restart(self, seed: Seed, device: DeviceLike) -> None:
        self._seed, self._sequence = key_and_sequence(seed)
        self._stream = _core.Generator((self._seed, 0, 0), device)

    def _with_stream(self, stream: _core.Generator) -> Self:
        other = object.__new__(type(self))
        other._stream, other._seed, other._sequence = stream, stream.words()[0], None
        return other

    def _on(self, device: DeviceLike) -> Self:
        """Itself if it is on `device` or that is None, and else a copy there."""
        if device is None or _core.device(device) == self.device:
            return self
        moved = self._with_stream(_core.Generator(self._stream.words(), device))
        moved._seed, moved._sequence = self._seed, self._sequence
        return moved

    def __repr__(self) -> str:
        return f"{type(self).__name__} on {self.device}"

    @property
    def device(self) -> Device:
        """The device on which the arrays are drawn."""
        return self._stream.device

    @property
    def seed_seq(self) -> np.random.SeedSequence:
        """The `SeedSequence` of the seed."""
        if self._sequence is None:
            self._sequence = np.random.SeedSequence(self._seed)
        return self._sequence

    @property
    def state(self) -> dict[str, Any]:
        """Where the stream stands, as a dict that JSON can hold. Assign it to go on from there.

        >>> rng = gpuarray.random.default_rng(7)
        >>> checkpoint, first = rng.bit_generator.state, rng.random()
        >>> rng.bit_generator.state = checkpoint
        >>> bool(rng.random() == first)
        True
        """
        words = dict(zip(WORDS, self._stream.words(), strict=True))
        return {"bit_generator": NAME, "version": VERSION, "state": words}

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        self._stream = _core.Generator(_words(state), self.device)

    def spawn(self, n_children: int) -> list[Self]:
        """New bit generators whose streams are independent of this one and of each other."""
        return [self._with_stream(self._stream.spawn()) for _ in range(n_children)]

    def jumped(self, jumps: int = 1) -> Self:
        """A copy that is so many jumps ahead. No stream reaches the next jump."""
        key, draws, children = self._stream.words()
        key = (key + operator.index(jumps) % _JUMP_PERIOD * _KEY_STEP) % 2**64
        return self._with_stream(_core.Generator((key, draws, children), self.device))

    def advance(self, delta: int) -> Self:
        """Skips as much as `delta` calls of `random` take, whatever their sizes. Gives itself."""
        jumps, draws = divmod(self._stream.words()[1] + operator.index(delta), _DRAWS_PER_KEY)
        key, _, children = self.jumped(jumps)._stream.words()
        self._stream = _core.Generator((key, draws, children), self.device)
        return self

    def random_raw(self, size: Ints | None = None, output: bool = True) -> Array | None:
        """Random uint64 numbers. Without `output` they are only skipped."""
        words = self._stream.integers(0, 2**64, False, () if size is None else size, np.uint64)
        return words if output else None

    def __getstate__(self) -> dict[str, Any]:
        """What `pickle` stores, in Python's own types."""
        sequence = {
            key: np.array(value, object).tolist() for key, value in self.seed_seq.state.items()
        }
        return {**self.state, "device": str(self.device), "seed_seq": sequence}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        """Goes on from what was stored, on the default device if its own is not there."""
        try:
            words = _words(stored)
            self._seed, self._sequence = words[0], np.random.SeedSequence(**stored["seed_seq"])
            try:
                self._stream = _core.Generator(words, stored["device"])
            except DeviceError:
                self._stream = _core.Generator(words, None)
        except (KeyError, TypeError, ValueError) as error:
            raise pickle.UnpicklingError(f"cannot restore a random generator: {error}") from None


class Philox(BitGenerator):
    """gpuarray's stream. `key` is a seed by another name, and `counter` is passed to `advance`."""

    def __init__(
        self,
        seed: Seed = None,
        counter: Ints | None = None,
        key: Seed = None,
        *,
        device: DeviceLike = None,
    ) -> None:
        if seed is not None and key is not None:
            raise ValueError("Philox: give a seed or a key, but not both")
        super().__init__(seed if key is None else key, device=device)
        if counter is not None:
            words = np.array(counter, object).ravel()
            self.advance(sum(operator.index(word) << 64 * k for k, word in enumerate(words)))


class MT19937(BitGenerator):
    """gpuarray's stream, under the name of NumPy's Mersenne twister."""


class PCG64(BitGenerator):
    """gpuarray's stream, under the name of NumPy's default."""


class PCG64DXSM(BitGenerator):
    """gpuarray's stream, under another of NumPy's names."""


class SFC64(BitGenerator):
    """gpuarray's stream, under another of NumPy's names."""
