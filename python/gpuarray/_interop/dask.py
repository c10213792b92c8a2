"""Lets Dask do the work where one of its arrays meets one of ours. This never loads Dask."""

from __future__ import annotations

import sys


def is_dask_array(value: object) -> bool:
    """Whether `value` is a Dask array, which NumPy would compute and bring to the host."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))
