//! Filters and morphology: what Python's signatures cannot reach.

use gpuarray::scipy::ndimage::{
    self, BinaryOptions, FilterOptions, Footprint, Gaussian, Mode, Weights,
};
use gpuarray::{Complex, DType, ErrorKind, Result, assert_close};

#[test]
fn weights_follow_the_order_of_the_axes_and_each_axis_has_its_mode() -> Result<()> {
    for device in crate::devices() {
        let image = device.from_nested([[1, 2, 3], [4, 5, 6]])?;
        let options =
            FilterOptions::default().axes([1, 0]).modes(&[Mode::Wrap, Mode::Constant]).cval(9);
        // One column to the right, and one row up.
        let corner = [[0.0, 0.0], [0.0, 0.0], [1.0, 0.0]];
        assert_close!(ndimage::correlate(&image, corner, &options)?, [[9, 9, 9], [2, 3, 1]]);
        let on_device = device.from_nested(corner.map(|row| row.map(|weight| weight as f32)))?;
        assert_close!(ndimage::correlate(&image, &on_device, &options)?, [[9, 9, 9], [2, 3, 1]]);
    }
    Ok(())
}

#[test]
fn the_forms_for_one_axis_leave_the_others() -> Result<()> {
    for device in crate::devices() {
        let (image, options) =
            (device.from_nested([[3, 0, 6], [9, 9, 0]])?, FilterOptions::default());
        assert_close!(ndimage::uniform_filter1d(&image, 3, -1, &options)?, [[2, 3, 4], [9, 6, 3]]);
        assert_close!(ndimage::minimum_filter1d(&image, 2, 0, &options)?, [[3, 0, 6], [3, 0, 0]]);
        assert_close!(ndimage::maximum_filter1d(&image, 2, 1, &options)?, [[3, 3, 6], [9, 9, 9]]);
        assert_close!(ndimage::median_filter(&image, [1, 3], &options)?, [[3, 3, 6], [9, 9, 0]]);
        let box_of_three = Gaussian::from(1e6).radii(&[Some(1)]);
        let blurred =
            ndimage::gaussian_filter1d(&image, box_of_three, 1, &options.dtype(DType::F32))?;
        assert_close!(blurred, [[2, 3, 4], [9, 6, 3]]);
    }
    Ok(())
}

#[test]
fn complex_weights_make_a_complex_result() -> Result<()> {
    for device in crate::devices() {
        let (line, i) = (device.from_slice(&[1u8, 2])?, Complex::new(0f32, 1.0));
        let turned =
            ndimage::correlate1d(&line, &device.from_slice(&[i])?, 0, &Default::default())?;
        assert_eq!(turned.to_vec::<Complex<f32>>()?, [-i, -2.0 * i]);
    }
    Ok(())
}

#[test]
fn bad_arguments_are_errors_that_name_the_function() -> Result<()> {
    let image = gpuarray::device("cpu")?.ones((3, 3), DType::F32)?;
    let (options, sloped) =
        (FilterOptions::default(), Footprint::from([1, 2]).heights(vec![0.0, 1.0])?);
    let row = image.row(0)?;
    let failures = [
        ("correlate", ErrorKind::Shape, ndimage::correlate(&image, [1.0], &options)),
        ("convolve1d", ErrorKind::Value, ndimage::convolve1d(&image, vec![], 0, &options)),
        ("gaussian_filter", ErrorKind::Shape, ndimage::gaussian_filter(&image, [1.0; 3], &options)),
        ("uniform_filter", ErrorKind::Value, ndimage::uniform_filter(&image, &sloped, &options)),
        ("median_filter", ErrorKind::Value, ndimage::median_filter(&image, &sloped, &options)),
        ("rank_filter", ErrorKind::Value, ndimage::rank_filter(&image, -10, 3, &options)),
        ("minimum_filter", ErrorKind::Value, ndimage::minimum_filter(&image, usize::MAX, &options)),
        ("sobel", ErrorKind::Axis, ndimage::sobel(&image, 0, &options.clone().axes(1))),
        (
            "binary_erosion",
            ErrorKind::Shape,
            ndimage::binary_erosion(&image, &BinaryOptions::default().mask(&row)),
        ),
    ];
    for (name, kind, result) in failures {
        let error = result.unwrap_err();
        assert!(error.kind() == kind && error.to_string().starts_with(name), "{name}: {error:?}");
    }
    assert_eq!(Weights::new(vec![1.0], &[2]).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(Footprint::new(vec![], &[1 << 40, 1 << 40]).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}
