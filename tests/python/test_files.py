"""`.npy` and `.npz` files, each way between gpuarray and NumPy."""

import gzip
import io
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from numpy.typing import NDArray

import gpuarray as xp

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVES = ["savez", "savez_compressed"]


def members() -> dict[str, NDArray[Any]]:
    grid = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    return {
        "grid": grid,
        "fortran": grid.T,
        "größe/数": np.array([True, False]),
        "scalar": np.array(2j, np.complex64),
        "empty": np.zeros((0, 3), np.float16),
    }


def assert_same(ours: Any, theirs: Any) -> None:
    assert ours.files == theirs.files
    for name in theirs.files:
        array = theirs[name]
        assert_array_equal(ours[name].get(), array.astype(array.dtype.name), strict=True)
        assert ours[name].flags.f_contiguous == array.flags.f_contiguous


class Pipe:
    """Can only be written, does not count what it takes, and breaks after `room` bytes."""

    def __init__(self, room: int = 10**9) -> None:
        self.data, self.room = b"", room

    def write(self, data: bytes) -> None:
        if len(self.data) + len(data) > self.room:
            raise BrokenPipeError("the reader has gone")
        self.data += data


@pytest.mark.parametrize("form", ["", "-streamed", "-zip64"])
@pytest.mark.parametrize("method", ["stored", "deflated"])
def test_what_numpy_writes_loads_by_path_and_open(method: str, form: str) -> None:
    path = FIXTURES / "npz" / f"{method}{form}.npz"
    with np.load(path) as theirs, path.open("rb") as file:
        for source in (path, str(path), os.fsencode(path), file, io.BytesIO(path.read_bytes())):
            with xp.load(source) as ours:
                assert_same(ours, theirs)
        assert not file.closed


@pytest.mark.parametrize("save", SAVES)
def test_numpy_reads_what_we_write_as_its_own(save: str, tmp_path: Path) -> None:
    own, arrays = io.BytesIO(), {name: xp.asarray(array) for name, array in members().items()}
    getattr(np, save)(own, np.int32(1), np.arange(3, dtype="u1"), **members())
    buffer, pipe = io.BytesIO(), Pipe()
    for file in (tmp_path / "a.b", buffer, pipe):
        getattr(xp, save)(file, np.int32(1), np.arange(3, dtype="u1"), **arrays)
    for data in ((tmp_path / "a.b.npz").read_bytes(), buffer.getvalue(), pipe.data):
        assert_same(xp.load(io.BytesIO(data)), np.load(io.BytesIO(data)))
        got, want = zipfile.ZipFile(io.BytesIO(data)), zipfile.ZipFile(own)
        assert got.namelist() == want.namelist()
        for info in want.infolist():
            assert got.read(info.filename) == want.read(info)
            assert got.getinfo(info.filename).compress_type == info.compress_type


@pytest.mark.parametrize("save", SAVES)
def test_numpys_own_function_saves_our_arrays(save: str, tmp_path: Path) -> None:
    getattr(np, save)(tmp_path / "a.npz", xp.arange(3), b=[1, 2], allow_pickle=True)
    with np.load(tmp_path / "a.npz") as theirs:
        assert {k: v.tolist() for k, v in theirs.items()} == {"b": [1, 2], "arr_0": [0, 1, 2]}
    getattr(xp, save)(tmp_path / "a")
    assert np.load(tmp_path / "a.npz").files == xp.load(tmp_path / "a.npz").files == []


def test_an_archive_is_a_lazy_mapping(tmp_path: Path) -> None:
    path, device = tmp_path / "a.npz", xp.device(None)
    xp.savez(path, a=[1, 2], b=[3])
    before = device.stats()["bytes_uploaded"]
    with xp.load(path) as archive:
        assert (archive.files, list(archive), len(archive)) == (["a", "b"], ["a", "b"], 2)
        assert ["a" in archive, "a.npy" in archive, "c" in archive] == [True, True, False]
        assert (archive.get("c"), repr(archive)) == (None, "NpzFile with keys: a, b")
        assert device.stats()["bytes_uploaded"] == before
        with pytest.raises(KeyError, match=r"'c'.*a, b"):
            archive["c"]
        archive["a"][0] = 9
        xp.savez(path, other=[0])
        loaded = archive["a.npy"]
    assert loaded.tolist() == [1, 2]
    with pytest.raises(ValueError, match="closed"):
        archive["a"]
    assert str(xp.load(path, device="cpu")["other"].device) == "cpu"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_closing_releases_the_file() -> None:
    path = (FIXTURES / "npz" / "mixed.npz").resolve()

    def is_open() -> bool:
        return path in [link.resolve() for link in Path("/proc/self/fd").iterdir()]

    with xp.load(path) as archive, pytest.raises(TypeError):
        assert is_open()
        archive["strings"]
    assert not is_open()


def test_other_dtypes_are_named_and_stop_nothing_else(tmp_path: Path) -> None:
    with xp.load(FIXTURES / "npz" / "mixed.npz", allow_pickle=True) as archive:
        for name in ("objects", "strings", "dates", "records"):
            with pytest.raises(TypeError, match=f'member "{name}": it holds .*{name}'):
                archive[name]
        assert archive["int32"].tolist() == [[0, 1, 2], [3, 4, 5]]
    for value in (np.array(["a"]), xp.zeros(2, xp.bfloat16)):
        pipe = Pipe()
        with pytest.raises(TypeError, match=r"member .b.: .*(<U1|bfloat16)"):
            xp.savez(pipe, a=[1], b=value)
        assert pipe.data == b""
    with pytest.raises(ValueError, match=r"arr_0.*twice"):
        xp.savez(tmp_path / "a", [1], arr_0=[2])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("opener", [open, gzip.open])
def test_arrays_follow_each_other_in_an_open_file(opener: Any, tmp_path: Path) -> None:
    with opener(tmp_path / "log", "wb") as file:
        for array in members().values():
            xp.save(file, array)
        xp.savez(file, last=[7])
    with opener(tmp_path / "log", "rb") as file:
        for array in members().values():
            assert_array_equal(xp.load(file).get(), array, strict=True)
        assert xp.load(file)["last"].tolist() == [7]
        file.read()
        with pytest.raises(EOFError):
            xp.load(file)


def test_numpys_archive_loads_from_within_a_file() -> None:
    file = io.BytesIO()
    file.write(b"a preamble")
    np.savez(file, a=[1, 2])
    file.seek(10)
    assert xp.load(file)["a"].tolist() == [1, 2]


def test_bad_files_raise_what_python_would(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match="missing"):
        xp.savez(tmp_path / "missing" / "a", [1])
    with (tmp_path / "text").open("w+") as file, pytest.raises(TypeError, match="'rb'"):
        xp.load(file)
    with pytest.raises(ValueError, match="closed file"):
        xp.load(file.buffer)
    claim = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": (2**50,)}
    np.lib.format.write_array_header_1_0(claim, header)
    whole = (FIXTURES / "npz" / "deflated.npz").read_bytes()
    for data in (claim.getvalue(), *(whole[:length] for length in range(1, len(whole), 7))):
        with pytest.raises(ValueError, match="truncated"):
            xp.load(io.BytesIO(data))


@pytest.mark.parametrize("save", SAVES)
def test_a_broken_stream_raises_its_own_error_and_gets_no_directory(
    save: str, capfd: pytest.CaptureFixture[str]
) -> None:
    whole, arrays = Pipe(), {"a": xp.arange(3), "b": xp.arange(4)}
    getattr(xp, save)(whole, **arrays)
    for room in range(len(whole.data)):
        pipe = Pipe(room)
        with pytest.raises(BrokenPipeError, match="reader has gone"):
            getattr(xp, save)(pipe, **arrays)
        assert whole.data.startswith(pipe.data)
    buffer = io.BytesIO()
    with pytest.raises(MemoryError):
        getattr(xp, save)(buffer, a=[1], b=xp.broadcast_to(xp.arange(1), (2**50,)) + 1)
    assert buffer.getvalue() and not zipfile.is_zipfile(buffer)
    assert capfd.readouterr().err == ""


def test_threads_share_an_archive_in_an_open_file() -> None:
    buffer = io.BytesIO()
    xp.savez_compressed(buffer, *(xp.full(9999, n, xp.int32) for n in range(32)))
    buffer.seek(0)
    with xp.load(buffer) as archive, ThreadPoolExecutor(8) as pool:
        assert [a.get().mean() for a in pool.map(archive.get, archive)] == list(range(32))


MEASURED = """
import sys, gpuarray as xp
def peak():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) >> 10 for line in status if "VmHWM" in line)
xp.ones(1 << 16, device="cpu").get()
before = peak()
with open(sys.argv[1], "rb") as file:
    array = xp.load(file, device="cpu")["a"]
with open(sys.argv[1], "wb") as file:
    xp.savez(file, array)
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_open_files_pass_through_memory_in_pieces(tmp_path: Path) -> None:
    np.savez(tmp_path / "a.npz", a=np.zeros(64 << 20, np.uint8))
    mebibytes = int(subprocess.check_output([sys.executable, "-c", MEASURED, tmp_path / "a.npz"]))
    assert 60 <= mebibytes <= 64 + 16


def npy_with(descr: str, shape: tuple[int, ...], data: bytes) -> io.BytesIO:
    text = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return io.BytesIO(b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text + data)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_spelling_of_a_dtype_loads_as_in_numpy() -> None:
    codes = [*np.typecodes["All"], *(kind + str(n) for kind in "biufc" for n in (1, 2, 4, 8, 16))]
    names = [*np.sctypeDict, *(order + code for order in ["", *"<>=|"] for code in codes)]
    data = bytes([1, 0, 0, 0] * 16)
    known = {np.dtype(letter).name for letter in "?bBhHiIqQefdFD"}
    for descr in [*map(repr, names), "u'<f4'", 'r"<i2"', "'<float32'"]:
        try:
            want = np.load(npy_with(descr, (2,), data))
        except (ValueError, TypeError):
            want = None
        if want is None or want.dtype.name not in known:
            with pytest.raises(TypeError):
                xp.load(npy_with(descr, (2,), data))
        else:
            got = xp.load(npy_with(descr, (2,), data)).get()
            assert_array_equal(got, want.astype(want.dtype.newbyteorder("=")), descr, strict=True)


class Trickle:
    """Can only be read, and gives a little at a time."""

    def __init__(self, data: bytes) -> None:
        self.rest = io.BytesIO(data)

    def read(self, count: int) -> bytes:
        return self.rest.read(min(count, 100_000))


def test_arrays_load_from_a_stream_that_cannot_seek() -> None:
    arrays = [np.arange(3), np.arange(5_000_001, dtype=">i4"), np.ones((3, 2), "f4", order="F")]
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    pipe = Trickle(file.getvalue())
    for array in arrays:
        assert_array_equal(xp.load(pipe).get(), array)
    with pytest.raises(EOFError):
        xp.load(pipe)


@pytest.mark.parametrize(("claimed", "present"), [(9, 8), (2**25, 2**24), (2**45, 5 << 20)])
def test_a_stream_that_ends_early_is_truncated_whatever_it_claims(
    claimed: int, present: int
) -> None:
    with pytest.raises(ValueError, match=f"truncated.* {claimed} bytes.* there are {present}"):
        xp.load(npy_with("'u1'", (claimed,), bytes(present)))
