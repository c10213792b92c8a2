"""Series of the physicists' Hermite polynomials, like `numpy.polynomial.hermite`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._bases import HERMITE
from ._classes import Hermite as Hermite
from ._members import constants, functions

_MEMBERS = functions(HERMITE) | constants(HERMITE)
globals().update(_MEMBERS)
if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

else:
    __all__ = sorted(["Hermite", *_MEMBERS])
