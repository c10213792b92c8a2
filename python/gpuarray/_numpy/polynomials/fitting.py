"""Least-squares fits of polynomials."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.dtypes import check_cast, result_type
from gpuarray._support.arguments import operands
from gpuarray._support.errors import warn
from gpuarray._support.types import ArrayLike

__all__ = ["polyfit"]


def checked_samples(
    name: str, x: ArrayLike, y: ArrayLike, w: ArrayLike | None
) -> tuple[Array, Array, Array | None]:
    """The points and weights of a fit on one device. NumPy raises TypeError for their shapes."""
    x, y, *rest = operands(x, y) if w is None else operands(x, y, w)
    if x.ndim != 1 or x.size == 0:
        raise TypeError(f"{name}: x must be a vector that is not empty, but has shape {x.shape}")
    if y.ndim > 2 or y.shape[:1] != x.shape:
        raise TypeError(f"{name}: y has shape {y.shape}, but needs {len(x)} rows and 1 or 2 axes")
    if rest and rest[0].shape != x.shape:
        raise TypeError(f"{name}: there are {len(x)} samples, but w has shape {rest[0].shape}")
    return x, y, rest[0] if rest else None


def threshold(x: Array, rcond: float | None) -> Any:
    """`rcond`, or NumPy's default for a fit at the points `x`."""
    inexact = _core.inferred(result_type(x, 1.0), x.device)
    return len(x) * np.finfo(inexact).eps if rcond is None else rcond


def relative_level(rcond: float) -> float:
    """As in `lstsq`, a negative threshold stands for the unit roundoff."""
    return float(rcond if rcond >= 0 else np.finfo(float).eps / 2)


def check_rank(name: str, rank: Array, count: int) -> None:
    """Warns unless the samples determine all of `count` coefficients."""
    if (found := int(rank)) != count:
        message = f"{name}: the fit is poorly conditioned, with rank {found} for {count} terms"
        warn(message, np.exceptions.RankWarning)


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """The coefficients, highest power first, that fit `y`, or each of its columns, at `x`.

    `w` multiplies each residual, and singular values below `rcond` times the greatest are dropped.
    `full` also gives the squared residuals, the rank, the singular values and `rcond`; without it a
    low rank gives a `RankWarning`. `cov` also gives the covariance matrix: True scales it by the
    residuals, and "unscaled" takes `w` for 1 over each standard deviation.

    >>> gpuarray.polyfit([0, 1, 2], [1, 3, 5], 1).round(9).tolist()
    [2.0, 1.0]
    """
    degree = int(deg)
    if deg < 0:
        raise ValueError(f"polyfit: the degree cannot be negative, but got {deg}")
    x, y, w = checked_samples("polyfit", x, y, w)
    if y.dtype == np.float16:
        raise TypeError("polyfit: y cannot be float16; cast it to float32")
    if w is not None:
        for weighted in (x, y):
            check_cast("polyfit", w.dtype, result_type(weighted, 1.0), "same_kind")
    has_covariance, freedom = bool(cov) and not full, len(x) - degree - 1
    if has_covariance and cov != "unscaled" and freedom <= 0:
        raise ValueError("polyfit: scaling the covariance needs more samples than coefficients")
    rcond = threshold(x, rcond)
    found = _core.polyfit(x, y, degree, w, relative_level(rcond), has_covariance)
    coefficients, residuals, rank, *_ = found
    if full:
        return (*found, rcond)
    check_rank("polyfit", rank, degree + 1)
    if not has_covariance:
        return coefficients
    covariance = found[-1] if y.ndim == 1 else found[-1][..., None]
    return coefficients, covariance if cov == "unscaled" else covariance * (residuals / freedom)
