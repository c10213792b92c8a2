"""The kernels that one process compiles serve the next."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import gpuarray as xp

PROGRAM = """
import gpuarray as xp
x = xp.arange({n}, dtype=xp.float32)
assert float(xp.max(x * {scale})) == {scale} * ({n} - 1)
stats = x.device.stats()
print(stats["compiles"], stats["cache_loads"])
"""


def test_a_second_process_compiles_nothing(tmp_path: Path) -> None:
    if xp.device(None).info["backend"] == "cpu":
        pytest.skip("the cpu device compiles nothing")

    def counts(n: int, scale: float) -> tuple[int, ...]:
        command = [sys.executable, "-c", PROGRAM.format(n=n, scale=scale)]
        environment = os.environ | {"GPUARRAY_CACHE_DIR": str(tmp_path)}
        return tuple(map(int, subprocess.check_output(command, env=environment).split()))

    compiles, loads = counts(1_000_000, 3.0)
    assert compiles > 0 and loads == 0
    assert counts(1_000_003, 5.0) == (0, compiles)
