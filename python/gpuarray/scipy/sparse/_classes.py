"""The six classes: three formats, each as an array and as a matrix."""

from __future__ import annotations

import operator
from typing import Any

import gpuarray as xp
from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.types import ArrayLike

from ._arithmetic import Arithmetic
from ._base import CLASSES, wrap
from ._indexing import Indexing
from ._reductions import Reductions


class sparray(Arithmetic, Indexing, Reductions):
    """The base of the sparse arrays, for which `*` and `**` act on each element.

    `arg1` is a dense array, a sparse one of ours or SciPy's, a shape, `(data, (row, col))`, or for
    CSR and CSC `(data, indices, indptr)`. Indices are checked and copied, which waits for the
    device. `data` is shared unless `copy`. Arrays on the host go to `device`.
    """

    _is_array = True

    def __pow__(self, n: Any) -> Any:
        return self.power(n)


class spmatrix(Arithmetic, Indexing, Reductions):
    """The base of the sparse matrices, for which `*` and `**` are matrix products.

    They are made as a `sparray` is. Where SciPy gives a `numpy.matrix`, they give a 2-D array.
    """

    _is_array = False

    def __pow__(self, n: int) -> Any:
        if self.shape[0] != self.shape[1]:
            raise TypeError(f"only a square matrix has powers, not one of shape {self.shape}")
        if n != int(n) or n < 0:
            raise ValueError(f"a sparse matrix's exponent must be a whole number, not {n}")
        if n == 0:
            return wrap(_core.sparse_eye(self.device, self.shape, 0, self.dtype), False)
        if n == 1:
            return self.copy()
        half = self ** (int(n) // 2)
        return self @ half @ half if n % 2 else half @ half

    def getnnz(self, axis: int | None = None) -> Any:
        """How many values are stored, in all or along an axis."""
        if axis is None:
            return self.nnz
        return self._with_data(xp.ones_like(self.data, bool)).sum(axis).ravel()

    def getrow(self, i: int) -> Any:
        """A row, as a CSR matrix."""
        return self[operator.index(i), :].tocsr()

    def getcol(self, j: int) -> Any:
        """A column, as a matrix."""
        return (self.tocsr() if self.format == "coo" else self)[:, operator.index(j)]


def _index_property(place: int, doc: str) -> Any:
    def read(self: Arithmetic) -> Array:
        return self._lent().indices[place]

    def write(self: Arithmetic, value: ArrayLike) -> None:
        self._set_indices(place, value)

    return property(read, write, doc=f"{doc} A change is checked when the matrix is next used.")


class _Compressed(Arithmetic):
    indices: Array = _index_property(0, "Each entry's column, or for CSC its row.")
    indptr: Array = _index_property(1, "Where each row's entries start, or for CSC each column's.")

    @property
    def has_sorted_indices(self) -> bool:
        """Whether `indices` never fall within a row, or for CSC a column."""
        return _core.sparse_has_sorted_indices(self._storage)

    def sort_indices(self) -> None:
        """Sorts the entries of each row, or for CSC each column. `data` may become a new array."""
        if not self.has_sorted_indices:
            self._replace(_core.sparse_sort_indices(self._storage))

    def sorted_indices(self) -> Any:
        """A copy with sorted indices."""
        return self._like(_core.sparse_sort_indices(self._storage)).copy()

    def check_format(self, full_check: bool = True) -> None:
        """Raises ValueError if writes to the index arrays have left them invalid."""
        _ = self._storage


class _Listed(Arithmetic):
    row: Array = _index_property(0, "Each entry's row.")
    col: Array = _index_property(1, "Each entry's column.")

    @property
    def coords(self) -> tuple[Array, ...]:
        """The entries' indices along each axis."""
        return tuple(self._lent().indices[-self.ndim :])

    @coords.setter
    def coords(self, value: tuple[ArrayLike, ...]) -> None:
        for place, indices in zip(range(2)[-self.ndim :], value, strict=True):
            self._set_indices(place, indices)


class csr_array(sparray, _Compressed):
    """A sparse array of compressed rows, the fastest for `A @ x`. `sparray` has the arguments."""

    format = "csr"


class csc_array(sparray, _Compressed):
    """A sparse array of compressed columns. See `sparray` for the arguments."""

    format = "csc"


class coo_array(sparray, _Listed):
    """A sparse array that lists each entry's coordinates. See `sparray` for the arguments."""

    format = "coo"


class csr_matrix(spmatrix, _Compressed):
    """A sparse matrix of compressed rows, the fastest for `A @ x`. `sparray` has the arguments."""

    format = "csr"


class csc_matrix(spmatrix, _Compressed):
    """A sparse matrix of compressed columns. See `sparray` for the arguments."""

    format = "csc"


class coo_matrix(spmatrix, _Listed):
    """A sparse matrix that lists each entry's coordinates. See `sparray` for the arguments."""

    format = "coo"


for _kind in csr_array, csc_array, coo_array, csr_matrix, csc_matrix, coo_matrix:
    CLASSES[_kind.format, _kind._is_array] = _kind


def isspmatrix(x: object) -> bool:
    """Whether `x` is one of our sparse matrices, and not an array."""
    return isinstance(x, spmatrix)


def isspmatrix_csr(x: object) -> bool:
    """Whether `x` is a `csr_matrix`."""
    return isinstance(x, csr_matrix)


def isspmatrix_csc(x: object) -> bool:
    """Whether `x` is a `csc_matrix`."""
    return isinstance(x, csc_matrix)


def isspmatrix_coo(x: object) -> bool:
    """Whether `x` is a `coo_matrix`."""
    return isinstance(x, coo_matrix)
