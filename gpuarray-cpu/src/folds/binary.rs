//! Sums, products and extremes, with their running totals.

use std::ops::{Add, BitAnd, BitOr, Mul, Neg};

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};
use gpuarray_core::internal::{BinaryOp, Constant};
use gpuarray_core::{Complex, DType};

use super::{DEPTH, Joiner, Running, RunningJoiner, WIDTH, is_float, scan_wide_rows, total};
use crate::lanes::Lanes;
use crate::math::Real;
use crate::simd::{for_lanes, vectorised};

/// A fold of one part.
struct Binary<T, F, M> {
    identity: T,
    /// Joins mirrored elements into a mirrored total.
    mirrored: F,
    /// Its own inverse. It lets a maximum be found as a minimum, which is cheaper for floats.
    mirror: M,
    /// Whether the total depends on how the elements are grouped.
    rounds: bool,
    /// Whether a join takes just one cycle, so that a chain of them is quick.
    is_quick: bool,
}

pub(super) fn binary(op: BinaryOp, identity: Constant) -> Option<Box<dyn RunningJoiner>> {
    let rounds = is_float(identity.dtype) && matches!(op, BinaryOp::Add | BinaryOp::Multiply);
    let is_quick = !is_float(identity.dtype);
    macro_rules! joins {
        ($T:ty: $($($Op:ident)|+ => $join:expr $(; mirrored by $mirror:expr)?),*) => {{
            let identity = pod_read_unaligned::<$T>(identity.bytes());
            match op {
                $($(BinaryOp::$Op)|+ => {
                    let mirror = |x: $T| { $(let x = $mirror(x);)? x };
                    Some(Box::new(Binary { identity, mirrored: $join, mirror, rounds, is_quick }))
                })*
                _ => None,
            }
        }};
    }
    match identity.dtype {
        DType::Bool => {
            joins!(u8: Add | Maximum => BitOr::bitor, Multiply | Minimum => BitAnd::bitand)
        }
        DType::U8 => joins!(u8: Maximum => Ord::max, Minimum => Ord::min),
        DType::I32 => {
            joins!(i32: Add => i32::wrapping_add, Maximum => Ord::max, Minimum => Ord::min)
        }
        DType::I64 | DType::U64 if op == BinaryOp::Add => joins!(u64: Add => u64::wrapping_add),
        DType::U64 => joins!(u64: Maximum => Ord::max),
        DType::I64 => joins!(i64: Maximum => Ord::max, Minimum => Ord::min),
        DType::F32 => {
            joins!(f32: Add => Add::add, Multiply => Mul::mul, Minimum => Real::least,
                Maximum => Real::least; mirrored by Neg::neg)
        }
        DType::F64 => {
            joins!(f64: Add => Add::add, Multiply => Mul::mul, Minimum => Real::least,
                Maximum => Real::least; mirrored by Neg::neg)
        }
        DType::ComplexF32 => joins!(Complex<f32>: Add => Add::add),
        DType::ComplexF64 => joins!(Complex<f64>: Add => Add::add),
        _ => None,
    }
}

impl<T: Pod + Send + Sync, F: Fn(T, T) -> T + Send + Sync, M: Fn(T) -> T + Send + Sync> Joiner
    for Binary<T, F, M>
{
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        let (totals, lifted) = (totals[0].elements::<T>(), cast_slice::<u8, T>(lifted[0]));
        vectorised!(for_lanes!(at in totals; lifted => {
            totals[at] = self.join(totals[at], lifted[at]);
        }));
    }

    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        self.totals(&mut totals[0].elements()[first..], cast_slice(lifted[0]), length);
    }
}

impl<T: Pod, F: Fn(T, T) -> T, M: Fn(T) -> T> Binary<T, F, M> {
    #[inline(always)]
    fn join(&self, a: T, b: T) -> T {
        (self.mirror)((self.mirrored)((self.mirror)(a), (self.mirror)(b)))
    }

    fn totals(&self, totals: &mut [T], lifted: &[T], length: usize) {
        let (mirror, identity) = (&self.mirror, (self.mirror)(self.identity));
        vectorised!(for (out, row) in totals.iter_mut().zip(lifted.chunks_exact(length)) {
            *out = mirror(total(row, identity, mirror, &self.mirrored));
        });
    }

    /// Scans every `step`th element. Short blocks are scanned apart, which is both more accurate
    /// and faster than one chain of joins.
    #[inline(always)]
    fn scan_line(&self, before: T, lifted: &[T], out: &mut [T], step: usize) {
        let (join, mut earlier) = (|a, b| self.join(a, b), self.identity);
        for (lifted, out) in lifted.chunks(DEPTH * step).zip(out.chunks_mut(DEPTH * step)) {
            let mut local = self.identity;
            for at in (0..lifted.len().min(out.len())).step_by(step) {
                local = join(local, lifted[at]);
                out[at] = join(before, join(earlier, local));
            }
            earlier = join(earlier, local);
        }
    }

    /// The last total of `scan_line` with a step of 1, to the bit.
    fn end_of_line(&self, before: T, lifted: &[T]) -> T {
        let join = |a, b| self.join(a, b);
        let block = |block: &[T]| block.iter().copied().fold(self.identity, join);
        let (blocks, rest) = lifted.as_chunks::<DEPTH>();
        let earlier = blocks.iter().map(|whole| block(whole)).fold(self.identity, join);
        join(before, join(earlier, block(rest)))
    }

    /// `scan_line` with a step of 1. It joins the prefixes in a second loop, which vectorises.
    fn scan_dense_line(&self, before: T, lifted: &[T], out: &mut [T]) {
        let (join, out) = (|a, b| self.join(a, b), &mut out[..lifted.len()]);
        let scan_block = |lifted: &[T], out: &mut [T]| {
            let mut local = self.identity;
            for (out, &x) in out.iter_mut().zip(lifted) {
                local = join(local, x);
                *out = local;
            }
        };
        let ((given, given_rest), (blocks, rest)) = (lifted.as_chunks(), out.as_chunks_mut());
        for (lifted, block) in given.iter().zip(&mut *blocks) {
            let (lifted, block): (&[T; DEPTH], &mut [T; DEPTH]) = (lifted, block);
            scan_block(lifted, block);
        }
        scan_block(given_rest, rest);
        let mut earlier = self.identity;
        vectorised!(for block in blocks {
            let local = block[DEPTH - 1];
            for total in block {
                *total = join(before, join(earlier, *total));
            }
            earlier = join(earlier, local);
        });
        rest.iter_mut().for_each(|total| *total = join(before, join(earlier, *total)));
    }
}

impl<T: Pod + Send + Sync, F: Fn(T, T) -> T + Send + Sync, M: Fn(T) -> T + Send + Sync> Running
    for Binary<T, F, M>
{
    fn scan(&self, rows: &mut [u8], lifted: &[u8], width: usize, wants_all: bool) {
        let lifted = cast_slice::<u8, T>(lifted);
        let (above, out) = cast_slice_mut::<u8, T>(rows).split_at_mut(width);
        if width == 1 && wants_all && self.is_quick {
            let mut total = above[0];
            for_lanes!(at in out; lifted => {
                total = self.join(total, lifted[at]);
                out[at] = total;
            });
        } else if width == 1 && wants_all {
            self.scan_dense_line(above[0], lifted, out);
        } else if width == 1 && self.rounds {
            out[lifted.len() - 1] = self.end_of_line(above[0], lifted);
        } else if width == 1 {
            let last = &mut out[lifted.len() - 1..];
            self.totals(last, lifted, lifted.len());
            last[0] = self.join(above[0], last[0]);
        } else if width < WIDTH {
            for (column, &before) in above.iter().enumerate() {
                self.scan_line(before, &lifted[column..], &mut out[column..], width);
            }
        } else {
            scan_wide_rows(above, lifted, out, |a, b| self.join(a, b));
        }
    }
}
