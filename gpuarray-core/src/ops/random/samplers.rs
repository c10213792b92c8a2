//! The programs that turn an element's random bits into a draw from a distribution.

use std::f64::consts::{PI, TAU};

use crate::dtype::DType;
use crate::expr::UnaryOp::{Atan, Cos, Exp, Log, Log1p, Round, Sin, Sqrt, Square, Tan};
use crate::expr::{BinaryOp, Formula, Instr};

/// Every sampler rejects at most half of its attempts, so this many never all fail.
const MOST_ATTEMPTS: u64 = 255;
/// How many blocks of 128 bits an attempt may use.
const BLOCKS_PER_ATTEMPT: u64 = 2;
/// How many blocks an element has in one draw: some for each attempt, and as many outside any.
pub(super) const BLOCKS_PER_DRAW: u64 = (MOST_ATTEMPTS + 1) * BLOCKS_PER_ATTEMPT;

/// An element's random bits, handed out 64 at a time.
pub(super) struct Bits<'b> {
    position: Formula<'b>,
    first_block: Formula<'b>,
    key: Formula<'b>,
    used: u64,
}

impl<'b> Bits<'b> {
    pub fn new([position, first_block, key]: [Formula<'b>; 3]) -> Self {
        Self { position, first_block, key, used: 0 }
    }

    fn next(&mut self) -> Formula<'b> {
        let (block, upper) = (self.used / 2, self.used % 2 == 1);
        debug_assert!(block < BLOCKS_PER_ATTEMPT);
        self.used += 1;
        let operands = [self.position, self.first_block + block, self.key].map(|word| word.reg);
        self.key.with(|builder| builder.push(Instr::Philox { upper, operands }, DType::U64))
    }

    /// One of the evenly spaced numbers of `dtype` in `0..1`.
    fn unit(&mut self, dtype: DType) -> Formula<'b> {
        let digits = match dtype {
            DType::BF16 => 8,
            DType::F16 => 11,
            DType::F32 => 24,
            _ => 53,
        };
        let whole = self.next() >> (64 - digits);
        let whole = if digits < 32 { whole.cast(DType::U32) } else { whole };
        whole.cast(dtype.widened()) * 0.5f64.powi(digits)
    }

    /// Above 0 and at most 1, and finely spaced near 0, where a logarithm makes the tails.
    fn positive_unit(&mut self, dtype: DType) -> Formula<'b> {
        (self.next().cast(dtype) + 0.5) * 0.5f64.powi(64)
    }

    fn exponential(&mut self, dtype: DType) -> Formula<'b> {
        // Subtracting from zero never gives -0.0.
        self.key.constant(0, dtype) - self.positive_unit(dtype).unary(Log)
    }

    /// The radius and angle of a pair of standard normal numbers, by Box and Muller's method.
    fn polar(&mut self, dtype: DType) -> (Formula<'b>, Formula<'b>) {
        ((self.exponential(dtype) * 2).unary(Sqrt), (self.unit(dtype) - 0.5) * TAU)
    }

    /// The first value of `dtype` that `attempt` gives without saying that it is rejected.
    fn until_accepted(
        &self,
        dtype: DType,
        attempt: impl FnOnce(&mut Self) -> (Formula<'b>, Formula<'b>),
    ) -> Formula<'b> {
        let (key, builder) = (self.key, self.key.builder);
        let first = [(0, dtype), (1, DType::Bool), (1, DType::U64)];
        let first = first.map(|(value, dtype)| key.constant(value, dtype).reg);
        let variables = builder.borrow_mut().start_loop(&first);
        let [value, rejected, number] = [0, 1, 2].map(|k| Formula { builder, reg: variables[k] });
        let goes_on = rejected & number.lt(MOST_ATTEMPTS + 1);
        builder.borrow_mut().leave_unless(goes_on.reg);
        let first_block = self.first_block + number * BLOCKS_PER_ATTEMPT;
        let (drawn, rejected) = attempt(&mut Self::new([self.position, first_block, key]));
        let next = [drawn, rejected, number + 1].map(|next| next.reg);
        builder.borrow_mut().end_loop(goes_on.reg, &variables, &next);
        value
    }
}

/// `value`, or NaN where a parameter that must not be negative is.
fn unless_negative<'b>(parameter: Formula<'b>, value: Formula<'b>) -> Formula<'b> {
    parameter.binary(BinaryOp::GreaterEqual, 0).select(value, f64::NAN)
}

pub(super) fn unit<'b>(bits: &mut Bits<'b>, dtype: DType, []: [Formula<'b>; 0]) -> Formula<'b> {
    bits.unit(dtype)
}

pub(super) fn uniform<'b>(
    bits: &mut Bits<'b>,
    dtype: DType,
    [low, high]: [Formula<'b>; 2],
) -> Formula<'b> {
    let (low, high) = (low.cast(dtype), high.cast(dtype));
    let [start, end] = [low, high].map(|bound| bound.cast(dtype.widened()));
    let value = (start + (end - start) * bits.unit(dtype.widened())).cast(dtype);
    // Rounding may have carried it to the end of the range.
    let is_past = high.gt(low).select(value.gt(high), value.lt(high)) | value.equals(high);
    let last = high.binary(BinaryOp::NextAfter, low);
    is_past.select(last, value)
}

/// Lemire's method: `span` is 0 for all 2^64 values, and products whose lower half is below
/// `least` would favour some.
pub(super) fn integer<'b>(
    bits: &mut Bits<'b>,
    _: DType,
    [low, span, least]: [Formula<'b>; 3],
) -> Formula<'b> {
    low + bits.until_accepted(DType::U64, |bits| {
        let word = bits.next();
        let scaled = word.with(|b| b.push(Instr::MultiplyHigh(word.reg, span.reg), DType::U64));
        (span.equals(0).select(word, scaled), (word * span).lt(least))
    })
}

pub(super) fn normal<'b>(
    bits: &mut Bits<'b>,
    dtype: DType,
    [mean, deviation]: [Formula<'b>; 2],
) -> Formula<'b> {
    let (radius, angle) = bits.polar(deviation.dtype());
    let radius = unless_negative(deviation, radius * deviation);
    if !dtype.is_complex() {
        return mean + radius * angle.unary(Cos);
    }
    let radius = radius * 0.5f64.sqrt();
    mean + (radius * angle.unary(Cos)).complex(radius * angle.unary(Sin))
}

pub(super) fn exponential<'b>(
    bits: &mut Bits<'b>,
    dtype: DType,
    [scale]: [Formula<'b>; 1],
) -> Formula<'b> {
    unless_negative(scale, scale * bits.exponential(dtype.widened()))
}

/// Marsaglia and Tsang's method. A shape below 1 is drawn as one higher, and then shrunk.
pub(super) fn gamma<'b>(
    bits: &mut Bits<'b>,
    dtype: DType,
    [shape, scale]: [Formula<'b>; 2],
) -> Formula<'b> {
    let (dtype, is_small) = (dtype.widened(), shape.lt(1));
    let d = is_small.select(shape + 1, shape) - 1.0 / 3.0;
    let spread = (d * 9).unary(Sqrt);
    let cube = bits.until_accepted(dtype, |bits| {
        let (radius, angle) = bits.polar(dtype);
        let x = radius * angle.unary(Cos);
        let t = x / spread;
        // 1 - v + log v for v = (1 + t)³, in a form that cancels little at a large shape.
        let excess = (t.unary(Log1p) - t) * 3 - t.unary(Square) * (t + 3);
        let is_unlikely = (-bits.exponential(dtype)).gt(x.unary(Square) * 0.5 + d * excess);
        let root = t + 1;
        (root * root * root, (is_unlikely | t.lt(-1)) & d.gt(0))
    });
    let shrunk = (-bits.exponential(dtype) / shape).unary(Exp);
    let factor = is_small.select(shape.gt(0).select(shrunk, 0), 1);
    unless_negative(shape.binary(BinaryOp::Minimum, scale), d * cube * factor * scale)
}

/// Best and Fisher's method, in terms of the tangent of the half angle. Their own cosine is too
/// near 1 to be of use at a large `kappa`.
pub(super) fn von_mises<'b>(
    bits: &mut Bits<'b>,
    dtype: DType,
    [mu, kappa]: [Formula<'b>; 2],
) -> Formula<'b> {
    let dtype = dtype.widened();
    let least = mu.constant(0.25, dtype) / (kappa.binary(BinaryOp::Hypot, 0.5) + kappa) + 0.5;
    let width = (least / (least + kappa * 2)).unary(Sqrt);
    let tangent = bits.until_accepted(dtype, |bits| {
        let t = width * ((bits.unit(dtype) - 0.5) * PI).unary(Tan);
        let c = least + kappa * 2 * (t.unary(Square) / (t.unary(Square) + 1));
        (t, bits.exponential(dtype).lt(c - 1 - c.unary(Log)))
    });
    let angle = mu + tangent.unary(Atan) * 2;
    let wrapped = angle - (angle / TAU).unary(Round) * TAU;
    unless_negative(kappa, wrapped.binary(BinaryOp::Maximum, -PI).binary(BinaryOp::Minimum, PI))
}
