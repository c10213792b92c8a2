"""`.npy`, `.npz`, text and raw files, each way between gpuarray and NumPy."""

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

    with xp.load(path) as archive, pytest.raises(ValueError, match="allow_pickle"):
        assert is_open()
        archive["objects"]
    assert not is_open()


def test_other_dtypes_load_as_numpys_arrays() -> None:
    path = FIXTURES / "npz" / "mixed.npz"
    with xp.load(path, allow_pickle=True) as ours, np.load(path, allow_pickle=True) as theirs:
        for name in ("objects", "strings", "dates", "records"):
            assert type(ours[name]) is np.ndarray
            assert_array_equal(ours[name], theirs[name], strict=True)
        assert ours.f.int32.get().tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize("save", SAVES)
def test_other_dtypes_are_saved_as_numpy_saves_them(save: str, tmp_path: Path) -> None:
    others = {"name": "run1", "rows": np.ones(2, "i2,U3"), "day": np.datetime64("2020-01-02")}
    others |= {"options": {"steps": 3}, "nothing": None}
    getattr(np, save)(tmp_path / "theirs", x=np.arange(2), **others)
    getattr(xp, save)(tmp_path / "ours", x=xp.arange(2), **others)
    with zipfile.ZipFile(tmp_path / "ours.npz") as ours:
        with zipfile.ZipFile(tmp_path / "theirs.npz") as theirs:
            for name in theirs.namelist():
                assert ours.read(name) == theirs.read(name)
        for name, value in others.items():
            xp.save(tmp_path / name, value)
            assert (tmp_path / f"{name}.npy").read_bytes() == ours.read(f"{name}.npy")
            assert (
                xp.load(tmp_path / f"{name}.npy", None, True).tolist() == np.array(value).tolist()
            )


def test_a_member_that_is_no_array_comes_as_bytes(tmp_path: Path) -> None:
    xp.savez(tmp_path / "a", x=[1])
    with zipfile.ZipFile(tmp_path / "a.npz", "a") as archive:
        archive.writestr("notes.txt", "hi")
    assert xp.load(tmp_path / "a.npz")["notes.txt"] == b"hi"


def test_pickles_load_only_if_allowed(tmp_path: Path) -> None:
    file = io.BytesIO()
    for target in (tmp_path / "a", file):
        xp.arange(3).dump(target)
    assert file.getvalue() == (tmp_path / "a").read_bytes()
    with pytest.raises(ValueError, match="allow_pickle"):
        xp.load(tmp_path / "a")
    file.seek(0)
    assert xp.load(file, allow_pickle=True).get().tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="truncated"):
        xp.load(io.BytesIO((FIXTURES / "npz" / "mixed.npz").read_bytes()[:-9]), allow_pickle=True)


def test_the_limit_on_headers_can_be_moved(tmp_path: Path) -> None:
    wide = np.zeros(1, [(f"field{n}", "u1") for n in range(600)])
    xp.savez(tmp_path / "a", wide=wide, x=[1])
    xp.save(tmp_path / "x", [1])
    with pytest.raises(ValueError, match="limit"):
        xp.load(tmp_path / "a.npz")["wide"]
    with xp.load(tmp_path / "a.npz", max_header_size=20_000) as archive:
        assert (archive["wide"].dtype, archive["x"].get().tolist()) == (wide.dtype, [1])
    with pytest.raises(ValueError, match="max_header_size"):
        xp.load(tmp_path / "x.npy", max_header_size=9)


def test_a_write_to_a_mapped_file_lands_or_fails(tmp_path: Path) -> None:
    path = tmp_path / "a.npy"
    xp.save(path, xp.arange(3))
    with pytest.raises(ValueError, match="read-only"):
        xp.load(path, "r")[0] = 9
    xp.load(path, mmap_mode="c")[0] = 9
    mapped = xp.load(path, "r+")
    mapped[1:] = xp.asarray([5, 6])
    mapped += xp.ones(3, int)
    mapped.flush()
    assert xp.load(path, "r").get().tolist() == [1, 6, 7]
    assert (xp.ones(2, int) * xp.memmap(path, "i8", "r")[-2:]).get().tolist() == [6, 7]
    for options in ({"mmap_mode": "r+", "device": "cpu"}, {"mmap_mode": "x"}, {"encoding": "utf8"}):
        with pytest.raises(ValueError, match="load: "):
            xp.load(path, **options)


def test_text_and_raw_files_are_numpys(tmp_path: Path) -> None:
    host = np.arange(6, dtype="f4").reshape(3, 2).T / 7
    for name, module in (("ours", xp), ("theirs", np)):
        a = module.asarray(host)
        module.savetxt(tmp_path / f"{name}.csv", a, "%.9g", ";", header="t;x;y")
        module.savetxt(tmp_path / f"{name}.txt", (a[0], a[1]))
        a.tofile(tmp_path / f"{name}.bin")
        a.tofile(tmp_path / f"{name}.list", ",", "%.9g")
    for kind in ("csv", "txt", "bin", "list"):
        assert (tmp_path / f"ours.{kind}").read_bytes() == (
            tmp_path / f"theirs.{kind}"
        ).read_bytes()
    for loaded in (
        xp.loadtxt(tmp_path / "ours.csv", "f4", delimiter=";"),
        xp.genfromtxt(tmp_path / "ours.txt", "f4"),
        xp.fromfile(tmp_path / "ours.bin", "f4").reshape(2, 3),
        xp.fromfile(tmp_path / "ours.list", "f4", sep=",").reshape(2, 3),
    ):
        assert_array_equal(loaded.get(), host, strict=True)
    swapped = xp.fromfile(tmp_path / "ours.bin", ">u4", 2, offset=4, device="cpu")
    assert swapped.tolist() == host[0, 1:].view(">u4").tolist()


def test_only_the_numbers_of_a_table_go_to_the_device() -> None:
    lines = ['"a, b",1', "c,2"]
    options: Any = {"delimiter": ",", "quotechar": '"'}
    names, counts = xp.loadtxt(lines, "U4,i2", unpack=True, **options)
    assert (names.tolist(), type(names), counts.get().tolist()) == (
        ["a, b", "c"],
        np.ndarray,
        [1, 2],
    )
    for table in (
        xp.loadtxt(lines, str, **options),
        xp.genfromtxt(["t x", "1 2"], "f4", names=True),
        xp.fromregex(io.StringIO("a1 b2"), r"(\w)(\d)", "U1,i2"),
    ):
        assert type(table) is np.ndarray
    assert xp.genfromtxt(["1,,3"], delimiter=",", usemask=True).mask.tolist() == [
        False,
        True,
        False,
    ]
    default = xp.asarray(0.5).dtype
    assert xp.loadtxt(["1"]).dtype == xp.fromstring("1", sep=" ").dtype == default


def test_what_cannot_be_saved_is_named_and_nothing_is_written(tmp_path: Path) -> None:
    for value, cause in (
        (np.array([None]), "allow_pickle"),
        (xp.zeros(2, xp.bfloat16), "bfloat16"),
    ):
        pipe = Pipe()
        with pytest.raises((TypeError, ValueError), match=rf"(?s)(?=.*member .b.).*{cause}"):
            xp.savez(pipe, a=[1], b=value, allow_pickle=False)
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
    known = {np.dtype(letter).name for letter in [*"?bBhHiIqQefdFD", xp.bfloat16]}
    for descr in [*map(repr, names), "u'<f4'", 'r"<i2"', "'<float32'"]:
        try:
            want = np.load(npy_with(descr, (2,), data))
        except (ValueError, TypeError):
            want = None
        if want is None:
            with pytest.raises((TypeError, ValueError)):
                xp.load(npy_with(descr, (2,), data))
        elif want.dtype.name not in known:
            got = xp.load(npy_with(descr, (2,), data))
            assert (type(got), got.dtype, got.shape) == (np.ndarray, want.dtype, want.shape)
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
