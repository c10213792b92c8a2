"""The public names of this topic."""

from gpuarray._numpy.io.files import *
