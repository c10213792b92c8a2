//! Collectives by NCCL, on the device's stream.

mod library;

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{ptr, thread};

use gpuarray_core::collectives::ReduceOp;
use gpuarray_core::internal::{Collective, Network, Transfer, Transport, generation};
use gpuarray_core::{DType, Error, ErrorKind, Result};
use library::{Comm, Library, UniqueId};

use crate::queue::Queue;
use crate::sys;

// NCCL tells the device by the current context.
impl Network for Queue {
    fn new_clique(&self) -> Result<[u8; 128]> {
        let _entered = self.context.enter()?;
        let (library, mut id) = (Library::get(self.newest_usable)?, UniqueId([0; 128]));
        // SAFETY: NCCL writes one id.
        library.check(unsafe { (library.unique_id)(&mut id) }).map(|()| id.0)
    }

    fn join(&self, clique: &[u8; 128], rank: usize, size: usize) -> Result<Box<dyn Transport>> {
        let (_entered, library) = (self.context.enter()?, Library::get(self.newest_usable)?);
        let (id, mut comm) = (UniqueId(*clique), ptr::null_mut());
        // SAFETY: NCCL writes one handle. It checks the id, and the numbers.
        let status = unsafe { (library.init_rank)(&mut comm, size as c_int, id, rank as c_int) };
        library.check(status)?;
        let (generation, has_failed) = (generation(), false.into());
        Ok(Box::new(Rank { device: *self, library, comm, generation, has_failed }))
    }
}

/// An NCCL communicator.
struct Rank {
    device: Queue,
    library: &'static Library,
    comm: Comm,
    /// Of the process that made it.
    generation: u64,
    /// After a failure NCCL allows only an abort.
    has_failed: AtomicBool,
}

// SAFETY: any thread may use a communicator, and `queue` lets only one do so at a time.
unsafe impl Send for Rank {}
// SAFETY: as above.
unsafe impl Sync for Rank {}

/// `ncclDataType_t`.
fn data_type(dtype: DType) -> c_int {
    match dtype {
        DType::I8 => 0,
        DType::U8 => 1,
        DType::I32 => 2,
        DType::U32 => 3,
        DType::I64 => 4,
        DType::U64 => 5,
        DType::F32 => 7,
        DType::F64 => 8,
        _ => unreachable!("no transfer has {dtype}"),
    }
}

/// `ncclRedOp_t`.
fn operation(op: ReduceOp) -> c_int {
    match op {
        ReduceOp::Sum => 0,
        ReduceOp::Prod => 1,
        ReduceOp::Max => 2,
        ReduceOp::Min => 3,
        _ => unreachable!("no transfer has {op:?}"),
    }
}

impl Transport for Rank {
    unsafe fn queue(&self, transfer: Transfer) -> Result<()> {
        if self.has_failed.load(Ordering::Relaxed) {
            let message = "an earlier call failed or was interrupted; drop every rank's \
                           communicator, and make new ones";
            return Err(Error::new(ErrorKind::Driver, message));
        }
        let _entered = self.device.context.enter()?;
        let Transfer { collective, dtype, count, send, receive } = transfer;
        let (nccl, comm, stream) = (self.library, self.comm, self.device.stream);
        let dtype = data_type(dtype);
        // SAFETY: the caller vouches for the memory and the other ranks, and the lock that it holds
        // keeps other threads from every communicator of this device.
        let status = unsafe {
            match collective {
                Collective::AllReduce { op } => {
                    (nccl.all_reduce)(send, receive, count, dtype, operation(op), comm, stream)
                }
                Collective::Reduce { op, root } => {
                    let (op, root) = (operation(op), root as c_int);
                    (nccl.reduce)(send, receive, count, dtype, op, root, comm, stream)
                }
                Collective::ReduceScatter { op } => {
                    (nccl.reduce_scatter)(send, receive, count, dtype, operation(op), comm, stream)
                }
                Collective::Broadcast { root } => {
                    (nccl.broadcast)(send, receive, count, dtype, root as c_int, comm, stream)
                }
                Collective::AllGather => {
                    (nccl.all_gather)(send, receive, count, dtype, comm, stream)
                }
            }
        };
        nccl.check(status).inspect_err(|_| self.abandon())
    }

    fn abandon(&self) {
        self.has_failed.store(true, Ordering::Relaxed);
    }
}

impl Drop for Rank {
    fn drop(&mut self) {
        // A forked child has neither NCCL's threads nor a driver, and shares the parent's sockets.
        if self.generation != generation() {
            return;
        }
        let Ok(_entered) = self.device.context.enter() else { return };
        // SAFETY: the stream is never destroyed, and the communicator is freed once. Its last
        // transfer, which other ranks need, has finished unless something has failed.
        unsafe {
            let is_whole = !*self.has_failed.get_mut()
                && sys::cuStreamSynchronize(self.device.stream) == sys::Status::SUCCESS;
            // Destroying can wait for other ranks, which after a panic are waiting for this one.
            match is_whole && !thread::panicking() {
                true => (self.library.destroy)(self.comm),
                false => (self.library.abort)(self.comm),
            };
        }
    }
}
