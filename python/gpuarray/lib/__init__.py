"""The parts of `numpy.lib` that programs use: strided views, and helpers that stay on the host."""

from __future__ import annotations

import typing as _typing

from numpy.lib import NumpyVersion

from gpuarray._support import missing as _missing
from gpuarray.lib import array_utils, stride_tricks

__all__ = ["NumpyVersion", "array_utils", "stride_tricks"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _missing.reporter(__name__)
