//! Writes into a view.

use super::{Array, Call, Operand, Parts, Term, run_task};
use crate::error::Result;
use crate::graph::{Op, Recipe};
use crate::task::{Map, Task};

impl Array {
    /// Writes what `call` makes of this array and `value`.
    pub(crate) fn write(
        &self,
        value: Operand,
        call: impl for<'a> FnOnce(&'a Array, Term<'a>) -> Result<Call<'a>>,
    ) -> Result<()> {
        let writing = call(self, value.term())?.start_write(self)?;
        drop(value);
        writing.finish()
    }

    /// Overwrites every element with `value`, broadcast and cast.
    pub(crate) fn overwrite(&self, value: Operand) -> Result<()> {
        self.write(value.without_extra_axes(self.ndim()), |target, value| {
            Ok(Call::new(Op::Copy, [value.to_arg(target.dtype)?], target.dtype))
        })
    }
}

/// Overwrites each target, in order, with a value of its shape. After a failure none has changed.
pub(crate) fn assign_all(mut writes: Vec<(&Array, Array)>) -> Result<()> {
    writes.iter().try_for_each(|(target, _)| target.check_writable())?;
    writes.retain(|(target, _)| target.size() > 0);
    let is_sure = |(target, value): &(&Array, Array)| {
        let engine = target.device().lock();
        engine.may_defer_write(target.cell(), &[value.as_input(&engine)])
    };
    if writes.len() < 2 || writes.iter().all(is_sure) {
        let Some(device) = writes.first().map(|(target, _)| target.device()) else { return Ok(()) };
        // Reserved, so that no wait for another thread, which can be interrupted, comes in between.
        let assign = |(target, value): (&Array, Array)| target.overwrite(value.into());
        return device.indivisibly(|| writes.into_iter().try_for_each(assign));
    }
    let (targets, values): (Vec<_>, Vec<_>) = writes.iter().map(|(to, from)| (*to, from)).unzip();
    let suits_one_kernel = |(place, target): (usize, &&Array)| {
        target.shape() == targets[0].shape()
            && targets[..place].iter().all(|earlier| !earlier.may_share_memory(target))
    };
    match targets.iter().enumerate().all(suits_one_kernel) {
        true => assign_together(&targets, &values),
        false => assign_in_turn(&targets, &values),
    }
}

fn assign_together(targets: &[&Array], values: &[&Array]) -> Result<()> {
    let shape = targets[0].shape();
    run_task(values, targets, |Parts { mut load, values, targets }| {
        targets.into_iter().zip(values).for_each(|(target, value)| load.write(target, value));
        Task::Map(Map::new(shape, load.finish(Vec::new())))
    })
}

fn assign_in_turn(targets: &[&Array], values: &[&Array]) -> Result<()> {
    // The last write changes nothing if it fails.
    let cells: Vec<_> = targets[..targets.len() - 1].iter().map(|target| target.cell()).collect();
    targets[0].device().lock().undoing_on_failure(&cells, |engine| {
        targets.iter().zip(values).try_for_each(|(target, value)| {
            let recipe = Recipe::copy(value.as_input(engine), target.dtype);
            let rest = engine.start_write(target.cell(), target.layout.squeezed(), recipe);
            rest.map_or(Ok(()), |rest| engine.finish_write(rest))
        })
    })
}

impl Operand<'_> {
    /// NumPy lets an assigned value have leading axes of length 1 beyond the target's `ndim`.
    pub(crate) fn without_extra_axes(self, ndim: usize) -> Self {
        if let Term::Array(source) = self.term()
            && let Some(extra @ 1..) = source.ndim().checked_sub(ndim)
            && source.shape()[..extra].iter().all(|&extent| extent == 1)
        {
            return source.with_layout(source.layout.permuted(extra..source.ndim())).into();
        }
        self
    }
}
