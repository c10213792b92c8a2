//! Copies to and from the `ndarray` crate.

use gpuarray::{Complex, ErrorKind};
use ndarray::{Array2, Array3, arr0, array, s};

use crate::support;

#[test]
fn views_of_any_strides_round_trip() {
    let host = Array3::from_shape_fn((3, 4, 5), |(i, j, k)| (100 * i + 10 * j + k) as i32);
    let row = host.slice(s![1, 2, ..]);
    let views = [
        host.view(),
        host.t(),
        host.view().permuted_axes([1, 0, 2]),
        host.slice(s![..;-1, 1.., ..;2]),
        host.slice(s![..;-1, ..;-1, ..;-1]),
        host.slice(s![.., 2..2, ..]),
        row.broadcast((2, 3, 5)).unwrap(),
    ];
    for device in support::devices() {
        for view in views {
            let array = device.from_ndarray(&view).unwrap();
            assert_eq!(array.to_ndarray::<i32>().unwrap(), view.into_dyn(), "{device}");
        }
    }
}

#[test]
fn arrays_of_many_chunks_round_trip() {
    let host = Array2::from_shape_vec((1500, 1500), (0..1500 * 1500u64).collect()).unwrap();
    for view in [host.view(), host.slice(s![.., 1..])] {
        let array = support::cpu().from_ndarray(&view).unwrap();
        assert!(array.to_vec::<u64>().unwrap().iter().eq(view));
    }
}

#[test]
fn fortran_order_is_kept() {
    let host = array![[true, false, false], [true, true, false]];
    let flags = support::cpu().from_ndarray(&host.t()).unwrap().flags();
    assert!(flags.is_f_contiguous() && !flags.is_c_contiguous());
}

#[test]
fn a_0d_array_round_trips() {
    let host = arr0(Complex::new(1.5f32, -2.0));
    let array = support::cpu().from_ndarray(&host).unwrap();
    assert_eq!(array.to_ndarray::<Complex<f32>>().unwrap(), host.into_dyn());
}

#[test]
fn the_wrong_element_type_is_an_error() {
    let error = support::cpu().from_slice(&[1.0f32]).unwrap().to_ndarray::<i32>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DType);
    assert!(error.to_string().starts_with("to_ndarray: "), "{error}");
}

#[test]
fn a_fixed_dimension_is_checked() {
    let a = gpuarray::array![support::cpu() => [1f32, 2.0], [3.0, 4.0]].unwrap();
    let host: Array2<f64> = a.transpose().to_ndarray_fixed().unwrap();
    assert_eq!(host, array![[1.0, 3.0], [2.0, 4.0]]);
    let error = a.to_ndarray_fixed::<f32, ndarray::Ix3>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    assert!(error.to_string().contains("(2, 2) is not 3-D"), "{error}");
}
