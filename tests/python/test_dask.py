"""`dask.array` with gpuarray's chunks, in threads and in worker processes."""

import importlib
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gpuarray as xp

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

EXAMPLES = Path(__file__).parents[2] / "examples"
X, Y = (np.random.default_rng(0).random(shape) for shape in [(120, 80), (80, 60)])
# `x` and `y` are Dask's arrays, and `whole` is the plain array that `x` was cut from.
ON_THE_DEVICE = [
    *["np.exp(x) * x + 1", "da.where(x > 0.5, x, 0)", "x.astype('f4')", "x.clip(0.2, 0.7)"],
    *["x.sum()", "x.sum(0)", "x.mean(1)", "x.var(0)", "x.std()", "x.min(0)", "x.max()"],
    *["(x > 0.99).any(0)", "da.nanmean(x, 0)", "x.cumsum(0)", "x - x.mean(0)", "x.topk(2, 0)"],
    *["x[2:90, ::2]", "x[::-1, 3]", "x[3, 4]", "x[:, None]", "x[[1, 70, 3]]", "x.T", "x.ravel()"],
    *["da.concatenate([x, x])", "da.stack([x, x], 1)", "da.pad(x, 1, 'edge')", "da.roll(x, 1, 0)"],
    *["x.rechunk((50, 17))", "x.rechunk(-1)", "x.map_overlap(np.sqrt, 1, 'reflect')"],
    *["x @ y", "x[:, 0] @ x", "x.dot(y)", "da.einsum('ij,jk', x, y)", "da.cov(y)"],
    *["x + whole", "whole > x / 2", "whole @ y", "x.T @ whole", "divmod(whole, x + 1)[1]"],
    *["np.add(whole, x)", "np.concatenate([x, whole])", "x + X", "da.diff(x)"],
]


def downloaded() -> int:
    return xp.default_device().stats()["bytes_downloaded"]


def built(source: str, module: Any) -> Any:
    whole = module.asarray(X)
    x, y = da.from_array(whole, (40, 30)), da.from_array(module.asarray(Y), (30, 40))
    return eval(source, {"np": np, "da": da, "X": X, "x": x, "y": y, "whole": whole})


def check(source: str, scheduler: str) -> int:
    """Compares with NumPy's chunks, and returns the bytes that computing it downloaded."""
    start = downloaded()
    lazy = built(source, xp)
    # Dask names each array by a hash of 16 bytes, which it asks for a few times.
    assert downloaded() - start <= 16 * 8
    start = downloaded()
    result, chunks = dask.compute(lazy, list(lazy.to_delayed().ravel()), scheduler=scheduler)
    xp.synchronize()
    count = downloaded() - start
    assert all(isinstance(chunk, xp.Array) for chunk in [result, lazy._meta, *chunks])
    assert {chunk.device for chunk in chunks} == {xp.default_device()}
    want = built(source, np).compute(scheduler="sync")
    assert_allclose(result.get(), want, rtol=1e-12, atol=1e-13, strict=True)
    return count


@pytest.mark.parametrize("scheduler", ["sync", "threads"])
@pytest.mark.parametrize("source", ON_THE_DEVICE)
def test_chunks_stay_on_the_device(source: str, scheduler: str) -> None:
    assert check(source, scheduler) == 0


@pytest.mark.parametrize("source", ["x.argmin(1)", "x.argmax()"])
def test_finding_an_extreme_downloads_only_the_flags_of_range_checks(source: str) -> None:
    chunks = 9
    assert check(source, "sync") <= 32 * chunks


@pytest.mark.parametrize("source", ["x + a", "a + x", "x @ a", "np.add(x, a)", "np.stack([x, a])"])
def test_the_first_meeting_needs_no_set_up(source: str) -> None:
    a = xp.eye(2)
    lazy = eval(source, {"np": np, "a": a, "x": da.ones((2, 2)).map_blocks(xp.asarray)})
    assert isinstance(lazy, da.Array)
    want = eval(source, {"np": np, "a": np.eye(2), "x": np.ones((2, 2))})
    assert_array_equal(lazy.compute().get(), want, strict=True)


def test_only_asarray_computes_a_dask_array() -> None:
    a = xp.arange(4)
    x = da.from_array(a, 2)
    with pytest.raises(TypeError, match=r"Dask array.*compute"):
        xp.sum(x)
    with pytest.raises(TypeError, match=r"Dask array.*compute"):
        a += x
    start = downloaded()
    computed = xp.asarray(x * 2)
    assert (downloaded(), computed.tolist()) == (start, [0, 2, 4, 6])


@pytest.mark.parametrize("dtype", ["bool", "uint8", "bfloat16", "float32", "int64", "complex128"])
def test_tokens_follow_the_values(dtype: str) -> None:
    a = (xp.arange(6) > 3).astype(dtype).reshape(2, 3)
    token = dask.tokenize.tokenize
    before = token(a, ensure_deterministic=True)
    assert before == token(a.copy("F"))
    others = [a[::-1], a.ravel(), a.real.astype("int32"), a[:0], a[0, 0], a[1, 2]]
    a[0, 0] = 1
    assert len({before, token(a), *map(token, others)}) == 2 + len(others)


def test_a_graph_keeps_the_values_that_it_was_given() -> None:
    a = xp.ones(4)
    old = da.from_array(a, 2)
    a[1] = 5
    assert (da.from_array(a, 2) - old).compute().tolist() == [0, 4, 0, 0]


def test_chunks_are_weighed_by_their_elements() -> None:
    assert 8000 <= dask.sizeof.sizeof(xp.zeros(1000)) < 9000


def test_the_backend_makes_chunks_on_the_device() -> None:
    device = xp.default_device()
    with dask.config.set({"array.backend": "gpuarray"}):
        start = device.stats()["bytes_uploaded"]
        made = [
            da.zeros(3, chunks=2),
            da.ones(3, dtype="f4"),
            da.full(3, 7),
            da.arange(3, chunks=2),
        ]
        results = dask.compute(*made, da.empty((3, 2), chunks=2))
        assert device.stats()["bytes_uploaded"] == start
        assert [a.tolist() for a in results[:4]] == [[0, 0, 0], [1, 1, 1], [7, 7, 7], [0, 1, 2]]
        assert [a.dtype for a in results] == ["f8", "f4", "i8", "i8", "f8"]
        assert {a.device for a in results} == {device}
        with pytest.raises(NotImplementedError, match="to_backend"):
            da.random.default_rng()
        there = da.from_array(X, 50).to_backend()
    assert isinstance(there.compute(), xp.Array)
    assert_array_equal(there.to_backend("numpy").compute(), X, strict=True)


def test_k_means_on_two_worker_processes(monkeypatch: pytest.MonkeyPatch) -> None:
    distributed = pytest.importorskip("distributed")
    psutil = pytest.importorskip("psutil")

    def addresses() -> frozenset[str]:
        return frozenset(each.laddr.ip for each in psutil.Process().net_connections())

    monkeypatch.syspath_prepend(EXAMPLES)
    example = importlib.import_module("dask_kmeans")
    digits = np.load(example.DIGITS).astype(np.float64)
    with example.local_cluster() as cluster, distributed.Client(cluster) as client:
        halves = [
            client.persist(da.from_array(half, -1).map_blocks(xp.asarray), workers=worker)
            for half, worker in zip(np.array_split(digits, 2), client.nthreads(), strict=True)
        ]
        centres, sizes, inertia = example.kmeans(da.concatenate(halves))
        held = client.run(lambda dask_worker: {type(c) for c in dask_worker.data.values()})
        launches = client.run(lambda: xp.default_device().stats()["launches"])
        assert {*client.run(addresses).values(), addresses()} == {frozenset(["127.0.0.1"])}
    assert len(launches) == 2 and min(launches.values()) > 0
    assert all(xp.Array in kinds for kinds in held.values())

    want_centres, want_sizes, want_inertia = example.kmeans(xp.asarray(digits))
    # The pixels are small integers, so their sums are exact in any order.
    assert_array_equal(centres.get(), want_centres.get(), strict=True)
    assert sizes.tolist() == want_sizes.tolist()
    assert inertia == pytest.approx(want_inertia, rel=1e-12)
    assert round(inertia) == 1167859
