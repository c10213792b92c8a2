"""The names of `numpy.typing`, for annotations. `NDArray[float32]` is any array to a checker."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from gpuarray._core import Array
from gpuarray._support.types import ArrayLike, DTypeLike

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]

if TYPE_CHECKING:
    from typing_extensions import TypeAliasType

    _Scalar = TypeVar("_Scalar")
    NDArray = TypeAliasType("NDArray", Array, type_params=(_Scalar,))
else:
    NDArray = Array
