"""ndimage's labels, measurements and distances, against SciPy."""

import numpy as np
import pytest

import gpuarray as xp
from gpuarray.scipy import ndimage

theirs = pytest.importorskip("scipy.ndimage")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SHAPES = [(1,), (40,), (1, 9), (9, 1), (2, 2), (23, 31), (5, 1, 6), (7, 6, 9), (3, 4, 2, 5), (0, 3)]
STATISTICS = ["sum_labels", "mean", "variance", "standard_deviation", "minimum", "maximum"]


def same(got, want):
    np.testing.assert_array_equal(got.get(), want, strict=True)


def near(got, want, tolerance=1e-12):
    np.testing.assert_allclose(got.get(), want, tolerance, tolerance, strict=True)


def labels_agree(image, structure=None):
    got, count = ndimage.label(xp.asarray(image), structure)
    want, wanted_count = theirs.label(image, structure)
    same(got, want)
    assert count == wanted_count


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_labels_with_any_structure(shape):
    rng = np.random.default_rng(shape)
    for density in 0, 0.45, 1:
        image = rng.random(shape) < density
        labels_agree(image)
        for fill in 0, 0.2, 1:
            half = rng.random((3,) * len(shape)) < fill
            labels_agree(image, half | np.flip(half))


def test_labels_of_other_dtypes_and_layouts():
    image = np.random.default_rng(0).choice([0, 0, -0.0, 0.5, np.nan], (12, 9)).astype("f4")
    labels_agree(image)
    same(ndimage.label(xp.asarray(image).T[::-1])[0], theirs.label(image.T[::-1])[0])
    labels_agree(np.array(3))


def spiral(side):
    image = np.zeros((side, side), bool)
    for low in range(0, side // 2, 2):
        high = side - 1 - low
        image[low, max(low - 2, 0) : high + 1] = image[low:high, high] = True
        image[high, low : high + 1] = image[low + 2 : high, low] = True
    return image


def test_winding_paths_take_few_launches():
    serpent = np.zeros((101, 101), bool)
    serpent[::2], serpent[1::4, -1], serpent[3::4, 0] = True, True, True
    maze = np.random.default_rng(0).random((101, 101)) < 0.6
    for image in spiral(101), serpent, serpent.T, maze, np.ones((5000, 2), bool):
        labels_agree(image)
        before = xp.default_device().stats()["launches"]
        ndimage.label(image)[0].get()
        assert xp.default_device().stats()["launches"] - before < 250


def test_outputs_of_labels():
    image = xp.arange(600) % 2
    target = xp.zeros(600, "u2")
    assert ndimage.label(image, output=target) == 300 == target.max()
    assert ndimage.label(image, output="f4")[0].dtype == "f4"
    with pytest.raises(RuntimeError, match="uint8 cannot number 300"):
        ndimage.label(image, output="u1")


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize("dtype", ["u1", "i8", "f4", "f8"])
def test_statistics(name, dtype):
    rng = np.random.default_rng(0)
    image, marks = rng.uniform(1, 99, (9, 11)).astype(dtype), rng.integers(0, 6, (9, 11))
    cases = [(None, None), (marks, None), (marks, 2), (marks[0], [1, 2]), (marks, range(1, 4))]
    cases += [(marks, [5, 0, 9, 5, -1]), (marks, [[1], [3]]), (marks / 2, [0.5, 2, 7])]
    cases += [(marks * 10**12 - 1, [-1, 10**12 - 1]), (marks.astype("u1"), [257, 1]), (marks, [])]
    for labels, index in cases:
        got = getattr(ndimage, name)(xp.asarray(image), labels, index)
        near(got, getattr(theirs, name)(image, labels, index), 1e-5 if dtype == "f4" else 1e-12)


@pytest.mark.parametrize("name", STATISTICS)
def test_nan_stays_in_its_object(name):
    image, labels = np.array([1, np.nan, 3, 4, np.nan, np.inf]), [1, 1, 2, 2, 3, 0]
    near(
        getattr(ndimage, name)(image, labels, [1, 2, 3]),
        getattr(theirs, name)(image, labels, [1, 2, 3]),
    )


@pytest.mark.parametrize("shape", SHAPES[:-1], ids=str)
def test_centres_and_boxes(shape):
    rng = np.random.default_rng(shape)
    image, marks = rng.random(shape), rng.integers(-1, 30, shape) * (rng.random(shape) < 0.3)
    for labels, index in (None, None), (marks, None), (marks, 0), (marks, [3, 0, 40]):
        got = ndimage.center_of_mass(xp.asarray(image), labels, index)
        want = theirs.center_of_mass(image, labels, index)
        assert type(got) is type(want)
        np.testing.assert_allclose(got, want, 1e-12 if xp.asarray(0.5).dtype == "f8" else 1e-5)
    for labels in marks, marks.T.astype("u1"), np.sort(marks), marks > 0:
        for most in 2, 40:
            assert ndimage.find_objects(labels, most) == theirs.find_objects(labels, most)
    assert ndimage.find_objects(marks) == theirs.find_objects(marks)


def test_boxes_without_axes_or_elements():
    assert ndimage.find_objects(xp.asarray(2)) == [None, ()]
    assert ndimage.find_objects(xp.zeros((0, 2), "i4")) == []
    assert ndimage.find_objects(xp.zeros((0, 2), "i4"), 1) == [None]


@pytest.mark.parametrize("shape", [*SHAPES, (), (5, 100), (2, 25, 3)], ids=str)
def test_distances_and_indices(shape):
    rng = np.random.default_rng(shape)
    size = max(np.prod(shape), 1)
    for density in 0, 3 / size, 0.4:
        image = rng.random(shape) >= density
        for sampling in 0.5, rng.choice([0.5, 1, 3], max(len(shape), 1)):
            want, wanted_indices = theirs.distance_transform_edt(image, sampling, True, True)
            got, indices = ndimage.distance_transform_edt(image, sampling, True, True)
            near(got, want)
            same(indices, wanted_indices)
        sampling = rng.uniform(0.1, 3, max(len(shape), 1))
        for each in None, sampling:
            near(
                ndimage.distance_transform_edt(image, each),
                theirs.distance_transform_edt(image, each),
            )


def test_squared_distances_beyond_32_bits():
    line = xp.arange(50000)
    near(ndimage.distance_transform_edt(line), np.arange(50000.0))


@pytest.mark.parametrize("radius", [12, 13, 24, 25, 36, 37])
def test_distances_at_the_edge_of_a_window(radius):
    image = np.ones((radius + 1, 2 * radius + 1), bool)
    image[:, 0] = image[:, -1] = image[0] = False
    want, wanted_indices = theirs.distance_transform_edt(image, return_indices=True)
    got, indices = ndimage.distance_transform_edt(image, return_indices=True)
    near(got, want)
    same(indices, wanted_indices)


def test_outputs_of_distances():
    distances, indices = xp.zeros(3), xp.zeros((1, 3), "i4")
    assert ndimage.distance_transform_edt([1, 1, 0], 2, True, True, distances, indices) is None
    assert (distances.tolist(), indices.tolist()) == ([4, 2, 0], [[2, 2, 2]])
    assert ndimage.distance_transform_edt([0, 1], None, False, True).tolist() == [[0, 0]]
    with pytest.raises(RuntimeError, match="indices array must be int32"):
        ndimage.distance_transform_edt([0, 1, 1], 1, True, True, distances, xp.zeros((1, 3)))
    assert distances.tolist() == [4, 2, 0]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda m, x: m.label(x * 1j)),
        (TypeError, lambda m, x: m.find_objects(x * 1j)),
        (RuntimeError, lambda m, x: m.label(x, [1, 1, 1])),
        (ValueError, lambda m, x: m.label(x, np.ones((3, 5)))),
        (ValueError, lambda m, x: m.label(x, output=x.T)),
        (ValueError, lambda m, x: m.mean(x, [1, 2], [1])),
        (RuntimeError, lambda m, x: m.distance_transform_edt(x, [1, 2, 3])),
        (RuntimeError, lambda m, x: m.distance_transform_edt(x, return_distances=False)),
        (RuntimeError, lambda m, x: m.distance_transform_edt(x, distances=x.T)),
    ],
)
def test_errors_are_scipys(error, call):
    for module, image in (theirs, np.ones((2, 3))), (ndimage, xp.ones((2, 3))):
        with pytest.raises(error):
            call(module, image)
