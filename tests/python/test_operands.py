"""Other libraries' operands and outputs, which must not be misread or left unwritten."""

import enum
import operator
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuarray as xp

OPERATORS = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power",
    "floordiv": "floor_divide", "mod": "remainder", "and_": "bitwise_and", "or_": "bitwise_or",
    "xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift", "matmul": "matmul",
}  # fmt: skip


class Recorder:
    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return ufunc, [x is self for x in inputs], {k: len(v) for k, v in options.items()}

    def __array__(self, dtype=None, copy=None):
        return np.ones(2, int)


def test_an_implicit_conversion_cannot_be_written_and_an_explicit_one_can():
    a = xp.zeros((2, 3))
    for view in [np.asarray(a), np.asarray(a.T), np.asarray(a, "f8"), np.asarray(a.flat)]:
        with pytest.raises(ValueError, match="read-only"):
            view[...] = 1
    for copy in [np.array(a), np.asarray(a, "f4"), a.get(), xp.asnumpy(a), np.asarray(a.sum())]:
        copy[...] = 1
    assert not a.any()


@pytest.mark.parametrize(
    "write",
    [
        lambda host, a: np.copyto(host, a),
        lambda host, a: np.add(a, 0, out=host),
        lambda host, a: np.clip(a, 0, 1, out=host),
        lambda host, a: np.cumprod(a, out=host),
        lambda host, a: np.sum(a[None], 0, out=host),
        lambda host, a: np.add.reduce(a[None], out=host),
        lambda host, a: np.put(host, xp.arange(2), a),
        lambda host, a: np.add.at(host, xp.arange(2), a),
        lambda host, a: xp.nan_to_num(np.add(host, np.nan, out=host), copy=False, nan=1),
        lambda host, a: xp.reshape(host, (1, 2), copy=False).fill(1),
        lambda host, a: xp.asarray(host, copy=False).fill(1),
        lambda host, a: xp.blas.gemv(1, xp.eye(2), a, 0, host),
        lambda host, a: xp.random.default_rng(0).random(out=host),
    ],
)
def test_a_host_array_is_changed_or_refused(write):
    host = np.zeros(2)
    try:
        write(host, xp.ones(2))
    except (TypeError, ValueError):
        assert not np.nan_to_num(host).any()
    else:
        assert_array_equal(host, [1, 1])


def test_masked_elements_are_refused_and_an_unused_mask_is_not():
    a, whole = xp.ones(2), np.ma.masked_array([1, 0], [False, False])
    hidden = np.ma.masked_array([1, 0], [False, True])
    for use in [a.__mul__, a.__eq__, a.__imul__, a.__matmul__, a.__getitem__, xp.mean, xp.asnumpy]:
        with pytest.raises(ValueError, match="filled"):
            use(hidden)
    for use in [a.fill, a.__add__, xp.arange, lambda number: xp.full(2, number)]:
        with pytest.raises(ValueError, match="filled"):
            use(np.ma.masked)
    assert (a * whole).tolist() == xp.asarray(hidden).tolist() == [1, 0]
    assert type(a * whole) is xp.Array


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_reach_another_classes_array_ufunc(name):
    ours, theirs, other = xp.arange(2), np.arange(2), Recorder()
    plain, in_place = getattr(operator, name), getattr(operator, f"i{name.rstrip('_')}")
    assert plain(ours, other) == plain(theirs, other)
    assert plain(other, ours) == plain(other, theirs)
    assert in_place(ours, other) == (getattr(np, OPERATORS[name]), [False, True], {"out": 1})


def test_comparisons_and_ufuncs_reach_it_too():
    ours, theirs, other = xp.arange(2), np.arange(2), Recorder()
    for compare in [operator.eq, operator.ne, operator.lt, operator.ge, divmod]:
        assert compare(ours, other) == compare(theirs, other)
    assert xp.hypot(ours, other, ours) == np.hypot(theirs, other, theirs)
    assert xp.exp(other) == np.exp(other)


def test_a_class_that_declines_is_converted():
    class Declining(Recorder):
        def __array_ufunc__(self, *inputs, **options):
            return NotImplemented

    assert (xp.arange(2) - Declining()).tolist() == [-1, 0]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_keeps_its_own_product():
    a, matrix = np.arange(4).reshape(2, 2), np.matrix([[0, 1], [1, 0]])
    assert_array_equal(np.asarray(xp.asarray(a) * matrix), a * matrix)
    assert_array_equal(np.asarray(matrix * xp.asarray(a)), matrix * a)


@pytest.mark.parametrize("other", [Decimal(1), Fraction(1), [1, None, 2], np.array([0, 1, None])])
def test_equality_with_objects_that_could_be_equal_is_refused(other):
    for compare in (operator.eq, operator.ne):
        with pytest.raises(TypeError, match="cannot compare"):
            compare(xp.arange(3), other)


@pytest.mark.parametrize("other", [None, "text", b"bytes", object(), {1: 2}, int, Ellipsis])
def test_equality_with_other_objects_is_by_element(other):
    assert ((xp.arange(2) == other).tolist(), (other != xp.arange(2)).tolist()) == (
        [False] * 2,
        [True] * 2,
    )


def test_a_scalar_compares_as_its_number():
    total = xp.arange(3).sum()
    assert (total == Decimal(3), total != Fraction(7, 2), total == "3") == (True, True, False)
    assert xp.arange(2.0) == pytest.approx([0, 1])


def test_a_subclass_of_int_is_not_weak():
    level = enum.IntEnum("Level", {"HIGH": 100}).HIGH
    assert_array_equal((xp.full(1, 100, "i1") + level).get(), np.int8([100]) + level, strict=True)


def test_a_warning_that_is_an_error_leaves_the_target_unwritten():
    a = xp.zeros(2)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for value in [xp.asarray([1j + 1]), np.array([1j + 1]), np.complex64(1j + 1)]:
            with pytest.raises(np.exceptions.ComplexWarning):
                a[:] = value
    assert not a.any()
