"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.sorting.ordering import *
from gpuarray._numpy.sorting.sets import *
