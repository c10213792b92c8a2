//! Runs a long task so that stopping it partway spoils no array.
//!
//! A task that fills only new buffers can always stop. For one that writes in place, the old
//! contents are first copied aside, if that takes little of its time.

use smallvec::SmallVec;

use super::Engine;
use crate::error::{ErrorKind, Result};
use crate::graph::{State, ValueId};
use crate::runtime::{BufferId, Length, Prepared, interrupts};
use crate::schedule::Binding;
use crate::task::{Map, Task};

/// A backup is made only of a buffer for each of whose bytes the task does this much work. The copy
/// then takes at most a third as long. Any other task is no slower than a few passes over it.
const WORK_PER_BYTE: f64 = 12.0;

/// Values with the buffers that hold copies of them.
type Backups = SmallVec<[(ValueId, BufferId); 2]>;

impl Engine {
    /// Runs `task`, which stops at an interrupt if that can be taken back.
    #[inline]
    pub(super) fn run_interruptibly(
        &mut self,
        task: &Task,
        prepared: &mut Prepared,
        (bindings, buffers): (&[Binding], &[BufferId]),
    ) -> Result<()> {
        if !interrupts::is_enabled() {
            return self.executor.run(task, prepared, buffers);
        }
        interrupts::poll()?;
        let backups = match self.executor.length(task, prepared) {
            Length::Brief => None,
            length => self.back_up(task, bindings, length)?,
        };
        let Some(backups) = backups else {
            return interrupts::uninterrupted(|| self.executor.run(task, prepared, buffers));
        };
        let ran = self.executor.run(task, prepared, buffers);
        let settle = |(id, backup)| match ran {
            Ok(()) => {
                self.executor.release(backup);
                Ok(())
            }
            Err(_) => self.restore(id, backup),
        };
        backups.into_iter().map(settle).fold(Ok(()), Result::and).and(ran)
    }

    /// Copies of all that the task overwrites, unless they cost too much time or memory.
    fn back_up(
        &mut self,
        task: &Task,
        bindings: &[Binding],
        length: Length,
    ) -> Result<Option<Backups>> {
        let ids: Vec<_> = task.overwritten().iter().filter_map(|&n| bindings[n].value()).collect();
        let bytes: usize = ids.iter().map(|&id| self.graph[id].bytes()).sum();
        // A host may grant more memory than it has, and kill the process that uses it.
        let mut is_affordable = || {
            length == Length::Long
                && task.work() >= WORK_PER_BYTE * bytes as f64
                && (bytes < 1 << 26
                    || self.executor.free_memory().is_none_or(|free| bytes < free / 2))
        };
        if bytes > 0 && !is_affordable() {
            return Ok(None);
        }
        let mut backups = Backups::new();
        let copied = ids.into_iter().try_for_each(|id| {
            let (buffer, bytes) =
                (self.graph[id].buffer().expect("it is bound"), self.graph[id].bytes());
            backups.push((id, self.executor.allocate(bytes)?));
            self.copy([buffer, backups[backups.len() - 1].1], bytes)
        });
        let Err(error) = copied else { return Ok(Some(backups)) };
        backups.into_iter().for_each(|(_, backup)| self.executor.release(backup));
        if error.kind() == ErrorKind::OutOfMemory { Ok(None) } else { Err(error) }
    }

    fn restore(&mut self, id: ValueId, backup: BufferId) -> Result<()> {
        let value = &self.graph[id];
        let (spoilt, bytes) = (value.buffer().expect("it is bound"), value.bytes());
        if !value.is_shared() {
            self.graph.set_state(id, State::Ready(backup));
            self.executor.release(spoilt);
            return Ok(());
        }
        let copied = interrupts::uninterrupted(|| self.copy([backup, spoilt], bytes));
        self.executor.release(backup);
        copied
    }

    /// Copies `bytes` from the first buffer to the second.
    fn copy(&mut self, buffers: [BufferId; 2], bytes: usize) -> Result<()> {
        self.executor.run(&Task::Map(Map::copy([0, 1], bytes)), &mut Prepared::default(), &buffers)
    }
}
