//! The way from arrays to a transport: checks, dense buffers, the ranks' agreement, the transfer.

use super::{Communicator, agreement};
use crate::array::Array;
use crate::backend::network::{Collective, Transfer};
use crate::device::Locked;
use crate::dtype::DType;
use crate::error::{Result, bail};
use crate::layout::{Dims, Layout, Order, Tuple, checked_size};
use crate::runtime::interrupts;

/// The arrays, both in C order, that one rank's transfer reads and fills.
struct Ends {
    sent: Option<Array>,
    /// New, so nothing is waiting to read it.
    received: Option<Array>,
}

impl Communicator {
    /// Carries out the user's `call` on `array` as `call_sent` on what `encode` makes of it, and
    /// gives what this rank receives. A failure up to the transfer is told to the other ranks.
    #[allow(unsafe_code)]
    pub(super) fn exchange(
        &self,
        call: Collective,
        array: &Array,
        call_sent: Collective,
        encode: impl FnOnce() -> Result<Array>,
    ) -> Result<Option<Array>> {
        self.device().check_not_inherited()?;
        let ends = self.check(call, array).and_then(|()| self.ends(call_sent, &encode()?));
        let mut engine = self.device().lock();
        let ready = ends.and_then(|ends| Ok((ends.transfer(&mut engine, call_sent)?, ends)));
        // Until its notice has gone, a rank can leave as if it had not made the call.
        interrupts::poll()?;
        let notice = agreement::notice(call, array, ready.as_ref().err());
        let notices = self.gather_notices(&mut engine, &notice);
        let (transfer, ends) = ready?;
        agreement::check(&notices?)?;
        if transfer.count > 0 {
            // SAFETY: the lock has been held since `ends` gave the addresses, and a buffer is
            // reused only by later work in the same queue. The ranks have agreed on the call, the
            // shape and the dtype, from which all else follows.
            unsafe { self.transport.queue(transfer) }?;
        }
        Ok(ends.received)
    }

    fn check(&self, call: Collective, array: &Array) -> Result<()> {
        array.check_on(self.device())?;
        let (size, shape) = (self.size, array.shape());
        match call {
            Collective::Reduce { root, .. } | Collective::Broadcast { root } if root >= size => {
                bail!(Value, "the root is {root}, but the ranks are 0 to {}", size - 1)
            }
            Collective::Broadcast { root } if root != self.rank => array.check_writable(),
            Collective::ReduceScatter { .. } if shape.first().is_none_or(|n| n % size != 0) => {
                bail!(Shape, "shape {} has no first axis that {size} ranks divide", Tuple(shape))
            }
            _ => Ok(()),
        }
    }

    fn ends(&self, call: Collective, array: &Array) -> Result<Ends> {
        let mut shape = Dims::from_slice(array.shape());
        match call {
            Collective::AllGather => shape.insert(0, self.size),
            Collective::ReduceScatter { .. } => shape[0] /= self.size,
            _ => {}
        }
        checked_size(&shape, array.dtype())?;
        let (sends, receives) = match call {
            Collective::Reduce { root, .. } => (true, root == self.rank),
            Collective::Broadcast { root } => (root == self.rank, root != self.rank),
            _ => (true, true),
        };
        let new = || self.device().allocate(Layout::contiguous(&shape, Order::C), array.dtype());
        let sent = sends.then(|| array.try_contiguous(Order::C)).transpose()?;
        Ok(Ends { sent, received: receives.then(new).transpose()? })
    }

    /// Every rank's notice, once each has given one.
    #[allow(unsafe_code)]
    fn gather_notices(&self, engine: &mut Locked, own: &[u8]) -> Result<Vec<u8>> {
        let (buffer, place) = (engine.buffer(self.notices.cell())?, self.rank * own.len());
        let start = engine.executor.address(buffer)?;
        engine.executor.upload(buffer, place, own)?;
        let transfer = Transfer {
            collective: Collective::AllGather,
            dtype: DType::U8,
            count: own.len(),
            send: start + place,
            receive: start,
        };
        // SAFETY: the lock is held, the buffer has a place for each rank, and every rank starts
        // every call with this transfer.
        unsafe { self.transport.queue(transfer) }?;
        let mut all = vec![0; self.notices.size()];
        engine.executor.download(buffer, 0, &mut all).inspect_err(|_| self.transport.abandon())?;
        Ok(all)
    }
}

impl Ends {
    /// Computes what is sent. The addresses hold until the lock is released.
    fn transfer(&self, engine: &mut Locked, collective: Collective) -> Result<Transfer> {
        let arrays = [&self.sent, &self.received].into_iter().flatten();
        let smaller = arrays.min_by_key(|array| array.size()).expect("a rank sends or receives");
        let dtype = match collective {
            Collective::Broadcast { .. } | Collective::AllGather => DType::U8,
            _ => smaller.dtype().real_part(),
        };
        let count = smaller.size() * smaller.dtype().itemsize() / dtype.itemsize();
        let mut address = |array: &Option<Array>| -> Result<usize> {
            let Some(array) = array.as_ref().filter(|_| count > 0) else { return Ok(0) };
            let buffer = engine.buffer(array.cell())?;
            Ok(engine.executor.address(buffer)? + array.byte_offset())
        };
        let send = address(&self.sent)?;
        let receive = match collective {
            Collective::Broadcast { .. } if self.received.is_none() => send,
            _ => address(&self.received)?,
        };
        Ok(Transfer { collective, dtype, count, send, receive })
    }
}
