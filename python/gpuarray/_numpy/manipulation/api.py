"""The public names of this topic."""

from __future__ import annotations

from gpuarray._numpy.manipulation.joining import *
from gpuarray._numpy.manipulation.memory import *
from gpuarray._numpy.manipulation.padding import *
from gpuarray._numpy.manipulation.repeating import *
from gpuarray._numpy.manipulation.resizing import *
from gpuarray._numpy.manipulation.shapes import *
from gpuarray._numpy.manipulation.splitting import *
