"""NumPy's constants, and its helpers that never touch an array's elements.

A device raises no floating-point warnings or errors, so `errstate` and `seterr` govern only work on
the host.
"""

from __future__ import annotations

import sys

import numpy as np
from numpy import (
    False_,
    True_,
    dtypes,
    e,
    errstate,
    euler_gamma,
    exceptions,
    get_printoptions,
    getbufsize,
    geterr,
    geterrcall,
    inf,
    info,
    little_endian,
    nan,
    ndindex,
    newaxis,
    pi,
    printoptions,
    s_,
    sctypeDict,
    set_printoptions,
    setbufsize,
    seterr,
    seterrcall,
    typecodes,
)

from gpuarray._core import ScalarArray

__all__ = [
    "False_", "ScalarType", "True_", "dtypes", "e", "errstate", "euler_gamma", "exceptions",
    "get_printoptions", "getbufsize", "geterr", "geterrcall", "inf", "info", "little_endian", "nan",
    "ndindex", "newaxis", "pi", "printoptions", "s_", "sctypeDict", "set_printoptions",
    "setbufsize", "seterr", "seterrcall", "typecodes",
]  # fmt: skip

ScalarType: tuple[type, ...] = (*np.ScalarType, ScalarArray)

# For `from gpuarray.exceptions import AxisError`.
sys.modules.update({"gpuarray.dtypes": dtypes, "gpuarray.exceptions": exceptions})
