"""Whole programs: the benchmark's, and scikit-learn through the Array API."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parents[2] / "benches" / "programs.py"
SCIKIT_LEARN = """
import numpy as np, sklearn, gpuarray as xp
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import MinMaxScaler

x = np.random.default_rng(0).normal(size=(50, 3))
x[:, 2] = 7
y = x + np.random.default_rng(1).normal(size=x.shape) / 4
gaps = np.where(x > 1.5, np.nan, x)[:, :2]

def results(x, y, gaps):
    scaler = MinMaxScaler((-1, 2), clip=True).fit(x)
    arrays = [scaler.transform(y), scaler.inverse_transform(y), MinMaxScaler().fit_transform(gaps)]
    arrays.append(r2_score(x, y, multioutput="raw_values"))
    return arrays, [r2_score(x, y), r2_score(x[:, 0], y[:, 0], sample_weight=abs(y[:, 1]))]

want_arrays, want_scores = results(x, y, gaps)
with sklearn.config_context(array_api_dispatch=True):
    arrays, scores = results(*map(xp.asarray, (x, y, gaps)))
for got, want in zip(arrays, want_arrays, strict=True):
    assert isinstance(got, xp.Array)
    np.testing.assert_allclose(got.get(), want, rtol=1e-12, atol=1e-14, strict=True)
np.testing.assert_allclose(scores, want_scores, rtol=1e-12)

labels = np.arange(300) % 3
points = np.random.default_rng(2).normal(size=(300, 5)) * [5, 4, 3, 2, 1] + 6 * np.eye(5)[labels]

def fitted(x, labels):
    arrays = [PCA(3, svd_solver=way).fit_transform(x) for way in ("full", "covariance_eigh")]
    arrays.append(Ridge(solver="svd").fit(x[:, 1:], x[:, 0]).coef_)
    arrays.append(LinearDiscriminantAnalysis().fit(x, labels).predict_proba(x))
    mixture = GaussianMixture(3, init_params="random_from_data", random_state=0).fit(x)
    return [*arrays, mixture.covariances_, mixture.score_samples(x)]

wanted = fitted(points, labels)
with sklearn.config_context(array_api_dispatch=True):
    arrays = fitted(xp.asarray(points), xp.asarray(labels))
for got, want in zip(arrays, wanted, strict=True):
    assert isinstance(got, xp.Array)
    np.testing.assert_allclose(got.get(), want, rtol=1e-8, atol=1e-10, strict=True)
"""


@pytest.mark.parametrize(
    ("script", "options", "count"),
    [
        ("programs.py", ["--programs", "more_programs.py"], 26),
        ("programs.py", ["--programs", "spellings.py", "--only", "/"], 29),
        ("loops.py", ["--only", "^(?!held_sums)"], 10),
    ],
)
def test_the_benchmarks_programs_get_numpys_results(
    script: str, options: list[str], count: int
) -> None:
    command = [sys.executable, script, "--libs", "gpuarray", "--check", *options]
    done = subprocess.run(command, capture_output=True, text=True, cwd=PROGRAMS.parent)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"\n{count} passed, 0 failed" in done.stdout


def test_saved_results_merge_with_new_ones(tmp_path: Path) -> None:
    file = tmp_path / "programs.json"
    saved = {"nbody": {"name": "nbody", "ms": 1e9}}
    file.write_text(json.dumps({"gpuarray": saved, "jax": saved}))
    command = [sys.executable, str(PROGRAMS), "--libs", "gpuarray", "--size", "small", "--cold"]
    subprocess.run([*command, "--only", "nbody", "--merge", file, "--json", file], check=True)
    results = json.loads(file.read_text())
    assert results["jax"] == saved
    assert results["gpuarray"]["nbody"]["ms"] < 1e9
    assert results["gpuarray"]["nbody"]["cold"]


def test_a_programs_peak_is_its_own(tmp_path: Path) -> None:
    file = tmp_path / "programs.json"
    command = [sys.executable, str(PROGRAMS), "--libs", "gpuarray", "--size", "small"]
    command += ["--programs", str(PROGRAMS.with_name("more_programs.py"))]
    subprocess.run([*command, "--only", "pagerank$|life_diagonal", "--json", file], check=True)
    peaks = {
        name: row["peak_bytes"] for name, row in json.loads(file.read_text())["gpuarray"].items()
    }
    assert peaks["pagerank"] >= 2 * 8 * 8000 > peaks["life_diagonal_rolls"] >= 2 * 70 * 70


def test_scikit_learn_gets_numpys_results() -> None:
    if importlib.util.find_spec("sklearn") is None:
        pytest.skip("scikit-learn is not installed")
    # SciPy reads this variable when it is imported, so the check needs a process of its own.
    environment = os.environ | {"SCIPY_ARRAY_API": "1"}
    subprocess.run([sys.executable, "-c", SCIKIT_LEARN], env=environment, check=True)
