"""Sparse arrays and matrices, against SciPy's."""

import copy
import io
import itertools
import operator
import pickle

import numpy as np
import pytest
import scipy.sparse as theirs

import gpuarray as xp
from gpuarray.scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
KINDS = [f"{format}_{kind}" for format in ("csr", "csc", "coo") for kind in ("array", "matrix")]
DTYPES = ["float32", "complex64", "bool", "int8", "float64", "uint32", "complex128", "int64"]
SHAPES = [(5, 7), (6, 3), (4, 4), (1, 5), (0, 3), (4, 1), (3, 0)]


def values(rng, shape, dtype):
    """Small whole numbers, so that sums are exact in any order."""
    real, imaginary = rng.integers(-3, 4, (2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def untidy(rng, kind, shape, dtype, index_dtype="int32", count=None):
    """SciPy's matrix with duplicates, zeros and no order, and ours from the same parts."""
    count = rng.choice([0, 4, 12, 12, 40]) * (0 not in shape) if count is None else count
    rows, columns = (rng.integers(0, max(n, 1), count).astype(index_dtype) for n in shape)
    data = values(rng, count, dtype)
    if kind.startswith("coo"):
        parts = data, (rows, columns)
    else:
        axis = kind.startswith("csc")
        major, minor = (columns, rows) if axis else (rows, columns)
        indptr = np.searchsorted(np.sort(major), np.arange(shape[axis] + 1)).astype(index_dtype)
        parts = data, minor, indptr
    return getattr(sparse, kind)(parts, shape), getattr(theirs, kind)(parts, shape)


def samples(seed, count=18):
    rng = np.random.default_rng(seed)
    for n in range(seed * count, (seed + 1) * count):
        options = KINDS[n % 6], SHAPES[n % 7], rng.choice(DTYPES), rng.choice(["int32", "int64"])
        yield rng, *untidy(rng, *options)


def same(got, want, *, storage=False, format=True):
    """The same class, dtype and elements, and perhaps the very same arrays."""
    if not theirs.issparse(want):
        assert isinstance(got, xp.ndarray | int)
        got, want = xp.asnumpy(got), np.asarray(want)
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        return np.testing.assert_allclose(
            got, want, rtol=3e-6 if want.dtype.char in "fF" else 1e-14
        )
    assert type(got).__name__[0 if format else 3 :] == type(want).__name__[0 if format else 3 :]
    np.testing.assert_allclose(got.get().toarray(), want.toarray(), 3e-6, strict=True)
    if storage:
        for name in ("data", *(["coords"] if want.format == "coo" else ["indices", "indptr"])):
            same(xp.asarray(getattr(got, name)), getattr(want, name))
    return None


def counted(name, work):
    device = xp.default_device()
    before = device.stats()[name]
    xp.eval(work())
    return device.stats()[name] - before


def test_conversions_keep_what_scipy_keeps():
    for _, a, b in samples(0):
        same(a.toarray(), b.toarray())
        same(a, b, storage=True)
        same(a.T, b.T, storage=True)
        same(type(a)(b), type(b)(b), storage=True)
        same(type(a)(b.toarray()), type(b)(b.toarray()), storage=True)
        same(a, a.get(), storage=True)
        for format in "csr", "csc", "coo":
            same(a.asformat(format), b.asformat(format), storage=b.nnz > 0)
        same(xp.asarray(a.nonzero()).astype(int), np.array(b.nonzero(), int))
        same(a.astype("complex64"), b.astype("complex64"))


def test_tidying_in_place():
    for _, a, b in samples(1, 12):
        steps = ["sort_indices", "eliminate_zeros", "sum_duplicates", "eliminate_zeros"]
        for step in steps[b.format == "coo" :]:
            if b.format != "coo":
                fresh = type(b)((b.data, b.indices, b.indptr), b.shape)
                assert a.has_sorted_indices == fresh.has_sorted_indices
                assert a.has_canonical_format == fresh.has_canonical_format
            getattr(a, step)(), getattr(b, step)()
            # SciPy's sort leaves duplicates in any order.
            same(a, b, storage=b.format == "coo" or a.has_canonical_format)
            assert a.nnz == b.nnz


def test_products_with_dense_arrays():
    for rng, a, b in samples(2):
        dtype, width = rng.choice(DTYPES), rng.choice([0, 1, 3])
        for extra in (), (width,):
            right, left = (
                values(rng, (b.shape[1], *extra), dtype),
                values(rng, (*extra, b.shape[0]), dtype),
            )
            # SciPy's coo_array makes a scalar of a product with one element.
            same(a @ xp.asarray(np.asfortranarray(right)), np.atleast_1d(b @ right))
            same(xp.asarray(left) @ a, want := np.atleast_1d(left @ b))
            same(left @ a, want)
            same(a.T.dot(xp.asarray(left.T[::-1].copy())[::-1]), want.T)


def test_products_and_sums_of_sparse_operands():
    for rng, a, b in samples(3, 12):
        kind, dtype = rng.choice(KINDS), rng.choice(DTYPES)
        c, d = untidy(rng, kind, (b.shape[1], 4), dtype)
        same(a @ c, b @ d)
        assert (a @ c).nnz == (b @ d).nnz
        c, d = untidy(rng, kind, b.shape, dtype)
        same(a + c, b + d)
        same(b + c, b + d)
        same(a.multiply(c), b.multiply(d))
        same(a != c, b != d)
        if b.dtype.kind != "b":
            same(a - c, b - d)
            assert (a - a).nnz == 0 and (a - c).nnz == (b - d).nnz
        if "c" not in (b.dtype.kind, d.dtype.kind):
            same(a.maximum(c), b.maximum(d))


def test_elementwise_work_with_numbers_and_dense_arrays():
    for rng, a, b in samples(4, 12):
        for number in 2, 1.5, np.float32(3), 2j:
            same(a * number, b * number)
            same(number * a, number * b)
        same(a / 4, b / 4)
        same(a + 0, b + 0)
        for name in "conj", "__abs__":
            same(getattr(a, name)(), getattr(b.copy(), name)())
        dense = values(rng, b.shape, "float32")
        same(xp.asarray(dense) - a, dense - b)
        for factor in (dense, dense[:1], dense[:, :1]) * (min(b.shape) > 1):
            same(a.multiply(factor), b.multiply(factor))
            same(
                a.multiply(sparse.csr_array(factor)),
                b.multiply(theirs.csr_array(factor)),
                format=False,
            )
        if b.dtype.kind in "if":
            for compare in operator.gt, operator.le, operator.eq:
                same(compare(a, 1), compare(b.copy(), 1), format=False)
            same(a.power(2), b.copy().power(2))


def test_star_is_a_matrix_product_only_for_matrices():
    for kind in "csr_array", "csc_matrix":
        a, b = untidy(np.random.default_rng(0), kind, (4, 4), "float32", count=9)
        x = np.arange(4, dtype="float32")
        for got, want in (a * a, b * b), (a * x, b * x), (x * a, x * b), (a**3, b.copy() ** 3):
            same(got, want)


def test_an_infinity_meets_only_what_scipy_gives_it():
    parts = np.float32([np.inf, 0, 2]), [0, 1, 1], [0, 1, 2, 3]
    a, b = sparse.csr_array(parts), theirs.csr_array(parts)
    same(a @ np.float32([1, np.inf]), b @ np.float32([1, np.inf]))
    same(a.multiply(a[::-1]), b.multiply(b[::-1]))
    same(a.diagonal(-1), b.diagonal(-1))


def test_reductions():
    # SciPy's reductions tidy their operand, so they get copies.
    for _, a, b in samples(5, 14):
        for k in -9, -1, 0, 2:
            same(a.diagonal(k), b.diagonal(k))
        for axis in None, 0, -1:
            same(a.sum(axis), b.copy().sum(axis))
            same(a.count_nonzero(axis), np.count_nonzero(b.toarray(), axis))
            if 0 not in b.shape:
                want = np.asarray(b.mean(axis))
                np.testing.assert_allclose(a.mean(axis).get(), want, 1e-6, 1e-6, strict=True)
            if 0 not in b.shape and b.dtype.kind != "c":
                same(a.max(axis), b.copy().max(axis))
                same(a.min(axis), b.copy().min(axis))
                same(a.argmax(axis).ravel(), b.toarray().argmax(axis).ravel())
                same(a.argmin(axis).ravel(), b.toarray().argmin(axis).ravel())
    with pytest.raises(ValueError, match="no elements"):
        sparse.csr_array((3, 0)).max(axis=1)
    same(sparse.csr_array(np.float32([[9, np.nan, 0], [-1, 0, 0]])).argmax(1), [1, 1])


@pytest.mark.parametrize("kind", KINDS[:4])
def test_indexing(kind):
    a, b = untidy(np.random.default_rng(6), kind, (5, 6), "float32", count=25)
    s, mask = np.s_, np.array([True, False, True, True, False])
    for key in [
        s[1:4], s[::-2], s[3:1], s[-9:99], s[:, 2:], s[1:, ::-1], 2, s[:, -1], s[1, 2], s[-1, 1:4],
        [4, 0, 0, -1], [], mask, s[:, [5, 1, 1]], s[[0, 3], [2, -1]], s[1, [2, 0]], s[..., 1:3],
        np.ix_([3, 1], [0, 5, 2]), b.toarray() > 1,
    ]:  # fmt: skip
        same(a[key], b[key])
    for key in 5, -6, s[0, 6], [0, 5], s[:, [-7]], s[0, 0, 0], mask[1:], 1.5, s[[0, 1], [0, 1, 2]]:
        with pytest.raises(IndexError):
            a[key]
    a[:].data[:] = 9
    same(a, b)


def test_sparse_vectors():
    a, b = untidy(np.random.default_rng(7), "csr_array", (4, 4), "float32", count=12)
    v, w, x = a[1], b[1], np.arange(4, dtype="float32")
    pairs = [(v @ x, w @ x), (x @ v, x @ w), (v @ v, w @ w), (a @ v, b @ w), (v @ a, w @ b)]
    pairs += [(v + v, w + w), (v * x, w * x), (v.sum(0), w.sum(0)), (v[1:], w[1:]), (v[2], w[2])]
    for got, want in [*pairs, (sparse.csr_array(w), theirs.csr_array(w)), (v, v.get())]:
        same(got, want, format=False)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_builders():
    for name, arguments, options in [
        ("eye", (4,), {}),
        ("eye", (3, 5, -1, "int8"), {}),
        ("eye_array", (3, 5), {"k": 4}),
        ("eye_array", (0,), {}),
        ("identity", (3, "complex64"), {}),
        ("diags", ([1, 0, 3],), {}),
        ("diags", ([1, 2, 3], -1), {"dtype": None}),
        ("diags", ([1.0, -2, 1], [1, 0, -1], (4, 6)), {}),
        ("diags_array", ([np.float32([1, 2]), np.float32([3, 4, 5])],), {"offsets": [1, 0]}),
        ("diags_array", ([[1j, 2, 3, 4], [5]],), {"offsets": [0, -2], "shape": (5, 3)}),
    ]:
        want = getattr(theirs, name)(*arguments, **options).tocsr()
        same(getattr(sparse, name)(*arguments, **options), want, storage=True)
        same(getattr(sparse, name)(*arguments, **options, format="coo"), want.tocoo())
    for diagonals, offsets in ([[1, 2]], [0]), ([1, 1], [0, 0]), ([1], [4]), ([1, 2], [0]):
        with pytest.raises(ValueError, match="diags"):
            sparse.diags(diagonals, offsets, (3, 3))
    for rng, a, b in samples(8, 8):
        c, d = untidy(rng, rng.choice(KINDS), (2, b.shape[1]), b.dtype, count=3 * (b.shape[1] > 0))
        assert np.array_equal(sparse.kron(a, c).toarray().get(), np.kron(b.toarray(), d.toarray()))
        same(sparse.vstack([a, c], "csr"), theirs.vstack([b, d], "csr"))
        same(sparse.hstack([a.T, c.T], "coo"), theirs.hstack([b.T, d.T], "coo"))
    line = theirs.diags([-1.0, 2, -3], [-1, 0, 1], (3, 3))
    same(sparse.kronsum(line, np.eye(2)), theirs.kronsum(line, np.eye(2)))
    same(sparse.kron(line, [[1, 2]], "csc"), theirs.kron(line, [[1, 2]], "csc"))


def test_indices_beyond_32_bits():
    big = 2**40
    a = sparse.coo_matrix((np.float32([1, 2, 4]), ([big, 3, big], [big, 5, big])))
    a.sum_duplicates()
    assert (a.row.tolist(), a.col.tolist(), a.data.tolist()) == ([3, big], [5, big], [2, 5])
    b = sparse.coo_matrix((np.float32([3]), ([99_999], [1])))
    assert sparse.kron(b, b).row.tolist() == [10**10 - 1]


@pytest.mark.parametrize(
    ("kind", "parts", "message"),
    [
        ("csr", ([1, 2], [0, 3], [0, 1, 2]), "column index 3 is out of range"),
        ("csr", ([1, 2], [-1, 0], [0, 1, 2]), "column index -1 is out of range"),
        ("csr", ([1, 2], [0, 2**32], [0, 1, 2]), "index 4294967296 is out of range"),
        ("csr", ([1, 2], np.uint64([0, 2**63]), [0, 1, 2]), "out of range"),
        ("csc", ([1, 2], [0, 2], [0, 1, 2, 2]), "row index 2 is out of range"),
        ("csr", ([1, 2], [0, 1], [0, 2]), "indptr has 2 elements"),
        ("csr", ([1, 2], [0, 1], [1, 1, 2]), "must start with 0"),
        ("csr", ([1, 2], [0, 1], [0, 9, 2]), "never decrease"),
        ("csr", ([1, 2], [0, 1], [0, 1, 3]), "only 2 entries"),
        ("csr", ([1], [0, 1], [0, 1, 2]), "a value for each of 2"),
        ("csr", ([1, 2], [[0, 1]], [0, 1, 2]), "one axis"),
        ("csr", ([1, 2], [0.0, 1.0], [0, 1, 2]), "must be integers"),
        ("coo", ([1, 2], ([0, 2], [0, 0])), "row index 2 is out of range"),
        ("coo", ([1, 2], ([0, 1], [0, -1])), "column index -1 is out of range"),
        ("coo", ([1, 2], ([0, 1], [0])), "a value for each of 1"),
        ("coo", (np.float16([1]), ([0], [0])), "cast to float32"),
        ("csr", [[1, 2]], "inconsistent shapes"),
    ],
)
def test_bad_parts_are_refused(kind, parts, message):
    for flavour in "array", "matrix":
        with pytest.raises(TypeError if "integers" in message else ValueError, match=message):
            getattr(sparse, f"{kind}_{flavour}")(parts, shape=(2, 3))


def test_entries_beyond_the_last_row_are_dropped():
    parts = np.float32([1, 2, 3]), [0, 1, 99], [0, 1, 2]
    same(sparse.csr_array(parts, (2, 3)), theirs.csr_array(parts, (2, 3)), storage=True)


def test_shapes_that_do_not_fit_are_refused():
    a = sparse.eye_array(2, 3, dtype="float32")
    for call in operator.matmul, operator.add, operator.mul:
        for other in a[:, :2], xp.ones(2, "float32"):
            with pytest.raises(ValueError, match=r"shape|mismatch"):
                call(a, other)


def test_writes_to_index_arrays_are_seen_and_checked():
    data, indices, indptr = (
        xp.asarray([1, 2, 3], "float32"),
        xp.asarray([0, 2, 1]),
        xp.asarray([0, 2, 3]),
    )
    a, x = sparse.csr_array((data, indices, indptr)), xp.asarray([1, 10], "float32")
    indices[:], indptr[:] = 2**40, -5
    doubled = 2 * a
    assert (x @ a).tolist() == [1, 30, 2]
    a.indices[0] = 1
    assert (x @ a).tolist() == [0, 31, 2]
    held = a.indptr[1:]
    assert (x @ a).tolist() == [0, 31, 2]
    held[0] = 1
    assert (x @ a).tolist() == [0, 31, 20]
    for bad in -1, 2**62:
        held[0] = bad
        for use in a.toarray, a.sum, lambda: x @ a:
            with pytest.raises(ValueError, match="indptr"):
                use()
    a.data, a.indices, a.indptr = np.float32([7]), [2], [0, 0, 1]
    assert (x @ a).tolist() == [0, 0, 70]
    assert (x @ doubled).tolist() == [2, 60, 4]
    assert counted("bytes_downloaded", lambda: x @ a) == 0

    c = a.tocoo().T
    c.row[0] = 3
    with pytest.raises(ValueError, match="row index 3"):
        c @ x
    c.row -= 3
    assert (c @ x).tolist() == [70, 0, 0]


@pytest.mark.parametrize("kind", ["csr_array", "coo_matrix"])
def test_products_do_not_wait_or_sort_again_and_see_new_data(kind):
    a, b = untidy(np.random.default_rng(9), kind, (30, 20), "float32", count=60)
    x, y = xp.arange(20, dtype="float32") + 1, xp.arange(30, dtype="float32") + 1
    xp.eval(a.data, x, y)
    for product in lambda: a @ x, lambda: a.T @ y, lambda: y @ a:
        assert counted("bytes_downloaded", product) == 0
        assert counted("launches", product) == 1
    assert counted("launches", lambda: (2 * a).T @ y) <= 2
    a.data[::2] = b.data[::2] = 5
    a *= 2
    same(a.T @ y, 2 * b.T @ y.get())


def test_a_large_transpose_keeps_its_values_in_order_until_they_are_written():
    b = theirs.random_array((400, 300), density=0.6, format="csr", dtype="f4", rng=1)
    b.data = np.round(8 * b.data)
    a, y = sparse.csr_array(b), xp.asarray(np.arange(400, dtype="f4"))
    for _ in range(2):
        for _ in range(3):
            same(a.T @ y, b.T @ y.get())
        assert "gather" not in str(xp.explain(a.T @ y))
        a.data[::3] = b.data[::3] = b.data[0] + 1


def test_a_nearby_size_compiles_nothing():
    for n in 50, 53:
        a, x = sparse.eye_array(n, dtype="float32"), xp.asarray(np.ones(n, "float32"))
        xp.eval(a.data)
        compiles = counted("compiles", lambda: a @ x)  # noqa: B023
    assert compiles == 0


def test_very_uneven_rows():
    rng = np.random.default_rng(10)
    lengths = [0, 1, 64, 65, 0, 31, 2048, 2079, 2080, 3, 70_000, 96, 0]
    indptr = np.cumsum([0, *lengths])
    parts = values(rng, indptr[-1], "float32"), rng.integers(0, 9, indptr[-1]), indptr
    parts[0][indptr[5]] = np.nan
    a, b = sparse.csr_array(parts), theirs.csr_array(parts)
    for x in values(rng, 9, "float32"), values(rng, (9, 2), "float32"):
        same(a @ x, b @ x)
    same(a.sum(0), b.sum(0))
    same(a.toarray(), b.toarray())
    wide = sparse.csr_array((rng.random(indptr[-1], "float32"), np.arange(indptr[-1]), indptr))
    same(wide.max(1), wide.get().max(1))

    # A row's bits depend on nothing but its entries and where they are stored.
    x = xp.asarray(rng.random(indptr[-1], "float32"))
    assert xp.array_equal(wide @ x, wide @ x) and xp.array_equal((wide @ x)[:4], wide[:4] @ x)
    assert counted("launches", lambda: wide @ x) <= 4


@pytest.mark.parametrize("compressed", [False, True])
def test_files_go_both_ways(compressed, tmp_path):
    pairs = [(a, b) for _, a, b in samples(11, 6)]
    for a, b in [*pairs, (sparse.coo_array([1, 0, 2]), theirs.coo_array([1, 0, 2]))]:
        sparse.save_npz(tmp_path / "ours", a, compressed)
        same(a, theirs.load_npz(tmp_path / "ours.npz"), storage=True)
        theirs.save_npz(tmp_path / "theirs", b, compressed)
        same(sparse.load_npz(tmp_path / "theirs.npz"), b, storage=True)


def test_files_of_other_formats_and_bad_files():
    def loaded(save, *arguments, **members):
        save(file := io.BytesIO(), *arguments, **members)
        return sparse.load_npz(io.BytesIO(file.getvalue()))

    dense = values(np.random.default_rng(12), (4, 6), "float32")
    for b in theirs.dia_matrix(dense), theirs.bsr_array(dense, blocksize=(2, 3)):
        same(loaded(theirs.save_npz, b), b.tocsr())
    with pytest.raises(ValueError, match="does not hold a sparse"):
        loaded(np.savez, x=dense)
    with pytest.raises(ValueError, match="column index 7"):
        loaded(np.savez, format=b"csr", shape=(1, 2), data=[1], indices=[7], indptr=[0, 1])


def test_pickles_and_copies():
    for _, a, b in samples(13, 6):
        assert b"sparse._" not in pickle.dumps(a)
        for other in pickle.loads(pickle.dumps(a)), copy.deepcopy(a), a.copy():
            same(other, b, storage=True)
            other.data[:] = 0
        same(a, b)


def test_which_conversions_share_data():
    for kind, format in itertools.product(KINDS[::2], ["csr", "csc", "coo"]):
        a = getattr(sparse, kind)(np.float32([[1, 0], [2, 3]]))
        converted, turned = getattr(a, f"to{format}")(), a.T
        a.data[:] = 0
        assert (converted.count_nonzero(), turned.count_nonzero()) == (3 * (format != a.format), 0)


def test_what_is_missing_is_named():
    with pytest.raises(AttributeError, match=r"scipy\.sparse\.lil_matrix"):
        _ = sparse.lil_matrix
    with pytest.raises(NotImplementedError, match="no dia format"):
        sparse.eye(2, format="dia")
    with pytest.raises(TypeError, match="toarray"):
        np.asarray(sparse.eye(2))
