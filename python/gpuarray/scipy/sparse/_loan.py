"""Lets users write to a matrix's index arrays, though its storage's never change.

They get copies. When the matrix is next used, changed copies are checked and become new storage.
"""

from __future__ import annotations

import sys
from typing import Any

from gpuarray import _core

from ._arguments import Storage


def _references(values: list[Any], place: int) -> int:
    return sys.getrefcount(values[place])


_UNSHARED = _references([object()], 0)


class Loan:
    """A matrix's arrays as its user last saw or set them. They need not yet fit together."""

    def __init__(self, storage: Storage) -> None:
        self.data = storage.data
        self.indices = list(_core.sparse_index_arrays(storage))

    def is_held(self) -> bool:
        """Whether a write could still come. A view refers to its base, and so counts."""
        return any(_references(self.indices, place) > _UNSHARED for place in range(2))

    def applied_to(self, storage: Storage) -> Storage:
        """The storage for these arrays. This waits for the device."""
        (first, second), (old_first, old_second) = self.indices, _core.sparse_index_arrays(storage)
        pairs = (first, old_first), (second, old_second)
        is_alike = all((new.shape, new.dtype) == (old.shape, old.dtype) for new, old in pairs)
        if is_alike and (first == old_first).all() & (second == old_second).all():
            return _core.sparse_with_data(storage, self.data)
        return _core.sparse_from_parts(storage.format, self.data, first, second, storage.shape)
