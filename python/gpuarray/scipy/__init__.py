"""Parts of SciPy, with its names and defaults, on the device. SciPy itself is not needed.

A submodule is imported when it is first used.
"""

from __future__ import annotations

import importlib
import pkgutil
from types import ModuleType
from typing import TYPE_CHECKING

from gpuarray._support.missing import reporter

from . import linalg as linalg

if TYPE_CHECKING:
    from . import fft as fft
    from . import ndimage as ndimage
    from . import signal as signal
    from . import sparse as sparse
    from . import special as special
else:
    __all__ = [found.name for found in pkgutil.iter_modules(__path__) if found.name[0] != "_"]

    def __getattr__(name: str) -> ModuleType:
        if name in __all__:
            return importlib.import_module(f"{__name__}.{name}")
        return reporter(__name__)(name)
