"""Calls a function of ours and SciPy's with the same arguments, and compares the results."""

import numpy as np

import gpuarray as xp

DTYPES = ["f8", "f4", "c16", "c8", "i8", "u1"]


def draw(rng, shape, dtype="f8"):
    if np.dtype(dtype).kind in "biu":
        return rng.integers(0, 2 if dtype == "?" else 9, shape).astype(dtype)
    values = rng.standard_normal(shape)
    is_complex = np.dtype(dtype).kind == "c"
    return np.asarray(values + 1j * rng.standard_normal(shape) if is_complex else values, dtype)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def laid_out(rng, host):
    """The same values on the device: dense, transposed, reversed, strided or not yet computed."""
    match rng.integers(5) if host.ndim else 0:
        case 1:
            return xp.asarray(host.T.copy()).T
        case 2:
            return xp.asarray(host[..., ::-1].copy())[..., ::-1]
        case 3:
            return xp.asarray(host.repeat(2, -1))[..., 1::2]
        case 4 if host.dtype != bool:
            return xp.asarray(host) * 1
    return xp.asarray(host)


def assert_near(got, want, slack=1, dtype=None):
    """Errors are measured against the largest element, in the precision of `dtype` or their own."""
    if isinstance(want, tuple):
        for ours, theirs in zip(got, want, strict=True):
            assert_near(ours, theirs, slack, dtype)
        return
    assert isinstance(got, xp.Array)
    got, want = got.get(), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    if want.dtype.kind in "biu":
        np.testing.assert_array_equal(got, want)
        return
    scale = np.abs(want[np.isfinite(want)]).max(initial=1e-3)
    bound = 100 * slack * np.finfo(dtype or want.dtype).eps * scale
    np.testing.assert_allclose(got, want, rtol=0, atol=bound)


def comparer(ours, theirs):
    def compare(rng, name, *arguments, slack=1, **options):
        print(name, [getattr(it, "shape", it) for it in arguments], options)
        moved = [laid_out(rng, it) if isinstance(it, np.ndarray) else it for it in arguments]
        want = getattr(theirs, name)(*arguments, **options)
        is_single = any(getattr(it, "dtype", None) in ("f2", "f4", "c8") for it in arguments)
        assert_near(getattr(ours, name)(*moved, **options), want, slack, "f4" * is_single)

    return compare


def cost(work):
    """The launches and the bytes downloaded to compute what `work` gives."""
    device = xp.default_device()
    before = device.stats()
    results = work()
    xp.eval(*(results if isinstance(results, tuple) else [results]))
    after = device.stats()
    return tuple(after[key] - before[key] for key in ("launches", "bytes_downloaded"))
