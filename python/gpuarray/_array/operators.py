"""Operators and ufuncs whose other operand may have a say, as NumPy's rules give it one."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._interop.dask import is_dask_array
from gpuarray._support.host import as_operand, download, unmasked

# Above NumPy's, so that Dask picks our functions for mixed chunks.
PRIORITY = 1.0
_EQUALITIES = {"equal": operator.eq, "not_equal": operator.ne}
_SHARING = ("__dlpack__", "__cuda_array_interface__")


def _is_data(value: object) -> bool:
    """Whether `value` only holds elements, as a list and another library's GPU array do."""
    if isinstance(value, np.ndarray):
        return type(value) is np.ndarray or isinstance(unmasked(value), np.ma.MaskedArray)
    is_common = isinstance(value, np.generic | list | tuple)
    return is_common or any(hasattr(value, protocol) for protocol in _SHARING)


def overridden(name: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """What another class's `__array_ufunc__` makes of a call, or else NotImplemented."""
    for value in (*inputs, *options.get("out", ())):
        theirs = getattr(type(value), "__array_ufunc__", None)
        if theirs in (None, np.ndarray.__array_ufunc__) or not hasattr(np, name):
            continue
        if isinstance(value, Array) or is_dask_array(value) or _is_data(value):
            continue
        answer = theirs(value, getattr(np, name), "__call__", *inputs, **options)
        if answer is not NotImplemented:
            return answer
    return NotImplemented


def _outranks(other: object) -> bool:
    """Whether `other` asks for its own operator in the older way, as a `matrix` does."""
    ordinary = np.ndarray.__array_ufunc__
    has_no_say = getattr(type(other), "__array_ufunc__", ordinary) is ordinary
    return has_no_say and getattr(other, "__array_priority__", 0) > PRIORITY


def operate(
    name: str,
    array: Array,
    other: Any,
    is_reflected: bool,
    function: Callable[[Any, Any], Any] | None = None,
) -> Any:
    """The operator for the ufunc `name`. `function` computes it, unless the op table does."""
    inputs = (other, array) if is_reflected else (array, other)
    if name == "multiply" and isinstance(array, ScalarArray) and isinstance(other, list | tuple):
        # Python then repeats the sequence, as it does for NumPy's integers.
        return NotImplemented
    if getattr(other, "__array_ufunc__", True) is None:
        return NotImplemented
    if not _is_data(other):
        if is_dask_array(other):
            return getattr(np, name)(*inputs)
        if is_reflected and isinstance(other, np.matrix) and name == "multiply":
            # It leaves to us what it would itself take for a matrix product.
            return other * download(array)
        if not is_reflected and _outranks(other):
            return NotImplemented
        if (answer := overridden(name, inputs, {})) is not NotImplemented:
            return answer
    try:
        converted = as_operand(other, array.device)
    except TypeError:
        return _equality(name, array, other) if name in _EQUALITIES else NotImplemented
    function = function or _core.BINARY[name]
    return function(converted, array) if is_reflected else function(array, converted)


def updated(name: str, array: Array, other: Any) -> Any:
    """What another class makes of an in-place operator, or NotImplemented if it has no say."""
    return overridden(name, (array, other), {"out": (array,)})


def _equality(name: str, array: Array, other: Any) -> Any:
    """`==` or `!=` with what no dtype holds. Python's own fallback would give one bool for all."""
    compare = _EQUALITIES[name]
    kind: Any = type(other)
    is_one_object = not isinstance(other, np.ndarray) and np.ndim(other) == 0
    if is_one_object and kind.__eq__(other, 0) is NotImplemented:
        theirs = getattr(kind, f"__{compare.__name__}__")(other, array)
        if theirs is not NotImplemented or isinstance(array, ScalarArray):
            return theirs
        return _core.full(array.shape, name == "not_equal", bool, "C", array.device)[()]
    if is_one_object and array.ndim == 0:
        return compare(_core.item(array), other)
    raise TypeError(f"cannot compare each element with a {kind.__name__}; convert it to numbers")
