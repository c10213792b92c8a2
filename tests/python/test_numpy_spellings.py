"""Runs the same source under NumPy and gpuarray, and compares results, inputs and errors.

The source is each line in spellings/. Its last statement is the result, and one that starts with
"!" must raise.
"""

import ast
import copy
import math
import pickle
import re
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pytest

import gpuarray

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TABLE = "".join(map(Path.read_text, sorted(Path(__file__).parent.glob("spellings/*.txt"))))
LINES = [line for line in TABLE.splitlines() if line and not line.startswith("#")]
MATRIX = np.array([[3.0, -1, 4, 1], [-5, 9, 2, -6], [5, 0, -8, 7]])
INPUTS = {
    "v": np.array([2.5, -1.5, 0.5, 4.0, -3.25]),
    "f": np.array([1.5, 0.5, -2.0, 8.0, 3.0], np.float32),
    "n": np.array([1.0, np.nan, -2.0, np.nan, 3.0]),
    "z": np.array([1 + 2j, -3j, 2, -1 + 1j, 0.5 - 4j]),
    "i": np.array([3, 1, 0, 1, 2]),
    "m": MATRIX,
    "mask": MATRIX > 0,
    "t": np.arange(24.0).reshape(2, 3, 4) * 7 % 11 - 4,
}
UFUNCS = sorted(
    name
    for name, value in vars(gpuarray).items()
    if isinstance(value, gpuarray.ufunc) and hasattr(np, name)
)


def run(source: str, xp: ModuleType, arrays: ModuleType) -> tuple[Any, ...]:
    """The value of the last statement, or else of `b`, and then each input."""
    names: dict[str, Any] = {name: arrays.array(value) for name, value in INPUTS.items()}
    names |= {"xp": xp, "np": np, "host": MATRIX.copy(), "copy": copy, "math": math}
    names |= {"pickle": pickle}
    *statements, last = ast.parse(source).body
    if not isinstance(last, ast.Expr):
        statements, last = [*statements, last], ast.Expr(ast.parse("b", mode="eval").body)
    names["b"] = None
    exec(compile(ast.Module(statements, []), source, "exec"), names)
    result = eval(compile(ast.Expression(last.value), source, "eval"), names)
    return result, *(names[name] for name in INPUTS)


def assert_same(got: Any, want: Any) -> None:
    """Equal structure, dtypes and values, with a ScalarArray just where NumPy has a scalar."""
    if isinstance(want, tuple | list):
        assert (type(got), len(got)) == (type(want), len(want))
        for got_item, want_item in zip(got, want, strict=True):
            assert_same(got_item, want_item)
    elif isinstance(want, np.generic) and isinstance(got, float):
        assert got == want
    elif isinstance(want, np.ndarray | np.generic):
        assert type(got) is (
            gpuarray.Array if isinstance(want, np.ndarray) else gpuarray.ScalarArray
        )
        want = np.asarray(want)
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        if want.dtype.kind in "fc":
            tolerance = 8 * float(np.finfo(want.dtype).eps)
            largest = np.max(np.abs(want), where=np.isfinite(want), initial=0)
            np.testing.assert_allclose(got.get(), want, rtol=0, atol=tolerance * float(largest))
        else:
            np.testing.assert_array_equal(got.get(), want)
    else:
        assert type(got) is type(want)
        assert got == want or (got != got and want != want)


@pytest.mark.parametrize("source", [line for line in LINES if line[0] != "!"], ids=str)
def test_results_and_inputs_match(source: str) -> None:
    assert_same(run(source, gpuarray, gpuarray), run(source, np, np))


@pytest.mark.parametrize("source", [line[2:] for line in LINES if line[0] == "!"])
def test_errors_have_numpys_type(source: str) -> None:
    with pytest.raises((TypeError, ValueError, IndexError, OverflowError)) as raised:
        run(source, np, np)
    public = next(kind for kind in raised.type.__mro__ if "._" not in kind.__module__)
    with pytest.raises(public):
        run(source, gpuarray, gpuarray)


@pytest.mark.parametrize("name", UFUNCS)
def test_each_ufunc_matches_under_its_own_name_and_through_numpy(name: str) -> None:
    operands = ["f", "i - 4", "i.astype('u1') + 1"]
    if getattr(gpuarray, name).nin == 2:
        operands = ["f, 2", "i, i[::-1]", "f[:, None], i"]
    for source in (f"xp.{name}({arguments})" for arguments in operands):
        try:
            want = run(source, np, np)[0]
        except TypeError:
            with pytest.raises(TypeError):
                run(source, gpuarray, gpuarray)
        else:
            assert_same(run(source, gpuarray, gpuarray)[0], want)
            assert_same(run(source, np, gpuarray)[0], want)


@pytest.mark.parametrize(
    "source",
    [
        "np.sum(m, axis=0), np.mean(a=v), np.clip(v, 0, 1), np.where(mask, m, host), np.shape(m)",
        "np.concatenate([m, host]), np.zeros_like(m), np.sort(m), np.unique(i), np.reshape(m, -1)",
        "np.fft.rfft(v), np.linalg.norm(m, axis=1), np.matmul(host, m.T), np.dot(v, v)",
        "np.add.reduce(m), np.add.outer(v, i), np.add(v, 1, out=v), np.divmod(i, 2)",
        "np.add.at(v, i, 1); np.copyto(m, host * 2)",
        "host += m; np.sqrt(m, out=host, where=mask); host.tolist()",
    ],
)
def test_numpys_functions_run_on_the_device(source: str) -> None:
    assert_same(run(source, np, gpuarray), run(source, np, np))


@pytest.mark.parametrize("module", [gpuarray, gpuarray.fft, gpuarray.linalg])
def test_every_function_that_numpy_has_too_is_tested(module: ModuleType) -> None:
    theirs = {gpuarray.fft: np.fft, gpuarray.linalg: np.linalg}.get(module, np)
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("*.py"))
    mentioned = {*re.findall(r"\w+", TABLE + tests), *UFUNCS}
    shared = [name for name in module.__all__ if hasattr(theirs, name)]
    ours = {name for name in shared if getattr(module, name) is not getattr(theirs, name)}
    assert ours - mentioned == set()
