//! The matrix product task: gemm for floats, and plain loops for the rest.

mod floats;

use std::ops::Range;

use gemm_common::Parallelism;
use gpuarray_core::internal::{Matmul, Operand, THREAD_BYTES, check_room};
use gpuarray_core::{Complex, DType, Result};
use rayon::ThreadPool;

use crate::cancel::checkpoint;
use crate::memory::{Memory, Port};
use crate::threads;

/// Up to this many multiplications, a product is over before gemm or packing would have started.
const TINY: usize = 256;
/// Fewer multiplications than this are not worth handing to another thread.
const GRAIN: usize = 1 << 18;
/// The terms and columns of the right factor that the plain loops pack, to stay in the cache.
const PANEL: [usize; 2] = [64, 256];
/// gemm packs fewer terms than this at a time, for up to every column of the right factor.
const GEMM_TERMS: usize = 1024;
/// The fewest rows that repay the packing of a panel.
const BAND: usize = 32;

/// Whether `run` takes operands of `dtype`. The core widens 16-bit floats first.
pub(crate) fn takes(dtype: DType) -> bool {
    !matches!(dtype, DType::F16 | DType::BF16)
}

pub(crate) fn run(task: &Matmul, buffers: &[&Memory], workers: Option<&ThreadPool>) -> Result<()> {
    assert!(task.for_library.is_some(), "the CPU multiplies only plain operands");
    // Signed integers wrap to the same bits as unsigned ones.
    match task.store.outputs[0].dtype {
        DType::Bool => Product::<Truth>::new(task, buffers).run(workers),
        DType::I8 | DType::U8 => Product::<u8>::new(task, buffers).run(workers),
        DType::I16 | DType::U16 => Product::<u16>::new(task, buffers).run(workers),
        DType::I32 | DType::U32 => Product::<u32>::new(task, buffers).run(workers),
        DType::I64 | DType::U64 => Product::<u64>::new(task, buffers).run(workers),
        DType::F32 => Product::<f32>::new(task, buffers).run(workers),
        DType::F64 => Product::<f64>::new(task, buffers).run(workers),
        DType::ComplexF32 => Product::<Complex<f32>>::new(task, buffers).run(workers),
        DType::ComplexF64 => Product::<Complex<f64>>::new(task, buffers).run(workers),
        other => unreachable!("the CPU does not offer to multiply {other}"),
    }
}

type Gemm<T> = unsafe fn([Matrix<T>; 3], [usize; 3], Parallelism);

/// An element for which any bits are valid, and whose default is zero.
trait Number: Copy + Default + 'static {
    /// Its product by gemm, which like [`by_dots`] overwrites the output.
    const GEMM: Option<Gemm<Self>> = None;

    fn add_product(self, a: Self, b: Self) -> Self;
}

/// A bool as it is stored, where any byte but 0 is true.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
struct Truth(u8);

impl Number for Truth {
    fn add_product(self, a: Self, b: Self) -> Self {
        Self(self.0 | u8::from((a.0 != 0) & (b.0 != 0)))
    }
}

macro_rules! numbers {
    (integers: $($Integer:ty),*; floats: $($Float:ty = $gemm:expr),*) => {
        $(impl Number for $Integer {
            fn add_product(self, a: Self, b: Self) -> Self {
                self.wrapping_add(a.wrapping_mul(b))
            }
        })*
        $(impl Number for $Float {
            const GEMM: Option<Gemm<Self>> = Some($gemm);

            fn add_product(self, a: Self, b: Self) -> Self {
                self + a * b
            }
        })*
    };
}
numbers! {
    integers: u8, u16, u32, u64;
    floats: f32 = by_gemm, f64 = by_gemm, Complex<f32> = by_two_gemms, Complex<f64> = by_two_gemms
}

/// One matrix of a stack.
#[derive(Clone, Copy)]
struct Matrix<T> {
    first: *mut T,
    strides: [isize; 2],
}

impl<T> Matrix<T> {
    fn at(&self, i: usize, j: usize) -> *mut T {
        self.first.wrapping_offset(i as isize * self.strides[0] + j as isize * self.strides[1])
    }

    fn starting_at(self, i: usize, j: usize) -> Self {
        Self { strides: self.strides, first: self.at(i, j) }
    }
}

/// A task whose operands have been found to lie within their buffers.
struct Product<'a, T> {
    task: &'a Matmul,
    /// The left factor, the right one and the output, each with its first element.
    stacks: [(&'a Operand, *mut T); 3],
}

// SAFETY: threads write disjoint rows of the output, which shares no element with the factors.
unsafe impl<T> Sync for Product<'_, T> {}

impl<'a, T: Number> Product<'a, T> {
    fn new(task: &'a Matmul, buffers: &[&'a Memory]) -> Self {
        let stacks = [
            (&task.left.load.inputs[0], &task.left.shape),
            (&task.right.load.inputs[0], &task.right.shape),
            (&task.store.outputs[0], &task.shape),
        ];
        let stacks = stacks.map(|(operand, shape)| {
            assert_eq!(operand.dtype.itemsize(), size_of::<T>());
            let port = Port::new(operand, shape, buffers).expect("a plain operand has a buffer");
            (operand, port.origin().cast())
        });
        Self { task, stacks }
    }

    fn run(&self, workers: Option<&ThreadPool>) -> Result<()> {
        let [rows, columns, depth] = self.task.extents();
        let count: usize = self.task.batch_shape().iter().product();
        if T::GEMM.is_some() {
            let at_once = count.min(workers.map_or(1, ThreadPool::current_num_threads));
            let packed = columns.saturating_mul(at_once * depth.min(GEMM_TERMS) * size_of::<T>());
            // Each worker's first product takes a panel, for which the headroom must still be there.
            check_room(packed.max(workers.map_or(0, |_| THREAD_BYTES)))?;
        }
        let Some(workers) = workers else {
            self.multiply(0..count, 0..rows, Parallelism::None);
            return Ok(());
        };
        let row_work = columns.saturating_mul(depth);
        let work = rows.saturating_mul(row_work);
        threads::install(workers, || {
            if work <= GRAIN || count >= 4 * workers.current_num_threads() {
                let share = GRAIN.div_ceil(work);
                threads::for_each(blocks(count, share), |(), matrices| {
                    self.multiply(matrices, 0..rows, Parallelism::None);
                });
            } else if T::GEMM.is_some() {
                self.multiply(0..count, 0..rows, Parallelism::Rayon(workers.current_num_threads()));
            } else {
                let band = GRAIN.div_ceil(row_work).max(BAND);
                threads::for_each(blocks(rows, band), |(), band| {
                    self.multiply(0..count, band, Parallelism::None);
                });
            }
        });
        Ok(())
    }

    /// Writes these `rows` of these `matrices`, which no other thread is given.
    fn multiply(&self, matrices: Range<usize>, rows: Range<usize>, parallelism: Parallelism) {
        let [_, columns, depth] = self.task.extents();
        let extents = [rows.len(), columns, depth];
        let is_tiny = rows.len().saturating_mul(columns).saturating_mul(depth) <= TINY;
        let mut panel = Vec::new();
        self.for_each_matrix(matrices, |[a, b, c]| {
            if !is_tiny {
                checkpoint();
            }
            let [a, c] = [a, c].map(|matrix| matrix.starting_at(rows.start, 0));
            // SAFETY: the matrices are parts of the operands that `new` checked, aligned because
            // their buffers are, and this thread alone has these rows of `c`.
            unsafe {
                match T::GEMM {
                    _ if is_tiny => by_dots([a, b, c], extents),
                    Some(gemm) => gemm([a, b, c], extents, parallelism),
                    None => by_panels([a, b, c], extents, &mut panel),
                }
            }
        });
    }

    /// Steps along the last batch axis by adding, since a division costs as much as a tiny product.
    fn for_each_matrix(&self, mut matrices: Range<usize>, mut each: impl FnMut([Matrix<T>; 3])) {
        let batch = self.task.batch_shape();
        let (m, length) = (batch.len(), batch.last().copied().unwrap_or(1));
        let steps = self.stacks.map(|(operand, _)| *operand.strides[..m].last().unwrap_or(&0));
        while !matrices.is_empty() {
            checkpoint();
            let mut three = self.stacks.map(|(Operand { strides, .. }, mut first)| {
                let mut rest = matrices.start;
                for (&extent, &stride) in batch.iter().zip(strides).rev() {
                    first = first.wrapping_offset((rest % extent) as isize * stride);
                    rest /= extent;
                }
                Matrix { first, strides: [strides[m], strides[m + 1]] }
            });
            let run = matrices.len().min(length - matrices.start % length);
            for _ in 0..run {
                each(three);
                for (matrix, step) in three.iter_mut().zip(steps) {
                    matrix.first = matrix.first.wrapping_offset(step);
                }
            }
            matrices.start += run;
        }
    }
}

/// Sets each `c[i, j]` to the sum of `a[i, k] * b[j, k]`.
///
/// # Safety
/// Within the extents, `a` and `b` may be read, and `c` may be written and overlaps neither.
unsafe fn by_dots<T: Number>([a, b, c]: [Matrix<T>; 3], [rows, columns, depth]: [usize; 3]) {
    for i in 0..rows {
        for j in 0..columns {
            // SAFETY: the caller vouches for every index within the extents.
            unsafe {
                let add = |sum: T, k| sum.add_product(*a.at(i, k), *b.at(j, k));
                *c.at(i, j) = (0..depth).fold(T::default(), add);
            }
        }
    }
}

/// # Safety
/// As for [`by_dots`].
unsafe fn by_gemm<T: floats::Real>(three: [Matrix<T>; 3], extents: [usize; 3], on: Parallelism) {
    // SAFETY: the caller's promise is passed on.
    unsafe { floats::real(three, extents, false, on) }
}

/// # Safety
/// As for [`by_dots`].
unsafe fn by_two_gemms<T: floats::Real>(
    three: [Matrix<Complex<T>>; 3],
    extents: [usize; 3],
    on: Parallelism,
) where
    Complex<T>: Number,
{
    let is_dense = |axis: usize| three[2].strides[axis] == 1 || extents[axis] == 1;
    let pairs = three.map(|Matrix { first, strides }| Matrix { first: first.cast(), strides });
    // SAFETY: the caller's promise is passed on, and a complex number is laid out as a pair.
    unsafe {
        match is_dense(0) || is_dense(1) {
            true => floats::complex::<T>(pairs, extents, on),
            false => by_panels(three, extents, &mut Vec::new()),
        }
    }
}

/// Consecutive ranges of `size` that cover `0..end`.
fn blocks(end: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..end).step_by(size).map(move |at| at..end.min(at + size))
}

/// As [`by_dots`], with `b` packed into contiguous panels, over which the inner loop vectorises.
///
/// # Safety
/// As for [`by_dots`].
unsafe fn by_panels<T: Number>(
    [a, b, c]: [Matrix<T>; 3],
    [rows, columns, depth]: [usize; 3],
    panel: &mut Vec<T>,
) {
    let mut sums = [T::default(); PANEL[1]];
    for js in blocks(columns, PANEL[1]) {
        let sums = &mut sums[..js.len()];
        for ks in blocks(depth, PANEL[0]) {
            checkpoint();
            panel.clear();
            // SAFETY: the caller vouches for every index within the extents.
            unsafe {
                ks.clone().for_each(|k| panel.extend(js.clone().map(|j| *b.at(j, k))));
                for i in 0..rows {
                    for (sum, j) in sums.iter_mut().zip(js.clone()) {
                        *sum = if ks.start == 0 { T::default() } else { *c.at(i, j) };
                    }
                    for (k, line) in ks.clone().zip(panel.chunks_exact(js.len())) {
                        let x = *a.at(i, k);
                        sums.iter_mut()
                            .zip(line)
                            .for_each(|(sum, &y)| *sum = sum.add_product(x, y));
                    }
                    sums.iter().zip(js.clone()).for_each(|(&sum, j)| *c.at(i, j) = sum);
                }
            }
        }
    }
}
