//! Frees memory before a lack of it is reported.
//!
//! Any call of a driver can be the one that lacks it, since some allocate at a buffer's first use.

use super::Engine;
use crate::error::{ErrorKind, Result};
use crate::runtime::interrupts;

impl Engine {
    /// Runs `attempt`, and once more after freeing what can be freed if it lacked memory.
    pub fn with_memory<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        match attempt(self) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && !self.reclaiming => {
                self.reclaim();
                interrupts::poll().and_then(|()| attempt(self))
            }
            result => result,
        }
    }

    /// A pending value keeps its inputs alive, so evaluating a small one can free large buffers.
    fn reclaim(&mut self) {
        self.reclaiming = true;
        let mut waiting = self.graph.held_pending();
        // One that does not fit stays pending, and may fit once the others have made room.
        loop {
            let before = waiting.len();
            waiting.retain(|&id| {
                let helps =
                    self.graph.pending(id).is_some() && !self.graph.outweighs_its_buffers(id);
                helps && self.evaluate(id).is_err()
            });
            self.executor.empty_pool();
            if waiting.is_empty() || waiting.len() == before {
                break;
            }
        }
        self.reclaiming = false;
    }
}
