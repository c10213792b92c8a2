"""NumPy's constants, and its helpers that never touch an array's elements.

A device raises no floating-point warnings or errors, so `errstate` governs only work on the host.
"""

from numpy import (
    e,
    errstate,
    euler_gamma,
    exceptions,
    get_printoptions,
    inf,
    nan,
    ndindex,
    newaxis,
    pi,
    printoptions,
    s_,
    set_printoptions,
)

__all__ = [
    "e", "errstate", "euler_gamma", "exceptions", "get_printoptions", "inf", "nan", "ndindex",
    "newaxis", "pi", "printoptions", "s_", "set_printoptions",
]  # fmt: skip
