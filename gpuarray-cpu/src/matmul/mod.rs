//! The matrix product task: gemm for floats, and plain loops for the rest.

mod floats;
mod loops;
mod vectors;

use std::ops::Range;

use gemm_common::Parallelism;
use gpuarray_core::internal::{Matmul, Operand, THREAD_BYTES, check_room, zeroed};
use gpuarray_core::{Complex, DType, Result};
use loops::{NARROW, by_dots, by_narrow_rows, by_panels};
use rayon::ThreadPool;

use crate::cancel::checkpoint;
use crate::math::Real;
use crate::memory::{Memory, Port};
use crate::number::{Number, Truth};
use crate::team::Team;
use crate::threads;
use crate::tile::blocks;

/// Up to this many multiplications, a product is over before gemm or packing would have started.
const TINY: usize = 256;
/// Fewer multiplications than this are not worth handing to another thread.
const GRAIN: usize = 1 << 18;
/// gemm packs fewer terms than this at a time, for up to every column of the right factor.
const GEMM_TERMS: usize = 1024;
/// The fewest rows that repay the packing of a panel.
const BAND: usize = 32;
/// A product with up to so many outputs has its terms shared out, in up to so many stretches.
const FEW_OUTPUTS: usize = 1 << 13;
const MOST_STRETCHES: usize = 64;

/// Whether `run` takes operands of `dtype`. The core widens 16-bit floats first.
pub(crate) fn takes(dtype: DType) -> bool {
    !matches!(dtype, DType::F16 | DType::BF16)
}

pub(crate) fn run(task: &Matmul, buffers: &[&Memory], team: Team) -> Result<()> {
    let workers = team.pool;
    assert!(task.for_library.is_some(), "the CPU multiplies only plain operands");
    // Signed integers wrap to the same bits as unsigned ones.
    match task.store.outputs[0].dtype {
        DType::Bool => Product::<Truth>::new(task, buffers).run(workers),
        DType::I8 | DType::U8 => Product::<u8>::new(task, buffers).run(workers),
        DType::I16 | DType::U16 => Product::<u16>::new(task, buffers).run(workers),
        DType::I32 | DType::U32 => Product::<u32>::new(task, buffers).run(workers),
        DType::I64 | DType::U64 => Product::<u64>::new(task, buffers).run(workers),
        DType::F32 => Product::<f32>::new(task, buffers).run_real(team),
        DType::F64 => Product::<f64>::new(task, buffers).run_real(team),
        DType::ComplexF32 => Product::<Complex<f32>>::new(task, buffers).run(workers),
        DType::ComplexF64 => Product::<Complex<f64>>::new(task, buffers).run(workers),
        other => unreachable!("the CPU does not offer to multiply {other}"),
    }
}

type Gemm<T> = unsafe fn([Matrix<T>; 3], [usize; 3], Parallelism);

type Narrow<T> = unsafe fn([Matrix<T>; 3], [usize; 3]);

/// A number for which any bits are valid, and whose default is zero.
trait Element: Number {
    /// Its product by gemm, which like [`by_dots`] overwrites the output.
    const GEMM: Option<Gemm<Self>> = None;
    /// The same for a right factor that is [`NARROW`].
    const NARROW: Option<Narrow<Self>> = None;
}

macro_rules! elements {
    ($($T:ty $(: $gemm:expr $(, $narrow:expr)?)?);*) => {$(
        impl Element for $T {$(
            const GEMM: Option<Gemm<Self>> = Some($gemm);
            $(const NARROW: Option<Narrow<Self>> = Some($narrow);)?
        )?}
    )*};
}
elements! {
    Truth; u8; u16; u32; u64;
    f32: by_gemm, by_narrow_rows; f64: by_gemm, by_narrow_rows;
    Complex<f32>: by_two_gemms; Complex<f64>: by_two_gemms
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

impl<'a, T: Element> Product<'a, T> {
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
            self.check_room_to_pack(count, workers)?;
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
            } else if T::GEMM.is_some() && self.narrow().is_none() {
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

    /// For the panels of `count` products by gemm.
    fn check_room_to_pack(&self, count: usize, workers: Option<&ThreadPool>) -> Result<()> {
        let [_, columns, depth] = self.task.extents();
        let at_once = count.min(workers.map_or(1, ThreadPool::current_num_threads));
        let packed = columns.saturating_mul(at_once * depth.min(GEMM_TERMS) * size_of::<T>());
        // Each worker's first product takes a panel, for which the headroom must still be there.
        check_room(packed.max(workers.map_or(0, |_| THREAD_BYTES)))
    }

    fn narrow(&self) -> Option<Narrow<T>> {
        let [_, columns, depth] = self.task.extents();
        T::NARROW.filter(|_| depth <= NARROW[0] && columns <= NARROW[1])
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
                    _ if let Some(narrow) = self.narrow() => narrow([a, b, c], extents),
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

impl<T: Element + Real> Product<'_, T> {
    fn run_real(&self, team: Team) -> Result<()> {
        let [rows, columns, depth] = self.task.extents();
        let [a, b, c] = self.matrices();
        let turned = Matrix { strides: [c.strides[1], c.strides[0]], ..c };
        let (matrix, vector, out) = if columns == 1 { (a, b, c) } else { (b, a, turned) };
        let is_dense = out.strides[0] == 1 || rows * columns == 1;
        if !self.task.batch_shape().is_empty() {
            return self.run(team.pool);
        } else if rows.min(columns) > 1 || !matrix.strides.contains(&1) || !is_dense {
            let is_deep = rows * columns <= FEW_OUTPUTS && depth >= 8 * GEMM_TERMS;
            return if is_deep { self.run_deep(team) } else { self.run(team.pool) };
        }
        let mut dense = zeroed(depth)?;
        // SAFETY: `new` has found all three within their buffers. The output is dense, and shares no
        // element with the factors.
        unsafe {
            dense.iter_mut().enumerate().for_each(|(k, element)| *element = *vector.at(0, k));
            let sums = std::slice::from_raw_parts_mut(out.first, rows * columns);
            vectors::product(matrix, &dense, sums, team)
        }
    }

    /// gemm shares out only rows and columns. The stretches depend on the shape alone, as the bits do.
    fn run_deep(&self, team: Team) -> Result<()> {
        let [rows, columns, depth] = self.task.extents();
        let (outputs, stretch) =
            (rows * columns, depth.div_ceil(MOST_STRETCHES).max(2 * GEMM_TERMS));
        self.check_room_to_pack(MOST_STRETCHES, team.pool)?;
        let mut parts = zeroed::<T>(depth.div_ceil(stretch) * outputs)?;
        let gemm = T::GEMM.expect("floats have one");
        team.for_each(
            blocks(depth, stretch).zip(parts.chunks_mut(outputs)),
            |(), (terms, part)| {
                checkpoint();
                let [a, b, _] = self.matrices();
                let part = Matrix { first: part.as_mut_ptr(), strides: [columns as isize, 1] };
                let three = [a.starting_at(0, terms.start), b.starting_at(0, terms.start), part];
                // SAFETY: the factors are parts of the operands that `new` checked, and this thread alone
                // has `part`, which is dense.
                unsafe { gemm(three, [rows, columns, terms.len()], Parallelism::None) };
            },
        );
        let (sums, rest) = parts.split_at_mut(outputs);
        for part in rest.chunks(outputs) {
            sums.iter_mut().zip(part).for_each(|(sum, &term)| *sum = *sum + term);
        }
        let [.., c] = self.matrices();
        for (place, &sum) in sums.iter().enumerate() {
            // SAFETY: `new` has found the output within its buffer, and only this thread writes.
            unsafe { *c.at(place / columns, place % columns) = sum };
        }
        Ok(())
    }

    /// The factors and the output of a product that is no stack.
    fn matrices(&self) -> [Matrix<T>; 3] {
        self.stacks.map(|(operand, first)| Matrix {
            first,
            strides: *operand.strides.last_chunk().expect("a matrix has two"),
        })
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
