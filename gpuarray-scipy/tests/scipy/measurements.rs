//! Labels, their measurements, and distances.

use gpuarray::DType::Bool;
use gpuarray::scipy::ndimage::{self, Objects};
use gpuarray::{ErrorKind, Result, assert_close, s};

#[test]
fn objects_are_labelled_and_measured() -> Result<()> {
    for device in crate::devices() {
        let image = device.from_nested([[1, 0, 3, 0], [2, 2, 2, 0], [0, 0, 0, 7]])?;
        let (labels, count) = ndimage::label(&image, None)?;
        assert_close!(labels, [[1, 0, 1, 0], [1, 1, 1, 0], [0, 0, 0, 2]]);
        assert_eq!(count, 2);
        assert_eq!(ndimage::label(&image, Some(&device.ones((3, 3), Bool)?))?.1, 1);
        let boxes = ndimage::find_objects(&labels, Some(3))?;
        assert_eq!(boxes, [Some(vec![0..2, 0..3]), Some(vec![2..3, 3..4]), None]);

        let objects = Objects::new(&labels, &device.from_slice(&[2, 1])?)?;
        assert_close!(objects.count()?, [1, 5]);
        assert_close!(objects.sum(&image)?, [7, 10]);
        assert_close!(objects.maximum(&image)?, [7, 3]);
        assert_close!(objects.standard_deviation(&image)?, [0.0, 0.4f64.sqrt()]);
        assert_close!(objects.center_of_mass(&image)?, [[2.0, 3.0], [0.6, 1.2]]);
    }
    Ok(())
}

#[test]
fn distances_reach_across_an_image() -> Result<()> {
    for device in crate::devices() {
        let image = device.ones((5, 50), Bool)?;
        image.at(s![0, 1]).set(false)?;
        let (distances, indices) = ndimage::distance_transform_edt_indices(&image, None)?;
        assert_close!(distances.index(s![[4, 0], [4, 49]])?, [5, 48]);
        assert_close!(indices.index(s![.., 4, 49])?, [0, 1]);
    }
    Ok(())
}

#[test]
fn bad_structures_and_spacings_are_errors() -> Result<()> {
    let cpu = gpuarray::device("cpu")?;
    let (line, one_sided) = (cpu.ones(4, Bool)?, cpu.from_slice(&[1, 1, 0])?);
    assert_eq!(ndimage::label(&line, Some(&one_sided)).unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(ndimage::label(&line, Some(&line)).unwrap_err().kind(), ErrorKind::Shape);
    for sampling in [&[1.0, 1.0][..], &[f64::NAN]] {
        let error = ndimage::distance_transform_edt(&line, Some(sampling)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Value);
    }
    Ok(())
}
