"""Special functions as ufuncs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.elementwise.ufunc import ufunc
from gpuarray._support.arguments import operand, terms
from gpuarray._support.errors import HostOnlyError
from gpuarray._support.missing import lacks
from gpuarray._support.types import ArrayLike

if TYPE_CHECKING:
    from gpuarray._stubs.rows import Row


class _Row:
    """What a ufunc needs to know of a row of the special functions' table."""

    nout, identity = 1, None

    def __init__(self, name: str, nin: int, doc: str) -> None:
        self.name, self.nin, self.doc = name, nin, f"{doc}\n"
        self.signatures = [[dtype] * (nin + 1) for dtype in ("float32", "float64")]

    def _terms(self, values: tuple[ArrayLike, ...]) -> list[Any]:
        placed = terms(*values)
        if not any(isinstance(term, Array) for term in placed):
            placed[0] = operand(placed[0] * 1.0)
        if any(
            it.dtype.kind == "c" if isinstance(it, Array) else type(it) is complex for it in placed
        ):
            raise HostOnlyError(lacks(f"scipy.special.{self.name} of complex numbers"))
        return placed

    def __call__(self, *values: ArrayLike) -> Array:
        return _core.special_call(self.name, self._terms(values))

    def signature_for(self, *values: ArrayLike) -> tuple[np.dtype[Any], ...]:
        return (_core.special_dtype(self.name, self._terms(values)),) * (self.nin + 1)


class SpecialUfunc(ufunc):
    """A ufunc that has calls and `outer`, but no folds."""

    def _folded(self, method: str, *_: object, **__: object) -> NoReturn:
        raise TypeError(lacks(f"scipy.special.{self.__name__}.{method}"))

    def at(self, a: Array, indices: Any, b: ArrayLike | None = None, /) -> None:
        self._folded("at")


def special(name: str, nin: int, doc: str) -> ufunc:
    made = SpecialUfunc(cast("Row", _Row(name, nin, doc)), name)
    made.__module__ = "gpuarray.scipy.special"
    return made
