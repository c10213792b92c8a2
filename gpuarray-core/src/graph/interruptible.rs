//! Runs a long task so that stopping it partway spoils no array.
//!
//! A task that fills only new buffers can always stop. For one that writes in place, the old
//! contents are first copied aside, if that takes little of its time.

use smallvec::{SmallVec, smallvec};

use super::fusion::{Binding, Kernel};
use super::value::State;
use super::{Graph, ValueId};
use crate::dtype::DType;
use crate::error::{ErrorKind, Result};
use crate::runtime::{BufferId, Executor, Length, Prepared, interrupts};
use crate::task::{Map, Operand, StageBuilder, Task};

/// A backup is made only of a buffer for each of whose bytes the task does this much work. The copy
/// then takes at most a third as long. Any other task is no slower than a few passes over it.
const WORK_PER_BYTE: f64 = 12.0;

/// Values with the buffers that hold copies of them.
type Backups = SmallVec<[(ValueId, BufferId); 2]>;

impl Graph {
    /// Runs the task of `kernel`, which stops at an interrupt if that can be taken back.
    #[inline]
    pub(super) fn run_interruptibly(
        &mut self,
        kernel: &Kernel,
        prepared: &mut Prepared,
        buffers: &[BufferId],
        executor: &mut dyn Executor,
    ) -> Result<()> {
        if !interrupts::is_enabled() {
            return executor.run(&kernel.task, prepared, buffers);
        }
        interrupts::poll()?;
        let backups = match executor.length(&kernel.task, prepared) {
            Length::Brief => None,
            length => self.back_up(kernel, length, executor)?,
        };
        let Some(backups) = backups else {
            return interrupts::uninterrupted(|| executor.run(&kernel.task, prepared, buffers));
        };
        let ran = executor.run(&kernel.task, prepared, buffers);
        let settle = |(id, backup)| match ran {
            Ok(()) => {
                executor.release(backup);
                Ok(())
            }
            Err(_) => self.restore(id, backup, executor),
        };
        backups.into_iter().map(settle).fold(Ok(()), Result::and).and(ran)
    }

    /// Copies of all that the task overwrites, unless they cost too much time or memory.
    fn back_up(
        &self,
        kernel: &Kernel,
        length: Length,
        executor: &mut dyn Executor,
    ) -> Result<Option<Backups>> {
        let existing = |number: usize| match kernel.bindings[number] {
            Binding::Of(id) => Some(id),
            Binding::New { .. } => None,
        };
        let ids: Vec<_> = kernel.task.overwritten().into_iter().filter_map(existing).collect();
        let bytes: usize = ids.iter().map(|&id| self[id].bytes()).sum();
        // A host may grant more memory than it has, and kill the process that uses it.
        let mut is_affordable = || {
            length == Length::Long
                && kernel.task.work() >= WORK_PER_BYTE * bytes as f64
                && (bytes < 1 << 26 || executor.free_memory().is_none_or(|free| bytes < free / 2))
        };
        if bytes > 0 && !is_affordable() {
            return Ok(None);
        }
        let mut backups = Backups::new();
        let copied = ids.into_iter().try_for_each(|id| {
            let (buffer, bytes) = (self[id].buffer().expect("it is bound"), self[id].bytes());
            backups.push((id, executor.allocate(bytes)?));
            copy(executor, [buffer, backups[backups.len() - 1].1], bytes)
        });
        let Err(error) = copied else { return Ok(Some(backups)) };
        backups.into_iter().for_each(|(_, backup)| executor.release(backup));
        if error.kind() == ErrorKind::OutOfMemory { Ok(None) } else { Err(error) }
    }

    fn restore(
        &mut self,
        id: ValueId,
        backup: BufferId,
        executor: &mut dyn Executor,
    ) -> Result<()> {
        let value = &mut self.values[id];
        let spoilt = value.buffer().expect("it is bound");
        if !value.is_shared() {
            value.state = State::Ready(backup);
            executor.release(spoilt);
            return Ok(());
        }
        let copied = interrupts::uninterrupted(|| copy(executor, [backup, spoilt], value.bytes()));
        executor.release(backup);
        copied
    }
}

/// Copies `bytes` from the first buffer to the second.
fn copy(executor: &mut dyn Executor, buffers: [BufferId; 2], bytes: usize) -> Result<()> {
    let dtype = DType::unsigned_of_size(1 << bytes.trailing_zeros().min(3));
    let operand =
        |number| Operand { buffer: Some(number), dtype, offset: 0, strides: smallvec![1] };
    let mut stage = StageBuilder::default();
    let word = stage.read(operand(0));
    stage.write(operand(1), word);
    let task = Task::Map(Map::new(&[bytes / dtype.itemsize()], stage.finish(Vec::new())));
    executor.run(&task, &mut Prepared::default(), &buffers)
}
