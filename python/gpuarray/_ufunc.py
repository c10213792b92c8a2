"""The class of elementwise functions, with NumPy's keywords and methods."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from . import _core, _reductions
from ._arguments import checked_out, deliver, operand, operands, terms
from ._conversion import asarray
from ._core import Array
from ._dtypes import check_cast, result_type
from ._host import as_dtype
from ._types import AnyOrder, ArrayLike, Axes, Casting, DTypeLike

__all__ = ["ufunc"]

Out = Array | tuple[Array | None] | None


class Options(TypedDict, total=False):
    """The keywords of a call, other than `out`."""

    where: ArrayLike
    dtype: DTypeLike
    casting: Casting
    order: AnyOrder


_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "add": _reductions.sum,
    "multiply": _reductions.prod,
    "maximum": _reductions.max,
    "minimum": _reductions.min,
    "fmax": _reductions.nanmax,
    "fmin": _reductions.nanmin,
    "logical_and": _reductions.all,
    "logical_or": _reductions.any,
}
_SCANS: dict[str, Callable[[Array, int, DTypeLike], Array]] = {
    "add": _core.cumulative_sum,
    "multiply": _core.cumulative_prod,
    "maximum": lambda a, axis, dtype: _core.cumulative_max(asarray(a, dtype), axis),
    "minimum": lambda a, axis, dtype: _core.cumulative_min(asarray(a, dtype), axis),
    "logical_and": lambda a, axis, _: _core.cumulative_min(asarray(a, bool), axis),
    "logical_or": lambda a, axis, _: _core.cumulative_max(asarray(a, bool), axis),
}
_UPDATES = {"add", "subtract", "multiply", "divide", "maximum", "minimum"}


class ufunc(_core.Dispatcher):
    """A function of each element, or of each pair of elements once two arrays are broadcast.

    A call takes `out`, an array to write the result to; `where`, a mask of the elements to write;
    `dtype`, the dtype to compute in; `casting`, the rule for those casts; and `order`.
    """

    nin: int
    nout = 1
    _general: Callable[..., Array]

    def __init__(self, name: str, plain: Callable[..., Array], summary: str, /) -> None:
        self.__module__ = "gpuarray"
        self.__signature__ = inspect.signature(self._general)
        self.__name__ = name
        self.__doc__ = f"{summary}\n\n{ufunc.__doc__}"
        self._plain = plain

    def __repr__(self) -> str:
        return f"<gpuarray ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def _call(
        self,
        inputs: list[Any],
        out: Out,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike = None,
        casting: Casting = "same_kind",
        order: AnyOrder = "K",
    ) -> Array:
        name = self.__name__
        (out,) = out if isinstance(out, tuple) else (out,)
        if out is None:
            *inputs, mask = terms(*inputs, where)
        else:
            _, *inputs, mask = terms(checked_out(name, out), *inputs, where)
            if not any(isinstance(term, Array) for term in inputs):
                inputs[0] = asarray(inputs[0], device=out.device)
        result = self._plain(*inputs) if dtype is None else self._typed(inputs, dtype, casting)
        if mask is not True:
            result, mask = operands(result, mask)
            check_cast(name, mask.dtype, as_dtype(bool), "safe")
        if out is None:
            result = result if mask is True else _core.select(mask, result, False)
            return result if result.ndim == 0 else asarray(result, order=order)
        check_cast(name, result.dtype, out.dtype, casting)
        if mask is not True:
            result = _core.select(mask, _core.astype(result, out.dtype), out)
        if result.shape != out.shape:
            result = _core.broadcast_to(result, out.shape)
        return deliver(name, result, out)

    def _typed(self, inputs: list[Any], dtype: DTypeLike, casting: Casting) -> Array:
        """The result in `dtype`. Inputs are cast to it, unless it is bool or a magnitude's."""
        dtype = as_dtype(dtype)
        if dtype.kind == "b" and (result := self._plain(*inputs)).dtype == dtype:
            return result
        computed = dtype
        if self.__name__ == "absolute" and result_type(*inputs).kind == "c":
            computed = result_type(dtype, 1j)
        for term in inputs:
            given = term.dtype if isinstance(term, Array) else result_type(computed, term)
            check_cast(self.__name__, given, computed, casting)
        device = next((term.device for term in inputs if isinstance(term, Array)), None)
        result = self._plain(*(asarray(term, computed, device=device) for term in inputs))
        if result.dtype != dtype:
            raise TypeError(f"{self.__name__}: cannot give a result of dtype {dtype}")
        return result

    def _lacks(self, method: str, having: object) -> Exception:
        name = self.__name__
        return NotImplementedError(f"gpuarray has no {name}.{method}; it has that for {having}")


class UnaryUfunc(ufunc):
    """A function of each element."""

    nin = 1

    def _general(self, x: ArrayLike, /, out: Out = None, **options: Unpack[Options]) -> Array:
        if out is None and not options:
            return self._plain(x)
        return self._call([x], out, **options)

    if TYPE_CHECKING:
        __call__ = _general

    def at(self, a: Array, indices: Any, /) -> None:
        """Not offered for functions of one array."""
        raise self._lacks("at", sorted(_UPDATES))


class BinaryUfunc(ufunc):
    """A function of each pair of elements."""

    nin = 2

    def _general(
        self, x1: ArrayLike, x2: ArrayLike, /, out: Out = None, **options: Unpack[Options]
    ) -> Array:
        if out is None and not options:
            return self._plain(x1, x2)
        return self._call([x1, x2], out, **options)

    if TYPE_CHECKING:
        __call__ = _general

    def at(self, a: Array, indices: Any, b: ArrayLike, /) -> None:
        """Updates `a[indices]` with `b` in place, once for each time that an index occurs."""
        if self.__name__ not in _UPDATES:
            raise self._lacks("at", sorted(_UPDATES))
        a, b = terms(checked_out(f"{self.__name__}.at", a), b)
        _core.update_at(self.__name__, a, indices, b)

    def reduce(
        self,
        array: ArrayLike,
        axis: Axes = 0,
        dtype: DTypeLike = None,
        out: Out = None,
        keepdims: bool = False,
        **options: ArrayLike,
    ) -> Array:
        """Joins the elements along axes, as `sum` does for `add`, with `initial` and `where`."""
        if self.__name__ not in _REDUCTIONS:
            raise self._lacks("reduce", sorted(_REDUCTIONS))
        (out,) = out if isinstance(out, tuple) else (out,)
        keywords: dict[str, Any] = {"axis": axis, "out": out, "keepdims": keepdims, **options}
        if self.__name__ in ("add", "multiply"):
            keywords["dtype"], dtype = dtype, None
        return _REDUCTIONS[self.__name__](asarray(array, dtype), **keywords)

    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: Out = None
    ) -> Array:
        """The running result along an axis, as `cumsum` is for `add`."""
        if self.__name__ not in _SCANS:
            raise self._lacks("accumulate", sorted(_SCANS))
        (out,) = out if isinstance(out, tuple) else (out,)
        return deliver(self.__name__, _SCANS[self.__name__](operand(array), axis, dtype), out)

    def outer(
        self, a: ArrayLike, b: ArrayLike, /, out: Out = None, **options: Unpack[Options]
    ) -> Array:
        """The function of each element of `a` with each of `b`. The shapes are joined."""
        a, b = operands(a, b)
        return self(a[(..., *[None] * b.ndim)], b, out, **options)
