"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.statistics.histograms import *
from gpuarray._numpy.statistics.quantiles import *
from gpuarray._numpy.statistics.summaries import *
