"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.reductions.scans import *
from gpuarray._numpy.reductions.skipping_nan import *
from gpuarray._numpy.reductions.totals import *
