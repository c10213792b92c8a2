"""Finding devices, and making them do the work that is deferred."""

from __future__ import annotations

from gpuarray import _core
from gpuarray._core import (
    Array,
    Device,
    device,
    register_device,
    registered_devices,
    set_default_device,
)
from gpuarray._support.types import DeviceLike

__all__ = [
    "Device", "default_device", "device", "devices", "eval", "register_device",
    "registered_devices", "set_default_device", "synchronize",
]  # fmt: skip


def devices() -> list[Device]:
    """Every device that can be opened. `python -m gpuarray` also says why others cannot.

    >>> gpuarray.device("cpu") in gpuarray.devices()
    True
    """
    return [found for found in _core.survey().values() if isinstance(found, Device)]


def default_device() -> Device:
    """Where new arrays go: as set, else as GPUARRAY_DEVICE names, else the best device."""
    return device(None)


def eval(*arrays: Array) -> None:
    """Starts computing the arrays, together so that they share work. It does not wait.

    >>> x = gpuarray.asarray([1.0, 4.0])
    >>> roots, squares = gpuarray.sqrt(x), x * x
    >>> gpuarray.eval(roots, squares)
    >>> launches = x.device.stats()["launches"]
    >>> roots.tolist(), squares.tolist(), x.device.stats()["launches"] - launches
    ([1.0, 2.0], [1.0, 16.0], 0)
    """
    _core.evaluate(arrays)


def synchronize(device: DeviceLike = None) -> None:
    """Computes every deferred array and waits, on one device or on all that are open."""
    for each in _core.opened_devices() if device is None else [_core.device(device)]:
        each.synchronize()
