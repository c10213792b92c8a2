"""What works in a forked child. Each case runs in a fresh process."""

import subprocess
import sys

import pytest

import gpuarray as xp

PRELUDE = """
import os, signal, sys, threading
import gpuarray as xp

def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        work()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0

def keep_busy(work):
    def loop():
        while not stop.is_set():
            work()
    stop, threads = threading.Event(), [threading.Thread(target=loop, daemon=True) for _ in "ab"]
    for thread in threads:
        thread.start()
    return lambda: (stop.set(), [thread.join() for thread in threads])

N = 1 << 19
def use_cpu():
    assert int((xp.ones(N, dtype=xp.int32, device="cpu") + 1).sum()) == 2 * N
"""


def run(script: str, *arguments: str) -> None:
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + script]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and not done.stderr, done.stderr


def test_the_cpu_and_its_arrays_work_whatever_other_threads_were_doing() -> None:
    run("""
ready = xp.arange(N, device="cpu")
assert int(ready.max()) == N - 1
deferred = ready * 2
stop = keep_busy(use_cpu)

def use_inherited():
    assert int(deferred.sum()) == N * (N - 1)
    ready[1:] += 1
    assert int(ready.max()) == N
    stop = keep_busy(use_cpu)
    in_child(use_cpu)
    stop()

for _ in range(5):
    in_child(use_inherited)
stop()
assert int(ready.max()) == N - 1
""")


@pytest.mark.parametrize("backend", ["cuda", "opencl"])
def test_an_inherited_gpu_gives_a_clear_error(backend: str) -> None:
    try:
        xp.device(backend)
    except xp.DeviceError as error:
        pytest.skip(str(error))
    script = """
gpu = xp.device(sys.argv[1])
arrays = [xp.asarray([1.5, 2.5], dtype=xp.float32, device=gpu)]
arrays.append(arrays[0] + 1)
stop = keep_busy(arrays[0].get)

def use_inherited():
    a, deferred = arrays
    for use in [
        a.get,
        deferred.get,
        lambda: (a * 2).sum().get(),
        lambda: a.__iadd__(1),
        lambda: xp.cumsum(a).get(),
        lambda: xp.sort(a).get(),
        lambda: a.to_device("cpu"),
        lambda: xp.asarray([1, 2], device=gpu),
        lambda: xp.zeros(2, dtype=xp.float32, device=gpu).get(),
        lambda: xp.device(sys.argv[1]),
        gpu.synchronize,
    ]:
        try:
            use()
        except xp.DeviceError as error:
            assert "before this process was forked" in str(error), error
        else:
            raise AssertionError(f"line {use.__code__.co_firstlineno} has worked")
    arrays.clear()
    use_cpu()

in_child(use_inherited)
stop()
assert arrays[1].tolist() == [2.5, 3.5]
"""
    run(script, backend)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_small_factorisations_start_no_threads_that_a_fork_would_lose():
    program = """if True:
        import os, numpy as np, gpuarray as xp
        a = xp.asarray(np.random.rand(40, 40), device="cpu")
        before = len(os.listdir("/proc/self/task"))
        xp.eval(*xp.linalg.qr(a), *xp.linalg.svd(a), *xp.linalg.eigh(a), xp.linalg.inv(a))
        assert len(os.listdir("/proc/self/task")) == before
    """
    subprocess.run([sys.executable, "-c", program], check=True)
