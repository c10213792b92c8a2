use gpuarray::{Array, Complex, DType, ErrorKind, IndexMode, Result, Shape, array, bf16, s};

use super::assert_refused;
use crate::support;

fn contents(array: Array) -> (Vec<usize>, DType, Vec<i64>) {
    (array.shape().to_vec(), array.dtype(), array.to_vec_as().unwrap())
}

#[test]
fn literals_take_their_shape_and_dtype_from_rust() -> Result<()> {
    for device in support::devices() {
        assert_eq!(contents(array![device => 1, -2]?), (vec![2], DType::I32, vec![1, -2]));
        assert_eq!(
            contents(array![device => [1f32], [2.],]?),
            (vec![2, 1], DType::F32, vec![1, 2])
        );
        assert_eq!(contents(array![&device => true; 2]?), (vec![2], DType::Bool, vec![1, 1]));
        let deep = array![device => [[[[[[[1u8, 2]]]]]]], [[[[[[[3, 4]]]]]]]]?;
        assert_eq!(deep.device(), device);
        assert_eq!(contents(deep), (vec![2, 1, 1, 1, 1, 1, 1, 2], DType::U8, vec![1, 2, 3, 4]));
        assert_eq!(array![device => bf16::ONE]?.dtype(), DType::BF16);
        assert_eq!(array![device => Complex::new(1f32, 2.0)]?.dtype(), DType::ComplexF32);
    }
    Ok(())
}

#[test]
fn what_names_no_device_is_on_the_default_one() -> Result<()> {
    for array in [
        array![[0, 1], [2, 3]]?,
        Array::from_vec((0..4).collect(), (2, 2))?,
        Array::from_nested(vec![[0, 1], [2, 3]])?,
        Array::from_fn((2, 2), |(i, j)| (2 * i + j) as i32)?,
        (0..2).map(|i| vec![2 * i, 2 * i + 1]).collect(),
    ] {
        assert_eq!(array.device(), gpuarray::default_device()?);
        assert_eq!(contents(array), (vec![2, 2], DType::I32, vec![0, 1, 2, 3]));
    }
    Ok(())
}

#[test]
fn vectors_and_bytes_fill_a_shape_in_its_order() -> Result<()> {
    for device in support::devices() {
        let six = || (0..6).collect::<Vec<u8>>();
        let (shape, rows, columns) = (vec![2, 3], vec![0, 1, 2, 3, 4, 5], vec![0, 2, 4, 1, 3, 5]);
        assert_eq!(contents(device.from_vec(six(), (-1, 3))?), (shape.clone(), DType::U8, rows));
        let fortran = device.from_vec(six(), Shape::fortran((2, -1)))?;
        assert_eq!(contents(fortran), (shape, DType::U8, columns));
        assert_refused(device.from_vec(six(), (2, 2)), ErrorKind::Shape, "from_vec: 6 elements");

        let unaligned = device.from_bytes(&six()[1..5], -1, DType::U16)?;
        assert_eq!(unaligned.to_vec::<u16>()?, [0x0201, 0x0403]);
        assert_refused(device.from_bytes(&six(), -1, DType::F32), ErrorKind::Shape, "6 bytes");
        assert_refused(device.from_bytes(&six(), 2, DType::U16), ErrorKind::Shape, "3 elements");
    }
    Ok(())
}

#[test]
fn nested_lists_may_be_mixed_or_empty_but_not_ragged() -> Result<()> {
    let cpu = support::cpu();
    let rows = vec![[&[1, 2][..], &[3, 4]], [&[5, 6], &[7, 8]]];
    assert_eq!(contents(cpu.from_nested(&rows)?), (vec![2, 2, 2], DType::I32, (1..9).collect()));
    assert_eq!(contents(cpu.from_nested(7u8)?), (vec![], DType::U8, vec![7]));
    assert_eq!(cpu.from_nested(Vec::<[f32; 3]>::new())?.shape(), [0, 3]);
    assert_eq!(cpu.from_nested([Vec::<f32>::new(), vec![]])?.shape(), [2, 0]);
    assert_eq!(cpu.from_iter(rows.iter())?.shape(), [2, 2, 2]);
    assert_eq!(cpu.from_iter(0..0)?.shape(), [0]);

    // It has as many elements as its first lists promise.
    let ragged = [vec![vec![1, 2], vec![3, 4]], vec![vec![5], vec![6, 7, 8]]];
    let words = "[1][0] has length 1, but [0][0] has length 2";
    assert_refused(cpu.from_nested(&ragged), ErrorKind::Shape, words);
    let words = "from_iter: the lists are ragged: [1] has length 1, but [0] has length 0";
    assert_refused(cpu.from_iter((0..3).map(|n| vec![0; n])), ErrorKind::Shape, words);
    Ok(())
}

#[test]
fn a_closure_gets_positions_in_the_form_of_the_shape() -> Result<()> {
    for device in support::devices() {
        assert_eq!(device.from_fn(3, |i| i.pow(2))?.to_vec::<usize>()?, [0, 1, 4]);
        let a = device.from_fn((2, 1, 2), |(i, j, k)| 100 * i + 10 * j + k)?;
        assert_eq!(contents(a.view()), (vec![2, 1, 2], DType::U64, vec![0, 1, 100, 101]));
        assert_eq!(device.from_fn([2, 2], |[i, j]| i < j)?.to_vec::<u8>()?, [0, 1, 0, 0]);
        assert_eq!(device.from_fn(a.shape(), |at| at[0] + at[2])?.to_vec::<u8>()?, [0, 1, 1, 2]);
        assert_eq!(device.from_fn((0, 3), |_| -> f32 { unreachable!() })?.shape(), [0, 3]);
        let endless = device.from_fn((usize::MAX, 2), |_| -> f32 { unreachable!() });
        assert_refused(endless, ErrorKind::Shape, "too large");
    }
    // It goes on where the last chunk ended.
    let wide = support::cpu().from_fn((3, 100_000), |(i, j)| Complex::new(i as f64, j as f64))?;
    assert_eq!(wide.item_at::<Complex<f64>>([2, -1])?, Complex::new(2.0, 99_999.0));
    Ok(())
}

#[test]
fn usize_serves_wherever_an_index_does() -> Result<()> {
    for device in support::devices() {
        let x = array![device => 10, 20, 30]?;
        let (order, i): (Vec<usize>, usize) = (vec![2, 0, 2], 1);
        let uploaded = device.from_slice(&order)?;
        for picked in [
            x.index(s![order])?,
            x.index(s![&order])?,
            x.index(s![&order[..]])?,
            x.index(s![order[..]])?,
            x.index(s![uploaded])?,
            x.take(&order, 0, IndexMode::Raise)?,
            x.take(&order[..], 0, IndexMode::Raise)?,
            x.take(&uploaded, 0, IndexMode::Raise)?,
            x.take_along_axis(&uploaded, 0)?,
        ] {
            assert_eq!(picked.to_vec::<i32>()?, [30, 10, 30]);
        }
        assert_eq!(x.index(s![i])?.item::<i32>()?, 20);
        for at in &order {
            assert_eq!(x.index(s![at])?.item::<usize>()?, 10 * (at + 1));
        }
        assert_eq!(uploaded.bincount(None, 0)?.to_vec::<usize>()?, [1, 0, 2]);
        assert_eq!(x.repeat(&uploaded, 0)?.to_vec::<i32>()?, [10, 10, 30, 30]);
        assert_eq!(x.argsort_descending(0)?.eq(&uploaded).to_vec::<bool>()?, [true, false, false]);
        x.at(s![uploaded]).add(i)?;
        assert_eq!(x.to_vec::<i32>()?, [11, 20, 32]);
        assert_eq!(device.from_slice(&[-1isize])?.item::<i8>()?, -1);
    }
    Ok(())
}
