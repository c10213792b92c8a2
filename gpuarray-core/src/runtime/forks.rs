//! Tells a process that it is a fork of the one that opened something, with no system call.
//!
//! A fork copies memory but only one thread, so a thread pool or a GPU driver is broken in it.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{Error, Result, error};

static GENERATION: AtomicU64 = AtomicU64::new(1);

/// A number that is greater in a child than in its parent, once a device has been opened.
#[inline]
pub fn generation() -> u64 {
    GENERATION.load(Ordering::Relaxed)
}

/// The same, for a caller that may be the first.
pub(crate) fn watched_generation() -> u64 {
    extern "C" fn count() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| at_fork(None, None, Some(count)));
    generation()
}

type Handler = Option<extern "C" fn()>;

/// Has each fork call `before`, and then `in_parent` or `in_child`, on the thread that forks.
#[allow(unsafe_code)]
#[cfg_attr(not(unix), allow(unused_variables))]
pub(crate) fn at_fork(before: Handler, in_parent: Handler, in_child: Handler) {
    #[cfg(unix)]
    {
        let [before, in_parent, in_child] =
            [before, in_parent, in_child].map(|f| f.map(|f| f as unsafe extern "C" fn()));
        // SAFETY: the handlers are safe functions.
        let status = unsafe { libc::pthread_atfork(before, in_parent, in_child) };
        assert_eq!(status, 0, "no memory is left to register a fork handler");
    }
}

/// Why `what` is of no use in this process.
pub(crate) fn inherited(what: &str) -> Error {
    error!(
        Device,
        "{what} was started before this process was forked, and does not work in the child; \
         spawn the process instead, fork before using a GPU, or use the cpu device"
    )
}

/// The generation that started a driver, or 0.
#[derive(Debug, Default)]
pub struct DriverStart(AtomicU64);

impl DriverStart {
    /// A driver that has not been started.
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Runs `start`, unless a process that this one was forked from has started the driver.
    pub fn guard<T>(&self, driver: &str, start: impl FnOnce() -> Result<T>) -> Result<T> {
        let now = watched_generation();
        // It is marked first, since another thread may fork while it starts.
        match self.0.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed) {
            Err(earlier) if earlier != now => Err(inherited(driver)),
            Err(_) => start(),
            Ok(_) => start().inspect_err(|_| self.0.store(0, Ordering::Relaxed)),
        }
    }
}
