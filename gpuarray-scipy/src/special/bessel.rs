//! Bessel functions of orders 0 and 1.

use std::f64::consts::FRAC_2_PI;

use gpuarray_core::internal::Formula;

use super::coefficients::{
    I0, I0_LARGE, I1, I1_LARGE, J0, J1, K0, K0_LARGE, K1, K1_LARGE, P0, P1, Q0, Q1, Y0, Y1,
};
use super::real::{Fit, Real};

/// Where J and Y change from a polynomial to Hankel's form.
const WAVE_SEAM: f64 = 4.0;

/// `1 + x² fit(x²)`, which is exact at 0.
fn even<'b>(fit: &Fit, x: Formula<'b>) -> Formula<'b> {
    x.square().mul_add(fit.at(x.square()), 1)
}

fn odd<'b>(fit: &Fit, x: Formula<'b>) -> Formula<'b> {
    even(fit, x) * 0.5 * x
}

/// `[J, Y]` beyond the seam. The phase is never rounded: the sine and cosine are of `x` itself.
fn hankel(order: usize, x: Formula) -> [Formula; 2] {
    let u = (x.square() + 16).recip();
    let (p, q) = ([P0, P1][order].at(u), [Q0, Q1][order].at(u) / x);
    let (sum, difference) = (x.sin() + x.cos(), x.sin() - x.cos());
    let (cos, sin) = if order == 0 { (sum, difference) } else { (difference, -sum) };
    [p.mul_add(cos, -q * sin), p.mul_add(sin, q * cos)].map(|wave| wave / x.sqrt())
}

pub fn j0(x: Formula) -> Formula {
    x.abs().gt(WAVE_SEAM).then_or(|| hankel(0, x.abs())[0], even(&J0, x))
}

pub fn j1(x: Formula) -> Formula {
    let far = || hankel(1, x.abs())[0] * x.number(1.0).copysign(x);
    x.abs().gt(WAVE_SEAM).then_or(far, odd(&J1, x))
}

pub fn y0(x: Formula) -> Formula {
    let near = (x.ln() * FRAC_2_PI).mul_add(even(&J0, x), Y0.at(x.square()));
    x.gt(WAVE_SEAM).then_or(|| hankel(0, x)[1], near)
}

pub fn y1(x: Formula) -> Formula {
    let regular = (x.ln() * FRAC_2_PI).mul_add(odd(&J1, x), x * Y1.at(x.square()));
    let near = (regular - x.number(FRAC_2_PI) / x).unless(x.equals(0), f64::NEG_INFINITY);
    x.gt(WAVE_SEAM).then_or(|| hankel(1, x)[1], near)
}

/// I, or if `is_scaled` its product with `exp(-|x|)`.
fn modified(order: usize, is_scaled: bool, x: Formula) -> Formula {
    // Every dtype has overflowed by 1000, and an infinity would give NaN.
    let size = if is_scaled { x.abs() } else { x.abs().at_most(1000) };
    let near = if order == 0 { even(&I0, size) } else { odd(&I1, size) };
    let far = || {
        let scaled = [I0_LARGE, I1_LARGE][order].at(size.recip()) / size.sqrt();
        // exp(x) overflows before the result does.
        let root = (size * 0.5).exp();
        if is_scaled { scaled } else { root * scaled * root }
    };
    let value = size.gt(8).then_or(far, if is_scaled { near * (-size).exp() } else { near });
    if order == 0 { value } else { value.copysign(x) }
}

pub fn i0(x: Formula) -> Formula {
    modified(0, false, x)
}

pub fn i1(x: Formula) -> Formula {
    modified(1, false, x)
}

pub fn i0e(x: Formula) -> Formula {
    modified(0, true, x)
}

pub fn i1e(x: Formula) -> Formula {
    modified(1, true, x)
}

/// K from 1 up, and else `near`.
fn decaying<'b>(large: &Fit, x: Formula<'b>, near: Formula<'b>) -> Formula<'b> {
    x.gt(1).then_or(|| large.at((x + 1).recip()) / x.sqrt() * (-x).exp(), near)
}

pub fn k0(x: Formula) -> Formula {
    decaying(&K0_LARGE, x, (-x.ln()).mul_add(even(&I0, x), K0.at(x.square())))
}

pub fn k1(x: Formula) -> Formula {
    let near = x.ln().mul_add(odd(&I1, x), x * K1.at(x.square())) + x.recip();
    decaying(&K1_LARGE, x, near.unless(x.equals(0), f64::INFINITY))
}
