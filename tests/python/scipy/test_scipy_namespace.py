"""`gpuarray.scipy` loads its parts late, and names what it lacks with or without SciPy."""

import importlib
import subprocess
import sys

import pytest

import gpuarray as xp

WITHOUT_SCIPY = """
import sys
sys.modules["scipy"] = None
import gpuarray
assert {m for m in sys.modules if m.startswith("gpuarray.scipy.")} == {"gpuarray.scipy.linalg"}
for name in gpuarray.scipy.__all__:
    module = getattr(gpuarray.scipy, name)
    try:
        module.absent
    except AttributeError as error:
        print(error)
"""


def test_submodules_load_on_first_use_and_need_no_scipy():
    done = subprocess.run([sys.executable, "-c", WITHOUT_SCIPY], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name, line in zip(xp.scipy.__all__, done.stdout.splitlines(), strict=True):
        assert f"does not implement scipy.{name}.absent; for SciPy's own" in line


@pytest.mark.parametrize(("module", "name"), [("scipy", "optimize"), ("scipy.linalg", "sqrtm")])
def test_a_name_that_only_scipy_has_is_reported(module, name):
    importlib.import_module(module)
    ours = importlib.import_module(f"gpuarray.{module}")
    with pytest.raises(AttributeError, match=f"does not implement {module}.{name};"):
        getattr(ours, name)
    with pytest.raises(AttributeError, match="has no attribute 'nonsense'"):
        ours.nonsense  # noqa: B018
