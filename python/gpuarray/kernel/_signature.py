"""Matches a call's arguments to parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.host import as_number
from gpuarray._support.types import DeviceLike, Ints
from gpuarray.random import Generator
from gpuarray.random._source import Source

from ._types import ArrayType, Parameter

Argument: TypeAlias = Array | complex | np.generic | Generator


def declared(parameters: Iterable[Parameter]) -> list[_core.Declaration]:
    """The parameters as `_core` takes them."""
    return [(p.name, p.role, p.array_type._handle, p.default) for p in parameters]


def described(declarations: Iterable[_core.Declaration]) -> tuple[Parameter, ...]:
    """The inverse of `declared`."""
    return tuple(
        Parameter(name, role, ArrayType._holding(handle), default)
        for name, role, handle, default in declarations
    )


def bind(
    parameters: Sequence[Parameter], ordered: Sequence[Argument], named: Mapping[str, Argument]
) -> list[Array | complex | _core.Generator]:
    """An array, a number or a stream for each parameter."""
    rest = {parameter.name: parameter.default for parameter in parameters[len(ordered) :]}
    later = {**rest, **named}
    if len(ordered) > len(parameters):
        problem = f"got {len(ordered)}"
    elif unexpected := [name for name in named if name not in rest]:
        problem = f"`{unexpected[0]}` is not one, or is given twice"
    elif missing := [name for name, value in later.items() if value is None]:
        problem = f"`{missing[0]}` is missing"
    else:
        return list(map(_checked, parameters, [*ordered, *later.values()]))
    raise TypeError(f"expected the arguments ({_names(parameters)}), but {problem}")


def call_of(
    parameters: Sequence[Parameter],
    ordered: Sequence[Argument],
    named: Mapping[str, Argument],
    options: dict[str, Any],
    outputs: Iterable[Parameter] = (),
) -> _core.Call:
    """`bind`, with the `options` `shape` and `device`, unless parameters take those by name."""
    for parameter in parameters[len(ordered) :]:
        if options.get(parameter.name) is not None:
            named = {**named, parameter.name: options.pop(parameter.name)}
    terms, device = bind(parameters, ordered, named), options.get("device")
    if device is None and not any(isinstance(term, Array | _core.Generator) for term in terms):
        typed = (output.array_type.device for output in outputs)
        device = _core.device(next((each for each in typed if each is not None), None))
    return terms, options.get("shape"), device


def _names(parameters: Iterable[Parameter]) -> str:
    return ", ".join(parameter.name for parameter in parameters)


def _checked(parameter: Parameter, value: Any) -> Array | complex | _core.Generator:
    if parameter.role == "generator":
        if not isinstance(value, Source):
            kind = type(value)
            raise TypeError(f"`{parameter.name}` must be a gpuarray.random.Generator, not {kind}")
        return value._stream
    if parameter.role != "scalar":
        # Converting it would hide a copy at each call, or lose what is written.
        if not isinstance(value, Array):
            raise TypeError(f"`{parameter.name}` must be a gpuarray.Array, not {type(value)}")
        return value
    if isinstance(value, int) or type(value) is float:
        return value
    try:
        return as_number(value)
    except TypeError as error:
        raise TypeError(f"`{parameter.name}`: {error}") from None


def returned(results: Sequence[Array]) -> Any:
    """One array, or else a tuple, as from one of NumPy's ufuncs."""
    return results[0] if len(results) == 1 else tuple(results)


class Signed:
    """Anything with `parameters`, which are in the order of a call's arguments."""

    parameters: tuple[Parameter, ...]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}({_names(self.parameters)})>"


class Kernel(Signed):
    """A kernel that can write into given outputs, or make new ones."""

    _handle: _core.Computation | _core.RawElementwise

    def __call__(
        self, /, *arguments: Argument, shape: Ints | Argument | None = None, **named: Argument
    ) -> None:
        """Writes the results into the given outputs, or nothing if there is an error.

        The inputs are read as they were before the call, so they may be outputs too.
        """
        self._handle.call(call_of(self.parameters, arguments, named, {"shape": shape}))

    def apply(
        self,
        /,
        *arguments: Argument,
        shape: Ints | Argument | None = None,
        device: DeviceLike | Argument = None,
        **named: Argument,
    ) -> Any:
        """Takes only what is read. Returns the new output, or else a tuple of the outputs."""
        read = [parameter for parameter in self.parameters if parameter.role != "output"]
        options = {"shape": shape, "device": device}
        return returned(
            self._handle.apply(call_of(read, arguments, named, options, self.parameters))
        )
