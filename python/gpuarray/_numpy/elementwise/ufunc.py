"""The class of elementwise functions, with NumPy's attributes and methods."""

from __future__ import annotations

import inspect
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuarray import _core
from gpuarray._array.operators import overridden
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.elementwise.calls import (
    Out,
    Signature,
    as_its_class,
    call,
    first_of_subclass,
    outputs,
)
from gpuarray._support.arguments import (
    axes_of,
    checked_mask,
    checked_out,
    deliver,
    operand_beside,
    operands,
    terms,
)
from gpuarray._support.host import first_device, unmasked
from gpuarray._support.types import AnyOrder, ArrayLike, Axes, Casting, DTypeLike

if TYPE_CHECKING:
    from gpuarray._stubs.rows import Row

__all__ = ["ufunc"]

_KEYWORDS = [it.replace(annotation=it.empty) for it in inspect.signature(call).parameters.values()][
    3:
]


class ufunc(_core.Dispatcher):
    """A function of each element, once its operands are broadcast.

    A call takes `out`, an array to write the result to, a tuple of them, or `...` for a 0-d array
    in place of a scalar; `where`, a mask of the elements to write; `dtype`, that of the result;
    `signature`, the dtypes of all, such as "ff->f"; `casting`, the rule for those casts ("no",
    "equiv", "safe", "same_kind" or "unsafe"); `order` ("K", "C", "F" or "A"); and `subok`,
    whether a result takes the class of the first operand that is of a subclass.
    Make elementwise functions of your own with `gpuarray.kernel`, not with this class.
    """

    nin: int
    nout: int
    nargs: int
    identity: float | None
    signature: None = None

    def __init__(self, row: Row, name: str, /) -> None:
        self._row = row
        self.nin, self.nout, self.nargs = row.nin, row.nout, row.nin + row.nout
        self.identity = row.identity
        names = ["x"] if row.nin == 1 else [f"x{place + 1}" for place in range(row.nin)]
        inputs = [inspect.Parameter(each, inspect.Parameter.POSITIONAL_ONLY) for each in names]
        self.__signature__ = inspect.Signature([*inputs, *_KEYWORDS])
        self.__module__ = "gpuarray"
        self.__name__ = self.__qualname__ = name
        self.__doc__ = f"{textwrap.dedent(row.doc)}\n{_SHARED_DOC}"

    if TYPE_CHECKING:

        def __call__(self, *arguments: Any, **options: Any) -> Any: ...

    def __repr__(self) -> str:
        return f"<gpuarray ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    @property
    def types(self) -> list[str]:
        """Its signatures in NumPy's letters, such as "ff->f". bfloat16 has no letter."""
        by_first, types = {names[0]: names for names in self._row.signatures}, []
        # Two of C's integer types can be one dtype, and NumPy lists each.
        for letter in "?bBhHiIlLqQefdFD":
            if names := by_first.get(np.dtype(letter).name):
                each = "".join(letter if it == names[0] else np.dtype(it).char for it in names)
                types.append(f"{each[: self.nin]}->{each[self.nin :]}")
        return types

    @property
    def ntypes(self) -> int:
        """The length of `types`."""
        return len(self.types)

    def _unusual(self, *arguments: Any, **options: Any) -> Any:
        """Any call but one with only its operands, as arrays and Python's numbers."""
        name, inputs, outs = self.__name__, arguments[: self.nin], arguments[self.nin :]
        if not self.nin <= len(arguments) <= self.nargs:
            counts = f"{self.nin} to {self.nargs} positional arguments, not {len(arguments)}"
            raise TypeError(f"{name}: takes {counts}")
        if unknown := options.keys() - self.__signature__.parameters.keys():
            raise TypeError(f"{name}: has no keyword {unknown.pop()!r}")
        if outs and "out" in options:
            raise TypeError(f"{name}: out was given both by position and by name")
        out = outs + (None,) * (self.nout - len(outs)) if outs else options.pop("out", None)
        # Another class gets a tuple of arrays, or no `out` at all.
        listed = out if isinstance(out, tuple) else (None if out is ... else out,)
        theirs = {"out": listed} if any(each is not None for each in listed) else {}
        if (answer := overridden(name, inputs, options | theirs)) is not NotImplemented:
            return answer
        if out is None and not options and first_of_subclass(inputs) is None:
            return self._row(*inputs)
        return call(self._row, name, inputs, out, **options)

    def at(self, a: Array, indices: Any, b: ArrayLike | None = None, /) -> None:
        """Updates `a[indices]` in place, once for each time that an index occurs.

        `b` is the second operand, if there is one. Each result is cast back to the dtype of `a`.

        >>> counts = gpuarray.zeros(3, int)
        >>> gpuarray.add.at(counts, [0, 2, 2], 1)
        >>> counts.tolist()
        [1, 0, 2]
        """
        a = checked_out(f"{self.__name__}.at", a)
        if self.nout == 1 and (b is None) != (self.nin == 1):
            verb = "needs a" if b is None else "takes no"
            raise ValueError(f"{self.__name__}.at: {verb} second operand")
        if b is None:
            return _core.map_at(self._row, a, indices)
        return _core.update_at(self._row, a, indices, self._as_update(a, b))

    def _as_update(self, a: Array, b: Any) -> Any:
        """NumPy makes an array of a number here. One that suits `a` stays weak, which is faster."""
        a, b = terms(a, b)
        if isinstance(b, Array) or self.nout > 1:
            return b
        is_integer = type(b) is int and a.dtype.kind in "iu"
        fits = not is_integer or np.iinfo(a.dtype).min <= b <= np.iinfo(a.dtype).max
        return b if fits and self._row.signature_for(a, b)[0] == a.dtype else operands(a, b)[1]

    def reduce(
        self,
        array: ArrayLike,
        axis: Axes = 0,
        dtype: DTypeLike = None,
        out: Out = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> Array:
        """Joins the elements along axes, as `sum` does for `add`. None is all the axes.

        Each result starts from `initial`, and takes only the elements that `where` picks. A
        function whose order matters, such as `subtract`, goes from left to right along one axis.

        >>> gpuarray.gcd.reduce([12, 18, 27]).item()
        3
        """
        array, dtype, target = self._folded("reduce", array, dtype, out, initial, where)
        mask = None if where is True else checked_mask(f"{self.__name__}.reduce", array, where)
        initial = None if initial is None else terms(array, initial)[1]
        axis = None if array.ndim == 0 and axis in (0, -1) else axis
        total = _core.reduce(self._row, array, axis, keepdims, dtype, initial, mask)
        return self._delivered(asanyarray(total) if out is ... else total, array, target)

    def accumulate(
        self, array: ArrayLike, axis: Axes = 0, dtype: DTypeLike = None, out: Out = None
    ) -> Array:
        """The running result along one axis, as `cumsum` is for `add`.

        >>> gpuarray.subtract.accumulate([10, 1, 2]).tolist()
        [10, 9, 7]
        """
        array, dtype, target = self._folded("accumulate", array, dtype, out)
        totals = _core.accumulate(self._row, array, self._axis("accumulate", array, axis), dtype)
        return self._delivered(totals, array, target)

    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: Axes = 0,
        dtype: DTypeLike = None,
        out: Out = None,
    ) -> Array:
        """Joins the elements along one axis from each index up to the next, or to the end.

        Where the next index is no greater, the result is the one element. Indices on the device are
        checked there, which waits.

        >>> gpuarray.add.reduceat(gpuarray.arange(6), [0, 2, 5]).tolist()
        [1, 9, 5]
        """
        array, dtype, target = self._folded("reduceat", array, dtype, out, indices)
        axis = self._axis("reduceat", array, axis)
        if isinstance(indices, np.ndarray):
            starts: ArrayLike = unmasked(indices).astype(np.int64, casting="same_kind", copy=False)
        elif isinstance(indices, list | tuple | range) and first_device(indices) is None:
            starts = np.asarray(indices, np.int64)
        else:
            starts = operands(array, indices)[1]
        return self._delivered(_core.reduceat(self._row, array, starts, axis, dtype), array, target)

    def _folded(
        self, method: str, array: ArrayLike, dtype: DTypeLike, out: Out, *others: object
    ) -> tuple[Array, DTypeLike, Array | None]:
        """A fold's array, on the device of the others; its dtype, which `out` can set; `out`."""
        name = f"{self.__name__}.{method}"
        if (self.nin, self.nout) != (2, 1):
            raise ValueError(f"{name}: is for functions of two operands and one result")
        (target,) = outputs(name, out, 1)
        array = operand_beside(array, target, *others)
        if dtype is None and target is not None:
            dtype = self._row.signature_for(target, array)[0]
        return array, dtype, target

    def _delivered(self, total: Array, array: Array, target: Array | None) -> Array:
        if target is None:
            return as_its_class(first_of_subclass([array]), total)
        return deliver(self.__name__, total, target)

    def _axis(self, method: str, array: Array, axis: Axes) -> int:
        if array.ndim == 0:
            raise TypeError(f"{self.__name__}.{method}: needs an array with an axis")
        if len(axes := axes_of(axis, array.ndim)) != 1:
            raise ValueError(f"{self.__name__}.{method}: takes one axis, not {len(axes)}")
        return axes[0]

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
        subok: bool = True,
        signature: Signature = None,
    ) -> Any:
        """The function of each element of `a` with each of `b`. The shapes are joined.

        >>> gpuarray.multiply.outer([1, 2], [3, 4]).tolist()
        [[3, 4], [6, 8]]
        """
        if self.nin != 2:
            raise ValueError(f"{self.__name__}.outer: is for functions of two operands")
        a, b = operands(a, b)
        inputs = a[(..., *[None] * b.ndim)], b
        return call(
            self._row, self.__name__, inputs, out, where=where, dtype=dtype, casting=casting,
            order=order, subok=subok, signature=signature,
        )  # fmt: skip


_SHARED_DOC = inspect.cleandoc(ufunc.__doc__ or "")
