"""Lets the tests run on a default device that has no float64."""

import pytest

import gpuarray


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Skips a test that names a dtype which the default device lacks."""
    try:
        return (yield)
    except gpuarray.UnsupportedError as error:
        must_run = item.path.name in ("test_without_f64.py", "test_single_precision.py")
        is_expected = " has no " in str(error) and not must_run
        if gpuarray.default_device().info["has_f64"] or not is_expected:
            raise
        pytest.skip(str(error))
