"""Each script in programs/ gives NumPy's `RESULTS` when only its imports are changed."""

import re
from pathlib import Path

import numpy as np
import pytest
from sweep import on_host

import gpuarray

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.py"))


def results(path, module):
    source = re.sub(r"^(import|from) numpy\b", rf"\1 {module}", path.read_text(), flags=re.M)
    names = {}
    exec(compile(source, path, "exec"), names)
    return names["RESULTS"]


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_runs_with_its_imports_changed(path):
    if not gpuarray.default_device().info["has_f64"]:
        pytest.skip("the programs need double precision")
    pairs = zip(results(path, "gpuarray"), results(path, "numpy"), strict=True)
    for number, (got, want) in enumerate(pairs):
        assert want is not False, number
        if isinstance(want, np.ndarray):
            assert isinstance(got, gpuarray.Array), number
        got, want = on_host(got), np.asarray(want)
        if want.dtype.kind in "fc":
            floor = 1e-10 * np.abs(want).max()
            np.testing.assert_allclose(got, want, 1e-8, floor, err_msg=number, strict=True)
        else:
            np.testing.assert_array_equal(got, want, err_msg=number, strict=True)
