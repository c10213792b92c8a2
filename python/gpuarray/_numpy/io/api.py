"""The public names of this topic."""

from gpuarray import testing as testing
from gpuarray import typing as typing
from gpuarray._array.attributes import flatiter as flatiter
from gpuarray._interop.dispatch import *
from gpuarray._numpy.io.configuration import *
from gpuarray._numpy.io.files import *
from gpuarray._numpy.io.formatting import *
from gpuarray._numpy.io.text import *
