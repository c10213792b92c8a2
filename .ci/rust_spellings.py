"""Asks the compiler, as a dependent crate would, about the spellings that we tell users of.

Each name in `hints.rs` must give its row's advice. That advice must compile, as must the Rust in
the tables of docs/numpy.md and docs/ndarray.md.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Also methods of `Iterator`, `ExactSizeIterator` or `Ord`.
STANDARD = ["map", "fold", "product", "len", "is_empty", "clamp"]
OURS = """
    use gpuarray::{*, DType::*, prelude::*};
    fn f(dev: Device, device: Device, mut rng: Generator, r: &Array) -> Result<()> {
        let [mut a, b, v, i, mask]: [Array; 5] = std::array::from_fn(|_| r.copy());
"""
NDARRAYS = """
    use ndarray::{*, prelude::*};
    fn f(mut a: Array2<f32>, b: Array2<f32>, v: Array1<f32>) -> Result<(), ShapeError> {
"""


def libraries() -> list[str]:
    """rustc's arguments for the two crates. An example shares the tests' dependencies."""
    build = ["cargo", "build", "-q", "--example", "devices", "--message-format", "json"]
    output = subprocess.run(build, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    arguments = []
    for message in map(json.loads, output.splitlines()):
        if (name := message.get("target", {}).get("name")) in ("gpuarray", "ndarray"):
            for path in map(Path, message.get("filenames", [])[-1:]):
                arguments += ["--extern", f"{name}={path}", "-L", f"dependency={path.parent}"]
    return arguments


def errors(head: str, lines: list[str], externs: list[str]) -> dict[str, str]:
    """The first error that each of `lines` gets, in a function of its own that starts as `head`."""
    head = " ".join(head.split())
    source = "\n".join(f"mod m{n} {{ {head} {line}; Ok(()) }} }}" for n, line in enumerate(lines))
    with tempfile.TemporaryDirectory() as folder:
        rustc = [
            "rustc",
            "-",
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
            "-Awarnings",
        ]
        rustc += ["--error-format=json", "--out-dir", folder, *externs]
        result = subprocess.run(rustc, input=source, capture_output=True, text=True, check=False)
    found: dict[str, str] = {}
    for error in map(json.loads, result.stderr.splitlines()):
        for span in error["spans"]:
            while span["expansion"]:
                span = span["expansion"]["span"]
            if span["file_name"] == "<anon>":
                found.setdefault(lines[span["line_start"] - 1], error["rendered"])
    assert found or result.returncode == 0, result.stderr
    return found


def column(page: str, number: int) -> list[str]:
    """The code in one column of the page's tables."""
    rows = [row for row in (ROOT / "docs" / page).read_text().splitlines() if row.startswith("| `")]
    return [code for row in rows for code in re.findall(r"`(.+?)`", row.split(" | ")[number])]


def faults() -> Iterator[str]:
    table = (ROOT / "gpuarray-core/src/array/hints.rs").read_text()
    rows = re.findall(r'(use_\w+): ([^=]+)=> "(.*?)";', re.sub(r"\\\n *", "", table), re.DOTALL)
    assert len(rows) == table.count("    use_")
    wanted, advice = {}, []
    for trait, owners, escaped in rows:
        message = escaped.replace('\\"', '"')
        advice += re.findall(r"`([^`]*\([^`]*)`", message)
        for owner, names in re.findall(r"(\w+)\[(.*?)\]", owners, re.DOTALL):
            for name in names.split():
                # Through a reference, or beside a standard trait's, only the trait is shown.
                wanted[f"{'r' if owner == 'Array' else '(&dev)'}.{name}(0)"] = trait
                wanted[f"{owner}::{name}(0)"] = trait if name in STANDARD else message
    wanted["a.cumsum(0)"] = "use `a.cumulative_sum(0)?`"
    wanted["0.5f32 * &a"] = wanted["a.size() - b"] = "must be `f64` or `i64`"
    wanted["&a - a.mean(0)"] = wanted["a.maximum(b.sum(0))"] = "add `?`"
    wanted["a[[0, 1]]"] = "a.item_at::<f32>"
    wanted["gpuarray::concatenate(&[a], 0)"] = "`concat`"

    externs = libraries()
    got = errors(OURS, list(wanted), externs)
    for call, text in wanted.items():
        if text not in got.get(call, ""):
            yield f"{call} does not say {text}:\n{got.get(call)}"
    ours = advice + column("numpy.md", 1) + column("ndarray.md", 1)
    yield from errors(OURS, ours, externs).values()
    yield from errors(NDARRAYS, column("ndarray.md", 0), externs).values()


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
