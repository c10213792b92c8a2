//! The gamma distribution, and those that are made from it.
//!
//! A shape below 1 is drawn as one higher, and then shrunk by a factor that may underflow. Ratios
//! therefore keep the factors apart, as logarithms, until they have divided them.

use super::{Bits, Shorthand};
use crate::dtype::DType;
use crate::expr::Formula;
use crate::expr::UnaryOp::{Abs, Cos, Exp, Log, Log1p, Sqrt, Square};

/// The unit of a [`decay`], which keeps it finite for the least of shapes.
pub const DECAY_UNIT: f64 = (1u128 << 64) as f64;

/// Marsaglia and Tsang's method. The number before any shrinking is the product of the two results.
fn factors<'b>(bits: &mut Bits<'b>, shape: Formula<'b>) -> (Formula<'b>, Formula<'b>) {
    let dtype = shape.dtype();
    let d = shape.lt(1).select(shape + 1, shape) - 1.0 / 3.0;
    let scale = (d * 9).unary(Sqrt).inverted();
    let cube = bits.until_accepted(dtype, |bits| {
        let (x, u) = (bits.normal(dtype), bits.positive_unit(dtype));
        let (t, square) = (x * scale, x.unary(Square));
        let by_logarithms = || {
            // 1 - v + log v for v = (1 + t)³, in a form that cancels little at a large shape.
            let excess = (t.unary(Log1p) - t) * 3 - t.unary(Square) * (t + 3);
            u.unary(Log).gt(square * 0.5 + d * excess)
        };
        let is_squeezed = u.lt(square.unary(Square) * -0.0331 + 1);
        let is_unlikely = (!is_squeezed).then_or(by_logarithms, t.constant(false, DType::Bool));
        let root = t + 1;
        (root * root * root, (is_unlikely | t.lt(-1)) & d.gt(0))
    });
    (d, cube)
}

pub fn unshrunk<'b>(bits: &mut Bits<'b>, _: DType, [shape]: [Formula<'b>; 1]) -> Formula<'b> {
    let (d, cube) = factors(bits, shape);
    d * cube
}

/// Minus the logarithm of the factor that shrinks a number, in units of [`DECAY_UNIT`].
pub fn decay<'b>(bits: &mut Bits<'b>, _: DType, [shape]: [Formula<'b>; 1]) -> Formula<'b> {
    let dtype = shape.dtype();
    let decay = || bits.positive_exponential(dtype) / (shape.unary(Abs) * DECAY_UNIT);
    shape.lt(1).then_or(decay, shape.constant(0, dtype))
}

/// `x * exp(-decay * DECAY_UNIT)`.
fn shrunk<'b>(x: Formula<'b>, decay: Formula<'b>) -> Formula<'b> {
    (!decay.equals(0)).then_or(|| x * (decay * -DECAY_UNIT).unary(Exp), x)
}

pub fn gamma<'b>(bits: &mut Bits<'b>, dtype: DType, [k, scale]: [Formula<'b>; 2]) -> Formula<'b> {
    let whole = unshrunk(bits, dtype, [k]);
    let factor = || k.gt(0).select((-bits.exponential(k.dtype()) / k).unary(Exp), 0);
    whole * k.lt(1).then_or(factor, k.constant(1, k.dtype())) * scale
}

pub fn chisquare<'b>(bits: &mut Bits<'b>, dtype: DType, [df]: [Formula<'b>; 1]) -> Formula<'b> {
    gamma(bits, dtype, [df * 0.5, df.constant(2, df.dtype())])
}

pub fn beta<'b>(bits: &mut Bits<'b>, dtype: DType, [a, b]: [Formula<'b>; 2]) -> Formula<'b> {
    // Halving keeps their sum finite.
    let [x, y] = [a, b].map(|shape| unshrunk(bits, dtype, [shape]) * 0.5);
    let lead = decay(bits, dtype, [b]) - decay(bits, dtype, [a]);
    let lesser = shrunk(lead.lt(0).select(x, y), lead.unary(Abs));
    let (x, y) = (lead.lt(0).select(lesser, x), lead.lt(0).select(y, lesser));
    x / (x + y)
}

/// The logarithm of `x` if that is negative, and else 0, in units of [`DECAY_UNIT`].
fn log_below_one(x: Formula) -> Formula {
    x.lt(1).then_or(|| x.unary(Log) / DECAY_UNIT, x.constant(0, x.dtype()))
}

/// A chi-square number over its degrees of freedom: `body * exp(-decay * DECAY_UNIT)`.
struct MeanSquare<'b> {
    body: Formula<'b>,
    decay: Formula<'b>,
}

impl<'b> MeanSquare<'b> {
    fn draw(bits: &mut Bits<'b>, df: Formula<'b>) -> Self {
        // Half of the least float would round to 0.
        let shape = (df * 0.5).gt(0).select(df * 0.5, df);
        let (d, cube) = factors(bits, shape);
        Self {
            body: cube * shape.lt(1).select(d, -(shape * 3).inverted() + 1),
            decay: decay(bits, df.dtype(), [shape]) + log_below_one(shape),
        }
    }

    fn over(&self, other: &Self) -> Formula<'b> {
        shrunk(self.body * other.body.inverted(), self.decay - other.decay)
    }
}

pub fn f<'b>(bits: &mut Bits<'b>, _: DType, [dfnum, dfden]: [Formula<'b>; 2]) -> Formula<'b> {
    MeanSquare::draw(bits, dfnum).over(&MeanSquare::draw(bits, dfden))
}

pub fn student_t<'b>(bits: &mut Bits<'b>, _: DType, [df]: [Formula<'b>; 1]) -> Formula<'b> {
    let MeanSquare { body, decay } = MeanSquare::draw(bits, df);
    let z = bits.normal(df.dtype());
    // The factor may be infinite, and must not meet a zero.
    let z = (!z.equals(0)).select(z, f32::MIN_POSITIVE);
    shrunk(z / body.unary(Sqrt), decay * -0.5)
}

/// A noncentral chi-square number with no degrees of freedom. It has two for each arrival of a
/// Poisson process in the time `nonc / 2`. After the first arrival, what is left of the time makes
/// a noncentral number with two degrees, which is the squared length of a shifted normal pair.
fn noncentral_part<'b>(bits: &mut Bits<'b>, nonc: Formula<'b>) -> Formula<'b> {
    let (radius, angle) = bits.polar(nonc.dtype());
    let left = nonc - bits.positive_exponential(nonc.dtype()) * 2;
    let shift = left.unary(Sqrt);
    // The law of cosines, in a form that does not cancel.
    let across = radius * shift * (angle * 0.5).unary(Cos).unary(Square) * 4;
    (!left.lt(0)).select((radius - shift).unary(Square) + across, 0)
}

pub fn noncentral_chisquare<'b>(
    bits: &mut Bits<'b>,
    dtype: DType,
    [df, nonc]: [Formula<'b>; 2],
) -> Formula<'b> {
    noncentral_part(bits, nonc) + chisquare(bits, dtype, [df])
}

pub fn noncentral_f<'b>(
    bits: &mut Bits<'b>,
    _: DType,
    [dfnum, dfden, nonc]: [Formula<'b>; 3],
) -> Formula<'b> {
    let [central, below] = [dfnum, dfden].map(|df| MeanSquare::draw(bits, df));
    let body = noncentral_part(bits, nonc) / dfnum.raised_to(1);
    let rest = MeanSquare { body, decay: log_below_one(dfnum) };
    central.over(&below) + (!body.equals(0)).select(rest.over(&below), 0)
}
