"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.indexing.index_tricks import *
from gpuarray._numpy.indexing.indices import *
from gpuarray._numpy.indexing.iterators import *
from gpuarray._numpy.indexing.masks import *
from gpuarray._numpy.indexing.selecting import *
