"""Laguerre series, like `numpy.polynomial.laguerre`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._bases import LAGUERRE
from ._classes import Laguerre as Laguerre
from ._members import constants, functions

_MEMBERS = functions(LAGUERRE) | constants(LAGUERRE)
globals().update(_MEMBERS)
if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

else:
    __all__ = sorted(["Laguerre", *_MEMBERS])
