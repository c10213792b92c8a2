//! The handle to an open device.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};

use crate::backend::{Backend, DeviceInfo, Library, Runtime, Settings, Stats};
use crate::error::{During, Result};
use crate::graph::{CellId, Engine};

/// A GPU or the CPU, on which arrays live. It is a cheap handle, and stays open until exit.
///
/// Work on a device runs in the order in which it was asked for, whichever thread asked.
#[derive(Clone, Copy)]
pub struct Device(&'static Shared);

struct Shared {
    info: DeviceInfo,
    engine: Mutex<Engine>,
    /// Cells dropped while the engine was locked, so that a drop never waits for a long call.
    dropped: Mutex<Vec<CellId>>,
    has_dropped: AtomicBool,
}

impl Device {
    /// Makes a device of a backend of your own. For the built-in ones, use `gpuarray::device`.
    pub fn new(backend: impl Backend) -> Self {
        Self::with_settings(backend, Settings::from_env())
    }

    #[doc(hidden)]
    pub fn with_settings(backend: impl Backend, settings: Settings) -> Self {
        let (info, fuse) = (backend.info(), settings.fuse);
        let engine = Engine::new(Box::new(Runtime::new(backend, info.clone(), settings)), fuse);
        let (engine, dropped) = (Mutex::new(engine), Mutex::default());
        Self(Box::leak(Box::new(Shared { info, engine, dropped, has_dropped: false.into() })))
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
        self.lock().synchronize().during("synchronize")
    }

    /// Whether the backend has a library for `work`, which takes only plain operands.
    pub(crate) fn has_library_for(&self, work: Library) -> bool {
        self.lock().executor.has_library_for(work)
    }

    pub(crate) fn lock(&self) -> Locked {
        let mut locked = Locked { shared: self.0, engine: self.0.engine.lock() };
        locked.release_dropped();
        locked
    }

    pub(crate) fn release(&self, cell: CellId) {
        match self.0.engine.try_lock() {
            Some(mut engine) => engine.release(cell),
            None => {
                self.0.dropped.lock().push(cell);
                self.0.has_dropped.store(true, Ordering::Release);
            }
        }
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
}

impl Locked {
    pub fn release_dropped(&mut self) {
        let flag = &self.shared.has_dropped;
        if flag.load(Ordering::Relaxed) && flag.swap(false, Ordering::Acquire) {
            let dropped = std::mem::take(&mut *self.shared.dropped.lock());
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
