//! Divisors, multiples and bits.

use crate::dtype::DType;
use crate::expr::BinaryOp::{FloorDivide, Remainder};
use crate::expr::UnaryOp::Abs;
use crate::expr::{Formula, repeat_while};

/// As an unsigned number, which holds that of the most negative one too.
fn magnitude(x: Formula) -> Formula {
    x.unary(Abs).cast(DType::unsigned_of_size(x.dtype().itemsize()))
}

fn euclid<'b>(pair: [Formula<'b>; 2]) -> Formula<'b> {
    repeat_while(pair, |[_, b]| b.gt(0), |[a, b]| [b, a.binary(Remainder, b)])[0]
}

pub fn gcd(operands: [Formula; 2]) -> [Formula; 1] {
    [euclid(operands.map(magnitude))]
}

pub fn lcm(operands: [Formula; 2]) -> [Formula; 1] {
    let [a, b] = operands.map(magnitude);
    // Two zeros give zero, as any integer over zero does.
    [a.binary(FloorDivide, euclid([a, b])) * b]
}

/// Counts within pairs of bits, then nibbles, then bytes. A product adds the bytes into the top one.
pub fn bitwise_count([x]: [Formula; 1]) -> [Formula; 1] {
    let word = DType::unsigned_of_size(x.dtype().itemsize().max(4));
    let in_each_byte = |bits: u8| u64::from_ne_bytes([bits; 8]);
    let bits = magnitude(x).cast(word);
    let pairs = bits - ((bits >> 1) & in_each_byte(0x55));
    let nibbles = (pairs & in_each_byte(0x33)) + ((pairs >> 2) & in_each_byte(0x33));
    let bytes = (nibbles + (nibbles >> 4)) & in_each_byte(0x0f);
    [(bytes * in_each_byte(1)) >> (8 * word.itemsize() - 8)]
}
