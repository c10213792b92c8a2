//! The gamma function, its logarithm and derivative, and the beta function.

use std::f64::consts::TAU;

use gpuarray_core::internal::{Formula, repeat_while};

use super::coefficients::{
    DIGAMMA, DIGAMMA_LARGE, DIGAMMA_ROOT, DIGAMMA_SMALL, GAMMALN, GAMMALN_SMALL, RECIPROCAL_GAMMA,
    SCALED_GAMMA, STIRLING,
};
use super::real::Real;
use super::wide::Wide;

/// `gamma(x + 1) exp(x) / x^x`, from 1/2 up.
fn scaled_factorial_of_large(x: Formula) -> Formula {
    x.sqrt() * SCALED_GAMMA.at((x + 1).recip())
}

/// The same for any positive number. It goes from 1 to `sqrt(2πx)`, so it never overflows, and an
/// error in `x` does not grow.
pub fn scaled_factorial(x: Formula) -> Formula {
    let small = || (x * (GAMMALN_SMALL.at(x) + 1 - x.ln())).exp();
    x.lt(0.5).then_or(small, scaled_factorial_of_large(x))
}

pub fn gamma(x: Formula) -> Formula {
    // Below this a product leads to `gamma(1 + fraction)`, and gives every factorial that is exact.
    let is_large = x.abs().gt(24);
    let (whole, is_above) = (x.round(), x.gt(0.5));
    let (fraction, step) = (x - whole, x.number(1.0).unless(is_above, -1));
    let count = is_above.select(whole - 1, -whole + 1).unless(is_large, 0);
    let [product, ..] = repeat_while(
        [x.number(1.0), is_above.select(x - 1, x), count],
        |[.., count]| count.gt(0),
        |[product, factor, count]| [product * factor, factor + step, count - 1],
    );
    let reciprocal = fraction.mul_add(RECIPROCAL_GAMMA.at(fraction), 1);
    let small = is_above.select(product, 1) / is_above.select(reciprocal, reciprocal * product);
    let large = || {
        let size = x.abs().at_most(200);
        let exponent = (Wide::from(size).ln() - x.number(1.0)) * size;
        let scaled = scaled_factorial_of_large(size);
        let factor = is_above.select(scaled / size, (scaled * x.sine()).recip());
        exponent.scaled(-step).exp_times(factor)
    };
    is_large.then_or(large, small).unless(x.lt(0) & x.whole(), f64::NAN)
}

pub fn gammaln(x: Formula) -> Formula {
    let size = x.abs();
    let log = size.ln();
    // Adding 0 gives the zero at 1 its sign.
    let middle = ((size - 1) * (size - 2)).mul_add(GAMMALN.at(log), 0);
    let below = size.lt(0.5).then_or(|| size.mul_add(GAMMALN_SMALL.at(size), -log), middle);
    let stirling = || {
        let u = size.recip();
        (size - 0.5).mul_add(log - 1, u.mul_add(STIRLING.at(u.square()), (TAU.ln() - 1.0) / 2.0))
    };
    let positive = size.gt(8).then_or(stirling, below);
    let reflected = || {
        let value = -(x.sine().abs().ln() + (log + positive));
        value.unless(x.whole(), f64::INFINITY).unless(!x.isfinite(), x)
    };
    x.lt(0).then_or(reflected, positive)
}

pub fn digamma(x: Formula) -> Formula {
    let y = x.lt(0).select(-x + 1, x);
    let (log, u, root) = (y.ln(), y.recip(), Wide::constant(DIGAMMA_ROOT, x));
    let middle = (y - root.high - root.low) * DIGAMMA.at(log) / y;
    let below = y.lt(0.5).then_or(|| DIGAMMA_SMALL.at(y) - u, middle);
    let large = || log - u * u.mul_add(DIGAMMA_LARGE.at(u.square()), 0.5);
    let positive = y.gt(8).then_or(large, below);
    let reflected = || {
        let fraction = x - x.round();
        let cosine = (-fraction.abs() + 0.5).sine_near_zero() * (TAU / 2.0);
        (positive - cosine / fraction.sine_near_zero()).unless(x.whole(), f64::NAN)
    };
    x.lt(0).then_or(reflected, positive)
}

/// `factor * exp(exponent)`.
struct Scaled<'b> {
    exponent: Wide<'b>,
    factor: Formula<'b>,
}

/// The beta function of finite positive numbers.
fn beta_of_positive<'b>(p: Formula<'b>, q: Formula<'b>) -> Scaled<'b> {
    let (a, b) = (p.at_most(q), p.at_least(q));
    let ratio = Wide::from(a) / b.into();
    let (ln_a, growth) = (Wide::from(a).ln(), ratio.ln_1p());
    let exponent = -((Wide::from(b).ln() - ln_a + growth) * a + growth * b + ln_a);
    let sum = (a + b).at_most(a.by_precision(f32::MAX.into(), f64::MAX));
    let [of_a, of_b, of_sum] = [a, b, sum].map(scaled_factorial);
    Scaled {
        exponent: exponent.unless(!exponent.high.isfinite(), a.number(f64::NEG_INFINITY).into()),
        factor: (ratio.high + 1) * of_a * (of_b / of_sum),
    }
}

/// The beta function of `a < 0` and `b >= a`, away from its poles. Each gamma function of a
/// negative number is reflected, which leaves a beta function of positive ones, or its reciprocal.
fn beta_of_negative<'b>(a: Formula<'b>, b: Formula<'b>) -> Scaled<'b> {
    let (one, sum) = (a.number(1.0), Wide::sum(a, b));
    let (are_both, is_sum_positive) = (b.lt(0), sum.high.gt(0));
    let is_direct = !are_both & !is_sum_positive;
    let p = Wide::sum(one, -a).unless(is_direct, b.into());
    let q = (-sum + one).unless(is_sum_positive, sum).unless(are_both, Wide::sum(one, -b));
    let Scaled { exponent, factor } = beta_of_positive(p.high, q.high);
    // The first-order effect of rounding `p` and `q`.
    let loss =
        |own: Wide<'b>, other: Wide<'b>| own.low * (other.high / own.high).at_most(1e30).ln_1p();
    let exponent = exponent - (loss(p, q) + loss(q, p));

    let whole = sum.high.round();
    let sine = (sum.high - whole + sum.low).sine_near_zero() * whole.parity();
    // At integers the ratio of the two sines has a limit.
    let above = sine.unless(is_sum_positive, 1).unless(a.whole(), b.parity());
    let other = b.unless(is_direct, 1).unless(are_both, b.sine() * (-sum.high + 1));
    let sines = [above, a.sine().unless(a.whole(), 1), other];
    let [ln_above, ln_sine, ln_other] = sines.map(|it| Wide::from(it.abs()).ln());
    let exponent = (-exponent).unless(is_direct, exponent) + (ln_above - ln_sine - ln_other);
    let signs = sines.map(|it| one.copysign(it));
    let factor = factor.recip().unless(is_direct, factor) * signs[0] * signs[1] * signs[2];
    let is_zero = above.equals(0);
    Scaled { exponent: exponent.unless(is_zero, one.into()), factor: factor.unless(is_zero, 0) }
}

/// What `finish` makes of the beta function. `simple` makes the same from its reciprocal.
fn beta_with<'b>(
    [p, q]: [Formula<'b>; 2],
    finish: fn(Scaled<'b>) -> Formula<'b>,
    simple: fn(Formula<'b>) -> Formula<'b>,
) -> Formula<'b> {
    let (a, b) = (p.at_most(q), p.at_least(q));
    let value = a.lt(0).then_or(|| finish(beta_of_negative(a, b)), finish(beta_of_positive(a, b)));
    // The reciprocal where `b` is infinite. Below 0 it has the sign of `gamma(a)`.
    let limit = a.gt(0).select(b, a.number(0.0).copysign(a.sine()));
    let is_simple = p.equals(1) | q.equals(1);
    let reciprocal = is_simple.select(p * q, limit);
    let has_limit = b.gt(0) & b.whole() & (a + b).le(0) & a.isfinite();
    let is_pole = (a.le(0) & a.whole() & !has_limit) | (b.le(0) & b.whole());
    let value = value.unless(is_simple | !b.isfinite(), simple(reciprocal));
    value.unless(!a.isfinite(), f64::NAN).unless(is_pole, f64::INFINITY)
}

pub fn beta<'b>(a: Formula<'b>, b: Formula<'b>) -> Formula<'b> {
    beta_with([a, b], |it| it.exponent.exp_times(it.factor), Real::recip)
}

pub fn betaln<'b>(a: Formula<'b>, b: Formula<'b>) -> Formula<'b> {
    let finish = |it: Scaled<'b>| it.exponent.high + it.factor.abs().ln() + it.exponent.low;
    beta_with([a, b], finish, |reciprocal| reciprocal.number(0.0) - reciprocal.abs().ln())
}
