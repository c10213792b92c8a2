"""NumPy's own text for arrays and numbers. Only the elements shown leave the device."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import base_repr, binary_repr

from gpuarray._array.printing import shown
from gpuarray._core import Array
from gpuarray._support.host import on_host
from gpuarray._support.types import ArrayLike

__all__ = [
    "array2string", "array_repr", "array_str", "base_repr", "binary_repr",
    "format_float_positional", "format_float_scientific",
]  # fmt: skip


def array2string(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
    separator: str = " ",
    prefix: str = "",
    *,
    threshold: int | None = None,
    edgeitems: int | None = None,
    **options: Any,
) -> str:
    """The elements as text. Above `threshold` of them, only `edgeitems` at each end are shown.

    The other options are NumPy's: `formatter`, `sign`, `floatmode`, `suffix` and `legacy`.

    >>> gpuarray.array2string(gpuarray.arange(1, 4) / 3, precision=2, separator=", ")
    '[0.33, 0.67, 1.  ]'
    """
    host: Any = a
    if isinstance(a, Array):
        host, threshold = shown(a, threshold, edgeitems)
    first = host, max_line_width, precision, suppress_small, separator, prefix
    return np.array2string(*first, threshold=threshold, edgeitems=edgeitems, **options)


def array_str(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """As `str`, with a `max_line_width`, a `precision`, or `suppress_small` numbers as zeros."""
    if isinstance(a, Array) and a.ndim > 0:
        return array2string(a, max_line_width, precision, suppress_small)
    return np.array_str(np.asanyarray(a), max_line_width, precision, suppress_small)


def array_repr(
    arr: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """The `repr` of a NumPy array with the same elements. The options are those of `array_str`."""
    if not isinstance(arr, Array) or arr.ndim == 0:
        return np.array_repr(on_host(arr), max_line_width, precision, suppress_small)
    host, threshold = shown(arr)
    with np.printoptions(threshold=threshold):
        text = np.array_repr(host, max_line_width, precision, suppress_small)
    elements, has_shape, rest = text.rpartition(f"shape={host.shape}")
    if not has_shape or host.shape == arr.shape:
        return text
    # NumPy has named the shape of the corners, and the true one may not fit on that line.
    elements, extras = elements.rstrip(), f"shape={arr.shape}{rest}"
    width = max_line_width or np.get_printoptions()["linewidth"]
    fits = len(elements.rpartition("\n")[2]) + 1 + len(extras) <= width
    return elements + (" " if fits else "\n" + " " * len("array(")) + extras


def _scalar(x: Any) -> Any:
    """NumPy's scalar of the same dtype, which decides how many digits are needed."""
    return on_host(x)[()] if isinstance(x, Array) else x


def format_float_positional(x: Any, *args: Any, **options: Any) -> str:
    """One number as a decimal.

    The options are NumPy's, in its order: `precision`, `unique`, `fractional`, `trim`, `sign`,
    `pad_left`, `pad_right` and `min_digits`.

    >>> gpuarray.format_float_positional(gpuarray.asarray(1, "float32") / 3)
    '0.33333334'
    """
    return np.format_float_positional(_scalar(x), *args, **options)


def format_float_scientific(x: Any, *args: Any, **options: Any) -> str:
    """One number with an exponent.

    The options are NumPy's, in its order: `precision`, `unique`, `trim`, `sign`, `pad_left`,
    `exp_digits` and `min_digits`.
    """
    return np.format_float_scientific(_scalar(x), *args, **options)
