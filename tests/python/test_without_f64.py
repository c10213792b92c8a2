"""On a device with no float64, the defaults are float32 and complex64, and nothing else fails.

These run only where the default device is such a one, as under `.ci/driver rusticl25`.
"""

import re

import numpy as np
import pytest
from sweep import CALLS, on_host, run

import gpuarray as xp

pytestmark = pytest.mark.skipif(xp.default_device().info["has_f64"], reason="the device has f64")
NAMES_F64 = re.compile(r"""\bfloat\b|\bcomplex\b|["'](f8|c16|d|float64|complex128)["']""")


def narrowed(dtype):
    return np.dtype({"d": "f4", "D": "c8"}.get(dtype.char, dtype))


@pytest.mark.parametrize("dtype", ["f4", "i4"])
@pytest.mark.parametrize("call", [call for call in CALLS if not NAMES_F64.search(call)])
def test_every_call_gives_numpys_dtype_in_32_bits(call, dtype):
    want = run(call, np, dtype=dtype, parameter=np.float64, narrow=narrowed)
    got = run(call, xp, dtype=dtype, parameter=np.float64, narrow=narrowed)
    assert not isinstance(got.error, xp.UnsupportedError), got.error
    if got.error is None and want.error is None:
        for ours, theirs in zip(got.results, want.results, strict=True):
            if isinstance(ours, xp.Array):
                theirs = on_host(theirs)
                assert (ours.dtype, ours.shape) == (narrowed(theirs.dtype), theirs.shape)


@pytest.mark.parametrize(
    "call",
    [
        "xp.zeros(3) + xp.ones(3) + xp.full(3, 0.5) + xp.eye(3) + xp.tri(3) + xp.identity(3)",
        "xp.asarray([[0.5, 1], [2, np.sqrt(2)]]) + [0.25, 1.5]",
        "xp.asarray([1j, 2.5]) + xp.array(1.5) + xp.full(2, 1j)",
        "xp.array([xp.asarray(0.5), 1, 2.5])",
        "xp.arange(8) / 2 + xp.arange(0.5, 8) + xp.linspace(0, 1, 8) + xp.fft.fftfreq(8)",
        "xp.arange(8, dtype='f4') / np.sqrt(2) * (xp.arange(8) > 0.5)",
        "xp.fromfunction(lambda i, j: i / (j + 1), (2, 3))",
        "xp.cov(xp.asarray(np.float32([[1, 2, 4], [0, 1, 1]])))",
        "xp.interp(xp.asarray([0.5, 7.0]), [0, 1, 2], [1.0, 3.0, 2.0], period=2.5)",
        "xp.bincount(xp.asarray([0, 2, 2]), xp.asarray(np.float32([0.5, 1, 2])))",
    ],
)
def test_values(call):
    got, want = eval(call), eval(call, {"xp": np, "np": np})
    assert got.dtype == narrowed(want.dtype)
    np.testing.assert_allclose(got.get(), want, rtol=1e-5)


def test_draws_and_the_inspection_api():
    rng = xp.random.default_rng(1)
    draws = [rng.normal(), rng.random(2), rng.uniform(0, np.sqrt(2)), rng.gamma([1.0, 2.0])]
    draws += [rng.lognormal(), rng.choice([0.5, 1.5], 2, p=[0.25, 0.75]), xp.random.randn(2)]
    assert {draw.dtype for draw in draws} == {np.dtype("f4")}
    assert abs(float(rng.normal(3, 2, 10_000).mean()) - 3) < 0.1

    info = xp.__array_namespace_info__()
    assert list(info.default_dtypes().values()) == [xp.float32, xp.complex64, xp.int64, xp.int64]
    assert info.default_dtypes(device="cpu")["real floating"] == xp.float64
    assert xp.zeros(3, device="cpu").dtype == xp.asarray([0.5], device="cpu").dtype == xp.float64
    assert xp.result_type(xp.arange(2), 0.5) == xp.float32
    assert xp.result_type(xp.arange(2), xp.float64) == xp.float64


@pytest.mark.parametrize(
    "call",
    [
        "xp.zeros(3, xp.float64)",
        "xp.asarray([0.5], 'c16')",
        "xp.asarray(np.zeros(3))",
        "xp.asarray([np.zeros(3)])",
        "xp.ones(3) + np.zeros(3)",
        "xp.ones(3).astype('f8')",
        "xp.arange(3).mean(dtype='f8')",
        "xp.random.default_rng(1).random(2, 'f8')",
    ],
)
def test_a_named_float64_is_an_error(call):
    with pytest.raises(xp.UnsupportedError, match="has no"):
        eval(call)
