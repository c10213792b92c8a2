"""Behaviour that array code on accelerators easily gets wrong.

pytest test_faults.py                      test gpuarray
ARRAY_MODULE=numpy pytest test_faults.py   check the expected values themselves
BIG=1 pytest test_faults.py                include arrays of over 2**31 elements (under 6 GiB)
"""

import importlib
import os

import numpy as np
import pytest

xp = importlib.import_module(os.environ.get("ARRAY_MODULE", "gpuarray"))

nan, inf = float("nan"), float("inf")
big = pytest.mark.skipif(os.environ.get("BIG") != "1", reason="set BIG=1 to run")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def host(a):
    return a.get() if hasattr(a, "get") else np.asarray(a)


def dev(values, dtype=None):
    """A new xp array that shares nothing with `values`."""
    return xp.asarray(np.array(values, dtype=dtype))


def ints(seed, shape, dtype, low=-9, high=10):
    """Small whole numbers on the host, so that float results are exact too."""
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def same(got, want, dtype=None):
    """Equal shape, dtype and values; NaN equals NaN."""
    np.testing.assert_array_equal(host(got), np.asarray(want, dtype=dtype), strict=True)


def close(got, want, rtol):
    """Equal shape; real and imaginary parts each within rtol."""
    got, want = host(got), np.asarray(want)
    assert got.shape == want.shape
    np.testing.assert_allclose(got.real, want.real, rtol=rtol)
    np.testing.assert_allclose(got.imag, want.imag, rtol=rtol)


def close_in_norm(got, want, dtype, tol):
    got = host(got)
    assert (got.shape, got.dtype) == (want.shape, dtype)
    assert np.linalg.norm(got - want) <= tol * np.linalg.norm(want)


def top_k(a, k):
    """Largest first, NaN largest of all, lower index first among ties (1-d input)."""
    if xp.__name__ not in ("numpy", "cupy"):
        return xp.top_k(a, k)
    h = host(a)
    i = (h.size - 1 - np.argsort(h[::-1], kind="stable"))[::-1][:k]
    return h[i], i


# ---- overlapping source and destination


def test_subtracting_own_transpose_in_place():
    h = ints(1, (513, 513), np.int32)
    a = dev(h)
    a -= a.T
    same(a, h - h.T)


def test_shifted_write_reads_the_old_values():
    h = ints(2, 300_007, np.float32)
    a, b = dev(h), dev(h)
    a[3:] = a[:-3]
    xp.add(b[:-1], b[1:], out=b[1:])
    same(a, np.concatenate([h[:3], h[:-3]]))
    same(b, np.concatenate([h[:1], h[:-1] + h[1:]]))


# ---- deferred and fused expressions


def test_expression_ignores_later_writes_through_a_view():
    a = dev([[1, 2, 3], [4, 5, 6]], np.int32)
    column = a.T[1]
    before = a * 10 + 1
    column[...] = 0
    between = a - 1
    a += 100
    same(a, [[101, 100, 103], [104, 100, 106]], np.int32)
    same(between, [[0, -1, 2], [3, -1, 5]], np.int32)
    same(before, [[11, 21, 31], [41, 51, 61]], np.int32)


def test_lookalike_expressions_keep_their_own_operands_and_constants():
    x, y = dev([2, 3], np.float32), dev([7, 11], np.float32)
    same((x - y) * x, [-10, -24], np.float32)
    same((x - y) * y, [-35, -88], np.float32)
    same((x - x) * y, [0, 0], np.float32)
    same(1 / (x * 0.0), [inf, inf], np.float32)
    same(1 / (x * -0.0), [-inf, -inf], np.float32)


def test_expression_with_hundreds_of_distinct_inputs():
    h = ints(3, (700, 6, 5), np.int32)
    total = xp.zeros((5, 6), dtype=xp.int32)
    for term in [dev(m) for m in h]:
        total = total + term.T
    same(total, h.sum(axis=0).T, np.int32)


def test_float16_intermediates_are_rounded():
    half = dev([2048, 60000], np.float16)
    x = dev([1.0001, 2051.0, 1e5], np.float32)
    same(x.astype(half.dtype).astype(xp.float32) + 0, [1, 2052, inf], np.float32)
    same((half + 1) - half, [0, 0], np.float16)
    same((half * 2) / 2, [2048, inf], np.float16)


# ---- negative strides and non-contiguous inputs


def test_reversed_views_in_expressions_and_reductions():
    h = ints(4, (19, 7), np.float32)
    a = dev(h)
    same(a[::-1] * 3 + a[:, ::-1], h[::-1] * 3 + h[:, ::-1])
    same(a[::-1][::-1][::-2][::-1], h[::-2][::-1])
    same(a[15:2:-3, ::-2].sum(axis=0), h[15:2:-3, ::-2].sum(axis=0))
    same(xp.argmax(a[::-1], axis=0), np.argmax(h[::-1], axis=0))


def test_operands_with_different_memory_orders():
    h, g = ints(5, (6, 9), np.int16), ints(6, (6, 9), np.int16)
    by_column = xp.asarray(np.asfortranarray(g))
    same(dev(h) - by_column, h - g)
    same(xp.asarray(h[::-1, ::2]), h[::-1, ::2])
    same(by_column.reshape(-1), g.reshape(-1))
    same(xp.ascontiguousarray(dev(h).T[2:]), h.T[2:])


# ---- size-0 and 0-d arrays


def test_reductions_of_empty_arrays():
    a = xp.zeros((0, 3), dtype=xp.float32)
    same(xp.sum(a + 1, axis=0), [0, 0, 0], np.float32)
    same(xp.prod(a), 1, np.float32)
    same(xp.all(a > 0), True)
    same(xp.max(a, axis=1), np.zeros(0, np.float32))
    with pytest.raises(ValueError):
        host(xp.max(a, axis=0))


def test_zero_dimensional_view_keeps_its_offset():
    source = dev([10, 20, 30], np.int32)
    last = source[2, ...]
    a = xp.zeros((2, 2), dtype=xp.int32)
    a[1] = last
    last += 1
    same(a, [[0, 0], [30, 30]], np.int32)
    same(source, [10, 20, 31], np.int32)
    same(last * 2, 62, np.int32)


# ---- integer division, modulo, shifts, power


def test_integer_division_floors_and_zero_divisor_gives_zero():
    a, b = dev([-11, 11, -11, -12, 5, -5], np.int32), dev([4, -4, -4, 4, 0, 0], np.int32)
    for q, r in [(a // b, a % b), xp.divmod(a, b)]:
        same(q, [-3, -3, 2, -3, 0, 0], np.int32)
        same(r, [1, -1, -3, 0, 0, 0], np.int32)


def test_integer_power_is_exact_and_wide_shifts_drain():
    same(dev([3, -7, 0], np.int64) ** dev([39, 21, 0], np.int64), [3**39, -(7**21), 1], np.int64)
    count = dev([31, 32, 33, 64], np.int32)
    same(dev([1] * 4, np.int32) << count, [-(2**31), 0, 0, 0], np.int32)
    same(dev([-99, -99, 99, 99], np.int32) >> count, [-1, -1, 0, 0], np.int32)


# ---- casts from floating point


def test_float_to_integer_truncates_up_to_the_edge_of_the_range():
    x = dev([-2.9, -0.9, 0.99999994, 2147483520.0, -(2.0**31)], np.float32)
    same(x.astype(xp.int32), [-2, 0, 0, 2147483520, -(2**31)], np.int32)
    same(dev([3e9, 4294967040.0], np.float32).astype(xp.uint32), [3 * 10**9, 4294967040], np.uint32)
    same(dev([0.25, -0.0, nan, 256], np.float32).astype(xp.bool), [True, False, True, True])


# ---- NaN, infinities and negative zero


@pytest.mark.parametrize("n", [9, 100_003])
def test_extrema_find_the_first_nan(n):
    h = ints(7, n, np.float32)
    h[0], h[n // 2], h[-1] = inf, nan, nan
    a = dev(h)
    for value, index in [(xp.max(a), xp.argmax(a)), (xp.min(a), xp.argmin(a))]:
        same(value, nan, np.float32)
        same(index, n // 2, np.int64)
    same(xp.nanmax(a), inf, np.float32)


def test_maximum_minimum_and_clip_pass_nan_on():
    a, b = dev([nan, 1, -inf, 8], np.float32), dev([0, nan, 2, inf], np.float32)
    same(xp.maximum(a, b), [nan, nan, 2, inf], np.float32)
    same(xp.minimum(a, b), [nan, nan, -inf, 8], np.float32)
    same(xp.clip(a, -3.0, 3.0), [nan, 1, -3, 3], np.float32)


@pytest.mark.parametrize("repeats", [1, 900])
def test_nan_of_either_sign_sorts_as_largest(repeats):
    h = np.tile(np.array([2, np.copysign(nan, -1), -inf, inf, nan, -5], np.float32), repeats)
    same(xp.sort(dev(h)), np.repeat([-inf, -5, 2, inf, nan, nan], repeats), np.float32)
    values, indices = top_k(dev(h), 3)
    same(indices, [1, 4, 3 if repeats == 1 else 7], np.int64)
    same(values, h[host(indices)])


# ---- accumulation accuracy


def test_long_sums_do_not_stall_or_overflow():
    same(dev(np.ones(6000), np.float16).sum(), 6000, np.float16)
    same(xp.mean(dev(np.full(5000, 96), np.float16)), 96, np.float16)
    close(xp.ones(20_000_000, dtype=xp.float32).sum(), 2e7, rtol=1e-6)


def test_variance_with_a_large_mean():
    h = (20_000 + np.random.default_rng(8).standard_normal(50_000)).astype(np.float32)
    close(xp.var(dev(h)), h.astype(np.float64).var(), rtol=2e-3)


# ---- type promotion


def test_python_scalars_take_the_array_dtype():
    same(dev([100, 250], np.uint8) + 10, [110, 4], np.uint8)
    same(dev([0.1, 0.2], np.float32) == 0.1, [True, False])
    same(dev([1, 6], np.int16) / 4, [0.25, 1.5], xp.zeros(()).dtype)
    same(dev([1, 2], np.float32) * 2j, [2j, 4j], np.complex64)
    with pytest.raises(OverflowError):
        host(dev([1], np.int8) + 200)


def test_signed_with_unsigned_operands():
    same(dev([5, -5], np.int64) - dev([3, 4 * 10**9], np.uint32), [2, -4_000_000_005], np.int64)
    same(dev([0, 2**32 - 1], np.uint32) > -1, [True, True])
    same(dev([-1, 1], np.int32) < dev([1, 1], np.uint32), [True, False])


# ---- advanced indexing


def test_separated_index_arrays_move_to_the_front():
    h = np.arange(360, dtype=np.int32).reshape(3, 4, 5, 6)
    a, i, j = dev(h), [3, -4], [-1, 2]
    same(a[:, dev(i), dev(j)], h[:, i, j])
    same(a[:, dev(i), :, dev(j)], h[:, i, :, j])
    same(a[:, dev(i), None, dev(j)], h[:, i, None, j])
    same(a[1, :, dev(j)], h[1, :, j])


def test_boolean_mask_with_other_indices_and_on_a_transposed_view():
    h = ints(9, (5, 7, 3), np.int32)
    a = dev(h)
    same(a[:, :, 1].T[a[:, :, 0].T > 0], h[:, :, 1].T[h[:, :, 0].T > 0])
    same(a[a > 99], [], np.int32)
    a[a[:, :, 2] < 0, 1] = 50
    h[h[:, :, 2] < 0, 1] = 50
    same(a, h)


def test_duplicate_indices_last_write_wins_and_add_at_counts_all():
    n = 140_000
    i = dev(np.arange(n) % 7)
    a, counts = xp.zeros(7, dtype=xp.int32), xp.zeros(7, dtype=xp.int32)
    a[i] = xp.arange(n, dtype=xp.int32)
    xp.add.at(counts, i, 1)
    same(a, np.arange(n - 7, n), np.int32)
    same(counts, [20_000] * 7, np.int32)


def test_narrow_index_dtypes_on_a_long_axis():
    a = xp.arange(1024, dtype=xp.int32)
    same(a[dev([0, 131, 255], np.uint8)], [0, 131, 255], np.int32)
    same(xp.take(a, dev([-128, -1, 127], np.int8)), [896, 1023, 127], np.int32)
    same(a.reshape(128, 8)[dev([100], np.int8), dev([7], np.int8)], [807], np.int32)


@pytest.mark.parametrize("bad", [4, -5, 2**32 + 1])
def test_out_of_range_read_raises_and_the_device_survives(bad):
    a = dev([1, 2, 3, 4], np.int32)
    with pytest.raises(IndexError):
        host(a[dev([0, bad], np.int64)])
    same(a[dev([-4, 3])] + 1, [2, 5], np.int32)


# ---- triangles


def test_triangles_of_odd_layouts_select_rather_than_multiply():
    h = ints(10, (3, 4, 7), np.float32, 1, 9)
    h[:, 3, 0], h[:, 0, 6] = -inf, nan
    a = dev(h)
    for k in (-9, -1, 0, 2, 9):
        same(xp.triu(a[2], k=k), np.triu(h[2], k))
        same(xp.tril(a[1].T, k=k), np.tril(h[1].T, k))
        same(xp.triu(a[::-1, :, ::2], k=k), np.triu(h[::-1, :, ::2], k))


# ---- scans


def test_cumulative_sum_widens_and_carries_across_blocks():
    h = ints(11, 1_050_001, np.uint8, 0, 256)
    same(xp.cumsum(dev(h)), np.cumsum(h, dtype=np.uint64))
    same(xp.cumsum(dev(h)[::-1] > 99), np.cumsum(h[::-1] > 99, dtype=np.int64))
    same(xp.cumsum(dev([[1, 2, 3, 4]], np.float32)[:, 1:], axis=0), [[2, 3, 4]], np.float32)


# ---- stable sorting


@pytest.mark.parametrize("n", [20, 1025, 70_001])
def test_stable_argsort_keeps_ties_and_signed_zeros_in_order(n):
    h = np.array([-1.0, -0.0, 0.0, 1.0], np.float32)[ints(12, n, np.int64, 0, 4)]
    same(xp.argsort(dev(h), stable=True), np.argsort(h, kind="stable"))


# ---- matrix products


def test_matmul_of_broadcast_and_reversed_operands():
    h, g = ints(13, (5, 9), np.float32), ints(14, (4, 9, 14), np.float32)
    same(xp.broadcast_to(dev(h), (4, 5, 9)) @ dev(g), h @ g)
    same(dev(h)[::-1] @ dev(g)[1:, :, ::2], h[::-1] @ g[1:, :, ::2])


def test_matmul_with_empty_inner_axis_and_exact_integers():
    out = xp.full((3, 4), nan, dtype=xp.float32)
    xp.matmul(xp.ones((3, 0), dtype=xp.float32), xp.ones((0, 4), dtype=xp.float32), out=out)
    same(out, np.zeros((3, 4), np.float32))
    same(dev([[2**55 + 1, 1]], np.int64) @ dev([[3], [2]], np.int64), [[3 * 2**55 + 5]], np.int64)


# ---- Fourier transforms


def test_fft_of_odd_lengths_and_transposed_input():
    h = ints(15, (37, 15), np.float64)
    a = dev(h, np.float32)
    close_in_norm(xp.fft.fft(a.astype(xp.complex64).T), np.fft.fft(h.T), np.complex64, 1e-5)
    spectrum = xp.fft.rfft(a[::-1], axis=0)
    close_in_norm(xp.fft.irfft(spectrum, n=37, axis=0), h[::-1], np.float32, 1e-5)
    close_in_norm(spectrum, np.fft.rfft(h[::-1], axis=0), np.complex64, 1e-5)  # left intact


# ---- complex functions


def test_sign_of_zero_picks_the_side_of_the_branch_cut():
    z = dev([complex(-9, 0.0), complex(-9, -0.0)], np.complex64)
    close(xp.sqrt(z), [3j, -3j], rtol=1e-6)
    close(xp.log(z), [complex(np.log(9), np.pi), complex(np.log(9), -np.pi)], rtol=1e-6)


def test_complex_abs_and_division_avoid_needless_overflow():
    z = dev([3e30 + 4e30j, 3e-30 + 4e-30j], np.complex64)
    close(xp.abs(z), [5e30, 5e-30], rtol=1e-5)
    close(z / xp.conj(z), [-0.28 + 0.96j] * 2, rtol=1e-5)


# ---- launch limits


def test_more_than_65535_rows():
    h = ints(16, (70_001, 5), np.float32)
    a = dev(h)
    same(a.sum(axis=1), h.sum(axis=1))
    same(xp.cumsum(a, axis=1), np.cumsum(h, axis=1))
    same(xp.argsort(a, axis=1, stable=True), np.argsort(h, axis=1, kind="stable"))
    same(a[:, None, :] @ a[:, :, None], (h * h).sum(axis=1)[:, None, None])


# ---- more than 2**31 elements


@big
def test_big_update_sum_and_argmax():
    n = 2**31 + 77
    a = xp.zeros(n, dtype=xp.int8)
    a[n - 3] = 5
    a += 1
    same(a[-4:], [1, 6, 1, 1], np.int8)
    same(a.sum(), n + 5, np.int64)
    same(xp.argmax(a), n - 3, np.int64)
    same(a[dev([0, n - 3])], [1, 6], np.int8)


# ---- .npy files


@pytest.mark.parametrize("version", [(1, 0), (2, 0)])
def test_load_fortran_order_and_swapped_bytes(tmp_path, version):
    h, path = ints(17, (3, 5), np.float32), str(tmp_path / "a.npy")
    for stored in (np.asfortranarray(h), h.astype(">f4")):
        with open(path, "wb") as f:
            np.lib.format.write_array(f, stored, version=version)
        same(xp.load(path) + 1, h + 1)


def test_saved_views_scalars_and_empties_are_read_by_numpy(tmp_path):
    h, path = ints(18, (4, 6), np.int16), str(tmp_path / "a.npy")
    for pick in (lambda m: m.T, lambda m: m[::-1, 1], lambda m: m[2, 3, ...], lambda m: m[:0]):
        xp.save(path, pick(dev(h)))
        same(np.load(path), pick(h))


# ---- regrouped arithmetic


def test_a_zero_factor_is_not_lost_to_an_overflow_elsewhere():
    same(xp.prod(xp.arange(300.0)), 0.0, xp.zeros(()).dtype)
    same(xp.nanprod(dev([0.0, nan] + [1e30] * 99)), 0.0)
    same(xp.prod(dev([1e200] * 9), initial=0), 0.0)
    close(xp.prod(dev([1e60] * 9), initial=1e-300), 1e240, 1e-14)
    same(xp.cumprod(dev([0.0] + [1e30] * 5000)), np.zeros(5001))


def test_sampling_from_running_weights_never_picks_a_weight_of_zero():
    weights = np.random.default_rng(1).random(300_000).astype("f4") * ints(2, 300_000, "f4", 0, 2)
    totals = xp.cumsum(dev(weights))
    assert weights[host(xp.searchsorted(totals, totals[totals > 0], "left"))].all()
