"""Calling the array class, and deriving a class from it."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gpuarray import _core
from gpuarray._array.attributes import Memory, read_only
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asarray
from gpuarray._support.arguments import checked_length, integers, order_letter
from gpuarray._support.host import as_dtype
from gpuarray._support.types import AnyOrder, DeviceLike, DTypeLike, Ints, Order

# Operators and ufuncs would not call these, so a class that relies on one would give wrong answers.
_UNHEEDED_HOOKS = ("__array_ufunc__", "__array_wrap__")
_OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift matmul"
_SPECIAL = "getitem neg pos abs invert lt le eq ne gt ge copy deepcopy"
_METHODS = """
    T astype clip conj conjugate copy cumprod cumsum diagonal flatten imag mT ravel real repeat
    reshape round squeeze swapaxes take transpose
"""


class _Existing(NamedTuple):
    """Stands for a shape, to make an instance that is a view of `array`."""

    array: Array


def ndarray(
    shape: Ints | _Existing,
    dtype: DTypeLike = None,
    buffer: Any = None,
    offset: int = 0,
    strides: Ints | None = None,
    order: AnyOrder = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """The elements for a call of the class or of a subclass."""
    if isinstance(shape, _Existing):
        return shape.array
    extents = tuple(checked_length("ndarray", extent) for extent in integers(shape))
    letter: Order = "F" if order_letter(order, "C") == "F" else "C"
    if buffer is None:
        new = _core.empty(extents, dtype, letter, device)
        return new if strides is None else _within(new, extents, new.dtype, 0, strides, letter)
    buffer = buffer.obj if isinstance(buffer, Memory) else buffer
    if not isinstance(buffer, Array):
        steps = None if strides is None else integers(strides)
        return _over_host(np.ndarray(extents, dtype, buffer, offset, steps, letter), device)
    if device is not None and _core.device(device) != buffer.device:
        raise ValueError(f"ndarray: the buffer is on {buffer.device}, not on {device}")
    kind = _core.inferred(float, buffer.device) if dtype is None else as_dtype(dtype)
    return _within(buffer, extents, kind, checked_length("ndarray", offset), strides, letter)


def _within(
    buffer: Array,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    offset: int,
    strides: Ints | None,
    order: Order,
) -> Array:
    """A view that stays within the bytes of `buffer`, which may be only a part of its storage."""
    if not buffer.flags.forc:
        raise ValueError("ndarray: the buffer is not contiguous")
    if strides is None:
        if offset + math.prod(shape) * dtype.itemsize > buffer.nbytes:
            raise TypeError(f"ndarray: {buffer.nbytes} bytes are too few for shape {shape}")
        inner = [shape[:axis] if order == "F" else shape[axis + 1 :] for axis in range(len(shape))]
        strides = [math.prod(extents) * dtype.itemsize for extents in inner]
    if len(steps := integers(strides)) != len(shape):
        raise ValueError(f"ndarray: the shape {shape} and the strides {steps} differ in length")
    axes = list(zip(shape, steps, strict=True))
    first = offset + sum((n - 1) * step for n, step in axes if step < 0)
    last = offset + sum((n - 1) * step for n, step in axes if step > 0)
    if 0 not in shape and (first < 0 or last + dtype.itemsize > buffer.nbytes):
        raise ValueError(f"ndarray: the strides {steps} leave the buffer's {buffer.nbytes} bytes")
    return _core.strided_view(buffer, dtype, _core.byte_offset(buffer) + offset, axes, True)


def _over_host(host: np.ndarray[Any, Any], device: DeviceLike) -> Array:
    if not host.flags.writeable:
        return read_only(asarray(host, device=device))
    try:
        return asarray(host, device=device, copy=False)
    except ValueError as refusal:
        raise ValueError(
            f"ndarray: cannot share this buffer on the host ({refusal}); `frombuffer` copies it"
        ) from None


def as_instance(kind: type, view: Array, source: Array) -> Array:
    """`view` as an instance of `kind`, which is told that it was made from `source`."""
    if not (isinstance(kind, type) and issubclass(kind, Array)):
        raise ValueError(f"view: the type must be derived from gpuarray's ndarray, not {kind!r}")
    if not issubclass(kind, Derived):
        return view
    existing: Any = _Existing(view)
    made: Any = Array.__new__(kind, existing)
    made.__array_finalize__(source)
    instance: Array = made
    return instance


class Derived:
    """Comes between the array class and a user's subclass, so that plain arrays pay nothing for
    keeping its type through indexing, operators and the methods that copy or rearrange."""

    __slots__ = ()

    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        made = Array.__new__(cls, *args, **kwargs)
        made.__array_finalize__(None)
        return made

    def __array_finalize__(self, obj: Array | None) -> None:
        """Called on each new instance, with the array that it was made from."""

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return operator.methodcaller("view", type(self)), (_core.view(self),)


def _keeping_type(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(self: Array, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        is_new = type(result) is Array and result is not kwargs.get("out")
        is_kept = is_new and kwargs.get("subok", True)
        return as_instance(type(self), result, self) if is_kept else result

    return call


@functools.cache
def _completed() -> type:
    """`Derived` with its methods, which wait for the first subclass."""
    special = [*_SPECIAL.split(), *(side + op for op in _OPERATORS.split() for side in ("", "r"))]
    for name in [*_METHODS.split(), *(f"__{name}__" for name in special)]:
        member = getattr(Array, name)
        if isinstance(member, property) and member.fget:
            setattr(Derived, name, member.getter(_keeping_type(member.fget)))
        else:
            setattr(Derived, name, _keeping_type(member))
    setattr(Derived, "__hash__", None)  # noqa: B010
    return Derived


def derive(kind: type) -> None:
    """Prepares a new subclass."""
    for hook in _UNHEEDED_HOOKS:
        if getattr(kind, hook, None) is not getattr(Array, hook, None):
            raise TypeError(
                f"{kind.__name__}: gpuarray would not call a subclass's {hook}; define it on a "
                "class that holds an array"
            )
    if Array in kind.__bases__ and not issubclass(kind, Derived):
        at = kind.__bases__.index(Array)
        kind.__bases__ = (*kind.__bases__[:at], _completed(), *kind.__bases__[at:])
