"""What a traced function gets in place of a number or an array."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

import gpuarray
from gpuarray._numpy.functional.tracing import library, scalars
from gpuarray._numpy.functional.tracing.values import PYTHON_NUMBERS, Traced, plain, refuse

# Each element of a loop over a line adds operations, so a long line is better done by itself.
_LONGEST_LOOP = 256
_METHODS = """
    all any argmax argmin argsort clip cumprod cumsum dot max mean min prod ravel round squeeze std
    sum var
"""
_UNARY = {"abs": "absolute", "invert": "invert", "neg": "negative", "pos": "positive"}
_COMPARISONS = {
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater",
    "ge": "greater_equal",
}  # fmt: skip
_BINARY = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power",
    "floordiv": "floor_divide", "mod": "remainder", "and": "bitwise_and", "or": "bitwise_or",
    "xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift",
}  # fmt: skip


class StandIn(Traced):
    """It never changes, and so may share its batch. Whatever would show its value raises."""

    __array_ufunc__ = None

    def _numpys(self, what: str) -> StandIn:
        """Itself, for something that Python's numbers lack."""
        return refuse(f"`{what}` of one of Python's numbers") if self.is_python else self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in _METHODS.split():
            refuse(f"the attribute `{name}`")
        return functools.partial(library.rules()[name], self.tracer, self._numpys(name))

    shape = property(lambda self: self._numpys("shape").core)
    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: math.prod(self.shape))
    dtype = property(lambda self: self._numpys("dtype").batch.dtype)
    T = property(lambda self: library.call("transpose", self.tracer, self._numpys("T")))
    real = property(lambda self: self._part(self.batch.real))
    imag = property(lambda self: self._part(self.batch.imag))

    def _part(self, part: Any) -> Traced:
        if self.kind is bool:
            refuse("a part of a bool")
        return self.tracer.wrap(part, float if self.kind is complex else self.kind)

    def conjugate(self) -> Traced:
        if self.kind is bool:
            refuse("the conjugate of a bool")
        return self.tracer.wrap(self.batch.conj(), self.kind)

    def conj(self) -> Traced:
        return self._numpys("conj").conjugate()

    def copy(self) -> Traced:
        return self._numpys("copy")

    def astype(self, dtype: Any) -> Traced:
        return self.tracer.wrap(scalars.converted(self._numpys("astype"), plain(dtype)), self.kind)

    def reshape(self, *shape: Any) -> Any:
        whole = shape[0] if len(shape) == 1 else shape
        return library.call("reshape", self.tracer, self._numpys("reshape"), whole)

    def cast_to(self, kind: type) -> Traced:
        """`kind(self)`, for a type of scalar."""
        if kind in PYTHON_NUMBERS:
            return scalars.as_python(self, kind)
        return self.tracer.wrap(scalars.converted(self, kind))

    def __len__(self) -> int:
        return self.core[0] if self.core else refuse("the length of a number")

    def __getitem__(self, key: Any) -> Traced:
        return library.subscript(self._numpys("[]"), key)

    def __iter__(self) -> Iterator[Traced]:
        if len(self) > _LONGEST_LOOP:
            refuse("a loop over a long line")
        return map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        return self.tracer.decide(scalars.as_python(self, bool).batch)

    def _whole(self, rounded: Callable[[Any], Any]) -> Traced:
        if self.kind is np.ndarray:
            refuse("Python's rounding of an array")
        batch = self.batch if self.batch.dtype.kind in "biuc" else rounded(self.batch)
        return scalars.as_python(self.tracer.wrap(batch), int)

    def __floor__(self) -> Traced:
        return self._whole(gpuarray.floor)

    def __ceil__(self) -> Traced:
        return self._whole(gpuarray.ceil)

    def __trunc__(self) -> Traced:
        return self._whole(gpuarray.trunc)

    def __round__(self, ndigits: int | None = None) -> Traced:
        return self._whole(gpuarray.rint) if ndigits is None else refuse("`round` to decimals")

    def __matmul__(self, other: Any) -> Traced:
        return library.matmul(self.tracer, self, other)

    def __rmatmul__(self, other: Any) -> Traced:
        return library.matmul(self.tracer, other, self)

    def __divmod__(self: Any, other: Any) -> Any:
        return self // other, self % other

    def __rdivmod__(self: Any, other: Any) -> Any:
        return other // self, other % self

    def _operate(self, word: str, name: str, *operands: Any) -> Any:
        if any(isinstance(x, list | tuple) for x in operands) and self.kind is not np.ndarray:
            refuse("an operator on a number and a sequence")
        kinds = [x.kind if isinstance(x, Traced) else type(x) for x in operands]
        if kinds[0] is complex and _is_double(operands[-1]):
            # NumPy's float64 is a Python float, which Python's complex takes for its own.
            operands, kinds = (operands[0], self.tracer.lift(operands[1]).cast_to(float)), [complex]
        if set(kinds) <= set(PYTHON_NUMBERS):
            return scalars.arithmetic(name, getattr(operator, f"__{word}__"), operands)
        return library.elementwise(self.tracer, getattr(gpuarray, name), *operands)


def _is_double(value: object) -> bool:
    if isinstance(value, Traced):
        return value.kind is np.generic and value.batch.dtype == np.float64
    return isinstance(value, np.float64)


def _operator(word: str, name: str, form: str) -> Callable[..., Any]:
    def method(self: StandIn, *others: Any) -> Any:
        if form == "i" and self.kind is np.ndarray:
            refuse("a write to an array")
        return self._operate(word, name, *((*others, self) if form == "r" else (self, *others)))

    return method


def _refusal(what: str) -> Callable[..., NoReturn]:
    return lambda *_, **__: refuse(what)


for _word, _name in (_UNARY | _COMPARISONS).items():
    setattr(StandIn, f"__{_word}__", _operator(_word, _name, ""))
for _word, _name in _BINARY.items():
    for _form in ("", "r", "i"):
        setattr(StandIn, f"__{_form}{_word}__", _operator(_word, _name, _form))
for _word in ("array", "complex", "float", "format", "hash", "index", "int", "repr", "str"):
    setattr(StandIn, f"__{_word}__", _refusal("a value where only the host's own will do"))
for _word in ("delitem", "imatmul", "setitem"):
    setattr(StandIn, f"__{_word}__", _refusal("a write to an array"))
