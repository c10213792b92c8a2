"""Names for arrays in Dask's graphs, which by default would be hashes of their pickles."""

from __future__ import annotations

from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.ranges import arange


def _mixed(bits: Array) -> Array:
    """SplitMix64's permutation, in which each bit of a uint64 changes half of the result's."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return bits ^ (bits >> 31)


def _digest(array: Array) -> bytes:
    """A 128-bit hash of the elements and their positions. Only the hash leaves the device."""
    flat = _core.reshape(_core.copy(array, "C"), -1, "C")
    words = flat.view(f"u{min(array.itemsize, 8)}").astype("uint64")
    keys = arange(1, 2 * words.size + 1, dtype="uint64", device=array.device).reshape(2, -1)
    return _mixed(words ^ _mixed(keys)).sum(1).tobytes()


def token(self: Any) -> tuple[object, ...]:
    """The same for equal arrays on one device, and another once the array has been changed."""
    digest = _digest(self) if self.size > 0 else b""
    return "gpuarray", type(self).__name__, str(self.device), self.dtype.name, self.shape, digest
