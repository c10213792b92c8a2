"""Arrays in `.npy` and `.npz` files."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any, Literal, Protocol, Self

import numpy as np
from numpy.lib.format import MAGIC_PREFIX

from gpuarray import _core
from gpuarray._array.attributes import read_only
from gpuarray._support.errors import HostOnlyError, check_choice
from gpuarray._support.host import as_operand, numbers_to_device, on_host
from gpuarray._support.types import DeviceLike

__all__ = ["load", "save", "savez", "savez_compressed"]

# NumPy's default, and the core's limit.
_MAX_HEADER_SIZE = 10_000
_READING_MODES, _WRITING_MODES = ("r", "readonly"), ("r+", "w+", "readwrite", "write")
_MMAP_MODES = (None, *_READING_MODES, *_WRITING_MODES, "c", "copyonwrite")


class Writer(Protocol):
    def write(self, data: bytes, /) -> object: ...


File = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | io.IOBase | Writer


@dataclass(frozen=True)
class _Reader:
    """NumPy's reader with the options of one `load`, for what the core does not read."""

    allow_pickle: bool
    fix_imports: bool
    encoding: Any
    max_header_size: int
    device: _core.Device

    @property
    def is_ordinary(self) -> bool:
        """Whether the core's rules are the ones asked for."""
        return self.max_header_size == _MAX_HEADER_SIZE

    def may_succeed_after(self, error: Exception) -> bool:
        """Whether the core may have refused only a dtype, or a pickle that is allowed."""
        is_broken = "it is truncated" in str(error) or "it is damaged" in str(error)
        return isinstance(error, TypeError) or (self.allow_pickle and not is_broken)

    def load(self, file: Any, mmap_mode: Any = None) -> Any:
        options = self.allow_pickle, self.fix_imports, self.encoding
        return np.load(file, mmap_mode, *options, max_header_size=self.max_header_size)


class _Attributes:
    """An archive's members as attributes."""

    def __init__(self, members: Mapping[str, Any]) -> None:
        self.__members = members

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_Attributes") or name not in self.__members:
            raise AttributeError(name)
        return self.__members[name]

    def __dir__(self) -> list[str]:
        return list(self.__members)


class NpzFile(Mapping[str, Any]):
    """The arrays of a `.npz` file. Each is loaded whenever it is asked for, by a name in `files`
    with or without `.npy`. Close it, or use it in a `with` statement."""

    def __init__(self, archive: _core.Archive, reader: _Reader) -> None:
        self._archive: Any = archive
        self._reader = reader
        self.files = archive.names()
        self._keys = {*self.files, *(f"{name}.npy" for name in self.files)}

    @property
    def f(self) -> Any:
        """The members as attributes."""
        return _Attributes(self)

    def close(self) -> None:
        """Closes the file, unless it was open when `load` got it. Loaded arrays stay valid."""
        self._archive = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(f"{key!r} is not in {self!r}")
        if self._archive is None:
            raise ValueError(f"cannot load {key!r}, since the archive is closed")
        archive, reader = self._archive, self._reader
        if archive.bytes(key, len(MAGIC_PREFIX)) != MAGIC_PREFIX:
            # As in NumPy, such a member as a note on the data comes as it is.
            return archive.bytes(key, None)
        if reader.is_ordinary:
            try:
                return archive.load(key)
            except (TypeError, ValueError) as error:
                if not reader.may_succeed_after(error):
                    raise
        host = reader.load(io.BytesIO(archive.bytes(key, None)))
        return numbers_to_device(host, reader.device)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return f"NpzFile with keys: {', '.join(self.files[:5])}{'...' * (len(self) > 5)}"


def _opened_or_path(file: File, method: str, extension: str = "") -> Any:
    """An open binary file that has `method`, or else a path that ends in `extension`."""
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open as text; open it with 'rb' or 'wb'")
    anything: Any = file
    if hasattr(anything, method):
        return anything
    return os.fsdecode(anything).removesuffix(extension) + extension


def _position(file: Any) -> int | None:
    """Where an open file is, if it can come back there."""
    return file.tell() if hasattr(file, "seekable") and file.seekable() else None


def load(
    file: File,
    mmap_mode: Literal["r", "r+", "w+", "c"] | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: Literal["ASCII", "latin1", "bytes"] = "ASCII",
    *,
    max_header_size: int = _MAX_HEADER_SIZE,
    device: DeviceLike = None,
) -> Any:
    """The array in a `.npy` file, or a lazy mapping of those in a `.npz` file.

    `file` is a path or an open file. Numbers go to `device`. Strings, dates and records come as
    NumPy arrays, as do objects with `allow_pickle`, which lets the file run any code.
    `fix_imports` and `encoding` are for Python 2's pickles.

    With `mmap_mode` "r" or "c" the whole array is copied to the device, where "r" makes it
    read-only. With "r+" or "w+" it is NumPy's `memmap`, so that writes reach the file.

    >>> import io
    >>> file = io.BytesIO()
    >>> gpuarray.savez(file, x=gpuarray.arange(3), name="run1")
    >>> _ = file.seek(0)
    >>> with gpuarray.load(file) as saved:
    ...     saved["x"].tolist(), str(saved["name"])
    ([0, 1, 2], 'run1')
    """
    check_choice("load", "mmap_mode", mmap_mode, _MMAP_MODES)
    check_choice("load", "encoding", encoding, ["ASCII", "latin1", "bytes"])
    source, place = _opened_or_path(file, "read"), _core.device(device)
    reader = _Reader(allow_pickle, fix_imports, encoding, max_header_size, place)
    start = _position(source)
    if mmap_mode not in _WRITING_MODES and reader.is_ordinary:
        try:
            loaded = _core.load(source, place)
        except (TypeError, ValueError) as error:
            can_restart = isinstance(source, str) or start is not None
            if not can_restart or not reader.may_succeed_after(error):
                raise
        else:
            if isinstance(loaded, _core.Archive):
                return NpzFile(loaded, reader)
            return read_only(loaded) if mmap_mode in _READING_MODES else loaded
    if start is not None:
        source.seek(start)
    host = reader.load(source, mmap_mode)
    if isinstance(host, np.lib.npyio.NpzFile):
        host.close()
        if start is not None:
            source.seek(start)
        archive: Any = _core.load(source, place)
        return NpzFile(archive, reader)
    if mmap_mode in _WRITING_MODES:
        if device is not None:
            raise ValueError(f"load: with mmap_mode {mmap_mode!r} the array stays on the host")
        return host
    array = numbers_to_device(host, place) if isinstance(host, np.ndarray) else host
    return read_only(array) if mmap_mode in _READING_MODES and array is not host else array


def _payload(value: object, allow_pickle: bool) -> Any:
    """An array, or the bytes of NumPy's own file for what no device can hold."""
    try:
        return as_operand(value, None)
    except HostOnlyError:
        encoded = io.BytesIO()
        np.save(encoded, np.asanyarray(on_host(value)), allow_pickle)
        return encoded.getvalue()


def save(file: File, arr: object, allow_pickle: bool = True) -> None:
    """Writes a `.npy` file. A path gets that extension if need be, and is written atomically.

    Strings, dates and records are saved as NumPy saves them, and so are objects if `allow_pickle`.
    """
    _core.save(_opened_or_path(file, "write", ".npy"), _payload(arr, allow_pickle))


def _save_archive(
    file: File,
    unnamed: tuple[object, ...],
    named: dict[str, object],
    allow_pickle: bool,
    is_compressed: bool,
) -> None:
    members = []
    for name, value in (*named.items(), *((f"arr_{n}", value) for n, value in enumerate(unnamed))):
        try:
            members.append((name, _payload(value, allow_pickle)))
        except (TypeError, ValueError) as error:
            error.add_note(f"savez: this is about the member {name!r}")
            raise
    _core.savez(_opened_or_path(file, "write", ".npz"), members, is_compressed)


def savez(file: File, *args: object, allow_pickle: bool = True, **kwds: object) -> None:
    """Writes a `.npz` file, in which arrays without a keyword are `arr_0`, `arr_1` and so on.

    A path gets that extension if need be, and is written atomically. Members may be all that `save`
    takes, under the same `allow_pickle`.
    """
    _save_archive(file, args, kwds, allow_pickle, is_compressed=False)


def savez_compressed(file: File, *args: object, allow_pickle: bool = True, **kwds: object) -> None:
    """`savez` with each array deflated."""
    _save_archive(file, args, kwds, allow_pickle, is_compressed=True)
