"""Recursive filters against SciPy's, and against the same loop in extended precision."""

import numpy as np
import pytest
from signal_checks import DTYPES, assert_near, comparer, cost, draw, pick

import gpuarray as xp
from gpuarray.scipy import signal

theirs = pytest.importorskip("scipy.signal")
compare = comparer(signal, theirs)


def stable(rng, order, dtype):
    """A denominator whose first coefficient outweighs the others."""
    a = draw(rng, order + 1, dtype)
    a[0] = 1.1 * abs(a[1:]).sum() + 0.5
    return a


@pytest.mark.parametrize("seed", range(40))
def test_lfilter(seed):
    rng = np.random.default_rng(seed)
    kind = pick(rng, "f8", "f8", "f4", "c16", "c8")
    b, a = draw(rng, rng.integers(1, 7), kind), stable(rng, rng.integers(6), kind)
    shape, axis = list(pick(rng, (1,), (2, 1), (2, 1, 3))), pick(rng, 0, -1)
    shape[axis] = pick(rng, 1, 2, 5, 63, 64, 65, 256, 257, 700, 2200)
    x = draw(rng, shape, pick(rng, *DTYPES))
    compare(rng, "lfilter", b, a, x, axis)
    shape = pick(rng, shape, [1] * len(shape))
    shape[axis] = max(len(a), len(b)) - 1
    compare(rng, "lfilter", b, a, x, axis, draw(rng, shape, pick(rng, "f4", kind)))


@pytest.mark.parametrize("seed", range(16))
def test_sosfilt(seed):
    rng = np.random.default_rng(seed)
    sos = theirs.butter(pick(rng, 1, 2, 5, 8, 11), 0.3, pick(rng, "low", "high"), output="sos")
    sos = pick(rng, sos, sos.astype("f4"), sos * np.exp(1j * np.array([0, 1, 2, 0, 1, 2])))
    shape, axis = [2, 3, 2], pick(rng, 0, 1, -1)
    shape[axis] = pick(rng, 1, 3, 64, 130, 400)
    x = draw(rng, shape, pick(rng, *DTYPES))
    compare(rng, "sosfilt", sos, x, axis)
    shape[axis] = 2
    compare(rng, "sosfilt", sos, x, axis, draw(rng, (len(sos), *shape), sos.dtype), slack=10)


def echo(*lags):
    a = np.zeros(max(lags) + 1)
    a[[0, *lags]] = 1, *[-0.9 / len(lags)] * len(lags)
    return a


@pytest.mark.parametrize("length", [30, 900])
@pytest.mark.parametrize(
    ("taps", "a"),
    [(100, [2.0]), (100, [1, -0.5]), (3, echo(70, 140)), (1, echo(2000)), (2, echo(65, 66))],
)
def test_long_filters(taps, a, length):
    rng = np.random.default_rng(taps)
    b, x = draw(rng, taps), draw(rng, (2, length))
    compare(rng, "lfilter", b, np.array(a), x, -1, draw(rng, (2, max(taps, len(a)) - 1)))


HIGH_PASS = theirs.butter(6, 0.01, "high")
HARD = {
    "narrow low-pass": theirs.butter(8, 0.02),
    "narrow high-pass": theirs.butter(6, 0.005, "high"),
    "narrow band": theirs.butter(5, [0.2, 0.22], "band"),
    "order 20": theirs.cheby1(20, 1, 0.5),
    "elliptic": theirs.ellip(10, 0.1, 80, 0.1),
    "long numerator": (np.convolve(HIGH_PASS[0], theirs.firwin(70, 0.5)), HIGH_PASS[1]),
    "near the circle": ([1e-3], [1, -2 * 0.999999 * np.cos(0.001), 0.999999**2]),
    "triple integrator": ([1.0], [1, -3, 3, -1]),
    "unstable": ([1, 0.5], [1, -2.02 * np.cos(0.1), 1.01**2]),
}


@pytest.fixture(params=[1, 1 + 0j], ids=["real", "complex"])
def unit(request):
    """On the CPU a real signal takes a plain loop, and a complex one the scan that GPUs use."""
    return request.param


def assert_as_accurate(name, terms, x):
    if np.finfo(np.longdouble).eps > 1e-18 and x.real.dtype == "f8":
        pytest.skip("the reference needs extended precision")
    exact = getattr(theirs, name)(*(it * np.longdouble(1) for it in (*terms, x)))
    loop = abs(getattr(theirs, name)(*terms, x) - exact).max()
    ours = abs(getattr(signal, name)(*terms, xp.asarray(x)).get() - exact).max()
    print(f"ours {ours / abs(exact).max():.1e}, the loop's {loop / abs(exact).max():.1e}")
    assert ours <= 8 * loop + 8 * np.finfo(x.dtype).eps * abs(exact).max()


@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("offset", [0, 100])
def test_hard_filters_are_as_accurate_as_a_loop(name, offset, unit):
    x = draw(np.random.default_rng(1), 6000) * unit + offset
    assert_as_accurate("lfilter", [np.asarray(it, float) for it in HARD[name]], x)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("design", [(8, 0.002), (24, 0.1), (6, 0.003, "high")])
def test_hard_sections_are_as_accurate_as_a_loop(design, dtype, unit):
    sos = theirs.butter(*design, output="sos").astype(dtype)
    assert_as_accurate("sosfilt", [sos], draw(np.random.default_rng(2), 6000, dtype) + unit)


def test_streaming_a_hard_filter_loses_no_more(unit):
    (b, a), x = HARD["narrow low-pass"], draw(np.random.default_rng(3), 3000) * unit
    state, pieces = xp.zeros(8), []
    for piece in xp.split(xp.asarray(x), 12):
        y, state = signal.lfilter(b, a, piece, zi=state)
        pieces.append(y)
    np.testing.assert_allclose(xp.concatenate(pieces).get(), theirs.lfilter(b, a, x), atol=1e-5)


@pytest.mark.parametrize(("dtype", "tiny"), [("f8", 1e-300), ("f4", 1e-36)])
@pytest.mark.parametrize("pole", [1.3, 2, 1e6])
def test_an_unstable_filter_overflows_only_where_a_loop_does(dtype, tiny, pole, unit):
    x, b, a = np.zeros(9000, dtype), np.ones(1, dtype), np.array([1, -pole], dtype)
    x[4095] = tiny
    x = x * unit
    y, want = signal.lfilter(b, a, xp.asarray(x)).get(), theirs.lfilter(b, a, x)
    finite = np.isfinite(want)
    np.testing.assert_array_equal(np.isfinite(y), finite)
    np.testing.assert_allclose(y[finite], want[finite], rtol=200 * np.finfo(dtype).eps)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("place", [0, 63, 64, 300, 999])
def test_a_nan_spoils_only_what_follows(place, bad, unit):
    (b, a), x = theirs.butter(3, 0.4), draw(np.random.default_rng(4), (3, 1000)) * unit
    x[1, place] = bad
    if np.isnan(bad):
        compare(np.random.default_rng(place), "lfilter", b, a, x, -1, np.ones((3, 3)))
    y, want = signal.lfilter(b, a, xp.asarray(x)).get(), theirs.lfilter(b, a, x)
    np.testing.assert_array_equal(np.isfinite(y), np.isfinite(want))
    np.testing.assert_allclose(y.real[:, : place + 1], want.real[:, : place + 1], atol=1e-13)
    compare(np.random.default_rng(place), "lfilter", b, np.ones(1), x)


@pytest.mark.parametrize("seed", range(12))
def test_both_ways(seed):
    rng = np.random.default_rng(seed)
    design, axis = (rng.integers(1, 6), 0.3), pick(rng, 0, 1)
    x = draw(rng, (90, 2), pick(rng, "f8", "f4", "c16", "i8")).swapaxes(0, axis)
    pad = pick(rng, "odd", "even", "constant", None), pick(rng, None, 0, 40)
    compare(rng, "filtfilt", *theirs.butter(*design), x, axis, *pad)
    compare(rng, "sosfiltfilt", theirs.butter(*design, output="sos"), x, axis, *pad)
    options = dict(method="gust", irlen=pick(rng, None, 30), slack=100)
    compare(rng, "filtfilt", *theirs.butter(*design), x, axis, **options)


def test_steady_states():
    rng = np.random.default_rng(5)
    for dtype in "f8", "f4", "c16":
        compare(rng, "lfilter_zi", draw(rng, 3, dtype), stable(rng, 4, dtype))
        compare(rng, "sosfilt_zi", theirs.ellip(5, 1, 40, 0.3, output="sos").astype(dtype))
    sections = xp.asarray([[0.25, 0.25, 0, 1, -0.5, 0], [1, 2, 0, 1, 0, 0]])
    y, _ = signal.sosfilt(sections, xp.ones(50), zi=signal.sosfilt_zi(sections))
    assert_near(y, np.full(50, 3.0))
    with pytest.raises(np.linalg.LinAlgError, match="pole at 1"):
        signal.lfilter_zi([1.0], [1.0, -1.0])


def test_empty_signals_keep_their_state():
    y, state = signal.lfilter([1.0], [1, 0.5], xp.zeros((2, 0)), zi=[[3.0], [4.0]])
    assert (y.shape, state.tolist()) == ((2, 0), [[3], [4]])
    assert signal.sosfilt([1, 0, 0, 1, 0.5, 0], xp.zeros((0, 5))).shape == (0, 5)


def test_a_long_line_takes_few_launches_and_no_download():
    x = xp.asarray(draw(np.random.default_rng(6), 50_000))
    launches, downloaded = cost(lambda: signal.lfilter([0.1, 0.2, 0.1], [1, -0.9, 0.3], x))
    assert launches <= 18 and downloaded == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: signal.lfilter([1], [0, 1], x), "start with 0"),
        (lambda x: signal.lfilter([], [1], x), "non-empty"),
        (lambda x: signal.lfilter([1], [1, 2], x, zi=[1, 2]), r"shape \[1\]"),
        (lambda x: signal.lfilter([1], [1, 2], x[0]), "one axis"),
        (lambda x: signal.lfilter([1], echo(2000, 2001), x), "limit of 1024"),
        (lambda x: signal.sosfilt([[1, 0, 0, 2, 0, 0]], x), "all ones"),
        (lambda x: signal.sosfilt([[1, 0, 0, 1, 0, 0]], x, zi=[0, 0]), "zi shape"),
        (lambda x: signal.filtfilt([1, 1], [1, 0.5], x), "padlen, which is 6"),
        (lambda x: signal.filtfilt([1], [1], x, padtype="zeros"), "padtype"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(xp.ones(5))
