"""pygpu 0.7's API, so that its programs keep running. docs/pygpu.md lists the differences.

Either `import gpuarray.pygpu as pygpu`, or call `install()` before anything imports `pygpu`.
"""

from __future__ import annotations

import sys

from gpuarray._support.namespace import publish

from . import basic, blas, collectives, dtypes, elemwise, gpuarray, operations, reduction, tools
from ._array import ndgpuarray
from .gpuarray import (
    array,
    asarray,
    ascontiguousarray,
    asfortranarray,
    empty,
    get_default_context,
    init,
    register_dtype,
    set_default_context,
    zeros,
)
from .operations import (
    array_split,
    atleast_1d,
    atleast_2d,
    atleast_3d,
    concatenate,
    dsplit,
    dstack,
    hsplit,
    hstack,
    split,
    vsplit,
    vstack,
)

__all__ = [
    "array",
    "array_split",
    "asarray",
    "ascontiguousarray",
    "asfortranarray",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "basic",
    "blas",
    "collectives",
    "concatenate",
    "dsplit",
    "dstack",
    "dtypes",
    "elemwise",
    "empty",
    "get_default_context",
    "gpuarray",
    "hsplit",
    "hstack",
    "init",
    "install",
    "ndgpuarray",
    "operations",
    "reduction",
    "register_dtype",
    "set_default_context",
    "split",
    "tools",
    "vsplit",
    "vstack",
    "zeros",
]

# The version of pygpu whose API this is.
__version__ = "0.7.6"


def install() -> None:
    """Registers this package as `pygpu`, so that `from pygpu.gpuarray import ...` finds it."""
    package = sys.modules[__name__]
    if sys.modules.get("pygpu", package) is not package:
        raise RuntimeError("another pygpu has been imported; call install() before that")
    for name, module in list(sys.modules.items()):
        if f"{name}.".startswith(f"{__name__}."):
            sys.modules["pygpu" + name.removeprefix(__name__)] = module


publish(__name__)
