//! Uniform numbers and integers, which are the same on every backend.

use super::{Bits, Shorthand};
use crate::dtype::DType;
use crate::expr::{BinaryOp, Formula};
use crate::ops::random::draw::{Law, Outcome};
use crate::ops::random::parameters::Domain;

pub const UNIT: Law<0> = Law { outcome: Outcome::Real, parameters: [], rule: None, sampler: unit };

pub const REAL: Law<2> = Law {
    outcome: Outcome::Real,
    parameters: [("low", Domain::ANY), ("high", Domain::ANY)],
    rule: None,
    sampler: real,
};

pub fn unit<'b>(bits: &mut Bits<'b>, dtype: DType, []: [Formula<'b>; 0]) -> Formula<'b> {
    bits.unit(dtype)
}

pub fn real<'b>(bits: &mut Bits<'b>, dtype: DType, [low, high]: [Formula<'b>; 2]) -> Formula<'b> {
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
pub fn integer<'b>(
    bits: &mut Bits<'b>,
    _: DType,
    [low, span, least]: [Formula<'b>; 3],
) -> Formula<'b> {
    low + bits.until_accepted(DType::U64, |bits| {
        let word = bits.word();
        (span.equals(0).select(word, word.upper_product(span)), (word * span).lt(least))
    })
}

/// The same from the bounds' lowest 64 bits. `extra` is 1 if `high` is included, and else 0.
pub fn integer_between<'b>(
    bits: &mut Bits<'b>,
    dtype: DType,
    [low, high, extra]: [Formula<'b>; 3],
) -> Formula<'b> {
    let span = high - low + extra;
    integer(bits, dtype, [low, span, (-span).binary(BinaryOp::Remainder, span)])
}
