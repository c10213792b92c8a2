//! A compiler that works off the calling thread, and without the device's lock.

use crate::error::Result;

/// What a [`Compiler`] makes of a source.
#[derive(Debug)]
pub enum Compiled<Kernel> {
    /// A binary for [`Backend::load`](super::Backend::load).
    Binary(Vec<u8>),
    /// What [`Backend::compile`](super::Backend::compile) gives. It may be dropped on any thread.
    Kernel(Kernel, Option<Vec<u8>>),
}

/// Compiles as [`Backend::compile`](super::Backend::compile) does, but on many threads at once and
/// during the backend's other calls.
pub trait Compiler<Kernel>: Send + Sync {
    /// Nobody sees a failure: the backend is then asked to compile the source itself.
    fn compile(&self, source: &str, entry: &str) -> Result<Compiled<Kernel>>;
}
