//! Matrix products and triangular systems by cuBLAS, which is loaded on first use.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use gpuarray_core::internal::{Linalg, Matmul, Operand, ProductOffer, Routine, RoutineOffer};
use gpuarray_core::{DType, Error, ErrorKind, Precision, Result};

use crate::buffer::Buffer;
use crate::functions::functions;
use crate::queue::Queue;
use crate::sys::CUstream;
use crate::wheels;

/// Up to this many rows and columns, the templates are much faster.
const SMALL_SIDE: usize = 16;

// As `cublas_api.h` has them.
type Handle = *mut c_void;
const SUCCESS: c_int = 0;
const ALLOCATION_FAILED: c_int = 3;
const INVALID_VALUE: c_int = 7;
const COMPUTE_32F: c_int = 68;
const COMPUTE_64F: c_int = 70;
const COMPUTE_32F_FAST_TF32: c_int = 77;
const DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;
const DEFAULT_ALGORITHM: c_int = -1;
const LEFT_SIDE: c_int = 0;

/// A `cudaDataType_t`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct DataType(c_int);

/// A complex number, of which a real dtype reads the first part.
#[repr(C, align(16))]
struct Scale<T>([T; 2]);

static ONE_F32: Scale<f32> = Scale([1.0, 0.0]);
static ONE_F64: Scale<f64> = Scale([1.0, 0.0]);
static ZERO: Scale<f64> = Scale([0.0; 2]);

impl<T> Scale<T> {
    fn address(&self) -> *const c_void {
        self.0.as_ptr().cast()
    }
}

functions!(Functions {
    create = cublasCreate_v2(handle: *mut Handle) -> c_int;
    destroy = cublasDestroy_v2(handle: Handle) -> c_int;
    set_stream = cublasSetStream_v2(handle: Handle, stream: CUstream) -> c_int;
    set_math_mode = cublasSetMathMode(handle: Handle, mode: c_int) -> c_int;
    status_name = cublasGetStatusName(status: c_int) -> *const c_char;
    gemm = cublasGemmStridedBatchedEx(handle: Handle, transposes_a: c_int, transposes_b: c_int, m: c_int, n: c_int,
        k: c_int, scale: *const c_void, a: *const c_void, a_type: DataType, a_pitch: c_int, a_step: i64,
        b: *const c_void, b_type: DataType, b_pitch: c_int, b_step: i64, old_scale: *const c_void,
        c: *mut c_void, c_type: DataType, c_pitch: c_int, c_step: i64, count: c_int, compute: c_int,
        algorithm: c_int) -> c_int;
    strsm = cublasStrsm_v2(handle: Handle, side: c_int, fill: c_int, operation: c_int, diagonal: c_int, m: c_int,
        n: c_int, scale: *const c_void, a: *mut c_void, a_pitch: c_int, b: *mut c_void, b_pitch: c_int) -> c_int;
    dtrsm = cublasDtrsm_v2(handle: Handle, side: c_int, fill: c_int, operation: c_int, diagonal: c_int, m: c_int,
        n: c_int, scale: *const c_void, a: *mut c_void, a_pitch: c_int, b: *mut c_void, b_pitch: c_int) -> c_int;
    ctrsm = cublasCtrsm_v2(handle: Handle, side: c_int, fill: c_int, operation: c_int, diagonal: c_int, m: c_int,
        n: c_int, scale: *const c_void, a: *mut c_void, a_pitch: c_int, b: *mut c_void, b_pitch: c_int) -> c_int;
    ztrsm = cublasZtrsm_v2(handle: Handle, side: c_int, fill: c_int, operation: c_int, diagonal: c_int, m: c_int,
        n: c_int, scale: *const c_void, a: *mut c_void, a_pitch: c_int, b: *mut c_void, b_pitch: c_int) -> c_int;
});

impl Functions {
    fn failure(&self, kind: ErrorKind, status: c_int) -> Error {
        // SAFETY: it gives a static C string for any status.
        let name = unsafe { CStr::from_ptr((self.status_name)(status)) };
        Error::new(kind, format!("cuBLAS failed: {}", name.to_string_lossy()))
    }
}

#[derive(Debug)]
pub(crate) struct Blas {
    queue: Queue,
    /// Made on first use, which takes most of a second. Like the stream, it is never destroyed.
    handle: Option<Handle>,
}

// SAFETY: a handle may be used by one thread at a time, with its context current.
unsafe impl Send for Blas {}

/// How cuBLAS names `dtype`, if it multiplies it.
pub(crate) fn data_type(dtype: DType) -> Option<DataType> {
    Some(DataType(match dtype {
        DType::F32 => 0,
        DType::F64 => 1,
        DType::F16 => 2,
        DType::ComplexF32 => 4,
        DType::ComplexF64 => 5,
        DType::BF16 => 14,
        _ => return None,
    }))
}

impl Blas {
    pub fn new(queue: Queue) -> Self {
        Self { queue, handle: None }
    }

    /// Whether the library is there, multiplies this dtype, and beats the templates.
    pub fn takes(&self, product: &ProductOffer) -> bool {
        let is_small = product.rows.max(product.columns) <= SMALL_SIDE || product.is_thin;
        !is_small && data_type(product.dtype).is_some() && self.is_installed()
    }

    /// The same for a routine.
    pub fn takes_routine(&self, offer: &RoutineOffer) -> bool {
        matches!(offer.routine, Routine::Triangular { .. })
            && !offer.suits_groups
            && self.is_installed()
    }

    fn is_installed(&self) -> bool {
        wheels::CUBLAS.is_in_a_wheel(self.queue.newest_usable) || self.load().is_some()
    }

    /// A failure is not remembered, since its usual cause is a GPU that is full for now.
    fn handle(&mut self) -> Option<Handle> {
        self.handle = self.handle.or_else(|| self.open());
        self.handle
    }

    /// The library, if it loads with all that we call.
    fn load(&self) -> Option<&'static Functions> {
        static FOUND: OnceLock<Option<Functions>> = OnceLock::new();
        let library = wheels::CUBLAS.load(self.queue.newest_usable)?;
        // SAFETY: the functions have these types in CUDA 12 and 13.
        FOUND.get_or_init(|| unsafe { Functions::find(library) }.ok()).as_ref()
    }

    fn open(&self) -> Option<Handle> {
        let _entered = self.queue.context.enter().ok()?;
        let (cublas, mut handle) = (self.load()?, ptr::null_mut());
        // SAFETY: cuBLAS writes one handle, which is either kept or destroyed unused. The stream
        // is never destroyed.
        unsafe {
            if (cublas.create)(&mut handle) != SUCCESS {
                return None;
            }
            // Otherwise the parts of a split sum of 16-bit floats may be added in 16 bits.
            let is_ready = (cublas.set_math_mode)(handle, DISALLOW_REDUCED_PRECISION_REDUCTION)
                == SUCCESS
                && (cublas.set_stream)(handle, self.queue.stream) == SUCCESS;
            if !is_ready {
                (cublas.destroy)(handle);
            }
            is_ready.then_some(handle)
        }
    }

    /// Queues the product. `None` leaves it to the templates: the task is not one for a library,
    /// or cuBLAS cannot take its sizes, its strides or its dtype on this GPU, or cannot launch.
    ///
    /// # Safety
    /// `task` keeps its invariants for these `buffers`.
    pub unsafe fn multiply(&mut self, task: &Matmul, buffers: &[&Buffer]) -> Option<Result<()>> {
        let precision = task.for_library?;
        let (handle, cublas, output) = (self.handle()?, self.load()?, &task.store.outputs[0]);
        let _entered = self.queue.context.enter().ok()?;
        let data_type = data_type(output.dtype)?;
        let [rows, columns, depth] = task.extents();
        // cuBLAS counts in columns, so it is asked for the transposed product.
        let a = Matrix::new(&task.right.load.inputs[0], [columns, depth], buffers)?;
        let b = Matrix::new(&task.left.load.inputs[0], [rows, depth], buffers)?;
        let c = Matrix::new(output, [rows, columns], buffers).filter(|c| c.is_by_rows)?;

        let (compute, one) = match (output.dtype, precision) {
            (DType::F64 | DType::ComplexF64, _) => (COMPUTE_64F, ONE_F64.address()),
            (DType::F32 | DType::ComplexF32, Precision::Tf32) => {
                (COMPUTE_32F_FAST_TF32, ONE_F32.address())
            }
            _ => (COMPUTE_32F, ONE_F32.address()),
        };

        // One call steps along one batch axis, so it takes the longest.
        let batch = task.batch_shape();
        let longest = (0..batch.len()).max_by_key(|&axis| batch[axis]);
        let count = longest.map_or(1, |axis| batch[axis]);
        let step = |matrix: &Matrix| longest.map_or(0, |axis| matrix.operand.strides[axis] as i64);
        let [m, n, k, count_per_call] = [columns, rows, depth, count].map(|n| n.try_into().ok());
        let (m, n, k, count_per_call) = (m?, n?, k?, count_per_call?);
        for call in 0..batch.iter().product::<usize>() / count {
            let first = |matrix: &Matrix| {
                let (mut rest, mut offset) = (call, 0);
                for axis in (0..batch.len()).filter(|&axis| Some(axis) != longest) {
                    offset += (rest % batch[axis]) * matrix.operand.strides[axis] as usize;
                    rest /= batch[axis];
                }
                (matrix.address + offset * output.dtype.itemsize()) as *mut c_void
            };
            // SAFETY: these are the task's own operands, which lie within their buffers, and the
            // output overlaps neither input.
            #[rustfmt::skip]
            let status = unsafe {
                (cublas.gemm)(
                    handle, a.is_by_rows.into(), (!b.is_by_rows).into(), m, n, k, one,
                    first(&a), data_type, a.pitch, step(&a),
                    first(&b), data_type, b.pitch, step(&b), ZERO.address(),
                    first(&c), data_type, c.pitch, step(&c),
                    count_per_call, compute, DEFAULT_ALGORITHM,
                )
            };
            let kind = match status {
                SUCCESS => continue,
                ALLOCATION_FAILED => ErrorKind::OutOfMemory,
                INVALID_VALUE => ErrorKind::Driver,
                // It has many names for want of room to load a kernel, and for an earlier fault.
                // The templates rewrite the whole output, or get the true reason from the driver.
                _ => return None,
            };
            return Some(Err(cublas.failure(kind, status)));
        }
        Some(Ok(()))
    }

    /// Queues a `Triangular` routine. `None` leaves it to the templates, if cuBLAS cannot start.
    ///
    /// # Safety
    /// `task` keeps its invariants for these `buffers`, and works in place.
    pub unsafe fn substitute(&mut self, task: &Linalg, buffers: &[&Buffer]) -> Option<Result<()>> {
        let Routine::Triangular { is_upper, is_unit } = task.routine else { return None };
        let (handle, cublas) = (self.handle()?, self.load()?);
        let _entered = self.queue.context.enter().ok()?;
        let (stacks, dtype) = ([task.a().stack(), task.slots[1].as_ref()?.stack()], task.a().dtype);
        let ([n, _, right], [down, across]) =
            (task.extents().map(|n| n as c_int), stacks[0].steps());
        // A row-major matrix is the transpose of a column-major one.
        let (is_by_rows, pitch) = (down != 1, c_int::try_from(down.max(across)).ok()?);
        let [fill, operation, diagonal] =
            [is_upper != is_by_rows, is_by_rows, is_unit].map(c_int::from);
        let (trsm, one) = match dtype {
            DType::F32 => (cublas.strsm, ONE_F32.address()),
            DType::F64 => (cublas.dtrsm, ONE_F64.address()),
            DType::ComplexF32 => (cublas.ctrsm, ONE_F32.address()),
            _ => (cublas.ztrsm, ONE_F64.address()),
        };
        for index in 0..task.count() {
            let [a, b] = stacks.each_ref().map(|stack| {
                let buffer = buffers[stack.operand.buffer.expect("a stack is in a buffer")];
                buffer.address_of(stack.offset_of(index) * dtype.itemsize(), 0) as *mut c_void
            });
            // SAFETY: these are the task's own matrices, which do not overlap.
            let status = unsafe {
                trsm(handle, LEFT_SIDE, fill, operation, diagonal, n, right, one, a, pitch, b, n)
            };
            let kind = match status {
                SUCCESS => continue,
                ALLOCATION_FAILED => ErrorKind::OutOfMemory,
                _ => ErrorKind::Driver,
            };
            return Some(Err(cublas.failure(kind, status)));
        }
        Some(Ok(()))
    }
}

/// A stack of matrices in BLAS's terms.
struct Matrix<'a> {
    operand: &'a Operand,
    /// Of the first element.
    address: usize,
    /// Whether the last axis is the contiguous one.
    is_by_rows: bool,
    /// The stride of the other axis.
    pitch: c_int,
}

impl<'a> Matrix<'a> {
    fn new(operand: &'a Operand, extents: [usize; 2], buffers: &[&Buffer]) -> Option<Self> {
        let (is_by_rows, pitch) = form(extents, &operand.strides)?;
        let bytes = operand.offset as usize * operand.dtype.itemsize();
        let address = buffers[operand.buffer?].address as usize + bytes;
        Some(Self { operand, address, is_by_rows, pitch: pitch.try_into().ok()? })
    }
}

/// How BLAS sees a stack of matrices with these `extents`, if it can: whether the last axis is the
/// contiguous one, and the stride of the other.
pub(crate) fn form([rows, columns]: [usize; 2], strides: &[isize]) -> Option<(bool, usize)> {
    let (batch, &[row_stride, column_stride]) = strides.split_last_chunk()?;
    // The stride of an axis of length 1 is never taken, and may be anything.
    let pitch = |(lines, pitch): (usize, isize), (length, step): (usize, isize)| {
        let pitch = if lines == 1 { length } else { pitch.try_into().ok()? };
        ((length == 1 || step == 1) && pitch >= length).then_some(pitch)
    };
    let (rows, columns) = ((rows, row_stride), (columns, column_stride));
    let by_rows = pitch(rows, columns).map(|pitch| (true, pitch));
    let form = by_rows.or_else(|| pitch(columns, rows).map(|pitch| (false, pitch)));
    form.filter(|_| batch.iter().all(|&stride| stride >= 0))
}
