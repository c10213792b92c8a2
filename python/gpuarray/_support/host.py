"""Conversions between the host's objects and arrays. `_core` calls the `as_` functions."""

from __future__ import annotations

import operator
import reprlib
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpuarray import _core
from gpuarray._core import Array, Device, ScalarArray
from gpuarray._interop.dask import is_dask_array
from gpuarray._interop.sharing import from_foreign
from gpuarray._support.bfloat16 import bfloat16_dtype, is_bfloat16, named_dtype
from gpuarray._support.errors import HostOnlyError, MissingDTypeError

_Value = TypeVar("_Value")
_CODES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
NUMPY_DTYPES: dict[np.dtype[Any], np.dtype[Any]] = {d: d for d in map(np.dtype, _CODES)}


def _known(given: np.dtype[Any]) -> np.dtype[Any] | None:
    native = given if given.isnative else given.newbyteorder()
    return bfloat16_dtype() if is_bfloat16(native) else NUMPY_DTYPES.get(native)


def has_dtype(dtype: np.dtype[Any]) -> bool:
    """Whether gpuarray has `dtype`, in either byte order."""
    return _known(dtype) is not None


def as_dtype(dtype: Any, refusal: type[TypeError] = MissingDTypeError) -> np.dtype[Any]:
    """The native dtype for any of NumPy's spellings, if gpuarray has it."""
    given = named_dtype(dtype)
    if (known := _known(given)) is None:
        raise refusal(f"gpuarray has no dtype {given}; it has booleans and numbers to complex128")
    return known


def upload(host: NDArray[Any], device: Device | str | None) -> Array:
    """A copy on the device, in Fortran order if `host` is."""
    dtype = as_dtype(host.dtype, HostOnlyError)
    order: _core.Order = "F" if host.flags.fnc else "C"
    flat = np.ascontiguousarray(host.T if order == "F" else host, dtype).reshape(-1)
    return _core.upload(flat.view(np.uint8).data, host.shape, dtype, order, device)


def download(array: Array) -> NDArray[Any]:
    """A copy on the host, in Fortran order if `array` is."""
    is_c, is_fortran, _ = _core.flags(array)
    if is_fortran and not is_c:
        return download(_core.transpose(array)).T
    host = np.empty(array.shape, array.dtype)
    _core.download(array, host.reshape(-1).view(np.uint8).data)
    return host


def implicit_copy(array: Array, dtype: Any, copy: bool | None) -> NDArray[Any]:
    """What `__array__` gives. Where the caller expects a view, it is read-only, so that a write
    fails and is not lost."""
    if copy is False:
        raise ValueError(f"an array on {array.device} cannot reach NumPy without a copy")
    host = download(array)
    result = np.asarray(host, dtype)
    is_a_copy_in_numpy = copy or result.dtype != host.dtype or isinstance(array, ScalarArray)
    result.flags.writeable = bool(is_a_copy_in_numpy)
    return result


def on_host(value: Any) -> Any:
    """`value` with NumPy's scalars or read-only arrays for ours, in lists, tuples and dicts too."""
    if isinstance(value, ScalarArray):
        return download(value)[()]
    if isinstance(value, Array):
        return implicit_copy(value, None, None)
    if isinstance(value, dict):
        return {key: on_host(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and _may_hold_arrays(value):
        return (list if isinstance(value, list) else tuple)(map(on_host, value))
    return value


def _may_hold_arrays(values: Sequence[Any]) -> bool:
    """Looks only at the types, which spares a long list of numbers a loop in Python."""
    return any(issubclass(kind, Array | list | tuple | dict) for kind in set(map(type, values)))


def numbers_to_device(result: Any, device: Device) -> Any:
    """What NumPy has read, with each plain array of numbers on the device."""
    if isinstance(result, list):
        return [numbers_to_device(part, device) for part in result]
    is_plain = type(result) in (np.ndarray, np.memmap)
    return upload(result, device) if is_plain and has_dtype(result.dtype) else result


def unmasked(value: _Value) -> _Value:
    """`value`, unless it has masked elements, whose hidden values must not be used."""
    if type(value) is not np.ndarray and isinstance(value, np.ndarray) and np.ma.is_masked(value):
        raise ValueError("gpuarray has no masks; use the array's `filled` or `compressed` first")
    return value


def first_device(values: Sequence[Any]) -> Device | None:
    """The device of the first array among the values, or in lists among them."""
    if _may_hold_arrays(values):
        for value in values:
            if isinstance(value, Array):
                return value.device
            if isinstance(value, list | tuple) and (device := first_device(value)):
                return device
    return None


def _numbers(value: Any, dtype: Any = None) -> NDArray[Any]:
    host = np.asarray(unmasked(value), dtype)
    if host.dtype == object:
        raise HostOnlyError(f"no dtype of gpuarray's can hold {reprlib.repr(value)}")
    return host


def _is_numbers(value: Any) -> bool:
    """Whether it is a number or lists of numbers, with no array to say what their dtype is."""
    if isinstance(value, list | tuple):
        return all(map(_is_numbers, value))
    return np.isscalar(value)


def _for_device(value: Any, device: Device | str | None) -> NDArray[Any]:
    """`value` on the host, where numbers take the device's default dtypes."""
    host = _numbers(value)
    if host.dtype.char in "dD" and not isinstance(value, np.ndarray):
        dtype = _core.inferred(host.dtype, device)
        if dtype != host.dtype and _is_numbers(value):
            return host.astype(dtype)
    return host


def as_array(value: Any, dtype: Any, device: Device | str | None) -> Array:
    """A new array for what is not one. Arrays in a list are joined without leaving the device."""
    dtype = None if dtype is None else as_dtype(dtype)
    if not isinstance(value, list | tuple) or (found := first_device(value)) is None:
        host = _for_device(value, device) if dtype is None else _numbers(value, dtype)
        return upload(host, device)
    place = found if device is None else _core.device(device)
    parts = [part if isinstance(part, Array) else as_array(part, dtype, place) for part in value]
    if device is not None:
        parts = [_core.to_device(part, place) for part in parts]
    parts = [part if _core.flags(part)[0] else _core.copy(part, "C") for part in parts]
    return _core.stack(parts if dtype is None else [_core.astype(p, dtype) for p in parts], 0)


def as_operand(value: Any, device: Device | None) -> Array:
    """An array for what is not one. A single number keeps its dtype, and is never stored."""
    if isinstance(value, Array):
        return value
    if is_dask_array(value):
        raise TypeError("got a Dask array; use Dask's own function, or compute() the array first")
    if getattr(value, "__array_ufunc__", True) is None:
        raise TypeError(f"{type(value).__name__} takes no part in array operations")
    if isinstance(value, list | tuple):
        return as_array(value, None, device)
    if (foreign := from_foreign(value, device, None)) is not None:
        return foreign
    host = _for_device(value, device)
    if host.ndim == 0:
        return _core.full((), as_number(host), host.dtype, "C", device)
    return upload(host, device)


def as_number(value: Any) -> complex:
    """One of Python's own numbers, for a scalar of NumPy's or an array with no axes."""
    host = download(value) if isinstance(value, Array) else np.asarray(unmasked(value))
    if host.ndim > 0:
        raise TypeError(f"expected a number, but got an array of shape {host.shape}")
    dtype = as_dtype(host.dtype, HostOnlyError)
    number: complex = (host.astype(np.float32) if is_bfloat16(dtype) else host).item()
    return number


def as_index(value: Any) -> int | tuple[tuple[int, ...], NDArray[Any]]:
    """An integer, or the shape and flat elements of a mask (uint8) or of indices (int64)."""
    if not isinstance(value, np.ndarray | np.bool_) and hasattr(value, "__index__"):
        return operator.index(value)
    host = np.asarray(unmasked(value))
    if host.dtype == np.bool_:
        return host.shape, host.flatten().view(np.uint8)
    # An empty list has no dtype of its own.
    if host.dtype.kind not in "iu" and (host.size > 0 or isinstance(value, np.ndarray)):
        raise IndexError(
            "only integers, slices, `...`, None and integer or boolean arrays are valid indices, "
            f"not {type(value).__name__} of {host.dtype}"
        )
    if host.dtype == np.uint64:
        host = np.minimum(host, np.iinfo(np.int64).max)
    return host.shape, host.astype(np.int64).flatten()
