//! Coordinates and slices of an image with any number of axes.

use gpuarray_core::internal::positions;
use gpuarray_core::{Array, DType, Device, Index, Result};

/// The narrowest dtype for positions among `size` elements, with room to add two of them.
pub(super) fn position_dtype(size: usize) -> DType {
    if size < 1 << 30 { DType::I32 } else { DType::I64 }
}

/// The strides of a dense array in C order.
pub(super) fn dense_strides(shape: &[usize]) -> Vec<isize> {
    let after = |axis: usize| shape[axis + 1..].iter().product::<usize>() as isize;
    (0..shape.len()).map(after).collect()
}

/// Each element's i64 coordinate along `axis`. Its other axes have length 1.
pub(super) fn coordinates(device: Device, shape: &[usize], axis: usize) -> Result<Array> {
    let (mut line, mut strides) = (vec![1; shape.len()], vec![0; shape.len()]);
    (line[axis], strides[axis]) = (shape[axis], 1);
    positions(device, &line, 0, &strides)
}

/// The view that applies `index` to one axis.
pub(super) fn slice_along(array: &Array, axis: usize, index: impl Into<Index>) -> Result<Array> {
    array.index(Vec::from_iter((0..axis).map(|_| Index::from(..)).chain([index.into()])))
}
