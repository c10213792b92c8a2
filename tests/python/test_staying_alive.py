"""Ctrl-C, memory that runs out, and calls that must cost no more than they touch."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import gpuarray as xp

linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs signals and /proc")

PRELUDE = """
import os, resource, signal, threading, numpy as np, gpuarray as xp

# A shell makes its background jobs ignore it.
signal.signal(signal.SIGINT, signal.default_int_handler)

def interrupted(work):
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        while True:
            work()
    except KeyboardInterrupt:
        pass

def limit(headroom):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + headroom, resource.RLIM_INFINITY))
"""


def passes(program, folder, **environment):
    """The program would take hours, or abort, if it went wrong."""
    source = PRELUDE + textwrap.dedent(program)
    command, environment = [sys.executable, "-c", source], os.environ | environment
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()


@linux
@pytest.mark.parametrize(
    "work",
    [
        "print(((y[:, None] - y) ** 2).mean())",
        "xp.sin(y[:, None] * y).max(axis=0).get()",
        "later = total + abs(y[:, None] - y).sum(axis=1); xp.synchronize()",
        "xp.convolve(y, y, 'same').get()",
    ],
)
def test_ctrl_c_stops_endless_work_and_spoils_no_array(work, tmp_path):
    program = f"""
        y, total = xp.arange(1e6), xp.ones(1_000_000)
        xp.eval(y, total)
        def work():
            {work}
        interrupted(work)
        assert y[-1] == 1e6 - 1 and total.sum() == 1e6 and (y * 2).max() == 2e6 - 2
    """
    passes(program, tmp_path)


@linux
def test_ctrl_c_reaches_a_thread_that_waits_for_another(tmp_path):
    program = """
        y, started = xp.arange(2e7), threading.Event()
        def hog():
            total = abs(y[:, None] - y).sum()
            started.set()
            total.item()
        threading.Thread(target=hog, daemon=True).start()
        started.wait()
        interrupted(lambda: y.sum().item())
        os._exit(0)
    """
    passes(program, tmp_path, GPUARRAY_DEVICE="cpu")


@linux
def test_a_handler_of_ones_own_runs_and_may_use_arrays(tmp_path):
    program = """
        y, seen = xp.arange(2e7), []
        def handler(number, frame):
            seen.append(y[5].item())
            if len(seen) == 2:
                raise KeyboardInterrupt
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        signal.signal(signal.SIGINT, handler)
        interrupted(lambda: abs(y[:, None] - y).sum().item())
        assert seen == [5, 5]
    """
    passes(program, tmp_path)


@linux
def test_ctrl_c_stops_a_save_and_leaves_the_old_file(tmp_path):
    program = """
        xp.savez("kept.npz", a=xp.arange(3))
        endless = xp.broadcast_to(xp.asarray(np.random.rand(1000)), (10**9, 1000))
        interrupted(lambda: xp.savez_compressed("kept.npz", a=endless))
        assert os.listdir() == ["kept.npz"] and np.load("kept.npz")["a"].tolist() == [0, 1, 2]
    """
    passes(program, tmp_path)


@linux
@pytest.mark.parametrize("made", ["a + 1", "a.copy()", "a[0]", "xp.zeros(3)", "xp.asarray([1.0])"])
def test_holding_ever_more_arrays_is_a_memory_error(made, tmp_path):
    program = f"""
        a, held = xp.arange(4.0), []
        a.tolist()
        limit(120 << 20)
        try:
            while True:
                held.append({made})
        except MemoryError:
            assert len(held) > 10_000
        held.clear()
        assert (a + 1).tolist() == [1, 2, 3, 4]
    """
    passes(program, tmp_path, GPUARRAY_DEVICE="cpu")


@linux
@pytest.mark.parametrize("cores", ["2", "64"])
def test_deferred_sums_give_up_their_inputs_when_memory_is_short(cores, tmp_path):
    program = """
        xp.ones(3).sum().item()
        limit(300 << 20)
        sums = [sum(xp.asarray(np.ones(50000)) for _ in range(14)) for _ in range(300)]
        assert all(each[-1] == 14 for each in sums)
    """
    passes(program, tmp_path, GPUARRAY_DEVICE="cpu", RAYON_NUM_THREADS=cores)


ONE_ELEMENT = [
    "a.flat[77] = 1", "a.flat[77].item()", "a.flat[5:9] = 1", "a.flat[5:9].get()", "a.item(77)",
    "a.flat[[7, -7]] = 1", "a.flat[index].get()", "next(iter(a.flat)).item()", "a.take(77).item()",
    "a.take(index, mode='wrap').get()", "a.put(77, 1)", "a.put(index, 1, 'clip')",
    "xp.take_along_axis(a, index, None).get()", "xp.put_along_axis(a, index, 1, None)",
    "xp.fill_diagonal(a, 1)", "xp.compress([0, 1], a).get()",
]  # fmt: skip


@pytest.mark.parametrize("view", ["x", "x.T", "x[::-1, 1:]"])
@pytest.mark.parametrize("statement", ONE_ELEMENT)
def test_a_few_elements_do_not_cost_the_whole_array(statement, view):
    x, index = xp.asarray(np.zeros((700, 800))), xp.asarray([3, 99_999])
    xp.synchronize()
    x.device.empty_pool()
    exec(f"a = {view}; {statement}; xp.synchronize()", {"x": x, "index": index, "xp": xp})
    assert x.device.stats()["bytes_pooled"] < x.nbytes / 10


@linux
@pytest.mark.parametrize("function", ["eigvalsh", "eigvals"])
def test_ctrl_c_leaves_a_long_factorisation_on_the_host_behind(function, tmp_path):
    program = f"""
        a = xp.sin(xp.arange(16e6, device="cpu") ** 2).reshape(4000, 4000)
        corner = a[-1, -1].item()
        interrupted(lambda: xp.linalg.{function}(a).get())
        assert a[-1, -1] == corner and xp.linalg.det(a[:1, :1] + 2) == 2
    """
    passes(program, tmp_path)
