"""Differences, derivatives and integrals along axes."""

from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import result_type
from gpuarray._support.arguments import along, axes_of, axis_of, operand, operands, terms
from gpuarray._support.errors import check_choice
from gpuarray._support.types import AnyOrder, ArrayLike, Axes

__all__ = ["diff", "gradient", "trapezoid"]


def diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """The differences of neighbours along an axis, taken `n` times, once the ends are added."""
    if n < 0:
        raise ValueError(f"diff: the order cannot be negative, but got {n}")
    if n > 0 and (prepend is not None or append is not None):
        parts = operands(*(part for part in (prepend, a, append) if part is not None))
        edge = list(parts[prepend is not None].shape)
        edge[axis_of(axis, len(edge))] = 1
        a = _core.concat([p if p.ndim > 0 else _core.broadcast_to(p, edge) for p in parts], axis)
    return _core.diff(a, n, axis)


def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: float = 1.0, axis: int = -1) -> Array:
    """The integral along an axis by the trapezoidal rule, at the points `x` or `dx` apart."""
    widths: Any = dx
    if x is None:
        y = operand(y)
    else:
        y, x = operands(y, x)
        if x.ndim == 1:
            x = x[(..., *[None] * (y.ndim - 1 - axis_of(axis, y.ndim)))]
        widths = diff(x, axis=axis_of(axis, y.ndim) - y.ndim)
    sides = y[along(axis, y.ndim, slice(1, None))] + y[along(axis, y.ndim, slice(-1))]
    return _core.sum(widths * sides / 2.0, axis, False, None)


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """The derivative along each axis, by central differences and one-sided ones at the ends.

    Each axis may be given a spacing or a vector of coordinates. Several axes give a tuple.
    `edge_order`, 1 or 2, is the order of accuracy at the ends.
    """
    check_choice("gradient", "edge_order", edge_order, (1, 2))
    f, *spacings = terms(operand(f), *varargs or [1.0])
    axes = axes_of(axis, f.ndim)
    if len(spacings) == 1 and getattr(spacings[0], "ndim", 0) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: got {len(spacings)} spacings for {len(axes)} axes")
    f = asanyarray(f, result_type(f, 1.0))
    derivatives = tuple(
        _derivative(f, *pair, edge_order) for pair in zip(axes, spacings, strict=True)
    )
    return derivatives[0] if len(axes) == 1 else derivatives


def _derivative(f: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    if f.shape[axis] <= edge_order:
        raise ValueError(f"gradient: axis {axis} of {f.shape} needs {edge_order + 1} elements")
    if getattr(spacing, "ndim", 0) == 0:
        parts = _evenly(f, axis, spacing, edge_order)
    else:
        if spacing.shape != (f.shape[axis],):
            raise ValueError(f"gradient: {spacing.shape} coordinates for axis {axis} of {f.shape}")
        widths = diff(spacing * 1.0)
        # An even spacing leaves the middle sample out. Choosing on the device spares a wait.
        is_even = _core.all(widths == widths[0], None, False)
        even, uneven = (
            _evenly(f, axis, widths[0], edge_order),
            _unevenly(f, axis, widths, edge_order),
        )
        parts = [_core.select(is_even, *pair) for pair in zip(even, uneven, strict=True)]
    order: AnyOrder = "F" if _core.full_like(f, 0).flags.fnc else None
    return asanyarray(_core.concat(parts, axis), f.dtype, order)


# The three samples behind the derivative at the start, in the middle and at the end.
_STENCILS = (
    (slice(0, 1), slice(1, 2), slice(2, 3)),
    (slice(None, -2), slice(1, -1), slice(2, None)),
    (slice(-3, -2), slice(-2, -1), slice(-1, None)),
)


def _weighted(f: Array, axis: int, stencil: int, *weights: Any) -> Array:
    pairs = zip(weights, _STENCILS[stencil], strict=True)
    a, b, c = (weight * f[along(axis, f.ndim, span)] for weight, span in pairs)
    total: Array = a + b + c
    return total


def _one_sided(f: Array, axis: int, first: Any, last: Any) -> tuple[Array, Array]:
    head, tail = (f[along(axis, f.ndim, span)] for span in (slice(2), slice(-2, None)))
    return diff(head, axis=axis) / first, diff(tail, axis=axis) / last


def _evenly(f: Array, axis: int, width: Any, edge_order: int) -> list[Array]:
    """The derivative at the start, in the middle and at the end."""
    before, _, after = (f[along(axis, f.ndim, span)] for span in _STENCILS[1])
    if edge_order == 1:
        head, tail = _one_sided(f, axis, width, width)
    else:
        head = _weighted(f, axis, 0, -1.5 / width, 2.0 / width, -0.5 / width)
        tail = _weighted(f, axis, 2, 0.5 / width, -2.0 / width, 1.5 / width)
    return [head, (after - before) / (2.0 * width), tail]


def _unevenly(f: Array, axis: int, widths: Array, edge_order: int) -> list[Array]:
    """As `_evenly`, from the parabola through samples that are `p` and then `q` apart."""
    widths = widths[(..., *[None] * (f.ndim - 1 - axis))]
    p, q = widths[:-1], widths[1:]
    middle = _weighted(f, axis, 1, -q / (p * (p + q)), (q - p) / (p * q), p / (q * (p + q)))
    if edge_order == 1:
        head, tail = _one_sided(f, axis, widths[:1], widths[-1:])
        return [head, middle, tail]
    p, q = widths[:1], widths[1:2]
    head = _weighted(
        f, axis, 0, -(2 * p + q) / (p * (p + q)), (p + q) / (p * q), -p / (q * (p + q))
    )
    p, q = widths[-2:-1], widths[-1:]
    tail = _weighted(f, axis, 2, q / (p * (p + q)), -(p + q) / (p * q), (2 * q + p) / (q * (p + q)))
    return [head, middle, tail]
