//! The way from arrays into deferred work that has a template of its own.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Array;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Fusing, Inputs, Op, Producer, Producing};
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
    let (device, arrays) = (loads[0][0].device(), loads.iter().copied().flatten());
    arrays.clone().try_for_each(|array| array.check_on(device))?;
    for &dtype in dtypes {
        device.info().check_dtype(dtype)?;
        checked_size(&layout.shape, dtype)?;
    }
    let loads = loads.iter().map(|arrays| (arrays[0].layout.shape.clone(), arrays.len())).collect();
    let op =
        Op::Produce(Arc::new(Producing { loads, shape: layout.shape.clone(), fusing, producer }));
    let mut engine = device.lock();
    let input = |array: &&Array| match fusing {
        Fusing::Plain => engine.stored_input(array.cell(), array.dtype, array.layout.squeezed()),
        _ => engine.input(array.cell(), array.dtype, array.layout.squeezed()),
    };
    let inputs: Inputs = arrays.map(input).collect();
    let cells =
        engine.defer_all(op, inputs, dtypes.iter().map(|&dtype| (dtype, layout.squeezed())));
    let array = |(cell, &dtype)| Array::new(device, cell, layout.clone(), dtype);
    Ok(cells.into_iter().zip(dtypes).map(array).collect())
}
