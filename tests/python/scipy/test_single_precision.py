"""A call of each kind on float32, so that it also runs on a device without float64.

The sizes reach the templates. Most other tests here are too many for a driver that compiles slowly.
"""

import importlib

import numpy as np
import pytest
import scipy.signal

import gpuarray as xp

CALLS = """
ndimage.gaussian_filter(image, 2.0)
ndimage.gaussian_gradient_magnitude(image, 1.0, mode="mirror")
ndimage.uniform_filter(image, 7, mode="constant", cval=2)
ndimage.correlate(image, image[:4, :5], mode="wrap", origin=1)
ndimage.convolve(image, np.arange(9.0).reshape(3, 3))
ndimage.binary_dilation(image > 0.9, np.ones((3, 3)))
ndimage.affine_transform(image, np.eye(2) * 0.9, order=1)
ndimage.sobel(image) + ndimage.laplace(image)
ndimage.median_filter(image, 3)
ndimage.grey_opening(image, 5)
ndimage.binary_fill_holes(image > 0.4)
ndimage.label(image > 0.5, np.ones((3, 3)))[0]
ndimage.sum_labels(image, (4 * image).astype("int32"), [1, 3])
ndimage.distance_transform_edt(image > 0.05)
ndimage.zoom(image, 1.5, order=1)
ndimage.shift(image, [0.25, -1.5], mode="reflect")
ndimage.rotate(image, 30, reshape=False, mode="nearest")
signal.convolve2d(image, image[:3, :6], "same", "symm")
signal.fftconvolve(image, image[:9, :9], "same")
signal.lfilter(b, a, v, zi=np.ones(3))[0]
signal.filtfilt(b, a, v[:99], method="gust")
signal.upfirdn(np.hanning(9), v, 2, 3)
signal.sosfiltfilt(sos, v)
signal.resample_poly(v, 3, 4)
signal.decimate(v, 3, ftype="fir")
signal.resample(v, 1000, window="hann") + signal.hilbert(v[:1000]).imag
signal.detrend(v)
signal.welch(v, nperseg=128)[1]
signal.istft(signal.stft(v, nperseg=64)[2])[1]
special.gammaln(v + 1) + special.digamma(v + 1) + special.betaln(v + 1, 2)
special.ndtri(special.expit(v)) + special.erfcx(v) + special.log_ndtr(v)
special.j0(9 * v) + special.y1(v + 1) + special.k0(v + 1) + special.i1e(v)
special.gammainc(v + 1, v) + special.betainc(v + 1, 2, v)
special.logsumexp(image, axis=1)
fft.idctn(fft.dstn(image))
sparse.csr_array(thin) @ image.T
sparse.csr_array(thin).T @ v[:40]
(sparse.csr_array(thin) @ sparse.csc_array(thin.T)).toarray()
sparse.csr_array(thin).max(axis=1).sum()
""".strip().splitlines()


def names(package, upload):
    rng = np.random.default_rng(0)
    image, v = rng.random((40, 48), "f4"), rng.random(3000, "f4")
    b, a = scipy.signal.butter(3, 0.3)
    found = dict(np=np, b=b, a=a, sos=scipy.signal.butter(4, 0.3, output="sos"))
    found |= dict(image=upload(image), v=upload(v), thin=upload(image * (image > 0.7)))
    modules = "ndimage", "signal", "special", "sparse", "fft"
    return found | {name: importlib.import_module(f"{package}.{name}") for name in modules}


@pytest.mark.parametrize("call", CALLS)
def test_it_agrees_with_scipy(call):
    want = np.asarray(eval(call, names("scipy", np.asarray)))
    got = eval(call, names("gpuarray.scipy", xp.asarray)).get()
    assert (got.shape, got.dtype.kind) == (want.shape, want.dtype.kind)
    np.testing.assert_allclose(got * 1, want * 1, rtol=0, atol=3e-5 * np.abs(want * 1).max())
