"""ndimage's resampling, against SciPy."""

import numpy as np
import pytest

import gpuarray as xp
from gpuarray.scipy import ndimage

theirs = pytest.importorskip("scipy.ndimage")
pytestmark = pytest.mark.filterwarnings("ignore:It is recommended")

MODES = ["constant", "grid-constant", "nearest", "reflect", "mirror", "wrap", "grid-wrap"]
ORDERS = range(6)
HAS_F64 = xp.default_device().info["has_f64"]


def agree(name, image, *arguments, **options):
    want = getattr(theirs, name)(image, *arguments, **options)
    got = getattr(ndimage, name)(xp.asarray(image, image.dtype), *arguments, **options)
    tolerance = 1e-5 if want.dtype.char in "fF" else 1e-11
    message = f"{name} of {image.shape} with {arguments} and {options}"
    np.testing.assert_allclose(got.get(), want, tolerance, tolerance, err_msg=message, strict=True)


def random_image(rng, ndim, order, mode):
    # SciPy starts its recursion inexactly on a short axis that reflects.
    least = 16 if mode == "reflect" and order > 1 else 1
    return rng.normal(size=rng.integers(least, least + 8, ndim))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("order", ORDERS)
def test_points_on_between_and_far_beyond_the_elements(order, mode):
    rng = np.random.default_rng(order)
    halves = np.arange(-60, 60)[None] / 2
    options = dict(order=order, mode=mode, cval=1.5)
    for extent in 1, 2, 5, 6:
        agree("map_coordinates", rng.normal(size=extent), halves, prefilter=False, **options)
    ndim = 1 + (order + MODES.index(mode) + 1) % (3 if order < 4 else 2)
    image = random_image(rng, ndim, order, mode)
    points = rng.uniform(-0.2, 1.1, (2, 20, ndim)) * image.shape
    points[0, :5] *= 9
    agree("map_coordinates", image, np.moveaxis(points, -1, 0), **options)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("order", ORDERS)
def test_transforms(order, mode):
    rng = np.random.default_rng([order, MODES.index(mode)])
    ndim, prefilter = [(1, True), (2, True), (3, False)][(order + MODES.index(mode)) % 3]
    image = random_image(rng, ndim, order * prefilter, mode).T
    options = dict(order=order, mode=mode, cval=-2.0, prefilter=prefilter)
    agree("shift", image, rng.choice([0, 1, -0.5, 0.3, -11.7], ndim), **options)
    for grid_mode in False, True:
        factors = rng.choice([0.4, 1, 1.5, 2.3], ndim)
        agree("zoom", image, factors, grid_mode=grid_mode, **options)
    shape, offset = tuple(rng.integers(1, 7, ndim)), rng.normal(size=ndim)
    for matrix in rng.normal(size=ndim), rng.normal(size=(ndim, ndim)):
        agree("affine_transform", image, matrix, offset, shape, **options)
    if ndim > 1:
        axes = rng.permutation(ndim)[:2] - ndim
        agree("rotate", image, rng.uniform(-400, 400), axes, order % 2 == 0, **options)


@pytest.mark.parametrize("mode", MODES)
def test_spline_filters(mode):
    order = 2 + MODES.index(mode) % 4
    rng = np.random.default_rng(order)
    image = random_image(rng, 2, order, "reflect" if mode == "nearest" else mode)
    agree("spline_filter", image, order, mode=mode)
    agree("spline_filter1d", rng.normal(size=(150, 2)), order, 0, mode=mode)


@pytest.mark.parametrize("mode", MODES)
def test_a_spline_passes_through_the_elements_of_a_short_axis(mode):
    for order in 2, 5:
        got = ndimage.map_coordinates([3.0, -1.0], [[0, 1]], order=order, mode=mode)
        np.testing.assert_allclose(got.get(), [3, -1], atol=1e-8 if HAS_F64 else 1e-4)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "u4", "i8", "f4", "c8", "c16"])
def test_dtypes(dtype):
    rng = np.random.default_rng(0)
    image = rng.integers(-128, 128, (9, 8)).astype(dtype)
    if image.dtype.kind == "c":
        image = (image + 1j * image[::-1]) / 64
    elif image.dtype.kind == "f":
        image /= 64
    for order in (0, 1) if dtype == "?" else (0, 1, 3):
        agree("rotate", image, 20, order=order, cval=1 + 2j if dtype[0] == "c" else 1.5)
    # SciPy drops grid_mode for complex images.
    agree("zoom", image, 2, order=1, mode="nearest", grid_mode=dtype[0] != "c")
    agree("shift", image, 0.5, order=1)


def test_integers_round_halves_away_from_zero_and_saturate():
    values = np.array([-1e30, -300, -2.5, -0.5, 0.49, 0.5, 2.5, 300, 1e30])
    agree("shift", values, 0, output="i1", order=0)
    agree("shift", values, 0, output="u1", order=0)
    for dtype in "i4", "u4", "i8", "u8":
        got = ndimage.shift(values, 0, output=dtype, order=0).tolist()
        assert (got[0], got[-1]) == (np.iinfo(dtype).min, np.iinfo(dtype).max)
    large = xp.asarray([2**62 + 1, 3])
    assert ndimage.shift(large, 1, order=0, cval=-1).tolist() == [-1, 2**62 + 1]


def test_right_angles_are_exact():
    image = np.arange(12.0).reshape(3, 4)
    for turns in range(-5, 6):
        got = ndimage.rotate(image, 90 * turns, order=1)
        np.testing.assert_array_equal(got.get(), np.rot90(image, turns))


def test_many_axes_and_changes_of_rank():
    rng = np.random.default_rng(0)
    image = rng.normal(size=(3, 2, 4, 3, 2))
    for order, mode in (3, "grid-constant"), (4, "mirror"):
        points = rng.uniform(-1, 3, (5, 3))
        agree("map_coordinates", image, points, None, order, mode, 0.5, mode == "mirror")
    agree("affine_transform", image[0, 0, 0], [[0.5], [0.25]], 0.1, (4,))
    agree(
        "affine_transform",
        image[0, 0],
        [[1, 0, 0, 0], [0, 0.5, 1, 0.2], [0, 0, 1, 0], [0, 0, 0, 1]],
    )
    agree("affine_transform", image[0, 0], [[0.5, 0, 0, 1], [0, 0, 1, 0], [0, 1, 0, 0]], 9)


@pytest.mark.parametrize("mode", MODES)
def test_coordinates_that_are_not_finite(mode):
    got = ndimage.map_coordinates([1.0, 2, 4], [[np.nan, -np.inf, np.inf]], None, 1, mode, 7)
    assert got.tolist() == ([7, 1, 4] if mode == "nearest" else [7, 7, 7])


def test_empty_arrays():
    assert ndimage.zoom(xp.ones((0, 3)), 2).shape == (0, 6)
    assert ndimage.zoom(xp.ones((2, 3)), 0.1).shape == (0, 0)
    assert ndimage.map_coordinates(xp.ones(3), xp.ones((1, 0))).shape == (0,)
    assert ndimage.map_coordinates(xp.ones(0), [[0.0]], cval=2).tolist() == [2]
    assert ndimage.spline_filter(xp.ones((0, 3))).shape == (0, 3)


def test_an_output_may_be_the_input():
    image = xp.asarray([1.0, 2, 4])
    assert ndimage.shift(image, 1, output=image, order=1) is image
    assert image.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (RuntimeError, lambda m, x: m.shift(x, 1, order=6)),
        (RuntimeError, lambda m, x: m.shift(x, 1, mode="edge")),
        (RuntimeError, lambda m, x: m.zoom(x, [1, 2, 3])),
        (RuntimeError, lambda m, x: m.spline_filter(x, 1)),
        (RuntimeError, lambda m, x: m.map_coordinates(x, [[0.0]])),
        (RuntimeError, lambda m, x: m.affine_transform(x, np.ones((3, 2)))),
        (RuntimeError, lambda m, x: m.rotate(x, 90, output=x)),
        (TypeError, lambda m, x: m.map_coordinates(x, [[0j], [0j]])),
        (TypeError, lambda m, x: m.shift(x, 1, cval=1j)),
        (ValueError, lambda m, x: m.affine_transform(x, np.ones((3, 3)))),
        (ValueError, lambda m, x: m.zoom(x, -1)),
        (ValueError, lambda m, x: m.rotate(x, 1, axes=(0, 2))),
        (ValueError, lambda m, x: m.rotate(x[0], 1)),
    ],
)
def test_errors_are_scipys(error, call):
    for module, image in (theirs, np.ones((2, 3))), (ndimage, xp.ones((2, 3))):
        with pytest.raises(error):
            call(module, image)


def test_a_linear_rotation_fuses_and_a_new_angle_compiles_nothing():
    image = xp.asarray(np.ones((40, 50), "f4"))
    xp.eval(ndimage.rotate(image, 10, order=1) * 2)
    before = image.device.stats()
    xp.eval(ndimage.rotate(image, 25, order=1) * 2)
    after = image.device.stats()
    # The CPU stores the terms of the rows and columns first.
    launches = 2 if image.device.info["backend"] == "cpu" else 1
    counts = [after[k] - before[k] for k in ("launches", "compiles", "bytes_downloaded")]
    assert counts == [launches, 0, 0]
