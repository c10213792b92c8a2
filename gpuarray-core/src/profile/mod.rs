//! What a device would run or has run, how long that took, and which lines asked for it.
//!
//! Start at [`explain`](crate::explain) or [`Device::profile`].
//! `docs/profiling.md` says how the times are taken.

pub(crate) mod explain;
mod record;
mod table;
mod trace;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use explain::{Explanation, PlannedKernel};
pub use record::Record;

use crate::device::Device;
use crate::error::{During, Result};
use crate::io::atomic;
pub use crate::runtime::Activity;
pub use crate::runtime::site::Location;

/// # Profiling
impl Device {
    /// Starts to record all that this device does, for any thread.
    ///
    /// It first [synchronizes](Self::synchronize), so that earlier work is not counted.
    ///
    /// # Errors
    /// [`ErrorKind::Value`](crate::ErrorKind::Value) if the device is already being profiled, and
    /// those of `synchronize`.
    ///
    /// ```
    /// let device = gpuarray::device("cpu")?;
    /// let x = device.from_slice(&[1f32, 4.0, 9.0])?;
    /// let profiler = device.profile()?;
    /// let y = x.sqrt() + 1;
    /// let profile = profiler.finish()?;
    /// assert_eq!((profile.records()[0].name(), profile.records()[0].bytes()), ("map", 24));
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn profile(&self) -> Result<Profiler> {
        let owner = Arc::new(());
        self.synchronize()
            .and_then(|()| self.lock().executor.start_profile(&owner))
            .during("profile")?;
        Ok(Profiler { device: *self, _owner: owner })
    }
}

/// A profile that is being recorded. Dropping it ends the profile, and keeps nothing.
#[derive(Debug)]
#[must_use = "the profile ends when this is dropped"]
pub struct Profiler {
    device: Device,
    _owner: Arc<()>,
}

impl Profiler {
    /// Runs the work that is still deferred, waits for the device, and ends the profile.
    ///
    /// # Errors
    /// Those of [`Device::synchronize`], or if the driver could not time the work.
    pub fn finish(self) -> Result<Profile> {
        let device = self.device;
        let entries = device.synchronize().and_then(|()| device.lock().executor.finish_profile());
        Ok(Profile { device, records: Record::in_turn(entries.during("profile")?) })
    }
}

/// All that a device did between [`Device::profile`] and [`Profiler::finish`].
///
/// It prints as a table, with a row for each kernel and its lines, the slowest first.
#[derive(Clone, Debug)]
pub struct Profile {
    device: Device,
    records: Vec<Record>,
}

impl Profile {
    /// The device that was profiled.
    pub fn device(&self) -> Device {
        self.device
    }

    /// In the order in which they ran.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The sum of the records' device times.
    pub fn device_time(&self) -> Duration {
        self.records.iter().map(Record::device_time).sum()
    }

    /// The sum of the records' compile times.
    pub fn compile_time(&self) -> Duration {
        self.records.iter().map(Record::compile_time).sum()
    }

    /// Writes a timeline in Chrome's trace format, which Perfetto and `chrome://tracing` show.
    ///
    /// # Errors
    /// [`ErrorKind::Io`](crate::ErrorKind::Io) if the file cannot be written. An old one then stays.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        atomic::replace(path, |file| trace::write(self, file))
            .map_err(|error| error.during(format_args!("save: {}", path.display())))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        table::write(self, f)
    }
}
