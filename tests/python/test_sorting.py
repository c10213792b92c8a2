"""Sorts keep the very bits of their elements. The Rust suite has their orders at other sizes."""

import numpy as np
import pytest

import gpuarray

SHAPES = [(40, 7), (30, 50), (3, 1500), (1, 140_000)]


def bits(host):
    return host.view(f"u{host.itemsize}")


def with_ties(shape, dtype, share):
    """A `share` of the elements are zeros of either sign, or NaNs of any sign and payload."""
    rng = np.random.default_rng(shape)
    host = rng.normal(size=shape).astype(dtype)
    ties = np.array([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf], dtype)
    # The NaNs beside the infinities, and those furthest from them.
    nans = np.concatenate([bits(ties[4:]) + 1, ~bits(ties[:2])])
    ties = np.concatenate([ties, nans.view(dtype)])
    return np.where(rng.random(shape) < share, rng.choice(ties, shape), host)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("shape", SHAPES)
def test_zeros_and_nans_keep_their_bits_and_their_order(dtype, shape):
    for share in 0.002, 0.3, 1:
        host = with_ties(shape, dtype, share)
        keys = np.where(np.isnan(host), np.nan, host).astype("float64")
        rising = np.take_along_axis(host, np.argsort(keys, kind="stable"), 1)
        falling = np.take_along_axis(host, np.lexsort([-keys, ~np.isnan(keys)]), 1)
        a = gpuarray.asarray(host)
        assert (bits(gpuarray.sort(a).get()) == bits(rising)).all()
        assert (bits(gpuarray.sort(a, descending=True).get()) == bits(falling)).all()
        columns = gpuarray.asarray(host.T.copy())
        assert (bits(gpuarray.sort(columns, axis=0).get().T) == bits(rising)).all()
        parted = gpuarray.partition(a, shape[1] // 3).get()
        assert (np.sort(bits(parted)) == np.sort(bits(host))).all()
        a.sort()
        assert (bits(a.get()) == bits(rising)).all()


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "uint64"])
@pytest.mark.parametrize("shape", SHAPES)
def test_integers_of_a_narrow_range_are_sorted_at_either_end_of_their_dtype(dtype, shape):
    rng, limits = np.random.default_rng(shape), np.iinfo(dtype)
    for low, high in (limits.min, limits.min + 9), (limits.max - 99, limits.max):
        host = rng.integers(low, high, shape, dtype, endpoint=True)
        # The first elements look narrow, whatever comes after them.
        for last in high, limits.min, limits.max:
            host[:, -1] = last
            a = gpuarray.asarray(host)
            assert (gpuarray.sort(a).get() == np.sort(host)).all()
            assert (gpuarray.sort(a, descending=True).get() == np.sort(host)[:, ::-1]).all()
