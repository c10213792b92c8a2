"""Sums, extremes and diagonals."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import gpuarray as xp
from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import deliver
from gpuarray._support.types import Axes, DTypeLike

from ._base import CLASSES, Base


class Reductions(Base):
    def _axis(self, axis: Any) -> int | None:
        """The axis to reduce, or None for all."""
        if axis is None or len(axes := normalize_axis_tuple(axis, self.ndim)) == self.ndim:
            return None
        if not axes:
            raise ValueError("a sparse reduction needs an axis, or None for all")
        return axes[0]

    def _shaped(self, totals: Array, axis: int | None) -> Array:
        """A matrix keeps both its axes."""
        return totals if axis is None or self._is_array else xp.expand_dims(totals, axis)

    def _extreme(self, is_max: bool, axis: Axes, out: object) -> Any:
        _refuse_out(out)
        along = self._axis(axis)
        extremes = self._shaped(_core.sparse_extreme(self._storage, along, is_max), along)
        return extremes if along is None else CLASSES["coo", self._is_array](extremes)

    def _place_of_extreme(self, is_max: bool, axis: Axes, out: object) -> Array:
        _refuse_out(out)
        along = self._axis(axis)
        return self._shaped(_core.sparse_place_of_extreme(self._storage, along, is_max), along)

    def sum(self, axis: Axes = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
        """The dense sums along an axis, or the sum of all."""
        along = self._axis(axis)
        totals = _core.sparse_sum(self._storage, along, None if dtype is None else np.dtype(dtype))
        return deliver("sum", self._shaped(totals, along), out)

    def mean(self, axis: Axes = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
        """The dense means along an axis, or the mean of all, with the zeros that are not stored."""
        along = self._axis(axis)
        inexact = self.dtype if self.dtype.kind in "fc" else _core.inferred(float, self.device)
        count = math.prod(self.shape) if along is None else self.shape[along]
        means = self._with_data(xp.asarray(self.data, inexact)).sum(along) / float(count)
        return deliver("mean", means if dtype is None else means.astype(dtype), out)

    def max(self, axis: Axes = None, out: None = None) -> Any:
        """The greatest element, or those along an axis as COO."""
        return self._extreme(True, axis, out)

    def min(self, axis: Axes = None, out: None = None) -> Any:
        """The least element, or those along an axis as COO."""
        return self._extreme(False, axis, out)

    def argmax(self, axis: Axes = None, out: None = None) -> Array:
        """The index of the first greatest element, whether that is stored or not."""
        return self._place_of_extreme(True, axis, out)

    def argmin(self, axis: Axes = None, out: None = None) -> Array:
        """The index of the first least element, whether that is stored or not."""
        return self._place_of_extreme(False, axis, out)

    def count_nonzero(self, axis: Axes = None) -> Any:
        """How many elements are not zero, in all or along an axis."""
        canonical, along = self._canonical(), self._axis(axis)
        counts = _core.sparse_sum(canonical._with_data(canonical.data != 0)._storage, along, None)
        return int(counts) if along is None else counts

    def diagonal(self, k: int = 0) -> Array:
        """The diagonal `k` places above the main one, as a dense vector."""
        if self._is_vector:
            raise ValueError("a diagonal needs two axes")
        return _core.sparse_diagonal(self._storage, operator.index(k))

    def trace(self, offset: int = 0) -> Array:
        """The sum of a diagonal."""
        return self.diagonal(offset).sum()


def _refuse_out(out: object) -> None:
    if out is not None:
        raise ValueError("a sparse array's extremes take no out")
