"""Power series, like `numpy.polynomial.polynomial`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.types import ArrayLike

from ._bases import POWERS, points_and_terms
from ._classes import Polynomial as Polynomial
from ._members import constants, functions

_MEMBERS = functions(POWERS) | constants(POWERS)
globals().update(_MEMBERS)
if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

else:
    __all__ = sorted(["Polynomial", "polyvalfromroots", *_MEMBERS])


def polyvalfromroots(x: ArrayLike, r: ArrayLike, tensor: bool = True) -> Array:
    """The product of `x` less each of the roots, which lie along the first axis of `r`.

    With `tensor` each set of roots is taken at every `x`, and without it they broadcast with `x`.
    """
    x, r = points_and_terms(x, r, tensor)
    if x.ndim >= r.ndim:
        raise ValueError("polyvalfromroots: without tensor, r needs more axes than x")
    return _core.prod(x - r, 0, False, None)
