"""The public names of this topic."""

from gpuarray._numpy.products.einsum import *
from gpuarray._numpy.products.generalised import *
from gpuarray._numpy.products.tensors import *

# Here it comes after the older one among the elementwise functions, and replaces it.
from gpuarray._numpy.polynomials.algebra import polyval as polyval  # isort: skip
