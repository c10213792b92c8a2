"""Special functions beside SciPy's: edge cases, dtypes, ufuncs' manners, fusion and dispatch."""

import contextlib
import itertools
import math
import pickle

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal

import gpuarray as xp
from gpuarray.scipy import special

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
nan, inf = math.nan, math.inf
UFUNCS = [name for name in special.__all__ if isinstance(getattr(special, name), xp.ufunc)]
FLOATS = ["float32", "float64"]
EDGES = [-inf, -3, -2.5, -1, -0.5, -0.0, 0.0, 0.5, 1, 2, 3, 41.5, inf, nan]


def close(got, want, ulps=256):
    want = np.asarray(want)
    assert isinstance(got, xp.ndarray)
    tolerance = min(ulps * np.finfo(want.dtype).eps, 0.01)
    assert_allclose(got.get(), want, rtol=tolerance, atol=np.finfo(want.dtype).tiny, strict=True)


@contextlib.contextmanager
def costing(launches):
    device = xp.default_device()
    before = device.stats()
    yield
    after = device.stats()
    assert after["bytes_downloaded"] == before["bytes_downloaded"]
    assert after["launches"] - before["launches"] == launches


def with_our_differences(name, want, points):
    """SciPy's results, but for the differences that the docs list."""
    x = points[0]
    if name in ("i0", "i1"):
        want = np.where(np.isinf(x), x if name == "i1" else inf, want)
    if name in ("erfinv", "i1", "i1e"):
        want = np.where(x == 0, x, want)
    if name == "beta":
        is_pole = ((points <= 0) & (points % 1 == 0)).any(axis=0) & np.isinf(want)
        want = np.where(is_pole, inf, want)
    if name in ("beta", "betaln"):
        want = np.where(np.isnan(points).any(axis=0), nan, want)
    return want.astype(x.dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", UFUNCS)
def test_poles_zeros_infinities_and_nan_are_scipys(name, dtype):
    ours, theirs = getattr(special, name), getattr(scipy.special, name)
    points = np.array(list(itertools.product(EDGES, repeat=ours.nin)), dtype).T
    want, got = with_our_differences(name, theirs(*points), points), ours(*map(xp.asarray, points))
    close(got, want, 4096)
    if name not in ("beta", "betaln"):
        assert_array_equal(np.signbit(got.get()[want == 0]), np.signbit(want[want == 0]))


@pytest.mark.parametrize("dtype", FLOATS)
def test_extreme_parameters_give_probabilities_that_add_up(dtype):
    info = np.finfo(dtype)
    sizes = [info.smallest_subnormal, info.tiny, 1e-20, 0.3, 1, 17, 1e3, 1e9, 1e20, 1e35, info.max]
    a = xp.asarray(sizes, dtype)
    lower, upper = special.gammainc.outer(a, a).get(), special.gammaincc.outer(a, a).get()
    x = xp.asarray([info.epsneg, 0.25, 0.5, 0.75, 1 - info.epsneg], dtype)
    left = special.betainc(a[:, None, None], a[:, None], x).get()
    right = special.betainc(a[:, None], a[:, None, None], 1 - x).get()
    for p, q in (lower, upper), (left, right):
        assert min(p.min(), q.min()) >= 0 and max(p.max(), q.max()) <= 1
        assert_allclose(p + q, 1, rtol=64 * info.eps)
        assert (np.diff(p, axis=0) <= 64 * info.eps).all()
    assert_allclose(np.diagonal(left[..., 2]), 0.5, rtol=64 * info.eps)
    assert_allclose(lower.diagonal()[-3:], 0.5, rtol=1e-9)
    assert not np.isnan([f.outer(a, a).get() for f in (special.beta, special.betaln)]).any()


def test_values_with_closed_forms():
    assert special.gamma(xp.arange(1, 24)).tolist() == [math.factorial(n) for n in range(23)]
    assert special.gamma(xp.arange(1, 15, dtype="f4")).tolist()[-1] == math.factorial(13)
    assert [f(0).item() for f in (special.erfcx, special.j0, special.i0e)] == [1, 1, 1]
    a = np.array([1e-35, 1e-8, 300])
    close(special.betainc(a, 1.0, 0.5), 0.5**a, 16)
    # The sum of these is rounded.
    close(special.beta(-3.25, np.float32(1e8)), np.float32(math.gamma(-3.25) * 1e26), 8)
    close(special.betainc(1e-18, 3e-18, 0.4), 0.75, 16)
    close(special.gammaincc(1.0, [0.0, 600]), [1, math.exp(-600)], 16)
    close(special.gammainc(1e16, 1e16), 0.5 + 1 / (3 * math.sqrt(math.tau * 1e16)), 4)
    close(special.gammainc(2.0**100, 2.0**100 - 2.0**53), scipy.special.ndtr(-8.0), 4096)


@pytest.mark.parametrize("name", UFUNCS)
def test_dtypes_are_scipys(name):
    ours, theirs = getattr(special, name), getattr(scipy.special, name)
    # Later versions may give float32 for a narrower input. We follow 1.17.
    inputs = "?bHilefd" if scipy.__version__.startswith("1.17.") else "ilfd"
    for dtypes in itertools.product(inputs, repeat=min(ours.nin, 2)):
        hosts = [np.ones(1, dtype) for dtype in (*dtypes, "f")[: ours.nin]]
        assert ours(*map(xp.asarray, hosts)).dtype == theirs(*hosts).dtype
    assert ours(*[1] * ours.nin).dtype == np.float64
    assert ours(*[2.0] * (ours.nin - 1), xp.ones(1, "f")).dtype == np.float32


@pytest.mark.parametrize("name", UFUNCS)
def test_scipys_own_ufunc_fuses_on_the_device(name):
    theirs, host = getattr(scipy.special, name), np.array([0.25, 0.625, 0.75], "f")
    x = xp.asarray(host)
    with costing(launches=1):
        xp.eval(y := 2 * theirs(*[x * x] * theirs.nin))
    close(y, 2 * theirs(*[host * host] * theirs.nin))


def test_what_we_lack_of_scipys_ufuncs_runs_on_the_host():
    z, x = np.array([1 + 2j]), np.array([1.0, 2, 3])
    close(scipy.special.gamma(xp.asarray(z)), scipy.special.gamma(z))
    close(scipy.special.erf(xp.asarray(z)), scipy.special.erf(z))
    close(scipy.special.xlogy(1j, xp.asarray(x)), scipy.special.xlogy(1j, x))
    close(scipy.special.beta.accumulate(xp.asarray(x)), scipy.special.beta.accumulate(x))
    with pytest.raises(TypeError, match=r"implement scipy\.special\.gamma of complex numbers"):
        special.gamma(z)
    with pytest.raises(TypeError, match=r"implement scipy\.special\.beta\.reduce"):
        special.beta.reduce(x)
    with pytest.raises(AttributeError, match=r"implement scipy\.special\.jv"):
        special.jv  # noqa: B018


@pytest.mark.parametrize("call", [
    "s.betainc(a[:, :1], a[0], 0.25)", "s.gammainc(2, a.T)", "s.beta(a.T, a[:, 0])",
    "s.gamma(a[::-1, ::2])", "s.beta(a[:0], a[0])", "s.xlogy([1, 2, 3], a)", "s.gamma(a[1, 1])",
    "s.gamma(a, out=a)", "s.beta(a, 2, a)", "s.j0(a, out=a, where=a > 2)", "s.k0(a[0], out=a)",
    "s.erfcx(a, dtype='f')", "s.beta(a, a, signature='ff->f')", "s.beta.outer(a[0], a)",
    "s.psi(a[a > 2])", "s.y0(a, out=a.astype('f'))", "s.gamma(a.T, order='C')",
])  # fmt: skip
def test_calls_behave_as_ufuncs(call):
    host = np.arange(1.0, 7).reshape(2, 3)
    got = eval(call, {"s": special, "a": xp.asarray(host)})
    want = eval(call, {"s": scipy.special, "a": host})
    close(got, want)
    assert got.flags.f_contiguous == want.flags.f_contiguous


def test_ufuncs_describe_themselves_and_refuse_bad_calls():
    assert (special.betainc.nin, special.beta.types) == (3, ["ff->f", "dd->d"])
    assert pickle.loads(pickle.dumps(special.i0)) is special.i0
    with pytest.raises(ValueError, match=r"beta: shapes .* do not broadcast"):
        special.beta(xp.ones(2), xp.ones(3))
    with pytest.raises(TypeError, match="gamma"):
        special.gamma(xp.ones(2), out=xp.ones(2, int))
    with pytest.raises(TypeError, match="betainc: takes 3"):
        special.betainc(1, 2)


@pytest.mark.parametrize("dtype", ["e", "f", "d", "l", "D"])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
def test_sums_of_exponentials_are_scipys(axis, dtype):
    rng = np.random.default_rng(5)
    x = rng.normal(0, 3, (3, 4, 5)) + (1j * rng.normal(size=5) if dtype == "D" else 0)
    x, b = x.astype(dtype).transpose(2, 0, 1), rng.integers(-1, 3, 4).astype(dtype)
    exact = x.astype(np.result_type(x, float))
    calls = [("softmax", {}), ("log_softmax", {}), ("logsumexp", {})]
    calls += [("logsumexp", {"b": b, "keepdims": True}), ("logsumexp", {"b": 2.0})]
    for name, options in calls:
        got = getattr(special, name)(xp.asarray(x), axis, **options)
        theirs = getattr(scipy.special, name)
        assert got.dtype == theirs(x, axis, **options).dtype
        eps = np.finfo(got.dtype).eps * (1 if dtype == "e" else 64)
        assert_allclose(got.get(), theirs(exact, axis, **options), rtol=eps, atol=eps)
    gots = special.logsumexp(xp.asarray(x), axis, b, return_sign=True)
    wants = scipy.special.logsumexp(x, axis, b, return_sign=True)
    for got, want in zip(gots, wants, strict=True):
        assert_allclose(got.get(), want, rtol=16 * eps, atol=16 * eps, strict=True)


def test_sums_of_exponentials_at_the_edges():
    x = np.array(list(itertools.product([-inf, -40, 0, 1000, inf, nan], repeat=2)))
    for name in "softmax", "log_softmax", "logsumexp":
        close(getattr(special, name)(x, 1), getattr(scipy.special, name)(x, 1))
    # Where the result is infinite, SciPy lets an overflow make it NaN.
    rows = np.where(x == 1000, 700, x)[~np.isinf(x).all(axis=1)]
    for b in [1, 0], [0, 0], [1, -1], [-2, 1]:
        wants = scipy.special.logsumexp(np.where(b, rows, 0), 1, b, return_sign=True)
        for got, want in zip(special.logsumexp(rows, 1, b, return_sign=True), wants, strict=True):
            close(got, want)
    close(special.logsumexp([[1000, 1000], [inf, 1000]], 1, [1, -1]), [-inf, inf])
    close(special.logsumexp([-inf, nan], b=[1, 0]), -inf)
    close(special.logsumexp(np.ones((2, 0)), 1), [-inf, -inf])
    close(special.logsumexp(3, keepdims=True), [3.0])


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp"])
def test_sums_of_exponentials_along_rows_take_one_launch(name):
    x = xp.asarray(np.random.default_rng(1).random((40, 300), "f"))
    with costing(launches=1):
        xp.eval(getattr(special, name)(2 * x, axis=1))
