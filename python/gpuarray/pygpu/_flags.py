"""An array's flags, in the form that NumPy 1 gave them."""

from __future__ import annotations

from gpuarray import _core
from gpuarray._core import Array

_SHORT_NAMES = {
    "A": "ALIGNED",
    "B": "BEHAVED",
    "C": "C_CONTIGUOUS",
    "CA": "CARRAY",
    "F": "F_CONTIGUOUS",
    "FA": "FARRAY",
    "O": "OWNDATA",
    "U": "UPDATEIFCOPY",
    "W": "WRITEABLE",
}


class Flags:
    """The flags as attributes, and as items under their upper-case or short names."""

    def __init__(self, array: Array) -> None:
        is_c, is_fortran, is_writable = _core.flags(array)
        self.c_contiguous = self.contiguous = is_c
        self.f_contiguous = self.fortran = is_fortran
        self.writeable = self.behaved = is_writable
        self.aligned = self.owndata = True
        self.updateifcopy = False
        self.forc = is_c or is_fortran
        self.fnc = is_fortran and not is_c
        self.carray = is_c and is_writable
        self.farray = self.fnc and is_writable
        self.num = is_c | is_fortran << 1 | 0x100 | is_writable << 10

    def __getitem__(self, name: str) -> bool:
        flags = {key.upper(): value for key, value in vars(self).items() if key != "num"}
        return bool(flags[_SHORT_NAMES.get(name, name)])

    def __eq__(self, other: object) -> bool:
        return self.num == other.num if isinstance(other, Flags) else NotImplemented

    def __repr__(self) -> str:
        names = ["C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "UPDATEIFCOPY"]
        return "\n".join(f"  {name} : {self[name]}" for name in names)
