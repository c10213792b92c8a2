"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.polynomials.algebra import *
from gpuarray._numpy.polynomials.fitting import *
