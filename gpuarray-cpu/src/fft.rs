//! The Fourier transform task, by rustfft and realfft.

use std::slice;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpuarray_core::internal::{Dims, Fft, FftKind, check_room, reserve};
use gpuarray_core::{Complex, DType, Result};
use lru::LruCache;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{FftNum, FftPlanner};
use smallvec::smallvec;

use crate::cancel::{checkpoint, detached};
use crate::memory::{Memory, Port};
use crate::team::Team;
use crate::tile::{Spacing, Tile};

/// The most plans of each precision that are kept, and the most elements in all but the newest.
const KEPT_PLANS: usize = 32;
const KEPT_ELEMENTS: usize = 1 << 22;
/// A thread takes about this many elements at a time.
const TILE: usize = 1 << 12;
/// So many strided lines are moved together, to use the whole of each cache line.
const NEIGHBOURS: usize = 16;
/// Each share allocates its own scratch space, so a thread gets only so many.
const SHARES: usize = 4;
/// A tile of so many elements takes too long to wait for after an interrupt, as does planning a line
/// of so many bytes. Nothing stops the libraries, so they then work on a thread that can be left.
const DETACHED_ELEMENTS: usize = 1 << 22;
const DETACHED_PLANNING_BYTES: usize = 64 << 20;

/// The plans used last.
#[derive(Debug, Default)]
pub(crate) struct Plans {
    single: Cache<f32>,
    double: Cache<f64>,
}

pub(crate) fn run(task: &Fft, plans: &mut Plans, buffers: &[&Memory], team: Team) -> Result<()> {
    assert!(task.is_for_library, "the cpu has a library for every transform");
    match task.dtype {
        DType::ComplexF32 => run_as(task, &mut plans.single, buffers, team),
        _ => run_as(task, &mut plans.double, buffers, team),
    }
}

fn run_as<T: FftNum + Pod>(
    task: &Fft,
    cache: &mut Cache<T>,
    buffers: &[&Memory],
    team: Team,
) -> Result<()> {
    let (input_shape, output_shape) = task.shapes();
    let port = |operand, shape| Port::new(operand, shape, buffers).expect("it is in a buffer");
    let input = port(&task.load.inputs[0], input_shape);
    let output = port(&task.store.outputs[0], output_shape);
    let threads = team.pool.map_or(1, |pool| pool.current_num_threads());
    let team = team.coarsened(input_shape.iter().product::<usize>() / (SHARES * threads));
    for (step, (axis, kind)) in task.steps().enumerate() {
        // Later axes are transformed in place.
        let (source, shape) =
            if step == 0 { (&input, input_shape) } else { (&output, output_shape) };
        let plan = cache.get(kind, task.signal[axis])?;
        let each = |tile: &Tile, scratch: &mut Scratch<T>| {
            checkpoint();
            let is_detached = tile.size().max(plan.padded_length()) >= DETACHED_ELEMENTS;
            let Scratch { given, work, .. } = scratch;
            let width: usize = tile.extents[axis + 1..].iter().product();
            if let (Plan::Complex(plan), 1, (first, Spacing::Dense), false) =
                (plan, width, output.locate(tile), is_detached)
            {
                // SAFETY: these are the output's elements in this tile, which no other tile touches.
                let lines = || unsafe { slice::from_raw_parts_mut(first.cast(), tile.size()) };
                if source.origin() != output.origin() {
                    source.load(tile, cast_slice_mut::<Complex<T>, u8>(lines()));
                }
                resize(work, plan.get_inplace_scratch_len())?;
                plan.process_with_scratch(lines(), work);
                return Ok(());
            }
            resize(given, tile.size() * plan.parts()[0])?;
            source.load(tile, cast_slice_mut(given));

            let mut tile = tile.clone();
            tile.extents[axis] = output_shape[axis];
            let (lengths, size) = ([shape[axis], output_shape[axis]], tile.size());
            if is_detached {
                let (plan, mut own) = (plan.clone(), std::mem::take(scratch));
                let apply = move || plan.apply_across(&mut own, lengths, width, size).map(|()| own);
                *scratch = detached(apply)??;
            } else {
                plan.apply_across(scratch, lengths, width, size)?;
            }
            output.store(&tile, cast_slice(&scratch.found));
            Ok(())
        };
        team.try_for_each_tile((shape, &tile_limits(shape, axis), 0..shape.len()), each)?;
    }
    Ok(())
}

fn resize<E: Pod>(space: &mut Vec<E>, length: usize) -> Result<()> {
    reserve(space, length.saturating_sub(space.len()))?;
    space.resize(length, E::zeroed());
    Ok(())
}

/// The extents of a tile of whole lines along `axis`.
fn tile_limits(shape: &[usize], axis: usize) -> Dims {
    let mut limits: Dims = smallvec![1; shape.len()];
    let mut room = (TILE / shape[axis]).max(if axis + 1 < shape.len() { NEIGHBOURS } else { 1 });
    limits[axis] = shape[axis];
    for other in (0..shape.len()).rev().filter(|&other| other != axis) {
        limits[other] = room.min(shape[other]);
        room /= limits[other];
    }
    limits
}

/// Transposes each matrix in `numbers`, whose elements have one part or two.
fn transpose<T: FftNum + Pod>(
    numbers: &mut Vec<T>,
    spare: &mut Vec<T>,
    shape: [usize; 2],
    parts: usize,
) -> Result<()> {
    fn each_matrix<E: Copy>(from: &[E], to: &mut [E], [rows, columns]: [usize; 2]) {
        for (from, to) in from.chunks(rows * columns).zip(to.chunks_mut(rows * columns)) {
            transpose::transpose(from, to, columns, rows);
        }
    }
    if shape.contains(&1) {
        return Ok(());
    }
    resize(spare, numbers.len())?;
    match parts {
        1 => each_matrix::<T>(numbers, spare, shape),
        _ => each_matrix::<Complex<T>>(cast_slice(numbers), cast_slice_mut(spare), shape),
    }
    std::mem::swap(numbers, spare);
    Ok(())
}

struct Scratch<T> {
    given: Vec<T>,
    found: Vec<T>,
    turned: Vec<T>,
    work: Vec<Complex<T>>,
}

impl<T> Default for Scratch<T> {
    fn default() -> Self {
        Self { given: Vec::new(), found: Vec::new(), turned: Vec::new(), work: Vec::new() }
    }
}

#[derive(Clone)]
enum Plan<T> {
    Complex(Arc<dyn rustfft::Fft<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

impl<T: FftNum + Pod> Plan<T> {
    /// A planner keeps every plan that it has made, so each gets its own.
    fn new(kind: FftKind, length: usize) -> Self {
        match kind {
            FftKind::Forward => Self::Complex(FftPlanner::new().plan_fft_forward(length)),
            FftKind::Inverse => Self::Complex(FftPlanner::new().plan_fft_inverse(length)),
            FftKind::FromReal => Self::FromReal(RealFftPlanner::new().plan_fft_forward(length)),
            FftKind::ToReal => Self::ToReal(RealFftPlanner::new().plan_fft_inverse(length)),
        }
    }

    /// The most that a planner takes. A large prime factor makes it pad to up to four times the
    /// length, with several tables of that size.
    fn planning_bytes(length: usize) -> usize {
        let mut rest = length;
        for factor in [2, 3, 5, 7, 11] {
            while rest > 1 && rest.is_multiple_of(factor) {
                rest /= factor;
            }
        }
        (if rest > 1 { 16 } else { 3 }) * length * size_of::<Complex<T>>()
    }

    /// How many real numbers make an element of the input, and of the output.
    fn parts(&self) -> [usize; 2] {
        match self {
            Self::Complex(_) => [2, 2],
            Self::FromReal(_) => [1, 2],
            Self::ToReal(_) => [2, 1],
        }
    }

    /// About how many elements the library works on for each line.
    fn padded_length(&self) -> usize {
        let length = match self {
            Self::Complex(plan) => plan.len(),
            Self::FromReal(plan) => plan.len(),
            Self::ToReal(plan) => plan.len(),
        };
        Self::planning_bytes(length) / (3 * size_of::<Complex<T>>())
    }

    /// Turns the lines in `scratch.given`, of which `width` lie side by side, into the `size`
    /// elements of `scratch.found`. `lengths` are those of a line before and after.
    fn apply_across(
        &self,
        Scratch { given, found, turned, work }: &mut Scratch<T>,
        lengths: [usize; 2],
        width: usize,
        size: usize,
    ) -> Result<()> {
        let [given_parts, found_parts] = self.parts();
        transpose(given, turned, [lengths[0], width], given_parts)?;
        self.apply(given, (found, size * found_parts), work)?;
        transpose(found, turned, [width, lengths[1]], found_parts)
    }

    /// Transforms each line of `given`, which it spoils, into so many numbers of `found`.
    fn apply(
        &self,
        given: &mut Vec<T>,
        (found, numbers): (&mut Vec<T>, usize),
        work: &mut Vec<Complex<T>>,
    ) -> Result<()> {
        if !matches!(self, Self::Complex(_)) {
            resize(found, numbers)?;
        }
        match self {
            Self::Complex(plan) => {
                resize(work, plan.get_inplace_scratch_len())?;
                plan.process_with_scratch(cast_slice_mut(given), work);
                std::mem::swap(given, found);
            }
            Self::FromReal(plan) => {
                resize(work, plan.get_scratch_len())?;
                let spectra = cast_slice_mut(found).chunks_mut(plan.complex_len());
                for (signal, spectrum) in given.chunks_mut(plan.len()).zip(spectra) {
                    plan.process_with_scratch(signal, spectrum, work).expect("the lengths fit");
                }
            }
            Self::ToReal(plan) => {
                resize(work, plan.get_scratch_len())?;
                let spectra = cast_slice_mut::<T, Complex<T>>(given).chunks_mut(plan.complex_len());
                for (spectrum, signal) in spectra.zip(found.chunks_mut(plan.len())) {
                    spectrum[0].im = T::zero();
                    if plan.len().is_multiple_of(2) {
                        spectrum[plan.len() / 2].im = T::zero();
                    }
                    plan.process_with_scratch(spectrum, signal, work).expect("the ends are real");
                }
            }
        }
        Ok(())
    }
}

struct Cache<T>(LruCache<(FftKind, usize), Plan<T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(LruCache::unbounded())
    }
}

impl<T> std::fmt::Debug for Cache<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(key, _)| key)).finish()
    }
}

impl<T: FftNum + Pod> Cache<T> {
    fn get(&mut self, kind: FftKind, length: usize) -> Result<&Plan<T>> {
        let key = (kind, length);
        if !self.0.contains(&key) {
            while self.0.len() >= KEPT_PLANS || self.elements() > KEPT_ELEMENTS {
                self.0.pop_lru();
            }
            let (bytes, plan) =
                (Plan::<T>::planning_bytes(length), move || Plan::new(kind, length));
            check_room(bytes)?;
            self.0.put(key, if bytes < DETACHED_PLANNING_BYTES { plan() } else { detached(plan)? });
        }
        Ok(self.0.get(&key).expect("it is there by now"))
    }

    fn elements(&self) -> usize {
        self.0.iter().map(|((_, length), _)| length).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::{Cache, FftKind, KEPT_PLANS};

    #[test]
    fn the_cache_keeps_the_plans_used_last() {
        let mut cache = Cache::<f32>::default();
        for length in 2..100 {
            cache.get(FftKind::Forward, length).unwrap();
            cache.get(FftKind::Inverse, 1).unwrap();
        }
        assert_eq!(cache.0.len(), KEPT_PLANS);
        assert!(cache.0.contains(&(FftKind::Forward, 99)));
        assert!(!cache.0.contains(&(FftKind::Forward, 2)));
    }
}
