"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.creation.conversion import *
from gpuarray._numpy.creation.filled import *
from gpuarray._numpy.creation.grids import *
from gpuarray._numpy.creation.matrices import *
from gpuarray._numpy.creation.ranges import *
