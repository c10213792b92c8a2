//! The way from arrays into deferred work that has a template of its own.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Array;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Fusing, Inputs, Op, Producer, Producing, Reducing};
use crate::layout::{Layout, checked_size};

/// The deferred result of `producer`, cast to `dtype` in the dense `layout`. Each of `inputs`, of
/// which there is at least one, gets a load stage of its own.
pub(crate) fn produce(
    producer: impl Producer,
    inputs: &[&Array],
    fusing: Fusing,
    layout: Layout,
    dtype: DType,
) -> Result<Array> {
    let loads: SmallVec<[_; 2]> = inputs.iter().map(std::slice::from_ref).collect();
    Ok(produce_all(producer, &loads, fusing, layout, &[dtype])?.remove(0))
}

/// The same with a result for each of `dtypes`. The arrays of each load have one shape.
pub(crate) fn produce_all(
    producer: impl Producer,
    loads: &[&[&Array]],
    fusing: Fusing,
    layout: Layout,
    dtypes: &[DType],
) -> Result<SmallVec<[Array; 1]>> {
    let inputs: SmallVec<[_; 2]> = loads.iter().copied().flatten().copied().collect();
    let loads = loads.iter().map(|arrays| (arrays[0].layout.shape.clone(), arrays.len())).collect();
    let work = Producing { loads, shape: layout.shape.clone(), fusing, producer };
    defer(Op::Produce(Arc::new(work)), &inputs, layout, dtypes)
}

/// The deferred results of a reduction, one for each of `dtypes`. The inputs have one shape.
pub(crate) fn defer_reduction(
    reducing: Reducing,
    inputs: &[&Array],
    layout: Layout,
    dtypes: &[DType],
) -> Result<SmallVec<[Array; 1]>> {
    defer(Op::Reduce(Arc::new(reducing)), inputs, layout, dtypes)
}

fn defer(
    op: Op,
    inputs: &[&Array],
    layout: Layout,
    dtypes: &[DType],
) -> Result<SmallVec<[Array; 1]>> {
    let device = inputs[0].device();
    inputs.iter().try_for_each(|array| array.check_on(device))?;
    for &dtype in dtypes {
        device.info().check_dtype(dtype)?;
        checked_size(&layout.shape, dtype)?;
    }
    let is_plain = matches!(&op, Op::Produce(work) if work.fusing == Fusing::Plain);
    let mut engine = device.lock_to_add()?;
    let input = |array: &&Array| match is_plain {
        true => engine.stored_input(array.cell(), array.dtype, array.layout.squeezed()),
        false => engine.input(array.cell(), array.dtype, array.layout.squeezed()),
    };
    let inputs: Inputs = inputs.iter().map(input).collect();
    let cells =
        engine.defer_all(op, inputs, dtypes.iter().map(|&dtype| (dtype, layout.squeezed())));
    let array = |(cell, &dtype)| Array::new(device, cell, layout.clone(), dtype);
    Ok(cells.into_iter().zip(dtypes).map(array).collect())
}
