"""Linear algebra, like `numpy.linalg`. The last two axes hold the matrices, and the rest broadcast.

>>> a = gpuarray.asarray([[2.0, 1.0], [0.0, 4.0]])
>>> gpuarray.linalg.solve(a, [4.0, 8.0]).tolist()
[1.0, 2.0]
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError

from gpuarray._numpy.manipulation.shapes import matrix_transpose
from gpuarray._numpy.products.generalised import matmul, vecdot
from gpuarray._numpy.products.tensors import tensordot
from gpuarray._support.missing import reporter

from ._norms import cond, matrix_norm, norm, vector_norm
from ._products import cross, diagonal, matrix_power, multi_dot, outer, trace
from ._spectra import (
    EighResult,
    EigResult,
    SVDResult,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    lstsq,
    matrix_rank,
    pinv,
    svd,
    svdvals,
)
from ._systems import (
    QRResult,
    SlogdetResult,
    cholesky,
    det,
    inv,
    qr,
    slogdet,
    solve,
    tensorinv,
    tensorsolve,
)

__all__ = [
    "EigResult", "EighResult", "LinAlgError", "QRResult", "SVDResult", "SlogdetResult", "cholesky",
    "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh", "inv", "lstsq",
    "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "multi_dot", "norm",
    "outer", "pinv", "qr", "slogdet", "solve", "svd", "svdvals", "tensordot", "tensorinv",
    "tensorsolve", "trace", "vecdot", "vector_norm",
]  # fmt: skip

if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)
