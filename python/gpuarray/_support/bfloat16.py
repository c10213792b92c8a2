"""bfloat16, which NumPy lacks. `ml_dtypes` takes a second to import, so that waits for a use."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np


@functools.cache
def bfloat16_dtype() -> np.dtype[Any]:
    """The dtype of `ml_dtypes`."""
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def is_bfloat16(dtype: np.dtype[Any]) -> bool:
    """Whether `dtype` is bfloat16. Asking about another imports nothing."""
    return dtype.type.__name__ == "bfloat16" and dtype == bfloat16_dtype()


def named_dtype(spelling: Any) -> np.dtype[Any]:
    """`numpy.dtype`, which by itself knows the name "bfloat16" only after the import."""
    is_its_name = isinstance(spelling, str) and spelling == "bfloat16"
    return bfloat16_dtype() if is_its_name else np.dtype(spelling)
