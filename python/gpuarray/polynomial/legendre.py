"""Legendre series, like `numpy.polynomial.legendre`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._bases import LEGENDRE
from ._classes import Legendre as Legendre
from ._members import constants, functions

_MEMBERS = functions(LEGENDRE) | constants(LEGENDRE)
globals().update(_MEMBERS)
if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

else:
    __all__ = sorted(["Legendre", *_MEMBERS])
