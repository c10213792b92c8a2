"""The public names of this topic."""

from gpuarray import emath as emath
from gpuarray._numpy.elementwise.arithmetic import *
from gpuarray._numpy.elementwise.bits import *
from gpuarray._numpy.elementwise.table import *
from gpuarray._numpy.elementwise.ufunc import *
