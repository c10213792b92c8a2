//! The way from arrays into deferred work that has a template of its own.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Array, Parts, run_task};
use crate::dtype::DType;
use crate::engine::Engine;
use crate::error::Result;
use crate::graph::{Applied, Expansion, Fusing, Input, Inputs, Op, Primitive, Prologue, Reducing};
use crate::layout::{Layout, checked_size};

pub(crate) type Results = SmallVec<[Array; 1]>;

impl<P: Primitive + 'static> Applied<P> {
    /// `primitive` with a prologue for each list of arrays, which have one shape. Each of its
    /// `results` has a dense layout.
    pub(crate) fn new(
        primitive: P,
        prologues: &[&[&Array]],
        fusing: Fusing,
        results: impl IntoIterator<Item = (DType, Layout)>,
    ) -> Self {
        let prologue = |arrays: &&[&Array]| (arrays[0].layout.shape.clone(), arrays.len());
        let (prologues, results) =
            (prologues.iter().map(prologue).collect(), results.into_iter().collect());
        Self { prologues, results, fusing, has_base: false, primitive }
    }

    /// Its deferred results. `sources`, which are not empty, are materialised for it.
    pub(crate) fn defer(self, inputs: &[&Array], sources: &[&Array]) -> Result<Results> {
        let (results, fuses) = (self.results.clone(), self.fusing.takes_inputs());
        // With no epilogue to take them, the results will be stored.
        for (dtype, layout) in results.iter().filter(|_| !self.fusing.has_epilogue()) {
            inputs[0]
                .device()
                .info()
                .check_fits(checked_size(&layout.shape, *dtype)? * dtype.itemsize())?;
        }
        let inputs = inputs.iter().map(|&input| (input, fuses));
        let inputs = inputs.chain(sources.iter().map(|&source| (source, false)));
        defer(Op::Primitive(Arc::new(self)), &Vec::from_iter(inputs), results)
    }
}

/// The one deferred result of `primitive`. Each of `inputs` gets a prologue of its own.
pub(crate) fn defer_primitive(
    primitive: impl Primitive + 'static,
    inputs: &[&Array],
    fusing: Fusing,
    layout: Layout,
    dtype: DType,
) -> Result<Array> {
    let prologues: SmallVec<[_; 2]> = inputs.iter().map(std::slice::from_ref).collect();
    Ok(Applied::new(primitive, &prologues, fusing, [(dtype, layout)]).defer(inputs, &[])?.remove(0))
}

/// The deferred results of a reduction, one for each of `dtypes`. The inputs have one shape.
pub(crate) fn defer_reduction(
    reducing: Reducing,
    inputs: &[&Array],
    layout: Layout,
    dtypes: &[DType],
) -> Result<Results> {
    let inputs: SmallVec<[_; 2]> = inputs.iter().map(|&input| (input, true)).collect();
    let results = dtypes.iter().map(|&dtype| (dtype, layout.clone())).collect();
    defer(Op::Reduce(Arc::new(reducing)), &inputs, results)
}

/// Each input comes with whether it may be fused.
fn defer(
    op: Op,
    inputs: &[(&Array, bool)],
    results: SmallVec<[(DType, Layout); 1]>,
) -> Result<Results> {
    let device = inputs[0].0.device();
    inputs.iter().try_for_each(|(array, _)| array.check_on(device))?;
    for (dtype, layout) in &results {
        device.info().check_dtype(*dtype)?;
        checked_size(&layout.shape, *dtype)?;
    }
    let mut engine = device.lock_to_add()?;
    let input = |&(array, fuses): &(&Array, bool)| match fuses {
        true => array.as_input(&engine),
        false => engine.stored_input(array.cell(), array.dtype, array.layout.squeezed()),
    };
    let inputs: Inputs = inputs.iter().map(input).collect();
    let cells =
        engine.defer_all(op, inputs, results.iter().map(|(dtype, it)| (*dtype, it.squeezed())));
    let array = |(cell, (dtype, layout))| Array::new(device, cell, layout, dtype);
    Ok(cells.into_iter().zip(results).map(array).collect())
}

impl Array {
    /// Its present contents, to be used before the lock is released.
    pub(crate) fn as_input(&self, engine: &Engine) -> Input {
        engine.input(self.cell(), self.dtype, self.layout.squeezed())
    }

    /// Lets `primitive`, which has one task and one prologue for the `inputs`, write into this array.
    pub(crate) fn scatter(
        &self,
        primitive: impl Primitive + 'static,
        inputs: &[&Array],
    ) -> Result<()> {
        inputs.iter().try_for_each(|input| input.check_on(self.device()))?;
        self.check_writable()?;
        if inputs[0].size() == 0 || self.size() == 0 {
            return Ok(());
        }
        let mut engine = self.device().lock_to_add()?;
        let views: Inputs = inputs.iter().map(|input| input.as_input(&engine)).collect();
        if engine.may_defer_write(self.cell(), &views) {
            let result = (self.dtype, self.layout.clone());
            let applied = Applied::new(primitive, &[inputs], Fusing::Inputs, [result]);
            engine.defer_scatter(
                self.cell(),
                Arc::new(Applied { has_base: true, ..applied }),
                views,
            );
            return Ok(());
        }
        drop(engine);
        run_task(inputs, &[self], |Parts { load, values, targets }| {
            let prologues = smallvec![Prologue { stage: load, values }];
            let results = targets.into_iter().map(Some).collect();
            let mut expansion = Expansion { prologues, results, ..Expansion::default() };
            primitive.expand(&mut expansion);
            expansion.tasks.remove(0)
        })
    }
}
