//! Distributions of counts.

use std::f64::consts::LN_2;

use super::gamma::gamma;
use super::log_concave::{Factorial, LogConcave};
use super::{Bits, Shorthand};
use crate::dtype::DType::{self, I64, U64};
use crate::expr::BinaryOp::Minimum;
use crate::expr::Formula;
use crate::expr::UnaryOp::{Exp, Expm1, Floor, Log, Log1p};

const TWO_TO_63: f64 = (1u64 << 63) as f64;

pub fn poisson<'b>(bits: &mut Bits<'b>, _: DType, [lam]: [Formula<'b>; 1]) -> Formula<'b> {
    let whole = lam.unary(Floor);
    let law = LogConcave {
        odds: lam,
        rising: &[lam.constant(0, U64)],
        falling: &[],
        log_of_zero: -lam,
        centre: whole.cast(U64),
        fraction: lam - whole,
        variance: lam,
        tilt: (lam - whole - 1) / (whole + 1),
    };
    law.sample(bits)
}

pub fn negative_binomial<'b>(
    bits: &mut Bits<'b>,
    dtype: DType,
    [n, p]: [Formula<'b>; 2],
) -> Formula<'b> {
    let lam = gamma(bits, dtype, [n, -p + 1]) / p;
    poisson(bits, dtype, [lam.capped_at(TWO_TO_63)])
}

pub fn binomial<'b>(bits: &mut Bits<'b>, dtype: DType, [n, p]: [Formula<'b>; 2]) -> Formula<'b> {
    share_of_trials(bits, dtype, [n, p, -p + 1])
}

/// How many of `n` trials have the first of two outcomes, whose weights need not sum to 1.
pub fn share_of_trials<'b>(
    bits: &mut Bits<'b>,
    _: DType,
    [n, first, second]: [Formula<'b>; 3],
) -> Formula<'b> {
    let (n, dtype, least) = (n.cast(U64), first.dtype(), first.binary(Minimum, second));
    let (trials, p) = (n.cast(dtype), least.gt(0).select(least / (first + second), 0));
    // The mean is n * p in fixed point, and then what the 64 bits of `p` left out.
    let scaled = p * (2.0 * TWO_TO_63);
    let fixed = scaled.unary(Floor).cast(U64);
    let rest = (n * fixed).cast(dtype) + trials * (scaled - scaled.unary(Floor));
    let rest = rest * (0.5 / TWO_TO_63);
    let centre = n.upper_product(fixed) + rest.unary(Floor).cast(U64);
    let (fraction, q) = (rest - rest.unary(Floor), -p + 1);
    let law = LogConcave {
        odds: p / q,
        rising: &[n.constant(0, U64)],
        falling: &[n],
        log_of_zero: trials * (-p).unary(Log1p),
        centre,
        fraction,
        variance: trials * p * q,
        tilt: (fraction + p - q) / ((centre.cast(dtype) + 1) * q),
    };
    let count = law.sample(bits);
    first.gt(second).select(n - count, count)
}

/// `dtype` is the float to work in, since no parameter has one.
pub fn hypergeometric<'b>(
    bits: &mut Bits<'b>,
    dtype: DType,
    [good, bad, sample]: [Formula<'b>; 3],
) -> Formula<'b> {
    let real = |count: Formula<'b>| count.cast(dtype);
    // By symmetry, at most half are marked, and at most half are taken.
    let total = good + bad;
    let (marked, taken) = (good.binary(Minimum, bad), sample.binary(Minimum, total - sample));
    let (neither, size) = (total - marked - taken, real(total).raised_to(2));

    // The products wrap, but their difference is small. It corrects the estimate of the mean.
    let excess = |centre| marked * taken - centre * total;
    let estimate = (real(marked) * real(taken) / size).cast(I64);
    let centre = (estimate + (real(excess(estimate)) / size).unary(Floor).cast(I64)).raised_to(0);

    let fewer = marked.binary(Minimum, taken);
    let more = marked + taken - fewer;
    let curvature = |n| Factorial::of(real(n)).curvature(-real(fewer));
    let bend = curvature(total) - curvature(total - more);
    let (marked_share, taken_share) = (real(marked) / size, real(taken) / size);
    let law = LogConcave {
        odds: size.constant(1, dtype),
        rising: &[size.constant(0, U64), neither.cast(U64)],
        falling: &[marked.cast(U64), taken.cast(U64)],
        log_of_zero: real(fewer) * (-real(more) / real(total + 1)).unary(Log1p) + bend,
        centre: centre.cast(U64),
        fraction: real(excess(centre)) / size,
        variance: real(taken) * marked_share * (-marked_share + 1) * (-taken_share + 1)
            / (-size.inverted() + 1),
        tilt: real(excess(centre) + marked + taken - neither - centre * 4)
            / (real(centre + 1) * real(neither + centre + 1)),
    };
    let count = law.sample(bits).cast(I64);
    let count = taken.lt(sample).select(marked - count, count);
    marked.lt(good).select(sample - count, count).cast(U64)
}

/// The number of trials up to the first success, given the logarithm of the chance of failure.
fn trials<'b>(bits: &mut Bits<'b>, log_of_failure: Formula<'b>) -> Formula<'b> {
    let failures = bits.positive_exponential(log_of_failure.dtype()) / -log_of_failure;
    failures.capped_at(TWO_TO_63).cast(U64) + 1
}

pub fn geometric<'b>(bits: &mut Bits<'b>, _: DType, [p]: [Formula<'b>; 1]) -> Formula<'b> {
    trials(bits, (-p).unary(Log1p))
}

/// Kemp's method (1981): a geometric number whose chance of success is a random power of `1 - p`.
pub fn logseries<'b>(bits: &mut Bits<'b>, _: DType, [p]: [Formula<'b>; 1]) -> Formula<'b> {
    let log = (-p).unary(Log1p) * bits.positive_unit(p.dtype());
    let of_failure = [(-log.unary(Expm1)).unary(Log), (-log.unary(Exp)).unary(Log1p)];
    trials(bits, log.gt(-LN_2).select(of_failure[0], of_failure[1]))
}

/// Devroye's method (1986), from a Pareto distribution that is cut off where i64 ends.
pub fn zipf<'b>(bits: &mut Bits<'b>, _: DType, [a]: [Formula<'b>; 1]) -> Formula<'b> {
    let (dtype, power) = (a.dtype(), a - 1);
    let log_of_cut = power * (-63.0 * LN_2);
    let (cut, kept) = (log_of_cut.unary(Exp), -log_of_cut.unary(Expm1));
    let at_one = -(power * -LN_2).unary(Expm1);
    let count = bits.until_accepted(dtype, |bits| {
        let u = bits.folded(dtype);
        let (below, above) = (kept * u.unfolded(), cut + kept * u.complement());
        let log = below.lt(0.5).select((-below).unary(Log1p), above.unary(Log));
        let x = (-log / power).unary(Exp).unary(Floor).raised_to(1).capped_at(TWO_TO_63);
        let at_x = x * -(-power * x.inverted().unary(Log1p)).unary(Expm1);
        (x, (bits.unit(dtype) * at_x).gt(at_one))
    });
    count.cast(U64)
}
