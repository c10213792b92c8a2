//! One sampler for the Poisson, binomial and hypergeometric distributions, whose cost is bounded
//! whatever their parameters.
//!
//! Each gives the count k a probability in proportion to `odds^k` over a product of factorials,
//! some of k plus a constant, and some of a constant less k. A large count is an exact integer near
//! the mean plus an offset, so that no float need hold it, and no two large logarithms cancel.

use std::f64::consts::{E, TAU};

use super::{Bits, Shorthand};
use crate::dtype::DType;
use crate::expr::Formula;
use crate::expr::UnaryOp::{Exp, Expm1, Floor, Log, Log1p, Sqrt, Square};
use crate::expr::repeat_while;
use crate::ops::random::bits::MOST_ROUNDS;

/// Below this mean, counting up from 0 is cheaper than rejection.
const LEAST_LARGE_MEAN: u64 = 16;

pub(super) struct LogConcave<'a, 'b> {
    pub odds: Formula<'b>,
    /// The constants, as u64, of the factorials of a constant plus k.
    pub rising: &'a [Formula<'b>],
    /// Those of the factorials of a constant less k.
    pub falling: &'a [Formula<'b>],
    /// The logarithm of the probability of 0. It matters only for a small mean.
    pub log_of_zero: Formula<'b>,
    /// The mean's whole part, as u64.
    pub centre: Formula<'b>,
    /// The rest of the mean.
    pub fraction: Formula<'b>,
    pub variance: Formula<'b>,
    /// `odds * Π(falling - centre + 1) / Π(rising + centre + 1) - 1`, found without cancellation.
    pub tilt: Formula<'b>,
}

impl<'b> LogConcave<'_, 'b> {
    pub fn sample(&self, bits: &mut Bits<'b>) -> Formula<'b> {
        let is_small = self.centre.lt(LEAST_LARGE_MEAN);
        let small = self.by_inversion(bits, is_small).cast(DType::U64);
        // Even the method's constants cost more than a small count does.
        let large = || self.by_ratio_of_uniforms(bits, !is_small);
        let offset = (!is_small).then_or(large, self.odds.constant(0, self.odds.dtype()));
        is_small.select(small, self.centre + offset.cast(DType::I64).cast(DType::U64))
    }

    /// The probability of `k + 1` over that of `k`, from the factorials' arguments at `k`.
    fn step(
        &self,
        rising: impl Iterator<Item = Formula<'b>>,
        falling: impl Iterator<Item = Formula<'b>>,
    ) -> Formula<'b> {
        let below = rising.map(|a| a + 1).reduce(|a, b| a * b).expect("k! is among them");
        falling.fold(self.odds, |product, b| product * b) / below
    }

    /// The first count whose upper tail is below a uniform number.
    fn by_inversion(&self, bits: &mut Bits<'b>, is_wanted: Formula<'b>) -> Formula<'b> {
        let dtype = self.odds.dtype();
        let real = |all: &[Formula<'b>]| all.iter().map(|a| a.cast(dtype)).collect::<Vec<_>>();
        let (rising, falling) = (real(self.rising), real(self.falling));
        let step = |k| self.step(rising.iter().map(|&a| a + k), falling.iter().map(|&b| b - k));
        let (u, zero) = (bits.positive_unit(dtype), self.odds.constant(0, dtype));
        let of_one = self.log_of_zero.unary(Exp) * step(zero);
        let [count, ..] = repeat_while(
            [zero, of_one, -self.log_of_zero.unary(Expm1), is_wanted],
            |[k, _, _, goes_on]| goes_on & k.lt(MOST_ROUNDS),
            |[k, next, tail, _]| {
                // Far out, subtraction has left nothing of the tail but rounding. It lies between
                // its first term and that term's geometric series, which keep their digits.
                let ratio = step(k + 1);
                let is_beyond = u.lt(next) | u.lt(tail) & (u * (-ratio + 1)).lt(next);
                [is_beyond.select(k + 1, k), next * ratio, tail - next, is_beyond]
            },
        );
        count
    }

    /// The offset from the centre, by Stadlober's method (1990).
    fn by_ratio_of_uniforms(&self, bits: &mut Bits<'b>, is_wanted: Formula<'b>) -> Formula<'b> {
        let dtype = self.odds.dtype();
        let rising: Vec<_> = self.rising.iter().map(|&a| (a + self.centre).cast(dtype)).collect();
        let falling: Vec<_> = self.falling.iter().map(|&b| (b - self.centre).cast(dtype)).collect();
        // The mode is the centre or the count after it.
        let peak = self.step(rising.iter().copied(), falling.iter().copied()).raised_to(1);
        let [rising, falling] =
            [rising, falling].map(|all| all.into_iter().map(Factorial::of).collect::<Vec<_>>());
        let (log_peak, slope) = (peak.unary(Log), self.tilt.unary(Log1p));
        let width = ((self.variance + 0.5) * (8.0 / E)).unary(Sqrt) + (3.0 - (12.0 / E).sqrt());
        bits.until_accepted_if(is_wanted, dtype, |bits| {
            let (u, v) = (bits.positive_unit(dtype), bits.unit(dtype) - 0.5);
            let offset = (self.fraction + 0.5 + width * v / u).unary(Floor);
            let moves = rising.iter().map(|a| (a, offset));
            let moves = moves.chain(falling.iter().map(|b| (b, -offset)));
            let mut margin = offset * slope - log_peak - u.unary(Log) * 2;
            let mut is_possible = is_wanted;
            for (factorial, by) in moves {
                margin = margin - factorial.curvature(by);
                is_possible = is_possible & (factorial.next + by).gt(0);
            }
            (offset, !(is_possible & margin.gt(0)))
        })
    }
}

/// The factorial of a number n, for comparing with those nearby.
pub(super) struct Factorial<'b> {
    /// n + 1.
    next: Formula<'b>,
    per_next: Formula<'b>,
    correction: Formula<'b>,
}

impl<'b> Factorial<'b> {
    pub fn of(n: Formula<'b>) -> Self {
        let next = n + 1;
        Self { next, per_next: next.inverted(), correction: stirling_correction(next) }
    }

    /// `log((n + j)! / n!) - j * log(n + 1)`.
    pub fn curvature(&self, j: Formula<'b>) -> Formula<'b> {
        const SERIES: [f64; 6] =
            [1.0 / 2.0, -1.0 / 6.0, 1.0 / 12.0, -1.0 / 20.0, 1.0 / 30.0, -1.0 / 42.0];
        let (t, moved) = (j * self.per_next, self.next + j);
        let log = t.unary(Log1p);
        // The plain form cancels for a small `t`, where the series is exact to rounding.
        let reach = if j.dtype() == DType::F32 { 1.0 / 16.0 } else { 1.0 / 512.0 };
        let is_near = t.unary(Square).lt(reach * reach);
        let deviance = is_near.select(j * t * t.polynomial(&SERIES), moved * log - j);
        deviance - log * 0.5 + (stirling_correction(moved) - self.correction)
    }
}

/// What Stirling's formula lacks of the logarithm of the gamma function, at a whole `x` from 1.
fn stirling_correction(x: Formula<'_>) -> Formula<'_> {
    const SERIES: [f64; 5] = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0];
    let inverse = x.inverted();
    let mut correction = inverse * inverse.unary(Square).polynomial(&SERIES);
    // The series is off by less than 1e-11 from 6 on.
    for (n, gamma) in [(1.0, 1.0), (2.0, 1.0), (3.0, 2.0), (4.0, 6.0), (5.0, 24.0)] {
        let exact = libm::log(gamma) - (n - 0.5) * libm::log(n) + n - libm::log(TAU) / 2.0;
        correction = x.equals(n).select(x.constant(exact, x.dtype()), correction);
    }
    correction
}
