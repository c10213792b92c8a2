"""Rebuilds a function so that all it can reach is free of effects, and knows about stand-ins.

Its code is kept. Each global, free variable and default becomes a constant, a frozen copy, a
stand-in or a `_Proxy`, which allows only safe calls and reads of plain attributes. This
guards against what an ordinary function does by the way, not against one that tries to get out.
"""

from __future__ import annotations

import builtins
import dis
import functools
import inspect
import itertools
from collections.abc import Callable
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from gpuarray._core import Array
from gpuarray._numpy.functional.tracing import library, scalars
from gpuarray._numpy.functional.tracing.values import (
    PYTHON_NUMBERS,
    ScalarType,
    is_constant,
    refuse,
)

if TYPE_CHECKING:
    from gpuarray._numpy.functional.tracing.tracer import Tracer

# These reach their arguments only through special methods.
_BUILTINS: tuple[Callable[..., Any], ...] = (
    abs, all, any, divmod, enumerate, len, list, map, max, min, pow, range, reversed, round, sorted,
    sum, tuple, zip,
)  # fmt: skip
_FORBIDDEN = {
    "DELETE_ATTR": "a write to an attribute", "STORE_ATTR": "a write to an attribute",
    "DELETE_GLOBAL": "a write to a global", "STORE_GLOBAL": "a write to a global",
    "IMPORT_NAME": "`import`", "LOAD_NAME": "`class`", "MATCH_CLASS": "a pattern of a class",
    "MATCH_MAPPING": "a pattern of a mapping", "MATCH_SEQUENCE": "a pattern of a sequence",
    "PUSH_EXC_INFO": "`try` or `with`",
}  # fmt: skip


@functools.lru_cache(maxsize=256)
def _globals_of(code: CodeType) -> frozenset[str]:
    """The globals that the code reads. It raises if a step could tell or outlast a trace."""
    names: set[str] = set()
    # The first instruction only sets the frame up.
    for before, step in itertools.pairwise(dis.get_instructions(code)):
        if step.opname in _FORBIDDEN:
            refuse(_FORBIDDEN[step.opname])
        if step.opname in ("STORE_DEREF", "DELETE_DEREF") and step.argval in code.co_freevars:
            refuse("a write to a nonlocal")
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval.startswith("__"):
            refuse(f"the attribute `{step.argval}`")
        if step.opname == "IS_OP" and (before.opname, before.argval) != ("LOAD_CONST", None):
            refuse("`is`")
        if step.opname == "LOAD_GLOBAL":
            names.add(step.argval)
    inner = (_globals_of(const) for const in code.co_consts if isinstance(const, CodeType))
    return frozenset(names.union(*inner))


def _frozen(kind: type, changing: str) -> type:
    """A subclass whose methods that would change it raise."""

    def change(*_: Any, **__: Any) -> NoReturn:
        refuse(f"a write to a {kind.__name__} from outside it")

    shared = "__delitem__ __setitem__ clear pop"
    return type(kind.__name__, (kind,), dict.fromkeys(f"{shared} {changing}".split(), change))


_FrozenList = _frozen(list, "__iadd__ __imul__ append extend insert remove reverse sort")
_FrozenDict = _frozen(dict, "__ior__ popitem setdefault update")


class _Proxy:
    """Stands for a function or another object. It has no identity, so it cannot be compared."""

    def __init__(self, tracer: Tracer, target: object) -> None:
        self.__tracer, self.__target = tracer, target
        self.__function: Callable[..., Any] | None = None

    def __getattr__(self, name: str) -> Any:
        tracer, target = self.__tracer, self.__target
        if isinstance(target, ModuleType):
            return admitted(tracer, getattr(target, name))
        if type(target).__getattribute__ is not object.__getattribute__:
            self.__refuse()
        # No code of the object's may run outside the sandbox.
        member = inspect.getattr_static(target, name)
        if isinstance(member, property):
            return admitted(tracer, member.fget)(self)
        if isinstance(member, MemberDescriptorType):
            member = member.__get__(target)
        elif member is inspect.getattr_static(type(target), name, None):
            if isinstance(member, FunctionType):
                member = MethodType(member, target)
            elif hasattr(type(member), "__get__"):
                self.__refuse()
        return admitted(tracer, member)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        # Only a function that is called is rebuilt, so recursion ends.
        self.__function = self.__function or _callable(self.__tracer, self.__target)
        if self.__function is None:
            self.__refuse()
        return self.__function(*arguments, **options)

    def __refuse(self, *_: Any) -> NoReturn:
        target = self.__target
        is_named = inspect.isroutine(target) or isinstance(target, type | np.ufunc)
        refuse(f"`{target.__name__}`" if is_named else f"a {type(target).__name__}")  # type: ignore[attr-defined]

    __bool__ = __eq__ = __format__ = __hash__ = __iter__ = __ne__ = __repr__ = __refuse


def _rebuilt(tracer: Tracer, function: FunctionType) -> FunctionType:
    code = function.__code__
    scope: dict[str, Any] = {"__builtins__": {}}
    for name in _globals_of(code):
        for source in (vars(builtins), function.__globals__):
            if name in source:
                scope[name] = admitted(tracer, source[name])
    cells = tuple(CellType(admitted(tracer, c.cell_contents)) for c in function.__closure__ or ())
    copy = FunctionType(code, scope, None, admitted(tracer, function.__defaults__), cells)
    copy.__kwdefaults__ = admitted(tracer, function.__kwdefaults__)
    return copy


def _callable(tracer: Tracer, value: Any) -> Callable[..., Any] | None:
    """What does the work of calling `value`, if that is safe."""
    if name := library.names().get(id(value)):
        return functools.partial(library.call, name, tracer)
    for builtin in _BUILTINS:
        if id(builtin) == id(value):
            return builtin
    if isinstance(value, BuiltinFunctionType) and value.__module__ in ("cmath", "math"):
        is_traced = value in scalars.MATH_FUNCTIONS
        return functools.partial(scalars.math_function, value) if is_traced else value
    if isinstance(value, FunctionType):
        is_a_library = (value.__module__ or "").partition(".")[0] in ("gpuarray", "numpy")
        return None if is_a_library else _rebuilt(tracer, value)
    if isinstance(value, MethodType):
        return functools.partial(admitted(tracer, value.__func__), admitted(tracer, value.__self__))
    if type(value) is functools.partial:
        function, given, options = admitted(tracer, (value.func, value.args, value.keywords))
        return functools.partial(function, *given, **options)
    method = inspect.getattr_static(type(value), "__call__", None)
    if isinstance(method, FunctionType):
        return _callable(tracer, MethodType(method, value))
    return None


def admitted(tracer: Tracer, value: Any) -> Any:
    """What a traced function gets for something from outside it."""
    kind = type(value)
    if is_constant(value):
        return value
    if kind is tuple or kind is list:
        return (tuple if kind is tuple else _FrozenList)(admitted(tracer, item) for item in value)
    if kind is dict and all(map(is_constant, value)):
        return _FrozenDict({key: admitted(tracer, item) for key, item in value.items()})
    if isinstance(value, Array) or (kind is np.ndarray and value.dtype.kind in "biufc"):
        return tracer.lift(value)
    if kind is type and (value in PYTHON_NUMBERS or issubclass(value, np.number | np.bool_)):
        return ScalarType(value)
    return _Proxy(tracer, value)
