//! What a kind of device must provide, for those who add one.
//!
//! A backend allocates, copies, compiles and launches. It knows no operations: the core writes
//! every kernel in CLUDA, the dialect that [`Backend::prelude`] defines for the device. Arguments
//! are validated above this trait, so a backend reports only what its caller could not foresee.
//!
//! `examples/cpp_backend` is a whole backend, and `docs/extending.md` lists CLUDA's words.

pub(crate) mod compiler;
mod grid;
pub(crate) mod immediate;
pub(crate) mod info;
pub(crate) mod interop;
pub(crate) mod library;
pub(crate) mod network;
pub(crate) mod timer;

use std::sync::Arc;

pub(crate) use compiler::{Compiled, Compiler};
pub use grid::Grid;
pub(crate) use immediate::{Immediate, Line, Source};
pub use info::KernelInfo;
pub(crate) use info::{DeviceInfo, Stats};
pub(crate) use interop::{Fence, Interop, Stream};
pub(crate) use library::{Libraries, ProductOffer, Question, RoutineOffer, TransformOffer};
pub(crate) use timer::{Span, Timer};

use crate::error::Result;

/// How much of CLUDA a kernel needs from [`Backend::prelude`]. Giving more does no harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Vocabulary {
    /// The few words that the library's own kernels use.
    Templates,
    /// Those, and the ones that only users' raw kernels get.
    Whole,
}

/// One argument of a kernel launch.
#[derive(Debug)]
#[non_exhaustive]
pub enum Argument<'a, Buffer> {
    /// A pointer to the start of a buffer.
    Buffer(&'a Buffer),
    /// A value, as its bytes.
    Bytes(&'a [u8]),
}

/// One device with one in-order queue. Hand it to [`Device::new`](crate::Device::new).
///
/// Calls come one at a time, from any thread. A buffer may be dropped while queued work still
/// uses it; a kernel is dropped only after a `synchronize`. Dropping either must not panic.
/// A call that fails for want of memory returns
/// [`ErrorKind::OutOfMemory`](crate::ErrorKind::OutOfMemory), and a failed launch writes nothing.
#[allow(unsafe_code, reason = "declares the calls that run unchecked code")]
pub trait Backend: Send + 'static {
    /// Device memory, aligned to at least 16 bytes.
    type Buffer: Send;
    /// A kernel that is ready to launch.
    type Kernel: Send;

    /// The device's properties. Asked once.
    fn info(&self) -> DeviceInfo;

    /// The source put in front of a kernel, which defines CLUDA for this device.
    fn prelude(&self, vocabulary: Vocabulary) -> &str;

    /// The bytes that the driver has left, if it can tell.
    fn free_memory(&mut self) -> Option<usize> {
        None
    }

    /// A buffer of `bytes` bytes, which is never 0, with any contents.
    fn allocate(&mut self, bytes: usize) -> Result<Self::Buffer>;

    /// Copies `data` into `buffer` at byte `offset`, after all earlier work.
    fn upload(&mut self, buffer: &Self::Buffer, offset: usize, data: &[u8]) -> Result<()>;

    /// Fills `data` from `buffer` at byte `offset`, after all earlier work.
    fn download(&mut self, buffer: &Self::Buffer, offset: usize, data: &mut [u8]) -> Result<()>;

    /// Compiles the kernel `entry`, with a binary for [`load`](Self::load) if one is worth keeping.
    fn compile(&mut self, source: &str, entry: &str) -> Result<(Self::Kernel, Option<Vec<u8>>)>;

    /// Loads the kernel `entry` without compiling it.
    ///
    /// # Safety
    /// `binary` came from `compile` on a device with the same [`DeviceInfo::binary_id`].
    unsafe fn load(&mut self, binary: &[u8], entry: &str) -> Result<Self::Kernel>;

    /// The properties of a kernel that has not been launched yet.
    ///
    /// The core plans smaller groups if one of its own kernels needs more than the device has.
    fn inspect(&mut self, kernel: &Self::Kernel) -> Result<KernelInfo>;

    /// Queues `kernel` on `grid`, which is not empty and is within the device's limits.
    ///
    /// # Safety
    /// `arguments` match the kernel's parameters, and the kernel stays within its buffers.
    unsafe fn launch(
        &mut self,
        kernel: &Self::Kernel,
        grid: Grid,
        arguments: &[Argument<'_, Self::Buffer>],
    ) -> Result<()>;

    /// Waits for all queued work.
    fn synchronize(&mut self) -> Result<()>;

    /// Frees the memory that the backend keeps on the device for later work.
    #[doc(hidden)]
    fn trim(&mut self) {}

    /// The part that compiles kernels side by side, if there is one. Asked once.
    #[doc(hidden)]
    fn compiler(&self) -> Option<Arc<dyn Compiler<Self::Kernel>>> {
        None
    }

    /// The part that shares memory with other libraries, if there is one.
    #[doc(hidden)]
    fn interop(&self) -> Option<&dyn Interop<Self::Buffer>> {
        None
    }

    /// The driver's handle of a buffer that has no address.
    #[doc(hidden)]
    fn handle(&self, _buffer: &Self::Buffer) -> Option<usize> {
        None
    }

    /// The part that times work on the device, if there is one.
    #[doc(hidden)]
    fn timer(&mut self) -> Option<&mut dyn Timer> {
        None
    }

    /// The part that runs whole tasks without the templates, if there is one.
    #[doc(hidden)]
    fn libraries(&mut self) -> Option<&mut dyn Libraries<Self::Buffer>> {
        None
    }

    /// The part that works on a few elements at the call, if there is one.
    #[doc(hidden)]
    fn immediate(&mut self) -> Option<&mut dyn Immediate<Self::Buffer>> {
        None
    }
}
