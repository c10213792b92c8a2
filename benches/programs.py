#!/usr/bin/env python3
"""Time whole programs, written in plain NumPy style, in gpuarray and in its peers.

    programs.py [--libs gpuarray,cupy,torch,compile,jax,numpy] [--only REGEX] [--size small|full]
                [--json FILE] [--merge FILE ...] [--cold] [--check] [--programs FILE]
                [--jobs N] [--timeout SECONDS]

The programs are in sample_programs.py. `torch` is eager PyTorch, and `compile`
is torch.compile. `jax` is jax.jit, which gets the rewrites in jax_programs.py.
Every other library runs the same source.

A figure is the median wall time of a call in milliseconds, after a warm-up, with
the outputs and the inputs updated in place really computed and the device
synchronised. A peer that fails or runs out of time has no figure. A failure in
gpuarray makes the exit status 1.

Each program gets a process of its own in each library. --jobs of them make their
inputs side by side, and the GPU peers compile then too, which slows their first
calls. They are then timed one at a time, as is gpuarray's first call. --timeout
bounds the preparation, and each timing.

A peak is the most bytes of the library's pool that were in use at once during
a program, its inputs included. Freed blocks that the pool keeps do not count.

--cold gives each of gpuarray's processes an empty kernel cache, and turns off the
CUDA driver's, so that its first call compiles everything.

--merge starts from saved results, where a later file's rows replace an earlier
one's. It times only the libraries that --libs names.

--check times nothing: it runs each eager library beside NumPy, at the small size
by default, and compares the outputs and the inputs after each of two calls. Any
mismatch or failure makes the exit status 1.

--programs adds your own, from the PROGRAMS dictionary of a Python file. An entry holds:
    run          run(xp, *arguments) returns an array, a number, a tuple of them or None
    inputs       inputs(rng, **size) returns the arguments; NumPy arrays among them,
                 in lists too, are moved to the device beforehand
    small, full  the two sizes
    tolerance    allowed error of a float, relative to its size plus its array's RMS
    outliers     optional: the share of an array's elements that may differ by more
    names        optional: names(lib, xp) returns a dictionary of functions that a peer lacks
    spelling_of  optional: the program that this one is to run as fast as
    work         optional: how many times that program's work this one does
JAX runs none of these, since it would skip their writes in place.
"""

import argparse
import json
import os
import re
import runpy
import statistics
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from hardware import described
from harness import Results, Rows, Worker, command_line, emit, empty_cache, run_child, summarise
from libraries import peak_meter
from measuring import (
    Program,
    Row,
    attempt,
    check,
    eager_call,
    jax_call,
    steady,
    torch_compile_call,
    warm_up,
)
from sample_programs import PROGRAMS

OURS = "gpuarray"
EAGER = ["cupy", "torch"]
COMPILERS = ["compile", "jax"]
# It times Python's cost for each operation, which a compiler removes, so means are also given
# without it.
OVERHEAD_BOUND = "small_ode"

Programs = Mapping[str, Program]


def measure(name: str, program: Program, size: str, lib: str) -> Row:
    """Runs in a `Worker`: prepares, says so, and times the program when its turn comes."""
    peak = peak_meter(lib)
    if lib == "jax":
        call = jax_call(name, program, size)
    elif lib == "compile":
        call = torch_compile_call(program, size)
    else:
        call = eager_call(program, size, lib)
    row = warm_up(call, lib) if lib in EAGER + COMPILERS else {}
    emit(name, {"ready": True})
    if not sys.stdin.readline():
        sys.exit()
    row = row or warm_up(call, lib)
    row = steady(call, lib) | row
    if peak:
        row["peak_bytes"] = peak(call)
    return row | described(lib)


def child(lib: str, programs: Programs, options: argparse.Namespace) -> None:
    for name, program in programs.items():
        if options.check:
            emit(name, attempt(lambda: check(program, options.size, lib)))
            continue
        row = attempt(lambda: measure(name, program, options.size, lib))
        emit(name, row)
        if "failed" not in row:
            sys.stdin.read()  # Ending now would disturb the next program's timing.


def exactly(names: Sequence[str]) -> str:
    return "^(" + "|".join(map(re.escape, names)) + ")$"


def checked(lib: str, names: Sequence[str]) -> Rows:
    rows, status = run_child(lib, exactly(names))
    lost = f"no result, the process ended with status {status}"
    return {name: rows.get(name, {"name": name, "failed": lost}) for name in names}


def timed(lib: str, names: Sequence[str], options: argparse.Namespace) -> Rows:
    """Prepares the programs side by side, and then times one at a time."""
    cold = options.cold and lib == OURS
    with ExitStack() as stack:
        workers = {}
        for name in names:
            environment = stack.enter_context(empty_cache()) if cold else {}
            workers[name] = Worker(lib, exactly([name]), environment, options.timeout)
            stack.callback(workers[name].wait)
        for worker in workers.values():
            stack.callback(worker.dismiss)
        rows = {name: {"name": name} | worker.answer() for name, worker in workers.items()}
        for name, worker in workers.items():
            if "ready" in rows[name]:
                worker.proceed()
                rows[name] = {"name": name} | worker.answer() | ({"cold": True} if cold else {})
    return rows


def figures(results: Results, key: str) -> dict[str, dict[str, float]]:
    """For each library, the figure `key` of each program that has it."""
    return {
        lib: {name: row[key] for name, row in rows.items() if key in row}
        for lib, rows in results.items()
    }


def speedups(results: Results, peers: Sequence[str]) -> dict[str, float]:
    """The time of the fastest of `peers` over ours, wherever one has a time."""
    times = figures(results, "ms")
    ratios = {}
    for name, ours in times.get(OURS, {}).items():
        if theirs := [times[lib][name] for lib in peers if name in times.get(lib, {})]:
            ratios[name] = min(theirs) / ours
    return ratios


def print_table(title: str, columns: Mapping[str, Mapping[str, float]], decimals: int = 3) -> None:
    """Leaves out the empty columns."""
    columns = {head: column for head, column in columns.items() if column}
    names = dict.fromkeys(name for column in columns.values() for name in column)
    if not names:
        return
    width = max(map(len, [title, *names]))
    print(f"{title:{width}}" + "".join(f"{head:>11}" for head in columns))
    for name in names:
        cells = (f"{of[name]:.{decimals}f}" if name in of else "-" for of in columns.values())
        print(f"{name:{width}}" + "".join(f"{cell:>11}" for cell in cells))
    print()


def report_spellings(programs: Programs, times: Mapping[str, float]) -> None:
    originals = {
        name: times[program["spelling_of"]]
        for name, program in programs.items()
        if name in times and program.get("spelling_of") in times
    }
    ratios = {
        name: times[name] / original / programs[name].get("work", 1)
        for name, original in originals.items()
    }
    columns = {"ms": {name: times[name] for name in originals}, "original": originals}
    print_table("spellings, for equal work", columns | {"ratio": ratios})


def report_means(results: Results, ratios: Mapping[str, Mapping[str, float]]) -> None:
    summarise(results, [], "programs")
    cold = {
        name: row["first_ms"]
        for name, row in results.get(OURS, {}).items()
        if row.get("cold") and "first_ms" in row
    }
    for label, left_out in [("", None), (f" without {OVERHEAD_BOUND}", OVERHEAD_BOUND)]:
        if left_out and left_out not in results.get(OURS, {}):
            continue
        if firsts := [ms for name, ms in cold.items() if name != left_out]:
            print(f"median first call, empty cache{label}: {statistics.median(firsts):.0f} ms")
        for head, column in ratios.items():
            if kept := {name: x for name, x in column.items() if name != left_out}:
                mean, worst = (
                    statistics.geometric_mean(kept.values()),
                    min(kept, key=kept.__getitem__),
                )
                print(
                    f"{head} over {len(kept)} programs{label}: "
                    f"geometric mean {mean:.2f}, worst {kept[worst]:.2f} ({worst})"
                )


def report_times(programs: Programs, results: Results) -> None:
    times = figures(results, "ms")
    ratios = {"eager/ours": speedups(results, [*EAGER, "numpy"])}
    if results.keys() & COMPILERS:
        ratios["best/ours"] = speedups(results, [lib for lib in results if lib != OURS])
    print_table("milliseconds", times | ratios)
    peaks = {
        lib: {name: peak / 2**20 for name, peak in column.items()}
        for lib, column in figures(results, "peak_bytes").items()
    }
    print_table("peak MiB", peaks, 2)
    keys = ["launches", "compiles", "first_ms"]
    print_table(OURS, {key: figures(results, key).get(OURS, {}) for key in keys}, 0)
    report_spellings(programs, times.get(OURS, {}))
    report_means(results, ratios)


def report_failures(results: Results, checking: bool) -> int:
    """Returns the exit status."""
    rows = [(lib, row) for lib, of in results.items() for row in of.values()]
    failures = [(lib, row) for lib, row in rows if "failed" in row]
    for lib, row in failures:
        print(f"{lib} {row['name']} failed: {row['failed']}")
    if checking:
        print(f"{len(rows) - len(failures)} passed, {len(failures)} failed")
    return int(any(checking or lib == OURS for lib, _ in failures))


def parse() -> tuple[argparse.Namespace, Programs]:
    """The options, with their defaults filled in, and the programs that they choose."""
    parser = command_line(__doc__, [OURS, *EAGER, *COMPILERS], on_request=["numpy"])
    parser.set_defaults(libs=None)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--size", choices=["small", "full"])
    parser.add_argument("--programs", metavar="FILE")
    parser.add_argument("--merge", metavar="FILE", type=Path, nargs="+", default=[])
    parser.add_argument("--jobs", type=int, default=min(len(PROGRAMS), (os.cpu_count() or 1) + 1))
    parser.add_argument("--timeout", type=float, default=110)
    options = parser.parse_args()
    options.size = options.size or ("small" if options.check else "full")
    if options.libs is None:
        compilers = [] if options.check else COMPILERS
        options.libs = [] if options.merge else [OURS, *EAGER, *compilers]
    if options.check and (options.merge or set(options.libs) & set(COMPILERS)):
        parser.error("--check takes neither the compilers nor --merge")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    added = runpy.run_path(options.programs)["PROGRAMS"] if options.programs else {}
    if taken := added.keys() & PROGRAMS.keys():
        parser.error(f"these names are taken: {', '.join(sorted(taken))}")
    programs = {
        name: program
        for name, program in (PROGRAMS | added).items()
        if re.search(options.only, name)
    }
    if not programs:
        parser.error(f"no program matches {options.only!r}")
    return options, programs


def main() -> int:
    options, programs = parse()
    if options.child:
        child(options.child, programs, options)
        return 0

    results: Results = {}

    def add(more: Results) -> None:
        for lib, rows in more.items():
            results.setdefault(lib, {}).update(rows)
        if options.json:
            options.json.write_text(json.dumps(results, indent=1))

    # All are read first, since --json may name one of them.
    for saved in [json.loads(path.read_text()) for path in options.merge]:
        add(saved)
    for lib in options.libs:
        names = [name for name in programs if lib != "jax" or name in PROGRAMS]
        if options.check:
            add({lib: checked(lib, names)})
            continue
        for start in range(0, len(names), options.jobs):
            add({lib: timed(lib, names[start : start + options.jobs], options)})
    if options.check:
        print_table("error / tolerance", figures(results, "error"))
    else:
        report_times(programs, results)
    return report_failures(results, options.check)


if __name__ == "__main__":
    sys.exit(main())
