"""Names for the types of arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias

import numpy.typing as npt

from gpuarray._core import Array, Device


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class SupportsCudaArrayInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


Foreign: TypeAlias = SupportsDLPack | SupportsCudaArrayInterface
ArrayLike: TypeAlias = Array | npt.ArrayLike | Sequence[Any]
DTypeLike: TypeAlias = npt.DTypeLike | None
DeviceLike: TypeAlias = Device | str | None
Ints: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = Ints | None
Order: TypeAlias = Literal["C", "F"]
AnyOrder: TypeAlias = Literal["C", "F", "A", "K"] | None
IndexMode: TypeAlias = Literal["raise", "wrap", "clip"]
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
