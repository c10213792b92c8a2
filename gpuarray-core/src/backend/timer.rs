//! Times work by the device's own clock, for profiles.

use std::time::Duration;

use crate::error::Result;

/// A device's clock. Without one, the core waits for each launch and times it on the host.
pub trait Timer {
    /// Starts to time the work that is queued from now on.
    fn start(&mut self) -> Result<()>;

    /// Ends what [`start`](Self::start) began. It need not wait for the work.
    fn stop(&mut self) -> Result<Box<dyn Span>>;
}

/// Some work that is being timed.
pub trait Span: Send {
    /// Whether [`duration`](Self::duration) would return at once.
    fn is_over(&self) -> bool;

    /// Waits for the work, and tells how long the device took over it.
    fn duration(&self) -> Result<Duration>;
}

impl Span for Duration {
    fn is_over(&self) -> bool {
        true
    }

    fn duration(&self) -> Result<Duration> {
        Ok(*self)
    }
}
