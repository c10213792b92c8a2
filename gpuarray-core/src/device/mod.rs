//! The handle to an open device.

mod default;
mod exit;
mod fork;
mod reservation;
mod temporary;

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};
use std::time::Duration;

pub use default::DefaultDevice;
pub(crate) use default::default_device;

use crate::backend::{DeviceInfo, Question, Stats};
use crate::engine::Engine;
use crate::error::{During, Result};
use crate::graph::{CellId, Owner};
use crate::runtime::{forks, interrupts, waiting};

/// A GPU or the CPU, on which arrays live. It is a cheap handle, and stays open until exit.
///
/// Work on a device runs in the order in which it was asked for, whichever thread asked. Threads
/// may update the same array: an operator, a method of [`At`](crate::At), a BLAS call or a shuffle
/// reads and writes it in one step. A user's kernel takes two, and others may write in between.
///
/// In a forked child the CPU and its arrays still work. On an inherited GPU, whatever needs an
/// array's contents fails with [`ErrorKind::Device`](crate::ErrorKind::Device).
#[derive(Clone, Copy)]
pub struct Device(&'static Shared);

struct Shared {
    info: DeviceInfo,
    /// These are the standard library's locks because a forked child can unlock them.
    engine: Mutex<Engine>,
    /// Held while waiting for the engine, so that a busy thread cannot take it back at once.
    turn: Mutex<()>,
    /// Whether a thread has the turn. While none has, the engine is taken without it.
    is_awaited: AtomicBool,
    /// Cells dropped while the engine was locked, so that a drop never waits for a long call.
    dropped: Mutex<Vec<CellId>>,
    has_dropped: AtomicBool,
    /// Of the process that opened it.
    generation: u64,
    stand_in: OnceLock<Device>,
    /// Whether it works within a call on another device, which an exit waits for.
    is_temporary: bool,
}

impl Shared {
    #[inline]
    fn try_engine(&self) -> Option<MutexGuard<'_, Engine>> {
        try_lock(&self.engine)
    }

    /// Waits for the turn, and then for the engine.
    #[cold]
    fn await_engine(&self) -> (MutexGuard<'_, ()>, MutexGuard<'_, Engine>) {
        waiting::announce();
        if interrupts::is_enabled() {
            let locked = interrupts::retrying(|| self.poll_for_engine());
            return locked.unwrap_or_else(|error| interrupts::unwind(error));
        }
        let turn = lock(&self.turn);
        self.is_awaited.store(true, Ordering::Relaxed);
        let engine = lock(&self.engine);
        self.is_awaited.store(false, Ordering::Relaxed);
        (turn, engine)
    }

    /// The same, unless the caller interrupts. Another thread may have the engine for hours.
    fn poll_for_engine(&self) -> Result<(MutexGuard<'_, ()>, MutexGuard<'_, Engine>)> {
        let turn = poll_for(&self.turn)?;
        self.is_awaited.store(true, Ordering::Relaxed);
        let engine = poll_for(&self.engine);
        self.is_awaited.store(false, Ordering::Relaxed);
        Ok((turn, engine?))
    }
}

#[inline]
fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

fn poll_for<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    let mut guard = None;
    interrupts::wait_until(Duration::from_micros(50), || {
        guard = try_lock(mutex);
        guard.is_some()
    })?;
    Ok(guard.expect("the wait ended with it"))
}

/// Ignores poison, so that one thread's panic does not close the device to the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// # State and memory
impl Device {
    /// A device that stays open until exit.
    pub(crate) fn open(info: DeviceInfo, engine: Engine) -> Self {
        let device = Self::with_engine(info, engine, false);
        if device.info().survives_fork {
            device.keep_through_forks();
        }
        device.finish_calls_at_exit();
        device
    }

    fn with_engine(info: DeviceInfo, engine: Engine, is_temporary: bool) -> Self {
        Self(Box::leak(Box::new(Shared {
            info,
            engine: Mutex::new(engine),
            turn: Mutex::default(),
            is_awaited: false.into(),
            dropped: Mutex::default(),
            has_dropped: false.into(),
            generation: forks::watched_generation(),
            stand_in: OnceLock::new(),
            is_temporary,
        })))
    }

    /// The device's name and limits.
    pub fn info(&self) -> &'static DeviceInfo {
        &self.0.info
    }

    /// Counts of the launches, compiles and bytes so far. Deferred work is not yet counted.
    pub fn stats(&self) -> Stats {
        self.lock().executor.stats()
    }

    /// The bytes that the driver has left, if it can tell. Pooled buffers count as used.
    pub fn free_memory(&self) -> Option<usize> {
        self.lock().executor.free_memory()
    }

    /// Gives the buffers that are kept for reuse back to the driver, for other programs to use.
    pub fn empty_pool(&self) {
        self.lock().executor.empty_pool();
    }

    /// Computes every deferred array on this device and waits for it, as a timing needs.
    ///
    /// Results never depend on calling this. An array larger than all that it reads, which a
    /// kernel has already computed on the way to something else, stays deferred.
    ///
    /// # Errors
    /// Whatever stops an array from being computed, such as a lack of memory.
    pub fn synchronize(&self) -> Result<()> {
        self.retrying(Engine::synchronize).during("synchronize")
    }

    /// What the backend's libraries say. They take only plain operands.
    pub(crate) fn ask_libraries(&self, question: Question) -> bool {
        self.lock().executor.ask_libraries(&question)
    }

    #[inline]
    fn shared(&self) -> &'static Shared {
        if self.is_inherited() { self.stand_in().0 } else { self.0 }
    }

    #[inline]
    pub(crate) fn lock(&self) -> Locked {
        let shared = self.shared();
        let at_once = shared.try_engine().filter(|_| !shared.is_awaited.load(Ordering::Relaxed));
        let mut engine = at_once.unwrap_or_else(|| shared.engine_in_turn());
        if exit::must_pause() && !shared.is_temporary {
            drop(engine);
            exit::pause();
            engine = shared.engine_in_turn();
        }
        let mut locked = Locked::new(shared, engine);
        locked.release_dropped();
        locked
    }

    /// The lock, if that takes no waiting.
    #[inline]
    pub(crate) fn lock_if_free(&self) -> Option<Locked> {
        let is_free = !self.is_inherited() && !self.0.is_awaited.load(Ordering::Relaxed);
        let engine = self.0.try_engine().filter(|_| is_free && !exit::must_pause())?;
        Some(Locked::new(self.0, engine))
    }

    /// The lock, once the host is known to have room to record another operation.
    #[inline]
    pub(crate) fn lock_to_add(&self) -> Result<Locked> {
        let mut engine = self.lock();
        engine.check_room().map(|()| engine)
    }

    /// Runs `work` under the lock, and again if it stops for a handler that lets the call go on.
    #[inline]
    pub(crate) fn retrying<T>(&self, mut work: impl FnMut(&mut Engine) -> Result<T>) -> Result<T> {
        interrupts::retrying(|| work(&mut self.lock()))
    }

    pub(crate) fn release(&self, cell: CellId) {
        if self.is_inherited() {
            return;
        }
        let Some(engine) = self.0.try_engine().filter(|_| !exit::must_pause()) else {
            lock(&self.0.dropped).push(cell);
            return self.0.has_dropped.store(true, Ordering::Release);
        };
        Locked::new(self.0, engine).release(cell);
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

/// Shows the name that opens the device, such as `cuda0`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.info().id)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.info().id, self.info().name)
    }
}

/// A device's engine, under its lock.
pub(crate) struct Locked {
    shared: &'static Shared,
    engine: MutexGuard<'static, Engine>,
    /// After `engine`, so that they are dropped once it is unlocked: one may wait for Python's GIL.
    idle_owners: Option<Vec<Owner>>,
}

impl Drop for Locked {
    #[inline]
    fn drop(&mut self) {
        self.idle_owners = self.engine.take_idle_owners();
    }
}

impl Locked {
    fn new(shared: &'static Shared, engine: MutexGuard<'static, Engine>) -> Self {
        Self { shared, engine, idle_owners: None }
    }

    #[inline]
    pub fn release_dropped(&mut self) {
        let flag = &self.shared.has_dropped;
        if flag.load(Ordering::Relaxed) && flag.swap(false, Ordering::Acquire) {
            let dropped = std::mem::take(&mut *lock(&self.shared.dropped));
            dropped.into_iter().for_each(|cell| self.engine.release(cell));
        }
    }
}

impl Deref for Locked {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl DerefMut for Locked {
    fn deref_mut(&mut self) -> &mut Engine {
        &mut self.engine
    }
}
