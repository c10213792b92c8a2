"""The public names of this topic."""

from gpuarray import polynomial as polynomial
from gpuarray._numpy.calculus.differences import *
from gpuarray._numpy.calculus.signals import *
from gpuarray._numpy.calculus.windows import *
from gpuarray._numpy.functional.api import *
from gpuarray._numpy.polynomials.api import *
