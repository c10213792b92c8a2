"""`gpuarray.pygpu`, in the context of the default device."""

import copy
import ctypes
import operator
import pickle
import sys
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuarray as xp
from gpuarray import pygpu
from gpuarray.pygpu import basic, blas, dtypes, elemwise, gpuarray, tools
from gpuarray.pygpu.elemwise import GpuElemwise, arg
from gpuarray.pygpu.gpuarray import GpuArray, GpuArrayException, GpuKernel, UnsupportedException
from gpuarray.pygpu.reduction import ReductionKernel, reduce1

CONTEXT = pygpu.init(str(xp.default_device()))
raw = pytest.mark.skipif(CONTEXT.kind == b"cpu", reason="the CPU runs no hand-written source")
GRID = np.arange(12, dtype="float32").reshape(3, 4)


@pytest.fixture(autouse=True)
def default_context() -> Iterator[None]:
    pygpu.set_default_context(CONTEXT)
    yield
    pygpu.set_default_context(None)


def nd(values: Any, dtype: Any = None) -> Any:
    return pygpu.array(values, dtype, cls=pygpu.ndgpuarray)


def same(got: GpuArray, want: Any) -> None:
    assert isinstance(got, GpuArray)
    assert_array_equal(np.asarray(got), want, strict=True)


def launches() -> int:
    xp.synchronize()
    return CONTEXT.device.stats()["launches"]


def test_install() -> None:
    program = """if True:
        import pygpu.blas
        from pygpu._elemwise import GpuElemwise
        from pygpu.gpuarray import GpuArray
    """
    imported: dict[str, Any] = {}
    with mock.patch.dict(sys.modules):
        pygpu.install()
        exec(program, imported)
    assert imported["pygpu"] is pygpu
    assert (imported["GpuArray"], imported["GpuElemwise"]) == (GpuArray, GpuElemwise)
    with mock.patch.dict(sys.modules, pygpu=np), pytest.raises(RuntimeError, match="another"):
        pygpu.install()


def test_contexts() -> None:
    assert CONTEXT.kind == xp.default_device().info["backend"].encode()
    assert 0 < CONTEXT.largest_memblock <= CONTEXT.total_gmem
    assert CONTEXT.maxlsize >= CONTEXT.maxlsize2
    assert pygpu.zeros(1).context is CONTEXT is pygpu.get_default_context()
    assert gpuarray.count_platforms(CONTEXT.kind) >= 1
    assert (gpuarray.count_devices("cpu", 0), gpuarray.count_devices("cpu", 1)) == (1, 0)
    if CONTEXT.kind == b"cuda":
        assert CONTEXT.ptr != 0
    pygpu.set_default_context(None)
    with pytest.raises(TypeError, match="set_default_context"):
        pygpu.zeros(1)


def test_typecodes_and_c_types() -> None:
    assert [gpuarray.dtype_to_typecode(t) for t in ("bool", "f2", float, 7)] == [0, 23, 12, 7]
    assert [gpuarray.dtype_to_ctype(t) for t in ("u1", gpuarray.SIZE)] == ["ga_ubyte", "ga_size"]
    assert pygpu.empty(1, 11).dtype == np.float32
    assert dtypes.get_common_dtype(nd([1], "int8"), 2, True) == np.int8
    assert dtypes.get_common_dtype(nd([1], "int8"), 2.5, False) == np.float32
    assert dtypes.upcast("int8", "uint8") == np.int16
    for text, want in [
        ("const float* x", tools.ArrayArg("f4", "x")),
        (" unsigned long long n", tools.ScalarArg("u8", "n")),
        ("ga_short v[]", tools.ArrayArg("i2", "v")),
    ]:
        assert dtypes.parse_c_arg_backend(text, tools.ScalarArg, tools.ArrayArg) == want


def test_creation_copies_only_when_it_must() -> None:
    a = nd(GRID)
    assert pygpu.asarray(a) is a is pygpu.ascontiguousarray(a)
    assert not gpuarray.may_share_memory(a, pygpu.array(a))
    assert gpuarray.may_share_memory(a[0], a[2])
    assert pygpu.asfortranarray(a).strides == (4, 12) == copy.copy(a.copy("F")).strides
    assert a.copy("F").copy("A").flags["C"] and a.T.astype("int8").flags.fnc
    assert type(pygpu.array(a, ndmin=3)) is pygpu.ndgpuarray and type(a.view()) is GpuArray
    same(pygpu.array(a.T, "int16", ndmin=3), GRID.T[None].astype("int16"))
    same(a.transfer(pygpu.init("cpu")), GRID)
    pygpu.asarray(a.native[0])[...] = 5
    assert a.native[0].tolist() == [5] * 4


def test_views() -> None:
    a = pygpu.array(GRID)
    element = a[1, 2]
    element[...] = -1.5
    assert (element.shape, element.offset, np.asarray(a)[1, 2]) == ((), 24, -1.5)
    a = pygpu.array(GRID)
    assert a[2:5:-1].shape == (0, 4) and not a[:0]
    assert (a[::-5, :: 2**62].strides, a[::-5].offset) == ((-80, 4), 32)
    same(a.transpose(-1, 0), GRID.T)
    same(a.take1(pygpu.array([-1, 0], "int8")), GRID[[-1, 0]])
    a.shape = (4, -1)
    a.strides = (4, 16)
    same(a, GRID.T)
    assert a.flags.writeable
    a.strides = (4, 4)
    same(a, np.add.outer(GRID[0], GRID[0, :3]))
    assert not a.flags.writeable


@pytest.mark.parametrize("strides", [(20, 4), (-16, 4), (16, 2), (2**62, 2**62), (16,)])
def test_strides_stay_inside_the_buffer(strides: tuple[int, ...]) -> None:
    with pytest.raises(ValueError, match="strides"):
        pygpu.array(GRID).strides = strides


def test_reading_and_writing() -> None:
    a, host = pygpu.empty((3, 4), "float32", "F"), np.empty((3, 4), "float32", "F")
    a.write(GRID)
    a.sync()
    a.read(host)
    assert_array_equal(host, GRID)


@pytest.mark.skipif(CONTEXT.kind == b"opencl", reason="OpenCL's buffers have no address")
def test_addresses() -> None:
    a = pygpu.array(GRID)
    column = gpuarray.from_gpudata(a.gpudata, 4, "float32", 3, strides=[16], base=a)
    same(column, GRID[:, 1])
    column[0] = 9
    assert (np.asarray(a)[0, 1], a[1].gpudata - a.gpudata) == (9, 16)
    assert not gpuarray.from_gpudata(a.gpudata, 0, "u1", 4, writable=False, base=a).flags["W"]


@pytest.mark.parametrize(
    "op", ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "le", "eq", "ne", "ge", "gt"]
)
def test_arithmetic_is_numpys(op: str) -> None:
    x, y, apply = (
        np.array([-7, 1, 7], "int32"),
        np.array([[2], [1]], "uint32"),
        getattr(operator, op),
    )
    same(apply(nd(x), nd(y)), apply(x, y))
    same(apply(3, nd(x)), apply(3, x))


def test_answers_that_pygpu_had_wrong() -> None:
    x, flags = np.array([-7.0, 7.0], "float32"), np.array([True, True])
    for got, want in zip(
        divmod(nd(x), 2) + divmod(9, nd(x)), divmod(x, 2) + divmod(9, x), strict=True
    ):
        same(got, want)
    same(nd(flags) + nd(flags), flags)
    same(nd(flags).sum(), flags.sum())
    same(nd([0.5, 256]).astype("bool"), flags)
    same(nd(2.5).sum(), np.float64(2.5))
    same(nd(2.5).all(), np.True_)
    same(nd(x).sum(axis=()), x)
    same(reduce1(nd(x), "+", "0", "float32", axis=()), x)
    same(nd(np.zeros(0)) + nd([1.0]), np.zeros(0))
    same(elemwise.compare(nd([-1], "int32"), "<", nd([1], "uint32")), flags[:1])
    same(basic.triu(nd(GRID, "float16")), np.triu(GRID).astype("float16"))
    counts = alias = nd([1, 2], "int32")
    counts *= 3
    assert counts is alias and np.asarray(alias).tolist() == [3, 6]
    with pytest.raises(TypeError):
        counts /= 2


def test_elemwise_fuses_unless_it_needs_the_preamble() -> None:
    args = [arg("y", "float32", write=True), arg("x", 11, read=True), arg("k", "int8", scalar=True)]
    preamble = "#define UNUSED(x) x\nWITHIN_KERNEL int unused(int k) { return k; }"
    scale = GpuElemwise(CONTEXT, "y = k * x", args, preamble=preamble)
    x, y = nd(GRID), nd(GRID)
    before = launches()
    scale(y, x + 1, 2)
    y += 1
    assert launches() - before == 1
    same(y, 2 * GRID + 3)
    scale(y, x[0], 2)
    same(y, 2 * GRID[[0, 0, 0]])
    for arguments, options in [
        ((y, x[:1], 2), {"broadcast": False}),
        ((y, x[0], 2), {"padshape": False}),
        ((y[:1], x, 2), {}),
    ]:
        with pytest.raises(ValueError, match="shape"):
            scale(*arguments, **options)


def test_elemwise_shortcuts() -> None:
    a = nd(GRID, "float16")
    same(elemwise.elemwise1(a, "-"), -GRID.astype("float16"))
    same(elemwise.elemwise2(2, "*", a, a), 2 * GRID.astype("float16"))
    same(elemwise.elemwise2(a[:, :1], "+", a[0], a, "int8", broadcast=True), GRID.astype("int8"))
    assert elemwise.ielemwise2(a, None, 1, oper="a = fmax(a, b)") is a
    same(a, np.maximum(GRID, 1).astype("float16"))


@raw
@pytest.mark.parametrize(
    ("preamble", "expr"),
    [
        ("WITHIN_KERNEL float halve(float v) { return v / 2; }", "x = halve(x)"),
        ("#define sqrt(v) ((v) / 2)", "x = sqrt(x)"),
        ("", "int rounds = 0; while (rounds++ < 1) x /= 2;"),
    ],
)
def test_elemwise_in_unrestricted_c(preamble: str, expr: str) -> None:
    x = nd(GRID)
    GpuElemwise(CONTEXT, expr, [arg("x", "float32", True, True)], preamble=preamble)(x.T)
    same(x, GRID / 2)


@pytest.mark.parametrize("plus", ["a + b", pytest.param("PLUS(a, b)", marks=raw)])
def test_reduction_kernels(plus: str) -> None:
    def kernel(redux: list[bool]) -> ReductionKernel:
        arguments, preamble = "float *x, float *y, int k", "#define PLUS(a, b) ((a) + (b))"
        return ReductionKernel(
            CONTEXT, "int32", "0", plus, redux, "k*x[i]*y[i]", arguments, preamble
        )

    x, products = nd(GRID), (2 * GRID * GRID[0]).astype("int32")
    same(kernel([True, False])(x, x[:1], 2, broadcast=True), products.sum(0, "int32"))
    out = pygpu.empty((), "int32")
    assert kernel([True, True])(x, x[:1], 2, broadcast=True, out=out) is out
    same(out, products.sum(dtype="int32"))
    same(kernel([True, False])(x[:0], x[:0], 2), np.zeros(4, "int32"))
    with pytest.raises(ValueError, match="differ"):
        kernel([True, False])(x, x[:1], 2)


@raw
@pytest.mark.parametrize(
    "grid", [{"n": 8}, {"n": 8, "ls": 3}, {"n": 8, "gs": 2}, {"gs": (2, 1), "ls": 2}]
)
def test_hand_written_kernels(grid: dict[str, Any]) -> None:
    source = """#include "cluda.h"
    KERNEL void add(GLOBAL_MEM float *a, ga_size offset, GLOBAL_MEM int *b, float k, ga_uint n) {
      a = (GLOBAL_MEM float *)((GLOBAL_MEM char *)a + offset);
      for (ga_size i = GID_0 * LDIM_0 + LID_0; i < n; i += GDIM_0 * LDIM_0) a[i] += k * b[0];
    }"""
    add = GpuKernel(source, "add", [GpuArray, gpuarray.SIZE, GpuArray, "float32", "uint32"])
    assert add.numargs == 5 and add.maxlsize >= add.preflsize >= 1
    a, read_only = nd(GRID), pygpu.asarray(xp.broadcast_to(nd([2], "int32").native, (3,)))
    doubled = a * 2
    add(a[1:], a[1:].offset, read_only, 0.5, 8, **grid)
    same(a, GRID + np.array([[0], [1], [1]], "float32"))
    same(doubled, 2 * GRID)
    with pytest.raises(ValueError, match="needs `n`"):
        add(a, 0, a, 0, 0, gs=1)
    with pytest.raises(TypeError, match="takes 5"):
        add(a, n=1)
    with pytest.raises(GpuArrayException, match="missing"):
        GpuKernel("KERNEL void k() { missing = 1; }", "k", [])


def test_blas() -> None:
    a, c = pygpu.array(GRID), pygpu.array(np.ones((4, 4), "float32"))
    same(blas.dot(a[0], a[1]), GRID[0] @ GRID[1])
    same(blas.gemv(2, a, a[:, 0], trans_a=True), 2 * GRID.T @ GRID[:, 0])
    same(blas.gemm(1, a, a, 2, c, trans_a=True), GRID.T @ GRID + 2)
    same(blas.gemmBatch_3d(1, a[None], a[None], 0, trans_b=True), (GRID @ GRID.T)[None])
    assert blas.ger(1, a[0], a[1], c, overwrite_a=True) is c
    same(c, np.outer(GRID[0], GRID[1]) + 1)


def test_splits_and_joins() -> None:
    a = nd(GRID)
    for name in ["atleast_1d", "atleast_2d", "atleast_3d"]:
        got = getattr(pygpu, name)(a[0, 0], a[0], a)
        for part, want in zip(got, getattr(np, name)(GRID[0, 0], GRID[0], GRID), strict=True):
            same(part, want)
    same(pygpu.concatenate(pygpu.array_split(a, 3, axis=1), -1), GRID)
    same(pygpu.vstack([a, np.arange(4)]), np.vstack([GRID, np.arange(4)]))
    same(pygpu.dstack(pygpu.hsplit(a, 2)), np.dstack(np.hsplit(GRID, 2)))
    assert basic.tril(a, inplace=False) is not a and basic.tril(a) is a
    same(a, np.tril(GRID))


def test_check_args() -> None:
    a = pygpu.zeros((4, 1, 2, 3), "float32")
    got = tools.check_args([a[1::2], 2.5, a[:1]], collapse=True, broadcast=True)
    assert got == (12, 2, (2, 6), ((48, 4), None, (0, 4)), (24, None, 0))


MISTAKES: list[tuple[type[Exception], Callable[[Any], object]]] = [
    (ValueError, lambda a: pygpu.init("gpu0")),
    (GpuArrayException, lambda a: pygpu.init("cuda99")),
    (ValueError, lambda a: gpuarray.dtype_to_ctype("U3")),
    (ValueError, lambda a: pygpu.array(["text"])),
    (GpuArrayException, lambda a: a.reshape((5, 5))),
    (GpuArrayException, lambda a: setattr(a.T, "shape", (12,))),
    (IndexError, lambda a: a[3]),
    (NotImplementedError, lambda a: a[[0, 1]]),
    (ValueError, bool),
    (TypeError, hash),
    (RuntimeError, pickle.dumps),
    (ValueError, lambda a: a[:, ::2].transfer(CONTEXT)),
    (ValueError, lambda a: a.write(GRID.astype("int32"))),
    (ValueError, lambda a: a.read(np.empty((3, 4), "float32", "F"))),
    (IndexError, lambda a: a.take1(pygpu.array([3]))),
    (ValueError, lambda a: a.take1(pygpu.array([[0]]))),
    (GpuArrayException, lambda a: a.take1(pygpu.array([0, 1, 2])[::2])),
    (ValueError, lambda a: a.sum(axis=2)),
    (TypeError, lambda a: a.sum(out=a)),
    (NotImplementedError, lambda a: a.astype("float16").sum()),
    (ValueError, lambda a: pygpu.split(a, 2)),
    (ValueError, lambda a: pygpu.concatenate([a, a.T])),
    (ValueError, lambda a: basic.triu(a[::-1], inplace=False)),
    (ValueError, lambda a: blas.gemm(1, a, a.T, 1)),
    (TypeError, lambda a: blas.gemm(1, a[0], a.T, 0)),
    (GpuArrayException, lambda a: blas.gemm(1, a, a, 0)),
    (GpuArrayException, lambda a: blas.dot(a[0], a[0].astype("float64"))),
    (ValueError, lambda a: arg("x", "float32")),
    (GpuArrayException, lambda a: elemwise.elemwise1(a, "@")),
    (ValueError, lambda a: ReductionKernel(CONTEXT, "float32", "0", "a + b", [False])),
    (UnsupportedException, lambda a: GpuKernel("", "k", [], pygpu.init("cpu"))),
    (NotImplementedError, lambda a: a.get_ipc_handle()),
    (NotImplementedError, lambda a: dtypes.register_dtype("V4", ["four"])),
    (NotImplementedError, lambda a: gpuarray.cuda_wrap_ctx(1, False)),
]


@pytest.mark.parametrize(("exception", "mistake"), MISTAKES)
def test_exception_types(exception: type[Exception], mistake: Callable[[Any], object]) -> None:
    with pytest.raises(exception):
        mistake(nd(GRID))


def test_a_list_with_a_slice_indexes_as_a_tuple_does() -> None:
    a = pygpu.array(GRID)
    same(a.__getitem__([slice(None), 1]), GRID[:, 1])
    same(a[[..., None, 2]], GRID[..., None, 2])
    a[[0, slice(2, None)]] = -1
    same(a[0], np.float32([0, 1, -1, -1]))
    with pytest.raises(NotImplementedError):
        a[[0, 1]]


def test_only_a_copy_that_was_asked_for_can_be_written() -> None:
    a = pygpu.array(GRID)
    assert (np.asarray(a).flags.writeable, np.array(a).flags.writeable) == (False, True)
    assert bytes(a) == GRID.tobytes()


def test_versions_and_registered_names() -> None:
    assert (gpuarray.api_version(), gpuarray.abi_version()) == ((2, 0), (3, 0))
    xp.register_device("for pygpu", CONTEXT.device)
    assert pygpu.init("for pygpu") is CONTEXT
    with pytest.raises(ValueError, match="for pygpu, cuda"):
        pygpu.init("for theano")


def test_views_have_the_base_of_their_memory() -> None:
    cpu, owner = pygpu.init("cpu"), GRID.copy()
    a = gpuarray.from_gpudata(owner.ctypes.data, 0, "float32", (3, 4), cpu, base=owner)
    views = [a, a.T, a[1:], a.reshape(-1), a.view(pygpu.ndgpuarray), pygpu.hsplit(a, 2)[1]]
    assert all(view.base is owner for view in views)
    assert all(other.base is None for other in [a.copy(), a.astype("int8"), nd(GRID)[1:]])


def test_base_data_is_an_opencl_array_s_buffer() -> None:
    a, other = nd(GRID) + 1, nd(GRID)
    if CONTEXT.kind != b"opencl":
        with pytest.raises(TypeError, match="use gpudata"):
            _ = a.base_data
        return
    handle, earlier = a.base_data, a + 0
    assert 0 != other.base_data != handle
    a[...] = other.T.copy().T * 2
    a.sync()
    assert a[1:].base_data == handle
    same(earlier, GRID + 1)
    opencl, host = ctypes.CDLL("libOpenCL.so.1"), np.empty_like(GRID)
    buffer, context, device = (ctypes.c_void_p(handle), ctypes.c_void_p(), ctypes.c_void_p())
    size, mem_context, context_devices = ctypes.c_size_t, 0x1106, 0x1081
    opencl.clGetMemObjectInfo(buffer, mem_context, size(8), ctypes.byref(context), None)
    opencl.clGetContextInfo(context, context_devices, size(8), ctypes.byref(device), None)
    opencl.clCreateCommandQueue.restype = ctypes.c_void_p
    queue = ctypes.c_void_p(opencl.clCreateCommandQueue(context, device, ctypes.c_uint64(0), None))
    into = host.ctypes.data_as(ctypes.c_void_p)
    opencl.clEnqueueReadBuffer(queue, buffer, 1, size(0), size(host.nbytes), into, 0, None, None)
    opencl.clReleaseCommandQueue(queue)
    assert_array_equal(host, GRID * 2)
