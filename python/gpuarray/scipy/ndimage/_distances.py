"""Distance transforms."""

from __future__ import annotations

from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import checked_out, operand
from gpuarray._support.types import ArrayLike

from ._arguments import per_axis


def distance_transform_edt(
    input: ArrayLike,
    sampling: ArrayLike | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Array | None = None,
    indices: Array | None = None,
) -> Any:
    """Each element's exact Euclidean distance from the nearest that is 0, or that one's indices.

    `sampling` is the spacing along each axis. A result that is written to `distances` or `indices`
    is not returned. This waits for the device.

    >>> from gpuarray.scipy.ndimage import distance_transform_edt
    >>> distance_transform_edt([[0, 1], [1, 1]], sampling=[3, 4]).tolist()
    [[0.0, 4.0], [3.0, 5.0]]
    """
    name, x = "distance_transform_edt", operand(input)
    wishes = {"distances": (return_distances, distances), "indices": (return_indices, indices)}
    if not return_distances and not return_indices:
        raise RuntimeError(f"{name}: at least one of return_distances/return_indices must be True")
    for part, (is_wanted, target) in wishes.items():
        if target is not None and not is_wanted:
            raise RuntimeError(f"{name}: return_{part} must be True if {part} is supplied")
    spacings = None if sampling is None else per_axis(name, "sampling", sampling, max(x.ndim, 1))
    results: tuple[Array, ...]
    if return_indices:
        results = _core.ndimage_distance_transform_edt_indices(x, spacings)
    else:
        results = (_core.ndimage_distance_transform_edt(x, spacings),)

    returned, writes = [], []
    for (part, (is_wanted, target)), result in zip(wishes.items(), results, strict=False):
        if target is None:
            returned += [result] if is_wanted else []
            continue
        if checked_out(name, target).shape != result.shape:
            raise RuntimeError(f"{name}: {part} array has wrong shape: it needs {result.shape}")
        if target.dtype != result.dtype:
            raise RuntimeError(f"{name}: {part} array must be {result.dtype}")
        writes.append((target, result))
    for target, result in writes:
        target[...] = result
    return tuple(returned) if len(returned) == 2 else returned[0] if returned else None
