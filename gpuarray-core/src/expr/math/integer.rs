//! NumPy's integer arithmetic, with every case defined.

use num_integer::Integer;
use num_traits::{PrimInt, WrappingMul, WrappingNeg};

fn is_minus_one<T: PrimInt>(value: T) -> bool {
    value < T::zero() && value == !T::zero()
}

pub fn floor_divide<T: PrimInt + Integer + WrappingNeg>(a: T, b: T) -> T {
    if b.is_zero() {
        b
    } else if is_minus_one(b) {
        a.wrapping_neg()
    } else {
        Integer::div_floor(&a, &b)
    }
}

pub fn remainder<T: PrimInt + Integer>(a: T, b: T) -> T {
    if b.is_zero() || is_minus_one(b) { T::zero() } else { a.mod_floor(&b) }
}

pub fn pow<T: PrimInt + WrappingMul>(mut base: T, mut exponent: T) -> T {
    if exponent < T::zero() {
        if !base.is_one() && !is_minus_one(base) {
            return T::zero();
        }
        exponent = exponent & T::one();
    }
    let mut power = T::one();
    while !exponent.is_zero() {
        if (exponent & T::one()).is_one() {
            power = power.wrapping_mul(&base);
        }
        base = base.wrapping_mul(&base);
        exponent = exponent >> 1;
    }
    power
}

#[inline]
fn shift_within_width<T: PrimInt>(count: T) -> Option<usize> {
    count.to_usize().filter(|&count| count < 8 * size_of::<T>())
}

#[inline]
pub fn left_shift<T: PrimInt>(a: T, count: T) -> T {
    shift_within_width(count).map_or(T::zero(), |count| a << count)
}

#[inline]
pub fn right_shift<T: PrimInt>(a: T, count: T) -> T {
    let sign = if a < T::zero() { !T::zero() } else { T::zero() };
    shift_within_width(count).map_or(sign, |count| a >> count)
}
