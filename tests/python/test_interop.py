"""DLPack and `__cuda_array_interface__`: NumPy on the CPU; PyTorch, CuPy and JAX on CUDA."""

import gc
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuarray as xp

DTYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
DTYPES += ["float16", "float32", "float64", "complex64", "complex128"]
VIEWS: dict[str, Callable[[Any], Any]] = {
    "whole": lambda a: a,
    "transposed": lambda a: a.T,
    "gaps": lambda a: a[1:, 1::2],
    "0-d": lambda a: a[2, 1, ...],
    "empty": lambda a: a[:0],
    "reversed": lambda a: a[::-1, ::-2],
}
FORWARD_VIEWS = [name for name in VIEWS if name != "reversed"]
# About a tenth of a second on a GPU: far longer than any call that is tested against it.
SLOW_CYCLES = 200_000_000


def grid(dtype: Any = "float32") -> Any:
    return np.arange(20).reshape(4, 5).astype(dtype)


def same(got: Any, want: Any) -> None:
    assert_array_equal(xp.asnumpy(got), np.asarray(want), strict=True)


def opened(name: str) -> xp.Device:
    try:
        return xp.device(name)
    except xp.DeviceError as error:
        pytest.skip(str(error))


class Legacy:
    """An array that speaks only the DLPack from before version 1."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream: Any = None) -> Any:
        return self.array.__dlpack__(stream=stream)


class Interface:
    """An array that has only `__cuda_array_interface__`."""

    def __init__(self, array: Any, **changes: Any) -> None:
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


# ---- NumPy


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_shares_both_ways(dtype: str, view: str) -> None:
    pick, want = VIEWS[view], grid(dtype)
    ours, theirs = xp.asarray(want, device="cpu"), want.copy()
    exported, imported = np.from_dlpack(pick(ours)), xp.from_dlpack(pick(theirs))
    assert_array_equal(exported, pick(want), strict=True)
    same(imported, pick(want))
    exported[...] = imported[...] = pick(want)[...] = 0
    same(ours, want)
    assert_array_equal(theirs, want)


def test_expressions_keep_the_values_that_shared_memory_had() -> None:
    a = xp.asarray(grid(), device="cpu")
    before = a * 2
    host = np.from_dlpack(a)
    after, total = a + 1, a.sum()
    a += 5
    assert_array_equal(host, grid() + 5)
    host[...] = -1
    same(before, grid() * 2)
    same(after, grid() + 1)
    same(total, np.float32(190))


def test_two_imports_of_one_array_overlap_as_views_do() -> None:
    host, want = np.arange(5000), np.arange(5000)
    late = xp.from_dlpack(host[1:])
    late += xp.from_dlpack(host[:-1])
    want[1:] += want[:-1]
    assert_array_equal(host, want)


def test_each_side_keeps_the_memory_alive_and_no_longer() -> None:
    cpu, host = xp.device("cpu"), grid()
    row, alive = xp.from_dlpack(host)[1], weakref.ref(host)
    del host
    same(row, grid()[1])
    del row
    assert alive() is None

    gc.collect()
    in_use = cpu.stats()["bytes_in_use"]
    a = xp.asarray(grid(), device=cpu)
    kept: list[Any] = [np.from_dlpack(a), a.__dlpack__(), a.__dlpack__(max_version=(1, 0))]
    del a
    xp.eval(xp.zeros(20, dtype=xp.float32, device=cpu))
    assert_array_equal(kept[0], grid())
    kept.clear()
    assert cpu.stats()["bytes_in_use"] == in_use


def test_a_deleter_may_use_the_device_while_other_threads_do() -> None:
    sums: list[int] = []

    def work() -> None:
        target = xp.zeros(3, dtype=xp.int64, device="cpu")
        for _ in range(100):
            host = np.arange(3)
            weakref.finalize(host, lambda: sums.append(int(target.sum())))
            source = xp.from_dlpack(host)
            del host
            target[...] = source
            del source

    threads = [threading.Thread(target=work, daemon=True) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()
    xp.device("cpu").synchronize()
    assert sums == [3] * 300


def test_read_only_memory_stays_read_only() -> None:
    frozen = grid()
    frozen.flags.writeable = False
    windows = np.lib.stride_tricks.as_strided(np.arange(4), (3, 2), (8, 8))
    for host, given in [(frozen, frozen), (windows, windows), (grid(), Legacy(grid()))]:
        a = xp.from_dlpack(given)
        same(a, host)
        with pytest.raises(ValueError, match="read-only"):
            a[0] = 1
        assert not np.from_dlpack(a).flags.writeable
    a = xp.from_dlpack(frozen)
    assert not np.shares_memory(np.from_dlpack(Legacy(a)), frozen)
    with pytest.raises(BufferError, match="read-only"):
        a.__dlpack__(copy=False)


def test_copy_says_whether_memory_is_shared() -> None:
    host = grid()
    shared, copied = xp.from_dlpack(host, copy=False), xp.from_dlpack(host, copy=True)
    by_asarray = xp.asarray(host[::-1], device="cpu", copy=False)
    outside, old = np.from_dlpack(shared, copy=True), np.from_dlpack(Legacy(shared))
    host += 1
    same(shared, host)
    same(by_asarray, host[::-1])
    same(copied, grid())
    assert_array_equal(old, host)
    assert_array_equal(outside, grid())


def test_memory_that_is_not_aligned_is_copied_or_refused() -> None:
    floats = np.arange(10, dtype=np.float32)
    pairs = floats[1 + floats.ctypes.data % 8 // 4 :][:8].view(np.complex64)
    same(xp.from_dlpack(pairs), pairs)
    with pytest.raises(BufferError, match="multiple of 8"):
        xp.from_dlpack(pairs, copy=False)
    unsharable: list[Any] = [pairs, np.zeros(3, "i4,i1")["f0"], np.zeros(3, ">f4"), [1, 2]]
    for host in unsharable:
        with pytest.raises(ValueError):
            xp.asarray(host, device="cpu", copy=False)


def test_bfloat16_has_its_own_code() -> None:
    a = xp.asarray(grid(ml_dtypes.bfloat16), device="cpu")
    same(xp.from_dlpack(Legacy(a)), grid(ml_dtypes.bfloat16))


def test_mistakes_are_refused() -> None:
    a = xp.asarray(grid(), device="cpu")
    assert a.__dlpack_device__() == (1, 0)
    assert not hasattr(a, "__cuda_array_interface__")
    with pytest.raises(ValueError, match="not a stream of cpu"):
        a.__dlpack__(stream=1)
    with pytest.raises(BufferError, match="cannot be shared"):
        a.__dlpack__(dl_device=(10, 0))
    with pytest.raises(AttributeError):
        xp.from_dlpack([1, 2])

    capsule, once = grid().__dlpack__(), Legacy(grid())
    once.__dlpack__ = lambda stream=None: capsule  # type: ignore[method-assign]
    same(xp.from_dlpack(once), grid())
    with pytest.raises(BufferError, match="consumed"):
        xp.from_dlpack(once)


@pytest.mark.parametrize("backend", ["cuda", "opencl"])
def test_a_gpu_exchanges_copies_with_the_host(backend: str) -> None:
    device = opened(backend)
    a = xp.from_dlpack(grid(), device=device)
    assert a.device == xp.from_dlpack(a).device == device
    assert_array_equal(np.from_dlpack(a, device="cpu"), grid(), strict=True)
    with pytest.raises(BufferError, match="copy=False"):
        np.from_dlpack(a, device="cpu", copy=False)
    with pytest.raises(ValueError, match="copy=False"):
        xp.from_dlpack(grid(), device=device, copy=False)
    if backend == "opencl":
        with pytest.raises(BufferError, match="cannot be shared"):
            a.__dlpack__()


# ---- PyTorch, CuPy and JAX


@pytest.fixture
def cuda() -> xp.Device:
    return opened("cuda")


@pytest.fixture
def torch(cuda: xp.Device) -> Any:
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(cuda: xp.Device) -> Any:
    return pytest.importorskip("cupy")


@pytest.fixture
def jax(cuda: xp.Device) -> Any:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return pytest.importorskip("jax")


@pytest.mark.parametrize("view", FORWARD_VIEWS)
@pytest.mark.parametrize("wrap", [lambda t: t, Interface], ids=["dlpack", "interface"])
def test_torch_shares_both_ways(torch: Any, cuda: xp.Device, view: str, wrap: Any) -> None:
    pick, want = VIEWS[view], grid()
    ours, theirs = xp.asarray(want, device=cuda), torch.tensor(want, device="cuda")
    take = torch.as_tensor if wrap is Interface else torch.from_dlpack
    exported, imported = take(wrap(pick(ours))), xp.asarray(wrap(pick(theirs)))
    assert imported.device == cuda
    exported += 1
    imported += 1
    pick(want)[...] += 1
    same(ours, want)
    assert_array_equal(theirs.cpu().numpy(), want)


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_torch_agrees_on_dtypes(torch: Any, dtype: str) -> None:
    for where in ("cpu", "cuda"):
        theirs = torch.arange(20).reshape(4, 5).to(getattr(torch, dtype)).to(where)
        ours = xp.from_dlpack(theirs)
        same(ours, grid(dtype))
        back = torch.from_dlpack(ours)
        assert (back.dtype, back.data_ptr()) == (theirs.dtype, theirs.data_ptr())


def side_stream_and_array(torch: Any, cuda: xp.Device) -> tuple[Any, xp.Array]:
    """A stream that nothing orders, and zeros. Loading a kernel may wait, so all are loaded."""
    side, a = torch.cuda.Stream(), xp.zeros(1024, dtype=xp.float32, device=cuda)
    with torch.cuda.stream(side):
        torch.cuda._sleep(1)
        torch.from_dlpack(a.copy()).fill_(1).clone()
    xp.eval(a)
    for scratch in (a.copy(), xp.asarray(Interface(a.copy()))):
        scratch[...] = 5
        xp.eval(scratch, scratch + 1)
    torch.cuda.synchronize()
    return side, a


def delay_ours(torch: Any, cuda: xp.Device) -> Any:
    handle = xp.empty(1, device=cuda).__cuda_array_interface__["stream"]
    with torch.cuda.stream(ours := torch.cuda.ExternalStream(handle)):
        torch.cuda._sleep(SLOW_CYCLES)
    return ours


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_an_import_waits_for_a_slow_producer(torch: Any, cuda: xp.Device, protocol: str) -> None:
    side, _ = side_stream_and_array(torch, cuda)
    theirs = torch.zeros(1024, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(SLOW_CYCLES)
        theirs.fill_(7)
        given = Interface(theirs, stream=side.cuda_stream) if protocol == "interface" else theirs
        result = xp.asarray(given) + 1
    assert not side.query(), "the host has waited"
    same(result, np.full(1024, 8, np.float32))


def test_a_consumer_waits_for_our_slow_work(torch: Any, cuda: xp.Device) -> None:
    side, a = side_stream_and_array(torch, cuda)
    ours = delay_ours(torch, cuda)
    result = a + 1
    with torch.cuda.stream(side):
        seen = torch.from_dlpack(result).clone()
        assert not ours.query(), "the host has waited"
        assert seen.tolist() == [1] * 1024


def test_the_default_stream_stays_in_order_unasked(torch: Any, cuda: xp.Device) -> None:
    _, a = side_stream_and_array(torch, cuda)
    theirs = torch.from_dlpack(a)
    torch.cuda._sleep(SLOW_CYCLES)
    theirs.fill_(7)
    same(a + 1, np.full(1024, 8, np.float32))
    delay_ours(torch, cuda)
    a[...] = 5
    assert theirs.tolist() == [5] * 1024


def test_a_dropped_export_is_not_reused_under_queued_work(torch: Any, cuda: xp.Device) -> None:
    side, a = side_stream_and_array(torch, cuda)
    address = a.__cuda_array_interface__["data"]
    with torch.cuda.stream(side):
        theirs = torch.from_dlpack(a)
        torch.cuda._sleep(SLOW_CYCLES)
        seen = theirs.clone()
        del a, theirs
        reused = xp.full(1024, 5, dtype=xp.float32, device=cuda)
        assert reused.__cuda_array_interface__["data"] == address
        assert seen.tolist() == [0] * 1024


def test_a_dropped_import_outlives_our_queued_work(torch: Any, cuda: xp.Device) -> None:
    side_stream_and_array(torch, cuda)
    theirs = Interface(torch.zeros(1024, device="cuda"))
    a, alive = xp.asarray(theirs), weakref.ref(theirs)
    delay_ours(torch, cuda)
    result = a + 1
    del a, theirs
    cuda.stats()
    assert alive() is not None
    same(result, np.ones(1024, np.float32))
    assert alive() is None


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("wrap", [lambda t: t, Interface], ids=["dlpack", "interface"])
def test_cupy_shares_both_ways(cupy: Any, cuda: xp.Device, view: str, wrap: Any) -> None:
    pick, want = VIEWS[view], grid()
    ours, theirs = xp.asarray(want, device=cuda), cupy.asarray(want)
    take = cupy.asarray if wrap is Interface else cupy.from_dlpack
    exported, imported = take(wrap(pick(ours))), xp.asarray(wrap(pick(theirs)))
    exported += 1
    imported += 1
    pick(want)[...] += 1
    same(ours, want)
    assert_array_equal(theirs.get(), want)


@pytest.mark.parametrize("wrap", [lambda t: t, Interface], ids=["dlpack", "interface"])
def test_an_import_waits_for_cupys_stream(cupy: Any, wrap: Any) -> None:
    source = """extern "C" __global__ void late(float *out, long long cycles) {
        for (long long start = clock64(); clock64() - start < cycles;) {}
        out[threadIdx.x] = 7;
    }"""
    late, theirs = cupy.RawKernel(source, "late"), cupy.zeros(32, "float32")
    same(xp.asarray(theirs) + 1, np.ones(32, np.float32))
    with cupy.cuda.Stream(non_blocking=True) as side:
        late((1,), (32,), (theirs, np.int64(SLOW_CYCLES)))
        result = xp.asarray(wrap(theirs)) + 1
    assert not side.done, "the host has waited"
    same(result, np.full(32, 8, np.float32))


def test_an_interface_to_host_memory_is_refused(cuda: xp.Device) -> None:
    host = grid()
    lying = Interface(xp.asarray(host, device=cuda), data=(host.ctypes.data, False))
    with pytest.raises(ValueError, match="not in CUDA's memory"):
        xp.asarray(lying)


def test_jax_shares_both_ways(jax: Any, cuda: xp.Device) -> None:
    theirs, ours = jax.numpy.asarray(grid()), xp.asarray(grid(), device=cuda) + 1
    for given in (theirs, Interface(theirs)):
        imported = xp.asarray(given)
        same(imported, grid())
        assert imported.__cuda_array_interface__["data"] == (theirs.unsafe_buffer_pointer(), True)
    exported = jax.numpy.from_dlpack(ours)
    assert exported.unsafe_buffer_pointer() == ours.__cuda_array_interface__["data"][0]
    assert_array_equal(exported, grid() + 1)
    assert_array_equal(jax.numpy.from_dlpack(imported), grid())


def test_an_import_waits_for_jax(jax: Any) -> None:
    count = jax.jit(lambda x: jax.lax.fori_loop(0, 200, lambda _, x: x[::-1] + 1, x))
    for start in (0, 1000):
        theirs = count(jax.numpy.full(1 << 26, start, "int32"))
        same(xp.from_dlpack(theirs).min(), np.int32(start + 200))
