use gpuarray::{Array, DType, ErrorKind, Result, array, assert_close, s};

use super::assert_refused;
use crate::support;

fn each(views: impl Iterator<Item = Array>) -> Vec<Vec<i32>> {
    views.map(|view| view.to_vec().unwrap()).collect()
}

#[test]
fn rows_columns_and_axes_are_ndarrays() -> Result<()> {
    let host = ndarray::Array3::from_shape_fn((2, 3, 4), |(i, j, k)| (100 * i + 10 * j + k) as i32);
    let host = host.slice(ndarray::s![.., ..;-1, ..]);
    for device in support::devices() {
        let a = device.from_ndarray(&host.slice(ndarray::s![.., ..;-1, ..]))?;
        let a = a.index(s![.., ..;-1])?;
        assert_eq!(each(a.rows()), Vec::from_iter(host.rows().into_iter().map(|row| row.to_vec())));
        let columns = host.columns().into_iter().map(|column| column.to_vec());
        assert_eq!(each(a.columns()), Vec::from_iter(columns));
        for axis in 0..3usize {
            let (views, wanted) = (a.axis_iter(axis)?, host.axis_iter(ndarray::Axis(axis)));
            assert_eq!(views.len(), wanted.len());
            views.rev().zip(wanted.rev()).for_each(|(view, want)| assert_close!(view, want));
            let chunks = a.axis_chunks_iter(axis, 3)?;
            let wanted = host.axis_chunks_iter(ndarray::Axis(axis), 3);
            assert_eq!(chunks.len(), wanted.len());
            chunks.zip(wanted).for_each(|(chunk, want)| assert_close!(chunk, want));
            assert_close!(a.index_axis(axis, 1), host.index_axis(ndarray::Axis(axis), 1));
        }
    }
    Ok(())
}

#[test]
fn writes_to_the_parts_reach_the_array() -> Result<()> {
    for device in support::devices() {
        let a = array![device => [1, 2], [3, 4], [5, 6]]?;
        let rows = a.rows();
        for mut row in rows.clone().skip(1) {
            row += 10;
        }
        a.column(-1)?.at(s![0]).set(0)?;
        assert_eq!(each(rows), [[1, 0], [13, 14], [15, 16]]);
    }
    Ok(())
}

#[test]
fn odd_shapes_iterate_and_bad_arguments_are_refused() -> Result<()> {
    let cpu = support::cpu();
    let (number, empty) = (cpu.from_nested(7)?, cpu.zeros((2, 0), DType::I32)?);
    assert_eq!((each(number.rows()), each(number.columns())), (vec![vec![7]], vec![vec![7]]));
    assert_eq!((each(empty.rows()), each(empty.columns())), (vec![vec![]; 2], vec![]));
    assert_eq!(each(empty.axis_chunks_iter(0, usize::MAX)?), [[0; 0]]);
    assert_refused(number.axis_iter(0), ErrorKind::Axis, "axis_iter: ");
    assert_refused(empty.axis_chunks_iter(0, 0), ErrorKind::Value, "cannot be 0");
    assert_refused(empty.column(0), ErrorKind::Index, "column: index 0");
    assert_refused(empty.row(-3), ErrorKind::Index, "row: index -3");
    assert_refused(number.row(0), ErrorKind::Shape, "index_axis");
    Ok(())
}

#[test]
fn iterators_of_arrays_add_and_multiply_in_one_kernel() -> Result<()> {
    for device in support::devices() {
        let a = array![device => [1f32, 2.0], [3.0, 4.0], [5.0, 6.0]]?;
        let total: Array = a.rows().sum();
        assert_eq!(support::launches(device, || total.eval()), 1);
        assert_eq!((total.dtype(), total.to_vec::<f32>()?), (DType::F32, vec![9.0, 12.0]));
        let rows: Vec<_> = a.rows().collect();
        assert_close!(rows.iter().product::<Array>(), [15, 48]);
        assert_close!(a.rows().map(|row| row.max(..)).sum::<Result<Array>>(), 12);
        assert_close!(a.rows().map(|row| row.gt(1)).sum::<Array>(), [2, 3]);
        assert_close!(a.columns().collect::<Array>(), a.transpose());

        let mut alone: Array = rows[..1].iter().sum();
        alone += 1;
        assert_close!(rows[0], [1, 2]);
    }
    let none = || std::iter::empty::<Array>();
    assert_eq!((none().sum::<Array>().item()?, none().product::<Array>().item()?), (0, 1));
    assert_eq!((none().sum::<Array>() + array![1f32]?).dtype(), DType::F32);
    Ok(())
}
