"""The array class: changing an array itself, buffers, and subclasses."""

import copy
import importlib
import pickle
import sys
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpuarray as xp


class Labelled(xp.ndarray):
    def __new__(cls, values, label=None):
        made = xp.asarray(values).view(cls)
        made.label = label
        return made

    def __array_finalize__(self, obj):
        self.label = getattr(obj, "label", None)


def test_a_shape_that_needs_a_copy_is_refused():
    a = xp.arange(6).reshape(2, 3).T
    for array in (a, a.sum()):
        with pytest.raises(AttributeError):
            array.shape = -1
    assert a.shape == (3, 2)


def test_a_shape_can_change_while_other_threads_use_the_array():
    a, totals = xp.arange(24), []
    readers = [
        threading.Thread(target=lambda: totals.extend(int((a + 1).sum()) for _ in range(100)))
        for _ in range(2)
    ]
    for reader in readers:
        reader.start()
    while any(reader.is_alive() for reader in readers):
        for shape in [(2, 12), (4, 3, 2), 24]:
            a.shape = shape
    assert totals == [300] * 200


def test_a_view_keeps_its_base_alive_and_no_longer():
    a = xp.arange(4)
    owner, view = weakref.ref(a), a[1:]
    del a
    assert view[1:].base is view.base is owner()
    del view
    assert owner() is None


def test_an_array_can_be_resized_once_its_views_are_gone():
    a = xp.arange(4).reshape(2, 2)
    view = a[0]
    with pytest.raises(ValueError, match="shares its memory"):
        a.resize(5)
    del view
    a.resize(5)
    assert (a.tolist(), a.base, a[1:].base is a) == ([0, 1, 2, 3, 0], None, True)


def test_memory_that_another_library_has_cannot_be_resized():
    imported, exported = xp.asarray(np.ones(4), device="cpu", copy=False), xp.ones(4, device="cpu")
    np.from_dlpack(exported)
    for a in (imported, exported):
        with pytest.raises(ValueError, match="shares its memory"):
            a.resize(8, refcheck=False)


def test_what_was_never_writable_stays_so():
    a = xp.arange(3)
    a.flags.writeable = False
    for view in (a[1:], xp.broadcast_to(a, (2, 3)), xp.ndarray(1, "u1", b"a")):
        with pytest.raises(ValueError, match="cannot be made writeable"):
            view.flags.writeable = True
    with pytest.raises(AttributeError):
        a.flags.c_contiguous = False


def test_a_buffer_on_the_host_is_shared_or_refused():
    buffer = bytearray(4)
    xp.ndarray(2, "u1", buffer, 1, device="cpu")[...] = 7
    xp.synchronize()
    assert list(buffer) == [0, 7, 7, 0]
    if xp.default_device() != xp.device("cpu"):
        with pytest.raises(ValueError, match="frombuffer"):
            xp.ndarray(2, "u1", buffer)


def test_data_has_the_address():
    a = xp.arange(4, dtype="i4", device="cpu")
    assert a[1:].data.ptr == np.from_dlpack(a).ctypes.data + 4


def test_byteswap_keeps_every_pattern_of_bits():
    bits = np.arange(2**16, dtype="u2")
    for dtype in ("f2", "bfloat16", "f4", "c8"):
        swapped = xp.asarray(bits).view(dtype)[::-1].byteswap()
        words = "u2" if swapped.itemsize == 2 else "u4"
        want = bits.view(swapped.dtype)[::-1].copy().view(words).byteswap()
        assert_array_equal(swapped.view(words).get(), want)


def test_a_subclass_keeps_its_type_and_attributes():
    a = Labelled([[1, 2], [3, 4]], "speed")
    results = [a[0], a.T, a + 1, 2 * a, -a, a > 1, a.reshape(-1), a.astype("f4"), a.view()]
    for result in [*results, copy.deepcopy(a), a.cumsum(0)]:
        assert (type(result), result.label) == (Labelled, "speed")
    a += 1
    assert (type(a), a.tolist(), int(a.sum())) == (Labelled, [[2, 3], [4, 5]], 14)
    assert type(pickle.loads(pickle.dumps(a))) is Labelled
    assert type(a.view(xp.ndarray)) is type(a.astype(a.dtype, subok=False, copy=False)) is xp.Array
    assert xp.where(a > 3, a, [0, 1]).tolist() == [[0, 1], [4, 5]]


def test_a_subclass_is_finalised_before_its_own_constructor_goes_on():
    class Mixin:
        def __array_finalize__(self, obj):
            self.calls = [obj]

    class Logged(Mixin, xp.ndarray):
        def __new__(cls, shape):
            made = super().__new__(cls, shape, "i1")
            made.calls.append("new")
            return made

    assert (Logged(3).calls, Logged((2, 1)).shape) == ([None, "new"], (2, 1))


def test_a_subclass_that_would_be_ignored_is_refused():
    with pytest.raises(TypeError, match="__array_ufunc__"):
        type("Quantity", (xp.ndarray,), {"__array_ufunc__": lambda *args: NotImplemented})
    with pytest.raises(ValueError, match="derived"):
        xp.ones(1).view(type=np.ndarray)


def test_numpys_submodules_can_be_imported():
    typing = importlib.import_module("gpuarray.typing")
    assert typing.NDArray[xp.float32].__origin__ is xp.ndarray
    assert importlib.import_module("gpuarray.exceptions").AxisError is np.exceptions.AxisError
    assert sys.modules["gpuarray.dtypes"] is np.dtypes


def test_text_downloads_only_what_it_shows():
    a = xp.arange(100_000)
    before = a.device.stats()["bytes_downloaded"]
    texts = xp.array2string(a), xp.array_str(a), xp.array_repr(a)
    assert a.device.stats()["bytes_downloaded"] - before < 200
    assert texts == (str(np.arange(100_000)),) * 2 + (repr(np.arange(100_000)),)


def test_the_configuration_is_shown(capsys):
    xp.show_runtime()
    assert xp.show_config("dicts")["gpuarray"] == xp.__version__
    assert {f"gpuarray: {xp.__version__}", "cpu:"} <= {*capsys.readouterr().out.splitlines()}
