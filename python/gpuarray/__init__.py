"""NumPy on any GPU: eager arrays that run as fused kernels on CUDA, OpenCL or the CPU."""

from ._core import Array, Device, __version__, device, set_default_device
from ._errors import CompileError, DeviceError, UnsupportedError

__all__ = [
    "Array",
    "CompileError",
    "Device",
    "DeviceError",
    "UnsupportedError",
    "__version__",
    "device",
    "set_default_device",
]
