//! Keeps a device for one thread through several calls, such as a read and the write that follows.
//!
//! That thread holds the turn, so the others queue for it, and it takes the engine without.

use std::cell::Cell;
use std::ptr;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering;

use super::{Device, Shared, lock};
use crate::engine::Engine;
use crate::runtime::waiting;

thread_local!(static RESERVED: Cell<*const Shared> = const { Cell::new(ptr::null()) });

struct Reservation {
    shared: &'static Shared,
    _turn: MutexGuard<'static, ()>,
}

impl Reservation {
    fn new(shared: &'static Shared) -> Self {
        let at_once =
            shared.turn.try_lock().ok().and_then(|turn| Some((turn, shared.try_engine()?)));
        let (_turn, _engine) = at_once.unwrap_or_else(|| shared.await_engine());
        // Whoever has the engine next sees this.
        shared.is_awaited.store(true, Ordering::Relaxed);
        RESERVED.set(shared);
        Self { shared, _turn }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        RESERVED.set(ptr::null());
        self.shared.is_awaited.store(false, Ordering::Relaxed);
    }
}

impl Shared {
    /// The engine, after the threads that are waiting for it, unless this one has it reserved.
    #[cold]
    pub(super) fn engine_in_turn(&self) -> MutexGuard<'_, Engine> {
        if ptr::eq(RESERVED.get(), self) { lock(&self.engine) } else { self.await_engine().1 }
    }
}

impl Device {
    /// Runs `work` with no other thread's call in between. It must use no other device, and run
    /// none of a user's code, since either could wait for one of those threads.
    pub(crate) fn indivisibly<T>(&self, work: impl FnOnce() -> T) -> T {
        let _reservation = RESERVED.get().is_null().then(|| Reservation::new(self.shared()));
        // Watching keeps the owners of imported memory from being dropped meanwhile.
        if waiting::is_watched() { work() } else { waiting::watching_for_waits(|| (), work) }
    }
}
