"""The class of elementwise functions, with NumPy's keywords and methods."""

import inspect
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from gpuarray import _core
from gpuarray._array.operators import overridden
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import check_cast, checked_common_dtype, result_type
from gpuarray._numpy.elementwise.folds import REDUCTIONS, SCANS
from gpuarray._support.arguments import (
    checked_mask,
    checked_out,
    deliver,
    operand,
    operands,
    order_letter,
    terms,
)
from gpuarray._support.host import as_dtype
from gpuarray._support.types import AnyOrder, ArrayLike, Axes, Casting, DTypeLike

__all__ = ["ufunc"]

Out = Array | tuple[Array | None] | None
_UPDATES = {"add", "subtract", "multiply", "divide", "maximum", "minimum"}


class ufunc(_core.Dispatcher):
    """A function of each element, or of each pair of elements once two arrays are broadcast.

    A call takes `out`, an array to write the result to; `where`, a mask of the elements to write;
    `dtype`, the dtype to compute in; `casting`, the rule for those casts; and `order`.
    Make elementwise functions of your own with `gpuarray.kernel`, not with this class.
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

    def _unusual(self, *arguments: Any, **options: Any) -> Any:
        """Any call but one of a row of the op table, with only arrays and Python's numbers."""
        if len(arguments) == self.nin + 1 and "out" not in options:
            arguments, options["out"] = arguments[:-1], arguments[-1]
        if (out := options.pop("out", None)) is not None:
            options["out"] = out if isinstance(out, tuple) else (out,)
        if (theirs := overridden(self.__name__, arguments, options)) is not NotImplemented:
            return theirs
        is_plain = len(arguments) == self.nin and not options
        return self._plain(*arguments) if is_plain else self._general(*arguments, **options)

    def _call(
        self,
        inputs: list[Any],
        out: Out,
        where: ArrayLike,
        dtype: DTypeLike,
        casting: Casting,
        order: AnyOrder,
    ) -> Array:
        name, out = self.__name__, self._only(out)
        order = order_letter(order, "K")
        if out is None:
            *inputs, placed = terms(*inputs, where)
        else:
            _, *inputs, placed = terms(out, *inputs, where)
            if not any(isinstance(term, Array) for term in inputs):
                inputs[0] = asanyarray(inputs[0], device=out.device)
        result = self._plain(*inputs) if dtype is None else self._typed(inputs, dtype, casting)
        if dtype is None and casting != "same_kind":
            self._check_inputs(inputs, result, casting)
        mask = None
        if where is not True:
            mask = checked_mask(name, result, placed if hasattr(where, "dtype") else where)
        if out is None:
            result = result if mask is None else _core.select(mask, result, False)
            return result if result.ndim == 0 else asanyarray(result, order=order)
        check_cast(name, result.dtype, out.dtype, casting)
        if mask is not None:
            result = _core.select(mask, _core.astype(result, out.dtype), out)
        if result.shape != out.shape:
            result = _core.broadcast_to(result, out.shape)
        return deliver(name, result, out)

    def _only(self, out: Out) -> Array | None:
        outs = out if isinstance(out, tuple) else (out,)
        if len(outs) != 1:
            raise ValueError(f"{self.__name__}: has one output, but out has {len(outs)}")
        return None if outs[0] is None else checked_out(self.__name__, outs[0])

    def _check_inputs(self, inputs: list[Any], result: Array, casting: Casting) -> None:
        """Raises if the rule forbids the casts by which `result` was computed."""
        is_as_result = result.dtype.kind != "b" and self.__name__ != "absolute"
        arrays = [term for term in inputs if isinstance(term, Array)]
        computed = result.dtype if is_as_result else result_type(*inputs)
        checked_common_dtype(self.__name__, arrays, computed, casting)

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
        result = self._plain(*(asanyarray(term, computed, device=device) for term in inputs))
        if result.dtype != dtype:
            raise TypeError(f"{self.__name__}: cannot give a result of dtype {dtype}")
        return result

    def _lacks(self, method: str, having: object) -> Exception:
        name = self.__name__
        return NotImplementedError(f"gpuarray has no {name}.{method}; it has that for {having}")


class UnaryUfunc(ufunc):
    """A function of each element."""

    nin = 1

    def _general(
        self,
        x: ArrayLike,
        /,
        out: Out = None,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike = None,
        casting: Casting = "same_kind",
        order: AnyOrder = "K",
    ) -> Array:
        return self._call([x], out, where, dtype, casting, order)

    if TYPE_CHECKING:
        __call__ = _general

    def at(self, a: Array, indices: Any, /) -> None:
        """Not offered for functions of one array."""
        raise self._lacks("at", sorted(_UPDATES))


class BinaryUfunc(ufunc):
    """A function of each pair of elements."""

    nin = 2

    def _general(
        self,
        x1: ArrayLike,
        x2: ArrayLike,
        /,
        out: Out = None,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike = None,
        casting: Casting = "same_kind",
        order: AnyOrder = "K",
    ) -> Array:
        return self._call([x1, x2], out, where, dtype, casting, order)

    if TYPE_CHECKING:
        __call__ = _general

    def at(self, a: Array, indices: Any, b: ArrayLike, /) -> None:
        """Updates `a[indices]` with `b` in place, once for each time that an index occurs.

        >>> counts = gpuarray.zeros(3, int)
        >>> gpuarray.add.at(counts, [0, 2, 2], 1)
        >>> counts.tolist()
        [1, 0, 2]
        """
        if self.__name__ not in _UPDATES:
            raise self._lacks("at", sorted(_UPDATES))
        a, b = terms(checked_out(f"{self.__name__}.at", a), b)
        _core.update_at(self.__name__, a, indices, b)

    def reduce(
        self,
        array: ArrayLike,
        /,
        axis: Axes = 0,
        dtype: DTypeLike = None,
        out: Out = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> Array:
        """Joins the elements along axes, as `sum` does for `add`."""
        if self.__name__ not in REDUCTIONS:
            raise self._lacks("reduce", sorted(REDUCTIONS))
        name, out = self.__name__, self._only(out)
        self._check_total_dtype(dtype)
        if name in ("add", "multiply"):
            return REDUCTIONS[name](array, axis, dtype, out, keepdims, initial, where)
        array = asanyarray(array, bool if name.startswith("logical") else dtype)
        return REDUCTIONS[name](array, axis, out, keepdims, initial, where)

    def _check_total_dtype(self, dtype: DTypeLike) -> None:
        is_logical = self.__name__.startswith("logical")
        if is_logical and dtype is not None and as_dtype(dtype).kind != "b":
            raise TypeError(f"{self.__name__}: cannot give a result of dtype {as_dtype(dtype)}")

    def accumulate(
        self, array: ArrayLike, /, axis: int = 0, dtype: DTypeLike = None, out: Out = None
    ) -> Array:
        """The running result along an axis, as `cumsum` is for `add`."""
        if self.__name__ not in SCANS:
            raise self._lacks("accumulate", sorted(SCANS))
        self._check_total_dtype(dtype)
        return SCANS[self.__name__](operand(array), operator.index(axis), dtype, self._only(out))

    def outer(
        self,
        a: ArrayLike,
        b: ArrayLike,
        /,
        out: Out = None,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike = None,
        casting: Casting = "same_kind",
        order: AnyOrder = "K",
    ) -> Array:
        """The function of each element of `a` with each of `b`. The shapes are joined."""
        a, b = operands(a, b)
        return self._call([a[(..., *[None] * b.ndim)], b], out, where, dtype, casting, order)
