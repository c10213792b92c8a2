"""What the Python module has beyond NumPy, or must do differently."""

import io
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuarray as xp

# Written by the first release, on a device that no machine has. It must always load.
PICKLE = Path(__file__).with_name("arrays_v1.pickle")
DTYPES = [*xp.__array_namespace_info__().dtypes(), "float16", "bfloat16"]


def test_what_numpy_has_and_we_lack_is_named() -> None:
    for module, name in [(xp, "busday_count"), (xp.lib, "introspect")]:
        assert not hasattr(module, name)
        with pytest.raises(AttributeError, match=rf"does not implement numpy\.(\w+\.)?{name}"):
            getattr(module, name)
    with pytest.raises(AttributeError, match="no attribute 'smu'"):
        getattr(xp, "smu")  # noqa: B009

    def newcomer() -> None:
        """A function of a later NumPy."""

    newcomer.__module__ = "numpy"
    with pytest.raises(TypeError, match=r"numpy\.newcomer.*asnumpy"):
        xp.eye(2).__array_function__(newcomer, [xp.Array], (), {})


def test_other_libraries_arrays_get_their_turn() -> None:
    class Dispatching:
        def __array_ufunc__(self, *args: Any, **kwargs: Any) -> str:
            return "ufunc"

        def __array_function__(self, *args: Any) -> str:
            return "function"

    class Aloof:
        __array_ufunc__ = None

        def __radd__(self, other: object) -> str:
            return "reflected"

        __rmatmul__ = __radd__

    a: Any = xp.ones(2)
    other: Any = Dispatching()
    assert (np.add(a, other), np.dot(a, other)) == ("ufunc", "function")
    assert (a + Aloof(), a @ Aloof()) == ("reflected", "reflected")


def test_host_copies_share_nothing() -> None:
    host = np.arange(6.0).reshape(2, 3)
    a = xp.asarray(host)
    host += 1
    for copy in (np.array(a), xp.asnumpy(a), a.get()):
        assert_array_equal(copy, host - 1, strict=True)
        copy += 1
    assert np.asarray(a, "f4").dtype == np.float32
    with pytest.raises(ValueError, match="copy"):
        np.asarray(a, copy=False)


def test_lists_of_arrays_and_large_reprs_download_little() -> None:
    a = xp.arange(100_000)
    before = a.device.stats()["bytes_downloaded"]
    text = repr(xp.asarray([a, a + 1]))
    assert a.device.stats()["bytes_downloaded"] - before < 200
    assert text == (
        "Array([[     0,      1,      2, ...,  99997,  99998,  99999],\n"
        "       [     1,      2,      3, ...,  99998,  99999, 100000]], "
        f"shape=(2, 100000), dtype=int64, device='{a.device}')"
    )
    assert repr(a[1] / 2) == f"Array(0.5, dtype=float64, device='{a.device}')"


def test_bfloat16_is_a_float() -> None:
    a = xp.asarray([1.5, 257], xp.bfloat16)
    assert ((a * 2).dtype, a.tolist(), float(a[0])) == (xp.bfloat16, [1.5, 256], 1.5)
    assert xp.result_type(a, 1.0) == xp.bfloat16
    assert xp.result_type(a, xp.float16) == xp.float32
    assert xp.isdtype(a.dtype, "real floating") and xp.issubdtype(a.dtype, xp.floating)
    assert xp.can_cast(a, "f4") and xp.can_cast("f8", a.dtype, "same_kind")
    assert not xp.can_cast(a, "f2") and not xp.can_cast(a, "i8", "same_kind")
    assert xp.finfo(a).eps == 2**-7
    with pytest.raises(TypeError, match="<U1"):
        xp.asarray(["a"])


SLOW_IMPORTS = """
import pickle, sys, gpuarray as xp
a = pickle.loads(pickle.dumps(xp.ones(2, "f4") + [1, 2]))
xp.finfo(a), xp.issubdtype(a.dtype, xp.floating), xp.can_cast(a, "i1"), str(a.sum())
assert not {"dask", "einops", "ml_dtypes", "numpy.testing"} & set(sys.modules)
assert a.astype("bfloat16").dtype == xp.bfloat16
"""


def test_slow_imports_wait_for_a_use() -> None:
    subprocess.run([sys.executable, "-c", SLOW_IMPORTS], check=True)


def test_a_ufunc_is_not_taken_for_another_of_its_name() -> None:
    class Impostor:
        __name__ = "add"

        def __call__(self, a: Any, b: Any) -> Any:
            return a - b

    a: Any = xp.ones(2)
    assert a.__array_ufunc__(Impostor(), "__call__", a, a).tolist() == [0, 0]
    assert np.array([-5.0, 5]).clip(-a, a).tolist() == [-1, 1]
    special = pytest.importorskip("scipy.special")
    assert special.erf(a).tolist() == xp.erf(a).tolist()


def test_top_k() -> None:
    a = xp.asarray([[1, 9, 4], [7, 7, 2]])
    assert [part.tolist() for part in xp.top_k(a, 2)] == [[[9, 4], [7, 7]], [[1, 2], [0, 1]]]
    values, indices = xp.top_k(a, -1, axis=0, index_dtype=xp.uint8)
    assert (values.tolist(), indices.tolist(), indices.itemsize) == ([[1, 7, 2]], [[0, 1, 1]], 1)


def test_eval_and_synchronize_do_the_deferred_work() -> None:
    a = xp.asarray([1.0, 2.0])
    xp.synchronize(a.device)
    start = a.device.stats()["launches"]
    b = xp.where(a > 1, xp.sqrt(a * 2), xp.add(a, 1, dtype=float))
    assert a.device.stats()["launches"] == start
    xp.eval(b)
    assert a.device.stats()["launches"] == start + 1
    c = b + 1
    xp.synchronize()
    assert a.device.stats()["launches"] == start + 2
    assert c.tolist() == [3, 3]


def test_devices_are_listed() -> None:
    default = xp.default_device()
    assert {default, xp.device("cpu")} <= set(xp.devices())
    assert xp.ones(1).__array_namespace__(api_version="2025.12") is xp
    listing = subprocess.check_output([sys.executable, "-m", "gpuarray"], text=True)
    assert f"* {default}" in listing


def test_host_operands_join_the_device_of_the_arrays() -> None:
    other = next((device for device in xp.devices() if device != xp.default_device()), None)
    if other is None:
        pytest.skip("there is only one device")
    a, host = xp.asarray([1.0, 2.0], "f4", device=other), np.array([3, 4], "f4")
    results = [host + a, xp.where(host > 3, a, host), xp.stack([host, a]), xp.dot(host, a)]
    results += [xp.asarray([a, host]), xp.clip(host, a, 5), xp.zeros_like(a), xp.isin(1, a)]
    results += [xp.add(1, 2, out=a, where=host > 3), xp.linspace(a, host, 2), xp.divmod(host, a)[0]]
    assert {result.device for result in results} == {other}
    assert a.to_device(other) is a
    with pytest.raises(xp.DeviceError, match=str(other)):
        a + xp.ones(2, "f4")


@pytest.mark.parametrize("dtype", DTYPES)
def test_pickles_keep_dtype_order_and_device(dtype: str) -> None:
    a = xp.arange(6).reshape(2, 3).astype(dtype)
    for original in (a, a.T, a[:, ::-2], a[:0], a[1, 1], a[1, 1, ...]):
        loaded = pickle.loads(pickle.dumps(original))
        assert (type(loaded), loaded.device) == (type(original), original.device)
        assert loaded.flags.fnc == original.flags.fnc
        assert_array_equal(loaded.get(), original.get(), strict=True)


def test_the_first_pickle_format_loads_without_its_device() -> None:
    assert b"cuda99" in PICKLE.read_bytes()
    matrix, halves, number = pickle.loads(PICKLE.read_bytes())
    assert_array_equal(matrix.get(), np.array([[1, -2, 3], [4, 5, 600]], "i2"), strict=True)
    assert (matrix.flags.fnc, matrix.device) == (True, xp.default_device())
    assert (halves.dtype, halves.tolist()) == (xp.bfloat16, [0.5, -3])
    assert (type(number), number.dtype, number.item()) == (xp.ScalarArray, "c8", 1 + 2j)


def test_a_later_pickle_format_is_refused() -> None:
    restore, (version, state) = xp.ones(1).__reduce__()
    with pytest.raises(pickle.UnpicklingError, match=rf"format {version + 1}.*upgrade"):
        restore(version + 1, state)


def test_ufuncs_pickle_by_name() -> None:
    assert pickle.loads(pickle.dumps([xp.asin, xp.add])) == [xp.arcsin, xp.add]


def test_files_by_path_and_open(tmp_path: Path) -> None:
    a, file = xp.arange(6).reshape(2, 3).T, io.BytesIO()
    xp.save(tmp_path / "a", a)
    xp.save(file, a)
    file.seek(0)
    for loaded in (xp.load(tmp_path / "a.npy"), xp.load(file)):
        assert_array_equal(loaded.get(), a.get(), strict=True)
    with pytest.raises(FileNotFoundError):
        xp.load(tmp_path / "b.npy")
