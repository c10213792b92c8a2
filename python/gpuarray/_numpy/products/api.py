"""The public names of this topic."""

from gpuarray._numpy.products.einsum import *
from gpuarray._numpy.products.generalised import *
from gpuarray._numpy.products.tensors import *
