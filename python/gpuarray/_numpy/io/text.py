"""Text files and raw bytes. NumPy reads and writes them, and the numbers are transferred."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy import memmap

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.bfloat16 import named_dtype
from gpuarray._support.host import numbers_to_device, on_host
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike

__all__ = ["fromfile", "fromregex", "fromstring", "genfromtxt", "loadtxt", "memmap", "savetxt"]

Converters: TypeAlias = Mapping[Any, Callable[[str], Any]] | Callable[[str], Any] | None


def _place(device: DeviceLike, like: object) -> _core.Device:
    return _core.device(like.device if device is None and isinstance(like, Array) else device)


def _parsed_as(dtype: DTypeLike, device: _core.Device) -> Any:
    """Python's `float` is the default, and so stands for the device's widest."""
    if dtype is float:
        return _core.inferred(float, device)
    return named_dtype(dtype) if isinstance(dtype, str) else dtype


def loadtxt(
    fname: Any,
    dtype: DTypeLike = float,
    comments: str | Sequence[str] | None = "#",
    delimiter: str | None = None,
    converters: Converters = None,
    skiprows: int = 0,
    usecols: int | Sequence[int] | None = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
    *,
    quotechar: str | None = None,
    like: object = None,
    device: DeviceLike = None,
) -> Any:
    """The table in a text file, an open file or a list of lines, as `numpy.loadtxt` reads it.

    `delimiter`, `comments`, `quotechar` and `encoding` describe the text. `skiprows`, `max_rows`
    and `usecols` choose a part, `converters` parse columns, and `unpack` gives the columns.
    Numbers go to `device`; strings and records stay NumPy arrays.

    >>> gpuarray.loadtxt(["t,x", "0,1.5", "1,2.5"], delimiter=",", skiprows=1).tolist()
    [[0.0, 1.5], [1.0, 2.5]]
    """
    place = _place(device, like)
    first: Any = fname, _parsed_as(dtype, place), comments, delimiter, converters, skiprows
    rest: Any = on_host(usecols), unpack, ndmin, encoding, max_rows
    table = np.loadtxt(*first, *rest, quotechar=quotechar)
    return numbers_to_device(table, place)


def genfromtxt(
    fname: Any,
    dtype: DTypeLike = float,
    comments: str | None = "#",
    delimiter: str | int | Iterable[int] | None = None,
    *args: Any,
    like: object = None,
    device: DeviceLike = None,
    **options: Any,
) -> Any:
    """As `loadtxt` for a table with gaps, which `numpy.genfromtxt` reads.

    The other options are NumPy's, in its order: `skip_header`, `skip_footer`, `converters`,
    `missing_values`, `filling_values`, `usecols`, `names`, `excludelist`, `deletechars`,
    `replace_space`, `autostrip`, `case_sensitive`, `defaultfmt`, `unpack`, `usemask`, `loose`,
    `invalid_raise`, `max_rows`, `encoding` and `ndmin`. Numbers go to `device`; strings, records
    and masked arrays stay NumPy's.

    >>> gpuarray.genfromtxt(["1,,3"], delimiter=",", filling_values=0).tolist()
    [1.0, 0.0, 3.0]
    """
    place = _place(device, like)
    first: Any = fname, _parsed_as(dtype, place), comments, delimiter
    table = np.genfromtxt(*first, *on_host(args), **on_host(options))
    return numbers_to_device(table, place)


def fromfile(
    file: Any,
    dtype: DTypeLike = float,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    like: object = None,
    device: DeviceLike = None,
) -> Any:
    """Up to `count` elements from a file's bytes after `offset`, or with a `sep` from its text.

    Numbers go to `device`; strings and records stay NumPy arrays.
    """
    place = _place(device, like)
    dtype = _parsed_as(dtype, place) if sep else named_dtype(dtype)
    return numbers_to_device(np.fromfile(file, dtype, count, sep, offset), place)


def fromstring(
    string: str | bytes,
    dtype: DTypeLike = float,
    count: int = -1,
    *,
    sep: str,
    like: object = None,
    device: DeviceLike = None,
) -> Any:
    """Up to `count` of the numbers that `sep` separates in a text.

    >>> gpuarray.fromstring("1, 2, 3", int, sep=",").tolist()
    [1, 2, 3]
    """
    place = _place(device, like)
    return numbers_to_device(np.fromstring(string, _parsed_as(dtype, place), count, sep=sep), place)


def fromregex(file: Any, regexp: Any, dtype: DTypeLike, encoding: str | None = None) -> Any:
    """A NumPy array of records, with one for each match in a text file and a field for each group.

    Give a field to `asarray` to have it on a device.
    """
    return np.fromregex(file, regexp, named_dtype(dtype), encoding)


def savetxt(
    fname: Any,
    X: ArrayLike,
    fmt: str | Sequence[str] = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Writes a vector or a matrix as text to a path or an open file, as `numpy.savetxt` does.

    `fmt` is the format of a number, of each column or of a row. `delimiter` and `newline` separate
    them, and each line of `header` and `footer` starts with `comments`.

    >>> import sys
    >>> gpuarray.savetxt(sys.stdout, gpuarray.eye(2), "%g", ",")
    1,0
    0,1
    """
    np.savetxt(fname, np.asarray(X), fmt, delimiter, newline, header, footer, comments, encoding)
