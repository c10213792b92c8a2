//! Fourier transforms by cuFFT, which is loaded on first use.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use gpuarray_core::internal::{Fft, FftKind, Operand, TransformOffer};
use gpuarray_core::{DType, Error, ErrorKind, Result};
use lru::LruCache;
use smallvec::SmallVec;

use crate::buffer::Buffer;
use crate::context::Context;
use crate::driver::check;
use crate::functions::functions;
use crate::queue::Queue;
use crate::sys;
use crate::wheels;

/// The most axes and elements that cuFFT is given.
const MOST_AXES: usize = 3;
const MOST_ELEMENTS: usize = i32::MAX as usize;
const KEPT_PLANS: usize = 32;
/// The workspace is kept between transforms if it takes no more than one part in so many of memory.
const KEPT_WORKSPACE_SHARE: usize = 16;
/// The alignment of the driver's allocations, which cuFFT expects of its workspace.
const ALIGNMENT: usize = 256;

// As `cufft.h` has them.
type Handle = c_int;
type Status = c_int;
const SUCCESS: Status = 0;
const ALLOCATION_FAILED: Status = 2;
const INTERNAL_ERROR: Status = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub(crate) enum Type {
    C2C = 0x29,
    R2C = 0x2a,
    C2R = 0x2c,
    Z2Z = 0x69,
    D2Z = 0x6a,
    Z2D = 0x6c,
}

functions!(Functions {
    create = cufftCreate(plan: *mut Handle) -> Status;
    destroy = cufftDestroy(plan: Handle) -> Status;
    set_auto_allocation = cufftSetAutoAllocation(plan: Handle, allocates: c_int) -> Status;
    make_plan = cufftMakePlanMany64(plan: Handle, rank: c_int, lengths: *mut i64, in_extents: *mut i64,
        in_stride: i64, in_distance: i64, out_extents: *mut i64, out_stride: i64, out_distance: i64, kind: Type,
        count: i64, workspace_bytes: *mut usize) -> Status;
    set_stream = cufftSetStream(plan: Handle, stream: sys::CUstream) -> Status;
    set_work_area = cufftSetWorkArea(plan: Handle, workspace: *mut c_void) -> Status;
    c2c = cufftExecC2C(plan: Handle, from: *mut c_void, to: *mut c_void, sign: c_int) -> Status;
    r2c = cufftExecR2C(plan: Handle, from: *mut c_void, to: *mut c_void) -> Status;
    c2r = cufftExecC2R(plan: Handle, from: *mut c_void, to: *mut c_void) -> Status;
    z2z = cufftExecZ2Z(plan: Handle, from: *mut c_void, to: *mut c_void, sign: c_int) -> Status;
    d2z = cufftExecD2Z(plan: Handle, from: *mut c_void, to: *mut c_void) -> Status;
    z2d = cufftExecZ2D(plan: Handle, from: *mut c_void, to: *mut c_void) -> Status;
});

/// Whether cuFFT did as it was asked. If not, the templates take over.
///
/// It has many names for want of room to load a kernel, and for an earlier fault. The templates
/// rewrite the whole output, or get the true reason from the driver.
fn succeeded(status: Status) -> Result<bool> {
    match status {
        ALLOCATION_FAILED => {
            Err(Error::new(ErrorKind::OutOfMemory, "there is no room for cuFFT's plan"))
        }
        status => Ok(status == SUCCESS),
    }
}

/// Whether the transform is laid out as a [`Batch`], and the template is no faster.
fn suits(transform: &TransformOffer) -> bool {
    let &TransformOffer { kind, dtype, signal, axes, order, .. } = transform;
    let moving = order.iter().rev().copied().filter(|&axis| signal[axis] > 1);
    let innermost: SmallVec<[usize; MOST_AXES]> = moving.take(axes.len()).collect();
    let is_real = matches!(kind, FftKind::FromReal | FftKind::ToReal);
    let are_innermost = axes.iter().all(|axis| innermost.contains(axis))
        && (!is_real || innermost.first() == axes.last());
    let fits = axes.len() <= MOST_AXES && signal.iter().product::<usize>() <= MOST_ELEMENTS;
    let is_aligned = transform.byte_offset.is_multiple_of(16);

    // cuFFT needs one more pass to copy the input, and another to scale. The template does more
    // arithmetic instead, which only in double precision can be scarce.
    let template_wins =
        kind == FftKind::ToReal && dtype == DType::ComplexF32 && transform.is_smooth;
    is_aligned && transform.is_dense && are_innermost && fits && !template_wins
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
            (FftKind::Forward | FftKind::Inverse, true) => Type::C2C,
            (FftKind::Forward | FftKind::Inverse, false) => Type::Z2Z,
            (FftKind::FromReal, true) => Type::R2C,
            (FftKind::FromReal, false) => Type::D2Z,
            (FftKind::ToReal, true) => Type::C2R,
            (FftKind::ToReal, false) => Type::Z2D,
        };
        let (others, axes) = task.signal.split_at(task.signal.len() - task.axes.len());
        let lengths = axes.iter().map(|&length| length as i64).collect();
        Self { kind, lengths, count: others.iter().product() }
    }
}

#[derive(Debug)]
struct Plan {
    cufft: &'static Functions,
    context: Context,
    handle: Handle,
    workspace_bytes: usize,
}

impl Plan {
    /// The queue's context must be current.
    fn new(
        cufft: &'static Functions,
        batch: &Batch,
        Queue { context, stream, .. }: Queue,
    ) -> Result<Self, Status> {
        let checked = |status| if status == SUCCESS { Ok(()) } else { Err(status) };
        let mut handle = 0;
        // SAFETY: cuFFT writes one handle.
        checked(unsafe { (cufft.create)(&mut handle) })?;
        let mut plan = Self { cufft, context, handle, workspace_bytes: 0 };
        // SAFETY: the handle is alive.
        checked(unsafe { (cufft.set_auto_allocation)(handle, 0) })?;

        let mut lengths = batch.lengths.clone();
        let (rank, count, n) = (lengths.len() as i32, batch.count as i64, lengths.as_mut_ptr());
        // Without extents, cuFFT takes the transforms to be dense and one after another.
        let (extents, bytes) = (ptr::null_mut(), &mut plan.workspace_bytes);
        // SAFETY: the handle is alive, `n` has `rank` numbers, and cuFFT writes one size.
        checked(unsafe {
            (cufft.make_plan)(
                handle, rank, n, extents, 1, 1, extents, 1, 1, batch.kind, count, bytes,
            )
        })?;
        // SAFETY: the handle is alive, and the stream is never destroyed.
        checked(unsafe { (cufft.set_stream)(handle, stream) })?;
        Ok(plan)
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        if let Ok(_entered) = self.context.enter() {
            self.context.wait();
            // SAFETY: the handle is destroyed once, after the work that may use it has finished.
            unsafe { (self.cufft.destroy)(self.handle) };
        }
    }
}

/// The plans used last, and the one workspace that they share.
#[derive(Debug)]
pub(crate) struct Cufft {
    queue: Queue,
    /// `None` where cuFFT has refused.
    plans: LruCache<Batch, Option<Plan>>,
    workspace: Option<Buffer>,
    most_kept_bytes: usize,
}

impl Cufft {
    pub fn new(queue: Queue, total_memory: usize) -> Self {
        let (plans, most_kept_bytes) = (LruCache::unbounded(), total_memory / KEPT_WORKSPACE_SHARE);
        Self { queue, plans, workspace: None, most_kept_bytes }
    }

    pub fn takes(&self, transform: &TransformOffer) -> bool {
        suits(transform) && self.is_installed()
    }

    pub fn is_installed(&self) -> bool {
        wheels::CUFFT.is_in_a_wheel(self.queue.newest_usable) || self.load().is_some()
    }

    /// The library, if it loads with all that we call.
    fn load(&self) -> Option<&'static Functions> {
        static FOUND: OnceLock<Option<Functions>> = OnceLock::new();
        let library = wheels::CUFFT.load(self.queue.newest_usable)?;
        // SAFETY: the functions have these types in CUDA 12 and 13.
        FOUND.get_or_init(|| unsafe { Functions::find(library) }.ok()).as_ref()
    }

    /// Frees all that it keeps on the GPU.
    pub fn release(&mut self) {
        self.plans.clear();
        self.workspace = None;
    }

    /// Queues the transform. `None` leaves it to the templates.
    ///
    /// # Safety
    /// `task` keeps its invariants for `buffers`, and [`takes`](Self::takes) has accepted it.
    pub unsafe fn run(&mut self, task: &Fft, buffers: &[&Buffer]) -> Result<Option<()>> {
        let _entered = self.queue.context.enter()?;
        let Some(cufft) = self.load() else { return Ok(None) };
        let Some((handle, workspace_bytes)) = self.plan(cufft, Batch::of(task))? else {
            return Ok(None);
        };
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
        let workspace = large_enough.map_or_else(|| Buffer::new(self.queue.context, bytes), Ok)?;
        if is_copied {
            let copy = workspace.address_of(copy_offset, copy_bytes);
            // SAFETY: the input is dense and within its buffer, and the copy has room for it.
            unsafe { self.copy_as_hermitian(task, input, copy, copy_bytes) }?;
            input = copy;
        }
        // SAFETY: the plan was made for these operands, the workspace is as large as it asked for,
        // and only a copy of the input is written.
        let is_queued = unsafe {
            succeeded((cufft.set_work_area)(handle, workspace.address as *mut c_void))?
                && succeeded(execute(cufft, handle, task, input, output))?
        };
        if !is_queued {
            return Ok(None);
        }
        // Dropping a buffer waits for the work that uses it.
        self.workspace = Some(workspace).filter(|kept| kept.bytes <= self.most_kept_bytes);
        Ok(Some(()))
    }

    /// The handle of a plan, and the bytes of workspace that it needs.
    fn plan(&mut self, cufft: &'static Functions, batch: Batch) -> Result<Option<(Handle, usize)>> {
        if !self.plans.contains(&batch) {
            if self.plans.len() >= KEPT_PLANS {
                self.plans.pop_lru();
            }
            let plan = match Plan::new(cufft, &batch, self.queue) {
                // These are not remembered, since their usual cause is a GPU that is full for now.
                Err(status @ (ALLOCATION_FAILED | INTERNAL_ERROR)) => {
                    return succeeded(status).map(|_| None);
                }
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
    /// The spectra take `bytes`, which both addresses have, and the context is current.
    unsafe fn copy_as_hermitian(&self, task: &Fft, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        let status = unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes, self.queue.stream) };
        check(status, "cuMemcpyDtoDAsync")?;
        let (length, part) = (task.signal[task.axes[0]], task.dtype.itemsize() / 2);
        let pitch = (length / 2 + 1) * 2 * part;
        for bin in [0].into_iter().chain(length.is_multiple_of(2).then_some(length / 2)) {
            let (first, lines) = (to + ((2 * bin + 1) * part) as u64, bytes / pitch);
            // SAFETY: this writes one part of one bin in each line of the copy.
            let status = unsafe {
                sys::cuMemsetD2D32Async(first, pitch, 0, part / 4, lines, self.queue.stream)
            };
            check(status, "cuMemsetD2D32Async")?;
        }
        Ok(())
    }
}

/// # Safety
/// `plan` was made for `task`, whose operands are at these addresses.
unsafe fn execute(cufft: &Functions, plan: Handle, task: &Fft, input: u64, output: u64) -> Status {
    let (from, to) = (input as *mut c_void, output as *mut c_void);
    let sign = if task.kind == FftKind::Forward { -1 } else { 1 };
    // SAFETY: the caller vouches for the plan, whose type picks the function.
    unsafe {
        match (task.kind, task.dtype == DType::ComplexF32) {
            (FftKind::FromReal, true) => (cufft.r2c)(plan, from, to),
            (FftKind::FromReal, false) => (cufft.d2z)(plan, from, to),
            (FftKind::ToReal, true) => (cufft.c2r)(plan, from, to),
            (FftKind::ToReal, false) => (cufft.z2d)(plan, from, to),
            (_, true) => (cufft.c2c)(plan, from, to, sign),
            (_, false) => (cufft.z2z)(plan, from, to, sign),
        }
    }
}
