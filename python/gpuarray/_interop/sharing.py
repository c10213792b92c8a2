"""Shares memory with other libraries, by DLPack and `__cuda_array_interface__`.

Shared memory is written in place, and whatever reads it is computed at the call.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, Device
from gpuarray._support.types import DeviceLike

__all__ = ["from_dlpack"]

# DLPack's types of device.
_CPU, _CUDA, _CUDA_HOST, _OPENCL, _OTHER, _CUDA_MANAGED = 1, 2, 3, 4, 12, 13
_TYPE_OF_BACKEND = {"cpu": _CPU, "cuda": _CUDA, "opencl": _OPENCL}
_VERSION = (1, 0)
_LEGACY_STREAM, _NO_STREAM = 1, -1


class CopyNeededError(BufferError, ValueError):
    """`copy=False` cannot be met. The Array API standard names both of these types for that."""


def _check_may_copy(copy: bool | None, reason: str) -> None:
    if copy is False:
        raise CopyNeededError(f"copy=False, but {reason}")


def _dlpack_name(device: Device) -> tuple[int, int]:
    number = re.search(r"\d+$", str(device))
    kind = _TYPE_OF_BACKEND.get(device.info["backend"], _OTHER)
    return kind, int(number[0]) if number else 0


def _device_named(kind: int, number: int) -> Device | None:
    """The device that can address such memory."""
    if kind in (_CPU, _CUDA_HOST):
        return _core.device("cpu")
    return _core.device(f"cuda{number}") if kind in (_CUDA, _CUDA_MANAGED) else None


def dlpack_device(self: Any, /) -> tuple[int, int]:
    """DLPack's type and number of the array's device."""
    return _dlpack_name(self.device)


def dlpack(
    self: Any,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule of the array, for another library's `from_dlpack`.

    On CUDA, `stream` is made to wait for the array; the host is not. An array on OpenCL can only
    be copied, to the `dl_device` that the consumer names.
    """
    name = _dlpack_name(self.device) if dl_device is None else tuple(map(int, dl_device))
    device = _device_named(*name) if name[0] in (_CPU, _CUDA) else None
    if device is None:
        raise BufferError(
            f"an array on {self.device} cannot be shared on DLPack's device {name}, but only on "
            "the CPU or CUDA; ask `from_dlpack` for one of those, or use `to_device`"
        )
    if stream is not None and stream != _NO_STREAM and (name[0] != _CUDA or stream < 0):
        raise ValueError(f"{stream} is not a stream of {device}")

    is_versioned = max_version is not None and max_version[0] >= _VERSION[0]
    array = self
    if device != self.device:
        _check_may_copy(copy, f"the array is on {self.device}, not on {device}")
        array = _core.to_device(self, device)
    elif copy or not (is_versioned or _core.flags(self)[2]):
        _check_may_copy(copy, "the array is read-only, which only DLPack 1 can say")
        array = _core.copy(self, "C")
    capsule = _core.to_capsule(array, name, is_versioned, array is not self)
    if name[0] == _CUDA and stream != _NO_STREAM:
        _core.make_stream_wait(device, stream or _LEGACY_STREAM)
    return capsule


def cuda_array_interface(self: Any, /) -> dict[str, Any]:
    """Version 3 of the CUDA Array Interface. Arrays on other devices lack this attribute."""
    if _dlpack_name(self.device)[0] != _CUDA:
        raise AttributeError(f"an array on {self.device} has no __cuda_array_interface__")
    is_c, _, is_writable = _core.flags(self)
    return {
        "version": 3,
        "shape": self.shape,
        "strides": None if is_c else self.strides,
        "typestr": self.dtype.str,
        "descr": self.dtype.descr,
        "data": (_core.address(self), not is_writable),
        "stream": _core.cuda_stream(self.device),
    }


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """An array that shares the memory of `x`, which may be from NumPy, PyTorch, CuPy or JAX.

    It is on the device of `x`, or else is a copy on `device`. `copy=True` always copies, and
    `copy=False` raises an error rather than copy. It is read-only if `x` is, or if `x` speaks only
    the DLPack from before version 1, which cannot tell.

    On CUDA, later work waits for the work that produces `x`. After that, CUDA's default stream,
    which PyTorch and CuPy use unless told otherwise, stays in order with gpuarray's. To use the
    memory on any other stream, pass it through `from_dlpack` again, in either direction.

    >>> import numpy
    >>> host = numpy.zeros(2)
    >>> gpuarray.from_dlpack(host)[1] = 5
    >>> host
    array([0., 5.])
    """
    if isinstance(x, Array):
        return _placed(_core.view(x), device, copy)
    source = _device_named(*x.__dlpack_device__())
    if source is None:
        if device is None:
            raise BufferError(
                f"from_dlpack: gpuarray cannot address DLPack's device {x.__dlpack_device__()}; "
                "name a `device` to copy to"
            )
        _check_may_copy(copy, f"gpuarray cannot address DLPack's device {x.__dlpack_device__()}")
        capsule = x.__dlpack__(max_version=_VERSION, dl_device=(_CPU, 0))
        return _placed(_core.from_capsule(capsule, "cpu"), device, copy)

    stream = _core.cuda_stream(source)
    try:
        capsule = x.__dlpack__(stream=stream, max_version=_VERSION)
    except TypeError:
        return _placed(_core.from_capsule(x.__dlpack__(stream=stream), source), device, copy)
    try:
        array = _core.from_capsule(capsule, source)
    except ValueError as refusal:
        # NumPy aligns a complex number only as its parts, and our kernels load it whole.
        _check_may_copy(copy, str(refusal))
        capsule = x.__dlpack__(stream=stream, max_version=_VERSION, copy=True)
        array = _core.from_capsule(capsule, source)
    return _placed(array, device, copy)


def _placed(array: Array, device: DeviceLike, copy: bool | None) -> Array:
    if device is not None and _core.device(device) != array.device:
        _check_may_copy(copy, f"the array is on {array.device}, not on {device}")
        return _core.to_device(array, device)
    return _core.copy(array, "C") if copy else array


def _from_interface(interface: dict[str, Any], dtype: Any, owner: Any, device: Device) -> Array:
    """A view of what NumPy's array interface, or its CUDA twin, describes."""
    shape, strides = interface["shape"], interface.get("strides")
    address, is_read_only = interface["data"]
    if interface.get("mask") is not None or not dtype.isnative:
        raise ValueError("masked or byte-swapped memory cannot be shared")
    if strides is not None:
        if any(n > 1 and step % dtype.itemsize for n, step in zip(shape, strides, strict=True)):
            raise ValueError(f"strides of {strides} bytes are not whole elements of {dtype}")
        strides = [step // dtype.itemsize for step in strides]
    return _core.from_address((address, bool(is_read_only)), shape, strides, dtype, owner, device)


def _from_cuda_interface(interface: dict[str, Any], owner: Any) -> Array:
    is_empty = 0 in interface["shape"]
    number = "" if is_empty else _core.cuda_ordinal_of(interface["data"][0])
    device = _core.device(f"cuda{number}")
    array = _from_interface(interface, np.dtype(interface["typestr"]), owner, device)
    if interface.get("stream") is not None:
        _core.wait_for_stream(device, interface["stream"])
    return array


def from_foreign(x: Any, device: DeviceLike, copy: bool | None) -> Array | None:
    """What `asarray` makes of an `x` that is not ours, or None if NumPy should read it for upload.

    Without a `device`, what is on a GPU stays there and what is on the host goes to the default
    device. NumPy's arrays are shared only when `copy` is False.
    """
    if hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray):
        try:
            is_on_gpu = x.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED)
            return from_dlpack(x, device=device if is_on_gpu else _core.device(device), copy=copy)
        except (BufferError, TypeError):
            if copy is False:
                raise
    if (interface := getattr(x, "__cuda_array_interface__", None)) is not None:
        return _placed(_from_cuda_interface(interface, x), device, copy)
    if copy is not False:
        return None
    host = np.asarray(x, copy=False)
    array = _from_interface(host.__array_interface__, host.dtype, host, _core.device("cpu"))
    return _placed(array, _core.device(device), copy)
