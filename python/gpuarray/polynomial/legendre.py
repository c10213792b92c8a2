"""Legendre series, like `numpy.polynomial.legendre`."""

from typing import TYPE_CHECKING, Any

from ._bases import LEGENDRE
from ._classes import Legendre as Legendre
from ._members import constants, functions

_FUNCTIONS = functions(LEGENDRE)
globals().update(_FUNCTIONS, **constants(LEGENDRE))
if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

else:
    __all__ = sorted(["Legendre", *_FUNCTIONS])
