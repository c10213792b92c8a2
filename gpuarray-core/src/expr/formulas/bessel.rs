//! Bessel functions.

use std::f64::consts::TAU;

use crate::dtype::DType;
use crate::expr::BinaryOp::Minimum;
use crate::expr::Formula;
use crate::expr::UnaryOp::{Abs, Exp, Reciprocal, Sqrt, Square};

/// The coefficients of a series that starts with 1, for as long as its terms matter `at` that
/// point. `ratio` gives each over the one before.
fn coefficients(ratio: impl Fn(f64) -> f64, at: f64, epsilon: f64) -> Vec<f64> {
    let (mut coefficients, mut last, mut term, mut sum) = (Vec::new(), 1.0, 1.0, 1.0);
    while term > sum * epsilon / 8.0 {
        coefficients.push(last);
        let ratio = ratio(coefficients.len() as f64);
        (last, term) = (last * ratio, term * ratio * at);
        sum += term;
    }
    coefficients
}

/// The power series near zero, and the asymptotic one beyond. The terms of both are all positive.
pub fn i0([x]: [Formula; 1]) -> [Formula; 1] {
    // The asymptotic terms shrink only to about exp(-2x), which sets where that series can start.
    let (seam, epsilon) =
        if x.dtype() == DType::F32 { (9.0, f32::EPSILON.into()) } else { (19.0, f64::EPSILON) };
    // Every dtype has overflowed by then, and an infinity would give NaN.
    let x = x.unary(Abs).binary(Minimum, 1000);
    let near = coefficients(|k| 1.0 / (k * k), seam * seam / 4.0, epsilon);
    let far = coefficients(|k| (2.0 * k - 1.0).powi(2) / (8.0 * k), 1.0 / seam, epsilon);
    let asymptotic = || {
        let scaled = x.unary(Reciprocal).polynomial(&far) / (x * TAU).unary(Sqrt);
        // exp(x) overflows before the result does.
        let root = (x * 0.5).unary(Exp);
        root * scaled * root
    };
    [(!x.lt(seam)).then_or(asymptotic, (x * 0.5).unary(Square).polynomial(&near))]
}
