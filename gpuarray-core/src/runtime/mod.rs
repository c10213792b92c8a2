//! Runs tasks on a backend, with its memory pool and its kernel caches.

mod ahead;
mod building;
mod compile_queue;
mod disk_cache;
mod dry_run;
mod executor;
pub(crate) mod exits;
mod fitting;
pub(crate) mod forks;
pub(crate) mod host;
mod immediate;
pub mod interrupts;
mod lending;
mod loaded;
mod pool;
mod prepared;
mod private_files;
mod raw_source;
mod recorder;
mod recording;
pub(crate) mod settings;
pub(crate) mod site;
mod slicing;
pub(crate) mod staging;
mod tasks;
mod templates;
mod verdicts;
pub(crate) mod waiting;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use compile_queue::CompileQueue;
use disk_cache::DiskCache;
pub(crate) use executor::Executor;
pub(crate) use immediate::{Application, Definition};
use lending::Lendable;
use loaded::Loaded;
pub(crate) use pool::BufferId;
use pool::Pool;
pub(crate) use prepared::{Length, Prepared};
pub(crate) use raw_source::RawSource;
pub use recorder::Activity;
pub(crate) use recorder::Entry;
use recorder::{Clock, Recorder};
use recording::timed;
pub(crate) use settings::Settings;
pub(crate) use site::Site;
use smallvec::SmallVec;
pub(crate) use verdicts::KnownAnswerTest;
use verdicts::Outstanding;

use crate::backend::{
    Argument, Backend, DeviceInfo, Grid, Interop, KernelInfo, Line, Question, Stats, Stream,
};
use crate::dtype::{Constant, DType};
use crate::error::{ErrorKind, Result, bail};
use crate::kernels::Key;
use crate::task::Task;

pub(crate) struct Runtime<B: Backend> {
    backend: Lendable<B>,
    info: DeviceInfo,
    pool: Pool<B::Buffer>,
    kernels: Loaded<Key, (B::Kernel, KernelInfo)>,
    raw_kernels: Loaded<blake3::Hash, (B::Kernel, KernelInfo)>,
    /// `None` if the backend compiles only on demand.
    compile_queue: Option<Arc<CompileQueue<B::Kernel>>>,
    disk_cache: Option<DiskCache>,
    dump_dir: Option<PathBuf>,
    vendor_libraries: bool,
    slice_seconds: f64,
    outstanding: Vec<Outstanding>,
    stats: Stats,
    /// Whether the last large launch ran its groups from the last to the first.
    swept_backwards: bool,
    /// Only during a profile.
    recorder: Option<Box<Recorder>>,
}

impl<B: Backend> Runtime<B> {
    pub fn new(backend: B, info: DeviceInfo, settings: Settings) -> Self {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        // A forked child would wait for threads that it does not have.
        let compiler = backend.compiler().filter(|_| !info.survives_fork);
        let compile_queue = compiler.map(|compiler| CompileQueue::new(compiler, cores()));
        Self::of_lendable(Lendable::new(backend), compile_queue, info, settings)
    }

    fn of_lendable(
        backend: Lendable<B>,
        compile_queue: Option<Arc<CompileQueue<B::Kernel>>>,
        info: DeviceInfo,
        settings: Settings,
    ) -> Self {
        Self {
            backend,
            info,
            pool: Pool::new(settings.exact_buffers),
            kernels: Loaded::new(settings.loaded_kernels),
            raw_kernels: Loaded::new(settings.loaded_kernels),
            compile_queue,
            disk_cache: settings.cache_dir.map(|dir| DiskCache::new(dir, settings.cache_bytes)),
            dump_dir: settings.dump_dir,
            vendor_libraries: settings.vendor_libraries,
            slice_seconds: settings.slice_seconds,
            outstanding: Vec::new(),
            stats: Stats::default(),
            swept_backwards: false,
            recorder: None,
        }
    }

    fn interop(&self) -> Result<&dyn Interop<B::Buffer>> {
        self.backend.interop().ok_or_else(|| self.info.cannot_share())
    }

    /// How much of a transfer goes between two chances to stop it.
    fn transfer_piece(&self) -> usize {
        match (interrupts::is_enabled(), self.info.is_gpu) {
            (false, _) => usize::MAX,
            (true, false) => 64 << 20,
            (true, true) => 512 << 20,
        }
    }
}

impl<B: Backend> Executor for Runtime<B> {
    fn allocate(&mut self, bytes: usize) -> Result<BufferId> {
        self.info.check_fits(bytes)?;
        let capacity = self.pool.capacity_for(bytes).min(self.info.largest_buffer);
        if let Some(buffer) = self.pool.reuse(capacity) {
            return Ok(buffer);
        }
        waiting::announce();
        // Some drivers promise memory that they lack, and fail much later.
        let in_use = self.pool.in_use;
        if let Some(spare) = self.info.total_memory.checked_sub(in_use + capacity) {
            // A driver waits for all queued work before it frees, and nothing can interrupt that.
            if interrupts::is_enabled() && self.pool.must_make_room(spare) {
                self.backend.synchronize()?;
            }
            self.pool.make_room(spare);
            let mut buffer = self.backend.allocate(capacity);
            if buffer.is_err() && self.pool.pooled > 0 {
                self.empty_pool();
                buffer = self.backend.allocate(capacity);
            }
            match buffer {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => {}
                buffer => return Ok(self.pool.adopt(buffer?, capacity)),
            }
        }
        let DeviceInfo { id, total_memory, .. } = &self.info;
        bail!(
            OutOfMemory,
            "{id} has no room for {bytes} more bytes; arrays hold {in_use} of its {total_memory}"
        )
    }

    fn release(&mut self, buffer: BufferId) {
        self.pool.release(buffer);
    }

    fn address(&self, buffer: BufferId) -> Result<usize> {
        Ok(self.interop()?.address(self.pool.get(buffer)))
    }

    fn handle(&self, buffer: BufferId) -> Result<usize> {
        self.backend.handle(self.pool.get(buffer)).ok_or_else(|| self.info.cannot_share())
    }

    #[allow(unsafe_code)]
    unsafe fn borrow(&mut self, address: usize, bytes: usize) -> Result<BufferId> {
        waiting::announce();
        // SAFETY: the caller's promise is passed on.
        let buffer = unsafe { self.interop()?.borrow(address, bytes) }?;
        Ok(self.pool.adopt(buffer, 0))
    }

    fn forget(&mut self, buffer: BufferId) {
        self.pool.remove(buffer);
    }

    fn stream(&self) -> Option<&dyn Stream> {
        waiting::announce();
        self.backend.interop()?.stream()
    }

    fn empty_pool(&mut self) {
        waiting::announce();
        self.pool.shrink_to(0);
        self.backend.trim();
    }

    fn upload(&mut self, buffer: BufferId, offset: usize, data: &[u8]) -> Result<()> {
        waiting::announce();
        self.recorded(Activity::Upload, |runtime| {
            let (piece, buffer) = (runtime.transfer_piece(), runtime.pool.get(buffer));
            timed(
                &mut runtime.recorder,
                &mut *runtime.backend,
                ("upload", Clock::Host),
                |backend| {
                    data.chunks(piece).enumerate().try_for_each(|(number, bytes)| {
                        interrupts::poll()?;
                        backend.upload(buffer, offset + number * piece, bytes)
                    })
                },
            )?;
            runtime.stats.bytes_uploaded += data.len() as u64;
            Ok(())
        })
    }

    fn download(&mut self, buffer: BufferId, offset: usize, data: &mut [u8]) -> Result<()> {
        waiting::announce();
        self.recorded(Activity::Download, |runtime| {
            let (piece, buffer) = (runtime.transfer_piece(), runtime.pool.get(buffer));
            timed(
                &mut runtime.recorder,
                &mut *runtime.backend,
                ("download", Clock::Host),
                |backend| {
                    data.chunks_mut(piece).enumerate().try_for_each(|(number, bytes)| {
                        interrupts::poll()?;
                        backend.download(buffer, offset + number * piece, bytes)
                    })
                },
            )?;
            runtime.stats.bytes_downloaded += data.len() as u64;
            Ok(())
        })
    }

    fn length(&self, task: &Task, prepared: &mut Prepared) -> Length {
        self.estimate(task, prepared).length
    }

    fn compile_ahead(&mut self, tasks: &mut dyn Iterator<Item = (&Task, usize)>) {
        self.queue_tasks(tasks);
    }

    fn stop_compiling_ahead(&mut self, deadline: Instant) {
        if let Some(queue) = self.compile_queue.take() {
            queue.close(deadline);
        }
    }

    fn run(&mut self, task: &Task, prepared: &mut Prepared, buffers: &[BufferId]) -> Result<()> {
        waiting::announce();
        self.recorded(Activity::Kernel, |runtime| runtime.run_task(task, prepared, buffers))
    }

    fn is_immediate(&mut self) -> bool {
        self.backend.immediate().is_some()
    }

    fn read(&mut self, buffer: BufferId, offset: usize, dtype: DType) -> Option<Constant> {
        Some(self.backend.immediate()?.read(self.pool.get(buffer), offset, dtype))
    }

    fn write(&mut self, buffer: BufferId, offset: usize, element: Constant) -> Option<()> {
        self.backend.immediate()?.write(self.pool.get(buffer), offset, element);
        Some(())
    }

    fn prepare(&mut self, (function, fold): Definition) -> Option<usize> {
        self.backend.immediate()?.prepare(function, fold)
    }

    fn apply(&mut self, what: &Application, target: Option<Line<BufferId>>) -> Option<Constant> {
        self.apply_immediately(what, target)
    }

    fn inspect_raw(&mut self, source: &RawSource) -> Result<KernelInfo> {
        let id = self.recorded(Activity::RawKernel, |runtime| runtime.load_raw(source))?;
        Ok(self.raw_kernels[id].1.clone())
    }

    #[allow(unsafe_code)]
    unsafe fn launch_raw(
        &mut self,
        source: &RawSource,
        grid: Grid,
        arguments: &[Argument<BufferId>],
    ) -> Result<()> {
        self.recorded(Activity::RawKernel, |runtime| {
            let id = runtime.load_raw(source)?;
            let (kernel, _) = &runtime.raw_kernels[id];
            let native = arguments.iter().map(|argument| match *argument {
                Argument::Buffer(&id) => Argument::Buffer(runtime.pool.get(id)),
                Argument::Bytes(bytes) => Argument::Bytes(bytes),
            });
            let native: SmallVec<[_; 8]> = native.collect();
            // SAFETY: the caller's promise is passed on.
            let launch = |backend: &mut B| unsafe { backend.launch(kernel, grid, &native) };
            timed(
                &mut runtime.recorder,
                &mut *runtime.backend,
                (&source.entry, Clock::Device),
                launch,
            )?;
            runtime.stats.launches += 1;
            Ok(())
        })
    }

    fn start_profile(&mut self, owner: &Arc<()>) -> Result<()> {
        if self.is_profiling() {
            bail!(Value, "{} is already being profiled; finish that profile first", self.info.id);
        }
        self.recorder = Some(Box::new(Recorder::new(owner)));
        Ok(())
    }

    fn is_profiling(&self) -> bool {
        self.recorder.as_ref().is_some_and(|recorder| recorder.is_wanted())
    }

    fn annotate(&mut self, label: String, sites: Vec<Site>) {
        if let Some(recorder) = &mut self.recorder {
            recorder.annotation = Some((label, sites));
        }
    }

    fn finish_profile(&mut self) -> Result<Vec<Entry>> {
        waiting::announce();
        self.recorder.take().map_or(Ok(Vec::new()), |recorder| recorder.finish())
    }

    fn check_answers(&mut self, test: &dyn KnownAnswerTest) -> Result<()> {
        self.queue_test(test);
        self.examine(test)
    }

    fn ask_libraries(&mut self, question: &Question) -> bool {
        waiting::announce();
        // Without templates there is nothing else to turn to.
        let are_allowed = self.vendor_libraries || !self.info.compiles_kernels();
        are_allowed && self.backend.libraries().is_some_and(|libraries| question.put_to(libraries))
    }

    fn synchronize(&mut self) -> Result<()> {
        waiting::announce();
        self.backend.synchronize()
    }

    fn free_memory(&mut self) -> Option<usize> {
        waiting::announce();
        self.backend.free_memory()
    }

    fn stats(&self) -> Stats {
        let Pool { in_use, peak, pooled, .. } = self.pool;
        Stats { bytes_in_use: in_use, peak_bytes: peak, bytes_pooled: pooled, ..self.stats }
    }
}
