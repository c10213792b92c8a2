//! Times work between two events on the stream, without waiting for it.

use std::time::Duration;

use gpuarray_core::Result;
use gpuarray_core::internal::{Fence, Span, Timer};

use crate::event::Event;
use crate::queue::Queue;

#[derive(Debug)]
pub(crate) struct EventTimer {
    queue: Queue,
    started: Option<Events>,
}

#[derive(Debug)]
struct Events {
    start: Event,
    end: Event,
}

impl EventTimer {
    pub fn new(queue: Queue) -> Self {
        Self { queue, started: None }
    }
}

impl Timer for EventTimer {
    fn start(&mut self) -> Result<()> {
        // Both are made first, since an idle GPU would count the making of the second.
        let Queue { context, stream, .. } = self.queue;
        let events = Events { start: Event::timing(context)?, end: Event::timing(context)? };
        // SAFETY: the stream is this context's, and is never destroyed.
        unsafe { events.start.record(stream) }?;
        self.started = Some(events);
        Ok(())
    }

    fn stop(&mut self) -> Result<Box<dyn Span>> {
        let events = self.started.take().expect("the timer has been started");
        // SAFETY: the stream is this context's, and is never destroyed.
        unsafe { events.end.record(self.queue.stream) }?;
        Ok(Box::new(events))
    }
}

impl Span for Events {
    fn is_over(&self) -> bool {
        self.end.is_passed()
    }

    fn duration(&self) -> Result<Duration> {
        self.end.wait()?;
        self.end.since(&self.start)
    }
}
