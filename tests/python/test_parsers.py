"""Seeded mutations of what the Python parsers read. `fuzz/python.py` searches further."""

import pickle
import random
import re
from typing import Any

import numpy as np
import pytest

import gpuarray as xp
from gpuarray.pygpu.dtypes import parse_c_arg_backend

DECLARATIONS = ["float *x", "const unsigned long long n", " ga_uint* restrict a_1", "int b [ 3 ]"]
VALUES: list[Any] = [
    *(None, True, 0, -1, 1.0, 2**64, "", "C", "F", "A", "cpu", "cuda9", "\ud800", "O", "f4,("),
    *("float32", "bool", "bfloat16", b"", b"\2" * 6, bytes(24), [2, 3], {}, (), (6,), (-1,)),
    *((2, 3.0), (0, 2**62, 2**62), (0, 2**63), (1,) * 65, np.arange(2)),
]


def declared(text: str) -> tuple[Any, ...]:
    return parse_c_arg_backend(text, lambda *s: ("scalar", *s), lambda *a: ("array", *a))


def check_declaration(text: str) -> bool:
    """Whether the text is accepted. If so, what is found must be what it says."""
    try:
        kind, dtype, name = declared(text)
    except ValueError:
        return False
    assert name in re.findall(r"\w+", text) and dtype.kind in "biufc"
    assert (kind == "array") == ("*" in text or "[" in text)
    return True


def check_state(version: Any, state: Any) -> bool:
    """Whether the parts of a pickle are accepted. If so, the array must be what they say."""
    restore, _ = xp.arange(0).__reduce__()
    try:
        array = restore(version, state)
    except pickle.UnpicklingError:
        return False
    assert (array.shape, array.dtype.name) == (state["shape"], state["dtype"])
    if isinstance(array, xp.ScalarArray) and array.dtype == bool:
        # As in NumPy, a bool that is a scalar keeps only its truth.
        assert array.item() is any(state["data"])
    else:
        assert array.get().tobytes(state["order"]) == state["data"]
    return True


def test_declarations() -> None:
    assert list(map(declared, DECLARATIONS)) == [
        ("array", np.float32, "x"),
        ("scalar", np.uint64, "n"),
        ("array", np.uint32, "a_1"),
        ("array", np.int32, "b"),
    ]


def test_mutated_declarations() -> None:
    draw, accepted = random.Random(8), 0
    samples = [re.findall(r"\w+|.", text) for text in DECLARATIONS]
    stock = [piece for sample in samples for piece in sample] + ["é", "\n", "\0", "(", ","]
    for _ in range(3000):
        pieces = list(draw.choice(samples))
        for _ in range(draw.randint(1, 3)):
            start = draw.randrange(len(pieces))
            pieces[start : start + draw.randint(0, 1)] = [draw.choice(stock)]
        accepted += check_declaration("".join(pieces))
    assert accepted > 100


def test_a_long_declaration_is_refused() -> None:
    # Backtracking would take days over some of these.
    for piece in (" ", "a", "a ", "*", "[1"):
        assert not check_declaration(piece * 100_000 + "!")


@pytest.mark.parametrize("shape", [(2, 3), (0, 3), ()])
def test_mutated_pickles(shape: tuple[int, ...]) -> None:
    draw, accepted = random.Random(8), 0
    _, (version, state) = xp.zeros(shape, xp.int32).__reduce__()
    for _ in range(1500):
        changed = state | {draw.choice(list(state)): draw.choice(VALUES)}
        if draw.random() < 0.3:
            del changed[draw.choice(list(state))]
        accepted += check_state(version, changed)
    assert accepted > 30
    assert not any(check_state(version, value) for value in VALUES)
    assert not any(check_state(value, state) for value in (None, 0, "1", True, 2, np.arange(2)))


@pytest.mark.parametrize("is_scalar", [False, True])
def test_a_pickled_bool_may_be_any_byte(is_scalar: bool) -> None:
    _, (version, state) = xp.asarray(True).__reduce__()
    for byte in 0, 1, 58:
        assert check_state(version, state | {"data": bytes([byte]), "is_scalar": is_scalar})
