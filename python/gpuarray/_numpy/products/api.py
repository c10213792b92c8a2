"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.products.einsum import *
from gpuarray._numpy.products.generalised import *
from gpuarray._numpy.products.tensors import *
