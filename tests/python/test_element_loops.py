"""On the CPU, elements and a loop's short lines are computed at the call, with the same results."""

import itertools
import operator
import random

import numpy as np
import pytest

import gpuarray as xp

DTYPES = "? u1 i2 i4 i8 u8 f2 f4 f8 c8 c16".split()  # noqa: SIM905
NUMBERS = [0, 1, -1, 3, -7, 64, 200, 2**31, -(2**63), 0.3, -0.0, 1e30, 1e-40, np.inf, np.nan]
OPERATORS = "add sub mul truediv floordiv mod and_ or_ xor lshift rshift lt le eq ne gt ge"
UFUNCS = {
    ufunc.__name__: ufunc
    for ufunc in vars(xp).values()
    if isinstance(ufunc, xp.ufunc) and ufunc.nout == 1 and not ufunc.signature
}
LONG_ENOUGH = 40


def on_cpu(host):
    return xp.asarray(host, device="cpu")


def launches():
    return xp.device("cpu").stats()["launches"]


def awkward(dtype, turn=0):
    with np.errstate(all="ignore"):
        host = np.roll(np.array(NUMBERS).astype(dtype), turn)
    return on_cpu(host)


def in_a_loop(array):
    """The same elements, in an array that a loop has been writing."""
    written = xp.zeros_like(array)
    for step in range(LONG_ENOUGH):
        written[step % len(array)] = array[step % len(array)]
    return written


def outcome(compute):
    """The dtype and the elements, with any NaN as any other, or else the type of the error."""
    try:
        host = np.array([np.asarray(part) for part in compute()])
    except (TypeError, ValueError, OverflowError) as error:
        return type(error)
    return host.dtype, repr(host.ravel().tolist())


@pytest.mark.parametrize("name", UFUNCS)
def test_a_ufunc_gives_the_same_bits_for_an_element_a_line_and_a_kernel(name):
    ufunc = UFUNCS[name]
    for dtype in DTYPES:
        arrays = [awkward(dtype, 4 * turn) for turn in range(ufunc.nin)]
        lines = [in_a_loop(array) for array in arrays]
        expected = outcome(lambda: [ufunc(*arrays)])
        assert outcome(lambda: [ufunc(*lines)]) == expected, dtype
        assert outcome(lambda: map(ufunc, *arrays)) == expected, dtype


@pytest.mark.parametrize("name", OPERATORS.split())
def test_an_operator_gives_the_same_bits_for_scalars_as_for_arrays(name):
    apply = getattr(operator, name)
    for first, second in itertools.product(DTYPES, repeat=2):
        a, b = awkward(first), awkward(second, 4)
        assert outcome(lambda: map(apply, a, b)) == outcome(lambda: [apply(a, b)]), (first, second)
    for dtype, number in itertools.product(DTYPES, [True, 2**70, 1j, *NUMBERS]):
        a = awkward(dtype)
        for one in (lambda x: apply(x, number), lambda x: apply(number, x)):
            assert outcome(lambda: map(one, a)) == outcome(lambda: [one(a)]), (dtype, number)


def statement(draw):
    """On the matrix `a`, the vector `v` and the list `kept`."""
    i, j, k, n = draw.randrange(-6, 6), draw.randrange(-6, 6), draw.randrange(6), draw.randrange(7)
    lines = [f"a[{i}, :{n}]", f"a[{6 - n}:, {j}]", f"v[:{n}]", f"v[::-1][:{n}]", f"v[{6 - n}:]"]
    elements = [f"a[{i}, {j}]", f"a[{j}, {k}]", f"v[{i}]", f"v[{k}]"]
    (x, y, z), (p, q) = draw.choices(lines, k=3), draw.choices(elements, k=2)
    common = [
        f"{p} = ({q} * 3 + {k}) % 11",
        f"{p} -= {q}",
        f"{p}, {q} = {q}, {p}",
        f"{p} = {k} if {q} > 4 else {q} + 1",
        f"{p} = ({x} @ {y}) % 13",
        f"{x} = apart({y})",
        f"{x} = ({y} - {p} * {z}) % 7",
        f"{x} += {y}",
        f"{x} = xp.where({y} > {p}, {z}, {k})",
        f"kept.append({p})",
        f"kept.append({x} + 1)",
        f"kept.append({x}.copy())",
        f"kept.append({x}.sum() + a[{k}].max())",
    ]
    rare = ["kept.append(a * 2)", "kept.append(a.T @ v)", "a %= 5", f"v[:] = xp.sort(a[{k}])"]
    rare += [f"{x}[{y} > 4] -= 1", f"xp.add.at(v, [0, {k}, 0], 1)", "kept.append(v[v % 6])"]
    return draw.choice(rare if draw.random() < 0.03 else common)


@pytest.mark.parametrize("seed", range(12))
def test_a_long_loop_of_small_statements_gives_numpys_answers(seed):
    draw, results = random.Random(seed), []
    program = compile("\n".join(statement(draw) for _ in range(600)), "loop", "exec")
    # NumPy assigns between crossing lines of one array as if they did not overlap.
    for module, upload, apart in [(np, np.array, np.copy), (xp, on_cpu, xp.asarray)]:
        a, v = np.arange(36).reshape(6, 6), np.arange(6, dtype=["i8", "i4"][seed % 2])
        names = {"xp": module, "apart": apart, "a": upload(a), "v": upload(v), "kept": []}
        exec(program, names)
        results.append([np.asarray(x).tolist() for x in [*names["kept"], names["a"], names["v"]]])
    assert results[1] == results[0]


def test_ready_elements_take_no_launch():
    a, before = on_cpu(np.arange(100.0)), launches()
    for i in range(1, 100):
        if a[i] > 10:
            a[i] = xp.sqrt(a[i]) + a[i - 1]
    assert float(a[-1]) == pytest.approx(10 + np.sqrt(np.arange(11, 100)).sum())
    assert launches() == before


def test_a_loop_over_rows_stops_launching():
    host = np.random.default_rng(0).random((200, 200)) + 200 * np.eye(200)
    low, x, counts = on_cpu(np.tril(host)), xp.zeros(200, device="cpu"), []
    for i in range(200):
        x[i] = (1 - low[i, :i] @ x[:i]) / low[i, i]
        counts.append(launches())
    assert counts[LONG_ENOUGH] == counts[-1]
    np.testing.assert_allclose(np.tril(host) @ x.get(), 1)


def test_an_index_that_is_overwritten_is_checked_again():
    a, places = on_cpu(np.arange(5)), on_cpu([0, 1, 2])
    assert a[places].tolist() == [0, 1, 2]
    places[1] = 5
    with pytest.raises(IndexError):
        a[places]


def test_an_element_is_refused_what_an_array_would_be():
    a = on_cpu(np.zeros((2, 3), "u1"))
    for key in [(2, 0), (0, -4), (0, 0, 0), (0, 2**70)]:
        with pytest.raises(IndexError):
            a[key]
        with pytest.raises(IndexError):
            a[key] = 1
    with pytest.raises(OverflowError):
        a[0, 0] = 256
    a.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        a[0, 0] = 1
    assert not a.any()


def test_any_byte_but_0_is_a_true_element():
    flags = on_cpu(np.array([2, 1, 0], "u1")).view(bool)
    assert [int(flag & flags[1]) for flag in flags] == [1, 1, 0]
    assert (in_a_loop(on_cpu(np.array([2, 1, 0], "u1"))).view(bool) & True).tolist() == [1, 1, 0]


def test_a_write_that_must_wait_may_follow_any_number_that_need_not():
    for count in [31, 32, 254, 255, 256, 600]:
        a = on_cpu(np.zeros(600))
        for i in range(count):
            a[i] = 1
        doubled = (a.reshape(20, 30) * 2).T
        a[1:3] = doubled[0, -2:] + 5
        assert a[:4].tolist() == [1, *[7 if count == 600 else 5] * 2, 1]
        assert doubled.sum() == 2 * count
