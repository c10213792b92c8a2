"""Follows each path through a function, and joins what they give."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.functional.tracing.scalars import converted
from gpuarray._numpy.functional.tracing.tracer import Tracer, Undecided
from gpuarray._numpy.functional.tracing.values import Traced, Untraceable, reason_for, refuse

# Every element computes every path. A loop whose length depends on a value soon comes to this.
_MOST_BRANCHES = 32

# The dtype and the shape of each result of one call.
Forms: TypeAlias = tuple[tuple[np.dtype[Any], tuple[int, ...]], ...]
_Run: TypeAlias = Callable[[], Sequence[Any]]


@dataclass
class _End:
    """The end of a path: its results or why it failed, and masks of the calls in doubt."""

    results: Sequence[Traced]
    doubts: list[Array]
    failure: str | None = None

    @property
    def forms(self) -> Forms:
        return tuple((result.batch.dtype, result.core) for result in self.results)


@dataclass
class _Branch:
    condition: Array
    yes: _End | _Branch
    no: _End | _Branch


class Paths:
    """What comes of `run`, which must have no effects, on each side of each of its branches."""

    def __init__(self, tracer: Tracer, run: _Run) -> None:
        self._tracer, self._branches = tracer, 0
        self._ends: list[_End] = []
        self._tree = self._explore(run, ())

    def _explore(self, run: _Run, sides: tuple[bool, ...]) -> _End | _Branch:
        self._tracer.start(sides)
        try:
            end = _End([self._tracer.lift(result) for result in run()], self._tracer.doubts)
        except Undecided as stop:
            self._branches += 1
            if self._branches > _MOST_BRANCHES:
                refuse(f"more than {_MOST_BRANCHES} branches, or a loop that ends at a value")
            yes, no = (self._explore(run, (*sides, side)) for side in (True, False))
            return _Branch(stop.condition, yes, no)
        except Exception as error:
            # That matters only if some call takes this path.
            end = _End((), [], reason_for(error))
        self._ends.append(end)
        return end

    def all_forms(self) -> set[Forms]:
        """Those of every path that ends with results."""
        return {end.forms for end in self._ends if end.failure is None}

    def first_forms(self) -> Forms:
        """Those of the first call. It waits if that depends on the path."""
        tree = self._ends[0] if len({end.forms for end in self._ends}) == 1 else self._tree
        while isinstance(tree, _Branch):
            tree = tree.yes if tree.condition[(0,) * self._tracer.lead] else tree.no
        if tree.failure is not None:
            raise Untraceable(tree.failure)
        return tree.forms

    def results(self, forms: Forms) -> list[Array]:
        """New arrays with what each call gives. It waits if any could be in doubt."""
        values, doubt = self._join(self._tree, forms)
        if values is None or (doubt is not False and _core.any(doubt, None, False)):
            failures = (end.failure for end in self._ends if end.failure is not None)
            raise Untraceable(next(failures, "an element raises, overflows or turns complex"))
        return [_core.astype(self._tracer.spread(value), value.dtype) for value in values]

    def _join(self, tree: _End | _Branch, forms: Forms) -> tuple[list[Array] | None, Any]:
        """The results, unless every path fails, and which calls are in doubt."""
        if isinstance(tree, _End):
            return self._finish(tree, forms)
        (yes, doubt), (no, other) = self._join(tree.yes, forms), self._join(tree.no, forms)
        if doubt is not False or other is not False:
            doubt = _core.select(tree.condition, doubt, other)
        if yes is None or no is None:
            return yes or no, doubt
        conditions = (self._tracer.wrap(tree.condition).with_rank(len(core)) for _, core in forms)
        return list(map(_core.select, conditions, yes, no)), doubt

    def _finish(self, end: _End, forms: Forms) -> tuple[list[Array] | None, Any]:
        if end.failure is not None:
            return None, True
        self._tracer.doubts = end.doubts
        try:
            if [result.core for result in end.results] != [core for _, core in forms]:
                refuse("results that differ in shape or number")
            values = list(map(converted, end.results, (dtype for dtype, _ in forms)))
        except Untraceable as error:
            end.failure = str(error)
            return None, True
        return values, functools.reduce(operator.or_, end.doubts) if end.doubts else False
