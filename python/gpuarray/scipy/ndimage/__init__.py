"""Filters, morphology, resampling and measurements of images, like `scipy.ndimage`."""

from __future__ import annotations

from gpuarray._support.missing import reporter

# Each module's names are imported here, and added to this list.
__all__: list[str] = []

__getattr__ = reporter(__name__)
