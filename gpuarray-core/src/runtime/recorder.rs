//! Keeps what a device does during a profile.
//!
//! Invariant: timing never fails work that has been queued, which the graph must count as done. A
//! failure of the clock is kept for the end of the profile.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::{Site, interrupts};
use crate::backend::{Backend, Span};
use crate::error::{Error, Result};

/// Beyond so many, the spans that are over are read and dropped, since each holds a driver's events.
const UNREAD_SPANS: usize = 256;
/// A library's call that keeps the host for longer is loading code or making a plan.
const SLOW_CALL: Duration = Duration::from_millis(1);

/// What sort of work a [`Record`](crate::profile::Record) is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Activity {
    /// Fused operations, or a call of a library.
    Kernel,
    /// A user's [`RawKernel`](crate::kernel::RawKernel).
    RawKernel,
    /// A copy from the host.
    Upload,
    /// A copy to the host.
    Download,
}

/// How a piece of work is timed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Clock {
    /// By the backend's timer, or else as `Host`.
    Device,
    /// The same, but a slow call counts as compiling. It is for a task's first call of a library.
    DeviceAfterLoading,
    /// Between two waits.
    Host,
}

/// One task, raw kernel or transfer. Moments are counted from the start of the profile.
pub(crate) struct Entry {
    pub activity: Activity,
    /// Of the kernels or the library, each once.
    pub names: Vec<String>,
    pub label: String,
    pub sites: Vec<Site>,
    pub called_at: Duration,
    pub queued_at: Option<Duration>,
    pub device_time: Duration,
    pub compile_time: Duration,
    pub launches: u64,
    pub bytes: u64,
}

/// A span, and the part of it in which the device only waited for the host.
type Timing = (Box<dyn Span>, Duration);

pub(super) struct Recorder {
    /// Dropping this abandons the profile, with no need for the device's lock.
    owner: Weak<()>,
    began: Instant,
    pub annotation: Option<(String, Vec<Site>)>,
    open: Option<(Entry, Vec<Timing>)>,
    entries: Vec<Entry>,
    /// Each with the number of its entry.
    unread: VecDeque<(usize, Timing)>,
    failure: Option<Error>,
}

impl Recorder {
    pub fn new(owner: &Arc<()>) -> Self {
        let (annotation, open, entries, unread, failure) = Default::default();
        let (owner, began) = (Arc::downgrade(owner), Instant::now());
        Self { owner, began, annotation, open, entries, unread, failure }
    }

    pub fn is_wanted(&self) -> bool {
        self.owner.strong_count() > 0
    }

    /// Starts an entry, to which all timings belong until it is closed.
    pub fn open(&mut self, activity: Activity) {
        let annotation = self.annotation.take_if(|_| activity == Activity::Kernel);
        let (label, mut sites) = annotation.unwrap_or_default();
        if sites.is_empty() {
            sites.extend(Site::here());
        }
        let entry = Entry {
            activity,
            names: Vec::new(),
            label,
            sites,
            called_at: self.began.elapsed(),
            queued_at: None,
            device_time: Duration::ZERO,
            compile_time: Duration::ZERO,
            launches: 0,
            bytes: 0,
        };
        self.open = Some((entry, Vec::new()));
    }

    /// Keeps the open entry, unless nothing was compiled or run for it.
    pub fn close(&mut self, launches: u64, bytes: u64) {
        let Some((entry, timings)) = self.open.take() else { return };
        if entry.names.is_empty() {
            return;
        }
        self.unread.extend(timings.into_iter().map(|timing| (self.entries.len(), timing)));
        self.entries.push(Entry { launches, bytes, ..entry });
        while self.unread.len() > UNREAD_SPANS && self.unread[0].1.0.is_over() {
            self.read_oldest();
        }
    }

    /// Drops the open entry, whose work has failed.
    pub fn discard(&mut self) {
        self.open = None;
    }

    pub fn add_name(&mut self, name: &str) {
        if let Some((entry, _)) = &mut self.open
            && !entry.names.iter().any(|known| known == name)
        {
            entry.names.push(name.into());
        }
    }

    pub fn add_compile_time(&mut self, time: Duration) {
        if let Some((entry, _)) = &mut self.open {
            entry.compile_time += time;
        }
    }

    /// Times what `work` queues on `backend`, as a part of the open entry.
    #[cold]
    pub fn time<B: Backend, T>(
        &mut self,
        backend: &mut B,
        (name, clock): (&str, Clock),
        work: impl FnOnce(&mut B) -> Result<T>,
    ) -> Result<T> {
        let has_timer = clock != Clock::Host && backend.timer().is_some();
        if !has_timer || clock == Clock::DeviceAfterLoading {
            backend.synchronize()?;
        }
        if let Some(timer) = backend.timer().filter(|_| has_timer) {
            timer.start()?;
        }
        let start = Instant::now();
        let result = work(backend);
        let call = start.elapsed();
        let span = match backend.timer().filter(|_| has_timer) {
            Some(timer) => timer.stop(),
            None if result.is_err() => return result,
            None => interrupts::uninterrupted(|| backend.synchronize())
                .map(|()| Box::new(start.elapsed()) as _),
        };
        let was_loading = has_timer && clock == Clock::DeviceAfterLoading && call > SLOW_CALL;
        let loading = if was_loading { call } else { Duration::ZERO };
        self.add_name(name);
        self.add_compile_time(loading);
        match (span, &mut self.open) {
            (Ok(span), Some((entry, timings))) => {
                entry.queued_at.get_or_insert(start - self.began + loading);
                timings.push((span, loading));
            }
            (Err(error), _) if result.is_ok() => self.fail(error),
            _ => {}
        }
        result
    }

    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    fn read_oldest(&mut self) {
        let Some((number, (span, idle))) = self.unread.pop_front() else { return };
        match span.duration() {
            Ok(time) => self.entries[number].device_time += time.saturating_sub(idle),
            Err(error) => self.fail(error),
        }
    }

    /// Waits for the work that has been timed.
    pub fn finish(mut self) -> Result<Vec<Entry>> {
        while !self.unread.is_empty() {
            self.read_oldest();
        }
        self.failure.map_or(Ok(self.entries), Err)
    }
}
