"""The public names of this topic."""

from gpuarray._numpy.elementwise.arithmetic import *
from gpuarray._numpy.elementwise.table import *
from gpuarray._numpy.elementwise.ufunc import *
