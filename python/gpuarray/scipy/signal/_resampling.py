"""Changing a signal's rate."""

from __future__ import annotations

import math
import operator
from typing import Any, Literal

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.ranges import arange
from gpuarray._numpy.statistics.quantiles import median
from gpuarray._support.arguments import along, axis_of, operand, operand_beside
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike
from gpuarray.scipy._parameters import parameter_beside

from ._design import chebyshev, low_pass, named_window, scipy_signal
from ._filters import filtfilt, lfilter, sosfilt, sosfiltfilt

_MODES = (
    "constant", "wrap", "edge", "smooth", "symmetric", "reflect", "antisymmetric", "antireflect",
    "line",
)  # fmt: skip
_LEVELS: dict[str, Any] = {
    "mean": Array.mean,
    "median": median,
    "minimum": Array.min,
    "maximum": Array.max,
}


def _factors(name: str, up: float, down: float) -> tuple[int, int]:
    if up != int(up) or down != int(down) or min(up, down) < 1:
        raise ValueError(f"{name}: up and down must be integers >= 1, not {up} and {down}")
    return int(up), int(down)


def upfirdn(
    h: ArrayLike,
    x: ArrayLike,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: str = "constant",
    cval: complex = 0,
) -> Array:
    """Puts `up - 1` zeros between the samples, convolves with `h`, and keeps one result in `down`.

    `mode` says what lies beyond the ends: "constant", "wrap", "edge", "smooth", "symmetric",
    "reflect", "antisymmetric", "antireflect" or "line".
    """
    x = operand_beside(x, h)
    h = parameter_beside(h, x)
    check_choice("upfirdn", "mode", mode := mode.lower(), _MODES)
    ratio = _factors("upfirdn", up, down)
    return _core.signal_upfirdn(x, h, ratio, axis, cval if mode == "constant" else mode)


def resample_poly(
    x: ArrayLike,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: complex | None = None,
) -> Array:
    """The signal at `up / down` times its rate, by a polyphase filter.

    `window` is the filter's taps, or names the window with which SciPy designs them. `padtype` is a
    mode of `upfirdn`, or the "mean", "median", "minimum" or "maximum" of each line.
    """
    x, (up, down) = operand_beside(x, window), _factors("resample_poly", up, down)
    check_choice("resample_poly", "padtype", padtype, (*_LEVELS, *_MODES))
    if cval is not None and padtype != "constant":
        raise ValueError(f"resample_poly: cval has no effect when padtype is {padtype!r}")
    common = math.gcd(up, down)
    ratio = up // common, down // common
    if ratio == (1, 1):
        return x.copy()
    if not (isinstance(window, list) or getattr(window, "ndim", False)):
        window = low_pass(20 * max(ratio) + 1, 1 / max(ratio), window)
        window = window if x.dtype.kind in "biu" else window.astype(x.dtype)
    taps = parameter_beside(window, x)
    if padtype not in _LEVELS:
        mode = padtype if padtype != "constant" else 0 if cval is None else cval
        return _core.signal_resample_poly(x, taps, ratio, axis, mode)
    level = _LEVELS[padtype](x, axis=axis, keepdims=True)
    if level.dtype.kind in "biu":
        level = level.astype(
            _core.inferred(_core.result_type([x.dtype, taps.dtype, "f4"]), x.device)
        )
    y: Array = _core.signal_resample_poly(x - level, taps, ratio, axis, 0) + level
    return y


def resample(
    x: ArrayLike,
    num: int,
    t: ArrayLike | None = None,
    axis: int = 0,
    window: Any = None,
    domain: Literal["time", "freq"] = "time",
) -> Any:
    """A periodic signal with `num` samples along an axis, by Fourier transforms.

    `window` weighs the spectrum. It is a name, an array, or a function of the frequencies on the
    host. Given the old sample times `t`, it returns the new ones too.
    """
    check_choice("resample", "domain", domain, ("time", "freq"))
    x = operand_beside(x, t, window)
    axis = -1 if x.ndim == 1 else axis
    length = x.shape[axis_of(axis, x.ndim)]
    if operator.index(num) < 1:
        raise ValueError(f"resample: num must be positive, not {num}")
    if callable(window):
        window = window(np.fft.fftfreq(length))
    elif window is not None and not getattr(window, "ndim", False):
        window = np.fft.fftshift(named_window(window, length))
    weights = None if window is None else parameter_beside(window, x)
    y = _core.signal_resample(x, num, axis, weights, domain == "freq")
    if t is None:
        return y
    t = parameter_beside(t, x)
    return y, t[0] + (t[1] - t[0]) * (length / num) * arange(num, device=t.device)


def decimate(
    x: ArrayLike,
    q: int,
    n: int | None = None,
    ftype: Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> Array:
    """One sample in `q`, after a low-pass filter of order `n`.

    `ftype` is "iir" for a Chebyshev filter or "fir" for a Hamming window, which SciPy designs, or a
    `scipy.signal.dlti`.
    """
    x, q = operand(x), operator.index(q)
    n = None if n is None else operator.index(n)
    if q < 1:
        raise ValueError(f"decimate: q must be positive, not {q}")
    dtype = x.dtype if x.dtype.kind in "fc" and x.dtype.itemsize > 2 else np.dtype(float)
    if ftype == "fir":
        taps = low_pass((20 * q if n is None else n) + 1, 1 / q, "hamming").astype(dtype)
        return _decimated_by_taps(x, q, taps, axis, zero_phase)
    kept = along(axis, x.ndim, slice(None, None, q))
    if ftype == "iir":
        sos = chebyshev(8 if n is None else n, 0.8 / q)
    elif not hasattr(ftype, "to_zpk") or ftype.dt is None:
        raise ValueError(f"decimate: invalid ftype {ftype!r}; give 'iir', 'fir' or a dlti")
    else:
        roots, ratio = ftype.to_zpk(), ftype.to_tf()
        if len(roots.poles) == 0:
            return _decimated_by_taps(x, q, ratio.num / ratio.den, axis, zero_phase)
        if np.iscomplex([*roots.zeros, *roots.poles, roots.gain]).any():
            y = (
                filtfilt(ratio.num, ratio.den, x, axis)
                if zero_phase
                else lfilter(ratio.num, ratio.den, x, axis)
            )
            return y[kept]
        sos = scipy_signal("a dlti").zpk2sos(roots.zeros, roots.poles, roots.gain)
    sos = sos.astype(dtype)
    return (sosfiltfilt(sos, x, axis) if zero_phase else sosfilt(sos, x, axis))[kept]


def _decimated_by_taps(x: Array, q: int, taps: ArrayLike, axis: int, zero_phase: bool) -> Array:
    if zero_phase:
        return resample_poly(x, 1, q, axis, taps)
    y = upfirdn(taps, x, 1, q, axis)
    return y[along(axis, x.ndim, slice(-(-x.shape[axis] // q)))]
