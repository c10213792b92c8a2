"""What the keywords of a ufunc's call do."""

from __future__ import annotations

from collections.abc import Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._array.construction import Derived, as_instance
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import can_cast, check_cast, result_type
from gpuarray._support.arguments import checked_mask, checked_out, deliver, order_letter, terms
from gpuarray._support.host import as_dtype
from gpuarray._support.types import AnyOrder, ArrayLike, Casting, DTypeLike

if TYPE_CHECKING:
    from gpuarray._stubs.rows import Row

Out: TypeAlias = Array | tuple[Array | None, ...] | EllipsisType | None
Signature: TypeAlias = str | tuple[DTypeLike, ...] | None


def outputs(name: str, out: Out, nout: int) -> list[Array | None]:
    """For each result, the array to write it to if there is one."""
    if out is None or out is ...:
        return [None] * nout
    if not isinstance(out, tuple) and nout > 1:
        raise TypeError(f"{name}: has {nout} results, so out must be a tuple")
    outs = out if isinstance(out, tuple) else (out,)
    if len(outs) != nout:
        raise ValueError(f"{name}: out must have {nout} entries, not {len(outs)}")
    return [None if each is None else checked_out(name, each) for each in outs]


def first_of_subclass(inputs: Sequence[Any]) -> Any:
    """The operand whose class a new result takes, or None."""
    return next((each for each in inputs if isinstance(each, Derived)), None)


def as_its_class(derived: Any, result: Array) -> Array:
    """`result`, which unless it is a scalar takes the class of what `first_of_subclass` gave."""
    is_kept = derived is not None and type(result) is Array
    return as_instance(type(derived), result, derived) if is_kept else result


def call(
    row: Row,
    name: str,
    inputs: Sequence[Any],
    /,
    out: Out = None,
    *,
    where: ArrayLike = True,
    dtype: DTypeLike = None,
    casting: Casting = "same_kind",
    order: AnyOrder = "K",
    subok: bool = True,
    signature: Signature = None,
) -> Any:
    """The result of a call, or a tuple of them."""
    derived = first_of_subclass(inputs) if subok else None
    outs, order = outputs(name, out, row.nout), order_letter(order, "K")
    given = [each for each in outs if each is not None]
    *inputs, placed = terms(*given, *inputs, where)[len(given) :]
    if given and not any(isinstance(term, Array) for term in inputs):
        inputs[0] = asanyarray(inputs[0], device=given[0].device)
    if dtype is not None or signature is not None or casting != "same_kind":
        inputs = _typed(row, name, inputs, _wanted(row, name, dtype, signature), casting)
    results = row(*inputs) if row.nout > 1 else (row(*inputs),)
    mask = None
    if where is not True:
        mask = checked_mask(name, results[0], placed if hasattr(where, "dtype") else where)
    if len({each.shape for each in given}) > 1:
        raise ValueError(f"{name}: the arrays in out differ in shape")

    # Every value is settled before the first write, which may change an operand or the mask.
    values = []
    for result, target in zip(results, outs, strict=True):
        if target is not None:
            check_cast(name, result.dtype, target.dtype, casting)
        if mask is not None:
            new = result if target is None else _core.astype(result, target.dtype)
            result = _core.select(mask, new, False if target is None else target)
        if given and result.shape != given[0].shape:
            result = _core.copy(_core.broadcast_to(result, given[0].shape), "C")
        if target is None and (result.ndim > 0 or out is ...):
            result = as_its_class(derived, asanyarray(result, order=order))
        values.append(result)
    results = tuple(deliver(name, *pair) for pair in zip(values, outs, strict=True))
    return results if row.nout > 1 else results[0]


def _wanted(row: Row, name: str, dtype: DTypeLike, signature: Signature) -> list[str | None]:
    """For each operand and result, the name of the dtype that the caller has fixed."""
    listed: Sequence[DTypeLike] = [None] * row.nin + [dtype] * row.nout
    if signature is not None and dtype is not None:
        raise TypeError(f"{name}: give either dtype or signature, not both")
    if isinstance(signature, str):
        operands, arrow, results = signature.partition("->")
        listed = [*operands, *results] if arrow and len(operands) == row.nin else [None]
    elif signature is not None:
        listed = signature
    if len(listed) != row.nin + row.nout:
        kind = TypeError if signature is None or len(signature) == 1 else ValueError
        counts = f"{row.nin} operands and {row.nout} results"
        raise kind(f"{name}: the signature {signature!r} must have {counts}")
    return [None if each is None else as_dtype(each).name for each in listed]


def _typed(
    row: Row, name: str, inputs: list[Any], wanted: list[str | None], casting: Casting
) -> list[Any]:
    """The operands of a plain call that has the `wanted` dtypes, if the rule allows their casts."""

    def suits(names: Sequence[str]) -> bool:
        return all(want in (None, each) for want, each in zip(wanted, names, strict=True))

    try:
        natural = row.signature_for(*inputs)
    except TypeError:
        if not any(wanted):
            raise
    else:
        if suits([dtype.name for dtype in natural]):
            for term, dtype in zip(inputs, natural, strict=False):
                # Anything has a truth value, under any rule.
                if isinstance(term, Array):
                    check_cast(name, dtype if dtype.kind == "b" else term.dtype, dtype, casting)
            return inputs

    def casts(names: Sequence[str]) -> list[tuple[np.dtype[Any], np.dtype[Any]]]:
        pairs = zip(inputs, map(as_dtype, names), strict=False)
        return [(x.dtype if isinstance(x, Array) else result_type(to, x), to) for x, to in pairs]

    # bfloat16 needs a package that may be missing, so it is tried only if it was named.
    tried = [s for s in row.signatures if suits(s) and ("bfloat16" in s) <= ("bfloat16" in wanted)]
    if not tried:
        shown = ", ".join(each or "any" for each in wanted)
        raise TypeError(f"{name}: has no signature with the dtypes ({shown})")
    rules: list[Casting] = ["safe", casting]
    allowed = (s for rule in rules for s in tried if all(can_cast(*it, rule) for it in casts(s)))
    chosen = next(allowed, tried[0])
    for source, target in casts(chosen):
        check_cast(name, source, target, casting)
    device = next((term.device for term in inputs if isinstance(term, Array)), None)
    return [asanyarray(x, to, device=device) for x, to in zip(inputs, chosen, strict=False)]
