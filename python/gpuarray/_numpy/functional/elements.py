"""Makes a function of numbers into one of arrays."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from gpuarray._core import Array, Device, ScalarArray
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import result_type
from gpuarray._numpy.functional.calls import Calls
from gpuarray._numpy.functional.fallback import traced_or_slowly
from gpuarray._numpy.functional.host import to_device, to_host
from gpuarray._numpy.functional.tracing.paths import Forms
from gpuarray._numpy.functional.tracing.values import PYTHON_NUMBERS, refuse
from gpuarray._support.arguments import operands, scalar_if_0d
from gpuarray._support.host import first_device

__all__ = ["frompyfunc", "vectorize"]


def _has_python_elements(value: Any) -> bool:
    """Whether NumPy's `vectorize` passes Python's numbers for it. Scalars go as they are."""
    if not isinstance(value, list | tuple):
        return not isinstance(value, np.generic | ScalarArray)
    kinds = set(map(type, np.asarray(to_host(value), object).flat))
    if len(kinds) > 1:
        refuse("a list of several types of number")
    return kinds <= set(PYTHON_NUMBERS)


def _only(results: Sequence[Array]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def _cores(side: str) -> list[list[str]]:
    """The names of each operand's axes, from one side of a signature that NumPy has checked."""
    return [re.findall(r"\w+", axes) for axes in re.findall(r"\((.*?)\)", side)]


class vectorize:
    """A function of numbers, applied to each element of arrays that broadcast. It also decorates.

    `otypes` has the dtype of each result, which is otherwise that of the first element's.
    `excluded` has the positions and keywords that are passed on whole. A `signature` such as
    "(n),(n)->()" passes subarrays. `doc` replaces the docstring, and `cache` spares the first
    element a second call.

    The function is traced, and runs on the device as fused kernels, if it has no effects and keeps
    to operators, `math`, NumPy's or gpuarray's elementwise functions, up to 32 branches, and other
    such functions. Otherwise Python calls it for each element, after one `PerformanceWarning`. The
    answer is NumPy's either way, so a trace waits where it must see whether Python would have
    raised or an integer overflowed, or which dtype the first element gives.

    >>> step = gpuarray.vectorize(lambda x, top: 0.0 if x < 0 else min(x * x, top))
    >>> step(gpuarray.asarray([-1.0, 0.5, 3.0]), 4.0).tolist()
    [0.0, 0.25, 4.0]
    """

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: str | Iterable[Any] | None = None,
        doc: str | None = None,
        excluded: Iterable[int | str] | None = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        if pyfunc is not None and not callable(pyfunc):
            raise TypeError("vectorize: needs a function, or as a decorator only keywords")
        self.otypes = np.vectorize(abs, otypes, signature=signature).otypes
        self.excluded = set(excluded or ())
        self.cache, self.signature, self._doc = cache, signature, doc
        self._adopt(pyfunc)

    def _adopt(self, pyfunc: Callable[..., Any] | None) -> None:
        self.pyfunc = pyfunc
        self.__doc__ = pyfunc.__doc__ if self._doc is None else self._doc
        if hasattr(pyfunc, "__name__"):
            self.__name__ = pyfunc.__name__  # type: ignore[union-attr]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.pyfunc is None:
            self._adopt(*args, **kwargs)
            return self
        ranks = self.signature and [len(axes) for axes in _cores(self.signature.split("->")[0])]
        calls = Calls(
            self.pyfunc, dict([*enumerate(args), *kwargs.items()]), self.excluded, ranks or None
        )

        def slowly() -> Any:
            theirs = np.vectorize(
                calls.on_host, self.otypes, None, None, self.cache, self.signature
            )
            return to_device(theirs(*map(to_host, calls.varied.values())), calls.device)

        traced = functools.partial(self._of_subarrays if ranks else self._of_numbers, calls)
        return traced_or_slowly("vectorize", self.pyfunc, calls.count, traced, slowly)

    def _of_numbers(self, calls: Calls) -> Any:
        # NumPy finds the dtypes by a call with its own scalars, and then passes Python's.
        dtypes = self.otypes or [dtype for dtype, _ in calls.traced().first_forms()]
        forms = tuple((np.dtype(dtype), ()) for dtype in dtypes)
        are_python = [_has_python_elements(value) for value in calls.varied.values()]
        return _only(calls.traced(are_python).results(forms))

    def _of_subarrays(self, calls: Calls) -> Any:
        inputs, outputs = map(_cores, str(self.signature).split("->"))
        paths = calls.traced()
        forms = paths.first_forms()
        shapes = [array.shape[len(calls.shape) :] for array in calls.arrays] + [s for _, s in forms]
        extents: dict[str, int] = {}
        for axes, shape in zip(inputs + outputs, shapes, strict=True):
            if any(extents.setdefault(axis, n) != n for axis, n in zip(axes, shape, strict=True)):
                refuse("shapes that do not fit the signature")
        if self.otypes is not None:
            pairs = zip(self.otypes, forms, strict=True)
            forms = tuple((np.dtype(dtype), shape) for dtype, (_, shape) in pairs)
        return _only([asanyarray(result, order="C") for result in paths.results(forms)])


def _numbers(objects: Any, device: Device | None) -> Any:
    """The objects that one of NumPy's own `frompyfunc`s gave, on the device if all are numbers."""
    if isinstance(objects, tuple):
        return tuple(_numbers(item, device) for item in objects)
    flat = np.asarray(objects, object).ravel().tolist()
    if not all(isinstance(item, int | float | complex | np.number | np.bool_) for item in flat):
        return objects
    host = np.array(flat).reshape(np.shape(objects))
    return objects if host.dtype == object else scalar_if_0d(to_device(host, device))


class _FromPython:
    """A function of elements, from `frompyfunc`."""

    def __init__(self, func: Callable[..., Any], nin: int, nout: int, identity: Any) -> None:
        options = {} if identity is None else {"identity": identity}
        self._numpys = np.frompyfunc(lambda *values: to_host(func(*values)), nin, nout, **options)
        self._func, self.nin, self.nout, self.identity = func, nin, nout, identity
        self.__name__ = f"{getattr(func, '__name__', '?')} (vectorized)"

    def __call__(self, *args: Any) -> Any:
        if len(args) != self.nin:
            raise TypeError(f"{self.__name__}: takes {self.nin} arguments, not {len(args)}")
        calls = Calls(self._func, dict(enumerate(args)))

        def traced() -> Any:
            paths = calls.traced([True] * self.nin)
            ends = paths.all_forms() or {paths.first_forms()}
            dtypes = [result_type(*(forms[k][0] for forms in ends)) for k in range(self.nout)]
            forms: Forms = tuple((dtype, ()) for dtype in dtypes)
            return _only(paths.results(forms))

        def slowly() -> Any:
            return _numbers(self._numpys(*map(to_host, args)), calls.device)

        return traced_or_slowly("frompyfunc", self._func, calls.count, traced, slowly)

    def outer(self, a: Any, b: Any, /) -> Any:
        """The function of each element of `a` with each of `b`."""
        a, b = operands(a, b)
        return self(a[(..., *[None] * b.ndim)], b)

    def _fold(self, method: str, array: Any, *args: Any, **options: Any) -> Any:
        objects = np.asarray(to_host(array), object)

        def slowly() -> Any:
            folded = getattr(self._numpys, method)(objects, *args, **options)
            return _numbers(folded, first_device([array]))

        def traced() -> Any:
            refuse(f"`{method}`, whose calls depend on each other")

        return traced_or_slowly("frompyfunc", self._func, objects.size - 1, traced, slowly)

    reduce = functools.partialmethod(_fold, "reduce")
    accumulate = functools.partialmethod(_fold, "accumulate")


def frompyfunc(func: Callable[..., Any], /, nin: int, nout: int, *, identity: Any = None) -> Any:
    """A function of `nin` arrays with `nout` results, from one of Python's numbers.

    It is traced as for `vectorize`. Where NumPy's gives objects, this gives numbers of a dtype that
    holds what any path returns. It has `outer`, and on the host `reduce` and `accumulate`, for
    which `identity` is the total of nothing.

    >>> gpuarray.frompyfunc(lambda a, b: a * b + 1, 2, 1)(gpuarray.arange(3), 2).tolist()
    [1, 3, 5]
    """
    return _FromPython(func, nin, nout, identity)
