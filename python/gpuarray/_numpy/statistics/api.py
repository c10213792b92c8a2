"""The public names of this topic."""

from gpuarray._numpy.statistics.summaries import *
