"""The functions of NumPy's that can be traced, each as what it does to a whole batch."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import gpuarray
from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.functional.tracing.scalars import converted
from gpuarray._numpy.functional.tracing.values import (
    PYTHON_NUMBERS,
    Traced,
    Untraceable,
    plain,
    refuse,
)
from gpuarray._support.arguments import axis_of

if TYPE_CHECKING:
    from gpuarray._numpy.functional.tracing.tracer import Tracer

# With no axis, these give what they would for the flattened array.
_FLATTENING = """
    all amax amin any argmax argmin average count_nonzero cumprod cumsum max mean median min
    nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanpercentile nanprod
    nanquantile nanstd nansum nanvar percentile prod ptp quantile std sum var
"""
_ALONG_AN_AXIS = """
    argsort diff flip gradient roll sort trapezoid unwrap linalg.norm linalg.vector_norm
    fft.fft fft.ifft fft.irfft fft.rfft
"""
_OF_EACH_ELEMENT = "angle around round sinc"
_OF_CONSTANTS = """
    arange bartlett blackman dtype eye finfo full hamming hanning iinfo kaiser linspace ones zeros
"""


def elementwise(tracer: Tracer, function: Callable[..., Any], *given: Any) -> Any:
    """A ufunc, for which a stand-in of one of Python's numbers is weak."""
    values = [x if type(x) in PYTHON_NUMBERS else tracer.lift(x) for x in given]
    traced = [x for x in values if isinstance(x, Traced)] or [tracer.lift(values[0])]
    if any(x.is_python for x in traced) and not all(x.is_python for x in traced):
        kinds = (x.kind(1) if x.is_python else x.batch for x in traced)
        dtype = gpuarray.result_type(*kinds, *(x for x in values if not isinstance(x, Traced)))
        is_weak = [isinstance(x, Traced) and x.is_python for x in values]
        values = [
            tracer.wrap(converted(x, dtype)) if weak else x
            for x, weak in zip(values, is_weak, strict=True)
        ]
    rank = max(len(x.core) for x in traced)
    inputs = [x.with_rank(rank) if isinstance(x, Traced) else x for x in values]
    if not any(isinstance(x, Array) for x in inputs):
        inputs[0] = traced[0].batch
    result = function(*inputs)
    if function is gpuarray.power and result.dtype.kind == "i" and isinstance(inputs[1], Array):
        tracer.doubt(inputs[1] < 0)
    return tuple(map(tracer.wrap, result)) if isinstance(result, tuple) else tracer.wrap(result)


def _ufunc(ufunc: Any, tracer: Tracer, *given: Any) -> Any:
    return elementwise(tracer, ufunc, *given) if len(given) == ufunc.nin else refuse("`out`")


def _of_each_element(
    function: Callable[..., Array], tracer: Tracer, a: Any, *rest: Any, **options: Any
) -> Traced:
    return tracer.wrap(function(tracer.lift(a).batch, *plain(rest), **plain(options)))


def _along_an_axis(
    function: Callable[..., Any],
    flattens: bool,
    tracer: Tracer,
    a: Any,
    *rest: Any,
    **options: Any,
) -> Traced:
    value = tracer.lift(a)
    rest, options = plain(rest), plain(options)
    call = _signature(function).bind(value.batch, *rest, **options)
    # A list would add axes, or stand for an array that has no batch.
    if not value.core or any(
        isinstance(x, list | tuple | range) for x in (*rest, *options.values())
    ):
        refuse(f"{function.__name__} of a number, or with a list")
    call.apply_defaults()
    axis, rank = call.arguments["axis"], len(value.core)
    if axis is None and rank > 1:
        if not flattens or call.arguments.get("keepdims"):
            refuse(f"{function.__name__} over several axes")
        call.arguments[next(iter(call.arguments))] = value.with_core((math.prod(value.core),))
    call.arguments["axis"] = tracer.lead + (0 if axis is None else axis_of(axis, rank))
    result = function(*call.args, **call.kwargs)
    if not isinstance(result, Array):
        refuse(f"{function.__name__} with several results")
    return tracer.wrap(result)


_signature = functools.cache(inspect.signature)


def _where(tracer: Tracer, condition: Any, x: Any, y: Any) -> Traced:
    # As a bool, the condition has no say in the dtype.
    mask = tracer.wrap(converted(tracer.lift(condition), bool))
    return tracer.wrap(elementwise(tracer, gpuarray.where, mask, x, y).batch, np.ndarray)


def _clip(tracer: Tracer, a: Any, low: Any, high: Any) -> Any:
    strong = tracer.wrap(tracer.lift(a).batch)
    if low is None or high is None:
        function, bound = (gpuarray.minimum, high) if low is None else (gpuarray.maximum, low)
        return elementwise(tracer, function, strong, bound)
    return elementwise(tracer, gpuarray.clip, strong, low, high)


def _array(tracer: Tracer, a: Any, dtype: Any = None) -> Traced:
    value = tracer.lift(a)
    return tracer.wrap(value.batch if dtype is None else converted(value, plain(dtype)), np.ndarray)


def _filled(number: int, tracer: Tracer, a: Any, dtype: Any = None) -> Traced:
    return tracer.wrap(_core.full_like(_array(tracer, a, dtype).batch, number), np.ndarray)


def _reshape(tracer: Tracer, a: Any, shape: Any) -> Traced:
    value = tracer.lift(a)
    core = np.broadcast_to(False, value.core).reshape(plain(shape)).shape
    return tracer.wrap(value.with_core(core), np.ndarray)


def _squeeze(tracer: Tracer, a: Any) -> Traced:
    value = tracer.lift(a)
    return _reshape(tracer, value, [extent for extent in value.core if extent != 1])


def _transpose(tracer: Tracer, a: Any) -> Traced:
    batch = tracer.lift(a).batch
    axes = [*range(tracer.lead), *reversed(range(tracer.lead, batch.ndim))]
    return tracer.wrap(batch.transpose(axes), np.ndarray)


def matmul(tracer: Tracer, a: Any, b: Any) -> Traced:
    left, right = tracer.lift(a), tracer.lift(b)
    if not {len(left.core), len(right.core)} <= {1, 2}:
        refuse("a product of other than vectors and matrices")
    product = tracer.wrap(left.with_rank(2) @ right.with_core((*right.core, 1)[:2]))
    return tracer.wrap(product.with_core(left.core[:-1] + right.core[1:]))


def _outer(tracer: Tracer, a: Any, b: Any) -> Any:
    return elementwise(tracer, gpuarray.multiply, _reshape(tracer, a, (-1, 1)), _ravel(tracer, b))


def _ravel(tracer: Tracer, a: Any) -> Traced:
    return _reshape(tracer, a, -1)


def _concatenate(tracer: Tracer, arrays: Sequence[Any], axis: int = 0) -> Traced:
    parts = [tracer.lift(part) for part in arrays]
    axis = tracer.lead + axis_of(axis, len(parts[0].core))
    return tracer.wrap(_core.concat([tracer.spread(part.batch) for part in parts], axis))


def _stack(tracer: Tracer, arrays: Sequence[Any]) -> Any:
    return tracer.lift(list(arrays))


def subscript(value: Traced, key: Any) -> Traced:
    """`value[key]`, for a basic index, or for integers into a vector."""
    tracer, parts = value.tracer, key if isinstance(key, tuple) else (key,)
    if not isinstance(key, Traced | list):
        if not all(type(part) in (int, slice) or part is None or part is ... for part in parts):
            refuse("an index of several arrays")
        result = value.batch[(slice(None),) * tracer.lead + plain(parts)]
        return tracer.wrap(result, np.ndarray if ... in parts else None)
    index = tracer.lift(key)
    if len(value.core) != 1 or index.batch.dtype.kind not in "iu":
        refuse("a mask, or an array of indices into a matrix")
    (length,) = value.core
    places = converted(_ravel(tracer, index), np.int64)
    tracer.doubt((places < -length) | (places >= length))
    taken = tracer.wrap(gpuarray.take_along_axis(value.batch, places % length, -1))
    return tracer.wrap(taken.with_core(index.core))


def _resolved(module: Any, path: str) -> Any:
    return functools.reduce(lambda owner, name: getattr(owner, name, None), path.split("."), module)


@functools.cache
def rules() -> dict[str, Callable[..., Any]]:
    """For each function's name, what takes a tracer and then the function's arguments."""
    found: dict[str, Callable[..., Any]] = {
        "array": _array, "asarray": _array, "clip": _clip, "concatenate": _concatenate,
        "copy": lambda tracer, a: _array(tracer, a), "dot": matmul, "matmul": matmul,
        "ones_like": functools.partial(_filled, 1), "outer": _outer, "ravel": _ravel,
        "reshape": _reshape, "squeeze": _squeeze, "stack": _stack, "transpose": _transpose,
        "where": _where, "zeros_like": functools.partial(_filled, 0),
        "imag": lambda tracer, val: tracer.lift(val).imag,
        "real": lambda tracer, val: tracer.lift(val).real,
    }  # fmt: skip
    for name in _OF_CONSTANTS.split():
        found[name] = lambda *_, name=name, **__: refuse(f"{name} of a value")
    for name, function in vars(gpuarray).items():
        if isinstance(function, gpuarray.ufunc):
            found.setdefault(name, functools.partial(_ufunc, function))
    for name in _OF_EACH_ELEMENT.split():
        found[name] = functools.partial(_of_each_element, _resolved(gpuarray, name))
    for names, flattens in [(_FLATTENING, True), (_ALONG_AN_AXIS, False)]:
        for name in names.split():
            found[name] = functools.partial(_along_an_axis, _resolved(gpuarray, name), flattens)
    return found


@functools.cache
def names() -> dict[int, str]:
    """The name of each function that has a rule, NumPy's or ours, by its identity."""
    pairs = ((_resolved(module, name), name) for name in rules() for module in (np, gpuarray))
    return {id(function): name for function, name in pairs if function is not None}


def call(name: str, tracer: Tracer, /, *arguments: Any, **options: Any) -> Any:
    """A call of the function `name`. One of constants alone is NumPy's own."""
    try:
        constants, keywords = plain(arguments), plain(options)
        theirs = _resolved(np, name) or refuse(name)
    except Untraceable:
        return rules()[name](tracer, *arguments, **options)
    result = theirs(*constants, **keywords)
    if isinstance(result, tuple):
        refuse(f"{name} with several results")
    return tracer.lift(result) if isinstance(result, np.ndarray) else result
