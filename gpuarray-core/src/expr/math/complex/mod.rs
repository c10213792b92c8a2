//! NumPy's complex arithmetic and order, and the elementary functions for either precision.

mod elementary;

use num_complex::Complex;
use num_traits::Float;

use crate::dtype::Native;

/// Smith's method, rounded at the same steps as NumPy's.
#[inline]
pub fn divide<F: Float>(a: Complex<F>, b: Complex<F>) -> Complex<F> {
    if b.re.is_zero() && b.im.is_zero() {
        a.unscale(F::zero())
    } else if b.re.abs() >= b.im.abs() {
        let ratio = b.im / b.re;
        Complex::new(a.re + a.im * ratio, a.im - a.re * ratio).scale((b.re + b.im * ratio).recip())
    } else {
        let ratio = b.re / b.im;
        Complex::new(a.re * ratio + a.im, a.im * ratio - a.re).scale((b.im + b.re * ratio).recip())
    }
}

#[inline]
pub fn reciprocal<F: Float>(a: Complex<F>) -> Complex<F> {
    if a.re.abs() >= a.im.abs() {
        let ratio = a.im / a.re;
        Complex::new(F::one(), -ratio).unscale(a.re + a.im * ratio)
    } else {
        let ratio = a.re / a.im;
        Complex::new(ratio, -F::one()).unscale(a.im + a.re * ratio)
    }
}

#[inline]
fn has_nan<F: Float>(a: Complex<F>) -> bool {
    a.re.is_nan() | a.im.is_nan()
}

/// By real part, then by imaginary part. False if any part is NaN.
#[inline]
pub fn less<F: Float>(a: Complex<F>, b: Complex<F>) -> bool {
    !has_nan(a) && !has_nan(b) && (a.re, a.im) < (b.re, b.im)
}

#[inline]
pub fn less_equal<F: Float>(a: Complex<F>, b: Complex<F>) -> bool {
    less(a, b) || a == b
}

#[inline]
pub fn maximum<F: Float>(a: Complex<F>, b: Complex<F>) -> Complex<F> {
    if has_nan(a) || less_equal(b, a) { a } else { b }
}

#[inline]
pub fn minimum<F: Float>(a: Complex<F>, b: Complex<F>) -> Complex<F> {
    if has_nan(a) || less_equal(a, b) { a } else { b }
}

pub fn pow<F: Float + Native>(a: Complex<F>, b: Complex<F>) -> Complex<F> {
    let (zero, one) = (Complex::from(F::zero()), Complex::from(F::one()));
    if b == zero {
        return one;
    }
    if a == zero {
        return if b.re > F::zero() { zero } else { Complex::new(F::nan(), F::nan()) };
    }
    let is_whole = b.im.is_zero() && b.re.fract().is_zero();
    match b.re.to_i32().filter(|_| is_whole) {
        // Multiplying by 1 first would turn an infinite part into NaN.
        Some(1) => a,
        Some(2) => a * a,
        Some(3) => a * (a * a),
        Some(exponent @ 4..=99) => power_by_squaring(a, exponent),
        Some(exponent @ -99..=-1) => divide(one, power_by_squaring(a, -exponent)),
        _ => convert(elementary::exp(convert::<F, f64>(b) * elementary::log(convert(a)))),
    }
}

fn power_by_squaring<F: Float>(mut base: Complex<F>, mut exponent: i32) -> Complex<F> {
    let mut power = Complex::from(F::one());
    while exponent != 0 {
        if exponent & 1 == 1 {
            power = power * base;
        }
        base = base * base;
        exponent >>= 1;
    }
    power
}

fn convert<From: Native, To: Native>(a: Complex<From>) -> Complex<To> {
    Complex::new(a.re.cast(), a.im.cast())
}

macro_rules! through_f64 {
    ($($name:ident)*) => {$(
        pub fn $name<F: Native>(a: Complex<F>) -> Complex<F> {
            convert(elementary::$name(convert(a)))
        }
    )*};
}

through_f64! {
    sign sqrt exp exp2 expm1 log log2 log10 log1p
    sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh
}
