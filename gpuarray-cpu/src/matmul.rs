//! The matrix product task: the gemm crate for floats, and plain loops for the rest.

use std::ops::Range;

use gemm::Parallelism;
use gpuarray_core::internal::{Matmul, Operand, THREAD_BYTES, check_room};
use gpuarray_core::{Complex, DType, Result};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::cancel::checkpoint;
use crate::memory::{Memory, Port};

/// Up to this many multiplications, a product is over before gemm or packing would have started.
const TINY: usize = 256;
/// Fewer multiplications than this are not worth handing to another thread.
const GRAIN: usize = 1 << 18;
/// The terms and columns of the right factor that the plain loops pack, to stay in the cache.
const PANEL: [usize; 2] = [64, 256];
/// gemm packs fewer terms than this at a time, for up to every column of the right factor.
const GEMM_TERMS: usize = 1024;
/// The most work in one call of gemm, which cannot be stopped: multiplications times their bytes.
const GEMM_WORK: usize = 1 << 34;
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

/// An element for which any bits are valid, and whose default is zero.
trait Number: Copy + Default + 'static {
    /// One, for the types that the gemm crate takes.
    const GEMM_ONE: Option<Self> = None;

    /// The bytes of real numbers that go through a multiplier for one term.
    const GEMM_COST: usize = size_of::<Self>();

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
    (integers: $($Integer:ty),*; floats: $($Float:ty = $one:expr, $cost:expr);*) => {
        $(impl Number for $Integer {
            fn add_product(self, a: Self, b: Self) -> Self {
                self.wrapping_add(a.wrapping_mul(b))
            }
        })*
        $(impl Number for $Float {
            const GEMM_ONE: Option<Self> = Some($one);
            const GEMM_COST: usize = $cost;

            fn add_product(self, a: Self, b: Self) -> Self {
                self + a * b
            }
        })*
    };
}
numbers! {
    integers: u8, u16, u32, u64;
    floats: f32 = 1.0, 4; f64 = 1.0, 8; Complex<f32> = Complex::ONE, 16; Complex<f64> = Complex::ONE, 32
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
        if T::GEMM_ONE.is_some() {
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
        workers.install(|| {
            if work <= GRAIN || count >= 4 * workers.current_num_threads() {
                let share = GRAIN.div_ceil(work);
                (0..count).into_par_iter().step_by(share).for_each(|first| {
                    self.multiply(first..count.min(first + share), 0..rows, Parallelism::None);
                });
            } else if T::GEMM_ONE.is_some() {
                self.multiply(0..count, 0..rows, Parallelism::Rayon(workers.current_num_threads()));
            } else {
                let band = GRAIN.div_ceil(row_work).max(BAND);
                (0..rows).into_par_iter().step_by(band).for_each(|top| {
                    self.multiply(0..count, top..rows.min(top + band), Parallelism::None);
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
                match T::GEMM_ONE {
                    _ if is_tiny => by_dots([a, b, c], extents),
                    Some(one) => by_gemm([a, b, c], extents, (one, false), parallelism),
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

/// The same by the gemm crate, in blocks that depend only on the extents. If it `adds`, the sums
/// are added to `c`.
///
/// # Safety
/// As for [`by_dots`].
unsafe fn by_gemm<T: Number>(
    [a, b, c]: [Matrix<T>; 3],
    extents @ [rows, columns, depth]: [usize; 3],
    (one, adds): (T, bool),
    parallelism: Parallelism,
) {
    if extents.into_iter().fold(T::GEMM_COST, usize::saturating_mul) > GEMM_WORK {
        let axis = (0..3).rev().max_by_key(|&axis| extents[axis]).expect("there are three");
        let (mut first, mut second, mut skipped) = (extents, extents, [0; 3]);
        first[axis] = (extents[axis] / 2).next_multiple_of(64);
        (second[axis], skipped[axis]) = (extents[axis] - first[axis], first[axis]);
        let [i, j, k] = skipped;
        let later = [a.starting_at(i, k), b.starting_at(j, k), c.starting_at(i, j)];
        // SAFETY: both halves lie within the extents.
        return unsafe {
            by_gemm([a, b, c], first, (one, adds), parallelism);
            checkpoint();
            by_gemm(later, second, (one, adds || k > 0), parallelism);
        };
    }
    // SAFETY: the caller's promise is gemm's condition. It takes each column stride first, and
    // scales the old output, if it is told to read that, by the first scalar.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            rows, columns, depth,
            c.first, c.strides[1], c.strides[0], adds,
            a.first, a.strides[1], a.strides[0],
            b.first, b.strides[0], b.strides[1],
            one, one, false, false, false, parallelism,
        );
    };
}

/// The same with `b` packed into contiguous panels, over which the inner loop vectorises.
///
/// # Safety
/// As for [`by_dots`].
unsafe fn by_panels<T: Number>(
    [a, b, c]: [Matrix<T>; 3],
    [rows, columns, depth]: [usize; 3],
    panel: &mut Vec<T>,
) {
    let blocks = |end: usize, size| (0..end).step_by(size).map(move |at| at..end.min(at + size));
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
