"""Python's own numbers, whose integers never wrap and whose floats raise where NumPy's give NaN."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import gpuarray
from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.functional.tracing.values import PYTHON_NUMBERS, Traced, refuse

# An estimate in float32 that is below this shows that the integer fits in 64 bits.
_SURELY_FITS = 2.0**62
_GROWING = {"absolute", "add", "floor_divide", "multiply", "negative", "power", "subtract"}
_DIVIDING = {"divide", "floor_divide", "remainder"}
# Those of `math` that gpuarray has under the same name.
_MATH = """
    acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh degrees erf erfc exp exp2 expm1
    fabs fmod hypot isfinite isinf isnan log log10 log1p log2 pow radians sin sinh sqrt tan tanh
"""
MATH_FUNCTIONS = {getattr(math, name): name for name in _MATH.split()}


def converted(value: Traced, dtype: Any) -> Array:
    """The batch in `dtype`. What an integer dtype cannot hold is in doubt."""
    x, dtype = value.batch, _core.inferred(dtype, value.batch.device)
    if x.dtype == dtype:
        return x
    if x.dtype.kind == "c" and dtype.kind not in "bc":
        refuse("a complex number as a real one")
    if dtype.kind in "iu" and not np.can_cast(x.dtype, dtype):
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        if x.dtype.kind in "iu":
            value.tracer.doubt((x < least) | (x > most))
        else:
            fits = gpuarray.isfinite(x) & (gpuarray.trunc(x) >= float(least)) & (x < most + 1.0)
            value.tracer.doubt(~fits)
    return _core.astype(x, dtype)


def as_python(value: Traced, kind: type) -> Traced:
    """`kind(value)`, for one of Python's types of number."""
    if value.core:
        refuse("an array as a number")
    return value.tracer.wrap(converted(value, kind), kind)


def _doubt_faults(first: Traced, result: Array, inputs: Sequence[Any]) -> None:
    """Python raises, or turns complex, where a NaN or an infinity comes from nowhere."""

    def every(test: Callable[[Any], Any]) -> Any:
        return functools.reduce(operator.and_, map(test, inputs))

    if result.dtype.kind == "c":
        first.tracer.doubt(~gpuarray.isfinite(result))
    elif result.dtype.kind == "f":
        is_new_nan = gpuarray.isnan(result) & every(lambda x: x == x)
        is_new_infinity = gpuarray.isinf(result) & every(lambda x: abs(x) < math.inf)
        first.tracer.doubt(is_new_nan | is_new_infinity)


def _doubt_rounding(operands: Sequence[Any]) -> None:
    """Python compares and divides integers exactly, however long they are."""
    for value in operands:
        if isinstance(value, Traced) and value.kind is int:
            exact = 2 ** np.finfo(_core.inferred(float, value.batch.device)).nmant
            value.tracer.doubt((value.batch > exact) | (value.batch < -exact))
        elif type(value) is int and float(value) != value:
            refuse("an integer that no float equals")


def _integer_operation(first: Traced, name: str, inputs: list[Any]) -> Array:
    if name in ("left_shift", "right_shift", "power") and isinstance(inputs[1], Array):
        first.tracer.doubt(inputs[1] < 0)
        inputs[1] = gpuarray.maximum(inputs[1], 0)
    rough = [x.astype("f4") if isinstance(x, Array) else float(x) for x in inputs]
    if name == "left_shift":
        first.tracer.doubt(~(abs(rough[0] * 2.0 ** rough[1]) < _SURELY_FITS))
    elif name in _GROWING:
        first.tracer.doubt(~(abs(getattr(gpuarray, name)(*rough)) < _SURELY_FITS))
    result: Array = getattr(gpuarray, name)(*inputs)
    return result


def arithmetic(name: str, python: Callable[..., Any], operands: Sequence[Any]) -> Traced:
    """The operator `python`, whose ufunc is `name`, on Python's numbers."""
    first = next(x for x in operands if isinstance(x, Traced))
    # Python itself says what type comes of these, or that none does.
    samples = [x.kind(1) if isinstance(x, Traced) else x for x in operands]
    kind = type(python(*samples))
    working = max([kind, *map(type, samples)], key=PYTHON_NUMBERS.index)
    if working in (float, complex) and (kind is bool or name == "divide"):
        _doubt_rounding(operands)
    inputs = [converted(x, working) if isinstance(x, Traced) else working(x) for x in operands]
    if name in _DIVIDING and isinstance(inputs[1], Array):
        first.tracer.doubt(inputs[1] == 0)
    if kind is int:
        return first.tracer.wrap(_integer_operation(first, name, inputs), int)
    result = getattr(gpuarray, name)(*inputs)
    if name == "power" or (name == "absolute" and working is complex):
        _doubt_faults(first, result, inputs)
    return first.tracer.wrap(result, kind)


def math_function(function: Callable[..., Any], *arguments: Any) -> Any:
    """A call of one of `MATH_FUNCTIONS`."""
    first = next((x for x in arguments if isinstance(x, Traced)), None)
    if first is None:
        return function(*arguments)
    if function is math.log and len(arguments) == 2:
        return math_function(function, arguments[0]) / math_function(function, arguments[1])
    ufunc = getattr(gpuarray, MATH_FUNCTIONS[function])
    if len(arguments) != ufunc.nin:
        refuse(f"math.{function.__name__} of {len(arguments)} numbers")
    inputs = [as_python(first.tracer.lift(x), float).batch for x in arguments]
    result = ufunc(*inputs)
    _doubt_faults(first, result, inputs)
    return first.tracer.wrap(result, bool if result.dtype == bool else float)
