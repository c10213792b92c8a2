"""Operators and iterative solvers, against SciPy's and against dense answers."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg as theirs
from numpy.testing import assert_allclose

import gpuarray as xp
from gpuarray.scipy import sparse
from gpuarray.scipy.sparse import linalg

DTYPES = ["float32", "float64", "complex64", "complex128"]


def normal(rng, shape, dtype):
    real, imaginary = rng.standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def problem(dtype, shape=(24, 24), is_hermitian=False):
    rng = np.random.default_rng(0)
    a = normal(rng, shape, dtype) * (rng.random(shape) < 0.2)
    a = a + a.conj().T if is_hermitian else a
    a[np.diag_indices(min(shape))] += np.linspace(9, 40, min(shape))
    return a, normal(rng, shape[:1], dtype)


def precision(dtype):
    return 1e-5 if np.finfo(dtype).bits == 32 else 1e-11


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["cg", "gmres"])
def test_solvers_take_scipys_steps(name, dtype):
    a, b = problem(dtype, is_hermitian=name == "cg")
    jacobi = np.diag(1 / np.diag(a))
    extra = {"restart": 5, "callback_type": "pr_norm"} if name == "gmres" else {}
    for options in {}, {"M": jacobi, "x0": b}:
        options |= {"rtol": precision(dtype), **extra}
        got, want = [], []
        x, info = getattr(linalg, name)(sparse.csr_array(a), b, callback=got.append, **options)
        getattr(theirs, name)(a, b, callback=lambda it: want.append(it.copy()), **options)  # noqa: B023
        assert (info, x.dtype) == (0, dtype) and abs(len(got) - len(want)) <= 2
        assert np.linalg.norm(b - a @ x.get()) <= 2 * precision(dtype) * np.linalg.norm(b)
        assert_allclose(np.asarray(got[2]), want[2], 1e3 * precision(dtype))


@pytest.mark.parametrize("solve", [linalg.cg, linalg.gmres])
def test_edges_of_solving(solve):
    a, b = problem("float32", is_hermitian=True)
    x, info = solve(a, 0 * b, x0=b)
    assert info == 0 and not x.any()
    x, info = solve(sparse.eye(3, dtype="int8"), [[1], [2], [3]])
    assert info == 0 and x.dtype.kind == "f"
    assert_allclose(x.get(), [1, 2, 3], 1e-6)
    assert solve(sparse.csr_array((0, 0), dtype="float32"), b[:0])[1] == 0
    assert solve(a, b, rtol=1e-30, maxiter=1)[1] == 1
    for hopeless in 0 * a, np.nan * a:
        assert solve(hopeless, b)[1] > 0
    assert solve(a, np.inf * b)[1] > 0
    for arguments, options in ((a[1:], b), {}), ((a, b[1:]), {}), ((a, b), {"atol": -1}):
        with pytest.raises(ValueError, match=solve.__name__):
            solve(*arguments, **options)


def test_gmres_callbacks_and_stagnation():
    a, b = problem("float32")
    for kind, count in ("x", 2), ("pr_norm", 6), ("legacy", 2):
        seen = []
        linalg.gmres(a, b, rtol=0, restart=3, maxiter=2, callback=seen.append, callback_type=kind)
        assert len(seen) == count
    # The residual does not fall at all until the last step.
    shift, first = np.roll(np.eye(6, dtype="float32"), 1, 0), np.eye(6, dtype="float32")[0]
    assert_allclose(linalg.gmres(shift, first)[0].get(), first[::-1], atol=1e-6)


def test_an_iteration_of_cg_downloads_one_number():
    a, b = problem("float32", is_hermitian=True)
    a, b, device, totals = sparse.csr_array(a), xp.asarray(b), xp.default_device(), []
    linalg.cg(a, b, callback=lambda _: totals.append(device.stats()["bytes_downloaded"]))
    assert set(np.diff(totals)) == {4}


def test_a_users_exception_comes_through():
    def fail(_):
        raise KeyError("mine")

    a, b = problem("float32", is_hermitian=True)
    failing = linalg.LinearOperator(a.shape, fail, fail, dtype=a.dtype)
    for solve in linalg.cg, linalg.gmres, linalg.lsqr:
        with pytest.raises(KeyError, match="mine"):
            solve(failing, b)
    with pytest.raises(KeyError, match="mine"):
        linalg.cg(a, b, callback=fail)
    with pytest.raises(NotImplementedError, match="rmatvec"):
        linalg.lsqr(linalg.LinearOperator(a.shape, lambda x: x, dtype=a.dtype), b)


def test_an_operator_may_write_its_operand_reuse_its_result_and_solve():
    a, b = problem("float32", is_hermitian=True)
    matrix, result = sparse.csr_array(a), xp.zeros(24, "float32")

    def product(x):
        result[:] = matrix @ x
        x[:] = 0
        return result

    inverse = linalg.LinearOperator(a.shape, lambda r: linalg.cg(matrix, r)[0], dtype=a.dtype)
    x, info = linalg.cg(linalg.LinearOperator(a.shape, product), b, M=inverse, maxiter=3)
    assert info == 0
    assert_allclose(a @ x.get(), b, atol=1e-4)


@pytest.mark.parametrize("dtype", DTYPES)
def test_lsqr_gives_scipys_answers_and_estimates(dtype):
    for shape, options in ((20, 8), {"damp": 2.0}), ((8, 20), {"x0": np.ones(20, dtype)}):
        a, b = problem(dtype, shape)
        options |= {"calc_var": a.dtype.kind == "f"}
        got, want = (
            it.lsqr(scipy.sparse.coo_array(a), b, iter_lim=4, **options) for it in (linalg, theirs)
        )
        # With damping, SciPy's r1norm is only near the residual's norm.
        want = *want[:3], np.linalg.norm(b - a @ want[0]), *want[4:]
        for ours, scipys in zip(got, want, strict=True):
            assert_allclose(np.asarray(ours), scipys, 100 * precision(dtype), precision(dtype))
        x, stop = linalg.lsqr(a, b, iter_lim=99)[:2]
        assert stop == (2 if shape[0] > shape[1] else 1)
        assert_allclose(x.get(), np.linalg.pinv(a) @ b, atol=1e-5)
    assert linalg.lsqr(np.float32([[2]]), np.float32(6))[0].tolist() == [3]
    assert linalg.lsqr(a, 0 * b)[1:3] == (0, 0)
    assert linalg.lsqr(a, b, conlim=2)[1:3] == theirs.lsqr(a, b, conlim=2)[1:3]


@pytest.mark.parametrize(
    ("which", "dtype"),
    [*zip(["LM", "LA", "SA", "BE"], DTYPES, strict=True), ("SM", "float32")],
)
def test_eigsh(which, dtype):
    a, _ = problem(dtype, (30, 30), is_hermitian=True)
    a -= np.eye(30, dtype=dtype) * (0 if which == "SM" else 25)
    every = np.linalg.eigvalsh(a)
    by_size = every[np.argsort(abs(every))]
    wanted = {"LM": by_size[-3:], "SM": by_size[:3], "LA": every[-3:], "SA": every[:3]}
    w, v = (it.get() for it in linalg.eigsh(sparse.csr_array(a), 3, which=which))
    assert (w.dtype, v.dtype) == (every.dtype, dtype)
    assert_allclose(w, np.sort(wanted.get(which, every[[0, -2, -1]])), precision(dtype))
    assert_allclose(a @ v, v * w, atol=20 * precision(dtype))
    assert_allclose(v.conj().T @ v, np.eye(3), atol=precision(dtype))


def test_eigsh_with_invariant_subspaces_and_repeated_values():
    for diagonal in [0] * 5, [1] * 30, [1] * 10 + [2] * 10 + [5] * 3:
        w, v = linalg.eigsh(sparse.diags(diagonal, dtype="float32"), 4)
        assert_allclose(w.get(), diagonal[-4:], 1e-5)
        assert_allclose((v.T @ v).get(), np.eye(4), atol=1e-5)
    line = sparse.diags([-1.0, 2, -1], [-1, 0, 1], (8, 8), dtype="float64")
    grid = sparse.kronsum(line, line)
    w = linalg.eigsh(grid, 4, which="SA", return_eigenvectors=False)
    assert_allclose(w.get(), np.linalg.eigvalsh(grid.toarray().get())[:4], 1e-12)


def test_eigsh_shifts_and_refusals():
    diagonal = np.arange(40, dtype="float32")
    a = sparse.diags(diagonal)
    w, _ = linalg.eigsh(a, 2, sigma=7.25, OPinv=sparse.diags(1 / (diagonal - 7.25)))
    assert_allclose(w.get(), [7, 8], 1e-5)
    with pytest.raises(linalg.ArpackNoConvergence) as caught:
        linalg.eigsh(a, 3, ncv=5, maxiter=1)
    assert caught.value.eigenvectors.shape == (40, 0)
    for options in {"k": 0}, {"ncv": 6}, {"which": "LR"}, {"v0": 0 * diagonal}:
        with pytest.raises(ValueError, match="eigsh"):
            linalg.eigsh(a, **options)
    with pytest.raises(NotImplementedError, match="OPinv"):
        linalg.eigsh(a, sigma=1)
    with pytest.raises(np.linalg.LinAlgError, match="NaN"):
        linalg.eigsh(a * np.nan)


def test_the_algebra_of_operators():
    rng = np.random.default_rng(1)
    a, x, y = (normal(rng, shape, "complex64") for shape in [(3, 4), (4, 2), (3, 2)])
    dense = xp.asarray(a)

    class Derived(linalg.LinearOperator):
        def _matmat(self, x):
            return dense @ x

        def _rmatvec(self, x):
            return dense.conj().T @ x

    functions = linalg.LinearOperator((3, 4), lambda v: dense @ v, lambda v: dense.conj().T @ v)
    for op in Derived("complex64", (3, 4)), functions, linalg.aslinearoperator(sparse.coo_array(a)):
        h = a.conj().T
        for got, want in [
            (op @ x, a @ x), (op.matvec(x[:, :1]), a @ x[:, :1]),
            (op.rmatvec(y[:, 0]), h @ y[:, 0]),
            (op.H @ y, h @ y), (op.T * y, a.T @ y), (y.T @ op, y.T @ a),
            ((2j * op - op / 2).H @ y, (-2j - 0.5) * h @ y),
            (((op.H @ op) ** 2)(x), h @ a @ h @ a @ x),
        ]:  # fmt: skip
            assert_allclose(got.get(), want, 1e-4, strict=True)
        with pytest.raises(ValueError, match="dimension mismatch"):
            op @ y
