//! The threads and scratch memory of a run of routines.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};

/// It keeps its memory from one matrix to the next. A lack of memory aborts, so callers check first
/// that there is room for [`MATRICES`](Self::MATRICES) more.
pub struct Workspace {
    pub(crate) par: Par,
    memory: MemBuffer,
}

impl Workspace {
    /// The most copies of a matrix that a routine makes.
    pub const MATRICES: usize = 8;

    /// More than one thread come from the rayon pool in which the routines are called.
    pub fn new(threads: usize) -> Self {
        let par = if threads > 1 { Par::rayon(threads) } else { Par::Seq };
        Self { par, memory: MemBuffer::new(StackReq::EMPTY) }
    }

    pub(crate) fn stack(&mut self, needed: StackReq) -> &mut MemStack {
        if !MemStack::new(&mut self.memory).can_hold(needed) {
            self.memory = MemBuffer::new(needed);
        }
        MemStack::new(&mut self.memory)
    }
}
