"""Labels, and the measurements of what they mark.

A measurement is of all of `input` without `labels`, and of all positive labels together without
`index`. Otherwise there is one for each label in `index`, in its shape.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.elementwise.table import sqrt
from gpuarray._numpy.manipulation.shapes import broadcast_arrays
from gpuarray._support.arguments import operand, operand_beside, operands, scalar_if_0d
from gpuarray._support.types import ArrayLike
from gpuarray.scipy._parameters import parameter_beside

from ._arguments import Output, delivered


def label(input: ArrayLike, structure: ArrayLike | None = None, output: Output = None) -> Any:
    """Numbers the connected sets of elements that are not 0, and gives the labels and their count.

    `structure` says which neighbours touch: by default, those that share a face. With an array for
    `output`, only the count is returned. This waits for the device.

    >>> from gpuarray.scipy.ndimage import label
    >>> labels, count = label([[1, 0, 1], [0, 1, 1]])
    >>> labels.tolist(), count
    ([[1, 0, 2], [0, 2, 2]], 2)
    """
    x = operand(input)
    touches = None if structure is None else parameter_beside(structure, x)
    if touches is not None and touches.ndim != x.ndim:
        raise RuntimeError(
            f"label: structure and input must have equal rank, not {touches.ndim} and {x.ndim}"
        )
    if isinstance(output, Array) and output.shape != x.shape:
        raise ValueError(f"label: output shape not correct: {output.shape} is not {x.shape}")
    if isinstance(output, np.ndarray):
        raise TypeError("label: output must be a dtype or an array on a device, not NumPy's")
    labels, count = _core.ndimage_label(x, touches)
    if output is not None:
        dtype = np.dtype(output.dtype if isinstance(output, Array) else output)
        if count > _greatest_count(dtype):
            raise RuntimeError(
                f"label: insufficient bit-depth in requested output type: {dtype} cannot number"
                f" {count} objects"
            )
        labels = labels.astype(dtype)
    if isinstance(output, Array):
        delivered(labels, output)
        return count
    return labels, count


def _greatest_count(dtype: np.dtype[Any]) -> int:
    if dtype.kind in "iu":
        return int(np.iinfo(dtype).max)
    if dtype.kind in "fc":
        return 2 << int(np.finfo(dtype).nmant)
    return 1 if dtype.kind == "b" else 256  # bfloat16


def find_objects(input: ArrayLike, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """The slices that bound each label from 1 up, or None for one that does not occur."""
    boxes = _core.ndimage_find_objects(operand(input), max_label if max_label > 0 else None)
    return [tuple(slice(*ends) for ends in box) if occurs else None for occurs, box in boxes]


def _measure(
    name: str,
    of_one: Callable[[Array], Array],
    input: ArrayLike,
    labels: ArrayLike | None,
    index: ArrayLike | None,
) -> Array:
    """One object is an ordinary reduction, with NumPy's dtype."""
    if labels is None:
        return of_one(operand(input))
    x, marks = operands(input, labels)
    if index is not None and not np.isscalar(index):
        return scalar_if_0d(_core.ndimage_measure(name, x, marks, _listed(index, x)))
    x, marks = broadcast_arrays(x, marks)
    return of_one(x[marks > 0 if index is None else marks == index])


def _listed(index: Any, beside: Array) -> Array:
    return operand_beside(np.asarray(index) if isinstance(index, range) else index, beside)


def _widened(x: Array) -> Array:
    """SciPy divides by a count that is a float64."""
    return x.astype(np.promote_types(x.dtype, "f8" if x.device.info["has_f64"] else "f4"))


def sum_labels(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The sum of `input` over each object.

    >>> from gpuarray.scipy.ndimage import sum_labels
    >>> sum_labels([1, 2, 3, 4], [1, 2, 1, 0], [1, 2]).tolist()
    [4.0, 2.0]
    """
    return _measure("sum_labels", lambda x: x.sum(), input, labels, index)


def sum(input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None) -> Array:
    """The older name of `sum_labels`."""
    return sum_labels(input, labels, index)


def mean(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The mean of `input` over each object."""
    return _measure("mean", lambda x: _widened(x).mean(), input, labels, index)


def variance(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The variance of `input` over each object."""
    return _measure("variance", lambda x: _widened(x).var(), input, labels, index)


def standard_deviation(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The standard deviation of `input` over each object."""
    return sqrt(variance(input, labels, index))


def minimum(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The least of `input` in each object, or 0 for a listed label that does not occur."""
    return _measure("minimum", lambda x: x.min(), input, labels, index)


def maximum(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The greatest of `input` in each object, or 0 for a listed label that does not occur."""
    return _measure("maximum", lambda x: x.max(), input, labels, index)


def center_of_mass(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Any:
    """The mean coordinates of an object, weighted by `input`, as a tuple on the host.

    Several objects give a list of those.
    """
    x, marks = operands(input, True if labels is None else labels)
    if labels is None or index is None:
        marks, index = marks > 0, True
    centres = _core.ndimage_measure("center_of_mass", x, marks, _listed(index, x)).get()
    if centres.ndim == 1:
        return tuple(centres)
    return [tuple(centre) for centre in np.moveaxis(centres, -1, 0).T]
