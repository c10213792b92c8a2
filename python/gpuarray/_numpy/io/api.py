"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.io.configuration import *
from gpuarray._numpy.io.files import *
from gpuarray._numpy.io.formatting import *
from gpuarray._numpy.io.text import *
