//! NumPy's functions of two real floating-point numbers.

use num_traits::{Float, FloatConst};

pub fn remainder<F: Float>(a: F, b: F) -> F {
    let truncated = a % b;
    if truncated.is_zero() {
        F::zero().copysign(b)
    } else if (truncated < F::zero()) != (b < F::zero()) {
        truncated + b
    } else {
        truncated
    }
}

/// The quotient that goes with [`remainder`]. `floor(a / b)` would not: `1 / 0.1` rounds up to 10.
pub fn floor_divide<F: Float>(a: F, b: F) -> F {
    if b.is_zero() {
        return a / b;
    }
    let truncated = a % b;
    let mut quotient = (a - truncated) / b;
    if !truncated.is_zero() && (truncated < F::zero()) != (b < F::zero()) {
        quotient = quotient - F::one();
    }
    if quotient.is_zero() {
        return F::zero().copysign(a / b);
    }
    // The division may have landed just beside the integer.
    let below = quotient.floor();
    let excess = quotient - below;
    if excess + excess > F::one() { below + F::one() } else { below }
}

pub fn logaddexp<F: Float + FloatConst>(a: F, b: F) -> F {
    // Equal infinities would give NaN below.
    if a == b { a + F::LN_2() } else { maximum(a, b) + (-(a - b).abs()).exp().ln_1p() }
}

/// IEEE 754's `maximum`: -0 is below +0, so that a reduction's order cannot show.
#[inline]
pub fn maximum<F: Float>(a: F, b: F) -> F {
    if (a > b) | a.is_nan() | ((a == b) & b.is_sign_negative()) { a } else { b }
}

#[inline]
pub fn minimum<F: Float>(a: F, b: F) -> F {
    if (a < b) | a.is_nan() | ((a == b) & a.is_sign_negative()) { a } else { b }
}
