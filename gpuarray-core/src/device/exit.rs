//! What becomes of a device when the process exits.
//!
//! A driver or compiler crashes if it is taken apart while in use. So the thread that exits waits
//! for the calls and compiles in progress, and other threads start no more. Neither waits for ever,
//! since a kernel may never end, and a later handler may be waiting for one of those threads.

use std::cell::Cell;
use std::sync::{Mutex, OnceLock};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::{Device, lock};
use crate::runtime::{exits, waiting};

/// How long the exit waits for calls in progress. Other threads pause for twice as long.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(1);

static WITH_DRIVERS: Mutex<Vec<Device>> = Mutex::new(Vec::new());
static BEGAN: OnceLock<Instant> = OnceLock::new();

thread_local!(static IS_EXITING: Cell<bool> = const { Cell::new(false) });

extern "C" fn finish_calls() {
    // In a forked child, the list may be locked for good.
    let Ok(devices) = WITH_DRIVERS.try_lock().map(|devices| devices.clone()) else { return };
    if IS_EXITING.replace(true) || devices.is_empty() {
        return;
    }
    let began = BEGAN.get_or_init(Instant::now);
    for device in devices.into_iter().filter(|device| !device.is_inherited()) {
        while began.elapsed() < PATIENCE {
            if let Some(mut engine) = device.0.try_engine() {
                engine.executor.stop_compiling_ahead(*began + PATIENCE);
                // Other drivers compile and run their queue on threads of this process.
                if !device.info().is_gpu {
                    let _ = engine.executor.synchronize();
                }
                break;
            }
            sleep(POLL);
        }
    }
}

/// Whether this thread must [`pause`] instead of using a device that it has just locked.
#[inline]
pub(super) fn must_pause() -> bool {
    BEGAN.get().is_some_and(|began| !IS_EXITING.get() && began.elapsed() < 2 * PATIENCE)
}

#[cold]
pub(super) fn pause() {
    waiting::announce();
    while must_pause() {
        sleep(100 * POLL);
    }
}

impl Device {
    pub(super) fn finish_calls_at_exit(self) {
        if !self.info().survives_fork {
            lock(&WITH_DRIVERS).push(self);
        }
        exits::at_exit(finish_calls);
    }
}
