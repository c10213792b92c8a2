//! Collectives on arrays of any layout and dtype, over a backend's [`Transport`].

mod agreement;
mod clique_id;
mod encoding;
mod exchange;

use std::fmt;

pub use clique_id::CliqueId;
use encoding::Encoding;

use super::elementwise::binary;
use crate::array::Array;
use crate::backend::network::{Collective, Network, ReduceOp, Transport};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::expr::BinaryOp;
use crate::layout::{Layout, Order};
use crate::runtime::interrupts;
use crate::s;

/// One rank of a clique: a thread or process with a CUDA device of its own.
///
/// Every rank makes the same calls in the same order, on arrays of one shape and dtype. Layouts
/// may differ, since elements meet by their index. A result has its operand's dtype; f16 and bf16
/// are reduced in f32.
///
/// A call holds the device until every rank has made it, and then queues the transfer in order
/// with the device's other work. If the calls differ, or a rank has a bad argument or no memory,
/// every rank gets an error, no array changes, and the clique goes on working.
///
/// Dropping it waits for the device, and may wait for the machine's other ranks to drop theirs.
///
/// ```no_run
/// use gpuarray::collectives::{CliqueId, Communicator, ReduceOp};
///
/// let devices = [gpuarray::device("cuda0")?, gpuarray::device("cuda1")?];
/// let id = CliqueId::new(devices[0])?;
/// let work = |rank: usize| {
///     let communicator = Communicator::new(devices[rank], id, rank, 2)?;
///     let mine = devices[rank].from_slice(&[rank as f32, 1.0])?;
///     communicator.all_reduce(&mine, ReduceOp::Sum)?.to_vec::<f32>()
/// };
/// let totals = std::thread::scope(|scope| {
///     [0, 1].map(|rank| scope.spawn(move || work(rank))).map(|thread| thread.join().unwrap())
/// });
/// for total in totals {
///     assert_eq!(total?, [1.0, 2.0]);
/// }
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub struct Communicator {
    transport: Box<dyn Transport>,
    rank: usize,
    size: usize,
    /// Room for each rank's notice, made ahead so that a rank with no memory left can say so.
    notices: Array,
}

fn network_of(device: Device) -> Result<Box<dyn Network>> {
    device.check_not_inherited()?;
    let network = device.lock().executor.stream().map(|stream| stream.network());
    let Some(network) = network else {
        bail!(Unsupported, "collectives need a CUDA device, and {device} is not one");
    };
    Ok(network)
}

/// A communicator over whatever transport `join` gives, on a device whose buffers have addresses.
///
/// # Errors
/// If `rank` is not below `size`, memory runs out, or `join` fails.
pub fn communicator_over(
    device: Device,
    rank: usize,
    size: usize,
    join: impl FnOnce() -> Result<Box<dyn Transport>>,
) -> Result<Communicator> {
    if rank >= size || i32::try_from(size).is_err() {
        bail!(Value, "there can be no rank {rank} in a clique of {size}");
    }
    let layout = Layout::contiguous(&[size, agreement::NOTICE_BYTES], Order::C);
    let notices = device.allocate(layout, DType::U8)?;
    Ok(Communicator { transport: join()?, rank, size, notices })
}

impl Communicator {
    /// Joins the clique `id` as number `rank` of `size`, and waits until all the others have.
    ///
    /// # Errors
    /// As for [`CliqueId::new`], or if `rank` is not below `size`, two ranks have the same GPU, or
    /// the maker of `id` cannot be reached.
    pub fn new(device: Device, id: CliqueId, rank: usize, size: usize) -> Result<Self> {
        let join = || {
            let network = network_of(device)?;
            interrupts::blocking(move || network.join(&id.to_bytes(), rank, size))?
        };
        communicator_over(device, rank, size, join).during("Communicator::new")
    }

    /// The device on which this rank's arrays are.
    pub fn device(&self) -> Device {
        self.notices.device()
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The ranks' arrays joined by `op`, on every rank.
    ///
    /// # Errors
    /// If the ranks' calls differ, or on any rank the array is on another device or memory runs
    /// out; or if NCCL fails.
    pub fn all_reduce(&self, array: &Array, op: ReduceOp) -> Result<Array> {
        let total = self.joined(Collective::AllReduce { op }, array, op).during("all_reduce")?;
        Ok(total.expect("every rank receives"))
    }

    /// The ranks' arrays joined by `op` on the rank `root`, and `None` on the others.
    ///
    /// # Errors
    /// As for [`all_reduce`](Self::all_reduce), or if there is no such rank.
    pub fn reduce(&self, array: &Array, op: ReduceOp, root: usize) -> Result<Option<Array>> {
        self.joined(Collective::Reduce { op, root }, array, op).during("reduce")
    }

    /// This rank's part of the ranks' arrays joined by `op`. The first axis is split evenly.
    ///
    /// # Errors
    /// As for [`all_reduce`](Self::all_reduce), or if the ranks do not divide the first axis.
    pub fn reduce_scatter(&self, array: &Array, op: ReduceOp) -> Result<Array> {
        let part = self.joined(Collective::ReduceScatter { op }, array, op);
        Ok(part.during("reduce_scatter")?.expect("every rank receives"))
    }

    /// The ranks' arrays stacked along a new first axis, on every rank.
    ///
    /// # Errors
    /// As for [`all_reduce`](Self::all_reduce).
    pub fn all_gather(&self, array: &Array) -> Result<Array> {
        self.gathered(Collective::AllGather, array).during("all_gather")
    }

    /// Overwrites `array` with that of the rank `root`.
    ///
    /// # Errors
    /// As for [`reduce`](Self::reduce), or if `array` is read-only on a rank other than `root`.
    pub fn broadcast(&self, array: &Array, root: usize) -> Result<()> {
        let call = Collective::Broadcast { root };
        let received = self.exchange(call, array, call, || Ok(array.view())).during("broadcast")?;
        // An ordinary write, so deferred readers keep the old contents. A dense array then takes
        // over the new buffer with no launch.
        received.map_or(Ok(()), |received| array.overwrite(received.into())).during("broadcast")
    }

    fn gathered(&self, call: Collective, array: &Array) -> Result<Array> {
        let all = self.exchange(call, array, Collective::AllGather, || Ok(array.view()))?;
        Ok(all.expect("every rank receives"))
    }

    /// What this rank gets from a `call` that reduces by `op`.
    fn joined(&self, call: Collective, array: &Array, op: ReduceOp) -> Result<Option<Array>> {
        let Some(encoding) = Encoding::of(array.dtype(), op) else {
            return self.joined_here(call, &self.gathered(call, array)?, op);
        };
        let call_sent = match call {
            Collective::AllReduce { .. } => Collective::AllReduce { op: encoding.op },
            Collective::Reduce { root, .. } => Collective::Reduce { op: encoding.op, root },
            _ => Collective::ReduceScatter { op: encoding.op },
        };
        let received = self.exchange(call, array, call_sent, || encoding.encode(array))?;
        received.map(|received| encoding.decode(received, array.dtype())).transpose()
    }

    /// The same from `all` the ranks' arrays, by our own kernels.
    fn joined_here(&self, call: Collective, all: &Array, op: ReduceOp) -> Result<Option<Array>> {
        let all = match call {
            Collective::Reduce { root, .. } if root != self.rank => return Ok(None),
            Collective::ReduceScatter { .. } => {
                let rows = all.shape()[1] / self.size;
                all.index(s![.., self.rank * rows..(self.rank + 1) * rows])?
            }
            _ => all.view(),
        };
        let op = match op {
            ReduceOp::Sum => BinaryOp::Add,
            ReduceOp::Prod => BinaryOp::Multiply,
            ReduceOp::Max => BinaryOp::Maximum,
            ReduceOp::Min => BinaryOp::Minimum,
        };
        let join = |total: Array, rank: usize| binary(op, total, all.index(s![rank])?);
        (1..self.size).try_fold(all.index(s![0])?.try_copy(Order::C)?, join).map(Some)
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Communicator(rank {} of {}, {})", self.rank, self.size, self.device())
    }
}
