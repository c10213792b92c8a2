from typing import Any

import numpy as np

from gpuarray._support.types import ArrayLike

class Row:
    names: list[str]
    doc: str
    nin: int
    nout: int
    identity: float | None
    signatures: list[list[str]]
    def __call__(self, *operands: ArrayLike) -> Any: ...
    def signature_for(self, *operands: ArrayLike) -> tuple[np.dtype[Any], ...]: ...
