//! Resampling.

use gpuarray::DType::{F32, U8};
use gpuarray::scipy::ndimage::{self, Interpolation, Mode};
use gpuarray::{ErrorKind, Result, assert_close};

#[test]
fn each_transform_moves_an_image_its_own_way() -> Result<()> {
    for device in crate::devices() {
        let image = device.from_nested([[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]])?;
        let linear = Interpolation::order(1);
        let turned = ndimage::rotate(&image, 90.0, [0, 1], true, linear)?;
        assert_close!(turned, [[3, 6], [2, 5], [1, 4]]);
        let shifted = ndimage::shift(&image, &[0.0, 0.5], linear.cval(300).dtype(U8))?;
        assert_close!(shifted, [[255, 2, 3], [255, 5, 6]]);
        // An extent of 4.5 rounds to even.
        let zoomed = ndimage::zoom(&image, &[0.5, 1.5], linear)?;
        assert_close!(zoomed, [[1.0, 5.0 / 3.0, 7.0 / 3.0, 3.0]]);
        let diagonal = ndimage::affine_transform(&image, &[[0.5], [1.0]], &[0.0; 2], &[3], linear)?;
        assert_close!(diagonal, [1.0, 3.5, 6.0]);
    }
    Ok(())
}

#[test]
fn coefficients_can_be_found_once() -> Result<()> {
    for device in crate::devices() {
        let line = device.from_slice(&[1.0f32, 4.0, 1.0])?;
        let coefficients = ndimage::spline_filter(&line, 3, .., Mode::Mirror, F32)?;
        assert_close!(coefficients, [-2, 7, -2]);
        let points = device.from_nested([[1.0f32, 0.5, 4.0]])?;
        let how = Interpolation::default().mode(Mode::Mirror).prefilter(false);
        assert_close!(ndimage::map_coordinates(&coefficients, &points, how)?, [4.0, 2.5, 1.0]);
    }
    Ok(())
}

#[test]
fn bad_arguments_are_errors() -> Result<()> {
    let (image, how) = (gpuarray::device("cpu")?.ones((2, 3), F32)?, Interpolation::default());
    let kind = |result: Result<gpuarray::Array>| result.unwrap_err().kind();
    assert_eq!(kind(ndimage::shift(&image, &[1.0], how)), ErrorKind::Shape);
    assert_eq!(kind(ndimage::shift(&image, &[1.0; 2], Interpolation::order(6))), ErrorKind::Value);
    assert_eq!(kind(ndimage::zoom(&image, &[1.0, f64::NAN], how)), ErrorKind::Value);
    assert_eq!(kind(ndimage::rotate(&image, 5.0, [0, 2], true, how)), ErrorKind::Axis);
    let ragged = [vec![1.0, 0.0], vec![1.0]];
    let transformed = ndimage::affine_transform(&image, &ragged, &[0.0; 2], &[2, 2], how);
    assert_eq!(kind(transformed), ErrorKind::Shape);
    for factor in [1e10, 1e300] {
        assert!(ndimage::zoom(&image, &[factor; 2], how).is_err());
    }
    Ok(())
}
