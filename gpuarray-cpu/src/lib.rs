//! The CPU backend of gpuarray. It has no stable API: use the `gpuarray` crate, which opens it
//! as `cpu`.
//!
//! It runs every task in plain Rust and shares no kernel with the GPUs, which makes it the
//! reference that they are tested against. A program runs over cache-sized tiles, one vectorised
//! loop for each operation.

mod accumulate;
mod cancel;
mod compact;
mod correlate;
mod fft;
mod folds;
mod immediate;
mod lanes;
#[cfg(feature = "factorisations")]
mod linalg;
mod machine;
mod map;
mod math;
mod matmul;
mod memory;
mod number;
mod partials;
mod recurrence;
mod reduce;
mod region;
mod rows;
mod scan;
mod segments;
mod simd;
mod sort;
mod team;
mod threads;
mod tile;
mod top_k;

use std::sync::mpsc;
use std::thread;

use gpuarray_core::backend::{Argument, Backend, Grid, KernelInfo, Vocabulary};
use gpuarray_core::internal::{
    Immediate, Interop, Libraries, ProductOffer, RoutineOffer, Stream, Task, TransformOffer,
    affordable_threads, check_room_to_start, generation, interrupts, leave_room_for,
};
use gpuarray_core::{DType, DeviceInfo, Error, ErrorKind, Result};
use memory::Memory;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};
use team::Team;

/// The processor, as a device.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Cpu {
    /// Private, so that work done under the device's lock never waits on a user's rayon jobs.
    /// The first large task starts it.
    workers: Option<ThreadPool>,
    cancel: cancel::Flag,
    /// Of the process that the workers are in.
    generation: u64,
    fft_plans: fft::Plans,
    functions: immediate::Functions,
}

impl Cpu {
    /// For tests that choose the number of threads. `workers` must take no other jobs.
    pub fn with_workers(workers: ThreadPool) -> Self {
        Self { workers: Some(workers), generation: generation(), ..Self::default() }
    }

    fn execute(&mut self, task: &Task, buffers: &[&Memory]) -> Result<()> {
        if let Task::Batch(batch) = task {
            // Each step gets a team to suit its own size.
            return batch.steps.iter().try_for_each(|step| self.execute(step, buffers));
        }
        if self.generation != generation() {
            // A fork leaves the threads behind, and dropping their pool would try to wake them.
            std::mem::forget(self.workers.take());
            self.generation = generation();
        }
        let grain = Team::grain_for(task);
        if let (Some(_), Task::Reduce(task)) = (grain, task)
            && cancel::catching(|| Ok(reduce::settle_at_a_glance(task, buffers)))?
        {
            return Ok(());
        }
        let team = match grain {
            None => Team::ALONE,
            Some(grain) => match started(&mut self.workers, &self.cancel) {
                Ok(pool) => Team::new(pool, grain),
                // Such a task may be what frees the memory that threads need.
                Err(_) if matches!(task, Task::Map(_) | Task::Reduce(_) | Task::Rows(_)) => {
                    Team::ALONE
                }
                Err(error) => return Err(error),
            },
        };
        let (plans, lent) = (&mut self.fft_plans, Lent(buffers));
        let is_stoppable = interrupts::is_enabled();
        let work = move || run(task, plans, lent.buffers(), (team, is_stoppable));
        match team.pool {
            None => return cancel::catching(work),
            Some(pool) if is_stoppable => return self.cancel.supervise(pool, work),
            Some(_) if rayon::current_thread_index().is_none() => return work(),
            Some(_) => {}
        }
        // A worker of the user's pool would take on more of that pool's jobs while it waited for
        // ours, and one of those could wait for the device's lock, which it has.
        thread::scope(|scope| {
            let helper = thread::Builder::new().spawn_scoped(scope, work).map_err(no_threads)?;
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// Buffers whose thread waits while another uses them.
struct Lent<'a>(&'a [&'a Memory]);

// SAFETY: only one of the two threads runs at a time.
unsafe impl Send for Lent<'_> {}

impl<'a> Lent<'a> {
    fn buffers(self) -> &'a [&'a Memory] {
        self.0
    }
}

/// Only a task whose outputs are new can run out of working space after it has written some.
#[cfg_attr(not(feature = "factorisations"), expect(unused_variables))]
fn run(
    task: &Task,
    fft_plans: &mut fft::Plans,
    buffers: &[&Memory],
    (team, is_stoppable): (Team, bool),
) -> Result<()> {
    match task {
        Task::Accumulate(task) => accumulate::run(task, buffers, team),
        Task::Batch(_) => unreachable!("`execute` hands over one step at a time"),
        #[cfg(feature = "factorisations")]
        Task::Linalg(task) => linalg::run(task, buffers, team.pool, is_stoppable)?,
        #[cfg(not(feature = "factorisations"))]
        Task::Linalg(_) => return Err(gpuarray_core::internal::no_factorisations()),
        Task::Map(task) => map::run(task, buffers, team),
        Task::Matmul(task) => matmul::run(task, buffers, team)?,
        Task::RawMap(_) => runs_no_source()?,
        Task::Scan(task) => scan::run(task, buffers, team)?,
        Task::Compact(task) => compact::run(task, buffers, team),
        Task::Correlation(task) => correlate::run(task, buffers, team)?,
        Task::Segments(task) => segments::run(task, buffers, team)?,
        Task::Fft(task) => fft::run(task, fft_plans, buffers, team)?,
        Task::Recurrence(task) => recurrence::run(task, buffers, team),
        Task::Reduce(task) => reduce::run(task, buffers, team),
        Task::Rows(task) => rows::run(task, buffers, team),
        Task::TopK(task) => top_k::run(task, buffers, team)?,
        Task::Sort(task) => sort::run(task, buffers, team)?,
    }
    Ok(())
}

fn started<'p>(pool: &'p mut Option<ThreadPool>, cancel: &cancel::Flag) -> Result<&'p ThreadPool> {
    let workers = pool.take().map_or_else(|| start_workers(cancel), Ok)?;
    Ok(pool.insert(workers))
}

/// A thread that finds no memory as it starts takes the process down, and a look for room takes that
/// room for a moment. So no thread starts until all are known to fit, and this waits for them all.
fn start_workers(cancel: &cancel::Flag) -> Result<ThreadPool> {
    let (mut pool, mut workers) = held_back(ThreadPoolBuilder::new())?;
    let affordable = affordable_threads(workers.len());
    if affordable < workers.len() {
        (pool, workers) = held_back(ThreadPoolBuilder::new().num_threads(affordable))?;
    }
    check_room_to_start(workers.len())?;
    let (starting, all_started) = mpsc::channel::<()>();
    let spawned = workers.into_iter().try_for_each(move |worker| {
        let (name, starting) = (format!("gpuarray-{}", worker.index()), starting.clone());
        let cancel = cancel.clone();
        let run = move || {
            cancel.heed();
            drop(starting);
            worker.run();
        };
        thread::Builder::new().name(name).spawn(run).map(drop)
    });
    // It returns once no sender is left. Rayon's own ways to wait would run a user's jobs meanwhile.
    let _ = all_started.recv();
    spawned.map_err(no_threads)?;
    leave_room_for(pool.current_num_threads());
    Ok(pool)
}

/// A pool, with the workers that have yet to start.
fn held_back(builder: ThreadPoolBuilder) -> Result<(ThreadPool, Vec<ThreadBuilder>)> {
    let mut workers = Vec::new();
    let hold_back = |worker: ThreadBuilder| {
        workers.push(worker);
        Ok(())
    };
    let pool = builder.spawn_handler(hold_back).build().map_err(no_threads)?;
    Ok((pool, workers))
}

fn no_threads(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Driver, format!("cannot start threads: {cause}"))
}

fn runs_no_source<T>() -> Result<T> {
    Err(Error::new(ErrorKind::Unsupported, "the cpu device does not compile kernel source"))
}

fn system(refresh: RefreshKind) -> System {
    System::new_with_specifics(refresh.with_memory(MemoryRefreshKind::everything()))
}

impl Backend for Cpu {
    type Buffer = Memory;
    type Kernel = std::convert::Infallible;

    fn info(&self) -> DeviceInfo {
        let system = system(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let mut info = DeviceInfo::default();
        (info.id, info.backend) = ("cpu".into(), "cpu".into());
        info.name = system.cpus().first().map_or("CPU", |cpu| cpu.brand()).into();
        (info.has_f64, info.has_64_bit_atomics) = (true, true);
        info.compute_units = thread::available_parallelism().map_or(1, usize::from);
        info.total_memory = match system.total_memory() + system.total_swap() {
            0 => isize::MAX as usize,
            bytes => bytes as usize,
        };
        info.largest_buffer = info.total_memory;
        (info.survives_fork, info.lacks_compiler, info.accumulates_in_turn) = (true, true, true);
        info
    }

    fn prelude(&self, _: Vocabulary) -> &str {
        ""
    }

    fn free_memory(&mut self) -> Option<usize> {
        Some(system(RefreshKind::nothing()).available_memory() as usize)
    }

    fn allocate(&mut self, bytes: usize) -> Result<Memory> {
        Memory::new(bytes)
    }

    fn upload(&mut self, buffer: &Memory, offset: usize, data: &[u8]) -> Result<()> {
        buffer.write(offset, data);
        Ok(())
    }

    fn download(&mut self, buffer: &Memory, offset: usize, data: &mut [u8]) -> Result<()> {
        buffer.read(offset, data);
        Ok(())
    }

    fn compile(&mut self, _: &str, _: &str) -> Result<(Self::Kernel, Option<Vec<u8>>)> {
        runs_no_source()
    }

    unsafe fn load(&mut self, _: &[u8], _: &str) -> Result<Self::Kernel> {
        runs_no_source()
    }

    fn inspect(&mut self, kernel: &Self::Kernel) -> Result<KernelInfo> {
        match *kernel {}
    }

    unsafe fn launch(
        &mut self,
        kernel: &Self::Kernel,
        _: Grid,
        _: &[Argument<Memory>],
    ) -> Result<()> {
        match *kernel {}
    }

    fn synchronize(&mut self) -> Result<()> {
        Ok(())
    }

    fn interop(&self) -> Option<&dyn Interop<Memory>> {
        Some(self)
    }

    fn libraries(&mut self) -> Option<&mut dyn Libraries<Memory>> {
        Some(self)
    }

    fn immediate(&mut self) -> Option<&mut dyn Immediate<Memory>> {
        Some(&mut self.functions)
    }
}

impl Interop<Memory> for Cpu {
    fn address(&self, buffer: &Memory) -> usize {
        buffer.as_raw().expose_provenance()
    }

    unsafe fn borrow(&self, address: usize, bytes: usize) -> Result<Memory> {
        // SAFETY: the caller's promise is passed on.
        Ok(unsafe { Memory::borrowed(address, bytes) })
    }

    fn stream(&self) -> Option<&dyn Stream> {
        None
    }
}

impl Libraries<Memory> for Cpu {
    fn takes_product(&mut self, product: &ProductOffer) -> bool {
        matmul::takes(product.dtype)
    }

    fn reads_matrices(&mut self, _: [usize; 2], _: &[isize]) -> bool {
        true
    }

    fn has_transforms(&mut self) -> bool {
        true
    }

    fn takes_transform(&mut self, _: &TransformOffer) -> bool {
        true
    }

    fn takes_routine(&mut self, routine: &RoutineOffer) -> bool {
        // NumPy too computes in double precision, whatever the dtype.
        matches!(routine.dtype, DType::F64 | DType::ComplexF64)
    }

    fn name_for(&mut self, task: &Task) -> Option<&'static str> {
        Some(task.name())
    }

    unsafe fn run(&mut self, task: &Task, buffers: &[&Memory]) -> Option<Result<()>> {
        Some(self.execute(task, buffers))
    }
}
