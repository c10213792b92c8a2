"""The public names of this topic."""

from gpuarray._numpy.calculus.differences import *
from gpuarray._numpy.calculus.signals import *
