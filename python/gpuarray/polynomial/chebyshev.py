"""Chebyshev series, like `numpy.polynomial.chebyshev`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuarray._numpy.functional.host import to_device
from gpuarray._support.host import first_device

from ._bases import CHEBYSHEV
from ._classes import Chebyshev as Chebyshev
from ._host import sampler
from ._members import constants, functions

_MEMBERS = functions(CHEBYSHEV) | constants(CHEBYSHEV)
globals().update(_MEMBERS)
if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...

else:
    __all__ = sorted(["Chebyshev", "chebinterpolate", *_MEMBERS])


def chebinterpolate(func: Callable[..., Any], deg: int, args: tuple[Any, ...] = ()) -> Any:
    """The series that agrees with `func(x, *args)` at the Chebyshev points. It waits."""
    series = np.polynomial.chebyshev.chebinterpolate(sampler(func, args), deg)
    return to_device(series, first_device(args))
