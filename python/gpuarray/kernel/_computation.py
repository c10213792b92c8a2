"""Elementwise kernels, transformations, and the computations that they connect to."""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from numpy.typing import DTypeLike

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.types import Ints
from gpuarray.random import Generator

from ._reduction import Reduction
from ._signature import Kernel, declared, described
from ._types import ArrayType, ArrayTypeLike, Parameter


def _handle(array_type: ArrayTypeLike) -> _core.ArrayType:
    return ArrayType.of(array_type)._handle


def _public(value: object) -> object:
    if not isinstance(value, _core.Generator):
        return value
    generator = Generator(0, device=value.device)
    generator.bit_generator._stream = value
    return generator


class _Connectable(Kernel):
    _handle: _core.Computation
    _function: object

    def _hold(self, handle: _core.Computation, function: object = None) -> Self:
        self._handle, self._function = handle, function
        self.parameters = described(handle.parameters())
        return self

    def connect(
        self, parameter: str, transformation: Transformation, connector: str, /, **names: str
    ) -> Computation:
        """A computation in which the transformation's `connector` takes the place of `parameter`.

        An output connector feeds an input, and an input connector consumes an output. The
        transformation's other parameters replace `parameter` in the signature, renamed by
        `new_name="its name"`. Renaming one to a name that the signature has shares that argument.
        """
        renames = list(names.items())
        joint = self._handle.connect(parameter, transformation._transformation, connector, renames)
        return Computation._holding(joint, self._function)


class Elementwise(_Connectable):
    """Statements that run once for each element, on any device, fused with the operations around.

    Each parameter is a variable that holds its element, and an output starts as 0. The inputs
    broadcast to the outputs' shape. With `convert_f16`, 16-bit floats are `float` variables;
    otherwise they can only be copied or cast. Functions and constant tables come ahead of the
    statements, or in `preamble`. A mistake in either raises `CompileError`.

    `out[j][k] = v` or `out[j] = v` stores at a computed index, into an output of any shape. What is
    not stored keeps its value, and of two stores to one place the later element's is kept.

    >>> y, x = Parameter.output("y", "float32"), Parameter.input("x", "float32")
    >>> leaky = Elementwise([y, x, Parameter.scalar("k", "float32")], "y = x > 0 ? x : k * x")
    >>> leaky.apply(gpuarray.asarray([-2, 3], dtype="float32"), k=0.25).tolist()
    [-0.5, 3.0]
    """

    def __init__(
        self,
        parameters: Iterable[Parameter],
        code: str,
        *,
        convert_f16: bool = False,
        preamble: str = "",
    ) -> None:
        self._hold(_core.Computation.elementwise(declared(parameters), preamble, code, convert_f16))


class Computation(_Connectable):
    """An operation with named, typed parameters, to which transformations can be connected.

    `function` takes the arguments that are read, by name, and returns an array for each written
    parameter. It runs at every call, and may use any operation or other computation. All the parts
    fuse where they can, and calls with new arrays and scalars compile nothing more.

    >>> centred, x = Parameter.output("centred", float), Parameter.input("x", float)
    >>> centre = Computation([centred, x], lambda x: x - x.mean())
    >>> centre.apply(gpuarray.asarray([1.0, 5.0])).tolist()
    [-2.0, 2.0]
    """

    def __init__(
        self, parameters: Iterable[Parameter], function: Callable[..., Array | Sequence[Array]]
    ) -> None:
        def results(inputs: dict[str, Any]) -> Sequence[Array]:
            made = function(**{name: _public(value) for name, value in inputs.items()})
            return made if isinstance(made, tuple | list) else [made]  # type: ignore[list-item]

        # The garbage collector cannot see into the handle, so only `self` keeps `results` alive.
        self._hold(_core.Computation(declared(parameters), weakref.proxy(results)), results)

    @classmethod
    def _holding(cls, handle: _core.Computation, function: object = None) -> Self:
        return cls.__new__(cls)._hold(handle, function)

    @classmethod
    def reduce(
        cls, reduction: Reduction, axis: Ints | None = None, *, keepdims: bool = False
    ) -> Self:
        """`Reduction.reduce`: an output for each accumulator, then the reduction's parameters."""
        return cls._holding(_core.Computation.reduce(reduction._handle, axis, keepdims))

    @classmethod
    def scan(cls, reduction: Reduction, axis: Ints = -1, *, exclusive: bool = False) -> Self:
        """`Reduction.scan`, with the signature of `reduce`. Several axes form one sequence."""
        return cls._holding(_core.Computation.scan(reduction._handle, axis, exclusive))

    @classmethod
    def transpose(cls, input: ArrayTypeLike, axes: Ints) -> Self:
        """`(output, input)`: a C-ordered copy with the axes in the order given."""
        return cls._holding(_core.Computation.transpose(_handle(input), axes))

    @classmethod
    def matmul(
        cls,
        a: ArrayTypeLike,
        b: ArrayTypeLike,
        *,
        transposed_a: bool = False,
        transposed_b: bool = False,
    ) -> Self:
        """`(output, a, b)`: `a @ b`, with `a.mT` or `b.mT` for one that is transposed."""
        handle = _core.Computation.matmul(_handle(a), _handle(b), transposed_a, transposed_b)
        return cls._holding(handle)

    @classmethod
    def fft(cls, input: ArrayTypeLike, axes: Ints | None = None) -> Self:
        """`(output, input, inverse=False)`: `fftn` or `ifftn` of a complex array."""
        return cls._holding(_core.Computation.fft(_handle(input), axes))

    @classmethod
    def fftshift(cls, input: ArrayTypeLike, axes: Ints | None = None) -> Self:
        """`(output, input, inverse=False)`: `fftshift` or `ifftshift`."""
        return cls._holding(_core.Computation.fftshift(_handle(input), axes))

    @classmethod
    def roll(cls, input: ArrayTypeLike, axis: Ints | None = -1) -> Self:
        """`(output, input, shift)`: `roll` by an integer that is given at each call."""
        return cls._holding(_core.Computation.roll(_handle(input), axis))

    @classmethod
    def norm(
        cls,
        input: ArrayTypeLike,
        axis: Ints | None = None,
        *,
        order: float = 2,
        keepdims: bool = False,
    ) -> Self:
        """`(output, input)`: the real `linalg.vector_norm` of a floating-point array's entries."""
        return cls._holding(_core.Computation.norm(_handle(input), axis, keepdims, order))

    @classmethod
    def dht(
        cls,
        modes: ArrayTypeLike,
        axes: Ints | None = None,
        *,
        order: int = 1,
        add_points: Sequence[int] = (),
        inverse: bool = False,
    ) -> Self:
        """`(output, input)`: the harmonic transform from a grid's samples to `modes`, or back.

        That type's shape tells the number of modes along each of `axes`, and `add_points` may have
        a number for each. `gpuarray.dht.Dht` describes the grids.

        >>> Computation.dht(ArrayType(float, shape=(3, 4)), order=2).parameters[1].array_type
        <ArrayType float64 (4, 5)>
        """
        return cls._holding(_core.Computation.dht(_handle(modes), axes, order, add_points, inverse))

    @classmethod
    def random(cls, output: ArrayTypeLike, distribution: str = "random", /, **options: Any) -> Self:
        """`(output, generator)`: new draws by the `Generator` method of that name, with `options`.

        The shape is the output's, its type's, or the call's `shape=`.

        >>> dice = Computation.random("uint8", "integers", low=1, high=7)
        >>> dice.apply(gpuarray.random.default_rng(1), shape=600).max().item()
        6
        """
        dtype, method = ArrayType.of(output).dtype, getattr(Generator, distribution, None)
        signature = inspect.signature(method) if callable(method) else inspect.Signature()
        if method is None or not {"size", "dtype"} <= signature.parameters.keys():
            raise ValueError(f"random: Generator has no {distribution!r} with a size and a dtype")
        # Wrong options are refused here, not at the first call.
        signature.bind(None, size=(), dtype=dtype, **options)

        def draw(stream: _core.Generator, size: tuple[int, ...]) -> Any:
            return method(_public(stream), size=size, dtype=dtype, **options)

        return cls._holding(_core.Computation.random(_handle(output), weakref.proxy(draw)), draw)


class Transformation(_Connectable):
    """An `Elementwise` kernel that can be connected, to be part of a computation's loads or stores.

    No parameter may be `in_out`. The ready-made ones have the parameters `output`, `input` and
    `param`, in that order, unless they say otherwise. They compute with C's conversions.

    >>> doubling = Transformation.mul_const("complex64", 2)
    >>> Computation.fft("complex64").connect("input", doubling, "output", x="input")
    <Computation(output, x, inverse)>
    """

    def __init__(
        self,
        parameters: Iterable[Parameter],
        code: str,
        *,
        convert_f16: bool = False,
        preamble: str = "",
    ) -> None:
        self._become(_core.Transformation(declared(parameters), preamble, code, convert_f16))

    def _become(self, transformation: _core.Transformation) -> Self:
        self._transformation = transformation
        return self._hold(transformation.computation())

    @classmethod
    def _holding(cls, transformation: _core.Transformation) -> Self:
        return cls.__new__(cls)._become(transformation)

    def with_constants(self, /, **values: complex) -> Self:
        """The same with these values in the place of the scalar parameters that they name."""
        transformation = self._transformation
        for name, value in values.items():
            transformation = transformation.with_constant(name, value)
        return self._holding(transformation)

    @classmethod
    def copy(cls, array_type: ArrayTypeLike) -> Self:
        """`output = input`."""
        return cls._holding(_core.Transformation.copy(_handle(array_type)))

    @classmethod
    def copy_broadcasted(cls, output: ArrayTypeLike, input: ArrayTypeLike) -> Self:
        """`output = input`, where the input broadcasts to the output's shape."""
        return cls._holding(_core.Transformation.copy_broadcasted(_handle(output), _handle(input)))

    @classmethod
    def cast(cls, input: ArrayTypeLike, dtype: DTypeLike) -> Self:
        """`output = input`, as `astype` converts it. Complex to real is refused."""
        return cls._holding(_core.Transformation.cast(_handle(input), dtype))

    @classmethod
    def add_param(cls, array_type: ArrayTypeLike, param: DTypeLike) -> Self:
        """`output = input + param`."""
        return cls._holding(_core.Transformation.add_param(_handle(array_type), param))

    @classmethod
    def mul_param(cls, array_type: ArrayTypeLike, param: DTypeLike) -> Self:
        """`output = input * param`."""
        return cls._holding(_core.Transformation.mul_param(_handle(array_type), param))

    @classmethod
    def div_param(cls, array_type: ArrayTypeLike, param: DTypeLike) -> Self:
        """`output = input / param`."""
        return cls._holding(_core.Transformation.div_param(_handle(array_type), param))

    @classmethod
    def add_const(cls, array_type: ArrayTypeLike, value: complex) -> Self:
        """`output = input + value`."""
        return cls._holding(_core.Transformation.add_const(_handle(array_type), value))

    @classmethod
    def mul_const(cls, array_type: ArrayTypeLike, value: complex) -> Self:
        """`output = input * value`."""
        return cls._holding(_core.Transformation.mul_const(_handle(array_type), value))

    @classmethod
    def div_const(cls, array_type: ArrayTypeLike, value: complex) -> Self:
        """`output = input / value`."""
        return cls._holding(_core.Transformation.div_const(_handle(array_type), value))

    @classmethod
    def norm_param(cls, input: ArrayTypeLike) -> Self:
        """`output = abs(input) ** param`, for floating-point input. The output is real."""
        return cls._holding(_core.Transformation.norm_param(_handle(input)))

    @classmethod
    def norm_const(cls, input: ArrayTypeLike, order: float) -> Self:
        """`norm_param` with a fixed `order`."""
        return cls.norm_param(input).with_constants(param=order)

    @classmethod
    def split_complex(cls, input: ArrayTypeLike) -> Self:
        """The outputs `real` and `imag` of the complex `input`."""
        return cls._holding(_core.Transformation.split_complex(_handle(input)))

    @classmethod
    def combine_complex(cls, output: ArrayTypeLike) -> Self:
        """The complex `output` of the inputs `real` and `imag`."""
        return cls._holding(_core.Transformation.combine_complex(_handle(output)))

    @classmethod
    def ignore(cls, input: ArrayTypeLike) -> Self:
        """Only an `input`, so that an output connected to it is not stored."""
        return cls._holding(_core.Transformation.ignore(_handle(input)))

    @classmethod
    def broadcast_param(cls, output: ArrayTypeLike) -> Self:
        """`output = param`, with no input. It or what it feeds must have a fixed shape."""
        return cls._holding(_core.Transformation.broadcast_param(_handle(output)))

    @classmethod
    def broadcast_const(cls, output: ArrayTypeLike, value: complex) -> Self:
        """`broadcast_param` with a fixed `value`."""
        return cls.broadcast_param(output).with_constants(param=value)
