"""The array class that has arithmetic."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.types import Ints

from ._errors import translated
from ._gpu_array import GpuArray, unwrapped
from ._typecodes import TypeLike, as_dtype
from .reduction import refuse_float16, stored

Binary: TypeAlias = Callable[["ndgpuarray", Any], "ndgpuarray"]


def _unary(operation: Callable[[Any], Any]) -> Callable[[ndgpuarray], ndgpuarray]:
    return translated()(lambda self: self._holding(operation(self.native)))


def _binary(name: str) -> Binary:
    @translated()
    def method(self: ndgpuarray, other: Any) -> Any:
        result = getattr(self.native, f"__{name}__")(unwrapped(other))
        return self._holding(result) if isinstance(result, Array) else result

    return method


def _arithmetic(name: str) -> tuple[Binary, Binary, Binary]:
    """An operator's plain, reflected and in-place methods."""

    @translated()
    def in_place(self: ndgpuarray, other: Any) -> ndgpuarray:
        getattr(self.native, f"__i{name}__")(unwrapped(other))
        return self

    return _binary(name), _binary(f"r{name}"), in_place


class ndgpuarray(GpuArray):
    """A `GpuArray` with NumPy's arithmetic, comparisons and reductions. Ask for it with `cls=`."""

    __add__, __radd__, __iadd__ = _arithmetic("add")
    __sub__, __rsub__, __isub__ = _arithmetic("sub")
    __mul__, __rmul__, __imul__ = _arithmetic("mul")
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic("truediv")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _arithmetic("floordiv")
    __mod__, __rmod__, __imod__ = _arithmetic("mod")
    __lt__, __le__, __gt__, __ge__ = map(_binary, ["lt", "le", "gt", "ge"])
    __eq__, __ne__ = _binary("eq"), _binary("ne")  # type: ignore[assignment]
    __neg__, __pos__, __abs__ = _unary(operator.neg), _unary(operator.pos), _unary(abs)

    def __divmod__(self, other: Any) -> tuple[ndgpuarray, ndgpuarray]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[ndgpuarray, ndgpuarray]:
        return self.__rfloordiv__(other), self.__rmod__(other)

    @translated()
    def all(self, axis: Ints | None = None, out: GpuArray | None = None) -> GpuArray:
        """Whether all elements are true, over some axes or over all."""
        return stored(_core.all(self.native, axis, False), self, out)

    @translated()
    def any(self, axis: Ints | None = None, out: GpuArray | None = None) -> GpuArray:
        """Whether any element is true, over some axes or over all."""
        return stored(_core.any(self.native, axis, False), self, out)

    def sum(
        self, axis: Ints | None = None, dtype: TypeLike | None = None, out: GpuArray | None = None
    ) -> GpuArray:
        """The sums over some axes or over all. Integers add up in 64 bits."""
        return self._totals(_core.sum, axis, dtype, out)

    def prod(
        self, axis: Ints | None = None, dtype: TypeLike | None = None, out: GpuArray | None = None
    ) -> GpuArray:
        """The products over some axes or over all. Integers multiply in 64 bits."""
        return self._totals(_core.prod, axis, dtype, out)

    @translated()
    def _totals(
        self,
        reduce: Callable[..., Array],
        axis: Ints | None,
        dtype: TypeLike | None,
        out: GpuArray | None,
    ) -> GpuArray:
        refuse_float16(self.dtype)
        wanted = None if dtype is None else as_dtype(dtype)
        return stored(reduce(self.native, axis, False, wanted), self, out)
