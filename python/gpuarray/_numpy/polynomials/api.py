"""The public names of this topic."""

from gpuarray._numpy.polynomials.algebra import *
from gpuarray._numpy.polynomials.fitting import *
