"""Everyday calls of other libraries give the same for our arrays as for NumPy's."""

import ast
import importlib
import io
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gpuarray

DRAW = np.random.default_rng(0)
INPUTS = {
    "x": DRAW.normal(size=40),
    "y": DRAW.normal(size=40),
    "m": DRAW.normal(size=(8, 5)),
    "v": np.array([2.5, -1.5, 0.5, 4, -3.25]),
    "i": np.array([3, 1, 0, 1, 2]),
}
MODULES = {
    "da": "dask.array", "einops": "einops", "figure": "matplotlib.figure", "pd": "pandas",
    "xr": "xarray", **{name: f"scipy.{name}" for name in ("ndimage", "signal", "special", "stats")},
    "optimize": "scipy.optimize", "colors": "matplotlib.colors", "Image": "PIL.Image",
    **{name: name for name in ("bisect", "pickle", "sqlite3", "statistics")},
}  # fmt: skip
# What a call may name besides.
MADE = {
    "d": "xr.DataArray(m, {'t': np.arange(8), 's': np.arange(5) * 2.0})",
    "frame": "pd.DataFrame(np.array(m))",
    "chunked": "da.from_array(x, 10)",
    "axes": "figure.Figure().subplots()",
}
ON_THE_DEVICE = """
d.median("t") | d.quantile([0.3, 0.6], "t") | d.rolling(t=3).mean()
d.rolling(t=3, center=True, min_periods=1).max()
d.where(d > 0).fillna(0).cumsum("t") | d.coarsen(t=2).mean() | d.groupby(d.t % 2).std()
d.weighted(abs(d)).mean("t")
da.percentile(chunked, [30, 50]) | da.percentile(chunked, [30], "nearest")
da.nanmedian(chunked, 0)
da.lib.stride_tricks.sliding_window_view(chunked, 3).mean(1)
np.lib.stride_tricks.sliding_window_view(x, 3)
einops.rearrange(m, "(a c) b -> b c a", c=2) | einops.rearrange([m, m], "n a b -> (n b) a")
einops.repeat(m, "a b -> a c b", c=2)
einops.reduce(m, "(a c) b -> a b", "mean", c=2) | einops.einsum(m, m, "a b, c b -> a c")
einops.pack([m, m], "a *")[0]
special.gamma(v) | special.jv(1, v[0]) | special.sici(abs(v))[1] | special.expit(v, out=v)
np.emath.sqrt(v) | np.polynomial.polynomial.polyval(x, v) | np.loadtxt(["1 2"], like=v)
np.equal(v, None)
d.isel(t=xr.DataArray(i, dims="p"), s=xr.DataArray(i[::-1], dims="p"))
at = xr.DataArray([0, 2], dims="p"); d[at, at] = 7; d
"""
ANYWHERE = """
d.polyfit("t", 1).polyfit_coefficients | d.idxmax("t") | d.interp(t=[1.5]) | d.to_pandas()
einops.asnumpy(m)
stats.spearmanr(x, y).statistic | stats.spearmanr(m).pvalue | signal.savgol_filter(x, 7, 2)
signal.savgol_filter(m, 5, 2, axis=0)
signal.welch(x, nperseg=16)[1] | ndimage.gaussian_filter(m, 1) | stats.linregress(x, y).slope
pd.DataFrame({"a": x, "b": y}).describe() | pd.Series(np.arange(5.0)) * v | pd.cut(x, 3).codes
[float(bar.get_height()) for bar in axes.bar(i, v, yerr=abs(v))]
[float(bar.get_width()) for bar in axes.barh(i, v)]
axes.hist2d(x, y, 4, cmin=1)[0] | axes.hist(x)[0] | axes.scatter(x, y, c=y).get_offsets()
axes.imshow(m).get_array()
colors.to_rgba(abs(v[:3]) / 3) | colors.to_rgba((v[2], 0, v[2])) | d.interp(t=abs(v))
frame[m[:, 0] > 0] | frame.loc[m[:, 0] > 0] | frame.iloc[m[:, 0] > 0] | frame.iloc[i[0], i[1]]
frame.columns[v > 0] | pd.Index(list("abcde"))[v.argmax()] | frame.T.groupby(i).sum()
frame[m[:, 0] > 0] = 0; frame
pd.unique(i) | pd.factorize(i)[0] | pd.Series(np.arange(5.0)).replace(1, v.max())
pickle.loads(pickle.dumps(pd.unique))(i)
Image.fromarray((m > 0).astype("u1"))
optimize.minimize(lambda p: p @ p - p @ v, v * 0, jac=lambda p: 2 * p - v, method="L-BFGS-B").x
host = np.zeros(5); np.putmask(host, v > 0, v); np.copyto(host, i, where=v < 0); host
i.astype(str) | i.astype("datetime64[D]") | v.astype(object) | v[0].astype(str)
statistics.mean(v) | statistics.stdev(v) | bisect.bisect(np.sort(v), 1)
v[0].as_integer_ratio()
db = sqlite3.connect(":memory:"); row = db.execute("select ?", [v[0]]).fetchone(); db.close(); row
np.where(v > 0, "up", "down") | np.column_stack([list("abcde"), i]) | np.char.mod("%.1f", v)
np.array2string(m)
np.datetime64("2020-01-01") + i * np.timedelta64(2, "D") | np.busday_offset("2020-01-01", i)
np.min_scalar_type(i[0]).name
file = io.StringIO(); np.savetxt(file, np.c_[x, y], header="x y"); file.getvalue()
file = io.BytesIO(); np.savez(file, x=m, name="run1"); _ = file.seek(0); str(np.load(file)["name"])
"""


def calls(table):
    return [call for line in table.strip().splitlines() for call in line.split(" | ")]


def evaluated(source, xp):
    names = {"np": np, "io": io, **{name: xp.array(value) for name, value in INPUTS.items()}}

    def define(code):
        for name in {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}:
            if name in MODULES:
                names[name] = pytest.importorskip(MODULES[name])
            elif name in MADE:
                define(MADE[name])
                names[name] = eval(MADE[name], names)

    define(source)
    *statements, last = source.split("; ")
    exec("\n".join(statements), names)
    result = eval(last, names)
    result = result.data if hasattr(result, "dims") else result
    return result.compute(scheduler="sync") if hasattr(result, "dask") else result


@pytest.mark.parametrize("source", calls(ON_THE_DEVICE) + calls(ANYWHERE))
def test_a_call_gives_what_it_does_for_numpy(source):
    got, want = evaluated(source, gpuarray), np.asarray(evaluated(source, np))
    assert isinstance(got, gpuarray.Array) or source in calls(ANYWHERE)
    if want.dtype.kind in "fc":
        assert_allclose(np.asarray(got), want, rtol=1e-12, atol=1e-14, strict=True)
    else:
        assert_array_equal(np.asarray(got), want, strict=True)


def test_a_write_by_a_function_on_the_host_lands_or_fails():
    special, a = pytest.importorskip("scipy.special"), gpuarray.asarray([3.0, 4, 5])
    assert special.gamma(a, out=a, where=a > 3) is a
    special.gamma.at(a, gpuarray.asarray([0]))
    assert a.tolist() == [2, 6, 24]
    with pytest.raises(ValueError, match="read-only"):
        np.copyto(a, np.array(["1", "2", "3"]), casting="unsafe")


USE_BOTH = """
import numpy, {}
a = gpuarray.arange(6.0)
assert isinstance(einops.rearrange(a, "(a b) -> b a", a=2), gpuarray.Array)
assert isinstance((a + dask.array.from_array(a, 3)).compute(), gpuarray.Array)
assert "gpuarray" not in type(einops._backends.__spec__.loader).__module__
"""


@pytest.mark.parametrize("order", ["gpuarray, einops, dask.array", "einops, dask.array, gpuarray"])
def test_the_order_of_imports_does_not_matter(order):
    pytest.importorskip("einops"), pytest.importorskip("dask.array")
    subprocess.run([sys.executable, "-W", "error", "-c", USE_BOTH.format(order)], check=True)


def test_a_table_reduces_itself():
    series = pytest.importorskip("pandas").Series([1.25, np.nan, 3], list("abc"))
    assert gpuarray.mean(series) == 2.125
    assert gpuarray.round(series)["c"] == 3
    assert gpuarray.sum(series.to_frame("x"), axis=0)["x"] == 4.25
    field = pytest.importorskip("xarray").DataArray(gpuarray.asarray(series.to_numpy()))
    assert gpuarray.max(field).data.item() == 3


def test_a_column_of_text_can_be_sampled():
    column, rng = pytest.importorskip("pandas").Series(list("abb")), gpuarray.random.default_rng(0)
    assert sorted(rng.choice(column.unique(), 2, False)) == ["a", "b"]
    assert sorted(rng.permutation(column)) == ["a", "b", "b"]


def test_get_array_module():
    assert gpuarray.get_array_module(np.ones(1), gpuarray.ones(1).sum()) is gpuarray
    assert gpuarray.get_array_module(np.ones(1), [1]) is gpuarray.get_array_module() is np


@pytest.mark.parametrize(
    "name",
    """
    assert_allclose assert_almost_equal assert_array_almost_equal assert_array_almost_equal_nulp
    assert_array_equal assert_array_max_ulp assert_equal
    """.split(),  # noqa: SIM905
)
def test_an_assertion_passes_and_fails_as_numpys(name):
    check, a = getattr(gpuarray.testing, name), gpuarray.asarray([1, 2], "f4")
    check(a, a.copy())
    check(a.sum(), np.float32(3))
    with pytest.raises(AssertionError):
        check(a, a + gpuarray.asarray([0, 0.01], "f4"))


def test_assertions_reach_into_containers_and_take_options():
    testing, a = importlib.import_module("gpuarray.testing"), gpuarray.asarray([1, np.nan], "f4")
    testing.assert_equal({"a": [a, (a[0], "x")]}, desired={"a": [a.get(), (1, "x")]})
    testing.assert_array_less(a[:1], 2)
    testing.assert_approx_equal(a[0], 1.001, significant=2)
    testing.assert_raises(AssertionError, testing.assert_equal, {"a": a}, {"a": -a})
    with pytest.raises(AssertionError, match="dtypes"):
        testing.assert_allclose(a, [1, np.nan], strict=True)
