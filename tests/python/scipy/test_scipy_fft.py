"""`gpuarray.scipy.fft` against SciPy's."""

import numpy as np
import pytest
from signal_checks import DTYPES, assert_near, comparer, cost, draw, pick

import gpuarray as xp
from gpuarray.scipy import fft

theirs = pytest.importorskip("scipy.fft")
compare = comparer(fft, theirs)
NORMS = None, "backward", "ortho", "forward"


@pytest.mark.parametrize("name", ["dct", "idct", "dst", "idst"])
@pytest.mark.parametrize("type", [1, 2, 3, 4])
def test_cosines_and_sines(name, type):
    rng = np.random.default_rng([type, *name.encode()])
    for length in 1, 2, 3, 4, 7, 10, 17:
        if length == 1 and type == 1 and "c" in name:
            continue
        x = draw(rng, (length, 3), pick(rng, *DTYPES, "f2"))
        # SciPy ignores this option for complex numbers.
        weighs = None if x.dtype.kind == "c" else pick(rng, None, True, False)
        options = dict(norm=pick(rng, *NORMS), orthogonalize=weighs)
        compare(rng, name, x, type, None, 0, **options)
        compare(rng, name, x, type, pick(rng, 2, 5), **options)
    x = draw(rng, (3, 4, 5))
    for s, axes in (None, None), ((6, -1), None), ((2, 7), (2, 0)), (None, 1), (None, ()):
        compare(rng, f"{name}n", x, type, s, axes, pick(rng, *NORMS))
    compare(rng, name, np.zeros((0, 4)), type)


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_fourier(name):
    rng = np.random.default_rng(list(name.encode()))
    for dtype in "f8", "f4", "f2", "i2", "?", *([] if name in ("rfft", "ihfft") else ["c8", "c16"]):
        x, norm = draw(rng, (3, 4, 6), dtype), pick(rng, *NORMS)
        compare(rng, name, x, pick(rng, None, 3, 9), pick(rng, 0, -1), norm)
        compare(rng, f"{name}2", x, pick(rng, None, (5, 3), (-1, -1)), norm=norm)
        compare(rng, f"{name}n", x, None, pick(rng, None, (2, 0), 1), norm)


def test_fast_lengths():
    for target in *range(300), 10**6 + 1, 2**40 + 1, 10**15 + 7:
        for real in False, True:
            assert fft.next_fast_len(target, real) == theirs.next_fast_len(target, real)


def test_a_long_transform_is_accurate_and_stays_on_the_device():
    host = draw(np.random.default_rng(0), 5001, "f4")
    x = xp.asarray(host)
    for type in 1, 2, 3, 4:
        assert_near(fft.dct(x, type), theirs.dct(host, type), slack=0.2)
    launches, downloaded = cost(lambda: fft.dct(x[:4096]))
    assert launches <= 5 and downloaded == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda x: fft.dct(x, 5),
        lambda x: fft.dct(x, 1, 1),
        lambda x: fft.dct(x, n=-1),
        lambda x: fft.dst(x, norm="unit"),
        lambda x: fft.dctn(x, axes=(0, -2)),
        lambda x: fft.fftn(x, s=(2, 2, 2)),
        lambda x: fft.fftn(x, axes=(0, 0)),
        lambda x: fft.rfftn(x, axes=()),
        lambda x: fft.next_fast_len(-1),
        lambda x: fft.next_fast_len(2**62),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ValueError):
        call(xp.ones((2, 3)))


def test_a_missing_name_is_named():
    with pytest.raises(AttributeError, match=r"scipy\.fft\.fht"):
        _ = fft.fht
