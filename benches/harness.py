"""Runs a benchmark's libraries, each in a process of its own, and tabulates their times."""

import argparse
import json
import os
import queue
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

# Rows by their names, and those of each library.
Rows = dict[str, dict[str, Any]]
Results = dict[str, Rows]


def command_line(
    usage: str, libs: Sequence[str], on_request: Sequence[str] = ()
) -> argparse.ArgumentParser:
    """The options of every benchmark. `--libs` is by default `libs`, and may add `on_request`."""

    def known(text: str) -> list[str]:
        if unknown := set(text.split(",")) - {*libs, *on_request}:
            raise argparse.ArgumentTypeError(f"unknown library: {', '.join(sorted(unknown))}")
        return text.split(",")

    parser = argparse.ArgumentParser(
        description=usage, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--libs", type=known, default=libs)
    parser.add_argument("--only", default="")
    parser.add_argument("--json", type=Path)
    parser.add_argument("--child", help=argparse.SUPPRESS)
    return parser


def emit(name: str, row: Mapping[str, Any]) -> None:
    """Prints a row for the parent process."""
    print(json.dumps({"name": name, **row}), flush=True)


def rows_in(output: str) -> list[dict[str, Any]]:
    return [json.loads(row) for row in re.findall(r'\{"name": .*\}', output)]


def child_command(lib: str, only: str) -> list[str]:
    return [sys.executable, *sys.argv, "--child", lib, "--only", only]


def run_child(lib: str, only: str, environment: Mapping[str, str] = {}) -> tuple[Rows, int]:
    """The rows that this script prints for `lib` in a new process, and that process's status."""
    done = subprocess.run(
        child_command(lib, only),
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, **environment},
    )
    return {row["name"]: row for row in rows_in(done.stdout)}, done.returncode


@contextmanager
def empty_cache() -> Iterator[dict[str, str]]:
    """The variables under which a new process finds no kernel compiled."""
    with tempfile.TemporaryDirectory() as folder:
        yield {"GPUARRAY_CACHE_DIR": folder, "CUDA_CACHE_DISABLE": "1"}


class Worker:
    """This script in a new process, which answers with a row at its start and at each `proceed`."""

    def __init__(self, lib: str, only: str, environment: Mapping[str, str], timeout: float) -> None:
        self.process = subprocess.Popen(
            child_command(lib, only),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, **environment},
        )
        self.timeout = timeout
        self.deadline = time.monotonic() + timeout
        self.rows: queue.Queue[dict[str, Any]] = queue.Queue()
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        for line in self.process.stdout or ():
            for row in rows_in(line):
                self.rows.put(row)
        self.rows.put({"failed": f"no result, the process ended with status {self.process.wait()}"})

    def answer(self) -> dict[str, Any]:
        """The next row. A process that is out of time is ended."""
        try:
            return self.rows.get(timeout=max(0, self.deadline - time.monotonic()))
        except queue.Empty:
            self.process.kill()
            self.process.wait()
            return {"failed": f"no result in {self.timeout:g} s"}

    def proceed(self) -> None:
        self.deadline = time.monotonic() + self.timeout
        with suppress(BrokenPipeError):
            print(file=self.process.stdin, flush=True)

    def dismiss(self) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.close()

    def wait(self) -> None:
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def gather(
    usage: str,
    libs: Sequence[str],
    measure: Callable[[str, str], None],
    on_request: Sequence[str] = (),
) -> Results:
    """Reads the command line, and collects the rows that `measure(lib, only)` prints as JSON."""
    return collect(command_line(usage, libs, on_request).parse_args(), measure)


def collect(options: argparse.Namespace, measure: Callable[[str, str], None]) -> Results:
    """As `gather`, for a command line that has been read."""
    if options.child:
        measure(options.child, options.only)
        sys.exit()
    results: Results = {}
    for lib in options.libs:
        results[lib], status = run_child(lib, options.only)
        if options.json:
            options.json.write_text(json.dumps(results, indent=1))
        # A peer that is not installed only leaves its column empty.
        if status != 0 and lib == "gpuarray":
            sys.exit("gpuarray's run failed")
    return results


def tabulate(results: Results, sizes: Mapping[str, int], decimals: int) -> list[float]:
    """Prints the rows in `sizes`, with their rates to `decimals` places unless their size is 0.

    Returns each best peer's time over ours.
    """
    heads = "".join(f"{lib:>10}" for lib in results)
    width = max(22, *map(len, sizes))
    print(f"{'microseconds':{width}}{heads}{'best GB/s':>11}{'peer/ours':>11}")
    ratios = []
    for name, size in sizes.items():
        times = {lib: rows[name]["us"] for lib, rows in results.items() if name in rows}
        if not times:
            continue
        cells = [f"{times[lib]:10.1f}" if lib in times else f"{'-':>10}" for lib in results]
        cells.append(f"{size / min(times.values()) / 1e3:11.{decimals}f}" if size else f"{'':11}")
        ours = times.pop("gpuarray", None)
        if ours and times:
            ratios.append(min(times.values()) / ours)
            cells.append(f"{ratios[-1]:11.2f}")
        print(f"{name:{width}}" + "".join(cells))
    return ratios


def summarise(results: Results, ratios: Sequence[float], noun: str) -> None:
    """Prints each library's first calls, and how the fastest peers compare over all the rows."""
    for lib, rows in results.items():
        if firsts := [row["first_ms"] for row in rows.values() if "first_ms" in row]:
            print(f"{lib}: median first call {statistics.median(firsts):.0f} ms")
    if ratios:
        print(
            f"fastest peer / gpuarray over {len(ratios)} {noun}: "
            f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}"
        )
