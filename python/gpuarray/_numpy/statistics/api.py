"""The public names of this topic."""

from gpuarray._numpy.statistics.histograms import *
from gpuarray._numpy.statistics.quantiles import *
from gpuarray._numpy.statistics.summaries import *
