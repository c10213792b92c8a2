//! Staging against a device that copies as late as it may, which shows any early reuse of the ring.

use std::cell::RefCell;
use std::rc::Rc;

use super::copier::LEAST_FOR_THREADS;
use super::streaming::LEAST_STREAMED;
use super::*;
use crate::error::bail;
use crate::runtime::interrupts::{Interrupter, Request, interruptible};

type Memory = Rc<RefCell<Vec<u8>>>;

#[derive(Default)]
struct Late {
    queue: VecDeque<Box<dyn FnOnce()>>,
    done: usize,
    pinned: usize,
    refuses_to_pin: bool,
    shares_host_memory: bool,
    /// The number of a copy that cannot be queued.
    failing: Option<usize>,
}

impl Late {
    fn push(&mut self, copy: impl FnOnce() + 'static) -> Result<()> {
        if self.failing.take_if(|&mut number| number == self.done + self.queue.len()).is_some() {
            bail!(Driver, "the test broke this copy");
        }
        self.queue.push_back(Box::new(copy));
        Ok(())
    }
}

// SAFETY: copies run in order, and a wait runs all those before its mark.
unsafe impl Link for Late {
    type Buffer = Memory;
    type Mark = usize;

    fn shares_host_memory(&self) -> bool {
        self.shares_host_memory
    }

    fn pin(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        (!self.refuses_to_pin).then(|| {
            self.pinned += bytes;
            NonNull::from(vec![0u8; bytes].leak()).cast()
        })
    }

    unsafe fn write(&mut self, buffer: &Memory, offset: usize, from: *const [u8]) -> Result<()> {
        let buffer = buffer.clone();
        self.push(move || {
            // SAFETY: the caller keeps `from` valid until the copy has run.
            buffer.borrow_mut()[offset..][..from.len()].copy_from_slice(unsafe { &*from })
        })
    }

    unsafe fn read(&mut self, buffer: &Memory, offset: usize, to: *mut [u8]) -> Result<()> {
        let buffer = buffer.clone();
        self.push(move || {
            // SAFETY: the caller keeps `to` valid until the copy has run.
            unsafe { &mut *to }.copy_from_slice(&buffer.borrow()[offset..][..to.len()])
        })
    }

    fn mark(&mut self) -> Result<usize> {
        Ok(self.done + self.queue.len())
    }

    fn wait_for(&mut self, &mark: &usize) -> Result<()> {
        while self.done < mark {
            self.queue.pop_front().unwrap()();
            self.done += 1;
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.wait_for(&(self.done + self.queue.len()))
    }

    fn has_reached(&self, &mark: &usize) -> bool {
        self.done >= mark
    }

    fn watch(&self) -> Result<impl FnMut() -> bool> {
        Ok(|| self.queue.is_empty())
    }
}

const RING_BYTES: usize = BLOCKS * BLOCK_BYTES;

/// Bytes whose period is a prime, so that no two pieces are alike.
fn pattern(length: usize) -> Vec<u8> {
    let period: Vec<_> = (0..10_007u32).map(|i| (i * i % 10_007 + i / 7) as u8).collect();
    let mut bytes = period.repeat(length.div_ceil(period.len()));
    bytes.truncate(length);
    bytes
}

fn memory(length: usize) -> Memory {
    Rc::new(vec![0; length].into())
}

fn round_trip(staging: &mut Staging<Late>, data: &[u8]) -> Result<()> {
    let (buffer, mut back) = (memory(data.len() + 3), vec![0; data.len()]);
    staging.upload(&buffer, 3, data)?;
    staging.download(&buffer, 3, &mut back)?;
    assert!(buffer.borrow()[3..] == *data && back == data, "{} bytes", data.len());
    Ok(())
}

#[test]
fn every_size_arrives_whole_by_every_route() {
    let data = pattern(RING_BYTES + 3 * BLOCK_BYTES + 1);
    let edges = [2, SMALLEST_PIECE, LEAST_FOR_THREADS, BLOCK_BYTES];
    let routes = [
        Staging { threads: Threads::exactly(3), ..Staging::new(Late::default()) },
        Staging::new(Late { refuses_to_pin: true, ..Late::default() }),
        Staging::new(Late { shares_host_memory: true, ..Late::default() }),
    ];
    for mut staging in routes {
        for length in edges.into_iter().flat_map(|edge| edge - 1..=edge + 1).chain([data.len()]) {
            round_trip(&mut staging, &data[data.len() - length..]).unwrap();
        }
        assert!(staging.link.pinned <= RING_BYTES);
    }
}

#[test]
fn uploads_wait_only_once_the_ring_is_full() {
    let data = pattern(2 * RING_BYTES);
    let (mut staging, buffer) = (Staging::new(Late::default()), memory(data.len()));
    let mut start = 0;
    for length in [5, 70_001, 700_001, 3_000_001].into_iter().cycle().take(64) {
        staging.upload(&buffer, start, &data[start..][..length]).unwrap();
        start += length;
        assert!(staging.link.done == 0 || start > RING_BYTES * 3 / 4, "after {start} bytes");
    }
    assert!(staging.link.done > 0 && !staging.link.queue.is_empty());
    staging.synchronize().unwrap();
    assert!(buffer.borrow()[..start] == data[..start]);
}

#[test]
fn a_copy_for_the_device_takes_any_alignment() {
    let data = pattern(LEAST_STREAMED + 40);
    for (start, length) in [(0, LEAST_STREAMED - 1), (0, LEAST_STREAMED), (5, LEAST_STREAMED + 20)]
    {
        let (mut got, mut want) = (vec![7; data.len()], vec![7; data.len()]);
        copy_for_device(&mut got[start..][..length], &data[3..][..length]);
        want[start..][..length].copy_from_slice(&data[3..][..length]);
        assert!(got == want, "{length} bytes at {start}");
    }
}

#[test]
fn small_transfers_pin_one_block() {
    let (mut staging, data) = (Staging::new(Late::default()), pattern(BLOCK_BYTES / 4));
    assert_eq!(staging.link.pinned, 0);
    (0..10).for_each(|_| round_trip(&mut staging, &data).unwrap());
    assert_eq!(staging.link.pinned, BLOCK_BYTES);
}

#[test]
fn a_failed_copy_is_reported_and_spoils_no_later_one() {
    let data = pattern(2 * LEAST_FOR_THREADS);
    let pieces = data.len() / piece_bytes(data.len());
    let mut staging = Staging { threads: Threads::exactly(3), ..Staging::new(Late::default()) };
    for number in [0, pieces - 1, pieces, 2 * pieces - 1] {
        staging.link.failing = Some(staging.link.done + number);
        assert_eq!(round_trip(&mut staging, &data).unwrap_err().kind(), ErrorKind::Driver);
        assert!(staging.link.queue.is_empty());
        round_trip(&mut staging, &data).unwrap();
    }
}

#[test]
fn copies_that_were_given_up_spoil_no_later_one() {
    static IMPATIENT: Interrupter =
        Interrupter { ask: || Request::Stop, handle: || Ok(()), period: Duration::ZERO };
    let (data, mut staging) = (pattern(RING_BYTES + BLOCK_BYTES), Staging::new(Late::default()));
    let buffer = memory(data.len());
    for uploads in [false, true] {
        let given_up = interruptible(&IMPATIENT, || match uploads {
            true => staging.upload(&buffer, 0, &data),
            false => staging.download(&buffer, 0, &mut [0; 1000]),
        });
        assert_eq!(given_up.unwrap_err().kind(), ErrorKind::Interrupted);
        assert!(!staging.link.queue.is_empty());
        round_trip(&mut staging, &data[5..]).unwrap();
    }
}
