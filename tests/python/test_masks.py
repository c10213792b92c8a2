"""`a[mask]` is counted only when its length is needed, and nothing else tells that it was not."""

import contextlib
import random
import threading
import warnings

import numpy as np
import pytest
from sweep import CALLS, assert_same, assert_same_state, inputs_of, run
from test_staying_alive import linux, passes

import gpuarray

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# float64 comes first, so that a device without it skips before an integer mean differs.
DTYPES = ["f8", "?", "i1", "u1", "i4", "u8", "f2", "f4", "c8"]
# The shape of the memory, and the view of it.
LAYOUTS = {
    "vector": ((21,), lambda x: x),
    "reversed": ((21,), lambda x: x[::-2]),
    "matrix": ((5, 6), lambda x: x),
    "transposed": ((5, 6), lambda x: x.T),
    "with gaps": ((5, 1, 6), lambda x: x[1:, :, ::2]),
}
MASKS = {"some": 0.5, "none": 0, "all": 1}

# Each leaves its result in `r` or in an input. `s` has no axes.
ELEMENTS = [
    "a[m] += 1",
    "a[m] *= b[m]",
    "a[m] -= s",
    "a[m] = b[m]",
    "a[m] = a[m] * 2 + b[m]",
    "a[m] = a[m] ** 2 + b[m]",
    "a[m] = 3 - a[m] * s",
    "a[m] = np.float32(2) * a[m] + np.int8(1)",
    "a[m] = xp.sqrt(a[m])",
    "a[m] = np.sqrt(abs(a[m]))",
    "a[m] = xp.maximum(xp.abs(b[m]), 2)",
    "a[m] = xp.clip(a[m], 1, 2)",
    "a[m] = a[m].clip(b[m], None)",
    "a[m] = xp.where(b[m] > 1, a[m], 0)",
    "a[m] = xp.where(s > 0, 1, b[m])",
    "a[m] = (b[m] != 1).astype('i2') + xp.astype(a[m] == 2, 'f4')",
    "a[a > 1] = a[a > 1] * 2",
    "a[m] = a[m] - a[m].sum()",
    "m[m] = a[m] > 1",
    "t = a[m]; u = t; t += b[m]; a[...] = 0; b[m] = u",
    "r = a[m].sum(), xp.sum(a[m] * b[m]), np.sum(a[m], 0, keepdims=True)",
    "r = a[m].sum(dtype='c8'), a[m].mean(dtype='c8')",
    "r = a[m].mean(), xp.mean(a[m] + 1, axis=-1), np.mean(a[m], keepdims=True)",
    "r = xp.minimum(a[m], 2).prod(), xp.prod(a[m] > 0)",
    "r = a[m].any(), xp.any(a[m] > 2), a[m].all(), xp.all(a[m] < 9)",
    "r = xp.count_nonzero(a[m], keepdims=True)",
    "r = a[m].var(), xp.std(a[m], ddof=1)",
    "r = xp.asarray([a[m].ndim, a[m].itemsize, a[m].device == a.device], 'i4')",
]
# `k` covers the leading axes, and `v` is one row.
ROWS = [
    "a[k] += b[k] * 2",
    "a[k] *= s",
    "a[k, ...] = b[k] * v + v[None]",
    "a[k, ..., 0] += b[k, ..., 1]",
    "a[k] -= a[k].sum(axis=0, keepdims=True)",
    "r = a[k].mean(axis=0), a[k].mean(), a[k].mean((0, -1), keepdims=True)",
    "r = a[k].sum(0), a[k].std(0), a[k].any(0), xp.count_nonzero(a[k], axis=0)",
]
COUNTED = [
    "r = a[m], a[m] * 2 + b[m], xp.where(a[m] > 1, b[m], s), a[m].astype('f4')",
    "r = a[m].max(), xp.argmin(a[m])",
    "r = a[m].var(ddof=2), a[m].sum(axis=())",
    "r = a[m].sum(axis=1)",
    "r = a[m] + b[~m]",
    "r = a[m] * xp.ones((2, 1), 'f4')",
    "r = b.reshape(-1)[xp.astype(a[m] > 1, 'i4')]",
    "a[m] = b[~m]",
    "a[m] += xp.ones(2, a.dtype)",
    "a[m] += xp.ones(len(a[m]), a.dtype)",
    "t = a[m]; t[t > 1] = 0; r = t",
    "t = a[m]; u = t * 2; t[...] = 1; r = t, u",
    "t = a[m]; u = +t; u[...] = 1; r = t, u",
    "t = a[m]; w = t[:]; t += t; r = t, w",
    "t = a[m]; u = xp.array(t); t *= b[m]; r = t, u",
    "t = a[m]; a[...] = 1; m[...] = ~m; r = t",
    "t = a[m]; m[...] = xp.flip(m); a[m] = t",
    "t = a[m] * s; s[...] = 0; r = t",
    "xp.broadcast_to(a, a.shape)[m] = b[m]",
]


def downloaded():
    return gpuarray.default_device().stats()["bytes_downloaded"]


@contextlib.contextmanager
def no_wait():
    before = downloaded()
    yield
    assert downloaded() == before


def inputs(xp, shape, view, dtype, share):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(0, 4, shape) * (1 + 1j if dtype == "c8" else 1) for _ in range(2))
    memory = {"a": a.astype(dtype), "b": b.astype(dtype), "m": rng.random(shape) < share}
    memory = {name: xp.array(host) for name, host in memory.items()}
    names = {name: view(array) for name, array in memory.items()}
    return names | {"xp": xp, "np": np, "s": xp.array(2, dtype), "memory": list(memory.values())}


def outcome(text, names):
    """The kind of exception that `text` raises, if any."""
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(text, names)
    except (TypeError, ValueError) as error:
        return TypeError if isinstance(error, TypeError) else ValueError
    return None


def results(names):
    r = names.get("r", ())
    return [*(r if isinstance(r, tuple) else [r]), *names["memory"]]


def compare(text, make, what, waiting=no_wait):
    ours, theirs = make(gpuarray), make(np)
    with waiting():
        error = outcome(text, ours)
        gpuarray.eval(*results(ours))
    assert error == outcome(text, theirs), what
    for got, want in zip(results(ours), results(theirs), strict=True):
        assert_same(got, want, what)
        assert got.flags.c_contiguous, what


def cases(layouts):
    """Every dtype, layout and mask, though not in every combination."""
    yield from ((dtype, layouts[0], mask) for dtype in DTYPES for mask in MASKS)
    yield from (("f4", layout, mask) for layout in layouts[1:] for mask in MASKS)


@pytest.mark.parametrize("text", ELEMENTS + COUNTED)
def test_a_mask_over_every_axis(text):
    waiting = contextlib.nullcontext if text in COUNTED else no_wait
    for dtype, layout, mask in cases(list(LAYOUTS)):

        def make(xp, given=(*LAYOUTS[layout], dtype, MASKS[mask])):
            return inputs(xp, *given)

        compare(text, make, f"{dtype}, {layout}, {mask}", waiting)


@pytest.mark.parametrize("text", ROWS)
def test_a_mask_over_short_rows(text):
    # The shape of the memory, the view of it, and the mask's number of axes.
    layouts = {
        "rows": ((9, 3), lambda x: x, 1),
        "widest": ((9, 16), lambda x: x, 1),
        "matrices, transposed": ((2, 3, 9), lambda x: x.T, 1),
        "an image": ((4, 5, 3), lambda x: x[::-1], 2),
    }
    for dtype, layout, mask in cases(list(layouts)):

        def make(xp, layout=layouts[layout], dtype=dtype, share=MASKS[mask]):
            shape, view, ndim = layout
            names = inputs(xp, shape, view, dtype, share)
            first = (0,) * (len(shape) - ndim)
            return names | {"k": names["m"][(..., *first)], "v": names["b"][(0,) * ndim].copy()}

        compare(text, make, f"{dtype}, {layout}, {mask}")


@pytest.mark.parametrize(
    "text",
    [
        "a[m[:, 0]] += b[m[:, 0]]",
        "a[:, m[0]] += b[:, m[0]]",
        "r = a[m[:, 0], :0].sum(0), a[m[:, 0], :3].sum(1), a[m[0, 0, ...]].sum(0)",
        "r = a[m[:, 0], :3] + a[m[:, 0], :1]",
        "a[m[:, 0], 0] = b[m[:, 0], :1]",
        "a[m[:, :1][..., 0], :1] = b[:, :1][m[:, :1]]",
    ],
)
def test_other_shapes_are_counted(text):
    for share in MASKS.values():

        def make(xp, share=share):
            return inputs(xp, (7, 17), lambda x: x, "f4", share)

        compare(text, make, str(share), contextlib.nullcontext)


def test_what_is_not_chosen_does_not_leak():
    a = gpuarray.asarray([1, np.nan, 3, np.inf, -np.inf, 0], "f4")
    m = gpuarray.isfinite(a) & (a != 0)
    with no_wait():
        totals = [a[m].sum(), a[m].prod(), a[m].mean(), a[m].var(), (3 / a[m]).sum(), a[m].all()]
        chosen = [a[a != 0].sum(), a[~gpuarray.isinf(a)].std(), a[a > 0].var()]
        a[m] = a[m] * 0
    assert [total.item() for total in totals] == [4, 3, 2, 1, 4, True]
    assert all(np.isnan(total.item()) for total in chosen)
    np.testing.assert_array_equal(a.get(), [0, np.nan, 0, np.inf, -np.inf, 0])


@pytest.mark.parametrize("dtype", ["f2", gpuarray.bfloat16, "i1"])
def test_a_mean_of_more_than_its_dtype_can_count(dtype):
    a = gpuarray.full(200_001, 100, dtype)
    m = gpuarray.arange(a.size) % 2 == 0
    with no_wait():
        mean = a[m].mean()
    assert (mean.dtype, mean.item()) == (a.mean().dtype, 100)


@pytest.mark.parametrize(
    "text", ["a[m] += 1", "a[m] = a[m] * 2 + b[m]", "a[m] = xp.where(b[m] > 0, a[m], 0)"]
)
def test_a_masked_update_is_one_launch(text):
    names = inputs(gpuarray, (64, 64), lambda x: x, "f4", 0.5)
    device = gpuarray.default_device()
    before = device.stats()["launches"]
    exec(text, names)
    gpuarray.eval(names["a"])
    assert device.stats()["launches"] == before + 1


def test_errors_and_warnings_come_at_the_call():
    a = gpuarray.asarray([1, 2, 3], "i1")
    t, z = a[a > 1], (a * np.complex64(1j))[a > 1]
    assert type(t) is gpuarray.Array
    with no_wait():
        with pytest.raises(TypeError, match="same_kind"):
            t += 0.5
        with pytest.raises(OverflowError):
            t + 300
        with pytest.raises(ValueError, match="power"):
            t**-1
        with pytest.raises(TypeError):
            z & 1
        for cast in [lambda: z.astype("f4"), lambda: z.sum(dtype="f4")]:
            with pytest.warns(np.exceptions.ComplexWarning) as caught:
                cast()
            assert [warning.filename for warning in caught] == [__file__]
        with pytest.warns(np.exceptions.ComplexWarning):
            a[a > 1] = z
    assert t.mean(dtype="i4").item() == np.array([2, 3]).mean(dtype="i4")
    assert (t.tolist(), a.tolist()) == ([2, 3], [1, 0, 0])


def test_a_selection_is_counted_once():
    a = gpuarray.arange(10)
    t = a[a > 6]
    u = t * 2
    assert len(t) == 3
    with no_wait():
        assert (t.shape, u.shape, (t + u).shape) == ((3,), (3,), (3,))


def test_long_and_shared_expressions():
    a = gpuarray.asarray([1, 2, 3], "u4")
    t, want = a[a > 1], np.array([2, 3], "u4")
    with no_wait():
        for _ in range(15):
            t, want = t * t + t, want * want + want
        total = t.sum()
    assert total.item() == want.sum()
    for _ in range(3000):
        t += 1
    assert t.tolist() == (want + 3000).tolist()


def test_a_selection_that_is_used_again_and_again_is_packed():
    a = gpuarray.arange(10)
    t = a[a > 6]
    assert [(t * i).sum().item() for i in range(20)] == [24 * i for i in range(20)]
    with no_wait():
        assert len(t) == 3


def test_shared_memory_is_read_at_the_call():
    host = np.arange(4.0)
    a = gpuarray.asarray(host, device="cpu", copy=False)
    t = a[a > 1]
    host[:] = 0
    assert t.tolist() == [2, 3]


@linux
def test_a_count_that_fails_can_be_tried_again(tmp_path):
    program = """
        a = xp.broadcast_to(xp.asarray([1j], "c8"), (2**24,))
        t = a[xp.sort(xp.arange(2**24)) > 0]
        xp.ones(2**20).sum().item()
        limit(100 << 20)
        try:
            len(t)
            raise AssertionError("there was room")
        except MemoryError:
            t += 1
        limit(1 << 40)
        assert t.shape == (2**24 - 1,) and t[-1] == 1 + 1j
    """
    passes(program, tmp_path, GPUARRAY_DEVICE="cpu")


def test_threads_lose_no_update_while_one_counts():
    a = gpuarray.arange(1000)

    def add(t, start):
        start.wait()
        for _ in range(6):
            t += 1

    for _ in range(20):
        t, start = a[a % 2 == 0], threading.Barrier(4)
        threads = [threading.Thread(target=add, args=(t, start)) for _ in range(3)]
        for thread in threads:
            thread.start()
        start.wait()
        assert len(t) == 500
        for thread in threads:
            thread.join()
        assert t.tolist() == list(range(18, 1018, 2))


def statement(rng, has_rows):
    """A step of a program over the arrays a and b, the masks m and n, and selections t, u and v."""
    array, mask, name = (lambda names=names: rng.choice(names) for names in ("ab", "mmn", "tuv"))
    column = ", 0" if has_rows else ""
    k = rng.choice([mask(), mask(), f"a[:{column}] > 0"])

    def selection(depth=2):
        if depth == 0 or rng.random() < 0.3:
            return rng.choice([f"{array()}[{k}]", f"{array()}[{k}]", name()])
        x, y = selection(depth - 1), rng.choice([selection(depth - 1), "3", "s"])
        forms = [f"({x} + {y})", f"({y} * {x})", f"(-{x})", f"xp.maximum({x}, {y})"]
        return rng.choice(
            [*forms, f"xp.where({x} > 0, {y}, {x})", f"{x}.astype('i1').astype('i4')"]
        )

    start = rng.randrange(12)
    return rng.choice([
        f"{name()} = {selection()}",
        f"{name()} = {selection()}",
        f"{name()} += {selection(1)}",
        f"{name()} *= 3",
        f"{name()}[:1] = 7",
        f"{name()} = xp.zeros(1, 'i4')",
        f"{array()}[{k}] = {selection()}",
        f"{array()}[{k}] -= {selection(1)}",
        f"{array()}[{k}] += 1",
        f"{array()}[{start}:{start + 3}] = {start - 6}",
        f"{array()} *= -1",
        f"{mask()}[{start}] = {rng.random() < 0.5}",
        f"{mask()}[...] = {array()}[:{column}] % 3 == 0",
        f"{mask()}[{k}] = {array()}[{k}{column}] > 0",
        f"s[...] = {start}",
        f"kept.append({selection()}.{rng.choice(['sum', 'prod', 'any', 'all'])}())",
        f"kept.append(xp.asarray(len({name()})))",
        f"kept.append({selection()}.copy())",
        f"kept.append({name()})",
        f"sync({rng.choice(['a', 'b', 'm'])})",
    ])  # fmt: skip


@pytest.mark.parametrize("seed", range(150))
def test_random_programs(seed):
    rng, has_rows = random.Random(seed), seed % 3 == 0
    program = ["t, u, v = a[m], b[m], a[n]", *(statement(rng, has_rows) for _ in range(40))]
    values = np.random.default_rng(seed).integers(-5, 6, (4, 12, 2) if has_rows else (4, 12), "i4")
    masks = values[2:].reshape(2, 12, -1)[..., 0] > 0
    states = []
    for xp in (gpuarray, np):
        state = dict(zip("abmns", map(xp.array, [*values[:2], *masks, np.int32(2)]), strict=True))
        sync = gpuarray.synchronize if seed % 5 == 0 else lambda: None
        state |= {"xp": xp, "kept": [], "sync": lambda x, sync=sync: (x.tolist(), sync())}
        states.append(state)
    for number, line in enumerate(program):
        ours, theirs = (outcome(line, state) for state in states)
        assert ours == theirs, program[: number + 1]
    arrays = ([*map(state.get, "abmntuv"), *state["kept"]] for state in states)
    for got, want in zip(*arrays, strict=True):
        assert_same(got, want, "\n".join(program))


@pytest.mark.parametrize("call", [call for call in CALLS if inputs_of(call)])
def test_every_function_takes_an_uncounted_selection_as_a_counted_one(call):
    mask = gpuarray.asarray([True, False, True, True])

    def uncounted(x):
        # The row that is left out would show in most results.
        return gpuarray.concat([x[:1], gpuarray.ones_like(x[:1]), x[1:]])[mask]

    def counted(x):
        selection = uncounted(x)
        assert len(selection) == 3
        return selection

    for layout in ["vector", "transposed"]:
        got, want = (
            run(call, gpuarray, layout, **dict.fromkeys(inputs_of(call), change))
            for change in (uncounted, counted)
        )
        assert (repr(got.error), got.warned) == (repr(want.error), want.warned), layout
        assert_same_state(got, want, layout)
        for ours, theirs in zip(got.results, want.results, strict=True):
            assert type(ours) is type(theirs), layout
            if isinstance(ours, gpuarray.Array):
                assert ours.flags == theirs.flags, layout
                for name in got.inputs:
                    shares = gpuarray.may_share_memory(theirs, want.inputs[name])
                    assert gpuarray.may_share_memory(ours, got.inputs[name]) == shares, layout
