//! What becomes of a device when the process forks.
//!
//! A fork waits for the devices that survive it to be idle, so the child finds them whole and
//! unlocked. It cannot wait for a GPU, whose driver may itself be forking to run a compiler. So the
//! child never touches that device's state, and works on a stand-in that only gives errors.

use std::cell::Cell;
use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard, Once};

use super::{Device, Shared, lock};
use crate::backend::{Argument, Backend, DeviceInfo, Grid, KernelInfo, Vocabulary};
use crate::engine::Engine;
use crate::error::Result;
use crate::graph::CellId;
use crate::runtime::{Runtime, Settings, forks, interrupts};

static SURVIVORS: Mutex<Vec<Device>> = Mutex::new(Vec::new());

/// The locks that a thread holds while it forks.
struct Held {
    _engines: Vec<(MutexGuard<'static, ()>, MutexGuard<'static, Engine>)>,
    _dropped: Vec<MutexGuard<'static, Vec<CellId>>>,
    _survivors: MutexGuard<'static, Vec<Device>>,
}

thread_local!(static HELD: Cell<Option<Held>> = const { Cell::new(None) });

extern "C" fn lock_survivors() {
    let survivors = lock(&SURVIVORS);
    let all = || survivors.iter().map(|device| device.0);
    // A thread that has one device's engine may still drop another's array.
    let _engines = interrupts::uninterrupted(|| all().map(Shared::await_engine).collect());
    let _dropped = all().map(|shared| lock(&shared.dropped)).collect();
    let _ =
        HELD.try_with(|held| held.set(Some(Held { _engines, _dropped, _survivors: survivors })));
}

extern "C" fn unlock_survivors() {
    let _ = HELD.try_with(Cell::take);
}

impl Device {
    pub(super) fn keep_through_forks(self) {
        static WATCHING: Once = Once::new();
        let unlock = Some(unlock_survivors as extern "C" fn());
        WATCHING.call_once(|| forks::at_fork(Some(lock_survivors), unlock, unlock));
        lock(&SURVIVORS).push(self);
    }

    /// Whether it belongs to a process that this one was forked from.
    #[inline]
    pub(super) fn is_inherited(&self) -> bool {
        !self.info().survives_fork && self.0.generation != forks::generation()
    }

    pub(crate) fn check_not_inherited(&self) -> Result<()> {
        if self.is_inherited() { Err(forks::inherited(&self.info().id)) } else { Ok(()) }
    }

    #[cold]
    pub(super) fn stand_in(&self) -> Device {
        *self.0.stand_in.get_or_init(|| {
            let info = DeviceInfo { survives_fork: true, ..self.info().clone() };
            Self::open(info.clone(), lost_engine(info))
        })
    }
}

/// An engine that only gives errors.
pub(super) fn lost_engine(info: DeviceInfo) -> Engine {
    let error = forks::inherited(&info.id);
    let runtime = Runtime::new(StandIn(info.clone()), info.clone(), Settings::default());
    Engine::lost(Box::new(runtime), &info, error)
}

/// A backend that never has a buffer or a kernel.
struct StandIn(DeviceInfo);

impl StandIn {
    fn refuse<T>(&self) -> Result<T> {
        Err(forks::inherited(&self.0.id))
    }
}

#[allow(unsafe_code, reason = "the trait declares these calls unsafe, and they do nothing")]
impl Backend for StandIn {
    type Buffer = Infallible;
    type Kernel = Infallible;

    fn info(&self) -> DeviceInfo {
        self.0.clone()
    }

    fn prelude(&self, _: Vocabulary) -> &str {
        ""
    }

    fn allocate(&mut self, _: usize) -> Result<Infallible> {
        self.refuse()
    }

    fn upload(&mut self, buffer: &Infallible, _: usize, _: &[u8]) -> Result<()> {
        match *buffer {}
    }

    fn download(&mut self, buffer: &Infallible, _: usize, _: &mut [u8]) -> Result<()> {
        match *buffer {}
    }

    fn compile(&mut self, _: &str, _: &str) -> Result<(Infallible, Option<Vec<u8>>)> {
        self.refuse()
    }

    unsafe fn load(&mut self, _: &[u8], _: &str) -> Result<Infallible> {
        self.refuse()
    }

    fn inspect(&mut self, kernel: &Infallible) -> Result<KernelInfo> {
        match *kernel {}
    }

    unsafe fn launch(
        &mut self,
        kernel: &Infallible,
        _: Grid,
        _: &[Argument<Infallible>],
    ) -> Result<()> {
        match *kernel {}
    }

    fn synchronize(&mut self) -> Result<()> {
        self.refuse()
    }
}
