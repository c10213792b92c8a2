//! Calls a handler when the process exits, before drivers and compilers take themselves apart.
//!
//! They do that in `atexit` handlers, the latest first, and add more as they come into use. So
//! ours is added again after a compile. The main thread's own destructors come before all of them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The list of handlers only grows, and by then a compiler has added all of its own.
const MOST_REGISTRATIONS: usize = 1024;

static HANDLER: OnceLock<extern "C" fn()> = OnceLock::new();

/// Has `handler`, which is always the same, called one or more times by the thread that exits.
pub(crate) fn at_exit(handler: extern "C" fn()) {
    HANDLER.get_or_init(|| handler);
    stay_ahead();
    watch_thread();
}

/// Puts the handler ahead of those that have been added since.
#[allow(unsafe_code)]
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn stay_ahead() {
    static REGISTRATIONS: AtomicUsize = AtomicUsize::new(0);
    if let Some(&handler) = HANDLER.get()
        && REGISTRATIONS.fetch_add(1, Ordering::Relaxed) < MOST_REGISTRATIONS
    {
        // SAFETY: the handler is a safe function. If it is refused, the earlier ones remain.
        #[cfg(unix)]
        unsafe {
            libc::atexit(handler)
        };
    }
}

/// Calls the handler when this thread ends, if it is the main one.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(super) fn watch_thread() {
    struct Watch;

    impl Drop for Watch {
        fn drop(&mut self) {
            // SAFETY: the call only gives the thread's id.
            let id = unsafe { libc::syscall(libc::SYS_gettid) };
            if let Some(handler) = HANDLER.get().filter(|_| id as u32 == std::process::id()) {
                handler();
            }
        }
    }

    thread_local!(static WATCH: Watch = const { Watch });
    let _ = WATCH.try_with(|_| ());
}

#[cfg(not(target_os = "linux"))]
pub(super) fn watch_thread() {}
