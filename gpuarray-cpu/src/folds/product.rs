//! Products of floats that leave the range only where their results do.
//!
//! Each loop multiplies plainly, and takes a slower way only for the few factors that this would
//! have taken out of range.

use std::ops::Mul;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpuarray_core::Complex;
use num_traits::{Float, One, Zero};

use super::{DEPTH, Joiner, Running, WIDTH, scan_wide_rows};
use crate::lanes::Lanes;
use crate::simd::vectorised;

pub(super) trait Factor: Pod + Mul<Output = Self> + One + Zero + Send + Sync {
    type Size: Float;

    /// About its magnitude.
    fn size(self) -> Self::Size;

    /// Whether it is finite, and too large to have lost bits to underflow.
    #[inline(always)]
    fn is_in_range(self) -> bool {
        (self.size() >= Float::min_positive_value()) & (self.size() <= Float::max_value())
    }

    /// The same number as a significand below 4 and far from underflow, and a power of two.
    fn near_one(self) -> (Self, i32);
}

macro_rules! factors {
    ($($T:ty: $Bits:ty, $bias:literal;)*) => {$(
        const _: () = {
            const SHIFT: u32 = <$T>::MANTISSA_DIGITS - 1;

            /// The power of two that takes `x` near 1, and the exponent of its reciprocal.
            #[inline(always)]
            fn scale_for(x: $T) -> ($T, i32) {
                let biased = ((x.abs().to_bits() >> SHIFT) as i32).min(2 * $bias - 1);
                (<$T>::from_bits(((2 * $bias - biased) as $Bits) << SHIFT), biased - $bias)
            }

            impl Factor for $T {
                type Size = $T;

                #[inline(always)]
                fn size(self) -> $T {
                    self.abs()
                }

                #[inline(always)]
                fn near_one(self) -> (Self, i32) {
                    let (scale, exponent) = scale_for(self);
                    (self * scale, exponent)
                }
            }

            impl Factor for Complex<$T> {
                type Size = $T;

                #[inline(always)]
                fn size(self) -> $T {
                    self.l1_norm()
                }

                #[inline(always)]
                fn near_one(self) -> (Self, i32) {
                    let (scale, exponent) = scale_for(self.re.abs().max(self.im.abs()));
                    (self.scale(scale), exponent)
                }
            }
        };
    )*};
}
factors!(f32: u32, 127; f64: u64, 1023;);

/// The least size that each of `N` lanes has seen, and their sum, which keeps an infinity or a NaN.
struct Sizes<T: Factor, const N: usize>([T::Size; N], [T::Size; N]);

impl<T: Factor, const N: usize> Sizes<T, N> {
    #[inline(always)]
    fn new() -> Self {
        Self([One::one(); N], [Zero::zero(); N])
    }

    #[inline(always)]
    fn note(&mut self, numbers: &[T; N]) {
        for ((least, sum), number) in self.0.iter_mut().zip(&mut self.1).zip(numbers) {
            let size = number.size();
            (*least, *sum) = (if size < *least { size } else { *least }, *sum + size);
        }
    }

    /// Multiplies plainly, and notes the products.
    #[inline(always)]
    fn multiply(&mut self, totals: &mut [T; N], by: &[T; N]) {
        totals.iter_mut().zip(by).for_each(|(total, &factor)| *total = *total * factor);
        self.note(totals);
    }

    #[inline(always)]
    fn are_in_range(&self) -> bool {
        let (low, high) = (Float::min_positive_value(), Float::max_value());
        self.0.iter().zip(&self.1).fold(true, |all, (&a, &b)| all & (a >= low) & (b <= high))
    }
}

/// Multiplies each of `N` significands, with its exponent, by a factor.
#[inline(always)]
fn multiply<T: Factor, const N: usize>(totals: &mut [T; N], exponents: &mut [i64; N], by: &[T; N]) {
    let (mut plain, mut is_right) = (*totals, true);
    for (product, &factor) in plain.iter_mut().zip(by) {
        let was_zero = product.is_zero();
        *product = *product * factor;
        is_right &= product.is_in_range() | was_zero;
    }
    if is_right {
        *totals = plain;
        return;
    }
    for ((total, exponent), factor) in totals.iter_mut().zip(exponents).zip(by) {
        let ((a, a_shift), (b, b_shift)) = (total.near_one(), factor.near_one());
        (*total, *exponent) = (a * b, *exponent + i64::from(a_shift + b_shift));
    }
}

/// The product of `row`, if plain arithmetic stays in range.
#[inline(always)]
fn plain_total<T: Factor>(row: &[T]) -> Option<T> {
    let (groups, rest) = row.as_chunks::<WIDTH>();
    let (mut total, mut of_total, mut is_right) = ([T::one()], Sizes::new(), true);
    if let Some((first, others)) = groups.split_first() {
        let (mut totals, mut sizes) = (*first, Sizes::new());
        for group in others {
            sizes.multiply(&mut totals, group);
        }
        // Left in sight, the joins below would make the compiler use narrow vectors above.
        let (totals, sizes) = std::hint::black_box((totals, sizes));
        let (mut quarter, mut of_quarter) = ([T::one(); WIDTH / 4], Sizes::new());
        for part in totals.as_chunks().0 {
            of_quarter.multiply(&mut quarter, part);
        }
        for factor in quarter {
            of_total.multiply(&mut total, &[factor]);
        }
        is_right = sizes.are_in_range() & of_quarter.are_in_range();
    }
    for &factor in rest {
        of_total.multiply(&mut total, &[factor]);
    }
    (is_right & of_total.are_in_range()).then_some(total[0])
}

/// Multiplies lanes of significands, with their exponents, by as many `factors`.
#[inline(always)]
fn multiply_lanes<T: Factor>(totals: &mut [T], exponents: &mut [i64], factors: &[T]) {
    let (factors, last_factors) = factors.as_chunks::<WIDTH>();
    let (totals, last_totals) = totals.split_at_mut(factors.len() * WIDTH);
    let (exponents, last_exponents) = exponents.split_at_mut(totals.len());
    let (totals, exponents) = (totals.as_chunks_mut().0, exponents.as_chunks_mut().0);
    let (mut old, stretches) = ([[T::one(); WIDTH]; DEPTH], totals.chunks_mut(DEPTH));
    for ((totals, exponents), factors) in
        stretches.zip(exponents.chunks_mut(DEPTH)).zip(factors.chunks(DEPTH))
    {
        let mut sizes = Sizes::new();
        for ((totals, old), factors) in totals.iter_mut().zip(&mut old).zip(factors) {
            let mut products = *totals;
            sizes.multiply(&mut products, factors);
            (*old, *totals) = (*totals, products);
        }
        if !std::hint::black_box(sizes).are_in_range() {
            for (((totals, old), exponents), factors) in
                totals.iter_mut().zip(&old).zip(exponents).zip(factors)
            {
                *totals = *old;
                multiply(totals, exponents, factors);
            }
        }
    }
    let lanes = last_totals.as_chunks_mut().0.iter_mut().zip(last_exponents.as_chunks_mut().0);
    for ((total, exponent), &factor) in lanes.zip(last_factors) {
        multiply(total, exponent, &[factor]);
    }
}

/// The significand and the exponent of the product of `row`.
#[inline(always)]
fn total<T: Factor>(row: &[T]) -> (T, i64) {
    let (groups, rest) = row.as_chunks::<WIDTH>();
    let (mut total, mut exponent) = ([T::one()], [0]);
    if let Some((first, others)) = groups.split_first() {
        let (mut totals, mut exponents) = (*first, [0; WIDTH]);
        for group in others {
            multiply(&mut totals, &mut exponents, group);
        }
        let (mut quarter, mut shifts) = ([T::one(); WIDTH / 4], [0; WIDTH / 4]);
        for part in totals.as_chunks().0 {
            multiply(&mut quarter, &mut shifts, part);
        }
        exponent[0] = exponents.iter().chain(&shifts).sum();
        for factor in quarter {
            multiply(&mut total, &mut exponent, &[factor]);
        }
    }
    for &factor in rest {
        multiply(&mut total, &mut exponent, &[factor]);
    }
    (total[0], exponent[0])
}

/// It holds 1. As a [`Joiner`] it keeps an exponent apart, and its running totals need none.
pub(super) struct Product<T>(pub T);

impl<T: Factor> Joiner for Product<T> {
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        let [significands, exponents] = totals else { unreachable!("a product has two parts") };
        let factors = cast_slice::<u8, T>(lifted[0]);
        vectorised!(multiply_lanes(significands.elements(), exponents.elements(), factors));
    }

    fn join(&self, totals: &mut [Lanes], others: &[&[u8]]) -> bool {
        self.absorb(totals, others);
        let exponents =
            totals[1].elements::<i64>().iter_mut().zip(cast_slice::<u8, i64>(others[1]));
        exponents.for_each(|(exponent, other)| *exponent += other);
        true
    }

    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        let [significands, exponents] = totals else { unreachable!("a product has two parts") };
        let lanes = significands.elements()[first..].iter_mut();
        let lanes = lanes.zip(&mut exponents.elements()[first..]);
        let rows = cast_slice::<u8, T>(lifted[0]).chunks_exact(length);
        vectorised!(for ((significand, exponent), row) in lanes.zip(rows) {
            (*significand, *exponent) = match plain_total(row) {
                Some(all) => (all, 0),
                None => total(row),
            };
        });
    }
}

impl<T: Factor> Product<T> {
    /// `scan_line` with a step of 1, in loops that vectorise.
    #[inline(always)]
    fn scan_dense_line(&self, mut before: T, lifted: &[T], out: &mut [T]) {
        let ((given, rest), mut sizes) = (lifted.as_chunks::<DEPTH>(), Sizes::new());
        let (blocks, last) = out.split_at_mut(given.len() * DEPTH);
        let blocks = blocks.as_chunks_mut::<DEPTH>().0;
        for (lifted, block) in given.iter().zip(&mut *blocks) {
            let mut local = self.0;
            for (out, &factor) in block.iter_mut().zip(lifted) {
                local = local * factor;
                *out = local;
            }
        }
        for block in &*blocks {
            sizes.note(block);
        }
        if !std::hint::black_box(sizes).are_in_range() {
            return self.scan_line(before, lifted, out, 1);
        }
        for block in blocks {
            let local = block[DEPTH - 1];
            block.iter_mut().for_each(|total| *total = before * *total);
            before = before * local;
        }
        self.scan_line(before, rest, last, 1);
    }

    /// Scans every `step`th element. Short blocks are scanned apart, which is faster than one chain.
    #[inline(always)]
    fn scan_line(&self, mut before: T, lifted: &[T], out: &mut [T], step: usize) {
        for (lifted, out) in lifted.chunks(DEPTH * step).zip(out.chunks_mut(DEPTH * step)) {
            let places = (0..lifted.len().min(out.len())).step_by(step);
            let mut local = self.0;
            for at in places.clone() {
                local = local * lifted[at];
                out[at] = local;
            }
            if places.clone().fold(true, |all, at| all & out[at].is_in_range()) {
                places.for_each(|at| out[at] = before * out[at]);
                before = before * local;
                continue;
            }
            for at in places {
                before = before * lifted[at];
                out[at] = before;
            }
        }
    }
}

impl<T: Factor> Running for Product<T> {
    fn scan(&self, rows: &mut [u8], lifted: &[u8], width: usize, _: bool) {
        let lifted = cast_slice::<u8, T>(lifted);
        let (above, out) = cast_slice_mut::<u8, T>(rows).split_at_mut(width);
        if width == 1 {
            vectorised!(self.scan_dense_line(above[0], lifted, out));
        } else if width < WIDTH {
            for (column, &before) in above.iter().enumerate() {
                self.scan_line(before, &lifted[column..], &mut out[column..], width);
            }
        } else {
            scan_wide_rows(above, lifted, out, T::mul);
        }
    }
}
