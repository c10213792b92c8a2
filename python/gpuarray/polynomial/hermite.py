"""Series of the physicists' Hermite polynomials, like `numpy.polynomial.hermite`."""

from typing import TYPE_CHECKING, Any

from ._bases import HERMITE
from ._classes import Hermite as Hermite
from ._members import constants, functions

_FUNCTIONS = functions(HERMITE)
globals().update(_FUNCTIONS, **constants(HERMITE))
if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

else:
    __all__ = sorted(["Hermite", *_FUNCTIONS])
