"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.elementwise.arithmetic import *
from gpuarray._numpy.elementwise.bits import *
from gpuarray._numpy.elementwise.table import *
from gpuarray._numpy.elementwise.ufunc import *
