//! The regularised incomplete gamma and beta functions.
//!
//! Each computes one tail directly, as `exp(-deviance)` times a moderate factor. That factor is
//! Temme's uniform expansion near the mean of a narrow distribution, and elsewhere a series or a
//! continued fraction. So no loop grows with the parameters.

use gpuarray_core::internal::{Formula, repeat_while};

use super::coefficients::{RECIPROCAL_GAMMA, STIRLING, UNIFORM};
use super::gamma::scaled_factorial;
use super::normal::erfcx_of_positive;
use super::real::Real;
use super::wide::{VAST, Wide};

/// A bound for safety. The slowest fraction converges as `exp(-4 sqrt(n))`.
const MOST_ROUNDS: i32 = 400;

/// `first + Σ terms`, where `next` makes term `n`, from 1, and its state from the one before. It is
/// computed only where `is_due`, since the CPU runs a loop for a whole tile.
fn sum_while<'b>(
    is_due: Formula<'b>,
    first: Formula<'b>,
    start: [Formula<'b>; 2],
    next: impl FnOnce(Formula<'b>, [Formula<'b>; 2]) -> [Formula<'b>; 2],
) -> Formula<'b> {
    let tolerance = first.by_precision(f32::EPSILON.into(), f64::EPSILON) / 16.0;
    let [_, _, total, lost, ..] = repeat_while(
        [is_due, first.number(1.0), first, first.number(0.0), start[0], start[1]],
        |[is_due, ..]| is_due,
        |[_, n, total, lost, term, state]| {
            let [term, state] = next(n, [term, state]);
            let sum = Wide::sum(total, term);
            let goes_on = term.abs().gt(sum.high.abs() * tolerance) & n.lt(MOST_ROUNDS);
            [goes_on, n + 1, sum.high, lost + sum.low, term, state]
        },
    );
    total + lost
}

/// `first + a(1) / (b(1) + a(2) / (b(2) + ...))`, by Steed's method. `parts` gives `[a(n), b(n)]`.
fn continued_fraction<'b>(
    is_due: Formula<'b>,
    first: Formula<'b>,
    parts: impl FnOnce(Formula<'b>) -> [Formula<'b>; 2],
) -> Formula<'b> {
    sum_while(is_due, first, [first.number(0.0); 2], |n, [term, ratio]| {
        let [a, b] = parts(n);
        let next_ratio = a.mul_add(ratio, b).recip();
        [a * next_ratio * (-ratio * term).unless(n.equals(1), 1), next_ratio]
    })
}

/// `x - a - a log(x / a)`, from `excess = x - a` and `log(x)`. It is at most `VAST`.
fn deviance<'b>(a: Formula<'b>, excess: Wide<'b>, ln_x: impl FnOnce() -> Wide<'b>) -> Wide<'b> {
    let half = excess.scaled(a.number(0.5));
    let s = half / (half + a);
    let near = excess * s - (s.atanh_excess() * a).scaled(a.number(2.0));
    let far = || excess - (ln_x() - Wide::from(a).ln()) * a;
    let value = near.unless_then(!s.high.abs().lt(0.175), far);
    value.unless(!value.high.lt(VAST), a.number(VAST).into())
}

/// A distribution, at a point.
#[derive(Clone, Copy)]
struct Point<'b> {
    /// `a b / (a + b)`, or for the gamma distribution `a`.
    size: Formula<'b>,
    deviance: Wide<'b>,
}

impl<'b> Point<'b> {
    fn is_central(self) -> Formula<'b> {
        self.size.ge(16) & (self.deviance.high * 2).le(self.size)
    }

    /// Whether a series or a continued fraction has anything to add.
    fn needs_loop(self) -> Formula<'b> {
        !self.is_central() & self.deviance.high.lt(VAST)
    }

    /// The upper tail if `is_upper`, and else the lower, over `exp(-deviance)`. The point must be
    /// central, and on that side of the mean. `skew` is `(b - a) / (a + b)`, or none for 1.
    ///
    /// With `size z² / 2` for the deviance, the density is a Gaussian in `z` times a power series.
    /// Integrating that by parts gives the recurrence.
    fn central_tail(self, is_upper: Formula<'b>, skew: Option<Formula<'b>>) -> Formula<'b> {
        let (deviance, u) = (self.deviance.high.at_least(0), self.size.recip());
        let side = u.number(-1.0).unless(is_upper, 1);
        let z = (deviance * 2 / self.size).sqrt() * side;
        let [mut total, mut last, mut before] = [u.number(0.0); 3];
        for (power, row) in UNIFORM[..u.by_precision(14, 32)].iter().enumerate().rev() {
            let coefficient = match skew {
                None => u.number(row.iter().rev().sum()),
                Some(skew) if power % 2 == 0 => skew.square().polynomial(row) * skew,
                Some(skew) => skew.square().polynomial(row),
            };
            (last, before) = ((u * (power + 2)).mul_add(before, coefficient), last);
            total = total.mul_add(z, last);
        }
        let norm = before.mul_add(u, 1) * self.size.sqrt() * std::f64::consts::TAU.sqrt();
        erfcx_of_positive(deviance.sqrt()) * 0.5 + side * total / norm
    }
}

/// `1 - exp(log) (1 + a Σ c(n) / (a + n))`, where `c(0) = 1` and `ratio(n) = c(n) / c(n - 1)`. This is
/// the upper tail for `a < 1`, which vanishes with `a` while the lower one rounds to 1.
fn upper_tail_of_small<'b>(
    is_due: Formula<'b>,
    a: Formula<'b>,
    log: Formula<'b>,
    ratio: impl FnOnce(Formula<'b>) -> Formula<'b>,
) -> Formula<'b> {
    let sum = sum_while(is_due, a.number(0.0), [a.number(1.0); 2], |n, [_, power]| {
        let power = power * ratio(n);
        [power / (a + n), power]
    });
    (-log.exp_m1() - log.exp() * sum * a).at_least(0).at_most(1)
}

/// `-gammaln(1 + a)`, up to 1.
fn ln_reciprocal_factorial(a: Formula) -> Formula {
    (a * RECIPROCAL_GAMMA.at(a)).ln_1p()
}

/// Whether the tail that is computed is the upper one, and that tail, where `is_usual`.
fn gamma_tail<'b>(a: Formula<'b>, x: Formula<'b>, is_usual: Formula<'b>) -> [Formula<'b>; 2] {
    let excess = Wide::sum(x, -a);
    let point = Point { size: a, deviance: deviance(a, excess, || Wide::from(x).ln()) };
    let (is_upper, is_due) = (x.gt(a.at_least(1)), is_usual & point.needs_loop());
    let one = a.number(1.0);
    let series = sum_while(is_due & !is_upper, one, [one; 2], |n, [term, unused]| {
        [term * (x / (a + n)), unused]
    });
    let fraction = continued_fraction(is_due & is_upper, excess.high + 1, |n| {
        [n * (a - n), excess.high + (n * 2 + 1)]
    });
    let factor = is_upper.select(a / fraction, series) / scaled_factorial(a);
    let factor = point.is_central().then_or(|| point.central_tail(is_upper, None), factor);
    [is_upper, (-point.deviance).exp_times(factor)]
}

fn are_positive_and_finite<'b>(a: Formula<'b>, b: Formula<'b>) -> Formula<'b> {
    a.at_most(b).gt(0) & a.at_least(b).isfinite()
}

/// The lower tail where a parameter is 0 or infinite, so that all the weight is at one end. It is 1
/// where `b` is the greater. Equal, negative and NaN parameters give NaN.
fn degenerate<'b>(a: Formula<'b>, b: Formula<'b>) -> Formula<'b> {
    a.number(f64::NAN).unless(a.ge(0) & a.lt(b), 1).unless(b.ge(0) & b.lt(a), 0)
}

pub fn gammainc<'b>(a: Formula<'b>, x: Formula<'b>) -> Formula<'b> {
    let is_usual = are_positive_and_finite(a, x);
    let [is_upper, tail] = gamma_tail(a, x, is_usual);
    is_usual.select(is_upper.select(-tail + 1, tail.at_most(1)), degenerate(a, x))
}

pub fn gammaincc<'b>(a: Formula<'b>, x: Formula<'b>) -> Formula<'b> {
    let is_usual = are_positive_and_finite(a, x);
    let is_small = is_usual & a.lt(1) & x.le(1);
    let [is_upper, tail] = gamma_tail(a, x, is_usual & !is_small);
    let small =
        || upper_tail_of_small(is_small, a, a * x.ln() + ln_reciprocal_factorial(a), |n| -x / n);
    let value = is_small.then_or(small, is_upper.select(tail, -tail + 1));
    is_usual.select(value, degenerate(x, a))
}

/// `log(x^a gamma(a + b) / gamma(b))` for `a < 1`, with an error in proportion to `a`.
fn ln_rising_power<'b>(a: Formula<'b>, b: Formula<'b>, x: Formula<'b>) -> Formula<'b> {
    // `1 + excess` is what the ratio gains as `b` goes up to where Stirling's formula holds.
    let [b, excess] = repeat_while(
        [b.at_least(0), a.number(0.0)],
        |[b, _]| b.lt(8),
        |[b, excess]| [b + 1, (a / b).at_most(1e30).mul_add(excess + 1, excess)],
    );
    let (u, v) = (b.recip(), (a + b).recip());
    // Horner's rule for the divided difference of the remainder, which is odd in `u`.
    let [mut value, mut slope] = [a.number(0.0); 2];
    for &coefficient in a.by_precision(STIRLING.single, STIRLING.double).iter().rev() {
        slope = slope.mul_add(v.square(), value);
        value = value.mul_add(u.square(), coefficient);
    }
    let remainder = (slope * v).mul_add(u + v, value) * u * v;
    let t = (a * u).at_least(1e-20);
    let rest = (u * -0.5 + 1).mul_add(t.ln_1p() / t, -1) - remainder;
    a * ((x * (a + b)).ln() + rest) - excess.ln_1p()
}

/// `betainc`, where `is_usual`.
fn beta_tail<'b>([a, b, x]: [Formula<'b>; 3], is_usual: Formula<'b>) -> Formula<'b> {
    // Parameters whose sum overflows make a step, which halving them does not move.
    let scale = (a + b).isfinite().select(a.number(1.0), 0.5);
    let (a, b, x, y) = (a * scale, b * scale, Wide::from(x), Wide::sum(a.number(1.0), -x));
    let (sum, excess) = (Wide::sum(a, b), x * b - y * a);
    let (s, ln_sum) = (sum.high, sum.ln());
    let point = Point {
        size: a.at_most(b) * (a.at_least(b) / s),
        deviance: deviance(a, excess, || ln_sum + x.ln())
            + deviance(b, -excess, || ln_sum + y.ln()),
    };
    let (is_central, is_above) = (point.is_central(), excess.high.gt(0));
    let is_upper = is_central.select(is_above, (-excess.high + 1).lt(x.high * 2));
    let central = || point.central_tail(is_upper, Some((b - a) / s));

    // From here on the tail is the lower one, of the mirrored distribution if need be.
    let mirrored = |p, q| (is_upper.select(q, p), is_upper.select(p, q));
    let ((a, b), (x, y)) = (mirrored(a, b), mirrored(x.high, y.high));
    let first = ((-excess).unless(is_upper, excess) + a.number(1.0)).high;
    let is_small = is_usual & is_upper & a.lt(1);
    // DiDonato and Morris's form, in which the distance from the mean is computed only once.
    let fraction = continued_fraction(is_usual & !is_small & point.needs_loop(), first, |n| {
        let (width, falling) = (a + (n * 2 - 1), n * ((b - n) * x));
        let lead = ((a + (n - 1)) / width).unless(n.equals(1), 1);
        let rest = (a + n) / (width + 2) * n.mul_add(y + 1, first);
        [lead * ((s + (n - 1)) * x / width) * falling, n + falling / width + rest]
    });
    let [of_a, of_b, of_sum] = [a, b, s].map(scaled_factorial);
    let factor = (point.size + b / s) / of_a * (of_sum / of_b) / fraction;
    let tail = (-point.deviance).exp_times(is_central.then_or(central, factor)).at_most(1);
    let small = || {
        let log = ln_rising_power(a, b, x) + ln_reciprocal_factorial(a);
        upper_tail_of_small(is_small, a, log, |n| (n - b) * x / n)
    };
    is_small.then_or(small, is_upper.select(-tail + 1, tail))
}

pub fn betainc<'b>(a: Formula<'b>, b: Formula<'b>, x: Formula<'b>) -> Formula<'b> {
    let (are_usual, is_inside) = (are_positive_and_finite(a, b), x.gt(0) & x.lt(1));
    let limit = degenerate(a, b);
    let value = are_usual.select(beta_tail([a, b, x], are_usual & is_inside), limit);
    let is_valid = (are_usual | !limit.isnan()) & x.ge(0) & x.le(1);
    is_valid.select(is_inside.select(value, x.abs()), f64::NAN)
}
