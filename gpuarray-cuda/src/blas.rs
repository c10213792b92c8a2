//! Matrix products and triangular systems by cuBLAS, which is loaded on first use.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use cudarc::cublas::sys::{
    self, cublasComputeType_t as Compute, cublasOperation_t as Operation, cublasStatus_t as Status,
    cudaDataType_t as DataType,
};
use gpuarray_core::internal::{Linalg, Matmul, Operand, ProductOffer, Routine, RoutineOffer};
use gpuarray_core::{DType, Error, ErrorKind, Precision, Result};

use crate::buffer::Buffer;
use crate::queue::Queue;
use crate::wheels;

/// Up to this many rows and columns, the templates are much faster.
const SMALL_SIDE: usize = 16;

const SYMBOLS: [&str; 9] = [
    "cublasStrsm_v2",
    "cublasDtrsm_v2",
    "cublasCtrsm_v2",
    "cublasZtrsm_v2",
    "cublasCreate_v2",
    "cublasDestroy_v2",
    "cublasSetStream_v2",
    "cublasSetMathMode",
    "cublasGemmStridedBatchedEx",
];

#[derive(Debug)]
pub(crate) struct Blas {
    queue: Queue,
    /// Made on first use, which takes most of a second. Like the stream, it is never destroyed.
    handle: Option<sys::cublasHandle_t>,
}

// SAFETY: a handle may be used by one thread at a time, with its context current.
unsafe impl Send for Blas {}

/// How cuBLAS names `dtype`, if it multiplies it.
pub(crate) fn data_type(dtype: DType) -> Option<DataType> {
    Some(match dtype {
        DType::F16 => DataType::CUDA_R_16F,
        DType::BF16 => DataType::CUDA_R_16BF,
        DType::F32 => DataType::CUDA_R_32F,
        DType::F64 => DataType::CUDA_R_64F,
        DType::ComplexF32 => DataType::CUDA_C_32F,
        DType::ComplexF64 => DataType::CUDA_C_64F,
        _ => return None,
    })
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
        wheels::CUBLAS.is_in_a_wheel(self.queue.newest_usable) || self.load()
    }

    /// A failure is not remembered, since its usual cause is a GPU that is full for now.
    fn handle(&mut self) -> Option<sys::cublasHandle_t> {
        self.handle = self.handle.or_else(|| self.open());
        self.handle
    }

    /// Whether the library loads, with all that we call.
    fn load(&self) -> bool {
        static IS_LOADED: OnceLock<bool> = OnceLock::new();
        wheels::CUBLAS.load(self.queue.newest_usable);
        // SAFETY: loading cuBLAS runs only its own initialisers.
        *IS_LOADED.get_or_init(|| unsafe {
            sys::is_culib_present() && wheels::has_symbols(sys::culib(), &SYMBOLS)
        })
    }

    fn open(&self) -> Option<sys::cublasHandle_t> {
        let _entered = self.queue.context.enter().ok()?;
        if !self.load() {
            return None;
        }
        let mut handle = ptr::null_mut();
        // Otherwise the parts of a split sum of 16-bit floats may be added in 16 bits.
        let mode = sys::cublasMath_t::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
        // SAFETY: cuBLAS writes one handle, which is either kept or destroyed unused. The stream
        // is never destroyed.
        unsafe {
            sys::cublasCreate_v2(&mut handle).result().ok()?;
            let is_ready =
                sys::cublasSetStream_v2(handle, self.queue.stream.cast()).result().is_ok()
                    && sys::cublasSetMathMode(handle, mode).result().is_ok();
            if !is_ready {
                sys::cublasDestroy_v2(handle);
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
        let (handle, output) = (self.handle()?, &task.store.outputs[0]);
        let _entered = self.queue.context.enter().ok()?;
        let data_type = data_type(output.dtype)?;
        let [rows, columns, depth] = task.extents();
        // cuBLAS counts in columns, so it is asked for the transposed product.
        let a = Matrix::new(&task.right.load.inputs[0], [columns, depth], buffers)?;
        let b = Matrix::new(&task.left.load.inputs[0], [rows, depth], buffers)?;
        let c = Matrix::new(output, [rows, columns], buffers).filter(|c| c.is_by_rows)?;
        let operation =
            |is_plain| if is_plain { Operation::CUBLAS_OP_N } else { Operation::CUBLAS_OP_T };

        // Each is a complex number, of which a real dtype reads the first part.
        let (one_f32, one_f64, zero) = ([1f32, 0.0], [1f64, 0.0], [0f64; 2]);
        let (compute, one): (_, *const c_void) = match (output.dtype, precision) {
            (DType::F64 | DType::ComplexF64, _) => {
                (Compute::CUBLAS_COMPUTE_64F, one_f64.as_ptr().cast())
            }
            (DType::F32 | DType::ComplexF32, Precision::Tf32) => {
                (Compute::CUBLAS_COMPUTE_32F_FAST_TF32, one_f32.as_ptr().cast())
            }
            _ => (Compute::CUBLAS_COMPUTE_32F, one_f32.as_ptr().cast()),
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
            // output overlaps neither input. The two scalars are read before the call returns.
            #[rustfmt::skip]
            let status = unsafe {
                sys::cublasGemmStridedBatchedEx(
                    handle, operation(!a.is_by_rows), operation(b.is_by_rows), m, n, k, one,
                    first(&a), data_type, a.pitch, step(&a),
                    first(&b), data_type, b.pitch, step(&b), zero.as_ptr().cast(),
                    first(&c), data_type, c.pitch, step(&c),
                    count_per_call, compute, sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
                )
            };
            let kind = match status {
                Status::CUBLAS_STATUS_SUCCESS => continue,
                Status::CUBLAS_STATUS_ALLOC_FAILED => ErrorKind::OutOfMemory,
                Status::CUBLAS_STATUS_INVALID_VALUE => ErrorKind::Driver,
                // It has many names for want of room to load a kernel, and for an earlier fault.
                // The templates rewrite the whole output, or get the true reason from the driver.
                _ => return None,
            };
            return Some(Err(Error::new(kind, format!("cuBLAS failed: {status:?}"))));
        }
        Some(Ok(()))
    }

    /// Queues a `Triangular` routine. `None` leaves it to the templates, if cuBLAS cannot start.
    ///
    /// # Safety
    /// `task` keeps its invariants for these `buffers`, and works in place.
    pub unsafe fn substitute(&mut self, task: &Linalg, buffers: &[&Buffer]) -> Option<Result<()>> {
        use sys::{cublasDiagType_t as Diagonal, cublasFillMode_t as Fill};
        let Routine::Triangular { is_upper, is_unit } = task.routine else { return None };
        let (handle, _entered) = (self.handle()?, self.queue.context.enter().ok()?);
        let (stacks, dtype) = ([task.a().stack(), task.slots[1].as_ref()?.stack()], task.a().dtype);
        let ([n, _, right], [down, across]) =
            (task.extents().map(|n| n as c_int), stacks[0].steps());
        // A row-major matrix is the transpose of a column-major one.
        let (is_by_rows, pitch) = (down != 1, c_int::try_from(down.max(across)).ok()?);
        let side = sys::cublasSideMode_t::CUBLAS_SIDE_LEFT;
        let fill = if is_upper != is_by_rows {
            Fill::CUBLAS_FILL_MODE_UPPER
        } else {
            Fill::CUBLAS_FILL_MODE_LOWER
        };
        let operation = if is_by_rows { Operation::CUBLAS_OP_T } else { Operation::CUBLAS_OP_N };
        let diagonal =
            if is_unit { Diagonal::CUBLAS_DIAG_UNIT } else { Diagonal::CUBLAS_DIAG_NON_UNIT };
        let ones = (sys::float2 { x: 1.0, y: 0.0 }, sys::double2 { x: 1.0, y: 0.0 });
        for index in 0..task.count() {
            let [a, b] = stacks.each_ref().map(|stack| {
                let buffer = buffers[stack.operand.buffer.expect("a stack is in a buffer")];
                buffer.address_of(stack.offset_of(index) * dtype.itemsize(), 0) as *mut c_void
            });
            macro_rules! call {
                ($trsm:ident, $one:expr) => {
                    // SAFETY: these are the task's own matrices, which do not overlap. The scalar is
                    // read before the call returns.
                    unsafe { sys::$trsm(handle, side, fill, operation, diagonal, n, right, $one, a.cast(), pitch, b.cast(), n) }
                };
            }
            let status = match dtype {
                DType::F32 => call!(cublasStrsm_v2, &1.0),
                DType::F64 => call!(cublasDtrsm_v2, &1.0),
                DType::ComplexF32 => call!(cublasCtrsm_v2, &ones.0),
                _ => call!(cublasZtrsm_v2, &ones.1),
            };
            let kind = match status {
                Status::CUBLAS_STATUS_SUCCESS => continue,
                Status::CUBLAS_STATUS_ALLOC_FAILED => ErrorKind::OutOfMemory,
                _ => ErrorKind::Driver,
            };
            return Some(Err(Error::new(kind, format!("cuBLAS failed: {status:?}"))));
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
