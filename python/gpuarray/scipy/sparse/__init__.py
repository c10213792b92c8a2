"""Sparse arrays and matrices in CSR, CSC and COO formats, like `scipy.sparse`.

Each class takes SciPy's objects, and its `get` gives one back.

>>> from gpuarray.scipy import sparse
>>> a = sparse.coo_array(([1.0, 5.0, 2.0], ([0, 1, 0], [2, 0, 2]))).tocsr()
>>> (a @ gpuarray.asarray([1.0, 10.0, 100.0])).tolist()
[300.0, 5.0]
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpuarray._support.missing import reporter
from gpuarray._support.namespace import publish

from . import linalg
from ._base import issparse
from ._build import diags, diags_array, eye, eye_array, hstack, identity, kron, kronsum, vstack
from ._classes import (
    coo_array,
    coo_matrix,
    csc_array,
    csc_matrix,
    csr_array,
    csr_matrix,
    isspmatrix,
    isspmatrix_coo,
    isspmatrix_csc,
    isspmatrix_csr,
    sparray,
    spmatrix,
)
from ._files import load_npz, save_npz

__all__ = [
    "coo_array", "coo_matrix", "csc_array", "csc_matrix", "csr_array", "csr_matrix", "diags",
    "diags_array", "eye", "eye_array", "hstack", "identity", "issparse", "isspmatrix",
    "isspmatrix_coo", "isspmatrix_csc", "isspmatrix_csr", "kron", "kronsum", "linalg", "load_npz",
    "save_npz", "sparray", "spmatrix", "vstack",
]  # fmt: skip

if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)

publish(__name__)
