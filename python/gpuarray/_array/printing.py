"""Arrays as text, under NumPy's print options. Only the elements shown leave the device."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.host import download


def shown(
    array: Array, threshold: int | None = None, edgeitems: int | None = None
) -> tuple[NDArray[Any], int]:
    """A host array with the same corners, and the threshold at which NumPy prints only those."""
    options = np.get_printoptions()
    if array.size <= (options["threshold"] if threshold is None else threshold):
        return download(array), array.size
    edge = options["edgeitems"] if edgeitems is None else edgeitems
    for axis, extent in enumerate(array.shape):
        if extent > 2 * edge + 1:
            array = _core.take(array, [*range(edge + 1), *range(-edge, 0)], axis, "raise")
    return download(array), 0


def to_str(array: Array) -> str:
    """The elements, as NumPy prints them."""
    host, threshold = shown(array)
    return str(host) if array.ndim == 0 else np.array2string(host, threshold=threshold)


def to_repr(array: Array) -> str:
    """The elements, dtype and device, and the shape too if the elements do not show it."""
    host, threshold = shown(array)
    text = np.array2string(host, separator=", ", prefix="Array(", suffix=",", threshold=threshold)
    hides_shape = threshold == 0 and array.shape not in ((), (0,))
    shape = f", shape={array.shape}" if hides_shape else ""
    return f"Array({text}{shape}, dtype={array.dtype}, device='{array.device}')"
