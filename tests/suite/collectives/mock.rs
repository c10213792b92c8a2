//! Ranks as threads on private CPU devices, over a transport that can do only what NCCL can.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;
use std::{ptr, thread};

use bytemuck::Pod;
use gpuarray::collectives::{Communicator, ReduceOp};
use gpuarray::{DType, Result};
use gpuarray_core::internal::{Collective, Transfer, Transport, communicator_over};

use crate::support::cpu;

/// Runs `work` on each of `size` ranks.
pub fn on_ranks(size: usize, work: impl Fn(&Communicator) -> Result<()> + Sync) {
    let mut mocks: Vec<_> = (0..size).map(|rank| Mock { rank, ..Mock::default() }).collect();
    for from in 0..size {
        for to in 0..size {
            let (sender, receiver) = channel();
            mocks[from].to.push(sender);
            mocks[to].from.push(Mutex::new(receiver));
        }
    }
    let run = |mock: Mock| work(&communicator_over(cpu(), mock.rank, size, || Ok(Box::new(mock)))?);
    thread::scope(|scope| {
        for mock in mocks {
            scope.spawn(move || run(mock).unwrap());
        }
    });
}

type Message = (Transfer, Vec<u8>);

#[derive(Default)]
struct Mock {
    rank: usize,
    to: Vec<Sender<Message>>,
    from: Vec<Mutex<Receiver<Message>>>,
}

impl Transport for Mock {
    fn abandon(&self) {
        unreachable!("nothing interrupts these ranks");
    }

    unsafe fn queue(&self, transfer: Transfer) -> Result<()> {
        let Transfer { collective, dtype, count, send, receive } = transfer;
        let bytes = count * dtype.itemsize();
        assert_ne!(count, 0);
        let mut sent = match collective {
            Collective::Broadcast { root } if root != self.rank => Vec::new(),
            Collective::ReduceScatter { .. } => vec![0; bytes * self.to.len()],
            _ => vec![0; bytes],
        };
        // SAFETY: the caller vouches for what is sent.
        unsafe { ptr::copy(ptr::with_exposed_provenance(send), sent.as_mut_ptr(), sent.len()) };
        self.to.iter().for_each(|to| to.send((transfer, sent.clone())).unwrap());
        let take = |from: &Mutex<Receiver<Message>>| {
            let (theirs, data) =
                from.lock().unwrap().recv_timeout(Duration::from_secs(300)).unwrap();
            assert_eq!((theirs.collective, theirs.dtype, theirs.count), (collective, dtype, count));
            data
        };
        let all: Vec<_> = self.from.iter().map(take).collect();
        let received = match collective {
            Collective::AllGather => all.concat(),
            Collective::Broadcast { root } if root == self.rank => {
                assert_eq!(receive, send);
                Vec::new()
            }
            Collective::Broadcast { root } => all[root].clone(),
            Collective::Reduce { root, .. } if root != self.rank => Vec::new(),
            Collective::AllReduce { op } | Collective::Reduce { op, .. } => {
                reduced(&all, dtype, op)
            }
            Collective::ReduceScatter { op } => {
                reduced(&all, dtype, op)[self.rank * bytes..][..bytes].into()
            }
        };
        // SAFETY: the caller vouches for the room.
        unsafe {
            ptr::copy(received.as_ptr(), ptr::with_exposed_provenance_mut(receive), received.len());
        }
        Ok(())
    }
}

/// Rust's `max` and `min` skip NaN, as NCCL's do.
fn reduced(all: &[Vec<u8>], dtype: DType, op: ReduceOp) -> Vec<u8> {
    macro_rules! by_op {
        ($T:ty, $add:expr, $multiply:expr) => {
            match op {
                ReduceOp::Sum => fold::<$T>(all, $add),
                ReduceOp::Prod => fold::<$T>(all, $multiply),
                ReduceOp::Max => fold(all, <$T>::max),
                _ => fold(all, <$T>::min),
            }
        };
        ($T:ty) => {
            by_op!($T, <$T>::wrapping_add, <$T>::wrapping_mul)
        };
    }
    match dtype {
        DType::I8 => by_op!(i8),
        DType::U8 => by_op!(u8),
        DType::I32 => by_op!(i32),
        DType::U32 => by_op!(u32),
        DType::I64 => by_op!(i64),
        DType::U64 => by_op!(u64),
        DType::F32 => by_op!(f32, |a, b| a + b, |a, b| a * b),
        DType::F64 => by_op!(f64, |a, b| a + b, |a, b| a * b),
        _ => panic!("a transport is never given {dtype}"),
    }
}

fn fold<T: Pod>(all: &[Vec<u8>], join: fn(T, T) -> T) -> Vec<u8> {
    let each = all.iter().map(|bytes| bytemuck::pod_collect_to_vec::<u8, T>(bytes));
    let total = each.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| join(a, b)).collect());
    bytemuck::cast_slice(&total.unwrap()).into()
}
