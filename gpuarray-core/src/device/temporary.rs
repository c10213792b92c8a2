//! A device that lasts for one call, so that code within a backend's runtime can use arrays.

use super::fork::lost_engine;
use super::{Device, lock};
use crate::backend::DeviceInfo;
use crate::engine::Engine;
use crate::runtime::{Executor, Settings};

/// Drops the device's executor, on the way out of a panic too.
struct Closing(Device);

impl Drop for Closing {
    fn drop(&mut self) {
        let mut engine = lock(&self.0.0.engine);
        // A kernel may be dropped only after this. The work has already seen any failure.
        let _ = engine.executor.synchronize();
        *engine = lost_engine(self.0.info().clone());
    }
}

impl Device {
    /// Runs `work` on a device of `executor`, which is then dropped. No array may outlive `work`.
    pub(crate) fn temporarily<T>(
        executor: Box<dyn Executor>,
        info: &DeviceInfo,
        work: impl FnOnce(Self) -> T,
    ) -> T {
        let engine = Engine::new(executor, &Settings::default(), info);
        let closing = Closing(Self::with_engine(info.clone(), engine, true));
        work(closing.0)
    }
}
