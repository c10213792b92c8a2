"""Makes the functions of the module for a basis, which differ only by their prefix."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._bases import Basis
from ._host import on_host

_ON_DEVICE = [
    "fit", "grid2d", "grid3d", "val", "val2d", "val3d", "valnd", "vander", "vander2d", "vander3d",
    "weight",
]  # fmt: skip
_ON_HOST = {
    "{}2poly": "A {title} series as a power series",
    "{}add": "The sum of two {title} series",
    "{}companion": "The matrix whose eigenvalues are the roots of a {title} series",
    "{}der": "The derivative of order `m` of {title} series along `axis`, times `scl` at each step",
    "{}div": "The quotient and the remainder of two {title} series",
    "{}fromroots": "The {title} series with these roots",
    "{}gauss": "The `deg` nodes and weights of Gauss's rule for the {title} weight",
    "{}int": "The integral of order `m` of {title} series along `axis`, which is `k` at `lbnd`",
    "{}line": "The {title} series for `off + scl * x`",
    "{}mul": "The product of two {title} series",
    "{}mulx": "A {title} series times x",
    "{}pow": "A {title} series to a whole power, of at most `maxpower`",
    "{}pts1": "The {title} points of the first kind, which leave out the ends",
    "{}pts2": "The {title} points of the second kind, which include the ends",
    "{}roots": "The zeros of a {title} series",
    "{}sub": "The difference of two {title} series",
    "{}trim": "A series without its last coefficients that are no greater than `tol`",
    "poly2{}": "A power series as a {title} series",
}
_CONSTANTS = ["domain", "one", "x", "zero"]


def _function(
    basis: Basis, name: str, call: Callable[..., Any], signed_as: Callable[..., Any], doc: str
) -> Callable[..., Any]:
    def function(*arguments: Any, **options: Any) -> Any:
        return call(*arguments, **options)

    function.__name__ = function.__qualname__ = name
    function.__module__ = f"gpuarray.polynomial.{basis.module}"
    function.__doc__ = doc.format(title=basis.title)
    function.__wrapped__ = signed_as  # type: ignore[attr-defined]
    return function


def constants(basis: Basis) -> dict[str, Any]:
    """The default domain, and the series for 0, 1 and x. They are NumPy's own, on the host."""
    return {basis.prefix + suffix: basis.numpys(suffix) for suffix in _CONSTANTS}


def functions(basis: Basis) -> dict[str, Any]:
    """Those that NumPy has for the basis, by name."""
    theirs = vars(getattr(np.polynomial, basis.module))
    found = {}
    for suffix in _ON_DEVICE:
        # Older versions of NumPy lack `valnd`.
        if (name := basis.prefix + suffix) in theirs or suffix == "valnd":
            method = getattr(basis, suffix)
            found[name] = _function(basis, name, method, method, method.__doc__ or "")
    for pattern, summary in _ON_HOST.items():
        if (name := pattern.format(basis.prefix)) in theirs:
            call, doc = functools.partial(on_host, theirs[name]), f"{summary}. It runs on the host."
            found[name] = _function(basis, name, call, theirs[name], doc)
    return found
