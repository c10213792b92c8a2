"""The public names of this topic."""

from gpuarray._numpy.sorting.ordering import *
from gpuarray._numpy.sorting.sets import *
