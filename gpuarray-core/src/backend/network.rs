//! What a backend provides for collectives: NCCL's five calls, on dense memory.

use crate::dtype::DType;
use crate::error::Result;

/// How a collective joins the elements that the ranks have at one index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReduceOp {
    /// As `numpy.add` does: integers wrap, and `bool` gives *or*.
    Sum,
    /// As `numpy.multiply` does: integers wrap, and `bool` gives *and*.
    Prod,
    /// As `numpy.maximum` does: NaN wins.
    Max,
    /// As `numpy.minimum` does: NaN wins.
    Min,
}

/// An operation in which every rank takes part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Communicator` describes each")]
pub enum Collective {
    AllReduce { op: ReduceOp },
    Reduce { op: ReduceOp, root: usize },
    ReduceScatter { op: ReduceOp },
    Broadcast { root: usize },
    AllGather,
}

/// One rank's part in a collective.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// What is done.
    pub collective: Collective,
    /// An integer of 1, 4 or 8 bytes, or for a sum or product f32 or f64.
    pub dtype: DType,
    /// The elements at each address, never 0. A scatter sends, and a gather receives, this many
    /// for each rank.
    pub count: usize,
    /// An address, or 0 away from the root of a broadcast.
    pub send: usize,
    /// An address, or 0 away from the root of a reduce. At the root of a broadcast it is `send`,
    /// and is left alone. A gather's `send` may be this rank's part of it.
    pub receive: usize,
}

/// The way from one device to others. Its calls need no lock.
pub trait Network: Send {
    /// Names a new clique, and starts listening for its ranks.
    fn new_clique(&self) -> Result<[u8; 128]>;

    /// Waits until all ranks have joined. `rank` is below `size`, which fits an i32.
    fn join(&self, clique: &[u8; 128], rank: usize, size: usize) -> Result<Box<dyn Transport>>;
}

/// One rank's connection to the others.
#[allow(unsafe_code, reason = "declares a call that takes addresses")]
pub trait Transport: Send + Sync {
    /// Puts `transfer` in the device's queue. It may wait for the other ranks to do so.
    ///
    /// # Safety
    /// The caller holds the device's lock, and the addresses are valid for work that is queued now.
    /// The next transfer of every rank differs from this one in its addresses alone.
    unsafe fn queue(&self, transfer: Transfer) -> Result<()>;

    /// Leaves a call halfway. The ranks are then out of step, so every later transfer must fail.
    fn abandon(&self);
}
