//! Finds room on the host for more values ahead of time, since Rust aborts when it has none.

use super::{Graph, Value};
use crate::error::Result;
use crate::runtime::host;

/// Room is found for so many more values at a time.
const STEP: usize = 4096;
/// One operation adds fewer values than this.
const SLACK: usize = 1024;
/// What a value can take in the lists that grow beside the arena, which double all at once.
const BYTES_IN_LISTS: usize = 64;

impl Graph {
    /// Checks that one more operation can be recorded.
    #[inline]
    pub fn check_room(&mut self) -> Result<()> {
        // What was freed may have been put to other uses since.
        self.room = self.room.min(self.values.len() + STEP);
        if self.values.len() < self.room { Ok(()) } else { self.find_room() }
    }

    #[cold]
    fn find_room(&mut self) -> Result<()> {
        let (count, capacity) = (self.values.len(), self.values.capacity());
        if count < STEP {
            // The headroom is for such small amounts.
            self.room = STEP;
            return Ok(());
        }
        let growth = if count + STEP + SLACK > capacity { capacity.max(STEP + SLACK) } else { 0 };
        let bytes = growth * size_of::<Value>() + count * BYTES_IN_LISTS;
        host::check_headroom(bytes)?;
        self.values.try_reserve(STEP + SLACK).map_err(|_| host::refusal(bytes))?;
        self.room = count + STEP;
        Ok(())
    }
}
