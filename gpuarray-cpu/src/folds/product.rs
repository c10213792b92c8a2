//! Products of floats that leave the range only where their results do.
//!
//! Each loop multiplies plainly, and takes a slower way only for the few factors that this would
//! have taken out of range.

use std::ops::Mul;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpuarray_core::Complex;
use num_traits::{One, Zero};

use super::{DEPTH, Joiner, Running, WIDTH, scan_wide_rows};
use crate::lanes::Lanes;
use crate::simd::vectorised;

pub(super) trait Factor: Pod + Mul<Output = Self> + One + Zero + Send + Sync {
    /// Whether it is finite, and too large to have lost bits to underflow.
    fn is_in_range(self) -> bool;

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
                #[inline(always)]
                fn is_in_range(self) -> bool {
                    (self.abs() >= <$T>::MIN_POSITIVE) & (self.abs() <= <$T>::MAX)
                }

                #[inline(always)]
                fn near_one(self) -> (Self, i32) {
                    let (scale, exponent) = scale_for(self);
                    (self * scale, exponent)
                }
            }

            impl Factor for Complex<$T> {
                #[inline(always)]
                fn is_in_range(self) -> bool {
                    self.l1_norm().is_in_range()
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
        let (factors, last_factors) = cast_slice::<u8, T>(lifted[0]).as_chunks::<WIDTH>();
        let (totals, last_totals) = significands.elements().split_at_mut(factors.len() * WIDTH);
        let (exponents, last_exponents) = exponents.elements().split_at_mut(totals.len());
        let lanes = totals.as_chunks_mut().0.iter_mut().zip(exponents.as_chunks_mut().0);
        vectorised!(for ((totals, exponents), factors) in lanes.zip(factors) {
            multiply(totals, exponents, factors);
        });
        let lanes = last_totals.as_chunks_mut().0.iter_mut().zip(last_exponents.as_chunks_mut().0);
        for ((total, exponent), &factor) in lanes.zip(last_factors) {
            multiply(total, exponent, &[factor]);
        }
    }

    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        let [significands, exponents] = totals else { unreachable!("a product has two parts") };
        let lanes = significands.elements()[first..].iter_mut();
        let lanes = lanes.zip(&mut exponents.elements()[first..]);
        let rows = cast_slice::<u8, T>(lifted[0]).chunks_exact(length);
        vectorised!(for ((significand, exponent), row) in lanes.zip(rows) {
            (*significand, *exponent) = total(row);
        });
    }
}

impl<T: Factor> Product<T> {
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
            vectorised!(self.scan_line(above[0], lifted, out, 1));
        } else if width < WIDTH {
            for (column, &before) in above.iter().enumerate() {
                self.scan_line(before, &lifted[column..], &mut out[column..], width);
            }
        } else {
            scan_wide_rows(above, lifted, out, T::mul);
        }
    }
}
