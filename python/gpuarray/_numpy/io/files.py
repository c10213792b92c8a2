"""Arrays in `.npy` and `.npz` files."""

import io
import os
from collections.abc import Iterator, Mapping
from typing import IO, Any, Protocol, Self

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.host import as_operand
from gpuarray._support.types import ArrayLike, DeviceLike

__all__ = ["load", "save", "savez", "savez_compressed"]


class Writer(Protocol):
    def write(self, data: bytes, /) -> object: ...


File = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | io.IOBase | Writer


class NpzFile(Mapping[str, Array]):
    """The arrays of a `.npz` file. Each is loaded whenever it is asked for, by a name in `files`
    with or without `.npy`. Close it, or use it in a `with` statement."""

    def __init__(self, archive: _core.Archive) -> None:
        self._archive: _core.Archive | None = archive
        self.files = archive.names()
        self._keys = {*self.files, *(f"{name}.npy" for name in self.files)}

    def close(self) -> None:
        """Closes the file, unless it was open when `load` got it. Loaded arrays stay valid."""
        self._archive = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getitem__(self, key: str) -> Array:
        if key not in self:
            raise KeyError(f"{key!r} is not in {self!r}")
        if self._archive is None:
            raise ValueError(f"cannot load {key!r}, since the archive is closed")
        return self._archive.load(key)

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


def load(file: File, *, allow_pickle: bool = False, device: DeviceLike = None) -> Any:
    """The array in a `.npy` file, or a lazy mapping of those in a `.npz` file.

    `file` is a path or an open file, which must seek if it is an archive. Pickled objects are
    always refused.
    """
    loaded = _core.load(_opened_or_path(file, "read"), device)
    return NpzFile(loaded) if isinstance(loaded, _core.Archive) else loaded


def save(file: File, arr: ArrayLike, allow_pickle: bool = False) -> None:
    """Writes a `.npy` file. A path gets that extension if need be, and is written atomically."""
    _core.save(_opened_or_path(file, "write", ".npy"), arr)


def _save_archive(
    file: File, unnamed: tuple[ArrayLike, ...], named: dict[str, ArrayLike], is_compressed: bool
) -> None:
    members = []
    for name, value in (*named.items(), *((f"arr_{n}", value) for n, value in enumerate(unnamed))):
        try:
            members.append((name, value if isinstance(value, Array) else as_operand(value, None)))
        except TypeError as error:
            raise TypeError(f"savez: member {name!r}: {error}") from None
    _core.savez(_opened_or_path(file, "write", ".npz"), members, is_compressed)


def savez(file: File, *args: ArrayLike, allow_pickle: bool = False, **kwds: ArrayLike) -> None:
    """Writes a `.npz` file, in which arrays without a keyword are `arr_0`, `arr_1` and so on.

    A path gets that extension if need be, and is written atomically.
    """
    _save_archive(file, args, kwds, is_compressed=False)


def savez_compressed(
    file: File, *args: ArrayLike, allow_pickle: bool = False, **kwds: ArrayLike
) -> None:
    """`savez` with each array deflated."""
    _save_archive(file, args, kwds, is_compressed=True)
