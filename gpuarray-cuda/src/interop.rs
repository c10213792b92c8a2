//! Orders our stream against those of other libraries.

use std::ffi::c_void;

use gpuarray_core::Result;
use gpuarray_core::internal::{Fence, Network, Stream};

use crate::event::Event;
use crate::queue::Queue;
use crate::sys;

impl Stream for Queue {
    fn handle(&self) -> *mut c_void {
        self.stream
    }

    unsafe fn order(&self, awaited: *mut c_void, waiting: *mut c_void) -> Result<()> {
        if awaited == waiting {
            return Ok(());
        }
        // SAFETY: the caller vouches for both streams.
        unsafe { Event::after(self.context, awaited)?.hold_back(waiting) }
    }

    fn wait_for_all(&self) {
        let event = Event::after_all(self.context);
        // SAFETY: the stream is never destroyed.
        if event.is_none_or(|event| unsafe { event.hold_back(self.stream) }.is_err()) {
            self.context.wait();
        }
    }

    fn network(&self) -> Box<dyn Network> {
        Box::new(*self)
    }

    fn fence(&self) -> Option<Box<dyn Fence>> {
        // SAFETY: the stream is never destroyed.
        if !self.context.is_busy(|| unsafe { sys::cuStreamQuery(self.stream) }) {
            return None;
        }
        // SAFETY: the stream is this context's, and is never destroyed.
        let event = unsafe { Event::after(self.context, self.stream) };
        Some(Box::new(event.inspect_err(|_| self.context.wait()).ok()?))
    }
}
