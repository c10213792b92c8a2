"""Launches and waits of common idioms, and what `explain` says of them."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import gpuarray as xp

BENCH = runpy.run_path(str(Path(__file__).parents[2] / "benches" / "idioms.py"))


def launches():
    return xp.default_device().stats()["launches"]


@pytest.mark.parametrize("idiom", BENCH["IDIOMS"], ids=lambda idiom: idiom.statements)
def test_an_idiom_takes_few_launches_and_no_wait(idiom):
    outcome = BENCH["measure"](idiom)
    assert outcome.is_right
    assert outcome.launches <= idiom.most_launches
    assert outcome.reads <= idiom.most_reads


def test_explain_lists_kernels_with_their_reasons_and_runs_none():
    host = np.random.default_rng(0).random((1000, 1000), dtype="float32")
    a = xp.asarray(host)
    xp.synchronize()
    before = launches()
    result = xp.sort(abs(a - a.mean(axis=0))) * 2
    plan = xp.explain(result)
    assert launches() == before
    assert [kernel.label for kernel in plan.kernels] == [
        "mean",
        "subtract, abs",
        "sort",
        "multiply",
    ]
    assert [kernel.name for kernel in plan.kernels] == ["reduce", "map", "sort", "map"]
    assert plan.kernels[-1].bytes == 2 * host.nbytes
    assert len({kernel.reason for kernel in plan.kernels}) == 4
    assert all(kernel.reason in repr(plan) for kernel in plan.kernels)
    expected = np.sort(abs(host - host.mean(axis=0, dtype="float64"))) * 2
    np.testing.assert_allclose(result.get(), expected, atol=1e-5)
    assert xp.explain(result).kernels == []


def test_explain_takes_several_arrays_and_nothing_else():
    a = xp.asarray(np.ones(100, "float32"))
    assert len(xp.explain(a + 1, a - 1).kernels) == 1
    assert xp.explain().kernels == []
    with pytest.raises(TypeError):
        xp.explain("a")


def test_a_mask_is_fused_into_both_passes_of_a_selection():
    a = xp.asarray(np.arange(1 << 16, dtype="float32"))
    with xp.profile() as profile:
        xp.eval(a[a > 9])
    labels = {record.label for record in profile.records if "greater" in record.label}
    assert labels == {"greater, count_nonzero", "greater, compress"}
