//! The elementary functions of a complex f64, with C99's branch cuts and special values.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, LOG10_E};

use num_complex::{Complex64, c64};

const TWO_TO_64: f64 = (1_u128 << 64) as f64;

/// A factor that brings `z` to where its modulus neither overflows nor is subnormal.
fn safe_scale(z: Complex64) -> f64 {
    match z.re.abs().max(z.im.abs()) {
        larger if larger > f64::MAX / 4.0 => TWO_TO_64.recip(),
        larger if larger < f64::MIN_POSITIVE * 4.0 => TWO_TO_64,
        _ => 1.0,
    }
}

/// Whether 1 is lost beside `z`.
fn is_large(z: Complex64) -> bool {
    z.re.abs().max(z.im.abs()) > f64::EPSILON.recip()
}

/// `-i f(iz)`, which turns a hyperbolic function into its circular twin and back.
fn rotated(function: fn(Complex64) -> Complex64, z: Complex64) -> Complex64 {
    let w = function(c64(-z.im, z.re));
    c64(w.im, -w.re)
}

pub fn sign(z: Complex64) -> Complex64 {
    match (z.re.is_infinite(), z.im.is_infinite()) {
        (true, true) => c64(f64::NAN, f64::NAN),
        (true, false) => c64(z.re.signum(), 0.0),
        (false, true) => c64(0.0, z.im.signum()),
        _ if z == Complex64::ZERO => Complex64::ZERO,
        _ => {
            let scaled = z * safe_scale(z);
            scaled / scaled.norm()
        }
    }
}

pub fn sqrt(z: Complex64) -> Complex64 {
    if z.im.is_infinite() || z == Complex64::ZERO {
        return c64(z.im.abs(), z.im);
    }
    let scale = safe_scale(z);
    let larger = ((z.re.abs() * scale + (z * scale).norm()) / 2.0).sqrt() / scale.sqrt();
    let smaller = z.im.abs() / (2.0 * larger);
    let (re, im) = if z.re >= 0.0 { (larger, smaller) } else { (smaller, larger) };
    c64(re, im.copysign(z.im))
}

/// `factor * root⁴`, which may be finite though `root⁴` is not.
fn times_fourth_power(factor: f64, root: f64) -> f64 {
    factor * root * root * root * root
}

pub fn exp(z: Complex64) -> Complex64 {
    let modulus = z.re.exp();
    if z.im == 0.0 {
        return c64(modulus, z.im);
    }
    if z.re.is_infinite() && !z.im.is_finite() {
        return c64(modulus, if z.re < 0.0 { 0.0_f64.copysign(z.im) } else { f64::NAN });
    }
    let (sin, cos) = z.im.sin_cos();
    if modulus.is_infinite() {
        let root = (z.re / 4.0).exp();
        return c64(times_fourth_power(cos, root), times_fourth_power(sin, root));
    }
    c64(modulus * cos, modulus * sin)
}

pub fn exp2(z: Complex64) -> Complex64 {
    // Scaling by the whole part is exact; multiplying it by ln 2 would not be.
    let whole = z.re.clamp(-2200.0, 2200.0) as i32;
    let w = exp(c64(z.re - f64::from(whole), z.im) * LN_2);
    c64(libm::ldexp(w.re, whole), libm::ldexp(w.im, whole))
}

pub fn expm1(z: Complex64) -> Complex64 {
    let w = exp(z);
    if z.re.abs() < 1.0 {
        c64(z.re.exp_m1() * z.im.cos() - 2.0 * (z.im / 2.0).sin().powi(2), w.im)
    } else {
        c64(w.re - 1.0, w.im)
    }
}

/// `ln |1 + x + iy|` for `|x| <= 2`. The squares' rounding errors are added back, since
/// `2x + x² + y²` cancels near the unit circle.
fn log1p_modulus(x: f64, y: f64) -> f64 {
    let (xx, yy) = (x * x, y * y);
    let partial = 2.0 * x + xx;
    let lost = (2.0 * x - partial + xx) + x.mul_add(x, -xx) + y.mul_add(y, -yy);
    (partial + yy + lost).ln_1p() / 2.0
}

fn log_modulus(z: Complex64) -> f64 {
    let (x, y) = (z.re.abs(), z.im.abs());
    let (larger, smaller) = if x < y { (y, x) } else { (x, y) };
    if (0.5..2.0).contains(&larger) {
        return log1p_modulus(larger - 1.0, smaller);
    }
    let scale = safe_scale(z);
    (z * scale).norm().ln() - scale.ln()
}

pub fn log(z: Complex64) -> Complex64 {
    c64(log_modulus(z), z.arg())
}

pub fn log2(z: Complex64) -> Complex64 {
    log(z) * LOG2_E
}

pub fn log10(z: Complex64) -> Complex64 {
    log(z) * LOG10_E
}

pub fn log1p(z: Complex64) -> Complex64 {
    let sum = c64(1.0 + z.re, z.im);
    let is_near = (-0.5..1.0).contains(&z.re) && z.im.abs() < 2.0;
    c64(if is_near { log1p_modulus(z.re, z.im) } else { log_modulus(sum) }, sum.arg())
}

/// `(p cosh x, q sinh x)`, which may be finite though `cosh x` is not.
fn times_cosh_sinh(x: f64, p: f64, q: f64) -> (f64, f64) {
    let cosh = x.cosh();
    if cosh.is_infinite() {
        let root = (x.abs() / 4.0).exp();
        let grow = |factor: f64| factor * root * (root / 2.0) * root * root;
        return (grow(p), grow(q) * x.signum());
    }
    (p * cosh, q * x.sinh())
}

pub fn sinh(z: Complex64) -> Complex64 {
    if !z.im.is_finite() {
        return c64(if z.re == 0.0 || z.re.is_infinite() { z.re } else { f64::NAN }, f64::NAN);
    }
    let (im, re) = times_cosh_sinh(z.re, z.im.sin(), z.im.cos());
    c64(re, if z.im == 0.0 { z.im } else { im })
}

pub fn cosh(z: Complex64) -> Complex64 {
    if !z.im.is_finite() {
        let re = if z.re.is_infinite() { f64::INFINITY } else { f64::NAN };
        return c64(re, if z.re == 0.0 { 0.0 } else { f64::NAN });
    }
    let (re, im) = times_cosh_sinh(z.re, z.im.cos(), z.im.sin());
    c64(re, if z.im == 0.0 { z.im * 1.0_f64.copysign(z.re) } else { im })
}

pub fn tanh(z: Complex64) -> Complex64 {
    if z.re.is_infinite() && !z.im.is_finite() {
        return c64(z.re.signum(), 0.0_f64.copysign(z.im));
    }
    let (sin, cos) = z.im.sin_cos();
    let (re, im) = if z.re.abs() > 20.0 && z.im.is_finite() {
        let decay = (-z.re.abs()).exp();
        (z.re.signum(), 4.0 * sin * cos * decay * decay)
    } else {
        let sinh = z.re.sinh();
        let denominator = sinh * sinh + cos * cos;
        (sinh * z.re.cosh() / denominator, sin * cos / denominator)
    };
    c64(if z.re == 0.0 { z.re } else { re }, if z.im == 0.0 { z.im } else { im })
}

pub fn sin(z: Complex64) -> Complex64 {
    rotated(sinh, z)
}

pub fn cos(z: Complex64) -> Complex64 {
    cosh(c64(-z.im, z.re))
}

pub fn tan(z: Complex64) -> Complex64 {
    rotated(tanh, z)
}

/// `sqrt(1 - z)` and `sqrt(1 + z)`, from which Kahan's formulas take the inverse sine and cosine.
fn kahan_roots(z: Complex64) -> (Complex64, Complex64) {
    (sqrt(c64(1.0 - z.re, -z.im)), sqrt(c64(1.0 + z.re, z.im)))
}

pub fn asin(z: Complex64) -> Complex64 {
    if is_large(z) {
        return c64(z.re.atan2(z.im.abs()), (log_modulus(z) + LN_2).copysign(z.im));
    }
    let (minus, plus) = kahan_roots(z);
    let re = if z.re == 0.0 { z.re } else { z.re.atan2((minus * plus).re) };
    c64(re, libm::asinh((minus.conj() * plus).im))
}

pub fn acos(z: Complex64) -> Complex64 {
    if is_large(z) {
        return c64(z.im.abs().atan2(z.re), (log_modulus(z) + LN_2).copysign(-z.im));
    }
    let (minus, plus) = kahan_roots(z);
    let re = if z.re == 0.0 { FRAC_PI_2 } else { 2.0 * minus.re.atan2(plus.re) };
    c64(re, libm::asinh((plus.conj() * minus).im))
}

pub fn atan(z: Complex64) -> Complex64 {
    rotated(atanh, z)
}

pub fn asinh(z: Complex64) -> Complex64 {
    rotated(asin, z)
}

pub fn acosh(z: Complex64) -> Complex64 {
    let w = acos(z);
    c64(w.im.abs(), w.re.copysign(z.im))
}

pub fn atanh(z: Complex64) -> Complex64 {
    let (x, y) = (z.re.abs(), z.im.abs());
    let (re, im) = if is_large(z) {
        let half_modulus = (z / 2.0).norm();
        let re = if half_modulus.is_infinite() { 0.0 } else { x / half_modulus / half_modulus };
        (re / 4.0, if half_modulus.is_nan() || y.is_nan() { f64::NAN } else { FRAC_PI_2 })
    } else {
        let re = if x == 0.0 {
            0.0
        } else if x == 1.0 && y < f64::EPSILON {
            // Here y² may underflow.
            (LN_2 - y.ln()) / 2.0
        } else {
            (4.0 * x / ((1.0 - x).powi(2) + y * y)).ln_1p() / 4.0
        };
        (re, (2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0)
    };
    c64(re.copysign(z.re), im.copysign(z.im))
}
