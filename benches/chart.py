#!/usr/bin/env python3
"""Draw the README's chart, write results/README.md, and print the means for docs/performance.md.

    chart.py [--results benches/results] [--svg docs/speed.svg]

It needs matplotlib. These commands write the files that it reads.

    cd benches
    export GPUARRAY_DEVICE=cuda GPUARRAY_CACHE_DIR=$(mktemp -d)
    python peers.py --libs gpuarray --json results/peers-cuda-cold.json
    python peers.py --libs gpuarray --json results/peers-cuda-warm.json
    python peers.py --json results/peers-cuda.json
    python programs.py --cold --json results/programs-cuda.json
    python transfers.py --json results/transfers-cuda.json
    python factorisations.py --json results/factorisations-cuda.json
    python numpy_functions.py --json results/functions-cuda.json
    for g in everyday weak scipy; do python calls.py $g --json results/$g-cuda.json; done
    export GPUARRAY_DEVICE=opencl
    python calls.py scipy --libs gpuarray --json results/scipy-opencl.json
    python factorisations.py --libs gpuarray --json results/factorisations-opencl.json
    python peers.py --libs gpuarray --json results/peers-opencl.json
    export GPUARRAY_DEVICE=cpu
    python factorisations.py --libs gpuarray,numpy --json results/factorisations-cpu.json
    python programs.py --programs more_programs.py --libs gpuarray,numpy \\
        --json results/programs-cpu.json
    python calls.py everyday --scale 0.4 --libs gpuarray,numpy --json results/everyday-cpu.json
    python calls.py weak --scale 0.4 --libs gpuarray,numpy --json results/weak-cpu.json
    python calls.py scipy --scale 0.1 --libs gpuarray,numpy --json results/scipy-cpu.json
"""

import argparse
import json
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from programs import COMPILERS, OVERHEAD_BOUND
from sample_programs import PROGRAMS

HERE = Path(__file__).parent
OURS = "gpuarray"
CALLS = ["everyday", "weak", "scipy"]
REQUIRED = [
    *(f"{group}-{device}" for group in CALLS for device in ("cuda", "cpu")),
    "scipy-opencl",
    "factorisations-cpu",
    "factorisations-cuda",
    "factorisations-opencl",
    "functions-cuda",
    "peers-cuda",
    "peers-cuda-cold",
    "peers-cuda-warm",
    "peers-opencl",
    "programs-cuda",
    "programs-cpu",
    "transfers-cuda",
]
HEADING = """# Results

`chart.py` writes this page from the files beside it. [Performance](../../docs/performance.md) has
the method, and explains the losses. [Other shapes](shapes.md) have a page of their own.
"""
LABELS = {
    "cupy": "CuPy",
    "torch": "PyTorch",
    "compile": "torch.compile",
    "jax": "jax.jit",
    "numpy": "NumPy",
}
# CUDA hands these to NVIDIA's libraries, which OpenCL lacks.
LIBRARY_ROWS = re.compile("matmul|fft")
# The chart joins the rows whose ratio lies in this range into one bar.
LEVEL = (0.97, 1.1)
# Each has enough contrast with both a white page and a black one.
INK, WIN, LOSS, TIE = "#777777", "#2f81d6", "#d9641e", "#999999"

Figures = Mapping[str, float]


@dataclass(frozen=True)
class Run:
    """One file of results: for each library, a row for each name."""

    libs: dict[str, dict[str, dict[str, Any]]]

    @staticmethod
    def load(path: Path) -> "Run":
        run = Run(json.loads(path.read_text()))
        timed = run.times(OURS)
        if lost := {name for rows in run.libs.values() for name in rows} - timed.keys():
            raise SystemExit(f"{path}: gpuarray has no time for {', '.join(sorted(lost))}")
        return run

    @property
    def device(self) -> str:
        name = str(next(iter(self.libs[OURS].values()))["device"])
        return name.removeprefix("NVIDIA ").removesuffix(" 80GB HBM3")

    @property
    def peers(self) -> list[str]:
        return [lib for lib in self.libs if lib != OURS]

    def eager(self) -> "Run":
        """The same without the compilers."""
        return Run({lib: rows for lib, rows in self.libs.items() if lib not in COMPILERS})

    def only(self, keep: Callable[[str], bool]) -> "Run":
        """The same with only some rows."""
        return Run(
            {
                lib: {name: row for name, row in rows.items() if keep(name)}
                for lib, rows in self.libs.items()
            }
        )

    def figures(self, lib: str, key: str, unit: float = 1) -> Figures:
        return {name: row[key] / unit for name, row in self.libs[lib].items() if key in row}

    def times(self, lib: str) -> Figures:
        return {**self.figures(lib, "us"), **self.figures(lib, "ms")}

    def peer_times(self) -> dict[str, Figures]:
        return {LABELS[lib]: self.times(lib) for lib in self.peers}

    def speedups(self) -> Figures:
        """The fastest peer's time over ours, wherever a peer has one."""
        ours, theirs = self.times(OURS), self.peer_times().values()
        found = {name: [times[name] for times in theirs if name in times] for name in ours}
        return {name: min(times) / ours[name] for name, times in found.items() if times}


def number(value: float) -> str:
    """With three significant digits, or all those before the point."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def table(title: str, head: str, columns: Mapping[str, Figures]) -> str:
    """The first column has every row."""
    lines = [[head, *columns], ["---", *("--:" for _ in columns)]]
    for name in next(iter(columns.values())):
        lines.append([name, *(number(of[name]) if name in of else "" for of in columns.values())])
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def code(text: str) -> str:
    # A bar would end the table's cell, even in code.
    return "`" + text.replace("|", r"\|") + "`"


def coded(columns: Mapping[str, Figures]) -> dict[str, Figures]:
    """The same, with the rows' names set as code."""
    return {head: {code(name): x for name, x in of.items()} for head, of in columns.items()}


def beside_peers(title: str, head: str, run: Run, extra: Mapping[str, Figures]) -> str:
    ours = {"CUDA" if extra else OURS: run.times(OURS), **extra}
    return table(title, head, coded({**ours, **run.peer_times(), "Speed-up": run.speedups()}))


def beside_compilers(title: str, run: Run) -> str:
    speedups = {"Over eager": run.eager().speedups(), "Over all": run.speedups()}
    return table(title, "Program", coded({OURS: run.times(OURS), **run.peer_times(), **speedups}))


def factorisations(runs: Mapping[str, Run]) -> str:
    cuda, opencl, cpu = (runs[f"factorisations-{name}"] for name in ("cuda", "opencl", "cpu"))
    columns = {"CUDA": cuda.times(OURS), "OpenCL": opencl.times(OURS), **cuda.peer_times()}
    speedups = {"Speed-up": cuda.speedups(), "CPU over NumPy": cpu.speedups()}
    return table(f"Linear algebra in f64 on {cuda.device}, in µs", "Row", coded(columns | speedups))


def peaks(run: Run) -> str:
    columns = {LABELS.get(lib, lib): run.figures(lib, "peak_bytes", 2**20) for lib in run.libs}
    ours, theirs = columns[OURS], columns[LABELS["cupy"]]
    columns["gpuarray / CuPy"] = {name: ours[name] / peak for name, peak in theirs.items()}
    return table("Peak bytes in use, in MiB", "Program", coded(columns))


def first_calls(cold: Run, warm: Run) -> str:
    calls = {
        "Empty": cold.figures(OURS, "first_ms").values(),
        "Warm": warm.figures(OURS, "first_ms").values(),
    }
    summaries = {
        "Median": {cache: median(times) for cache, times in calls.items()},
        "Longest": {cache: max(times) for cache, times in calls.items()},
    }
    return table("First calls in `peers.py`, in ms", "Kernel cache", summaries)


def cold_programs(run: Run) -> str:
    """Nothing, unless the programs were timed with --cold."""
    cold = run.only(lambda name: name in PROGRAMS and run.libs[OURS][name].get("cold", False))
    firsts = cold.figures(OURS, "first_ms")
    if not firsts:
        return ""
    column = {
        **{f"`{name}`": ms for name, ms in firsts.items()},
        "Median": median(firsts.values()),
        f"Median without `{OVERHEAD_BOUND}`": median(without_overhead_bound(firsts)),
    }
    return table("First calls of programs, in ms", "Program", {"Empty cache": column})


def without_overhead_bound(figures: Figures) -> list[float]:
    return [x for name, x in figures.items() if name != OVERHEAD_BOUND]


def beside_cuda(cuda: Run, opencl: Run, keep: Callable[[str], bool]) -> Figures:
    ours, theirs = opencl.only(keep).times(OURS), cuda.times(OURS)
    return {name: theirs[name] / time for name, time in ours.items()}


def means(runs: Mapping[str, Run]) -> str:
    sets: dict[str, Iterable[float]] = {}

    def add(benchmark: str, run: Run, ratios: Iterable[float] | None = None) -> None:
        peers = listed(list(run.peer_times())) or "our CUDA"
        if "scipy" in benchmark:
            peers = peers.replace("NumPy", "SciPy")
        label = f"{benchmark} | {run.device} | {peers}"
        sets[label] = run.speedups().values() if ratios is None else ratios

    programs = runs["programs-cuda"]
    for run in programs.eager(), programs, runs["programs-cpu"]:
        ratios = run.only(PROGRAMS.__contains__).speedups()
        add("`programs.py`", run, ratios.values())
        if run is programs:
            add(f"The same without `{OVERHEAD_BOUND}`", run, without_overhead_bound(ratios))
    add("`more_programs.py`", runs["programs-cpu"].only(lambda name: name not in PROGRAMS))
    for group in CALLS:
        for name in f"{group}-cuda", f"{group}-cpu":
            add(f"`calls.py {group}`", runs[name])
        if opencl := runs.get(f"{group}-opencl"):
            ratios = beside_cuda(runs[f"{group}-cuda"], opencl, bool)
            add(f"`calls.py {group}` on OpenCL", opencl, ratios.values())
    add("`peers.py`", runs["peers-cuda"])
    opencl = runs["peers-opencl"]
    rows = beside_cuda(runs["peers-cuda"], opencl, lambda name: not LIBRARY_ROWS.search(name))
    add("The same on OpenCL, without matmul and FFT", opencl, rows.values())
    add("`factorisations.py`", runs["factorisations-cuda"])
    add("`factorisations.py`", runs["factorisations-cpu"])
    add("`numpy_functions.py`", runs["functions-cuda"])
    add("`transfers.py`", runs["transfers-cuda"])

    lines = ["| Benchmark | Hardware | Against | Geometric mean | Worst | Best |"]
    lines.append("| --- | --- | --- | --: | --: | --: |")
    for label, found in sets.items():
        summaries = (number(of(found)) for of in (geometric_mean, min, max))
        lines.append(f"| {' | '.join([label, *summaries])} |")
    return "\n".join(lines) + "\n"


def calls(group: str, runs: Mapping[str, Run]) -> Iterator[str]:
    opencl = runs.get(f"{group}-opencl")
    extras = {"cuda": {"OpenCL": opencl.times(OURS)} if opencl else {}, "cpu": {}}
    for device, extra in extras.items():
        run = runs[f"{group}-{device}"]
        yield beside_peers(f"`calls.py {group}` on {run.device}, in µs", "Call", run, extra)


def tables(runs: Mapping[str, Run]) -> str:
    rows, programs, cpu = runs["peers-cuda"], runs["programs-cuda"], runs["programs-cpu"]
    copies, functions = runs["transfers-cuda"], runs["functions-cuda"]
    rows_opencl = {"OpenCL": runs["peers-opencl"].times(OURS)}
    parts = [
        HEADING,
        beside_compilers(f"Programs on {programs.device}, in ms", programs),
        peaks(programs.eager()),
        beside_peers(f"Programs on {cpu.device}, in ms", "Program", cpu, {}),
        *(part for group in CALLS for part in calls(group, runs)),
        beside_peers(f"`peers.py` on {rows.device}, in µs", "Row", rows, rows_opencl),
        factorisations(runs),
        beside_peers(f"Less common functions on {functions.device}, in µs", "Call", functions, {}),
        beside_peers(f"Transfers on {copies.device}, in µs", "Row", copies, {}),
        first_calls(runs["peers-cuda-cold"], runs["peers-cuda-warm"]),
        cold_programs(programs),
    ]
    return "\n".join(filter(None, parts))


def notable(speedups: Figures) -> Figures:
    """The clear wins and losses, and one geometric mean of the rest."""
    level = {name: x for name, x in speedups.items() if LEVEL[0] <= x <= LEVEL[1]}
    if len(level) < 2:
        return speedups
    label = f"{len(level)} others, {min(level.values()):.2f} to {max(level.values()):.2f}"
    clear = {name: x for name, x in speedups.items() if name not in level}
    return {**clear, label: geometric_mean(level.values())}


def ranked(speedups: Figures) -> Figures:
    return dict(sorted(speedups.items(), key=lambda item: -item[1]))


def draw_bars(axes: Axes, speedups: Figures, rows: int) -> None:
    """Bars from 1 on a logarithmic scale, so that twice as slow is as long as twice as fast."""
    names = list(speedups)
    for place, name in enumerate(names):
        x = speedups[name]
        colour = LOSS if x < LEVEL[0] else WIN if x > LEVEL[1] else TIE
        axes.barh(place, x - 1, left=1, height=0.68, color=colour)
        axes.annotate(
            f"{x:.{2 if x < 2 else 1}f}\N{MULTIPLICATION SIGN}",
            (max(x, 1), place),
            xytext=(4, 0),
            textcoords="offset points",
            va="center_baseline",
            color=LOSS if x < LEVEL[0] else INK,
        )
    low, high = min(0.9, *speedups.values()) / 1.1, max(2, *speedups.values()) * 3
    ticks = [tick for tick in (0.1, 0.3, 1, 3, 10, 30, 100) if low <= tick <= high]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(low, high), ylim=(rows - 0.4, -0.6))
    axes.minorticks_off()
    axes.tick_params(length=0, labelcolor=INK)
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.grid(axis="x", color=INK, alpha=0.2, linewidth=0.6)
    axes.set_axisbelow(True)
    axes.set_frame_on(False)


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def draw(programs: Run, operations: Run, path: Path) -> None:
    programs = programs.only(PROGRAMS.__contains__)
    eager, over_all = programs.eager(), programs.speedups()
    # The two panels of programs share their rows, and so their labels.
    over_eager = ranked(eager.speedups())
    panels = [
        ("Programs, eager peers", eager, over_eager),
        ("Programs, with compilers", programs, {name: over_all[name] for name in over_eager}),
        ("Single operations", operations, ranked(notable(operations.speedups()))),
    ]
    rows = max(len(bars) for _, _, bars in panels)
    # The salt and the missing date make the same results give the same file.
    with matplotlib.rc_context({"font.size": 10, "text.color": INK, "svg.hashsalt": OURS}):
        figure = Figure(figsize=(11, 2 + 0.24 * rows), layout="constrained")
        figure.suptitle("Speed-up over the fastest peer", weight="bold")
        for place, (title, run, bars) in enumerate(panels, 1):
            axes = figure.add_subplot(1, len(panels), place)
            draw_bars(axes, bars, rows)
            if run is programs:
                axes.tick_params(labelleft=False)
            ratios = run.speedups()
            title += f"\ngeometric mean {geometric_mean(ratios.values()):.2f}\n"
            if OVERHEAD_BOUND in ratios:
                mean = geometric_mean(without_overhead_bound(ratios))
                title += f"{mean:.2f} without {OVERHEAD_BOUND}"
            axes.set_title(title, fontsize=10, loc="right")
            against = textwrap.fill(f"against {listed(list(run.peer_times()))}", 28)
            axes.set_xlabel(f"{against}\non {run.device}", color=INK, loc="right")
        figure.savefig(path, transparent=True, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--results", type=Path, default=HERE / "results")
    parser.add_argument("--svg", type=Path, default=HERE.parent / "docs" / "speed.svg")
    options = parser.parse_args()
    runs = {path.stem: Run.load(path) for path in options.results.glob("*.json")}
    if missing := [f"{name}.json" for name in REQUIRED if name not in runs]:
        parser.error(f"missing {listed(missing)}; --help says how to write them")
    (options.results / "README.md").write_text(tables(runs), encoding="utf-8")
    print(means(runs), end="")
    draw(runs["programs-cuda"], runs["peers-cuda"], options.svg)


if __name__ == "__main__":
    main()
