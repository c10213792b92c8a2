"""`gpuarray.polynomial` beside NumPy's, in every basis."""

# ruff: noqa: E501

import importlib
import pickle

import numpy as np
import pytest
from sweep import assert_same, flattened

import gpuarray

BASES = {
    "polynomial": ("poly", "Polynomial"),
    "chebyshev": ("cheb", "Chebyshev"),
    "legendre": ("leg", "Legendre"),
    "laguerre": ("lag", "Laguerre"),
    "hermite": ("herm", "Hermite"),
    "hermite_e": ("herme", "HermiteE"),
}
RNG = np.random.default_rng(0)
INPUTS = {
    "x": RNG.uniform(-0.9, 0.9, 12),
    "y": RNG.normal(size=12),
    "c": RNG.normal(size=5),
    "m": RNG.normal(size=(3, 2)),
    "t": RNG.normal(size=(2, 3, 2)),
}
# A "_" stands for the prefix of the basis, and `Series` for its class.
CALLS = """
_val(x, c), _val(m, [2]), _val(0.5, c), _val([1, 2], [1, 2, 3]), _val(x, m), _val(x[:2], m, tensor=False)
_val(x.astype("f4"), c.astype("f4")), _val(x * 1j, c), _val(x[:0], c), _val(2, c.astype("f4"))
_val2d(x, y, m), _val3d(x, y, x, t), _grid2d(x, y[:2], m), _grid3d(x[:2], 0.5, y[:3], t)
_vander(x, 4), _vander(m, 0), _vander(2, 2), _vander2d(x, y, [1, 2]), _vander3d(x, y, x, [1, 2, 1])
_fit(x, y, 2), _fit(x, y, [3, 0], w=abs(y)), _fit(x[:3], m, 1), _fit(x, y * 1j, 2, full=True)
_add(c, [1]), _sub(c, c), _mul(c, y[:2]), _mulx(c), _div(c, y[:2]), _pow(c, 2), _der(m, scl=c[0]), _int(c, 1, [y[0]])
_roots(c), _fromroots(x[:3]), _companion(c), _line(1, 2), _trim(c, 0.1), _val(x, _x)
Series(c, [0, 2])(x), Series(c)(0.5), Series(c)([[1, 2]]), Series(c).roots(), Series(c).linspace(4), Series(c)(x[0])
Series.fit(x, y, 2)(x), Series.fit(x, y, 2, [x.min(), 1], w=abs(y)).coef, Series.fit(x, y, 1, [], full=True)[1], Series.fit(x * 0, y, 0).domain
(Series(c) * Series(y[:2]) / c[0] + c).deriv().integ(k=1)(x), Series.fit(x, y, 2).convert(kind=package.Polynomial)(x)
Series.fromroots(x[:3])(y), Series(c)(Series(y[:2]))(x), pickle.loads(pickle.dumps(Series(c)))(x), _val(Series(c), y[:2])(x)
"""
OTHERS = """
[getattr(getattr(package, basis), prefix + "gauss")(4) for basis, (prefix, _) in list(BASES.items())[1:]]
[getattr(getattr(package, basis), prefix + "weight")(x) for basis, (prefix, _) in list(BASES.items())[1:]]
package.chebyshev.chebpts1(3), package.chebyshev.cheb2poly(c), package.legendre.poly2leg(c)
package.chebyshev.chebinterpolate(lambda x, k: xp.exp(k * x), 4, (2,)), package.Chebyshev.interpolate(xp.sin, 3, [0, 2])(x)
package.polynomial.polyvalfromroots(x, m), package.polynomial.polyvalfromroots(x[:2], m, False), package.polynomial.polyvalfromroots(2, [1, 4])
package.polyutils.as_series([c.astype("f4"), [1, 0], 2]), package.polyutils.trimseq(c * [1, 0, 1, 0, 0]), package.polyutils.trimcoef(c, 0.5)
package.polyutils.getdomain(x + 1j * y), package.polyutils.mapdomain(x, c[:2], [0, 1]), package.polyutils.mapparms([0, 2], c[:2])
"""


def run(source, xp, basis):
    prefix, title = BASES[basis]
    module = importlib.import_module(f"{xp.__name__}.polynomial.{basis}")
    names = {name.replace(prefix, "_", 1): value for name, value in vars(module).items()}
    names |= {name: xp.array(value) for name, value in INPUTS.items()}
    names |= {"Series": getattr(module, title), "package": xp.polynomial, "xp": xp}
    return flattened(eval(source, names | {"pickle": pickle, "BASES": BASES}))


def check(source, basis):
    pairs = zip(run(source, gpuarray, basis), run(source, np, basis), strict=True)
    for place, (got, want) in enumerate(pairs):
        # A fit's condition number, or a sum's cancellation, is below 100 here.
        assert_same(got, want, f"result {place}", ulps=100)


@pytest.mark.parametrize("source", CALLS.strip().splitlines())
@pytest.mark.parametrize("basis", BASES)
def test_what_every_basis_has(basis, source):
    check(source, basis)


@pytest.mark.parametrize("source", OTHERS.strip().splitlines())
def test_what_only_some_have(source):
    check(source, "polynomial")


@pytest.mark.parametrize("basis", BASES)
def test_a_basis_has_numpys_names(basis):
    ours, theirs = (getattr(xp.polynomial, basis) for xp in (gpuarray, np))
    assert set(theirs.__all__) <= set(vars(ours))


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("_fit(x, y, -1)", ValueError),
        ("_fit(x, y, 1.5)", TypeError),
        ("_fit(x, c, 1)", TypeError),
        ("_vander(x, -1)", ValueError),
        ("_val2d(x, c, m)", ValueError),
        ("_vander2d(x, y, [1])", ValueError),
    ],
)
def test_errors_have_numpys_type(source, error):
    for xp in (np, gpuarray):
        with pytest.raises(error):
            run(source, xp, "chebyshev")


@pytest.mark.parametrize("fit", [gpuarray.polyfit, gpuarray.polynomial.Legendre.fit])
def test_too_few_samples_warn_at_the_callers_line(fit):
    with pytest.warns(np.exceptions.RankWarning) as caught:
        fit([0.0, 1.0], [1.0, 2.0], 3)
    assert [warning.filename for warning in caught] == [__file__]


def test_fitting_and_evaluating_leave_the_points_on_the_device():
    x = gpuarray.linspace(0, 3, 2000, dtype="f4")
    before = x.device.stats()["bytes_downloaded"]
    series = gpuarray.polynomial.Chebyshev.fit(x, x * x, 2)
    assert abs(series(x) - x * x).max() < 1e-4
    assert abs(gpuarray.poly1d(gpuarray.polyfit(x, x * x, 2))(x) - x * x).max() < 1e-4
    assert x.device.stats()["bytes_downloaded"] - before < 1000


def test_a_series_of_any_number_of_variables():
    c, points = np.arange(24.0).reshape(2, 3, 4), np.linspace(-1, 1, 15).reshape(3, 5)
    got = gpuarray.polynomial.legendre.legvalnd(gpuarray.asarray(points), c)
    np.testing.assert_allclose(got.get(), np.polynomial.legendre.legval3d(*points, c), 1e-12)
