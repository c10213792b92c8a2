//! Small steps on vectors of indices and values. None waits, unless it says so.

use gpuarray_core::internal::positions;
use gpuarray_core::{Array, DType, Device, Index, IndexMode, Result, checked as f, concat};

pub fn iota(device: Device, length: usize) -> Result<Array> {
    positions(device, &[length], 0, &[1])
}

/// A view of `x` if it has `dtype`, and else a copy.
pub fn cast(x: &Array, dtype: DType) -> Result<Array> {
    if x.dtype() == dtype { Ok(x.view()) } else { f::astype(x, dtype) }
}

pub fn wide(indices: &Array) -> Result<Array> {
    cast(indices, DType::I64)
}

/// A view of `begin..end` along the first axis.
pub fn part(x: &Array, begin: usize, end: usize) -> Result<Array> {
    x.index([Index::from(begin..end)])
}

/// Views of all but the last element, and of all but the first.
pub fn neighbours(x: &Array) -> Result<[Array; 2]> {
    let pairs = x.size().saturating_sub(1);
    Ok([part(x, 0, pairs)?, part(x, x.size() - pairs, x.size())?])
}

/// The elements at `places`, or the nearest that there are. An empty vector gives zeros.
pub fn gather(x: &Array, places: &Array) -> Result<Array> {
    match x.size() {
        0 => x.device().zeros(places.shape(), x.dtype()),
        _ => x.take(places, 0, IndexMode::Clip),
    }
}

pub fn with_first(first: usize, x: &Array) -> Result<Array> {
    concat(&[&x.device().full(1, first, x.dtype())?, x], 0)
}

pub fn with_last(x: &Array, last: usize) -> Result<Array> {
    concat(&[x, &x.device().full(1, last, x.dtype())?], 0)
}

/// Some integers of the device's, for one wait.
pub fn download<const N: usize>(numbers: [Array; N]) -> Result<[i64; N]> {
    let numbers: Vec<_> = numbers.iter().map(|it| wide(it)?.reshape(1)).collect::<Result<_>>()?;
    let numbers = concat(&numbers, 0)?.to_vec::<i64>()?;
    Ok(std::array::from_fn(|place| numbers[place]))
}

/// The least and the greatest element, which are 0 and -1 if there is none.
pub fn bounds(indices: &Array) -> Result<[Array; 2]> {
    let number = |value: i64| indices.device().full((), value, DType::I64);
    match indices.size() {
        0 => Ok([number(0)?, number(-1)?]),
        _ => Ok([wide(indices)?.min(..)?, wide(indices)?.max(..)?]),
    }
}

/// I32 if that holds the dtypes `given` and these counts, and else I64.
pub fn index_dtype(given: &[DType], counts: &[usize]) -> DType {
    let is_narrow = |dtype: &DType| dtype.itemsize() < 4 || *dtype == DType::I32;
    let fits = given.iter().all(is_narrow) && counts.iter().all(|&it| it <= i32::MAX as usize);
    if fits { DType::I32 } else { DType::I64 }
}
