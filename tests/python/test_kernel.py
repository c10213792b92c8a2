"""`gpuarray.kernel`, `blas` and `dht`, on the default device."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gpuarray as xp
from gpuarray.kernel import (
    Accumulator,
    ArrayType,
    Computation,
    Elementwise,
    Grid,
    Parameter,
    RawElementwise,
    RawKernel,
    Reduction,
    Transformation,
    byte_offset,
)

is_cpu = xp.default_device().info["backend"] == "cpu"
raw = pytest.mark.skipif(is_cpu, reason="the CPU runs no hand-written source")
X, Y = Parameter.input("x", "float32"), Parameter.output("y", "float32")
SUM = Reduction([X], [Accumulator("total", "float32", "x", "a + b", "0")])
GRID = np.arange(6, dtype="float32").reshape(2, 3)


def floats(values: Any) -> xp.Array:
    return xp.asarray(values, dtype="float32")


def same(got: xp.Array, want: Any) -> None:
    assert_array_equal(xp.asnumpy(got), want, strict=True)


def names(kernel: Any) -> list[str]:
    return [parameter.name for parameter in kernel.parameters]


def launches() -> int:
    xp.synchronize()
    return xp.default_device().stats()["launches"]


def test_broadcastable_takes_a_bool_for_each_axis() -> None:
    for flags in [(True, False), [np.True_, np.False_], np.array([True, False])]:
        assert ArrayType("float32", 2, broadcastable=flags).extents == (1, None)
    assert ArrayType("float32", broadcastable=(False, False, True)).extents == (None, None, 1)
    assert ArrayType("float32", 2, broadcastable=(1, 0)).extents == (1, 1)
    with pytest.raises(ValueError, match="one bool for each axis"):
        ArrayType("float32", 3, broadcastable=(True, False))
    with pytest.raises(TypeError, match="axes or bools"):
        ArrayType("float32", 2, broadcastable=(True, 0))


def test_array_types() -> None:
    column = ArrayType("float32", 2, broadcastable=1)
    assert (column.dtype.name, column.ndim, column.extents) == ("float32", 2, (None, 1))
    assert (column.shape, column.device, str(column)) == (None, None, "float32 (?, 1)")
    made = column.empty((5, 1))
    column.check(made)
    assert ArrayType.of(made) in {ArrayType("float32", shape=(5, 1), device=made.device)}
    assert ArrayType("int8", shape=()).empty().shape == ()
    assert (ArrayType.of(float).shape, ArrayType.of(float).ndim) == (None, None)
    with pytest.raises(ValueError, match=r"the shape is \(1, 5\)"):
        column.check(made.T)
    with pytest.raises(TypeError, match="the dtype is float32"):
        column.with_dtype("int8").check(made)
    with pytest.raises(TypeError, match="no fixed shape"):
        column.empty()


def test_arguments_by_place_name_and_default() -> None:
    k, c = Parameter.scalar("k", "float32", 2), Parameter.scalar("c", "float32")
    line, x = Elementwise([Y, X, k, c], "y = k * x + c"), floats(GRID)
    assert line.parameters == (Y, X, k, c)
    same(line.apply(x, 3, np.float64(1)), 3 * GRID + 1)
    same(line.apply(c=x.sum(), x=x), 2 * GRID + 15)
    line(x, c=1, x=x[0])
    same(x, np.tile(2 * GRID[0] + 1, (2, 1)))
    mistakes: list[tuple[tuple[Any, ...], dict[str, Any], str]] = [
        ((x, x), {}, "`c` is missing"),
        ((x, x, 1, 1, 1), {}, "got 5"),
        ((x, x), {"c": 1, "x": x}, "`x` is not one, or is given twice"),
        ((GRID, x, 1, 1), {}, "`y` must be a gpuarray.Array"),
        ((x, x, x, 1), {}, "`k`: expected a number"),
        ((x, x.astype("int32"), 1, 1), {}, "the dtype is int32"),
    ]
    for arguments, named, message in mistakes:
        with pytest.raises(TypeError, match=message):
            line(*arguments, **named)


def test_several_outputs_and_halves() -> None:
    half, count = Parameter.output("half", "float16"), Parameter.in_out("count", "int32")
    kernel = Elementwise([half, count, X], "half = x, count += 1", convert_f16=True)
    halves, counts = kernel.apply(xp.zeros(3, dtype="int32"), floats([1.444, 2.555, 7.999]))
    assert (halves.tolist(), counts.tolist()) == ([1.4443359375, 2.5546875, 8.0], [1, 1, 1])


def test_mistakes_in_code_have_their_place() -> None:
    with pytest.raises(xp.CompileError, match="line 2, column 5"):
        Elementwise([Y, X], "y = x;\ny = z")
    with pytest.raises(IndexError, match="outside `x`"):
        Elementwise([Y, X], "y = x + x[i + 1]").apply(floats([1, 2]))


def test_kernels_fuse_with_the_operations_around() -> None:
    x, square = floats(GRID), Elementwise([Y, X], "y = x * x")
    before = launches()
    assert (square.apply(x + 1) * 2).sum().item() == 182
    assert launches() - before == 1


def test_reductions_and_scans() -> None:
    x = floats(GRID)
    same(SUM.reduce(x), GRID.sum())
    same(SUM.reduce(x=x, axis=1, keepdims=True), GRID.sum(1, keepdims=True))
    same(SUM.scan(x, axis=0), GRID.cumsum(0))
    same(SUM.scan(x, exclusive=True), GRID.cumsum(1) - GRID)
    same(Computation.reduce(SUM, 0, keepdims=True).apply(x), GRID.sum(0, keepdims=True))
    same(Computation.scan(SUM, (0, 1)).apply(x), GRID.cumsum().reshape(2, 3))


def test_connections_rewrite_the_signature() -> None:
    scale = Transformation.mul_param("float32", "float32")
    product = (
        Computation.matmul("float32", "float32")
        .connect("a", scale, "output", left="input", k="param")
        .connect("output", Transformation.cast("float32", "int32"), "input")
    )
    assert names(product) == ["output", "left", "k", "b"]
    out = xp.empty((2, 2), dtype="int32")
    product(out, left=floats(GRID), b=floats(GRID.T), k=2)
    same(out, (2 * GRID @ GRID.T).astype("int32"))
    same(Computation.transpose(ArrayType("float32", 2), (1, 0)).apply(floats(GRID)), GRID.T)
    with pytest.raises(ValueError, match="there is no `c`"):
        product.connect("c", scale, "output")


def test_fft_with_a_transformation_of_its_output() -> None:
    parts = Computation.fft("complex64", -1).connect(
        "output", Transformation.split_complex("complex64"), "input"
    )
    for inverse, transform in [(False, np.fft.fft), (True, np.fft.ifft)]:
        real, imag = parts.apply(xp.asarray(GRID, dtype="complex64"), inverse=inverse)
        assert_allclose(xp.asnumpy(real + 1j * imag), transform(GRID), atol=1e-5)


def test_ready_made_transformations() -> None:
    x, made = floats(GRID), Transformation
    cases: list[tuple[Transformation, tuple[Any, ...], Any]] = [
        (made.copy(x), (x,), GRID),
        (made.copy_broadcasted(x, "float32"), (x[0],), GRID[[0, 0]]),
        (made.add_param(x, "int32"), (x, 2), GRID + 2),
        (made.div_param(x, "float32"), (x, 2), GRID / 2),
        (made.add_const(x, 3), (x,), GRID + 3),
        (made.mul_const(x, 3), (x,), GRID * 3),
        (made.div_const(x, 4), (x,), GRID / 4),
        (made.norm_const(x, 2), (-x,), GRID**2),
        (made.combine_complex("complex64"), (x, -x), GRID - 1j * GRID),
        (made.broadcast_const(x, 7), (), np.full_like(GRID, 7)),
        (made([Y, X, Parameter.scalar("k", int)], "y = x - k").with_constants(k=1), (x,), GRID - 1),
    ]
    for transformation, arguments, want in cases:
        same(transformation.apply(*arguments), want)
    assert made.ignore(x).apply(x) == ()


def test_functions_compose_and_raise_their_own_exceptions() -> None:
    mistake = KeyError("the user's own")

    def checked(x: xp.Array, limit: float) -> xp.Array:
        if x.max() > limit:
            raise mistake
        return x + 1

    inner = Computation([Y, X, Parameter.scalar("limit", float)], checked)
    outer = Computation([Y, X], lambda x: [inner.apply(x, limit=10)])
    outer = outer.connect("x", Transformation.mul_param("float32", "float32"), "output")
    out = floats(GRID)
    with pytest.raises(KeyError) as raised:
        outer(out, out, 3)
    assert raised.value is mistake and raised.traceback[-1].name == "checked"
    same(out, GRID)
    same(outer.apply(out, 2), 2 * GRID + 1)
    with pytest.raises(TypeError, match="the result for `y`"):
        Computation([Y, X], lambda x: x.astype("int8")).apply(out)


def test_a_function_that_holds_its_computation_is_collected() -> None:
    class Model:
        def __init__(self) -> None:
            self.step = Computation([Y, X], self.forward)

        def forward(self, x: xp.Array) -> xp.Array:
            return -x

    model = Model()
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


@pytest.mark.skipif(not is_cpu, reason="not every OpenCL simulator is thread-safe")
def test_functions_run_from_many_threads() -> None:
    shifted = Computation([Y, X], lambda x: x - x.min().item())
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda k: shifted.apply(floats(GRID + k)).sum().item(), range(100))
        assert set(totals) == {15}


REVERSE = """
KERNEL void reverse(GLOBAL_MEM float *x, ga_size offset GA_DECL_SHARED_PARAM(float, row)) {
  GA_DECL_SHARED_BODY(float, row)
  x = (GLOBAL_MEM float *)((GLOBAL_MEM char *)x + offset) + GID_1 * LDIM_0;
  row[LID_0] = x[LID_0];
  local_barrier();
  x[LID_0] = row[LDIM_0 - 1 - LID_0];
}"""


@raw
def test_raw_kernels() -> None:
    data, x = Parameter.in_out("x", "float32"), floats([[7, 8, 9], *GRID])
    reverse = RawKernel(REVERSE, "reverse", [data, Parameter.scalar("offset", "uint64")])
    assert reverse.device == x.device and reverse.info.max_group_size >= 3
    reverse.launch(Grid((1, 2), 3, local_bytes=12), x[1:], offset=byte_offset(x[1:]))
    assert x.tolist() == [[7, 8, 9], [2, 1, 0], [5, 4, 3]]
    with pytest.raises(ValueError, match="one to three"):
        reverse.launch(Grid((1, 1, 1, 1), 1), x, 0)

    source = """KERNEL void count(GLOBAL_MEM float *x, ga_uint n) {
        ga_uint i = GID_0 * LDIM_0 + LID_0;
        if (i < n) x[i] = i;
    }"""
    counts = xp.zeros(1000, dtype="float32")
    RawKernel(source, "count", [data, Parameter.scalar("n", "uint32")]).launch(1000, counts, 1000)
    same(counts, np.arange(1000, dtype="float32"))
    with pytest.raises(xp.CompileError, match="missing"):
        RawKernel("KERNEL void k() { missing = 1; }", "k", [])


@raw
def test_raw_elementwise_kernels() -> None:
    twice, x = (
        RawElementwise([Y, X], "y = TWICE(x)", preamble="#define TWICE(v) 2 * v"),
        floats(GRID),
    )
    same(twice.apply(x), 2 * GRID)
    twice(x=x, y=x)
    same(x, 2 * GRID)


def test_the_cpu_refuses_raw_kernels() -> None:
    with pytest.raises(xp.UnsupportedError, match="Elementwise"):
        RawKernel(REVERSE, "reverse", [], device="cpu")


def test_registered_devices() -> None:
    xp.register_device("reference", "cpu")
    assert xp.zeros(1, device="reference").device == xp.registered_devices()["reference"]
    with pytest.raises(ValueError, match="already registered"):
        xp.register_device("reference", "cpu")


def test_blas() -> None:
    a, c, y = floats(GRID), floats(np.ones((2, 2))), floats([1, 2])
    xp.blas.gemm(2, a, a.T, -1, c)
    same(c, 2 * GRID @ GRID.T - 1)
    xp.blas.gemv(1, a, a[0], 10, y)
    assert y.tolist() == [15, 34]
    xp.blas.ger(2, a[:, 0], a[:, 1], 0, c)
    same(c, 2 * np.outer(GRID[:, 0], GRID[:, 1]))
    host: Any = np.ones((2, 2), "float32")
    with pytest.raises(TypeError, match="can only write"):
        xp.blas.gemm(1, a, a.T, 0, host)


def test_dht() -> None:
    dht = xp.dht.Dht(4, order=3)
    samples = 3 * xp.dht.harmonic(2, dht.grid())
    assert (dht.modes, dht.points, dht.weights(dtype="float32").itemsize) == (4, 7, 4)
    modes = xp.dht.Dht(4).forward(3 * xp.dht.harmonic(2, xp.dht.Dht(4).grid()))
    assert_allclose(xp.asnumpy(modes), [0, 0, 3, 0], atol=1e-14)
    assert_allclose(xp.asnumpy(dht.inverse(modes)), xp.asnumpy(samples), atol=1e-14)


def test_stores_at_computed_indices() -> None:
    flip = Transformation([Y, X], "if (x > 0) y[coords[1]][coords[0]] = x")
    out = xp.full((3, 3), -1, dtype="float32")
    Computation.roll("float32").connect("output", flip, "x")(out, floats(GRID), shift=1)
    same(out, np.float32([[2, 5, -1], [-1, 3, -1], [1, 4, -1]]))
    with pytest.raises(IndexError, match="line 1, column 12: this store is outside `y`"):
        flip(out[:2], floats(GRID))
    assert out[0, 0] == 2


def test_a_kernel_takes_the_shape_that_no_input_gives() -> None:
    x, steps = floats([1, 4, 9, 16]), Elementwise([Y, X], "y = x[i + 1] - x[i + 0]")
    with pytest.raises(ValueError, match="`shape=` in Python"):
        steps.apply(x)
    same(steps.apply(x, shape=3), np.float32([3, 5, 7]))
    Elementwise([Y, X], "y[2 * i] = x[i + 2]")(x, x, shape=2)
    same(x, np.float32([9, 4, 16, 16]))
    same(Elementwise([Y], "y = i").apply(shape=(2, 3)), GRID)
    assert Elementwise([Y], "y = i").apply(shape=(), device="cpu").device == xp.device("cpu")
    count = Reduction([], [Accumulator("n", "int64", "i", "a + b", "0")])
    assert (count.reduce(shape=5).item(), count.scan(shape=3).tolist()) == (10, [0, 1, 3])


def test_a_parameter_may_be_called_shape_or_device() -> None:
    shape, device = Parameter.scalar("shape", "float32", 7), Parameter.input("device", "float32")
    add, x = Elementwise([Y, device, shape], "y = device + shape"), floats([1])
    same(add.apply(device=x, shape=2), np.float32([3]))
    same(add.apply(x), np.float32([8]))
    same(add.apply(x, 0, shape=2), np.float32([1, 1]))
    add(x, x, shape=0.5)
    same(x, np.float32([1.5]))


def test_shifts_norms_and_transposed_products() -> None:
    x, shift = floats(GRID), Computation.fftshift("float32", -1)
    same(Computation.roll(x, 0).apply(x, shift=-1), np.roll(GRID, -1, 0))
    same(shift.apply(x), np.fft.fftshift(GRID, -1))
    same(shift.apply(x, inverse=True), np.fft.ifftshift(GRID, -1))
    same(Computation.norm(x, 1, order=1, keepdims=True).apply(-x), GRID.sum(1, keepdims=True))
    same(Computation.matmul(x, x, transposed_a=True).apply(x, x), GRID.T @ GRID)
    same(Computation.matmul(x, x, transposed_b=True).apply(x, x), GRID @ GRID.T)
    samples = Computation.dht(x, add_points=[1, 2], inverse=True).apply(x)
    assert samples.shape == (3, 5)
    assert_allclose(Computation.dht(x, add_points=[1, 2]).apply(samples).get(), GRID, atol=1e-4)


def test_an_output_s_dtype_is_derived() -> None:
    derive = xp.kernel.derive_out_dtype
    assert (derive(None, "int32", "float32"), derive("int8", float)) == (np.float64, np.int8)
    with pytest.warns(np.exceptions.ComplexWarning):
        assert derive("float32", "complex64", "int8") == np.float32
    with pytest.raises(ValueError, match="at least one"):
        derive(None)


def test_a_random_computation_draws_by_name() -> None:
    noise = Computation.random(ArrayType("float32", shape=500), "gamma", shape=9, scale=2)
    halved = noise.connect("output", Transformation.div_const("float32", 2), "input")
    out, rng = xp.empty(500, dtype="float32"), xp.random.default_rng(3)
    del noise
    gc.collect()
    halved(out, generator=rng)
    assert abs(out.mean().item() - 9) < 0.5
    assert (halved.apply(xp.random.default_rng(3)) == out).all()
    assert not (halved.apply(rng) == out).any()
    assert Computation.random("float16").apply(rng, shape=()).dtype == np.float16
    with pytest.raises(ValueError, match="no 'spawn'"):
        Computation.random("float32", "spawn")
    with pytest.raises(TypeError, match="sigma"):
        Computation.random("float32", "normal", sigma=1)
    with pytest.raises(ValueError, match="must not be negative"):
        Computation.random("float32", "normal", scale=-1).apply(rng, shape=2)
