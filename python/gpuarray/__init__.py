"""NumPy on any GPU: eager arrays that run as fused kernels on CUDA, OpenCL or the CPU.

`import gpuarray as xp` gives the Array API standard and NumPy's everyday spellings. The
examples in these docstrings assume `import gpuarray`.

>>> x = gpuarray.arange(6.0).reshape(2, 3)
>>> x[:, 0] = 4
>>> gpuarray.sqrt(x * x).sum(axis=1).tolist()
[7.0, 13.0]
"""

from __future__ import annotations

import typing as _typing

from gpuarray import blas as blas
from gpuarray import collectives as collectives
from gpuarray import dht as dht
from gpuarray import emath as emath
from gpuarray import fft as fft
from gpuarray import kernel as kernel
from gpuarray import lib as lib
from gpuarray import linalg as linalg
from gpuarray import polynomial as polynomial
from gpuarray import random as random
from gpuarray import scipy as scipy
from gpuarray import testing as testing
from gpuarray import typing as typing
from gpuarray._array import protocols as _protocols  # noqa: F401
from gpuarray._array.attributes import flatiter as flatiter
from gpuarray._core import Array as Array
from gpuarray._core import ScalarArray as ScalarArray
from gpuarray._core import __version__ as __version__
from gpuarray._interop import inspection as _inspection
from gpuarray._interop import tables as _tables
from gpuarray._interop.dispatch import *
from gpuarray._interop.inspection import __array_namespace_info__ as __array_namespace_info__
from gpuarray._interop.sharing import *
from gpuarray._numpy.calculus.api import *
from gpuarray._numpy.constants import *
from gpuarray._numpy.creation.api import *
from gpuarray._numpy.dtypes import *
from gpuarray._numpy.elementwise.api import *
from gpuarray._numpy.functional.api import *
from gpuarray._numpy.indexing.api import *
from gpuarray._numpy.io.api import *
from gpuarray._numpy.manipulation.api import *
from gpuarray._numpy.polynomials.api import *
from gpuarray._numpy.products.api import *
from gpuarray._numpy.reductions.api import *
from gpuarray._numpy.sorting.api import *
from gpuarray._numpy.statistics.api import *
from gpuarray._runtime.benchmark import *
from gpuarray._runtime.devices import *
from gpuarray._runtime.explain import *
from gpuarray._runtime.profile import *
from gpuarray._support import bfloat16 as _bfloat16
from gpuarray._support import missing as _missing
from gpuarray._support import namespace as _namespace
from gpuarray._support import wheels as _wheels
from gpuarray._support.errors import CompileError as CompileError
from gpuarray._support.errors import DeviceError as DeviceError
from gpuarray._support.errors import DeviceWarning as DeviceWarning
from gpuarray._support.errors import UnsupportedError as UnsupportedError

_wheels.announce()

ndarray = Array
__array_api_version__ = _inspection.VERSIONS[-1]

if _typing.TYPE_CHECKING:
    from ml_dtypes import bfloat16 as bfloat16
else:
    # A star import must not hide the `eval` and `typing` of Python, or SciPy itself.
    _UNSTARRED = "eval", "scipy", "typing"
    __all__ = sorted(["bfloat16", *(n for n in globals() if n[0] != "_" and n not in _UNSTARRED)])

    def __getattr__(name: str) -> type:
        if name == "bfloat16":
            return _bfloat16.bfloat16_dtype().type
        return _missing.reporter(__name__)(name)

    _tables.install(globals())
    _namespace.publish(__name__, *_UNSTARRED)
