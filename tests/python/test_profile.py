"""`profile` and `benchmark`, on the default device. No test asserts a speed."""

import gc
import inspect
import json
import os
import threading
from pathlib import Path

import numpy as np
import pytest

import gpuarray as xp

N = 1000


@pytest.fixture
def x() -> xp.Array:
    return xp.asarray(np.arange(N, dtype="f4"))


def this_line() -> tuple[str, int]:
    return __file__, inspect.stack()[1].lineno


def test_a_profile_has_the_work_of_its_block_and_no_other(x: xp.Array) -> None:
    earlier = x * 3
    with xp.profile() as p:
        uploaded = xp.asarray(np.ones(N, "f4"))
        total = float(xp.sum(uploaded + earlier))
        held = x + 1
    assert (total, float(held[0])) == (N + 3 * N * (N - 1) / 2, 1)
    assert [(r.activity, r.bytes) for r in p.records] == [
        ("upload", 4 * N), ("kernel", 8 * N + 4), ("download", 4), ("kernel", 8 * N),
    ]  # fmt: skip
    assert [r.start for r in p.records] == sorted(r.start for r in p.records)


def test_records_name_the_line_outside_the_package(x: xp.Array) -> None:
    with xp.profile() as p:
        _, sort = xp.asnumpy(xp.sort(x)), this_line()
    assert {r.locations for r in p.records} == {(sort,)}
    assert gc.isenabled()


def test_the_table_groups_the_calls_of_a_line(x: xp.Array) -> None:
    with xp.profile() as p:
        for _ in range(7):
            _, (_, line) = xp.eval(x + 1), this_line()
    summary, headings, row = str(p).splitlines()
    assert summary.startswith(f"{x.device}: 7 launches")
    assert headings.split()[:3] == ["time", "share", "calls"]
    assert row.split()[2:6] == ["100%", "7", "56.0", "kB"]
    assert f"test_profile.py:{line}" in row


def test_any_file_name_stays_text(x: xp.Array, tmp_path: Path) -> None:
    name = 'a "b"\\\n\x1b</c>é.py'
    with xp.profile() as p:
        exec(compile("xp.eval(x + 1)", name, "exec"), {"xp": xp, "x": x})
    for path in (tmp_path / "a.json", str(tmp_path / "b.json")):
        p.save(path)
        events = json.loads(Path(path).read_text("utf-8"))["traceEvents"]
        assert {event["args"]["source"][0] for event in events if event["ph"] == "X"} == {
            f"{name}:1"
        }
    assert len(str(p).splitlines()) == 3
    assert "\x1b" not in str(p)
    with pytest.raises(FileNotFoundError):
        p.save(tmp_path / "absent" / "a.json")


def test_a_second_profile_is_refused_and_leaves_the_first_running(x: xp.Array) -> None:
    with xp.profile() as p:
        for second in (xp.profile(), p):
            with pytest.raises(ValueError, match="already being profiled"), second:
                pass
        with pytest.raises(RuntimeError, match="still running"):
            _ = p.records
        xp.eval(x + 1)
    assert len(p.records) == 1


def test_an_exception_or_a_drop_ends_the_profile(x: xp.Array) -> None:
    with pytest.raises(KeyError), xp.profile() as p:
        raise KeyError
    with pytest.raises(RuntimeError, match="ended by an exception"):
        _ = p.records
    xp.profile().__enter__()
    xp.eval(x + 1)
    with xp.profile() as p:
        pass
    assert (p.records, len(str(p).splitlines())) == ([], 1)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_other_threads_are_recorded_and_a_fork_does_not_hang() -> None:
    x = xp.asarray(np.ones(N, "f4"), device="cpu")

    def work() -> None:
        for _ in range(300):
            xp.eval(x + 1)

    threads = [threading.Thread(target=work) for _ in range(3)]
    with xp.profile("cpu") as p:
        for thread in threads:
            thread.start()
        for _ in range(5 * hasattr(os, "fork")):
            os.waitpid(os.fork() or os._exit(0), 0)
        for thread in threads:
            thread.join()
    assert sum(r.bytes for r in p.records) == 900 * 8 * N


def test_a_benchmark_computes_all_that_is_returned_or_written(x: xp.Array) -> None:
    def nested(a: xp.Array) -> object:
        loop: list[object] = [{"sum": (a.sum(),)}, "text"]
        loop.append(loop)
        return loop

    def in_place() -> None:
        x[...] *= 1

    def outer(a: xp.Array) -> object:
        differences = a[:, None] - a
        float(differences.sum())
        return differences

    assert xp.benchmark(nested, x, calls=4).bytes_moved >= 4 * N
    assert xp.benchmark(in_place, calls=4).launches == 1
    assert xp.benchmark(outer, x, calls=2).bytes_moved >= 4 * N * N


def test_a_benchmark_leaves_out_its_inputs_and_the_first_call(x: xp.Array) -> None:
    result = xp.benchmark(lambda pair: pair[0] + pair[1], [x * 2, x * 3], seconds=0)
    assert (len(result.times), result.launches, result.compiles) == (3, 1, 0)
    assert (result.bytes_moved, result.min) == (12 * N, min(result.times))
    assert "1 launch and 12 kB a call" in repr(result)


@pytest.mark.parametrize("options", [{"calls": 0}, {"seconds": -1}, {"seconds": float("nan")}])
def test_a_benchmark_refuses_bad_counts(options: dict) -> None:
    with pytest.raises(ValueError, match="benchmark"):
        xp.benchmark(print, **options)
