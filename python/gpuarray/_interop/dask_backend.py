"""The `dask.array.backends` entry point, for `dask.config.set({"array.backend": "gpuarray"})`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import dask.array
import dask.config
from dask.array.backends import ArrayBackendEntrypoint

from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asarray
from gpuarray._numpy.creation.filled import empty


def _creator(name: str, model: str) -> Any:
    """Dask's function for NumPy, which makes chunks like the array in its keyword `model`."""

    def create(*args: Any, **kwargs: Any) -> Any:
        if kwargs.get(model) is None:
            kwargs[model] = empty(0)
        with dask.config.set({"array.backend": "numpy"}):
            return getattr(dask.array, name)(*args, **kwargs)

    create.__name__ = name
    return staticmethod(create)


class Backend(ArrayBackendEntrypoint):
    """Makes chunks on the default device."""

    arange = _creator("arange", "like")
    empty = _creator("empty", "meta")
    full = _creator("full", "meta")
    ones = _creator("ones", "meta")
    zeros = _creator("zeros", "meta")

    def __init__(self) -> None:
        """The base class refuses to be made."""

    @classmethod
    def to_backend_dispatch(cls) -> Callable[..., Array]:
        """The function that converts one chunk."""
        return asarray

    @staticmethod
    def to_backend(data: Any, **kwargs: Any) -> Any:
        """`data` with its chunks converted. `kwargs`, such as `device`, go to `asarray`."""
        return data.map_blocks(asarray, **kwargs)

    @property
    def default_bit_generator(self) -> NoReturn:
        """Dask draws only through NumPy's bit generators."""
        raise NotImplementedError(
            "dask.array.random cannot draw with gpuarray; call gpuarray.random in map_blocks, or "
            "draw under the backend 'numpy' and call to_backend('gpuarray')"
        )

    RandomState = default_bit_generator
