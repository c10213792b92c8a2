"""ndimage's filters and morphology, against SciPy on seeded cases."""

import numpy as np
import pytest

import gpuarray as xp
from gpuarray.scipy import ndimage

reference = pytest.importorskip("scipy.ndimage")

MODES = ["reflect", "constant", "nearest", "mirror", "wrap", "grid-constant", "grid-wrap"]
REAL = ["f4", "f8", "u1", "i2", "i4", "u8", "?"]
ROUNDS = 30
needs_f64 = pytest.mark.skipif(not xp.default_device().info["has_f64"], reason="SciPy uses float64")


def propagated(image, **options):
    return reference.binary_dilation(image, iterations=0, brute_force=True, **options)


def filled(image, **options):
    return ~propagated(np.zeros_like(image), mask=image == 0, border_value=1, **options)


# SciPy's own write out of bounds if the structure is larger than the image.
BY_BRUTE_FORCE = {"binary_propagation": propagated, "binary_fill_holes": filled}


class Cases:
    """Random arguments."""

    def __init__(self, name):
        self.random = np.random.default_rng(list(name.encode()))

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def image(self, dtypes=REAL, extents=(1, 2, 3, 5, 8)):
        shape = [self.pick(*extents) for _ in range(self.pick(1, 2, 2, 3))]
        dtype = np.dtype(self.pick(*dtypes))
        values = self.random.uniform(0 if dtype.kind in "ub" else -100, 100, shape)
        if dtype.kind == "c":
            values = values + 1j * self.random.uniform(-100, 100, shape)
        return values > 40 if dtype.kind == "b" else values.astype(dtype)

    def axes(self, image):
        return sorted(self.random.permutation(image.ndim)[: self.pick(1, 2, 3, 3)].tolist())

    def sizes(self, axes, most=5):
        return self.random.integers(1, most + 1, len(axes)).tolist()

    def origins(self, sizes):
        return [int(self.random.integers(-(n // 2), (n - 1) // 2 + 1)) for n in sizes]

    def footprint(self, sizes):
        mask = self.random.random(sizes) < 0.7
        mask.flat[self.random.integers(mask.size)] = True
        return mask

    def boundary(self, count=None):
        mode = self.pick(*MODES) if count is None else [self.pick(*MODES) for _ in range(count)]
        return {"mode": mode, "cval": self.pick(0, 1, 7, 2.5)}

    def laid_out(self, image):
        """On the device: dense, transposed, reversed or with gaps."""
        return self.pick(
            lambda: xp.asarray(image),
            lambda: xp.asarray(image.T.copy()).T,
            lambda: xp.asarray(image[::-1].copy())[::-1],
            lambda: xp.asarray(image.repeat(2, -1))[..., ::2],
        )()

    def check(self, name, image, *arguments, **options):
        want = (BY_BRUTE_FORCE.get(name) or getattr(reference, name))(image, *arguments, **options)
        moved = [self.pick(xp.asarray, np.asarray)(a) if np.ndim(a) else a for a in arguments]
        got = getattr(ndimage, name)(self.laid_out(image), *moved, **options)
        assert_same(got, want, f"{name} of {image!r} with {arguments} and {options}")


def assert_same(got, want, case=""):
    got = got.get()
    assert (got.shape, got.dtype) == (want.shape, want.dtype), case
    if want.dtype.kind in "fc":
        scale = max(100, np.abs(want[np.isfinite(want)]).max(initial=0))
        slack = 50 * np.finfo(want.dtype).eps * scale
        np.testing.assert_allclose(got, want, rtol=0, atol=slack, err_msg=case)
    else:
        # SciPy's bools can hold any byte.
        want = want.view("u1") != 0 if want.dtype == bool else want
        np.testing.assert_array_equal(got, want, err_msg=case)


def counted(work):
    """How each of the device's counters grows until the result is computed."""
    device = xp.default_device()
    before = device.stats()
    xp.eval(work())
    return {key: value - before[key] for key, value in device.stats().items()}


@needs_f64
@pytest.mark.parametrize("name", ["correlate", "convolve"])
def test_weighted_sums(name):
    cases = Cases(name)
    for _ in range(ROUNDS):
        image = cases.image([*REAL[:-1], "c16"])
        axes = cases.axes(image)
        sizes = cases.sizes(axes)
        weights = cases.random.uniform(-1, 1, sizes) * cases.footprint(sizes)
        if image.dtype in ("f8", "c16"):
            weights = weights * cases.pick(1, 1 + 2j)
        options = {"origin": cases.origins(sizes), "axes": axes, **cases.boundary()}
        cases.check(name, image, weights, **options)


@needs_f64
@pytest.mark.parametrize("name", ["correlate1d", "convolve1d"])
def test_weighted_sums_of_lines(name):
    cases = Cases(name)
    for _ in range(ROUNDS):
        image, size = cases.image([*REAL, "c8"]), cases.pick(1, 2, 3, 5, 8, 21, 71)
        weights = cases.random.integers(-9, 10, size) / 10 / (1 + size // 10)
        weights = weights + cases.pick(-1, 0, 1) * weights[::-1]
        options = {"axis": cases.pick(0, -1), "origin": cases.origins([size])[0]}
        output = None if image.dtype.kind == "c" else cases.pick(None, None, "f8", "i2")
        cases.check(name, image, weights, output=output, **options, **cases.boundary())


@needs_f64
def test_gaussians():
    cases = Cases("gaussians")
    for _ in range(ROUNDS):
        image = cases.image(["f4", "f8", "u1", "i4", "c16"])
        axes = cases.axes(image)
        options = {
            "sigma": [cases.pick(0, 0.6, 1, 2.5) for _ in axes],
            "order": [cases.pick(0, 0, 1, 2, 3) if image.dtype.kind in "fc" else 0 for _ in axes],
            "truncate": cases.pick(4, 1.5),
            "radius": [cases.pick(None, None, 0, 3) for _ in axes],
        }
        cases.check("gaussian_filter", image, axes=axes, **options, **cases.boundary(len(axes)))
    cases.check("gaussian_filter1d", cases.image(["f8"]), 1.3, axis=0, order=1, mode="wrap")


@needs_f64
@pytest.mark.parametrize("sigma", [0.5, 0.8, 1, 1.7, 2, 3.3, 20])
def test_flat_integer_images_round_as_in_scipy(sigma):
    levels = np.arange(256, dtype="u1").repeat(2).reshape(256, 2)
    Cases("flat").check("gaussian_filter1d", levels, sigma)


@needs_f64
@pytest.mark.parametrize(
    "name", ["sobel", "prewitt", "laplace", "gaussian_laplace", "gaussian_gradient_magnitude"]
)
def test_derivatives(name):
    cases = Cases(name)
    for _ in range(ROUNDS // 2):
        image = cases.image(["f4", "f8", "i4"] if "gaussian" in name else [*REAL[:5], "c16"])
        axes = cases.axes(image)
        if name in ("sobel", "prewitt"):
            options = {"axis": axes[0], **cases.boundary(image.ndim)}
        else:
            options = {"axes": axes, **cases.boundary(len(axes))}
        cases.check(name, image, *[0.7] * ("gaussian" in name), **options)


@needs_f64
@pytest.mark.parametrize("name", ["uniform_filter", "minimum_filter", "maximum_filter"])
def test_boxes(name):
    cases = Cases(name)
    for _ in range(ROUNDS):
        image = cases.image([*REAL, "c16"] if name == "uniform_filter" else REAL)
        axes = cases.axes(image)[:: cases.pick(1, -1)]
        sizes = cases.sizes(axes, cases.pick(4, 12, 80))
        options = {"origin": cases.origins(sizes), "axes": axes, **cases.boundary(len(axes))}
        cases.check(name, image, size=sizes, **options)
    for size in 33, 48, 257, 700:
        line = cases.random.integers(0, 10_000, (2, 400))
        options = {"origin": cases.origins([size])[0], **cases.boundary()}
        cases.check(f"{name}1d", line, size, output=cases.pick(None, "f8"), **options)


def in_any_number_of_axes(name, image, *arguments, footprint, mode, cval, origin, **options):
    """SciPy's answer. Its own borders are wrong far outside a small image, so NumPy pads."""
    pads = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}
    pad = pads.get(mode, mode.removeprefix("grid-"))
    width = max(footprint.shape)
    padded = np.pad(image, width, pad, **{"constant_values": cval} if pad == "constant" else {})
    whole = getattr(reference, name)(
        padded[None], *arguments, footprint=footprint[None], origin=[0, *origin], **options
    )
    return whole[0][(slice(width, -width),) * image.ndim]


@needs_f64
@pytest.mark.parametrize("name", ["median_filter", "rank_filter", "percentile_filter"])
def test_ranks(name):
    cases = Cases(name)
    for _ in range(ROUNDS):
        image = cases.image()
        sizes = cases.sizes(image.shape, [30, 6, 3][image.ndim - 1])
        footprint = cases.footprint(sizes) | cases.pick(False, True)
        rank = int(cases.random.integers(-footprint.sum(), footprint.sum()))
        share = cases.pick(0, 20, -10, 65.5, 100)
        which = {"median_filter": [], "rank_filter": [rank], "percentile_filter": [share]}[name]
        options = {"footprint": footprint, "origin": cases.origins(sizes), "cval": 1}
        options["mode"] = cases.pick(*MODES)
        got = getattr(ndimage, name)(cases.laid_out(image), *which, **options)
        assert_same(got, in_any_number_of_axes(name, image, *which, **options), str(options))


@pytest.mark.parametrize("count", [*range(2, 14), 17])
def test_networks_select_every_rank_of_all_zeros_and_ones(count):
    """That proves a network right for any numbers."""
    rows = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype("u1")
    for rank in range(count) if count < 10 else [count // 2]:
        got = ndimage.rank_filter(rows, rank, size=count, axes=1)[:, count // 2]
        assert_same(got, np.sort(rows)[:, rank])


@pytest.mark.parametrize("size", [9, 11, 13])
def test_large_footprints(size):
    cases = Cases("large")
    image = cases.random.random((14, 19), "f4")
    y, x = np.ogrid[-size : size + 1, -size : size + 1]
    cases.check("median_filter", image, size, mode="nearest", origin=(1, -2))
    cases.check("percentile_filter", image, 30, footprint=x * x + y * y < size * 5, mode="wrap")
    cases.check("maximum_filter", image.repeat(3, 1), footprint=x * x + y * y < size * size)
    cases.check("convolve", image, cases.random.random((size, size)), mode="mirror")


@needs_f64
@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing"])
def test_grey_morphology(name):
    cases = Cases(name)
    for _ in range(ROUNDS):
        image = cases.image(REAL[:5], (2, 3, 5, 8))
        axes = cases.axes(image)
        sizes = cases.sizes(axes, 4)
        heights = cases.random.integers(-5, 30, sizes) / 2
        window = cases.pick(
            {"size": sizes},
            {"footprint": cases.footprint(sizes)},
            {"structure": heights},
            {"structure": heights, "footprint": cases.footprint(sizes)},
        )
        options = {"origin": cases.origins(sizes), "axes": axes, **cases.boundary()}
        cases.check(f"grey_{name}", image, **window, **options)


@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing", "propagation"])
def test_binary_morphology(name):
    cases = Cases(name)
    for _ in range(ROUNDS):
        image = cases.image(["?", "u1", "f4"], (3, 5, 8))
        image = image * (cases.random.random(image.shape) < cases.pick(0.2, 0.9))
        axes = cases.axes(image)
        sizes = cases.pick(cases.sizes(axes, 4), [3] * len(axes))
        structure, origins = cases.footprint(sizes), cases.origins(sizes)
        options = {} if name == "propagation" else {"iterations": cases.pick(1, 1, 2, 3, 0)}
        options |= {"brute_force": True} if options else {}
        if not options.get("iterations"):
            structure[tuple(n // 2 + o for n, o in zip(sizes, origins, strict=True))] = True
        options |= cases.pick({}, {"structure": structure, "origin": origins})
        options |= cases.pick({}, {"mask": cases.random.random(image.shape) < 0.7})
        cases.check(f"binary_{name}", image, border_value=cases.pick(0, 1), axes=axes, **options)


def test_filling_holes():
    cases = Cases("holes")
    for _ in range(ROUNDS):
        image = cases.image(["?", "u1"], (1, 6, 12))
        image = image * (cases.random.random(image.shape) < 0.8)
        axes = cases.axes(image)
        structure = cases.pick(None, np.ones([3] * len(axes)), np.ones([2] * len(axes)))
        cases.check("binary_fill_holes", image, structure=structure, axes=axes)


def test_a_winding_path_is_flooded_in_few_launches():
    walls = np.ones((65, 65), bool)
    walls[1::2, 1:-1] = walls[2:-1:4, -2] = walls[4:-1:4, 1] = False
    assert ndimage.binary_fill_holes(walls).all()
    walls[0, 1] = False
    assert_same(ndimage.binary_fill_holes(walls), walls)
    assert counted(lambda: ndimage.binary_fill_holes(walls))["launches"] < 60


@pytest.mark.parametrize("mode", MODES[:5])
def test_images_that_are_cut_into_an_interior_and_margins(mode):
    cases = Cases(mode)
    image, options = cases.random.random((90, 101), "f4"), {"mode": mode, "cval": 0.5}
    cases.check("gaussian_filter", image, 1.5, **options)
    cases.check("median_filter", image, size=(3, 4), origin=(1, -1), **options)
    cases.check("laplace", image.reshape(9, 10, 101), **options)


def test_structures():
    for ndim, connectivity in np.ndindex(5, 5):
        want = reference.generate_binary_structure(ndim, connectivity)
        assert_same(ndimage.generate_binary_structure(ndim, connectivity), want)
    nothing, image = np.zeros((3, 3)), np.eye(3)
    assert ndimage.binary_erosion(image, nothing).all()
    assert not ndimage.binary_dilation(image, nothing).any()


def test_repeats_stop_when_nothing_changes_and_a_cycle_is_an_error():
    assert ndimage.binary_dilation([0, 1, 0], iterations=10**12).all()
    with pytest.raises(ValueError, match="never stops changing"):
        ndimage.binary_dilation([0, 1, 0], [1, 0, 1], iterations=0)


CALLS = {
    "correlate": {"weights": np.arange(6).reshape(2, 3)},
    "gaussian_filter": {"sigma": 1},
    "gaussian_gradient_magnitude": {"sigma": 0.5},
    "uniform_filter": {},
    "sobel": {},
    "laplace": {},
    "maximum_filter": {"size": 1},
    "median_filter": {"size": 3},
    "grey_opening": {"footprint": np.eye(3)},
    "binary_erosion": {},
    "binary_fill_holes": {},
}


@pytest.mark.parametrize("name", CALLS)
def test_outputs_and_empty_images(name):
    function, options = getattr(ndimage, name), CALLS[name]
    image = np.arange(30, dtype="f4").reshape(5, 6) * 7 % 11
    want = getattr(reference, name)(image, **options)
    x = xp.asarray(image)
    result = function(x, **options)
    assert not xp.shares_memory(result, x)
    assert function(x, output=x, **options) is x
    assert_same(x, want.astype("f4"))
    assert_same(result, want)
    assert_same(function(image[:0], **options), want[:0])
    with pytest.raises(RuntimeError, match="output shape"):
        function(x, output=x[1:], **options)
    with pytest.raises(TypeError, match="only write to a gpuarray array"):
        function(x, output=image, **options)


def test_images_with_no_axes_and_16_bit_floats():
    assert ndimage.correlate(np.float32(3), 2).item() == 6
    assert ndimage.median_filter(np.float32(3), 3).item() == 3
    assert ndimage.gaussian_filter(np.float32(3), 2).item() == 3
    line = np.array([1, 8, 3, 4, 8], "f2")
    assert_same(ndimage.median_filter(line, 3), np.array([1, 3, 4, 4, 8], "f2"))
    assert_same(ndimage.correlate1d(line, [1, 1]), np.array([2, 9, 11, 7, 12], "f2"))


def test_a_nan_spoils_only_the_windows_that_have_it():
    line = np.ones(500, "f4")
    line[250] = np.nan
    for name in "uniform_filter", "minimum_filter", "maximum_filter", "median_filter":
        for size in 3, 131:
            got = getattr(ndimage, name)(line, size).get()
            assert np.array_equal(np.isnan(got), abs(np.arange(500) - 250) <= size // 2)
    for weights in np.array([1, 0, 1], "f4"), xp.asarray([1, 0, 1], "f4"):
        assert np.flatnonzero(np.isnan(ndimage.correlate(line, weights).get())).tolist() == [
            249,
            251,
        ]


def test_64_bit_integers_keep_every_digit():
    line = np.array([3, 1, 2]) + 2**62
    assert (ndimage.median_filter(line, 3) - 2**62).tolist() == [3, 2, 2]
    assert (ndimage.maximum_filter(line, 2, mode="constant") - 2**62).tolist() == [3, 3, 2]


def test_windows_far_larger_than_the_image():
    line = np.array([1, 2, 6], "f4")
    assert_same(ndimage.uniform_filter(line, 6 * 10**11), np.full(3, 3, "f4"))
    assert_same(ndimage.maximum_filter(line, 10**12, mode="nearest"), np.full(3, 6, "f4"))
    Cases("wide").check("gaussian_filter", line, 3000.0, mode="nearest")
    for refused in ndimage.median_filter, ndimage.gaussian_filter:
        with pytest.raises(ValueError, match=r"16777216|8388607"):
            refused(line, 10**12)


@pytest.mark.parametrize(
    ("error", "name", "options"),
    [
        (RuntimeError, "correlate", {"weights": [1, 2]}),
        (RuntimeError, "correlate1d", {"weights": []}),
        (RuntimeError, "convolve", {"weights": [[1]], "mode": ["wrap", "wrap"]}),
        (ValueError, "convolve", {"weights": [[1, 2]], "origin": (0, 1)}),
        (ValueError, "correlate", {"weights": [[1j]], "cval": 1j}),
        (RuntimeError, "sobel", {"mode": "edge"}),
        (np.exceptions.AxisError, "sobel", {"axis": 2}),
        (ValueError, "laplace", {"axes": (0, -2)}),
        (RuntimeError, "gaussian_filter", {"sigma": [1, 2, 3]}),
        (ValueError, "gaussian_filter", {"sigma": 1, "order": -1}),
        (ValueError, "gaussian_filter", {"sigma": 1, "radius": 1.5}),
        (RuntimeError, "uniform_filter1d", {"size": 0}),
        (RuntimeError, "minimum_filter", {}),
        (ValueError, "minimum_filter", {"footprint": [[0]]}),
        (RuntimeError, "rank_filter", {"rank": 4, "size": 2}),
        (RuntimeError, "percentile_filter", {"percentile": 101, "size": 2}),
        (ValueError, "grey_dilation", {}),
        (RuntimeError, "binary_erosion", {"mask": [1]}),
        (TypeError, "binary_erosion", {"iterations": 1.5}),
    ],
)
def test_errors_are_of_scipys_types(error, name, options):
    with pytest.raises(error):
        getattr(reference, name)(np.ones((3, 3), "f4"), **options)
    with pytest.raises(error, match=None if error is np.exceptions.AxisError else name):
        getattr(ndimage, name)(np.ones((3, 3), "f4"), **options)


@pytest.mark.parametrize(
    ("launches", "work"),
    [
        (1, lambda x, w: ndimage.median_filter(x, 3) - x),
        # A compiled kernel would work out the border 25 times, so the padded image is stored.
        (
            1 if xp.default_device().info["backend"] == "cpu" else 2,
            lambda x, w: ndimage.median_filter(x, 5),
        ),
        (1, lambda x, w: ndimage.laplace(x) * 2 + x),
        (1, lambda x, w: ndimage.convolve(x, w[:3, :3]) > 0),
        (2, lambda x, w: ndimage.binary_erosion(x > 0.5) & (x < 2)),
        (1, lambda x, w: ndimage.minimum_filter1d(-x, 3) < x),
        (1, lambda x, w: ndimage.convolve(x, w)),
        (2, lambda x, w: x + 1.5 * (x - ndimage.gaussian_filter(x, 1))),
        (2, lambda x, w: ndimage.maximum_filter(x, 9) == x),
        (2, lambda x, w: ndimage.uniform_filter(x, 15)),
        (3, lambda x, w: xp.hypot(ndimage.sobel(x, 0), ndimage.sobel(x, 1))),
    ],
)
def test_small_windows_fuse_and_never_wait(launches, work):
    x, weights = xp.asarray(np.ones((128, 128), "f4")), xp.asarray(np.ones((7, 7), "f4"))
    counts = counted(lambda: work(x, weights))
    assert counts["launches"] <= launches and counts["bytes_downloaded"] == 0
    # At most a Gaussian's nine weights, for each axis.
    assert counts["bytes_uploaded"] <= 2 * 9 * 4


def test_a_nearby_size_or_another_weight_compiles_nothing():
    def blur(extent, sigma):
        x = xp.asarray(np.ones((extent, extent), "f4"))
        return counted(lambda: ndimage.gaussian_filter(x, sigma, mode="constant", cval=sigma))

    blur(21, 1.0)
    counts = blur(23, 1.1)
    assert counts["compiles"] == counts["cache_loads"] == 0 < counts["launches"]
