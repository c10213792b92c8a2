//! Stops a task partway when its caller is interrupted.
//!
//! Every long loop passes a [`checkpoint`]. Stopping unwinds from there, as a panic would but with
//! no message, which rayon carries back from all its threads.

use std::cell::{Cell, OnceCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use gpuarray_core::Result;
use gpuarray_core::internal::interrupts;
use rayon::ThreadPool;

/// How often the caller's thread polls while it waits for the workers.
const POLLED_EVERY: Duration = Duration::from_millis(10);
/// A thread that works alone polls at one in so many checkpoints, since that reads the clock.
const CHECKPOINTS_PER_POLL: u32 = 16;

/// Tells the workers of one pool to stop.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flag(Arc<AtomicBool>);

/// What a checkpoint unwinds with.
struct Cancelled;

thread_local! {
    /// On a worker, the flag of its pool.
    static FLAG: OnceCell<Flag> = const { OnceCell::new() };
    static PASSED: Cell<u32> = const { Cell::new(0) };
}

impl Flag {
    /// Makes this thread a worker that heeds the flag.
    pub fn heed(self) {
        FLAG.with(|flag| drop(flag.set(self)));
    }

    /// Runs `work` in `pool`, whose workers heed this flag, and meanwhile polls on this thread.
    pub fn supervise(
        &self,
        pool: &ThreadPool,
        work: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        let (running, ended) = mpsc::channel::<()>();
        let mut result = Ok(());
        let watched = catching(|| {
            pool.in_place_scope(|scope| {
                let result = &mut result;
                scope.spawn(move |_| {
                    let _running = running;
                    *result = work();
                });
                while ended.recv_timeout(POLLED_EVERY) == Err(RecvTimeoutError::Timeout) {
                    self.0.fetch_or(interrupts::poll().is_err(), Ordering::Relaxed);
                }
            });
            Ok(())
        });
        self.0.store(false, Ordering::Relaxed);
        watched.and(result)
    }
}

/// What `work` gives, or the interruption if a checkpoint stopped it.
pub(crate) fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        if !payload.is::<Cancelled>() {
            panic::resume_unwind(payload);
        }
        Err(interrupts::poll().expect_err("a request stands until it is handled"))
    })
}

/// Unwinds if the task should stop.
#[inline]
pub(crate) fn checkpoint() {
    let of_worker = FLAG.with(|flag| flag.get().map(|flag| flag.0.load(Ordering::Relaxed)));
    let of_caller = || {
        let passed = PASSED.replace(PASSED.get().wrapping_add(1));
        passed.is_multiple_of(CHECKPOINTS_PER_POLL) && interrupts::poll().is_err()
    };
    if of_worker.unwrap_or_else(of_caller) {
        panic::resume_unwind(Box::new(Cancelled));
    }
}

/// A comparison with a checkpoint, for a library's sort.
#[inline]
pub(crate) fn compare<T: Ord>(a: &T, b: &T) -> std::cmp::Ordering {
    checkpoint();
    a.cmp(b)
}

/// Runs a library's long call, which has no checkpoints, on a thread that a stop leaves behind.
pub(crate) fn detached<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let check = || {
        checkpoint();
        Ok(())
    };
    interrupts::abandonable(check, work)
}
