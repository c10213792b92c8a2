"""Spectra of a signal's segments. Frequencies and times are on the signal's device."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.calculus.differences import unwrap
from gpuarray._numpy.creation.conversion import asnumpy
from gpuarray._numpy.creation.filled import zeros
from gpuarray._numpy.creation.ranges import arange
from gpuarray._numpy.elementwise.arithmetic import angle
from gpuarray._numpy.manipulation.shapes import moveaxis
from gpuarray._support.arguments import along, axis_of, operand, operand_beside
from gpuarray._support.errors import check_choice, warn
from gpuarray._support.types import ArrayLike
from gpuarray.fft import fftfreq, rfftfreq
from gpuarray.scipy._parameters import parameter_beside

from ._design import named_window
from ._filters import trend_named

Scaling: TypeAlias = Literal["density", "spectrum"]

_BOUNDARIES = {"even": "reflect", "odd": "antireflect", "constant": "edge", "zeros": 0, None: None}


class Segmentation(NamedTuple):
    """The binding reads these fields."""

    window: Array
    hop: int
    nfft: int
    is_two_sided: bool
    density_rate: float | None
    trend: str | None = None
    boundary: object = None
    is_padded: bool = False

    def frequencies(self, fs: float) -> Array:
        bins = fftfreq if self.is_two_sided else rfftfreq
        return bins(self.nfft, 1 / fs, self.window.device)

    def times(self, fs: float, count: int) -> Array:
        first = len(self.window) / 2 if self.boundary is None else 0
        return (arange(count, device=self.window.device) * self.hop + first) / float(fs)


def _window(name: str, window: Any, nperseg: int | None, length: int | None) -> Any:
    """The window's weights, for a signal of `length`."""
    if nperseg is not None and (nperseg := int(nperseg)) < 1:
        raise ValueError(f"{name}: nperseg must be a positive integer, not {nperseg}")
    if isinstance(window, str | tuple):
        nperseg = 256 if nperseg is None else nperseg
        if length is not None and nperseg > length:
            message = f"nperseg = {nperseg} is greater than input length = {length}"
            warn(f"{name}: {message}, using nperseg = {length}", UserWarning)
            nperseg = length
        return named_window(window, nperseg)
    window = window if isinstance(window, Array) else np.asarray(window)
    if window.ndim != 1:
        raise ValueError(f"{name}: window must be 1-D, but has shape {window.shape}")
    if nperseg not in (None, len(window)):
        raise ValueError(f"{name}: nperseg is {nperseg}, but the window has length {len(window)}")
    return window


def _segmentation(
    name: str,
    window: Array,
    noverlap: int | None,
    nfft: int | None,
    is_two_sided: bool,
    scaling: str,
    fs: float,
) -> Segmentation:
    check_choice(name, "scaling", scaling, ("psd" if "stft" in name else "density", "spectrum"))
    width = len(window)
    noverlap = width // 2 if noverlap is None else int(noverlap)
    if noverlap >= width:
        raise ValueError(f"{name}: noverlap={noverlap} must be less than nperseg={width}")
    if (nfft := width if nfft is None else int(nfft)) < width:
        raise ValueError(f"{name}: nfft={nfft} must be greater than or equal to nperseg={width}")
    rate = None if scaling == "spectrum" else float(fs)
    return Segmentation(window, width - noverlap, nfft, is_two_sided, rate)


def _detrended(
    name: str, how: Segmentation, x: Array, axis: int, detrend: Any, samples_axis: int
) -> tuple[Segmentation, Array]:
    """What to transform. A function is given the segments, with their samples on `samples_axis`."""
    if not callable(detrend):
        return how._replace(trend=trend_named(name, detrend) if detrend else None), x
    segments = moveaxis(_core.signal_segments(how, x, axis), -1, samples_axis)
    segments = moveaxis(operand_beside(detrend(segments.copy()), x), samples_axis, -1)
    end_to_end = moveaxis(segments.reshape((*segments.shape[:-2], -1)), -1, axis)
    return how._replace(hop=len(how.window), boundary=None, is_padded=False), end_to_end


def _signal(x: ArrayLike) -> Array:
    """`x` in the precision of SciPy's spectra, which is single for small integers."""
    x = operand(x)
    dtype = _core.inferred(_core.result_type([x.dtype, "f4"]), x.device)
    return x.astype(dtype, copy=False)


def _is_two_sided(name: str, x: Array, return_onesided: bool) -> bool:
    if return_onesided and x.dtype.kind == "c":
        warn(f"{name}: Input data is complex, switching to return_onesided=False", UserWarning)
        return True
    return not return_onesided


def _nothing(x: Array) -> Array:
    return zeros(x.shape, device=x.device)


def welch(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    average: Literal["mean", "median"] = "mean",
) -> tuple[Array, Array]:
    """The frequencies, and the average power at each over segments of `nperseg` samples.

    `window` is a name or an array. `detrend` is "constant", "linear", False, or a function of an
    array of segments.
    """
    x = _signal(x)
    if x.size == 0:
        return _nothing(x), _nothing(x)
    weights = parameter_beside(_window("welch", window, nperseg, x.shape[axis_of(axis, x.ndim)]), x)
    is_two_sided = not return_onesided or x.dtype.kind == "c"
    how = _segmentation("welch", weights, noverlap, nfft, is_two_sided, scaling, fs)
    how, x = _detrended("welch", how, x, axis, detrend, -1)
    return how.frequencies(fs), _core.signal_welch(how, x, axis, average)


def periodogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
) -> tuple[Array, Array]:
    """`welch` with one segment: the whole signal, cut or padded to `nfft`."""
    x = operand(x)
    if x.size == 0:
        return _nothing(x), _nothing(x)
    x, window = x[along(axis, x.ndim, slice(nfft))], "boxcar" if window is None else window
    return welch(x, fs, window, x.shape[axis], 0, nfft, detrend, return_onesided, scaling, axis)


def spectrogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    mode: Literal["psd", "complex", "magnitude", "angle", "phase"] = "psd",
) -> tuple[Array, Array, Array]:
    """The frequencies, the segments' times, and each segment's power, or what else `mode` names.

    Frequency takes the place of `axis`, and time is a new last axis. The options are `welch`'s.
    """
    name, x = "spectrogram", _signal(x)
    check_choice(name, "mode", mode, ("psd", "complex", "magnitude", "angle", "phase"))
    if x.size == 0:
        return _nothing(x), _nothing(x), _nothing(x)
    place = axis_of(axis, x.ndim)
    weights = parameter_beside(_window(name, window, nperseg, x.shape[place]), x)
    noverlap = len(weights) // 8 if noverlap is None else noverlap
    is_two_sided = _is_two_sided(name, x, return_onesided)
    how = _segmentation(name, weights, noverlap, nfft, is_two_sided, scaling, fs)
    transform = _core.signal_spectrogram if mode == "psd" else _core.signal_stft
    values = transform(*_detrended(name, how, x, axis, detrend, axis), axis)
    if mode == "magnitude":
        values = abs(values)
    elif mode in ("angle", "phase"):
        values = angle(values) if mode == "angle" else unwrap(angle(values), axis=place)
    return how.frequencies(fs), how.times(fs, values.shape[-1]), values


def stft(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = False,
    return_onesided: bool = True,
    boundary: Literal["even", "odd", "constant", "zeros"] | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: Literal["spectrum", "psd"] = "spectrum",
) -> tuple[Array, Array, Array]:
    """The frequencies, the segments' times, and the short-time Fourier transform.

    Frequency takes the place of `axis`, and time is a new last axis. `boundary` extends each end by
    half a segment, and `padded` adds zeros to fill the last one. The other options are `welch`'s.
    """
    x = _signal(x)
    check_choice("stft", "boundary", boundary, tuple(_BOUNDARIES))
    if x.size == 0:
        return _nothing(x), _nothing(x), _nothing(x)
    weights = parameter_beside(_window("stft", window, nperseg, x.shape[axis_of(axis, x.ndim)]), x)
    is_two_sided = _is_two_sided("stft", x, return_onesided)
    how = _segmentation("stft", weights, noverlap, nfft, is_two_sided, scaling, fs)
    if len(weights) > x.shape[axis]:
        raise ValueError(f"stft: the window of {len(weights)} is longer than the input signal")
    how = how._replace(boundary=_BOUNDARIES[boundary], is_padded=bool(padded))
    values = _core.signal_stft(*_detrended("stft", how, x, axis, detrend, axis), axis)
    return how.frequencies(fs), how.times(fs, values.shape[-1]), values


def istft(
    Zxx: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: Literal["spectrum", "psd"] = "spectrum",
) -> tuple[Array, Array]:
    """The times, and the signal whose `stft` with the same options is nearest to `Zxx`.

    It warns if the windows leave a sample uncovered. As in SciPy, there is a time for each index of
    the signal's first axis.
    """
    spectra = operand(Zxx)
    if spectra.ndim < 2:
        raise ValueError("istft: Input stft must be at least 2d")
    bins, time = axis_of(freq_axis, spectra.ndim), axis_of(time_axis, spectra.ndim)
    if bins == time:
        raise ValueError("istft: Must specify differing time and frequency axes")
    spectra = moveaxis(spectra, (bins, time), (-2, -1))
    usual = 2 * (spectra.shape[-2] - 1) if input_onesided else spectra.shape[-2]
    weights = _window("istft", window, usual if nperseg is None else nperseg, None)
    if nfft is None:
        nfft = usual + 1 if input_onesided and len(weights) == usual + 1 else usual
    on_device = parameter_beside(weights, spectra)
    how = _segmentation("istft", on_device, noverlap, nfft, not input_onesided, scaling, fs)
    x = _core.signal_istft(how._replace(boundary=0 if boundary else None), spectra)
    if not _covers(
        asnumpy(weights), how.hop, spectra.shape[-1], len(weights) // 2 * bool(boundary)
    ):
        hint = "" if boundary else " Possibly due to missing boundary"
        warn(f"istft: NOLA condition failed, STFT may not be invertible.{hint}", UserWarning)
    x = moveaxis(x, -1, time - (bins < time))
    return arange(len(x), device=x.device) / float(fs), x


def _covers(window: Any, hop: int, count: int, margin: int) -> bool:
    """Whether each sample within the margins has some weight in one of `count` segments."""
    count = min(count, len(window) // hop + 2)  # More would only repeat the middle.
    weights = np.zeros((count - 1) * hop + len(window))
    for start in range(0, count * hop, hop):
        weights[start : start + len(window)] += window**2
    return bool((weights[margin : len(weights) - margin] > 1e-10).all())
