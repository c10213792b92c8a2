"""Convolution, filters, resampling and spectra, like `scipy.signal`.

Design filters and windows with SciPy, and pass its arrays. Those given by name are made by SciPy
too, except for the Hann, Tukey and boxcar windows of spectra.

>>> from gpuarray.scipy.signal import lfilter
>>> lfilter([1.0], [1.0, -0.5], [4.0, 0.0, 0.0]).tolist()
[4.0, 2.0, 1.0]
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpuarray._support.missing import reporter
from gpuarray._support.namespace import publish

from ._convolution import convolve, convolve2d, correlate, correlate2d, fftconvolve, oaconvolve
from ._filters import (
    detrend,
    filtfilt,
    hilbert,
    lfilter,
    lfilter_zi,
    sosfilt,
    sosfilt_zi,
    sosfiltfilt,
)
from ._resampling import decimate, resample, resample_poly, upfirdn
from ._spectra import istft, periodogram, spectrogram, stft, welch

__all__ = [
    "convolve", "convolve2d", "correlate", "correlate2d", "decimate", "detrend", "fftconvolve",
    "filtfilt", "hilbert", "istft", "lfilter", "lfilter_zi", "oaconvolve", "periodogram",
    "resample", "resample_poly", "sosfilt", "sosfilt_zi", "sosfiltfilt", "spectrogram", "stft",
    "upfirdn", "welch",
]  # fmt: skip

publish(__name__)

if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)
