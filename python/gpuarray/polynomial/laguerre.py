"""Laguerre series, like `numpy.polynomial.laguerre`."""

from typing import TYPE_CHECKING, Any

from ._bases import LAGUERRE
from ._classes import Laguerre as Laguerre
from ._members import constants, functions

_FUNCTIONS = functions(LAGUERRE)
globals().update(_FUNCTIONS, **constants(LAGUERRE))
if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

else:
    __all__ = sorted(["Laguerre", *_FUNCTIONS])
