//! Real distributions that need no gamma number. Most invert their distribution function.

use std::f64::consts::{PI, TAU};

use super::{Bits, Shorthand};
use crate::dtype::DType;
use crate::expr::UnaryOp::{Atan, Cos, Exp, Expm1, Log, Round, Sin, Sqrt, Square, Tan};
use crate::expr::{BinaryOp, Formula};

pub fn normal<'b>(bits: &mut Bits<'b>, dtype: DType, [mean, std]: [Formula<'b>; 2]) -> Formula<'b> {
    if !dtype.is_complex() {
        return mean + bits.normal_of_pair(std.dtype()) * std;
    }
    let (radius, angle) = bits.polar(std.dtype());
    let radius = radius * std * 0.5f64.sqrt();
    mean + (radius * angle.unary(Cos)).complex(radius * angle.unary(Sin))
}

pub fn lognormal<'b>(bits: &mut Bits<'b>, dtype: DType, of_log: [Formula<'b>; 2]) -> Formula<'b> {
    normal(bits, dtype, of_log).unary(Exp)
}

pub fn exponential<'b>(bits: &mut Bits<'b>, _: DType, [scale]: [Formula<'b>; 1]) -> Formula<'b> {
    scale * bits.exponential(scale.dtype())
}

pub fn laplace<'b>(bits: &mut Bits<'b>, _: DType, [loc, scale]: [Formula<'b>; 2]) -> Formula<'b> {
    let u = bits.folded(loc.dtype());
    loc - scale * u.signed((u.distance * 2).unary(Log))
}

pub fn logistic<'b>(bits: &mut Bits<'b>, _: DType, [loc, scale]: [Formula<'b>; 2]) -> Formula<'b> {
    let u = bits.folded(loc.dtype());
    loc + scale * (u.unfolded() / u.complement()).unary(Log)
}

pub fn gumbel<'b>(bits: &mut Bits<'b>, _: DType, [loc, scale]: [Formula<'b>; 2]) -> Formula<'b> {
    loc - scale * bits.positive_exponential(loc.dtype()).unary(Log)
}

pub fn cauchy<'b>(bits: &mut Bits<'b>, dtype: DType, []: [Formula<'b>; 0]) -> Formula<'b> {
    let u = bits.folded(dtype.widened());
    u.signed((u.distance * PI).unary(Tan).inverted())
}

pub fn rayleigh<'b>(bits: &mut Bits<'b>, _: DType, [scale]: [Formula<'b>; 1]) -> Formula<'b> {
    scale * (bits.positive_exponential(scale.dtype()) * 2).unary(Sqrt)
}

pub fn pareto<'b>(bits: &mut Bits<'b>, _: DType, [a]: [Formula<'b>; 1]) -> Formula<'b> {
    (bits.positive_exponential(a.dtype()) / a).unary(Expm1)
}

pub fn power<'b>(bits: &mut Bits<'b>, _: DType, [a]: [Formula<'b>; 1]) -> Formula<'b> {
    (-bits.positive_exponential(a.dtype()) / a).unary(Exp)
}

pub fn weibull<'b>(bits: &mut Bits<'b>, _: DType, [a]: [Formula<'b>; 1]) -> Formula<'b> {
    let root = (bits.positive_exponential(a.dtype()).unary(Log) / a).unary(Exp);
    (!a.equals(0)).select(root, 0)
}

pub fn triangular<'b>(
    bits: &mut Bits<'b>,
    _: DType,
    [left, mode, right]: [Formula<'b>; 3],
) -> Formula<'b> {
    // Lengths are halved, so that none overflows.
    let [start, peak, end] = [left, mode, right].map(|point| point * 0.5);
    let (u, width) = (bits.folded(mode.dtype()), end - start);
    let is_rising = (u.unfolded() * width).lt(peak - start);
    let share = is_rising.select(u.unfolded() * (peak - start), u.complement() * (end - peak));
    let distance = share.unary(Sqrt) * width.unary(Sqrt);
    let value = is_rising.select(start + distance, end - distance) * 2;
    value.binary(BinaryOp::Maximum, left).binary(BinaryOp::Minimum, right)
}

/// Michael, Schucany and Haas's method, with the lesser root in a form that does not cancel.
pub fn wald<'b>(bits: &mut Bits<'b>, _: DType, [mean, scale]: [Formula<'b>; 2]) -> Formula<'b> {
    let (h, rate) = (bits.normal(mean.dtype()).unary(Square) * 0.5 / scale, mean.inverted());
    let per_lesser = rate + h + h.unary(Sqrt) * (h + rate * 2).unary(Sqrt);
    let ratio = mean * per_lesser;
    let is_greater = (bits.positive_unit(mean.dtype()) * (ratio + 1)).lt(1);
    is_greater.select(mean * ratio, per_lesser.inverted())
}

/// Best and Fisher's method, in terms of the tangent of the half angle. Their own cosine is too
/// near 1 to be of use at a large `kappa`.
pub fn von_mises<'b>(bits: &mut Bits<'b>, _: DType, [mu, kappa]: [Formula<'b>; 2]) -> Formula<'b> {
    let dtype = kappa.dtype();
    let least = mu.constant(0.25, dtype) / (kappa.binary(BinaryOp::Hypot, 0.5) + kappa) + 0.5;
    let width = (least / (least + kappa * 2)).unary(Sqrt);
    let tangent = bits.until_accepted(dtype, |bits| {
        let t = width * ((bits.unit(dtype) - 0.5) * PI).unary(Tan);
        let c = least + kappa * 2 * (t.unary(Square) / (t.unary(Square) + 1));
        (t, bits.exponential(dtype).lt(c - 1 - c.unary(Log)))
    });
    let angle = mu + tangent.unary(Atan) * 2;
    (angle - (angle / TAU).unary(Round) * TAU).raised_to(-PI).capped_at(PI)
}
