//! The factorisation task, by `gpuarray-lapack`.

use std::slice;

use bytemuck::{cast_slice, cast_slice_mut};
use gpuarray_core::internal::{Linalg, Routine, Slot, Stack, check_room, zeroed};
use gpuarray_core::{Complex, DType, Error, ErrorKind, Result};
use gpuarray_lapack::{Diverged, Lapack, Triangle, Workspace};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cancel::{checkpoint, detached};
use crate::memory::{Memory, Port};
use crate::threads::{install, map};

/// About so many multiplications make a thread's share of a stack, between checkpoints.
const GRAIN: f64 = (1 << 17) as f64;
/// The most multiplications in one call, which cannot be stopped.
const UNSTOPPED: f64 = (1u64 << 32) as f64;

/// It `is_stoppable` if its caller can be interrupted.
pub(crate) fn run(
    task: &Linalg,
    buffers: &[&Memory],
    workers: Option<&ThreadPool>,
    is_stoppable: bool,
) -> Result<()> {
    assert!(task.is_for_library, "the CPU factorises only in place");
    match task.a().dtype {
        DType::F64 => run_as::<f64>(task, buffers, workers, is_stoppable),
        _ => run_as::<Complex<f64>>(task, buffers, workers, is_stoppable),
    }
}

/// For each slot, the bytes of some matrices. They are empty where there is nothing to write.
type Parts<'a> = [&'a mut [u8]; 4];

fn run_as<T: Lapack>(
    task: &Linalg,
    buffers: &[&Memory],
    workers: Option<&ThreadPool>,
    is_stoppable: bool,
) -> Result<()> {
    let (count, threads) = (task.count(), workers.map_or(1, ThreadPool::current_num_threads));
    let written =
        task.slots.each_ref().map(|slot| slot.as_ref().filter(|slot| slot.store.is_some()));
    let sizes = written.map(|slot| {
        slot.map_or(0, |it| it.extents().iter().product::<usize>() * it.dtype.itemsize())
    });
    check_room(sizes[0].saturating_mul(copies(task.routine) * count.min(threads)))?;
    let mut parts: Parts = std::array::from_fn(|n| match written[n] {
        // SAFETY: a slot that is written is dense, lies within its buffer, and has that to itself.
        Some(slot) => unsafe { slice::from_raw_parts_mut(origin(slot, buffers), count * sizes[n]) },
        None => &mut [],
    });
    let triangles = matches!(task.routine, Routine::Triangular { .. })
        .then(|| Triangles::<T>::new(task.a(), buffers));

    let each = task.multiplications() / count as f64;
    let (routine, rows) = (task.routine, task.extents()[0]);
    let some = |(first, mut parts): (usize, Parts), threads| {
        checkpoint();
        let (mut work, mut index) = (Workspace::new(threads), first);
        while parts.iter().any(|part| !part.is_empty()) {
            let one = take(&mut parts, sizes, 1);
            match &triangles {
                Some(triangles) => {
                    triangles.substitute((index, routine), cast_slice_mut(one[1]), &mut work)
                }
                None if each > UNSTOPPED && is_stoppable => {
                    aside::<T>((routine, rows), one, threads)?
                }
                None => factorise::<T>((routine, rows), one, &mut work)?,
            }
            index += 1;
        }
        Ok(())
    };
    let share = (GRAIN / (each + 64.0)).ceil() as usize;
    let shares = (0..count)
        .step_by(share)
        .map(|first| (first, take(&mut parts, sizes, share.min(count - first))));
    let mut shares = Vec::from_iter(shares).into_iter();
    match workers {
        None => shares.try_for_each(|share| some(share, 1)),
        Some(pool) if shares.len() < threads => {
            install(pool, || shares.try_for_each(|share| some(share, threads)))
        }
        Some(pool) => {
            install(pool, || map(shares, |(), share| some(share, 1))).into_iter().collect()
        }
    }
}

/// How many copies of a matrix `routine` may make.
fn copies(routine: Routine) -> usize {
    if matches!(routine, Routine::Eigh | Routine::Svd) { Workspace::MATRICES } else { 2 }
}

/// The address of a slot's first element, once all have been found to lie within its buffer.
fn origin(slot: &Slot, buffers: &[&Memory]) -> *mut u8 {
    let stack = slot.stack();
    Port::new(&stack.operand, &stack.shape, buffers).expect("a stack is in a buffer").origin()
}

/// Splits off the first `count` matrices, each of which has these `sizes`.
fn take<'a>(parts: &mut Parts<'a>, sizes: [usize; 4], count: usize) -> Parts<'a> {
    std::array::from_fn(|n| parts[n].split_off_mut(..count * sizes[n]).expect("there are so many"))
}

fn factorise<T: Lapack>(
    (routine, rows): (Routine, usize),
    [a, b, vector, status]: Parts,
    work: &mut Workspace,
) -> Result<()> {
    let (a, b) = (cast_slice_mut::<_, T>(a), (!b.is_empty()).then(|| cast_slice_mut::<_, T>(b)));
    let mut report = |is_sound: bool| status.copy_from_slice(&i32::from(!is_sound).to_ne_bytes());
    let diverged =
        |Diverged| Error::new(ErrorKind::LinAlg, format!("{} did not converge", routine.name()));
    match routine {
        Routine::Lu => T::lu(a, cast_slice_mut(vector), work),
        Routine::Solve => report(T::solve(a, cast_slice_mut(vector), b.expect("it has one"), work)),
        Routine::Cholesky => report(T::cholesky(a, rows, work)),
        Routine::Qr => T::qr(a, rows, cast_slice_mut(vector), work),
        Routine::FormQ => T::form_q(a, rows, cast_slice(vector), work),
        Routine::Eigh => T::eigh(a, cast_slice_mut(vector), b, work).map_err(diverged)?,
        Routine::Svd => T::svd(a, cast_slice_mut(vector), b, work).map_err(diverged)?,
        Routine::Triangular { .. } | Routine::Tridiagonal => unreachable!("it is not run here"),
    }
    Ok(())
}

/// The same on a copy, with threads of its own that an interrupt leaves behind.
fn aside<T: Lapack>(problem: (Routine, usize), parts: Parts, threads: usize) -> Result<()> {
    let mut copies: [(Vec<u64>, usize); 4] = Default::default();
    for (copy, part) in copies.iter_mut().zip(&parts) {
        *copy = (zeroed(part.len().div_ceil(8))?, part.len());
        bytes(copy).copy_from_slice(part);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(crate::no_threads)?;
    let work = move || {
        let run =
            || factorise::<T>(problem, copies.each_mut().map(bytes), &mut Workspace::new(threads));
        install(&pool, run).map(|()| copies)
    };
    let mut copies = detached(work)??;
    parts.into_iter().zip(&mut copies).for_each(|(part, copy)| part.copy_from_slice(bytes(copy)));
    Ok(())
}

fn bytes((words, length): &mut (Vec<u64>, usize)) -> &mut [u8] {
    &mut cast_slice_mut(words)[..*length]
}

/// Matrices that are only read, where they lie.
struct Triangles<'a, T> {
    stack: Stack,
    /// From the lowest element of any to the highest, and the offset of the lowest.
    elements: (&'a [T], usize),
}

impl<'a, T: Lapack> Triangles<'a, T> {
    fn new(slot: &Slot, buffers: &[&'a Memory]) -> Self {
        let stack = slot.stack();
        let (low, high) = stack.operand.bounds(&stack.shape);
        let lowest = origin(slot, buffers).cast::<T>().wrapping_offset(low - stack.operand.offset);
        // SAFETY: `origin` has checked these bounds, and nothing writes to an input's buffer meanwhile.
        let elements = unsafe { slice::from_raw_parts(lowest, high.abs_diff(low) + 1) };
        Self { stack, elements: (elements, low as usize) }
    }

    fn substitute(&self, (index, routine): (usize, Routine), b: &mut [T], work: &mut Workspace) {
        let Routine::Triangular { is_upper, is_unit } = routine else {
            unreachable!("it has triangles")
        };
        let ((elements, lowest), order) = (self.elements, self.stack.extents()[0]);
        let (offset, strides) =
            (self.stack.offset_of(index) - lowest, self.stack.steps().map(|step| step as usize));
        let triangle = Triangle { order, offset, strides, is_upper, is_unit };
        let width = (UNSTOPPED as usize / (order * order)).max(16);
        for (number, columns) in b.chunks_mut(width.saturating_mul(order)).enumerate() {
            if number > 0 {
                checkpoint();
            }
            T::substitute(elements, &triangle, columns, work);
        }
    }
}
