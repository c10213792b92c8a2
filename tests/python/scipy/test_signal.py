"""Convolution, resampling and spectra against SciPy's."""

import itertools
import sys

import numpy as np
import pytest
from signal_checks import DTYPES, assert_near, comparer, cost, draw, pick

import gpuarray as xp
from gpuarray.scipy import signal

theirs = pytest.importorskip("scipy.signal")
compare = comparer(signal, theirs)
MODES = "full", "same", "valid"
EXTENSIONS = [
    "constant",
    "wrap",
    "edge",
    "smooth",
    "symmetric",
    "reflect",
    "antisymmetric",
    "antireflect",
    "line",
]


def pair(rng, ndim, mode, dtypes=DTYPES):
    shapes = rng.integers(1, 7, (2, ndim))
    if mode == "valid":
        shapes = np.sort(shapes, 0)[:: pick(rng, 1, -1)]
    dtype = pick(rng, *dtypes)
    return draw(rng, shapes[0], dtype), draw(rng, shapes[1], dtype)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ndim", [1, 2, 3])
def test_convolve_and_correlate(ndim, mode):
    rng = np.random.default_rng([ndim, *mode.encode()])
    for name, method, _ in itertools.product(
        ["convolve", "correlate"], ["direct", "fft", "auto"], "ab"
    ):
        compare(rng, name, *pair(rng, ndim, mode, DTYPES[:-1]), mode, method)
    for name in ["fftconvolve", "oaconvolve"] * 3:
        compare(rng, name, *pair(rng, ndim, mode), mode)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("first", "second", "axes"),
    [
        ((300,), (5,), None),
        ((4,), (290,), None),
        ((200, 6), (3, 2), None),
        ((3, 210), (1, 4), 1),
        ((1, 9), (4, 3), -1),
        ((150, 1, 5), (2, 3, 5), 0),
    ],
)
def test_blocks_and_broadcasting(first, second, axes, mode):
    rng = np.random.default_rng(first)
    a, b = draw(rng, first, pick(rng, "f8", "c16")), draw(rng, second)
    for convolve in signal.fftconvolve, signal.oaconvolve:
        got = convolve(xp.asarray(a), xp.asarray(b), mode, axes)
        assert_near(got, theirs.fftconvolve(a, b, mode, axes))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("boundary", ["fill", "wrap", "symm"])
def test_matrices(mode, boundary):
    rng = np.random.default_rng(list((mode + boundary).encode()))
    for name in ["convolve2d", "correlate2d"] * 5:
        a, b = pair(rng, 2, mode)
        if name == "correlate2d" and mode == "valid" and a.size < b.size:
            # Here SciPy conjugates the wrong operand, and differs from its own `correlate`.
            assert_near(signal.correlate2d(a, b, mode), theirs.correlate(a, b, mode, "direct"))
        else:
            compare(rng, name, a, b, mode, boundary, pick(rng, 0, 2))


def test_scalars_booleans_and_empty_operands():
    rng = np.random.default_rng(0)
    for name in "convolve", "correlate", "fftconvolve":
        compare(rng, name, np.array(2.0), np.array(3j))
    compare(rng, "convolve", draw(rng, 9, "?"), draw(rng, 2, "?"))
    compare(rng, "convolve", draw(rng, (3, 4), "u1"), draw(rng, (2, 2), "f4"))
    compare(rng, "fftconvolve", np.zeros((0, 2)), np.ones((2, 2)))


def test_large_integers_stay_exact():
    rng = np.random.default_rng(1)
    for top in 100, 2**26:
        a, b = rng.integers(-top, top, (2, 900))
        assert_near(signal.convolve(xp.asarray(a), xp.asarray(b)), np.convolve(a, b))


def test_direct_convolution_keeps_nan_local_and_small_values_exact():
    x = np.ones(400)
    x[100], x[-1] = np.nan, 1e100
    y = signal.convolve(xp.asarray(x), xp.ones(50), method="direct").get()
    assert (np.flatnonzero(np.isnan(y)).tolist(), y[:3].tolist()) == ([*range(100, 150)], [1, 2, 3])


@pytest.mark.parametrize("mode", EXTENSIONS)
def test_upfirdn(mode):
    rng = np.random.default_rng(list(mode.encode()))
    for _ in range(6):
        x, axis = draw(rng, rng.integers(2, 12, 2), pick(rng, *DTYPES)), pick(rng, 0, -1)
        h = draw(rng, rng.integers(1, 30), pick(rng, "f8", "f4", "c16"))
        compare(rng, "upfirdn", h, x, *rng.integers(1, 6, 2), axis, mode, pick(rng, 0, 1.5))


@pytest.mark.parametrize("padtype", [*EXTENSIONS, "mean", "median", "minimum", "maximum"])
def test_resample_poly(padtype):
    rng = np.random.default_rng(list(padtype.encode()))
    for _ in range(4):
        x = draw(rng, rng.integers(2, 25, 2), pick(rng, "f8", "f4", "i8"))
        window = pick(rng, ("kaiser", 5.0), "hamming", draw(rng, rng.integers(1, 9)))
        compare(rng, "resample_poly", x, *rng.integers(1, 7, 2), pick(rng, 0, 1), window, padtype)


@pytest.mark.parametrize("length", [1, 2, 7, 8])
def test_resample(length):
    rng = np.random.default_rng(length)
    for count, dtype in itertools.product([1, 2, 4, 5, 7, 8, 12, 13], ["f8", "c16"]):
        x = draw(rng, (length, 2), pick(rng, dtype, dtype, "f4", "c8"))
        window = pick(rng, None, None, "hann", 3.0, draw(rng, length), lambda f: 1 - f * f)
        window = window if length > 1 else None
        compare(rng, "resample", x, count, None, 0, window, pick(rng, "time", "time", "freq"))
    compare(rng, "resample", draw(rng, 6, "i8"), length, np.arange(6.0) + 2)


def test_decimate():
    rng = np.random.default_rng(2)
    systems = theirs.dlti(*theirs.butter(3, 0.2)), theirs.dlti([0.5, 0.5], [1.0, 0.0])
    for ftype, zero_phase in itertools.product(["iir", "fir", *systems], [True, False]):
        x = draw(rng, (70, 2), pick(rng, "f8", "f4", "i8"))
        compare(rng, "decimate", x, pick(rng, 2, 3), pick(rng, None, 4), ftype, 0, zero_phase)


@pytest.mark.parametrize("dtype", ["f8", "f4", "i2", "c16"])
def test_hilbert_and_detrend(dtype):
    rng = np.random.default_rng(3)
    for length, axis in itertools.product([1, 2, 9, 12], [0, -1]):
        x = draw(rng, (length, length + 1), dtype)
        if dtype != "c16":
            compare(rng, "hilbert", x, pick(rng, None, 5, 14), axis)
        if length > 2:
            compare(rng, "detrend", x, axis, pick(rng, "linear", "c"), pick(rng, 0, [4, 1], 5))
    assert signal.detrend(xp.asarray([3.0])).tolist() == [0]


def segment_options(rng):
    width = pick(rng, 1, 7, 8, 16)
    return dict(
        fs=pick(rng, 1.0, 50),
        window=pick(rng, "hann", "hamming", ("tukey", 0.4), rng.random(width) + 0.1),
        nperseg=width,
        noverlap=pick(rng, None, 0, width - 1, width // 3),
        nfft=pick(rng, None, width + 3),
        return_onesided=pick(rng, True, True, False),
    )


@pytest.mark.filterwarnings("ignore:.*Input data is complex")
@pytest.mark.parametrize("seed", range(30))
def test_spectra(seed):
    rng = np.random.default_rng(seed)
    options, axis = segment_options(rng), pick(rng, 0, 1, -1, -2)
    x = draw(rng, (41, 2, 3), pick(rng, *DTYPES)).swapaxes(0, axis)
    trends = False, "constant", "linear", lambda it: it * it
    options |= dict(axis=axis, detrend=pick(rng, *trends[: 1 if options["nperseg"] == 1 else 4]))
    scaling = pick(rng, "density", "spectrum")
    compare(rng, "welch", x, **options, scaling=scaling, average=pick(rng, "mean", "median"))
    mode = pick(rng, "psd", "complex", "magnitude")
    compare(rng, "spectrogram", x, **options, scaling=scaling, mode=mode)
    ends = dict(
        boundary=pick(rng, "even", "constant", "zeros", None), padded=pick(rng, True, False)
    )
    compare(rng, "stft", x, **options, **ends, scaling=pick(rng, "psd", "spectrum"))
    window, nfft = pick(rng, "boxcar", None, "hann"), pick(rng, None, 20, 64)
    compare(rng, "periodogram", x, 3.0, window, nfft, scaling=scaling, axis=axis)


def test_default_spectra_and_phases():
    rng = np.random.default_rng(4)
    x = draw(rng, 700)
    for name in "welch", "periodogram", "spectrogram", "stft":
        compare(rng, name, x)
        compare(rng, name, np.zeros((0, 300)))
    compare(rng, "stft", x, boundary="odd")
    for mode in "angle", "phase":
        compare(rng, "spectrogram", x + 1j * x[::-1], nperseg=8, return_onesided=False, mode=mode)
    with pytest.warns(UserWarning, match="using nperseg = 10"):
        assert signal.welch(xp.asarray(x[:10]))[1].shape == (6,)


@pytest.mark.filterwarnings("ignore:.*NOLA")
@pytest.mark.parametrize("seed", range(20))
def test_istft(seed):
    rng = np.random.default_rng(seed)
    while (options := segment_options(rng))["nperseg"] == 1:
        pass
    is_onesided, scaling = options.pop("return_onesided"), pick(rng, "psd", "spectrum")
    x = draw(rng, (2, 40), pick(rng, "f8", "f4"))
    spectra = theirs.stft(x, **options, return_onesided=is_onesided, scaling=scaling)[2]
    bins, time = pick(rng, (-2, -1), (2, 0), (0, 1))
    options |= dict(input_onesided=is_onesided, scaling=scaling, freq_axis=bins, time_axis=time)
    spectra = np.moveaxis(spectra, (1, 2), (bins, time))
    compare(rng, "istft", spectra, **options, boundary=pick(rng, True, False), slack=10)


def test_istft_warns_of_uncovered_samples():
    with pytest.warns(UserWarning, match="NOLA"):
        signal.istft(xp.ones((5, 9)), noverlap=0)


def test_default_windows_need_no_scipy(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.signal", None)
    x = draw(np.random.default_rng(5), 512)
    assert_near(signal.istft(signal.stft(x)[2])[1], x)
    assert [f(x)[-1].shape for f in (signal.welch, signal.spectrogram)] == [(129,), (129, 2)]
    with pytest.raises(ImportError, match="needs SciPy"):
        signal.welch(x, window="hamming")


@pytest.mark.parametrize(
    ("call", "most"),
    [
        (lambda x: signal.convolve(x, x[:9]), 2),
        (lambda x: signal.convolve2d(x.reshape(64, 64), x[:9].reshape(3, 3), "same"), 2),
        (lambda x: signal.fftconvolve(x, x[:99], "same"), 7),
        (lambda x: signal.resample_poly(x, 3, 4), 3),
        (lambda x: signal.welch(x)[1], 7),
    ],
)
def test_launches_and_no_download(call, most):
    x = xp.asarray(draw(np.random.default_rng(6), 4096))
    launches, downloaded = cost(lambda: call(x))
    assert launches <= most and downloaded == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda x: signal.convolve(x, x[0]),
        lambda x: signal.convolve(x, x.T, "valid"),
        lambda x: signal.convolve(x, x[:0]),
        lambda x: signal.convolve(x, x, "middle"),
        lambda x: signal.fftconvolve(x, x.T, axes=0),
        lambda x: signal.fftconvolve(x, x, axes=()),
        lambda x: signal.convolve2d(x[0], x[0]),
        lambda x: signal.convolve2d(x, x, fillvalue=1j),
        lambda x: signal.upfirdn(x, x),
        lambda x: signal.upfirdn(x[0], x, 0),
        lambda x: signal.upfirdn(x[0], x, 2**62),
        lambda x: signal.resample_poly(x, 1.5, 2),
        lambda x: signal.resample(x, 4, window=np.ones(7)),
        lambda x: signal.hilbert(x * 1j),
        lambda x: signal.detrend(x, bp=4),
        lambda x: signal.welch(x, nperseg=2, noverlap=2),
        lambda x: signal.welch(x, window=np.ones(4)),
        lambda x: signal.stft(x, nperseg=3, nfft=2),
        lambda x: signal.istft(x[0]),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ValueError):
        call(xp.ones((2, 3)))


def test_a_missing_name_is_named():
    with pytest.raises(AttributeError, match=r"scipy\.signal\.butter"):
        _ = signal.butter
