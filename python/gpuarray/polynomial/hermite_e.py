"""Series of the probabilists' Hermite polynomials, like `numpy.polynomial.hermite_e`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._bases import HERMITE_E
from ._classes import HermiteE as HermiteE
from ._members import constants, functions

_MEMBERS = functions(HERMITE_E) | constants(HERMITE_E)
globals().update(_MEMBERS)
if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

else:
    __all__ = sorted(["HermiteE", *_MEMBERS])
