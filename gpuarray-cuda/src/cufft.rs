//! Fourier transforms by cuFFT, which is loaded on first use.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use cudarc::cufft::sys::{self, cufftResult as Status, cufftType as Type};
use cudarc::driver::sys as driver;
use gpuarray_core::internal::{Fft, FftKind, Operand};
use gpuarray_core::{DType, Error, ErrorKind, Result};
use lru::LruCache;

use crate::Buffer;
use crate::context::{Context, check};

const KEPT_PLANS: usize = 32;
/// The workspace is kept between transforms if it takes no more than one part in so many of memory.
const KEPT_WORKSPACE_SHARE: usize = 16;
/// The alignment of the driver's allocations, which cuFFT expects of its workspace.
const ALIGNMENT: usize = 256;

/// cudarc panics at a missing one.
const SYMBOLS: [&str; 12] = [
    "cufftCreate",
    "cufftDestroy",
    "cufftSetAutoAllocation",
    "cufftMakePlanMany64",
    "cufftSetStream",
    "cufftSetWorkArea",
    "cufftExecC2C",
    "cufftExecR2C",
    "cufftExecC2R",
    "cufftExecZ2Z",
    "cufftExecD2Z",
    "cufftExecZ2D",
];

pub(crate) fn is_present() -> bool {
    static PRESENT: OnceLock<bool> = OnceLock::new();
    // SAFETY: loading cuFFT runs only its own initialisers, and the symbols are not called.
    *PRESENT.get_or_init(|| unsafe {
        let has = |name: &&str| sys::culib().get::<*const ()>(name.as_bytes()).is_ok();
        sys::is_culib_present() && SYMBOLS.iter().all(has)
    })
}

fn check_cufft(status: Status, call: &str) -> Result<()> {
    let kind = match status {
        Status::CUFFT_SUCCESS => return Ok(()),
        Status::CUFFT_ALLOC_FAILED => ErrorKind::OutOfMemory,
        _ => ErrorKind::Driver,
    };
    Err(Error::new(kind, format!("{call} failed: {status:?}")))
}

/// A batch of transforms, as cuFFT describes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Batch {
    kind: Type,
    lengths: Vec<i64>,
    count: usize,
}

impl Batch {
    fn of(task: &Fft) -> Self {
        let kind = match (task.kind, task.dtype == DType::ComplexF32) {
            (FftKind::Forward | FftKind::Inverse, true) => Type::CUFFT_C2C,
            (FftKind::Forward | FftKind::Inverse, false) => Type::CUFFT_Z2Z,
            (FftKind::FromReal, true) => Type::CUFFT_R2C,
            (FftKind::FromReal, false) => Type::CUFFT_D2Z,
            (FftKind::ToReal, true) => Type::CUFFT_C2R,
            (FftKind::ToReal, false) => Type::CUFFT_Z2D,
        };
        let (others, axes) = task.signal.split_at(task.signal.len() - task.axes.len());
        let lengths = axes.iter().map(|&length| length as i64).collect();
        Self { kind, lengths, count: others.iter().product() }
    }
}

#[derive(Debug)]
struct Plan {
    context: Context,
    handle: sys::cufftHandle,
    workspace_bytes: usize,
}

impl Plan {
    /// `context` must be current.
    fn new(batch: &Batch, context: Context, stream: driver::CUstream) -> Result<Self> {
        let mut handle = 0;
        // SAFETY: cuFFT is loaded, and writes one handle.
        check_cufft(unsafe { sys::cufftCreate(&mut handle) }, "cufftCreate")?;
        let mut plan = Self { context, handle, workspace_bytes: 0 };
        // SAFETY: the handle is alive.
        check_cufft(unsafe { sys::cufftSetAutoAllocation(handle, 0) }, "cufftSetAutoAllocation")?;

        let mut lengths = batch.lengths.clone();
        let (rank, count, n) = (lengths.len() as i32, batch.count as i64, lengths.as_mut_ptr());
        // Without extents, cuFFT takes the transforms to be dense and one after another.
        let (extents, bytes) = (ptr::null_mut(), &mut plan.workspace_bytes);
        // SAFETY: the handle is alive, `n` has `rank` numbers, and cuFFT writes one size.
        let status = unsafe {
            sys::cufftMakePlanMany64(
                handle, rank, n, extents, 1, 1, extents, 1, 1, batch.kind, count, bytes,
            )
        };
        check_cufft(status, "cufftMakePlanMany64")?;
        // SAFETY: the handle is alive, and the stream is never destroyed.
        check_cufft(unsafe { sys::cufftSetStream(handle, stream.cast()) }, "cufftSetStream")?;
        Ok(plan)
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: the handle is destroyed once, after the work that may use it has finished.
            unsafe {
                driver::cuCtxSynchronize();
                sys::cufftDestroy(self.handle);
            }
        }
    }
}

/// The plans used last, and the one workspace that they share.
#[derive(Debug)]
pub(crate) struct Cufft {
    context: Context,
    stream: driver::CUstream,
    /// `None` where cuFFT has refused.
    plans: LruCache<Batch, Option<Plan>>,
    workspace: Option<Buffer>,
    most_kept_bytes: usize,
}

impl Cufft {
    pub fn new(context: Context, stream: driver::CUstream, total_memory: usize) -> Self {
        let (plans, most_kept_bytes) = (LruCache::unbounded(), total_memory / KEPT_WORKSPACE_SHARE);
        Self { context, stream, plans, workspace: None, most_kept_bytes }
    }

    /// Frees all that it keeps on the GPU, and tells whether there was any.
    pub fn release(&mut self) -> bool {
        let had_plans = !self.plans.is_empty();
        self.plans.clear();
        self.workspace.take().is_some() || had_plans
    }

    /// Queues the transform. `None` leaves it to the templates.
    ///
    /// # Safety
    /// cuFFT is present, and `task` is one for a library that keeps its invariants for `buffers`.
    pub unsafe fn run(&mut self, task: &Fft, buffers: &[&Buffer]) -> Result<Option<()>> {
        self.context.enter()?;
        let Some((handle, workspace_bytes)) = self.plan(Batch::of(task))? else { return Ok(None) };
        let address = |operand: &Operand| {
            let buffer = buffers[operand.buffer.expect("a library's operands are in buffers")];
            buffer.address_of(operand.offset as usize * operand.dtype.itemsize(), 0)
        };
        let (mut input, output) = (address(&task.load.inputs[0]), address(&task.store.outputs[0]));

        // cuFFT overwrites the input of a transform to real numbers, so that gets a copy.
        let is_copied = task.kind == FftKind::ToReal;
        let copy_bytes = if is_copied { task.load.inputs[0].traffic(&task.spectrum) } else { 0 };
        let copy_offset = workspace_bytes.next_multiple_of(ALIGNMENT);
        let bytes = (copy_offset + copy_bytes).max(ALIGNMENT);
        let large_enough = self.workspace.take().filter(|workspace| workspace.bytes >= bytes);
        let workspace = large_enough.map_or_else(|| Buffer::new(self.context, bytes), Ok)?;
        if is_copied {
            let copy = workspace.address_of(copy_offset, copy_bytes);
            // SAFETY: the input is dense and within its buffer, and the copy has room for it.
            unsafe { self.copy_as_hermitian(task, input, copy, copy_bytes) }?;
            input = copy;
        }
        // SAFETY: the plan is alive, and the workspace is as large as it asked for.
        let status = unsafe { sys::cufftSetWorkArea(handle, workspace.address as *mut c_void) };
        check_cufft(status, "cufftSetWorkArea")?;
        // SAFETY: the plan was made for these operands, and only a copy of the input is written.
        check_cufft(unsafe { execute(handle, task, input, output) }, "cufftExec")?;
        // Dropping a buffer waits for the work that uses it.
        self.workspace = Some(workspace).filter(|kept| kept.bytes <= self.most_kept_bytes);
        Ok(Some(()))
    }

    /// The handle of a plan, and the bytes of workspace that it needs.
    fn plan(&mut self, batch: Batch) -> Result<Option<(sys::cufftHandle, usize)>> {
        if !self.plans.contains(&batch) {
            if self.plans.len() >= KEPT_PLANS {
                self.plans.pop_lru();
            }
            let plan = match Plan::new(&batch, self.context, self.stream) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(error),
                plan => plan.ok(),
            };
            self.plans.put(batch.clone(), plan);
        }
        let plan = self.plans.get(&batch).and_then(Option::as_ref);
        Ok(plan.map(|plan| (plan.handle, plan.workspace_bytes)))
    }

    /// Copies half spectra, and clears the imaginary parts that NumPy ignores and cuFFT does not.
    ///
    /// # Safety
    /// The spectra take `bytes`, which both addresses have.
    unsafe fn copy_as_hermitian(&self, task: &Fft, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        let status = unsafe { driver::cuMemcpyDtoDAsync_v2(to, from, bytes, self.stream) };
        check(status, "cuMemcpyDtoDAsync")?;
        let (length, part) = (task.signal[task.axes[0]], task.dtype.itemsize() / 2);
        let pitch = (length / 2 + 1) * 2 * part;
        for bin in [0].into_iter().chain(length.is_multiple_of(2).then_some(length / 2)) {
            let (first, lines) = (to + ((2 * bin + 1) * part) as u64, bytes / pitch);
            // SAFETY: this writes one part of one bin in each line of the copy.
            let status = unsafe {
                driver::cuMemsetD2D32Async(first, pitch, 0, part / 4, lines, self.stream)
            };
            check(status, "cuMemsetD2D32Async")?;
        }
        Ok(())
    }
}

/// # Safety
/// `plan` was made for `task`, whose operands are at these addresses.
unsafe fn execute(plan: sys::cufftHandle, task: &Fft, input: u64, output: u64) -> Status {
    let (from, to) = (input as *mut c_void, output as *mut c_void);
    let sign = if task.kind == FftKind::Forward { -1 } else { 1 };
    // SAFETY: the caller vouches for the plan, whose type picks the function.
    unsafe {
        match (task.kind, task.dtype == DType::ComplexF32) {
            (FftKind::FromReal, true) => sys::cufftExecR2C(plan, from.cast(), to.cast()),
            (FftKind::FromReal, false) => sys::cufftExecD2Z(plan, from.cast(), to.cast()),
            (FftKind::ToReal, true) => sys::cufftExecC2R(plan, from.cast(), to.cast()),
            (FftKind::ToReal, false) => sys::cufftExecZ2D(plan, from.cast(), to.cast()),
            (_, true) => sys::cufftExecC2C(plan, from.cast(), to.cast(), sign),
            (_, false) => sys::cufftExecZ2Z(plan, from.cast(), to.cast(), sign),
        }
    }
}
