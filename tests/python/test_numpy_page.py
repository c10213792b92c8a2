"""docs/numpy.md: its NumPy runs on gpuarray too, and its Rust names are in api/rust.txt."""

import re
import runpy
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pytest
from test_numpy_spellings import assert_same

import gpuarray

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "numpy.md").read_text()
ROWS = [
    [re.findall(r"`(.+?)`", cell) for cell in line.split("|")[1:3]]
    for line in PAGE.splitlines()
    if line.startswith("| `")
]
PAIRS = [pair for row in ROWS for pair in zip(*row, strict=True)]
MATRIX = np.array([[3.0, -1, 4, 1], [-5, 9, 2, -6], [5, 0, -8, 7], [2, 2, 1, -3]])
INPUTS = {
    "a": MATRIX,
    "b": MATRIX.T + 0.5,
    "v": np.array([-1.0, 0.5, 2, 4]),
    "i": np.array([3, 1, 1, 0]),
    "mask": MATRIX > 0,
}


def run(source: str, module: ModuleType) -> tuple[Any, ...]:
    """The value of an expression, or None for a statement, and then each input."""
    names = {name: module.array(value) for name, value in INPUTS.items()}
    names |= {"np": module, "rng": module.random.default_rng(7)}
    mode = "exec" if re.search(r" [+*]?= ", source) else "eval"
    result = eval(compile(source, source, mode), names)
    return result, *(names[name] for name in INPUTS)


def test_the_numpy_column_runs_unchanged(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    assert len(PAIRS) > 100
    for source, _ in PAIRS:
        got, want = run(source, gpuarray), run(source, np)
        if source.startswith("rng"):
            assert [np.shape(part) for part in got] == [np.shape(part) for part in want], source
        else:
            assert_same(got, want)


def test_the_rust_column_has_only_public_names() -> None:
    listing = (ROOT / "api" / "rust.txt").read_text()
    entries = dict(re.findall(r"^gpuarray::(\S+): (.*(?:\n .*)*)", listing, re.MULTILINE))
    methods = set(re.findall(r"^ +pub (?:const )?fn (\w+)", listing, re.MULTILINE))
    for _, source in PAIRS:
        assert set(re.findall(r"\.(\w+)(?:::<\w+>)?\(", source)) <= methods, source
        for path in re.findall(r"(?<![\w.:])(\w+(?:::\w+)+|\w+(?=[(!]))", source):
            owner, _, member = path.rpartition("::")
            is_member = member == "default" or re.search(rf"\b{member}\b", entries.get(owner, ""))
            assert path in entries or (owner in entries and is_member), source


def test_the_table_of_coverage_is_current() -> None:
    page = (ROOT / "docs" / "coverage.md").read_text()
    if f"NumPy {np.__version__} " not in page:
        pytest.skip("the page is for the version of NumPy in .ci/requirements.txt")
    script = runpy.run_path(str(ROOT / ".ci" / "numpy_coverage.py"))
    assert "\n".join(script["lines"]()) + "\n" == page
