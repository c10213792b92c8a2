"""Operations of your own. docs/kernels.md teaches each layer.

- `Elementwise` and `Reduction` take a safe subset of C. They run on every device, and fuse with
  the operations around them.
- A `Computation` has a typed signature, to which `Transformation`s connect.
- `RawKernel` and `RawElementwise` hand any C to a GPU's compiler, unchecked.

The language has functions of your own, local arrays, the library's elementwise functions and random
draws. Its reference is gpuarray-core/src/user/language/reference.md, which is also in the docs of
Rust's `gpuarray::kernel`.

Arguments are given in the order of the parameters, or by their names. Calling a kernel writes into
the outputs that it is given. Its `apply` takes only what is read, and returns a new array, or a
tuple of them if there is not just one output.

A kernel runs over the shape of its outputs, or else that to which its inputs broadcast. If all of
those are subscripted, or it has none, pass `shape=`. With no arrays it runs on `device=`, or else
the default one. A parameter that has either name gets the keyword, unless it is given by position.
"""

from __future__ import annotations

from ._computation import Computation, Elementwise, Transformation
from ._raw import Grid, KernelInfo, RawElementwise, RawKernel, byte_offset
from ._reduction import Accumulator, Reduction
from ._types import ArrayType, Parameter, Role, derive_out_dtype

__all__ = [
    "Accumulator",
    "ArrayType",
    "Computation",
    "Elementwise",
    "Grid",
    "KernelInfo",
    "Parameter",
    "RawElementwise",
    "RawKernel",
    "Reduction",
    "Role",
    "Transformation",
    "byte_offset",
    "derive_out_dtype",
]
