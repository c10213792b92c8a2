//! What the graph asks of a device, whatever its backend.

use std::sync::Arc;
use std::time::Instant;

use super::{
    Application, BufferId, Definition, Entry, KnownAnswerTest, Length, Prepared, RawSource, Site,
};
use crate::backend::{Argument, Grid, KernelInfo, Line, Question, Stats, Stream};
use crate::dtype::{Constant, DType};
use crate::error::Result;
use crate::task::Task;

/// A [`Runtime`](super::Runtime) of any backend.
pub(crate) trait Executor: Send {
    fn allocate(&mut self, bytes: usize) -> Result<BufferId>;
    fn release(&mut self, buffer: BufferId);
    fn address(&self, buffer: BufferId) -> Result<usize>;
    fn handle(&self, buffer: BufferId) -> Result<usize>;
    /// # Safety
    /// As for [`Interop::borrow`](crate::backend::Interop::borrow). The buffer goes back through
    /// `forget`, never `release`.
    #[allow(unsafe_code)]
    unsafe fn borrow(&mut self, address: usize, bytes: usize) -> Result<BufferId>;
    fn forget(&mut self, buffer: BufferId);
    fn stream(&self) -> Option<&dyn Stream>;
    fn empty_pool(&mut self);
    fn upload(&mut self, buffer: BufferId, offset: usize, data: &[u8]) -> Result<()>;
    fn download(&mut self, buffer: BufferId, offset: usize, data: &mut [u8]) -> Result<()>;
    fn length(&self, task: &Task, prepared: &mut Prepared) -> Length;
    /// Says that these tasks are about to run, each with so many buffers. The kernels that they lack
    /// start to compile on other threads. It is only a hint, and does not wait.
    fn compile_ahead(&mut self, tasks: &mut dyn Iterator<Item = (&Task, usize)>);
    /// Waits until `deadline` for those threads to end. Later kernels are compiled on demand.
    fn stop_compiling_ahead(&mut self, deadline: Instant);
    /// The task's operands lie within these `buffers`. Where interrupts are enabled, it may stop
    /// with its outputs partly written.
    fn run(&mut self, task: &Task, prepared: &mut Prepared, buffers: &[BufferId]) -> Result<()>;
    /// Whether the backend is [`Immediate`](crate::backend::Immediate), as the next four need.
    fn is_immediate(&mut self) -> bool;
    fn read(&mut self, buffer: BufferId, offset: usize, dtype: DType) -> Option<Constant>;
    fn write(&mut self, buffer: BufferId, offset: usize, element: Constant) -> Option<()>;
    fn prepare(&mut self, definition: Definition) -> Option<usize>;
    /// Writes the results to `target`. With none there is one result, which this gives.
    fn apply(&mut self, what: &Application, target: Option<Line<BufferId>>) -> Option<Constant>;
    /// Compiles a user's kernel, unless a cache has it.
    fn inspect_raw(&mut self, source: &RawSource) -> Result<KernelInfo>;
    /// # Safety
    /// As for [`Backend::launch`](crate::backend::Backend::launch).
    #[allow(unsafe_code)]
    unsafe fn launch_raw(
        &mut self,
        source: &RawSource,
        grid: Grid,
        arguments: &[Argument<BufferId>],
    ) -> Result<()>;
    /// Records all work until `finish_profile`, or until `owner` is dropped. It fails during another
    /// profile.
    fn start_profile(&mut self, owner: &Arc<()>) -> Result<()>;
    fn is_profiling(&self) -> bool;
    /// Says what the next `run` fuses, and where the user asked for that. A run with no sites is put
    /// down to the call in progress.
    fn annotate(&mut self, label: String, sites: Vec<Site>);
    fn finish_profile(&mut self) -> Result<Vec<Entry>>;
    /// Runs a known-answer test now, whatever its last verdict was.
    fn check_answers(&mut self, test: &dyn KnownAnswerTest) -> Result<()>;
    /// False if the backend has no libraries, or the user has turned them off.
    fn ask_libraries(&mut self, question: &Question) -> bool;
    fn synchronize(&mut self) -> Result<()>;
    fn free_memory(&mut self) -> Option<usize>;
    fn stats(&self) -> Stats;
}
