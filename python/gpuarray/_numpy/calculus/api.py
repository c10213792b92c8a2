"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.calculus.differences import *
from gpuarray._numpy.calculus.signals import *
from gpuarray._numpy.calculus.windows import *
