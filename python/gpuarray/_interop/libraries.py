"""What Dask and einops must be told before they take our arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._interop.imports import when_imported
from gpuarray._interop.patches import PATCHES
from gpuarray._numpy.creation.conversion import asarray, asnumpy
from gpuarray._numpy.dtypes import kind_of
from gpuarray._numpy.products.einsum import einsum

# einops finds its backends among the subclasses of one class, which does not keep them alive.
_EINOPS_BACKENDS: list[type] = []


def _tell_dask_of_chunks(chunk_types: Any) -> None:
    chunk_types.register_chunk_type(Array)


def _tell_dask_of_functions(dispatch: Any) -> None:
    def percentile(*args: Any, **kwargs: Any) -> Any:
        # Its function for NumPy's chunks calls only what comes back to us.
        return dispatch.percentile_lookup.dispatch(np.ndarray)(*args, **kwargs)

    dispatch.percentile_lookup.register(Array, percentile)
    dispatch.to_numpy_dispatch.register(Array, asnumpy)


def _tell_einops(backends: Any) -> None:
    operations: dict[str, Any] = {
        "is_appropriate_type": lambda value: isinstance(value, Array),
        "is_float_type": lambda x: kind_of(x.dtype) == "f",
        "from_numpy": asarray,
        "to_numpy": asnumpy,
        "stack_on_zeroth_dimension": lambda arrays: _core.stack(arrays, 0),
        "add_axis": _core.expand_dims,
        "tile": _core.tile,
        "concat": _core.concat,
        "einsum": einsum,
    }
    members = {name: staticmethod(function) for name, function in operations.items()}
    bases = (backends.AbstractBackend,)
    _EINOPS_BACKENDS.append(type("Backend", bases, {"framework_name": "gpuarray", **members}))


def announce() -> None:
    """Registers our arrays with each library, once it has been imported."""
    when_imported(
        {
            "dask.array.chunk_types": _tell_dask_of_chunks,
            "dask.array.dispatch": _tell_dask_of_functions,
            "einops._backends": _tell_einops,
            **PATCHES,
        }
    )
