"""Filters along one axis. Coefficients are read on the host, so those on a device cost a wait."""

from __future__ import annotations

import operator
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asnumpy
from gpuarray._numpy.creation.filled import zeros
from gpuarray._numpy.manipulation.joining import concatenate
from gpuarray._numpy.manipulation.shapes import moveaxis
from gpuarray._support.arguments import axis_of, integers, operand, operand_beside
from gpuarray._support.errors import check_choice
from gpuarray._support.host import first_device
from gpuarray._support.types import ArrayLike, Ints
from gpuarray.linalg import lstsq
from gpuarray.scipy._parameters import parameter_beside

PadType: TypeAlias = Literal["odd", "even", "constant"] | None
_Terms: TypeAlias = tuple[list[float], list[float] | None]

_PADS = {"odd": "antireflect", "even": "reflect", "constant": "edge", None: "edge"}


def _polynomials(name: str, b: ArrayLike, a: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
    top, bottom = np.atleast_1d(asnumpy(b), asnumpy(a))
    for letter, terms in ("b", top), ("a", bottom):
        if terms.ndim != 1 or terms.size == 0:
            raise ValueError(f"{name}: {letter} must be a non-empty 1d array, not {terms.shape}")
    return top, bottom


def _sections(name: str, sos: ArrayLike) -> NDArray[Any]:
    sos = np.atleast_2d(asnumpy(sos))
    if sos.ndim != 2 or sos.shape[1] != 6:
        raise ValueError(f"{name}: sos array must be shape (n_sections, 6), not {sos.shape}")
    if not (sos[:, 3] == 1).all():
        raise ValueError(f"{name}: sos[:, 3] should be all ones")
    return sos


def _terms(first: NDArray[Any], second: NDArray[Any] | None = None) -> _Terms:
    def parts(terms: NDArray[Any]) -> Any:
        return np.ascontiguousarray(terms, complex).reshape(-1).view(float).tolist()

    return parts(first), None if second is None else parts(second)


def _dtype(*arrays: Array | NDArray[Any]) -> np.dtype[Any]:
    dtype = _core.result_type([array.dtype for array in arrays])
    return _core.inferred(float if dtype.kind in "biu" else dtype, first_device(arrays))


def _signal(x: Array, *others: Array | NDArray[Any]) -> Array:
    """`x` in the dtype of the result, which the coefficients and the state can widen."""
    return x.astype(_dtype(x, *others), copy=False)


@overload
def lfilter(b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: None = None) -> Array: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int, zi: ArrayLike
) -> tuple[Array, Array]: ...
@overload
def lfilter(b: ArrayLike, a: ArrayLike, x: ArrayLike, *, zi: ArrayLike) -> tuple[Array, Array]: ...
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Array | tuple[Array, Array]:
    """Filters along an axis with the numerator `b` and the denominator `a`.

    Given an initial state `zi`, it returns the final state too. As in SciPy, float64 coefficients
    make the result float64.
    """
    x = operand_beside(x, zi, b, a)
    b, a = _polynomials("lfilter", b, a)
    if zi is None:
        return _core.signal_filter(_terms(b, a), _signal(x, b, a), axis)
    zi = parameter_beside(zi, x)
    x = _signal(x, b, a, zi)
    return _core.signal_filter_from(_terms(b, a), x, axis, zi.astype(x.dtype, copy=False))


@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: None = None) -> Array: ...
@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int, zi: ArrayLike) -> tuple[Array, Array]: ...
@overload
def sosfilt(sos: ArrayLike, x: ArrayLike, *, zi: ArrayLike) -> tuple[Array, Array]: ...
def sosfilt(
    sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Array | tuple[Array, Array]:
    """Filters along an axis with a cascade of second-order sections.

    Given an initial state `zi` for each section, it returns the final states too.
    """
    x = operand_beside(x, zi, sos)
    sos = _sections("sosfilt", sos)
    if zi is None:
        return _core.signal_filter(_terms(sos), _signal(x, sos), axis)
    zi, axis = parameter_beside(zi, x), axis_of(axis, x.ndim)
    x = _signal(x, sos, zi)
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    if zi.shape != (wanted := (len(sos), *before, 2, *after)):
        raise ValueError(f"sosfilt: Invalid zi shape. It must be {wanted}, not {zi.shape}")
    state = moveaxis(zi, 0, axis).reshape((*before, 2 * len(sos), *after)).astype(x.dtype)
    y, state = _core.signal_filter_from(_terms(sos), x, axis, state)
    return y, moveaxis(state.reshape((*before, len(sos), 2, *after)), axis, 0)


def lfilter_zi(b: ArrayLike, a: ArrayLike) -> Array:
    """The state of `lfilter` that an input of ones leaves as it is."""
    device = first_device([b, a])
    b, a = _polynomials("lfilter_zi", b, a)
    dtype = _core.inferred(_dtype(b, a), device)
    state = _core.signal_steady_state(_terms(b, np.trim_zeros(a, "f")), dtype, device)
    return state.astype(dtype, copy=False)


def sosfilt_zi(sos: ArrayLike) -> Array:
    """The states of `sosfilt` that an input of ones leaves as they are."""
    device, sos = first_device([sos]), asnumpy(sos)
    if sos.ndim != 2 or sos.shape[1] != 6:
        raise ValueError(f"sosfilt_zi: sos must be shape (n_sections, 6), not {sos.shape}")
    dtype = _core.inferred(_dtype(sos), device)
    return _core.signal_steady_state(_terms(sos), dtype, device).astype(dtype).reshape(-1, 2)


def _both_ways(
    name: str, terms: _Terms, x: Array, axis: int, padtype: PadType, padlen: int | None, taps: int
) -> Array:
    check_choice(name, "padtype", padtype, tuple(_PADS))
    margin = 0 if padtype is None else 3 * taps if padlen is None else max(padlen, 0)
    return _core.signal_filter_both_ways(terms, x, axis, margin, _PADS[padtype])


def filtfilt(
    b: ArrayLike,
    a: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: PadType = "odd",
    padlen: int | None = None,
    method: Literal["pad", "gust"] = "pad",
    irlen: int | None = None,
) -> Array:
    """`lfilter` forwards and then backwards, which delays no frequency.

    The ends are extended by `padlen` samples. Or, with `method="gust"`, the initial states are
    fitted to the first and last `irlen` samples by Gustafsson's method.
    """
    check_choice("filtfilt", "method", method, ("pad", "gust"))
    x = operand_beside(x, b, a)
    b, a = _polynomials("filtfilt", b, a)
    x, taps = _signal(x, b, a), max(len(b), len(a))
    if method == "pad":
        return _both_ways("filtfilt", _terms(b, a), x, axis, padtype, padlen, taps)
    return moveaxis(_gustafsson(_terms(b, a), taps - 1, moveaxis(x, axis, -1), irlen), -1, axis)


def _gustafsson(terms: _Terms, order: int, x: Array, reach: int | None) -> Array:
    """Chooses the two initial states so that it matters least which direction goes first."""

    def forwards(x: Array) -> Array:
        return _core.signal_filter(terms, x, -1)

    def backwards(x: Array) -> Array:
        return forwards(x[..., ::-1])[..., ::-1]

    y, length = backwards(forwards(x)), x.shape[-1]
    if order == 0 or x.size == 0:
        return y
    reach = length if reach is None or length <= 2 * reach else reach
    units = parameter_beside(np.eye(order), x).astype(x.dtype)
    silence = zeros((order, reach), x.dtype, device=x.device)
    once = _core.signal_filter_from(terms, silence, -1, units)[0]
    twice = backwards(once)

    def at_both_ends(first: Array, last: Array) -> Array:
        rows = zeros((2 * order, min(2 * reach, length)), first.dtype, device=x.device)
        rows[:order, :reach], rows[order:, -reach:] = first, last[:, ::-1]
        return rows

    gap = forwards(backwards(x)) - y
    if reach < length:
        gap = concatenate([gap[..., :reach], gap[..., -reach:]], -1)
    effects = at_both_ends(twice - once, once - twice)
    states = lstsq(effects.T, gap.reshape(-1, gap.shape[-1]).T, np.finfo(gap.dtype).eps)[0]
    change = (states.T @ at_both_ends(twice, once)).reshape(gap.shape)
    y[..., :reach] += change[..., :reach]
    if reach < length:
        y[..., -reach:] += change[..., reach:]
    return y


def sosfiltfilt(
    sos: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: PadType = "odd",
    padlen: int | None = None,
) -> Array:
    """`sosfilt` forwards and then backwards, with the ends extended by `padlen` samples."""
    x = operand_beside(x, sos)
    sos = _sections("sosfiltfilt", sos)
    taps = 2 * len(sos) + 1 - int((sos[:, [2, 5]] == 0).sum(0).min())
    return _both_ways("sosfiltfilt", _terms(sos), _signal(x, sos), axis, padtype, padlen, taps)


def hilbert(x: ArrayLike, N: int | None = None, axis: int = -1) -> Array:
    """The analytic signal, of length `N`, whose imaginary part is the Hilbert transform of `x`."""
    if N is not None and operator.index(N) <= 0:
        raise ValueError(f"hilbert: N must be positive, not {N}")
    return _core.signal_hilbert(x, N, axis)


def detrend(
    data: ArrayLike,
    axis: int = -1,
    type: Literal["linear", "constant"] = "linear",
    bp: Ints = 0,
    overwrite_data: bool = False,
) -> Array:
    """Each line less its mean, or less a straight line that starts afresh at each of `bp`."""
    trend, data = trend_named("detrend", type), operand(data)
    points = integers(bp) if trend == "linear" else ()
    if min(points, default=0) < 0:
        raise ValueError(f"detrend: breakpoints cannot be negative, but got {bp}")
    result = _core.signal_detrend(data, axis, trend, points)
    if data.dtype != np.float16:
        return result
    return result.astype(data.dtype if trend == "constant" else _core.inferred(float, data.device))


def trend_named(name: str, trend: object) -> str:
    check_choice(name, "the trend's type", trend, ("linear", "l", "constant", "c"))
    return "linear" if trend in ("linear", "l") else "constant"
