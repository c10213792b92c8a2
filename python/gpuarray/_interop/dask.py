"""Lets Dask do the work where one of its arrays meets one of ours. This never loads Dask."""

import sys
from typing import Any

from gpuarray._core import Array


def is_dask_array(value: object) -> bool:
    """Whether `value` is a Dask array, which NumPy would compute and bring to the host."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def register_chunk_type() -> bool:
    """Whether Dask is loaded and has only now been told that arrays can be its chunks.

    Until then it declines to work with them. It has no entry point for this, so a call that it
    declined comes here, and is made again.
    """
    chunk_types: Any = sys.modules.get("dask.array.chunk_types")
    if chunk_types is None or chunk_types.is_valid_chunk_type(Array):
        return False
    chunk_types.register_chunk_type(Array)
    return True
