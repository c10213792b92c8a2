//! One piece of work in a profile.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Activity, Location};
use crate::runtime::{Entry, Site};

/// One fused kernel, call of a library, raw kernel or transfer.
#[derive(Clone, Debug)]
pub struct Record {
    activity: Activity,
    name: String,
    label: String,
    locations: Vec<Location>,
    /// When the host began on it, from the start of the profile.
    pub(super) called_at: Duration,
    start: Duration,
    device_time: Duration,
    compile_time: Duration,
    launches: u64,
    bytes: u64,
}

impl Record {
    /// The records of work that one queue ran, in this order.
    pub(super) fn in_turn(entries: Vec<Entry>) -> Vec<Self> {
        let mut idle_from = Duration::ZERO;
        let record = |entry: Entry| {
            let Entry {
                activity,
                label,
                called_at,
                device_time,
                compile_time,
                launches,
                bytes,
                ..
            } = entry;
            let start = entry.queued_at.unwrap_or(called_at).max(idle_from);
            idle_from = start + device_time;
            let locations: BTreeSet<_> = entry.sites.iter().filter_map(Site::location).collect();
            let (name, locations) =
                (entry.names.join("+"), locations.into_iter().cloned().collect());
            Self {
                activity,
                name,
                label,
                locations,
                called_at,
                start,
                device_time,
                compile_time,
                launches,
                bytes,
            }
        };
        entries.into_iter().map(record).collect()
    }

    /// False for the making of a raw kernel, which only compiles it.
    pub(super) fn has_run(&self) -> bool {
        self.launches > 0 || self.activity != Activity::RawKernel
    }

    /// What sort of work it is.
    pub fn activity(&self) -> Activity {
        self.activity
    }

    /// The template, library or raw kernel, such as `reduce` or `cuBLAS`, or else `upload` or
    /// `download`. Several are joined by `+`. These names may change in any release.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The operations that it fuses, for people to read. It may be empty.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The lines that asked for those operations, sorted, each once.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    /// When the device began it, from the start of the profile. That is taken to be as soon as it
    /// was queued and the work before it had ended.
    pub fn start(&self) -> Duration {
        self.start
    }

    /// How long the device took over it.
    pub fn device_time(&self) -> Duration {
        self.device_time
    }

    /// How long the call waited for kernels to be compiled, tested or loaded from disk.
    pub fn compile_time(&self) -> Duration {
        self.compile_time
    }

    /// How many launches it took: none for a transfer, or for only compiling a raw kernel.
    pub fn launches(&self) -> u64 {
        self.launches
    }

    /// The bytes that it read and wrote, as [`Stats::bytes_moved`](crate::Stats::bytes_moved)
    /// counts them, or that it copied. A raw kernel's are not known, and count as 0.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Its bytes over its device time, in GB/s, unless either is 0.
    pub fn gigabytes_per_second(&self) -> Option<f64> {
        gigabytes_per_second(self.bytes, self.device_time)
    }
}

pub(super) fn gigabytes_per_second(bytes: u64, time: Duration) -> Option<f64> {
    (bytes > 0 && !time.is_zero()).then(|| bytes as f64 / time.as_nanos() as f64)
}
