"""NumPy's older interface."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpuarray._core import Array
from gpuarray._support.errors import warn
from gpuarray._support.types import ArrayLike, DTypeLike

from ._bit_generators import NAME, WORDS, Seed
from ._distributions import Distributions
from ._orders import Orders
from ._source import Size
from ._vectors import Vectors


class RandomState(Distributions, Vectors, Orders):
    """A stream of random arrays with NumPy's older names. It takes a seed as `Generator` does.

    >>> first, second = gpuarray.random.RandomState(7), gpuarray.random.default_rng(7)
    >>> gpuarray.array_equal(first.randn(2, 3), second.standard_normal((2, 3)))
    True
    """

    def _checks_on_device(self, name: str) -> bool:
        # Simulations call `normal` with an array in each step, and must not wait there.
        return name != "normal"

    def seed(self, seed: Seed = None) -> None:
        """Restarts the stream."""
        self._bit_generator._restart(seed, self.device)

    def get_state(self, legacy: bool = True) -> Any:
        """Where the stream stands: a tuple shaped like NumPy's, or unless `legacy` a dict."""
        state = self._bit_generator.state
        if not legacy:
            return state
        halves = np.array([state["state"][word] for word in WORDS], "<u8").view("<u4")
        return state["bit_generator"], halves, state["version"], 0, 0.0

    def set_state(self, state: Mapping[str, Any] | Sequence[Any]) -> None:
        """Goes on from where `get_state` found a stream."""
        if isinstance(state, Sequence):
            name, halves, version, *_ = state
            words = np.array(halves, "<u4").view("<u8").tolist()
            # In NumPy's own tuple, the version's place holds a position.
            version = int(version) if name == NAME else None
            state = {
                "bit_generator": name,
                "version": version,
                "state": dict(zip(WORDS, words, strict=False)),
            }
        self._bit_generator.state = state

    def random_sample(self, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Uniform numbers from 0 up to 1, which is left out."""
        return self.random(size, dtype)

    def rand(self, *shape: int, dtype: DTypeLike = None) -> Array:
        """`random`, with an argument for each extent."""
        return self.random(shape, dtype)

    def randn(self, *shape: int, dtype: DTypeLike = None) -> Array:
        """`standard_normal`, with an argument for each extent."""
        return self.standard_normal(shape, dtype)

    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = int,
    ) -> Array:
        """Uniform integers from `low` up to `high`, or from 0 up to `low`. That is left out."""
        return self._integers(low, high, size, dtype, False)

    def random_integers(
        self, low: ArrayLike, high: ArrayLike | None = None, size: Size = None
    ) -> Array:
        """Uniform integers from `low` to `high`, or from 1 to `low`. That is included."""
        warn("random_integers is deprecated; call randint(low, high + 1)", DeprecationWarning)
        low, high = (1, low) if high is None else (low, high)
        return self._integers(low, high, size, int, True)

    def tomaxint(self, size: Size = None) -> Array:
        """Uniform integers from 0 to the greatest int64."""
        return self._integers(0, 2**63, size, np.int64, False)

    def hypergeometric(
        self,
        ngood: ArrayLike,
        nbad: ArrayLike,
        nsample: ArrayLike,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Counts of the good items among `nsample`, at least 1, taken from `ngood` and `nbad`."""
        if np.any(np.less(nsample, 1)):
            raise ValueError("hypergeometric: nsample must be at least 1")
        return super().hypergeometric(ngood, nbad, nsample, size, dtype)
