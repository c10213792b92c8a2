"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.functional.axes import *
from gpuarray._numpy.functional.elements import *
from gpuarray._numpy.functional.fallback import *
from gpuarray._numpy.functional.pieces import *
