"""What every sparse object holds, and its conversions."""

from __future__ import annotations

import importlib
from typing import Any, ClassVar, NoReturn, Self, TypeGuard

import numpy as np

import gpuarray as xp
from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._support.arguments import deliver
from gpuarray._support.missing import lacks
from gpuarray._support.types import AnyOrder, ArrayLike, Casting, DeviceLike, DTypeLike

from ._arguments import FORMATS, Shape, Storage, checked_shape, index_array, is_scipys, parse
from ._loan import Loan

# The public classes, by format and by whether they are arrays.
CLASSES: dict[tuple[str, bool], type[Any]] = {}


def issparse(x: object) -> TypeGuard[Base]:
    """Whether `x` is one of this module's sparse arrays or matrices. SciPy's own are not."""
    return isinstance(x, Base)


def wrap(storage: Storage, is_array: bool, is_vector: bool = False) -> Any:
    """An object of the class for that storage."""
    result: Base = object.__new__(CLASSES[storage.format, is_array])
    result._is_vector = is_vector
    result._replace(storage)
    return result


def as_sparse(value: Any, device: DeviceLike = None) -> Any:
    """Our own object as it is, SciPy's as its like on a device, and all else as a COO matrix."""
    if issparse(value):
        return value
    if is_scipys(value):
        is_array = isinstance(value, importlib.import_module("scipy.sparse").sparray)
        format = value.format if value.format in FORMATS else "csr"
        return CLASSES[format, is_array](value, device=device)
    return CLASSES["coo", False](xp.asarray(value, device=device))


def checked_format(format: str) -> str:
    if format in ("bsr", "dia", "dok", "lil"):
        raise NotImplementedError(f"gpuarray has no {format} format; use one of {list(FORMATS)}")
    if format not in FORMATS:
        raise ValueError(f"the format must be one of {list(FORMATS)}, not {format!r}")
    return format


class Base:
    format: ClassVar[str]
    _is_array: ClassVar[bool]
    _is_vector: bool
    _stored: Storage
    _loan: Loan | None

    # Dense arrays then leave their operators to ours.
    __array_ufunc__ = None

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: DTypeLike = None,
        copy: bool = False,
        *,
        maxprint: int | None = None,
        device: DeviceLike = None,
    ) -> None:
        shape = None if shape is None else checked_shape(shape)
        if issparse(arg1) and device is not None and _core.device(device) != arg1.device:
            storage, own = parse(arg1.format, arg1._parts(), arg1.shape, dtype, copy, device)
        elif issparse(arg1):
            data = xp.asarray(arg1.data, dtype, copy=True if copy else None)
            storage, own = _core.sparse_with_data(arg1._storage, data), arg1.shape
        else:
            storage, own = parse(self.format, arg1, shape, dtype, copy, device)
        if not self._is_array and not isinstance(arg1, tuple):
            own = storage.shape
        if shape not in (None, own):
            raise ValueError(f"inconsistent shapes: {own} was given the shape {shape}")
        self._is_vector = len(own) == 1
        if not own or (self._is_vector and (self.format == "csc" or not self._is_array)):
            raise ValueError(f"{type(self).__name__} cannot have the shape {own}; give it two axes")
        self._replace(_core.sparse_to_format(storage, self.format))

    def _replace(self, storage: Storage) -> None:
        # As in SciPy, an array keeps the width of its indices, and a matrix takes the least.
        self._stored = storage if self._is_array else _core.sparse_with_narrow_indices(storage)
        self._loan = None

    @property
    def _storage(self) -> Storage:
        if (loan := self._loan) is not None:
            self._stored = loan.applied_to(self._stored)
            self._loan = loan if loan.is_held() else None
        return self._stored

    def _lent(self) -> Loan:
        self._loan = loan = self._loan or Loan(self._stored)
        return loan

    def _set_indices(self, place: int, value: ArrayLike) -> None:
        # After `a.indices += 1`, the array that is set is the one that was lent.
        if value is not (indices := self._lent().indices)[place]:
            indices[place] = index_array(value, self.device).copy()

    def _like(self, storage: Storage) -> Any:
        """An object of this kind and number of axes."""
        return wrap(storage, self._is_array, self._is_vector)

    def _with_data(self, data: Array) -> Any:
        return self._like(_core.sparse_with_data(self._storage, data))

    def _canonical(self) -> Self:
        return self._like(_core.sparse_sum_duplicates(self._storage))  # type: ignore[no-any-return]

    def _parts(self) -> tuple[Any, ...]:
        """What this format's constructor takes."""
        storage = self._storage
        indices = _core.sparse_index_arrays(storage)
        if self.format == "coo":
            return storage.data, indices[-self.ndim :]
        return storage.data, *indices

    @property
    def data(self) -> Array:
        """The stored values. A write to them changes the matrix."""
        data: Array = (self._loan or self._stored).data
        return data

    @data.setter
    def data(self, value: ArrayLike) -> None:
        data = xp.asarray(value, device=self.device)
        if self._loan is None and data.shape == self.data.shape:
            self._stored = _core.sparse_with_data(self._stored, data)
        else:
            self._lent().data = data

    @property
    def shape(self) -> Shape:
        """The extent of each axis."""
        return tuple(self._stored.shape[self._is_vector :])

    @property
    def ndim(self) -> int:
        """2, or 1 for a sparse vector."""
        return 2 - self._is_vector

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the values."""
        return self.data.dtype

    @property
    def device(self) -> Device:
        """Where it is stored."""
        return self.data.device

    @property
    def nnz(self) -> int:
        """How many values are stored, with zeros and duplicates."""
        return self.data.size

    size = nnz

    @property
    def has_canonical_format(self) -> bool:
        """Whether the entries are sorted, with no duplicates."""
        return _core.sparse_has_canonical_format(self._storage)

    def sum_duplicates(self) -> None:
        """Sorts the entries, and adds those that share a place. `data` may become a new array."""
        if not self.has_canonical_format:
            self._replace(_core.sparse_sum_duplicates(self._storage))

    def eliminate_zeros(self) -> None:
        """Removes the entries that are zero. `data` may become a new array."""
        if (storage := _core.sparse_eliminate_zeros(self._storage)).data.size < self.nnz:
            self._replace(storage)

    def copy(self) -> Self:
        """A copy that shares nothing."""
        return self._with_data(self.data.copy())  # type: ignore[no-any-return]

    def astype(self, dtype: DTypeLike, casting: Casting = "unsafe", copy: bool = True) -> Self:
        """The stored values cast to `dtype`, and then summed where they share a place."""
        if self.dtype == dtype:
            return self.copy() if copy else self
        cast: Self = self._with_data(self.data.astype(dtype, casting=casting))
        return cast._canonical()

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        """The transpose, which shares `data` unless `copy`. CSR and CSC become each other."""
        if axes is not None and tuple(axes) != (1, 0)[-self.ndim :]:
            raise ValueError(f"a sparse transpose can only reverse the axes, not give {axes}")
        result = self if self._is_vector else self._like(_core.sparse_transpose(self._storage))
        return result.copy() if copy else result

    @property
    def T(self) -> Any:
        """The transpose, which shares `data`."""
        return self.transpose()

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """The same in the format "csr", "csc" or "coo". Compressing COO sums its duplicates."""
        if format in (None, self.format):
            return self.copy() if copy else self
        if format == "csc" and self._is_vector:
            raise ValueError("a sparse array with one axis cannot be CSC")
        result = self._like(_core.sparse_to_format(self._storage, checked_format(str(format))))
        return result.copy() if copy and format == "coo" else result

    def tocsr(self, copy: bool = False) -> Any:
        """The same as compressed rows."""
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        """The same as compressed columns."""
        return self.asformat("csc", copy)

    def tocoo(self, copy: bool | None = None) -> Any:
        """The same as coordinates. As in SciPy, only the other formats copy by default."""
        return self.asformat("coo", self.format != "coo" if copy is None else copy)

    def toarray(self, order: AnyOrder = None, out: Array | None = None) -> Array:
        """The dense array, on the device. It is in Fortran order by default only for CSC."""
        if order is not None and out is not None:
            raise ValueError("toarray: give either order or out")
        dense = _core.sparse_to_dense(self._storage).reshape(self.shape)
        order = order or ("F" if self.format == "csc" else "C")
        return deliver("toarray", xp.asarray(dense, order=order), out, "no")

    todense = toarray

    def nonzero(self) -> tuple[Array, ...]:
        """The indices of the stored values that are not zero."""
        data, coords = self.tocoo(copy=False)._parts()
        kept = xp.flatnonzero(data)
        if self.format == "csc":
            kept = kept[xp.argsort(coords[0][kept], kind="stable")]
        return tuple(along[kept] for along in coords)

    def get(self) -> Any:
        """A copy on the host, as SciPy's class of the same name."""
        name = f"{self.format}_{'array' if self._is_array else 'matrix'}"
        data, *indices = self._parts()
        parts: list[Any] = [tuple(map(xp.asnumpy, indices[0]))] if self.format == "coo" else []
        parts = parts or [xp.asnumpy(part) for part in indices]
        kind = getattr(importlib.import_module("scipy.sparse"), name)
        return kind((xp.asnumpy(data), *parts), shape=self.shape)

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the public constructor and arrays' own pickles, so that this is no new format.
        return type(self), (self._parts(), self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("a sparse object is not made dense implicitly; call toarray() or get()")

    def __bool__(self) -> bool:
        if self._stored.shape != (1, 1):
            raise ValueError("the truth value of an array with more than one element is ambiguous")
        return bool(self.toarray())

    def __len__(self) -> int:
        raise TypeError("a sparse array's length is ambiguous; use nnz or shape[0]")

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} of dtype '{self.dtype}' with {self.nnz} stored elements "
            f"and shape {self.shape}, on {self.device}>"
        )

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise NotImplementedError(lacks("scipy.sparse's assignment to elements"))
