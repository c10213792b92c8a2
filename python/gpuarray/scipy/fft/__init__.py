"""Fourier, cosine and sine transforms, like `scipy.fft`. Single precision stays single.

`n` and `s` are the lengths of the transforms, to which the input is cut or padded with zeros.
`norm` says which direction is scaled: "backward", "forward", or "ortho" to share it. The input is
never overwritten, and `workers` is ignored.

>>> from gpuarray.scipy.fft import dct
>>> dct([1.0, 1.0, 1.0, 1.0], norm="ortho").round(9).tolist()[0]
2.0
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpuarray._support.missing import reporter
from gpuarray._support.namespace import publish
from gpuarray.fft import fftfreq, fftshift, ifftshift, rfftfreq

from ._cosines import dct, dctn, dst, dstn, idct, idctn, idst, idstn
from ._fourier import (
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    next_fast_len,
    rfft,
    rfft2,
    rfftn,
)

__all__ = [
    "dct", "dctn", "dst", "dstn", "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2",
    "hfftn", "idct", "idctn", "idst", "idstn", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft",
    "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "next_fast_len", "rfft", "rfft2", "rfftfreq",
    "rfftn",
]  # fmt: skip

publish(__name__)

if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)
