//! Times kernels by their events.
//!
//! Only a queue that was made for it has such events, and they slow every launch. So timed kernels
//! go to a second queue. The host keeps the two in order, by waiting before and after each kernel.

use std::time::Duration;

use gpuarray_core::Result;
use gpuarray_core::backend::Grid;
use gpuarray_core::internal::Span;
use opencl3::event;

use crate::errors::failed;
use crate::handles::{Event, Function};
use crate::queue::Queue;

#[derive(Debug, Default)]
pub(crate) struct EventTimer {
    /// Made on first use.
    queue: Option<Queue>,
    /// The kernels' time since the start, while it runs.
    total: Option<Result<Duration>>,
}

impl EventTimer {
    /// `usual` must be idle, and stay so until the timer stops.
    pub fn start(&mut self, usual: &Queue) -> Result<()> {
        if self.queue.is_none() {
            self.queue = Some(usual.for_timing()?);
        }
        self.total = Some(Ok(Duration::ZERO));
        Ok(())
    }

    pub fn is_running(&self) -> bool {
        self.total.is_some()
    }

    /// Runs a kernel to its end. Once it is queued, any failure is left for `stop` to report.
    ///
    /// # Safety
    /// As for [`Queue::launch`].
    pub unsafe fn launch(&mut self, function: &Function, grid: Grid) -> Result<()> {
        let queue = self.queue.as_ref().expect("the timer has been started");
        // SAFETY: the caller's promise is passed on.
        let launched = unsafe { queue.launch(function, grid) }?;
        let time = queue.finish().and_then(|()| duration(&launched));
        self.total = self.total.take().map(|total| Ok(total? + time?));
        Ok(())
    }

    pub fn stop(&mut self) -> Result<Box<dyn Span>> {
        Ok(Box::new(self.total.take().expect("the timer has been started")?))
    }
}

/// How long the finished command of `event` ran.
fn duration(event: &Event) -> Result<Duration> {
    let nanoseconds = |moment| {
        let time = event::get_event_profiling_info(event.0, moment);
        time.map(|time| time.to_ulong()).map_err(failed("clGetEventProfilingInfo"))
    };
    let start = nanoseconds(event::CL_PROFILING_COMMAND_START)?;
    Ok(Duration::from_nanos(nanoseconds(event::CL_PROFILING_COMMAND_END)?.saturating_sub(start)))
}
