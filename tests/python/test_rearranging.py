"""Padding, strided views and shared memory beside NumPy's, over more cases than a spelling has."""

import itertools

import numpy as np
import pytest
from sweep import assert_same

import gpuarray as xp
from gpuarray.lib.stride_tricks import as_strided, sliding_window_view

PADDINGS = [
    ("linear_ramp", {}),
    ("linear_ramp", {"end_values": ((3, 0), (1, 100))}),
    ("maximum", {}),
    ("minimum", {"stat_length": (1, 2)}),
    ("mean", {}),
    ("mean", {"stat_length": 2}),
    ("median", {"stat_length": ((2,), (9,))}),
    ("reflect", {"reflect_type": "odd"}),
    ("symmetric", {"reflect_type": "odd"}),
    ("constant", {"constant_values": ((1, 0), (3, 4))}),
]
# Each dtype has kernels of its own, which a GPU must compile.
DTYPES = ["?", "u1", "i4", "f2", "f4", "c8"] if str(xp.default_device()) == "cpu" else ["i4", "f4"]


def counted(key, work):
    device = xp.default_device()
    before = device.stats()[key]
    xp.eval(work())
    return device.stats()[key] - before


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("mode", "options"), PADDINGS, ids=str)
def test_pad_matches_numpy(mode, options, dtype):
    rng = np.random.default_rng(0)
    for shape, widths in [((3, 4), ((2, 1), (0, 3))), ((2, 3), (9, 7)), ((1, 2), 2)]:
        host = rng.integers(0, 2 if dtype == "?" else 40, shape).astype(dtype)
        got = xp.pad(xp.asarray(host), widths, mode, **options)
        assert_same(got, np.pad(host, widths, mode, **options), f"{shape}", ulps=2)


@pytest.mark.parametrize(("mode", "options"), PADDINGS[:1] + PADDINGS[5:6] + PADDINGS[7:], ids=str)
def test_a_thin_border_costs_one_pass(mode, options):
    a = xp.asarray(np.ones((300, 300), "f4"))
    assert counted("bytes_moved", lambda: xp.pad(a, 2, mode, **options)) < 2.5 * a.nbytes


def test_reducing_windows_is_one_kernel():
    a = xp.asarray(np.arange(5000, dtype="f4"))
    assert counted("launches", lambda: sliding_window_view(a * 2, 20).max(-1)) == 1


def test_windows_are_operands_like_any_other():
    host = np.random.default_rng(0).integers(-9, 9, 12).astype("f4")
    want, got = np.lib.stride_tricks.sliding_window_view(host, 4), sliding_window_view(host, 4)
    for use in [lambda w: w @ w.T, np.sort, np.fft.rfft, lambda w: w.cumsum(0), lambda w: w[w > 0]]:
        assert_same(use(got), use(want), str(use))


@pytest.mark.parametrize(
    ("shape", "strides"),
    [((5,), (4,)), ((4,), (-4,)), ((2,), (6,)), ((2, 2), (2**62, 4)), ((-1,), (4,))],
)
def test_as_strided_refuses_what_leaves_the_memory(shape, strides):
    with pytest.raises(ValueError, match="as_strided"):
        as_strided(xp.zeros(6, "f4")[2:], shape, strides)


def test_views_that_repeat_elements_are_read_only():
    a = xp.zeros(6, "f4")
    assert not as_strided(a, (3, 3), (4, 4)).flags.writeable
    assert not sliding_window_view(a, 2, writeable=True).flags.writeable
    assert not as_strided(xp.broadcast_to(a, (1, 6))).flags.writeable


def test_as_strided_refuses_the_strides_of_a_host_array_with_gaps():
    host = np.zeros(8, "f4")[::2]
    with pytest.raises(ValueError, match="gaps"):
        as_strided(host, (2,), host.strides)


def test_sharing_is_numpys_for_slices_of_all_kinds():
    slices = [np.s_[:], np.s_[1::2], np.s_[::-3], np.s_[2:5], np.s_[6::-5]]
    keys = list(itertools.product(slices, slices))
    host, ours = np.zeros((7, 9), "f4"), xp.zeros((7, 9), "f4")
    for first, second in itertools.product(keys, keys):
        want, got = ((a[first], a.view("u2")[second]) for a in (host, ours))
        assert xp.shares_memory(*got) == np.shares_memory(*want), (first, second)
        assert xp.may_share_memory(*got) == np.may_share_memory(*want), (first, second)


def test_a_long_search_for_shared_memory_is_exact_or_gives_up():
    a = xp.zeros((600, 600), "u1")
    first, second = a[::2, :300], a[::3, 300:]
    assert not xp.shares_memory(first, second)
    assert xp.may_share_memory(first, second, max_work=10)
    with pytest.raises(np.exceptions.TooHardError):
        xp.shares_memory(first, second, max_work=10)


def test_like_gives_the_device():
    model = xp.zeros(1, device="cpu")
    made = [xp.zeros(2, like=model), xp.asarray([1], like=model), xp.arange(2, like=model)]
    assert {a.device for a in made} == {model.device}


def test_nditer_refuses_a_write_that_would_be_lost():
    with pytest.raises(TypeError, match="only write"):
        xp.nditer(np.zeros(2), op_flags=["readwrite"])
    with pytest.raises(NotImplementedError, match="cast"):
        xp.nditer(xp.zeros(2, "f2"), ["buffered"], ["readwrite"], "f4", casting="same_kind")


def test_row_stack_is_deprecated():
    with pytest.warns(DeprecationWarning, match="vstack"):
        assert xp.row_stack([[1], [2]]).tolist() == [[1], [2]]
