"""Runs the calls in sweeps/ on inputs of many kinds, under NumPy or gpuarray.

" | " separates calls there. Every public function and method that takes an array must have one.
"""

import ast
import copy
import pickle
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import gpuarray

TABLE = "".join(map(Path.read_text, sorted(Path(__file__).parent.glob("sweeps/*.txt"))))
CALLS = [
    call for line in TABLE.splitlines() if line and line[0] != "#" for call in line.split(" | ")
]

# The shape of the memory, and the input that is made of it.
LAYOUTS = {
    "scalar": ((), lambda xp, x: x[()]),
    "0-d": ((), lambda xp, x: x),
    "one element": ((1,), lambda xp, x: x),
    "vector": ((3,), lambda xp, x: x),
    "reversed": ((8,), lambda xp, x: x[::-2]),
    "1 by 1": ((1, 1), lambda xp, x: x),
    "row": ((3, 1), lambda xp, x: x.T),
    "column": ((3, 2), lambda xp, x: x[:, :1]),
    "matrix": ((2, 3), lambda xp, x: x),
    "transposed": ((3, 3), lambda xp, x: x.T),
    "transposed, deferred": ((3, 2), lambda xp, x: x.T * x.T.dtype.type(1)),
    "transposed, with gaps": ((5, 3), lambda xp, x: x[::-2, 1:].T),
    "broadcast": ((3,), lambda xp, x: xp.broadcast_to(x, (2, 3))),
    "3-d": ((2, 2, 3), lambda xp, x: x),
    "3-d, transposed": ((3, 2, 2), lambda xp, x: x.T),
    "3-d, permuted": ((2, 3, 2), lambda xp, x: x.transpose(2, 0, 1)),
    "3-d, transposed, a layer": ((3, 2, 1), lambda xp, x: x.T),
}

# Each input's elements, from their positions and the dtype that is swept. None repeat in `a`.
ELEMENTS = {
    "a": lambda n, dtype: ((n * 7 + 4) % 17 / 2 + 0.5).astype(dtype),
    "b": lambda n, dtype: ((n * 5 + 1) % 17 / 4 + 1).astype(dtype),
    "n": lambda n, dtype: np.where(n % 3 == 1, np.nan, n).astype(np.result_type(dtype, "f2")),
    "f": lambda n, dtype: n.astype("f4"),
    "z": lambda n, dtype: n * (1 - 2j) + 1j,
    "i": lambda n, dtype: n % 3 // 2,
    "k": lambda n, dtype: n % 3 != 1,
}


def inputs_of(call):
    names = {node.id for node in ast.walk(ast.parse(call)) if isinstance(node, ast.Name)}
    return sorted(names & set(ELEMENTS))


@dataclass
class Run:
    """What a call gave or raised, and the inputs and the memory behind them."""

    inputs: dict
    memory: dict
    results: list = field(default_factory=list)
    error: Exception | None = None
    warned: set = field(default_factory=set)


def flattened(value):
    if isinstance(value, tuple | list):
        return [leaf for item in value for leaf in flattened(item)]
    return [value]


def run(call, xp, layout="matrix", dtype="f8", parameter=float, narrow=np.dtype, **given):
    """Makes the call. `given` replaces inputs, each by a function of the one that it would be.

    `narrow` maps the dtypes of the inputs.
    """
    shape, arrange = LAYOUTS[layout]
    positions = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    hosts = {name: ELEMENTS[name](positions, dtype) for name in inputs_of(call)}
    memory = {name: xp.array(host.astype(narrow(host.dtype))) for name, host in hosts.items()}
    inputs = {name: arrange(xp, x) for name, x in memory.items()}
    inputs |= {name: change(inputs[name]) for name, change in given.items()}
    names = {**inputs, "xp": xp, "p": parameter, "copy": copy, "pickle": pickle}
    *statements, last = ast.parse(call).body
    if not isinstance(last, ast.Expr):
        statements, last = [*statements, last], ast.parse("None").body[0]
    outcome = Run(inputs, memory)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            exec(compile(ast.Module(statements, []), call, "exec"), names)
            outcome.results = flattened(
                eval(compile(ast.Expression(last.value), call, "eval"), names)
            )
        except (TypeError, ValueError, IndexError, AttributeError, NotImplementedError) as error:
            outcome.error = error
    outcome.warned = {(w.category, w.filename) for w in caught}
    return outcome


def on_host(value):
    return value.get() if isinstance(value, gpuarray.Array) else np.asarray(value)


def assert_same(got, want, what, ulps=16):
    """Equal dtypes, shapes and values. Floats may differ by `ulps` of the largest."""
    got, want = on_host(got), on_host(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), what
    if want.dtype.kind in "fc":
        largest = float(np.max(np.abs(want), where=np.isfinite(want), initial=0))
        tolerance = ulps * float(np.finfo(want.dtype).eps) * largest
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance, err_msg=what)
    else:
        np.testing.assert_array_equal(got, want, err_msg=what)


def assert_same_state(got, want, what):
    """The results and the inputs are alike."""
    assert len(got.results) == len(want.results), what
    for ours, theirs in zip(got.results, want.results, strict=True):
        assert_same(ours, theirs, f"{what}: the result")
    for name in want.inputs:
        assert_same(got.inputs[name], want.inputs[name], f"{what}: {name}")
        assert_same(got.memory[name], want.memory[name], f"{what}: the memory of {name}")
