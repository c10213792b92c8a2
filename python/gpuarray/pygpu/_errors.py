"""pygpu's exceptions, and which of gpuarray's they stand for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from gpuarray._support.errors import CompileError, UnsupportedError


class GpuArrayException(Exception):
    """Any failure that has no exception of Python's own."""


class UnsupportedException(GpuArrayException):
    """The device lacks a feature."""


@contextmanager
def translated(*others: type[Exception]) -> Iterator[None]:
    """Raises pygpu's exceptions for a device's failures, and `GpuArrayException` for `others`."""
    try:
        yield
    except UnsupportedError as error:
        raise UnsupportedException(str(error)) from error
    except Exception as error:
        # A driver's failure is a plain RuntimeError.
        if type(error) is RuntimeError or isinstance(error, (CompileError, *others)):
            raise GpuArrayException(str(error)) from error
        raise


class Unpicklable:
    """What belongs to a context cannot leave the process."""

    def __reduce__(self) -> NoReturn:
        raise RuntimeError(f"a {type(self).__name__} cannot be pickled")
