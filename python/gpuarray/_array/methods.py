"""The methods and properties of arrays that need not be native. `protocols` attaches them."""

from __future__ import annotations

import operator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gpuarray import _core
from gpuarray._array.attributes import flatiter
from gpuarray._core import Array, ScalarArray
from gpuarray._numpy.creation import conversion
from gpuarray._numpy.dtypes import check_cast
from gpuarray._numpy.elementwise import arithmetic
from gpuarray._numpy.indexing import selecting
from gpuarray._numpy.manipulation import repeating, shapes
from gpuarray._numpy.products import tensors
from gpuarray._numpy.reductions import scans, totals
from gpuarray._numpy.sorting import ordering
from gpuarray._support.arguments import checked_out
from gpuarray._support.errors import MissingDTypeError
from gpuarray._support.flattening import coordinates
from gpuarray._support.host import as_dtype, download, on_host
from gpuarray._support.types import (
    AnyOrder,
    ArrayLike,
    Casting,
    DeviceLike,
    DTypeLike,
    IndexMode,
    Ints,
)


class ArrayMethods:
    """What every array has, under NumPy's names."""

    all = totals.all
    any = totals.any
    argmax = totals.argmax
    argmin = totals.argmin
    argpartition = ordering.argpartition
    argsort = ordering.argsort
    choose = selecting.choose
    clip = arithmetic.clip
    cumprod = scans.cumprod
    cumsum = scans.cumsum
    diagonal = shapes.diagonal
    dot = tensors.dot
    max = totals.max
    mean = totals.mean
    min = totals.min
    nonzero = selecting.nonzero
    prod = totals.prod
    ravel = shapes.ravel
    repeat = repeating.repeat
    round = arithmetic.round
    searchsorted = ordering.searchsorted
    squeeze = shapes.squeeze
    std = totals.std
    sum = totals.sum
    swapaxes = shapes.swapaxes
    take = selecting.take
    trace = tensors.trace
    var = totals.var

    @property
    def T(self: Any) -> Array:
        """A view with the axes reversed."""
        return _core.transpose(self)

    @property
    def mT(self: Any) -> Array:
        """A view with the last two axes swapped."""
        return shapes.matrix_transpose(self)

    @property
    def real(self: Any) -> Array:
        """A view of the real parts."""
        return arithmetic.real(self)

    @real.setter
    def real(self: Any, value: ArrayLike) -> None:
        _core.real(checked_out("real", self))[...] = value

    @property
    def imag(self: Any) -> Array:
        """A view of the imaginary parts, or read-only zeros if the dtype is real."""
        return arithmetic.imag(self)

    @imag.setter
    def imag(self: Any, value: ArrayLike) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
        _core.imag(checked_out("imag", self))[...] = value

    @property
    def itemsize(self: Any) -> int:
        """The bytes in one element."""
        return int(self.dtype.itemsize)

    @property
    def nbytes(self: Any) -> int:
        """The bytes in all the elements."""
        return int(self.size * self.dtype.itemsize)

    @property
    def flat(self: Any) -> flatiter:
        """The elements in C order, to index, assign or iterate over."""
        return flatiter(_core.view(self) if isinstance(self, ScalarArray) else self)

    @flat.setter
    def flat(self: Any, value: ArrayLike) -> None:
        self.flat[:] = value

    def astype(
        self: Any,
        dtype: DTypeLike,
        order: AnyOrder = "K",
        casting: Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """The elements cast to `dtype`. Floats go to integers by truncating and saturating.

        `order` is "C", "F", "A" or "K", and `casting` is "no", "equiv", "safe", "same_kind" or
        "unsafe". Without `copy`, the result is this array if nothing has to change. Without
        `subok`, an instance of a subclass gives a plain array. Text, dates and objects come in a
        NumPy array.
        """
        if not subok and type(self) not in (Array, ScalarArray):
            self = _core.view(self)
        try:
            if casting != "unsafe":
                check_cast("astype", self.dtype, as_dtype(dtype), casting)
            if order == "K" and copy:
                result = _core.astype(self, dtype)
            else:
                result = conversion.asanyarray(self, as_dtype(dtype), order, copy=copy or None)
        except MissingDTypeError:
            if np.dtype(dtype).kind not in "OSUTMm":
                raise
            on_the_host: Array = on_host(self).astype(dtype, order, casting)
            return on_the_host
        return result[()] if isinstance(self, ScalarArray) else result

    def copy(self: Any, order: AnyOrder = "C") -> Array:
        """A copy in the `order` "C", "F", "A" or "K". It costs nothing until it is needed."""
        is_c = order in ("C", None)
        result = _core.copy(self, "C") if is_c else conversion.copy(self, order)
        return result[()] if isinstance(self, ScalarArray) else result

    def reshape(self: Any, *shape: Ints, order: AnyOrder = "C", copy: bool | None = None) -> Array:
        """The elements in another shape, given as a tuple or as an argument for each extent.

        They are read in the `order` "C", "F" or "A". `copy` forces or forbids a copy.
        """
        if not shape:
            raise TypeError("reshape: a shape is required")
        extents: Any = shape[0] if len(shape) == 1 else shape
        return shapes.reshape(self, extents, order, copy=copy)

    def transpose(self: Any, *axes: Ints | None) -> Array:
        """A view with the axes in the given order, or reversed."""
        order: Any = axes[0] if len(axes) == 1 else axes or None
        return shapes.transpose(self, order)

    def flatten(self: Any, order: AnyOrder = "C") -> Array:
        """A copy of the elements as a vector, read in the `order` "C", "F", "A" or "K"."""
        return _core.copy(shapes.ravel(self, order), "C")

    def conj(self: Any) -> Array:
        """The complex conjugates."""
        return _core.UNARY["conj"](self) if self.dtype.kind == "c" else self

    conjugate = conj

    def compress(
        self: Any, condition: ArrayLike, axis: int | None = None, out: Array | None = None
    ) -> Array:
        """The slices along an axis for which a vector of conditions holds."""
        return selecting.compress(condition, self, axis, out)

    def put(self: Any, indices: ArrayLike, values: ArrayLike, mode: IndexMode = "raise") -> None:
        """Writes `values`, repeated if it is short, at indices of the flattened array.

        For an index out of range, `mode` is "raise", "wrap" or "clip".
        """
        selecting.put(_core.view(self), indices, values, mode)

    def fill(self: Any, value: ArrayLike) -> None:
        """Writes one number to every element."""
        if shapes.ndim(value) > 0:
            raise ValueError(f"fill: needs a number, but got shape {shapes.shape(value)}")
        # A scalar stays as it is, since its view is a copy.
        _core.view(self)[...] = value

    def sort(
        self: Any,
        axis: int = -1,
        kind: ordering.Algorithm = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> None:
        """Sorts along an axis in place. Every sort is stable, whatever `kind` and `stable` say."""
        self[...] = ordering.sort(self, operator.index(axis), kind, order, stable=stable)

    def partition(
        self: Any,
        kth: Ints,
        axis: int = -1,
        kind: Literal["introselect"] = "introselect",
        order: None = None,
    ) -> None:
        """Puts the elements `kth` along an axis in their sorted places. This sorts all."""
        self[...] = ordering.partition(self, kth, operator.index(axis), kind, order)

    def to_device(self: Any, device: DeviceLike, /, *, stream: None = None) -> Array:
        """This array if it is on `device`, and else a copy there.

        >>> gpuarray.ones(2).to_device("cpu").device
        gpuarray.device('cpu')
        """
        if stream is not None:
            raise ValueError("to_device: gpuarray orders its own work, so stream must be None")
        return conversion.astype(self, self.dtype, copy=False, device=_core.device(device))

    def get(self: Any) -> NDArray[Any]:
        """A NumPy array with the same elements. It waits for the device."""
        return download(self)

    def item(self: Any, *index: Ints) -> Any:
        """The only element, or the one at a flat or a full index, as one of Python's numbers."""
        key: Any = index[0] if len(index) == 1 else index
        if not isinstance(key, tuple):
            return _core.item(self[coordinates(self, operator.index(key))])
        if key and len(key) != self.ndim:
            raise ValueError(f"item: got {len(key)} indices for {self.ndim} axes")
        return _core.item(self[key] if key else self)

    def tolist(self: Any) -> Any:
        """The elements as nested lists of Python's numbers."""
        return download(self).tolist()
