//! The way from arrays into the tasks that run at the call, such as a bounds check.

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
    pub targets: SmallVec<[Operand; 2]>,
}

/// Runs the task that `build` makes, unless it has no elements.
///
/// `inputs`, at least one, have one shape and are fused into the task. It writes `targets`, which
/// share no element with each other.
pub(crate) fn run_task(
    inputs: &[&Array],
    targets: &[&Array],
    build: impl Fn(Parts) -> Task,
) -> Result<()> {
    let (device, shape) = (inputs[0].device(), inputs[0].shape());
    inputs.iter().chain(targets).try_for_each(|array| array.check_on(device))?;
    targets.iter().try_for_each(|target| target.check_writable())?;
    debug_assert!(inputs.iter().all(|input| input.shape() == shape));
    if shape.contains(&0) {
        return Ok(());
    }
    let cells: SmallVec<[_; 2]> = targets.iter().map(|target| target.cell()).collect();
    let build = |load: StageBuilder, values: &[Reg], buffers: &[usize]| {
        let operand =
            |(array, &buffer): (&&Array, _)| Operand::of(buffer, array.dtype, &array.layout);
        build(Parts {
            load,
            values: values.into(),
            targets: targets.iter().zip(buffers).map(operand).collect(),
        })
    };
    device.retrying(|engine| {
        let inputs = inputs.iter().map(|input| input.as_input(engine)).collect();
        engine.run_task((inputs, shape), &cells, &build)
    })
}
