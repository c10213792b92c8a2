//! The way from arrays into the tasks that run at the call, such as scans and sorts.

use smallvec::SmallVec;

use super::Array;
use crate::error::Result;
use crate::expr::Reg;
use crate::task::{Operand, StageBuilder, Task};

/// What a task is made from.
pub(crate) struct Parts {
    /// Computes the inputs. Its operands have a stride for each axis of their shape.
    pub load: StageBuilder,
    /// Each input's element, in `load`.
    pub values: SmallVec<[Reg; 3]>,
    pub sources: SmallVec<[Operand; 2]>,
    pub targets: SmallVec<[Operand; 2]>,
}

/// Runs the task that `build` makes, unless it has no elements.
///
/// `inputs`, at least one, have one shape and are fused into the task. `sources` are evaluated for
/// it to gather from. It writes `targets`, which share no storage with a source, and no element
/// with each other.
pub(crate) fn run_task(
    inputs: &[&Array],
    sources: &[&Array],
    targets: &[&Array],
    build: impl Fn(Parts) -> Task,
) -> Result<()> {
    let (device, shape) = (inputs[0].device(), inputs[0].shape());
    inputs.iter().chain(sources).chain(targets).try_for_each(|array| array.check_on(device))?;
    targets.iter().try_for_each(|target| target.check_writable())?;
    debug_assert!(inputs.iter().all(|input| input.shape() == shape));
    if shape.contains(&0) {
        return Ok(());
    }
    let cells = |arrays: &[&Array]| arrays.iter().map(|a| a.cell()).collect::<SmallVec<[_; 2]>>();
    let build = |mut load: StageBuilder, values: &[Reg], buffers: &[usize]| {
        load.unsqueeze(shape);
        let mut operands =
            sources.iter().chain(targets).zip(buffers).map(|(array, &buffer)| Operand {
                buffer: Some(buffer),
                dtype: array.dtype,
                offset: array.layout.offset as isize,
                strides: array.layout.strides.clone(),
            });
        let sources = operands.by_ref().take(sources.len()).collect();
        build(Parts { load, values: values.into(), sources, targets: operands.collect() })
    };
    device.retrying(|engine| {
        let inputs =
            inputs.iter().map(|a| engine.input(a.cell(), a.dtype, a.layout.squeezed())).collect();
        engine.run_task(inputs, (&cells(sources), &cells(targets)), &build)
    })
}
