//! Copies the pieces of a transfer within the host's memory, on several threads if it is large.

use std::cell::OnceCell;
use std::sync::{Arc, Mutex, TryLockError};
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::ring::BLOCKS;

/// How many pieces the host may be copying at once. The device has the rest of the ring.
const MOST_COPYING: usize = BLOCKS * 3 / 4;
/// Smaller transfers end before threads have woken up.
pub(super) const LEAST_FOR_THREADS: usize = 1 << 20;

/// Private, so that work done under the device's lock never waits on a user's rayon jobs. A forked
/// child has no use of an inherited GPU, so it never misses these threads.
#[derive(Debug, Default)]
pub(super) struct Threads(OnceCell<Option<ThreadPool>>);

impl Threads {
    /// With so many threads, however few cores there are.
    #[cfg(test)]
    pub fn exactly(threads: usize) -> Self {
        Self(ThreadPoolBuilder::new().num_threads(threads).build().ok().into())
    }

    pub fn copier_for(&self, bytes: usize) -> Copier<'_> {
        Copier((bytes >= LEAST_FOR_THREADS).then(|| self.0.get_or_init(start).as_ref()).flatten())
    }
}

/// `None` if there is no other core, or if threads cannot be had.
fn start() -> Option<ThreadPool> {
    let threads = (thread::available_parallelism().ok()?.get() - 1).min(MOST_COPYING);
    let builder = ThreadPoolBuilder::new().thread_name(|n| format!("gpuarray-copy-{n}"));
    (threads > 0).then(|| builder.num_threads(threads).build().ok())?
}

pub(super) struct Copier<'threads>(Option<&'threads ThreadPool>);

impl Copier<'_> {
    /// How many copies are worth having under way.
    pub fn width(&self) -> usize {
        if self.0.is_some() { MOST_COPYING } else { 1 }
    }

    /// # Safety
    /// Until the result is dropped both stay valid, nothing else uses `to`, and nothing writes `from`.
    pub unsafe fn start(
        &self,
        copy: fn(&mut [u8], &[u8]),
        to: *mut [u8],
        from: *const [u8],
    ) -> Copying {
        let job = Arc::new(Mutex::new(Some(Job { copy, to, from })));
        if let Some(pool) = self.0 {
            let job = job.clone();
            pool.spawn(move || _ = run_unless_running(&job));
        }
        Copying(job)
    }
}

struct Job {
    copy: fn(&mut [u8], &[u8]),
    to: *mut [u8],
    from: *const [u8],
}

// SAFETY: the caller of `start` lends both to whichever thread takes the job.
unsafe impl Send for Job {}

/// Whether the job is done.
fn run_unless_running(job: &Mutex<Option<Job>>) -> bool {
    let mut job = match job.try_lock() {
        Err(TryLockError::WouldBlock) => return false,
        locked => locked.expect("a copy does not panic"),
    };
    if let Some(Job { copy, to, from }) = job.take() {
        // SAFETY: the job was still there, so its `Copying` has not been dropped.
        unsafe { copy(&mut *to, &*from) };
    }
    true
}

/// Dropping it finishes the copy, on this thread if no other has begun it.
pub(super) struct Copying(Arc<Mutex<Option<Job>>>);

impl Drop for Copying {
    fn drop(&mut self) {
        // Sleeping and waking would take longer than the rest of the copy.
        while !run_unless_running(&self.0) {
            thread::yield_now();
        }
    }
}
