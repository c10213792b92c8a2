//! Runs a recursive filter on all blocks of a line at once.
//!
//! A block's outputs, and the state that it leaves, are linear in its samples and in the state that
//! it starts from. So they are matrix products, once `join` has found those states.

use gpuarray_core::{Array, Complex, DType, Device, Index, Order, Result, Scalar};

use super::join::Joiner;
use super::system::System;
use super::tables::Tables;
use crate::lines::{Lines, ZEROS, is_complex};

/// The outputs, for matrices with a row for each line. `x` is not empty, and has the dtype of `state`.
/// The last states are added to `ends`, if they are wanted.
pub(super) fn run(
    system: System,
    x: &Array,
    state: &Array,
    ends: Option<&mut Vec<Array>>,
) -> Result<Array> {
    let (device, dtype, order) = (x.device(), x.dtype(), system.order());
    let (lines, length) = (x.shape()[0], x.length());
    let tables = Tables::cached(system, dtype, length);
    let (block, count) = (tables.block, length.div_ceil(tables.block));
    let matrices = upload(device, &tables.matrices.concat(), dtype)?;
    let to_outputs = matrices.part(0, (block + order) * block)?.reshape([block + order, block])?;
    let to_state =
        matrices.part((block + order) * block, block * order)?.reshape([block, order])?;

    // In a product, a NaN would reach earlier outputs too. So such samples are zeros there, and
    // spoil what follows them afterwards.
    let samples = x.resized(count * block)?.reshape([lines * count, block])?;
    let (is_finite, place) = (|| samples.isfinite(), x.counting(block)?.as_dtype(DType::I32)?);
    // Each row is a block's samples and then the state that it starts from.
    let rows = is_finite().select(&samples, 0).extended(0, order, ZEROS)?.contiguous(Order::C);
    let first_bad = is_finite().select(block, &place).min(-1)?.expand_dims(-1)?;
    let nan = if is_complex(dtype) {
        Complex::new(f64::NAN, f64::NAN).into()
    } else {
        Scalar::from(f64::NAN)
    };

    let joiner = Joiner::new(&tables, device, dtype)?;
    let gains = first_bad.lt(block).select(nan, rows.part(0, block)?.matmul(&to_state)?);
    let gains = gains.reshape([lines, count, order])?;
    let starts = joiner.starts(&state.expand_dims(1)?, &gains)?;
    let rounded = joiner.rounded(&starts)?.reshape([lines * count, order])?;
    rounded.eval()?;
    drop(gains);
    rows.part(block, order)?.at([]).set(rounded)?;
    let sums = rows.matmul(&to_outputs)?;
    let spoilt = place.gt(&first_bad).select(nan, &samples * matrices.part(0, 1)? + &sums);
    let y = place.lt(&first_bad).select(sums, spoilt);

    if let Some(ends) = ends {
        let last_start = starts.index([Index::from(..), (count - 1..).into()])?;
        let left = length - (count - 1) * block;
        let tail = x.part(length - left, left)?;
        let tail_gain = tail.matmul(&to_state.index([Index::from(block - left..)])?)?;
        let end = joiner.end(&last_start, &tail_gain.expand_dims(1)?)?;
        ends.push(joiner.rounded(&end)?.squeeze(1)?);
    }
    y.reshape([lines, count * block])?.part(0, length)
}

/// A vector of a floating-point `dtype`. It is rounded on the host, since the device may lack f64.
pub(super) fn upload(device: Device, values: &[Complex<f64>], dtype: DType) -> Result<Array> {
    let single = |it: &Complex<f64>| Complex::new(it.re as f32, it.im as f32);
    match dtype {
        DType::F32 => device.from_slice(&Vec::from_iter(values.iter().map(|it| it.re as f32))),
        DType::F64 => device.from_slice(&Vec::from_iter(values.iter().map(|it| it.re))),
        DType::ComplexF32 => device.from_slice(&Vec::from_iter(values.iter().map(single))),
        _ => device.from_slice(values),
    }
}
