"""The assertions of `numpy.testing`, for arrays on any device and in lists and dicts.

Each copies its arguments to the host, and so waits.

>>> gpuarray.testing.assert_allclose(gpuarray.sqrt(gpuarray.asarray([4.0, 9.0])), [2, 3])
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuarray._support.host import on_host

__all__ = [
    "assert_", "assert_allclose", "assert_almost_equal", "assert_approx_equal",
    "assert_array_almost_equal", "assert_array_almost_equal_nulp", "assert_array_equal",
    "assert_array_less", "assert_array_max_ulp", "assert_equal", "assert_no_warnings",
    "assert_raises", "assert_raises_regex", "assert_string_equal", "assert_warns",
]  # fmt: skip


def _assertion(name: str, summary: str) -> Callable[..., Any]:
    """NumPy's, which is looked up at the call since its module is slow to import."""

    def check(*args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return getattr(np.testing, name)(*on_host(args), **on_host(options))

    check.__name__ = check.__qualname__ = name
    check.__doc__ = f"{summary}\n\nThe arguments are those of `numpy.testing.{name}`."
    return check


assert_allclose = _assertion(
    "assert_allclose",
    "Fails unless `actual` is within `atol + rtol * abs(desired)` of `desired`. It also takes "
    "`equal_nan`, and `strict` to compare shapes and dtypes.",
)
assert_almost_equal = _assertion(
    "assert_almost_equal", "Fails unless `actual` and `desired` agree to `decimal` places."
)
assert_approx_equal = _assertion(
    "assert_approx_equal", "Fails unless two numbers agree in `significant` digits."
)
assert_array_almost_equal = _assertion(
    "assert_array_almost_equal", "Fails unless two arrays agree to `decimal` places."
)
assert_array_almost_equal_nulp = _assertion(
    "assert_array_almost_equal_nulp",
    "Fails unless two arrays agree within `nulp` of their spacing.",
)
assert_array_equal = _assertion(
    "assert_array_equal",
    "Fails unless two arrays are equal, as NaN is to NaN. `strict` compares shapes and dtypes.",
)
assert_array_less = _assertion(
    "assert_array_less", "Fails unless each element of `x` is less than that of `y`."
)
assert_array_max_ulp = _assertion(
    "assert_array_max_ulp", "Fails if more than `maxulp` floats lie between any two elements."
)
assert_equal = _assertion(
    "assert_equal", "Fails unless two objects are equal, with the arrays in them compared whole."
)

if TYPE_CHECKING:
    from numpy.testing import (
        assert_,
        assert_no_warnings,
        assert_raises,
        assert_raises_regex,
        assert_string_equal,
        assert_warns,
    )
else:

    def __getattr__(name: str) -> Any:
        # The others compare no arrays.
        if name.startswith("_") or not hasattr(np.testing, name):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(np.testing, name)
