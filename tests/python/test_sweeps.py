"""Sweeps the whole API against NumPy, for the faults that give a wrong answer and no error."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
from sweep import CALLS, LAYOUTS, TABLE, assert_same, assert_same_state, inputs_of, on_host, run

import gpuarray

# Results that NumPy happens to lay out in Fortran order, and that are in C order here.
IN_C_ORDER = re.compile(
    r"a\[.*[\[iT]|.*(take_along_axis|delete\(a, \[|unique\(a, axis|matrix_power\(a, 0)"
    r"|.*(dot\(1, a|dot\(p|inner\(a, p)"
)
PARAMETERS = {
    "float": float,
    "float16": np.float16,
    "float32": np.float32,
    "float64": np.float64,
    "0-d float32": lambda value: np.array(value, "f4"),
}
SEMANTICS = (Path(__file__).parents[2] / "docs/semantics.md").read_text()
WAITING = SEMANTICS.partition("## What waits for the device")[2].partition("\n## ")[0]
COMPLEX_WARNING = np.exceptions.ComplexWarning


def arrays_in(got, want):
    pairs = zip(got.results, want.results, strict=True)
    return [pair for pair in pairs if isinstance(pair[1], np.ndarray)]


def check_order(got, want, call, layout):
    """A write through `ravel` lands wherever it does in NumPy."""
    for ours, theirs in arrays_in(got, want):
        assert ours.flags.writeable == theirs.flags.writeable, layout
        if theirs.flags.writeable:
            assert ours.flags.c_contiguous >= theirs.flags.c_contiguous, layout
            if layout != "broadcast" and not IN_C_ORDER.match(call):
                assert ours.flags.f_contiguous >= theirs.flags.f_contiguous, layout


def check_sharing(got, want, layout):
    """A write on either side reaches the other just where it does in NumPy."""
    for memory in [*got.memory.values(), *want.memory.values()]:
        memory[...] = ~memory if memory.dtype == bool else memory + 3
    assert_same_state(got, want, f"{layout}, after writing to the inputs")
    for ours, theirs in arrays_in(got, want):
        if theirs.flags.writeable:
            ours[...] = theirs[...] = 1
    assert_same_state(got, want, f"{layout}, after writing to the results")


@pytest.mark.parametrize("call", CALLS)
def test_values_order_and_sharing_for_every_layout(call):
    errors = []
    for layout in LAYOUTS if inputs_of(call) else ["matrix"]:
        want, got = run(call, np, layout), run(call, gpuarray, layout)
        errors.append((want.error, got.error))
        # NumPy lets some functions take axis 0 of no axes, or write to a scalar's hidden copy.
        if want.error or (got.error and layout in ("scalar", "0-d")):
            continue
        assert got.error is None, layout
        assert_same_state(got, want, layout)
        check_order(got, want, call, layout)
        check_sharing(got, want, layout)
    # A later NumPy may have dropped the name.
    if all(theirs and "module 'numpy'" not in str(theirs) for theirs, _ in errors):
        assert all(ours for _, ours in errors)


@pytest.mark.parametrize("call", [call for call in CALLS if re.search(r"\bp\(", call)])
def test_a_parameter_keeps_its_dtype(call):
    for dtype in ["f4", "f8", "i2"] if inputs_of(call) else ["f8"]:
        for name, parameter in PARAMETERS.items():
            want, got = (run(call, xp, "matrix", dtype, parameter) for xp in (np, gpuarray))
            if not want.error:
                assert got.error is None, (dtype, name)
                assert_same_state(got, want, f"{dtype} with a {name}")
        want = run(call, np, "matrix", dtype, np.float32)
        got = run(call, gpuarray, "matrix", dtype, lambda value: gpuarray.array(value, "f4")[()])
        if not want.error:
            assert_same_state(got, want, f"{dtype} with a scalar on the device")


@pytest.mark.parametrize("call", [call for call in CALLS if "a" in inputs_of(call)])
def test_dropping_imaginary_parts_warns_at_the_callers_line(call):
    for layout in ["vector", "transposed"]:
        want, got = (run(call, xp, layout, "c16") for xp in (np, gpuarray))
        if not got.error and not want.error:
            warns = any(category is COMPLEX_WARNING for category, _ in want.warned)
            assert got.warned == ({(COMPLEX_WARNING, call)} if warns else set())


def operands_of(call):
    """The inputs that the call only passes to gpuarray, and whose own methods it never uses."""
    holders = ast.Attribute, ast.Subscript, ast.AugAssign
    nodes = [node for node in ast.walk(ast.parse(call)) if isinstance(node, holders)]
    held = [node.target if isinstance(node, ast.AugAssign) else node.value for node in nodes]
    names = set(inputs_of(call)) - {node.id for node in held if isinstance(node, ast.Name)}
    return sorted(names) if "xp." in call or len(inputs_of(call)) > 1 else []


def masked(x):
    values = on_host(x)
    return np.ma.masked_array(values, np.arange(values.size).reshape(values.shape) == 0)


@pytest.mark.parametrize("call", [call for call in CALLS if operands_of(call)])
def test_an_operand_on_the_host_is_neither_misread_nor_left_unwritten(call):
    for layout in ["vector", "transposed"]:
        for name in [] if (want := run(call, np, layout)).error else operands_of(call):
            got = run(call, gpuarray, layout, **{name: on_host})
            if not got.error:
                assert_same(got.inputs[name], want.inputs[name], name)
            got = run(call, gpuarray, layout, **{name: masked})
            # As in NumPy these drop the mask, and a masked array's own operators keep it.
            if not re.match(r"xp\.(as|ascontiguous|asfortran)?array\(", call):
                kinds = gpuarray.Array | type(None)
                assert got.error or not any(isinstance(r, kinds) for r in got.results), name


@pytest.mark.parametrize("call", CALLS)
def test_a_function_that_waits_is_listed_as_one(call):
    before = gpuarray.default_device().stats()["bytes_downloaded"]
    for layout in ["vector", "transposed"]:
        run(call, gpuarray, layout)
    # Indexing has rows of its own there, and the rest are downloads.
    is_general = re.search(r"\[[^]]*\b[ik]\b|\.(at|flat|item|to\w+)\b|bytes|pickle| in a", call)
    if gpuarray.default_device().stats()["bytes_downloaded"] > before and not is_general:
        names = [re.sub("^unique_.*", "unique_*", name) for name in re.findall(r"(\w+)\(", call)]
        assert any(f"`{name}`" in WAITING for name in names)


def test_every_function_that_takes_an_array_is_swept():
    takes_none = """
        broadcast_shapes can_cast diag_indices empty eye finfo frombuffer fromfunction fromiter
        get_printoptions identity iinfo isdtype issubdtype ones printoptions promote_types
        result_type set_printoptions zeros getbufsize geterr geterrcall info mintypecode setbufsize
        seterr seterrcall show_config show_runtime typename
    """
    has_tests_of_its_own = """
        dump from_dlpack fromfile fromregex fromstring genfromtxt load loadtxt may_share_memory save
        savetxt savez savez_compressed to_device tofile
    """
    missing = set()
    for ours, theirs, prefix in [
        (gpuarray, np, r"xp\."),
        (gpuarray.fft, np.fft, r"xp\.fft\."),
        (gpuarray.linalg, np.linalg, r"xp\.linalg\."),
        (gpuarray.Array, np.ndarray, r"\b[abkz]\."),
    ]:
        shared = [name for name in dir(ours) if name[0] != "_" and hasattr(theirs, name)]
        for name in shared:
            member = getattr(ours, name)
            is_function = callable(member) and not isinstance(member, type | gpuarray.ufunc)
            if is_function and not re.search(rf"{prefix}{name}\b", TABLE):
                missing.add(name)
    assert missing - {*takes_none.split(), *has_tests_of_its_own.split()} == set()
