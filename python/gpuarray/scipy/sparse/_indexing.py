"""Reads rows, columns and elements."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

import gpuarray as xp
from gpuarray import _core
from gpuarray._core import Array

from ._arguments import Storage, index_array
from ._base import Base, issparse, wrap

_ALL = slice(None)


def _along(storage: Storage, index: slice | Array, axis: int) -> Storage:
    if isinstance(index, Array):
        return _core.sparse_take(storage, index.ravel(), axis)
    chosen = range(storage.shape[axis])[index]
    if chosen == range(storage.shape[axis]):
        return _core.sparse_with_data(storage, storage.data.copy())
    start, stop, step = (chosen.start, chosen.stop, chosen.step) if chosen else (0, 0, 1)
    stop, step = (start + 1, 1) if len(chosen) == 1 else (stop, step)
    return _core.sparse_slice(storage, start, stop if stop >= 0 else None, step, axis)


class Indexing(Base):
    def _indices(self, key: Any) -> list[slice | Array]:
        """A slice or an array of integers for each axis of the storage."""
        given: list[Any] = []
        for item in key if isinstance(key, tuple) else (key,):
            if item is None:
                raise IndexError("a sparse array takes no new axes")
            is_plain = item is ... or isinstance(item, slice)
            item = item.toarray() if issparse(item) else item
            given.append(item if is_plain else index_array(item, self.device))
        taken = sum(it.ndim if _is_mask(it) else it is not ... for it in given)
        if taken > self.ndim or sum(it is ... for it in given) > 1:
            raise IndexError(f"too many indices for a sparse array with {self.ndim} axes")
        indices: list[Any] = []
        for item in given:
            if item is ...:
                indices += [_ALL] * (self.ndim - taken)
            elif _is_mask(item):
                if not item.ndim or item.shape != self.shape[len(indices) :][: item.ndim]:
                    raise IndexError(f"a mask of shape {item.shape} does not fit {self.shape}")
                indices += xp.nonzero(item)
            elif isinstance(item, Array) and (item.dtype.kind not in "iu" or item.ndim > 2):
                raise IndexError(
                    "indices must be slices, or integers or booleans with up to 2 axes"
                )
            else:
                indices.append(item)
        indices += [_ALL] * (self.ndim - len(indices))
        return [xp.zeros((), np.int64, device=self.device)] * self._is_vector + indices

    def __getitem__(self, key: Any) -> Any:
        rows, columns = indices = self._indices(key)
        ranks = [index.ndim if isinstance(index, Array) else 1 for index in indices]
        if isinstance(rows, Array) and isinstance(columns, Array):
            is_outer = rows.shape[1:] == (1,) and columns.shape[:-1] in ((), (1,))
            if not is_outer and sorted(ranks) != [0, 1]:
                return self._elements(rows, columns)
        elif 2 in ranks:
            raise IndexError("a sparse result cannot have more than two axes")
        storage = self._storage
        for axis in (1, 0) if self.format == "csc" else (0, 1):
            storage = _along(storage, indices[axis], axis)
        if not self._is_array or 0 not in ranks or 2 in ranks:
            return wrap(_core.sparse_to_format(storage, self.format), self._is_array)
        storage = storage if ranks[0] == 0 else _core.sparse_transpose(storage)
        format = self.format if self._is_vector else "coo"
        return wrap(_core.sparse_to_format(storage, format), True, True)

    def _elements(self, rows: Array, columns: Array) -> Any:
        try:
            rows, columns = xp.broadcast_arrays(rows, columns)
        except ValueError as error:
            raise IndexError(f"the row and column indices differ in shape: {error}") from None
        found = _core.sparse_elements(self._storage, rows.ravel(), columns.ravel())
        if rows.ndim == 2:
            matrix = wrap(_core.sparse_from_dense(found.reshape(rows.shape)), self._is_array)
            return matrix.asformat(self.format)
        return found[0] if rows.ndim == 0 else found if self._is_array else found[None]

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(self.shape[0]))


def _is_mask(index: Any) -> bool:
    return isinstance(index, Array) and index.dtype == bool
