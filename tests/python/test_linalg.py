"""`gpuarray.linalg` and `gpuarray.scipy.linalg` beside NumPy's and SciPy's, and under their users.

`tests/suite/factorisations/` has the sizes and the awkward matrices.
"""

import pickle

import numpy as np
import pytest
import scipy.linalg

import gpuarray as xp
import gpuarray.scipy.linalg

DTYPES = ["f4", "f8", "c8", "c16"]


def noise(shape, dtype, seed=0):
    real, imag = np.random.default_rng(seed).normal(size=(2, *shape))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def names(dtype, on):
    square, tall = noise((2, 5, 5), dtype, 1), noise((2, 7, 3), dtype, 2)
    arrays = {
        "a": square,
        "one": square[0],
        "definite": square @ square.conj().mT + np.eye(5, dtype=dtype),
        "tall": tall,
        "low": (tall[..., :2].round() @ tall[:, :2].round()),
        "b": noise((5,), dtype, 3),
        "many": noise((3, 1, 5, 2), dtype, 4),
        "tensor": noise((2, 3, 3, 2), dtype, 5),
        "levels": np.array([0.1, 0.6]),
    }
    return {name: on(array) for name, array in arrays.items()}


def assert_same(got, want):
    if isinstance(want, tuple):
        assert type(got).__name__ == type(want).__name__
        assert getattr(got, "_fields", None) == getattr(want, "_fields", None)
        for pair in zip(got, want, strict=True):
            assert_same(*pair)
    elif isinstance(want, bool):
        assert got is want
    else:
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        tolerance = 2e-4 if want.dtype.char in "fF" else 1e-11
        largest = abs(want[np.isfinite(want)]).max(initial=0)
        np.testing.assert_allclose(got.get(), want, rtol=0, atol=tolerance * largest)


CALLS = """
    la.solve(a, b); la.solve(a, many); la.solve(one, many); la.solve(a.mT[:, ::-1], b.real)
    la.inv(a); la.det(a); la.det(one); la.slogdet(a); la.matrix_power(a, -2)
    la.cholesky(definite); la.cholesky(definite, upper=True)
    la.qr(tall); la.qr(tall, "complete"); la.qr(tall.mT, "r"); la.qr(tall, "raw"); la.qr(a, "raw")
    la.svdvals(tall); la.svd(tall.mT, compute_uv=False); abs(la.svd(tall, False).U)
    abs(la.svd(tall).Vh); la.svd(a, compute_uv=False, hermitian=False)
    la.svd(definite, compute_uv=False, hermitian=True)
    la.eigvalsh(a); la.eigvalsh(a, "u"); abs(la.eigh(a, "U").eigenvectors); la.eigh(a).eigenvalues
    xp.sort(abs(la.eigvals(a))); xp.sort(la.eig(definite).eigenvalues.real)
    la.lstsq(tall[0], tall[1]); la.lstsq(tall[0].T, b[:3]); la.lstsq(low[0], tall[1, :, 0], 1e-5)
    la.lstsq(one, b, rcond=-1)
    la.pinv(tall); la.pinv(low, 1e-5); la.pinv(a, levels); la.pinv(low, rtol=None)
    la.pinv(definite, hermitian=True)
    la.matrix_rank(low); la.matrix_rank(a, 1.5); la.matrix_rank(a, rtol=levels)
    la.matrix_rank(a, [1.0, 2.0])
    la.cond(tall); la.cond(a, -2); la.cond(a, 1); la.cond(a, "fro"); la.cond(a, -xp.inf)
    la.cond(a * 0, 1); la.cond(a * 0)
    la.norm(one, 2); la.norm(tall, "nuc", (2, 0), True); la.matrix_norm(tall, ord=-2)
    la.norm(tall, -1, (1, 0)); la.matrix_norm(tall, ord=xp.inf, keepdims=True)
    la.tensorinv(tensor); la.tensorinv(tensor.reshape(6, 3, 2), 1)
    la.tensorsolve(tensor, tensor[..., 0, 0]); la.tensorsolve(tensor, tensor[0, :, 0], axes=(0, 2))
    la.multi_dot([b, one, one, b]); la.multi_dot([tall[0], tall[1].T, tall[0]])
    sl.solve_triangular(one, b); sl.solve_triangular(one, many[0, 0], "C", lower=True)
    sl.solve_triangular(one, b, 1, unit_diagonal=True)
    sl.lu_factor(one); sl.lu_factor(tall[0]); sl.lu_factor(tall[0].T)
    sl.lu_solve(sl.lu_factor(one), b); sl.lu_solve(sl.lu_factor(one), many[0, 0], 2)
    sl.cho_solve(sl.cho_factor(definite[0]), b); sl.cho_solve(sl.cho_factor(definite[0], True), b)
    xp.triu(sl.cho_factor(definite[0])[0])
    sl.expm(a); sl.expm(one * 9); sl.expm(one / 1000); sl.expm(one[:1, :1])
"""


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("call", [c.strip() for c in CALLS.strip().replace("\n", ";").split(";")])
def test_calls_give_numpys_and_scipys_results(call, dtype):
    want = eval(call, {"xp": np, "la": np.linalg, "sl": scipy.linalg}, names(dtype, np.asarray))
    arrays = names(dtype, xp.asarray)
    assert_same(eval(call, {"xp": xp, "la": xp.linalg, "sl": xp.scipy.linalg}, arrays), want)
    for name, before in names(dtype, np.asarray).items():
        np.testing.assert_array_equal(arrays[name].get(), before)


def test_integers_lists_and_numpys_own_functions():
    h = np.array([[2, 1], [1, 3]], "i1")
    assert_same(xp.linalg.inv(h), np.linalg.inv(h))
    assert_same(xp.linalg.solve(h.astype("f4"), [1, 2]), np.linalg.solve(h.astype("f4"), [1, 2]))
    assert_same(np.linalg.slogdet(xp.asarray(h > 1)), np.linalg.slogdet(h > 1))
    assert np.linalg.solve(xp.asarray(h), np.ones(2)).flags.c_contiguous
    copy = pickle.loads(pickle.dumps(xp.linalg.qr(h)))
    assert_same(copy, np.linalg.qr(h))


def test_eigenvalues_are_complex_whatever_their_values():
    turn, shear = [[0.0, -1], [1, 0]], [[1.0, 0], [5, 2]]
    for h in turn, shear, [turn, shear]:
        values, vectors = xp.linalg.eig(h)
        assert_same(xp.sort(values), np.sort(np.linalg.eigvals(h)).astype(complex))
        assert vectors.dtype == xp.linalg.eigvals(h).dtype == values.dtype


def test_balancing_keeps_the_eigenvalues_of_badly_scaled_and_triangular_matrices():
    assert xp.sort(xp.linalg.eigvals([[1, 2e15], [2e-15, 1]])).round(12).tolist() == [-1, 3]
    assert xp.linalg.eigvals(np.eye(30, k=-1) + 2 * np.eye(30)).tolist() == [2] * 30


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("la.inv(a * 0)", np.linalg.LinAlgError),
        ("la.cholesky(-definite)", np.linalg.LinAlgError),
        ("la.det(tall)", np.linalg.LinAlgError),
        ("la.qr(b)", np.linalg.LinAlgError),
        ("la.eig(a * xp.nan)", np.linalg.LinAlgError),
        ("la.lstsq(tall[0], b)", np.linalg.LinAlgError),
        ("la.matrix_power(a * 0, -1)", np.linalg.LinAlgError),
        ("la.multi_dot([a, a, a])", np.linalg.LinAlgError),
        ("la.solve(a, b[:2])", ValueError),
        ("la.inv(a.astype('f2'))", TypeError),
        ("la.qr(a, 'half')", ValueError),
        ("la.eigh(a, 'X')", ValueError),
        ("la.norm(one, 3)", ValueError),
        ("la.pinv(a, 0.1, rtol=0.1)", ValueError),
        ("la.matrix_rank(a, 0.1, rtol=0.1)", ValueError),
        ("la.tensorinv(tensor, 0)", ValueError),
        ("sl.solve_triangular(one * 0, b)", np.linalg.LinAlgError),
        ("sl.lu_factor(one * xp.inf)", ValueError),
        ("sl.cho_factor(-definite[0])", np.linalg.LinAlgError),
    ],
)
def test_errors_are_numpys_and_scipys(call, error):
    for module, sl in (np, scipy.linalg), (xp, xp.scipy.linalg):
        with pytest.raises(error):
            eval(call, {"xp": module, "la": module.linalg, "sl": sl}, names("f8", module.asarray))


def test_a_singular_lu_warns_and_stays_finite():
    h = noise((40, 40), "f8")
    h[:, 7] = 0
    with pytest.warns(scipy.linalg.LinAlgWarning, match="exactly zero"):
        lu, _ = xp.scipy.linalg.lu_factor(h)
    assert bool(xp.isfinite(lu).all()) and float(lu[7, 7]) == 0


def test_dask_factorises_chunks_on_the_device():
    da = pytest.importorskip("dask.array")
    h, b = noise((400, 6), "f8"), noise((400,), "f8", 1)
    a = da.from_array(xp.asarray(h), chunks=(100, 6), asarray=False)
    u, s, vh = da.compute(*da.linalg.svd(a))
    assert isinstance(u, xp.Array)
    assert_same((u * s) @ vh, h)
    fit = da.linalg.lstsq(a, da.from_array(xp.asarray(b), chunks=100, asarray=False))
    for got, want in zip(da.compute(*fit), np.linalg.lstsq(h, b), strict=True):
        np.testing.assert_allclose(xp.asnumpy(got), want)


def test_a_star_import_leaves_scipy_alone():
    names = {"scipy": scipy}
    exec("from gpuarray import *", names)
    assert names["scipy"] is scipy and names["linalg"] is xp.linalg


def test_eigenvectors_of_sparse_defective_matrices_are_never_zero():
    rng = np.random.default_rng(1)
    h = rng.integers(-1, 2, (4000, 8, 8)) * (rng.random((4000, 8, 8)) < 0.3)
    values, vectors = (x.get() for x in xp.linalg.eig(h))
    assert abs(h @ vectors - vectors * values[:, None]).max() < 1e-12


@pytest.mark.parametrize("n", [3, 9, 70])
def test_a_repeated_call_sees_new_scalars_offsets_and_draws(n):
    h, rng = noise((4, n, n), "f8"), xp.random.default_rng(0)
    a, rows = xp.asarray(h), np.arange(n)[::-1]
    for k, shift in enumerate([20.0, 31.5, -47.0, 60.25]):
        got = xp.linalg.solve(a[k] + shift * xp.eye(n), a[3 - k, rows] * shift)
        assert_same(got, np.linalg.solve(h[k] + shift * np.eye(n), h[3 - k, rows] * shift))
        drawn = rng.normal(size=(2, n, n))
        got = xp.linalg.slogdet(drawn * shift)
        assert_same(got, np.linalg.slogdet(drawn.get() * shift))
