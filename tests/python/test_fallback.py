"""Text, dates, records, objects and tables go to NumPy, and their numbers come to the device."""

import types

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuarray
from gpuarray._interop import fallback

xp = types.ModuleType("xp")
vars(xp).update(vars(gpuarray))
fallback.install(vars(xp))

CALLS = """
xp.array(["a", "bc"]) | xp.full((2, 2), " ") | xp.zeros(2, "i4,f8") | xp.array([None, 1])
xp.where(a > 1, "up", "down") | xp.select([a > 2], ["high"], "low") | xp.repeat(names, a)
xp.unique(names, return_inverse=True) | xp.argsort(names) | xp.isin(names, ["b"])
xp.column_stack((names, a)) | xp.array(["1", "2"], float) | xp.array(a, str)
xp.sort(np.array([(2, 1), (1, 2)], "i4,i4"), order="f0") | xp.char.str_len(names) + a
xp.datetime64("2024-01-01") + a | xp.arange("2024-01", "2024-04", dtype="datetime64[M]")
"""


@pytest.mark.parametrize("source", CALLS.strip().replace("\n", " | ").split(" | "))
def test_only_the_numbers_of_a_result_are_on_the_device(source):
    got, want = (
        eval(source, {"xp": m, "np": np, "a": m.array([3, 1, 2]), "names": m.array(list("bab"))})
        for m in (xp, np)
    )
    pairs = zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]
    for ours, theirs in pairs:
        assert isinstance(ours, gpuarray.Array) == (theirs.dtype.kind in "bif")
        assert_array_equal(np.asarray(ours), theirs, strict=True)


def test_a_table_or_a_masked_array_reduces_itself():
    series = pytest.importorskip("pandas").Series([1.25, np.nan, 3], list("abc"))
    assert xp.mean(series) == 2.125
    assert xp.round(series)["c"] == 3
    assert xp.sum(series.to_frame("x"), axis=0)["x"] == 4.25
    assert xp.max(xp.ma.masked_greater(xp.arange(5), 2)) == 2


def test_what_numpy_cannot_rightly_do_instead_still_raises():
    with pytest.raises(TypeError, match="no dtype"):
        xp.array(["a"], device="cpu")
    with pytest.raises(TypeError, match="no dtype"):
        np.empty_like(xp.ones(2), dtype="i4,i4")
    with pytest.raises(ValueError, match="read-only"):
        xp.copyto(xp.ones(1), np.array(["2"]), casting="unsafe")
    with pytest.raises(AttributeError, match="does not implement"):
        _ = xp.matrix
