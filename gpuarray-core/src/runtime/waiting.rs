//! Lets a caller keep a lock of its own, such as Python's GIL, through calls that never wait.
//!
//! Invariant: whatever waits for a device's lock, or calls a driver, first calls [`announce`].

use std::cell::Cell;

#[derive(Clone, Copy)]
enum Watch {
    Off,
    Armed(fn()),
    Fired,
}

thread_local!(static WATCH: Cell<Watch> = const { Cell::new(Watch::Off) });

/// Runs `work`, which calls `before_waiting` once before it first launches or waits, if ever.
///
/// No foreign code runs meanwhile: the owners of imported memory are dropped by a later call.
#[inline]
pub fn watching_for_waits<T>(before_waiting: fn(), work: impl FnOnce() -> T) -> T {
    struct Restore(Watch);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            WATCH.set(self.0);
        }
    }

    let _restore = Restore(WATCH.replace(Watch::Armed(before_waiting)));
    work()
}

/// Says that this thread may be about to wait.
#[inline]
pub(crate) fn announce() {
    if let Watch::Armed(before_waiting) = WATCH.get() {
        WATCH.set(Watch::Fired);
        before_waiting();
    }
}

/// Whether this thread is within [`watching_for_waits`].
pub(crate) fn is_watched() -> bool {
    !matches!(WATCH.get(), Watch::Off)
}
