"""NumPy on any GPU: eager arrays that run as fused kernels on CUDA, OpenCL or the CPU.

`import gpuarray as xp` gives the Array API standard and NumPy's everyday spellings. The
examples in these docstrings assume `import gpuarray`.

>>> x = gpuarray.arange(6.0).reshape(2, 3)
>>> x[:, 0] = 4
>>> gpuarray.sqrt(x * x).sum(axis=1).tolist()
[7.0, 13.0]
"""

import typing as _typing

from . import _bfloat16, _inspection, _missing, _namespace, _wheels
from . import _protocols as _protocols
from . import blas as blas
from . import collectives as collectives
from . import dht as dht
from . import fft as fft
from . import kernel as kernel
from . import linalg as linalg
from . import random as random
from . import scipy as scipy
from ._arithmetic import *
from ._benchmark import *
from ._constants import *
from ._conversion import *
from ._core import Array as Array
from ._core import ScalarArray as ScalarArray
from ._core import __version__ as __version__
from ._creation import *
from ._devices import *
from ._differences import *
from ._dtypes import *
from ._einsum import *
from ._elementwise import *
from ._errors import CompileError as CompileError
from ._errors import DeviceError as DeviceError
from ._errors import DeviceWarning as DeviceWarning
from ._errors import UnsupportedError as UnsupportedError
from ._explain import *
from ._files import *
from ._index_tricks import *
from ._indexing import *
from ._indices import *
from ._inspection import __array_namespace_info__ as __array_namespace_info__
from ._interop import *
from ._joining import *
from ._matrices import *
from ._nan_reductions import *
from ._products import *
from ._profile import *
from ._ranges import *
from ._reductions import *
from ._repeating import *
from ._scans import *
from ._sets import *
from ._shapes import *
from ._signals import *
from ._sorting import *
from ._splitting import *
from ._statistics import *
from ._ufunc import *

_wheels.announce()

ndarray = Array
__array_api_version__ = _inspection.VERSIONS[-1]

if _typing.TYPE_CHECKING:
    from ml_dtypes import bfloat16 as bfloat16
else:
    # A star import must not hide the `eval` of Python, or SciPy itself.
    _UNSTARRED = "eval", "scipy"
    __all__ = sorted(["bfloat16", *(n for n in globals() if n[0] != "_" and n not in _UNSTARRED)])

    def __getattr__(name: str) -> type:
        if name == "bfloat16":
            return _bfloat16.bfloat16_dtype().type
        return _missing.reporter(__name__)(name)

    _namespace.publish(__name__, *_UNSTARRED)
