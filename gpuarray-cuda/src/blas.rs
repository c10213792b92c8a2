//! Matrix products by cuBLAS, which is loaded on first use.

use std::ffi::{c_int, c_void};
use std::ptr;

use cudarc::cublas::sys::{
    self, cublasComputeType_t as Compute, cublasOperation_t as Operation, cublasStatus_t as Status,
    cudaDataType_t as DataType,
};
use cudarc::driver::sys::CUstream;
use gpuarray_core::internal::{Matmul, Operand};
use gpuarray_core::{DType, Error, ErrorKind, Precision, Result};

use crate::Buffer;

/// cudarc panics at a missing symbol, so each one that is called here is looked up first.
const SYMBOLS: [&str; 4] =
    ["cublasCreate_v2", "cublasSetStream_v2", "cublasSetMathMode", "cublasGemmStridedBatchedEx"];

/// A cuBLAS handle. Like the stream that it works on, it is never destroyed.
#[derive(Debug)]
pub(crate) struct Blas(sys::cublasHandle_t);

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
    /// `None` if the library is missing or cannot start. The stream's context must be current.
    pub fn open(stream: CUstream) -> Option<Self> {
        // SAFETY: loading cuBLAS runs only its own initialisers, and no symbol is used here.
        let is_whole = unsafe {
            let has = |name: &&str| sys::culib().get::<*const ()>(name.as_bytes()).is_ok();
            sys::is_culib_present() && SYMBOLS.iter().all(has)
        };
        if !is_whole {
            return None;
        }
        let mut handle = ptr::null_mut();
        // Otherwise the parts of a split sum of 16-bit floats may be added in 16 bits.
        let mode = sys::cublasMath_t::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
        // SAFETY: cuBLAS writes one handle, and the stream is never destroyed.
        unsafe {
            sys::cublasCreate_v2(&mut handle).result().ok()?;
            sys::cublasSetStream_v2(handle, stream.cast()).result().ok()?;
            sys::cublasSetMathMode(handle, mode).result().ok()?;
        }
        Some(Self(handle))
    }

    /// `None` if cuBLAS cannot take the task's sizes or strides, or its dtype on this GPU.
    ///
    /// # Safety
    /// `task` keeps its invariants for these `buffers`, and the handle's context is current.
    pub unsafe fn multiply(&self, task: &Matmul, buffers: &[&Buffer]) -> Option<Result<()>> {
        let (precision, output) = (task.for_library?, &task.store.outputs[0]);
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
                    self.0, operation(!a.is_by_rows), operation(b.is_by_rows), m, n, k, one,
                    first(&a), data_type, a.pitch, step(&a),
                    first(&b), data_type, b.pitch, step(&b), zero.as_ptr().cast(),
                    first(&c), data_type, c.pitch, step(&c),
                    count_per_call, compute, sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
                )
            };
            let kind = match status {
                Status::CUBLAS_STATUS_SUCCESS => continue,
                Status::CUBLAS_STATUS_NOT_SUPPORTED | Status::CUBLAS_STATUS_ARCH_MISMATCH => {
                    return None;
                }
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
        let (is_by_rows, pitch) = gpuarray_core::internal::blas_form(extents, &operand.strides)?;
        let bytes = operand.offset as usize * operand.dtype.itemsize();
        let address = buffers[operand.buffer?].address as usize + bytes;
        Some(Self { operand, address, is_by_rows, pitch: pitch.try_into().ok()? })
    }
}
