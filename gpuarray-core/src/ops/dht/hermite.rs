//! The mode functions and Gauss-Hermite quadrature on the host, for the transform's tables.
//!
//! A mode function is a huge polynomial times a tiny Gaussian, and beyond a few hundred modes
//! neither fits in f64. The recurrence therefore keeps its scale apart, as a logarithm.

use std::f64::consts::{LN_2, PI};

use crate::error::Result;
use crate::runtime::interrupts;

/// The recurrence's terms are divided by 2 to this power whenever they pass it.
pub(super) const RESCALE_BITS: i32 = 44;
/// Enough for either Newton iteration to converge from its first guess.
const NEWTON_STEPS: usize = 5;

/// The `(a, b)` of `φ[m+1](x) = a x φ[m](x) - b φ[m-1](x)`.
fn coefficients(m: usize) -> (f64, f64) {
    let m = m as f64;
    ((2.0 / (m + 1.0)).sqrt(), (m / (m + 1.0)).sqrt())
}

/// `φ[0](0)`.
pub(super) fn ground_state_peak() -> f64 {
    PI.powf(-0.25)
}

/// `φ[0](x)`, `φ[1](x)` and so on.
pub(super) fn mode_functions(x: f64) -> impl Iterator<Item = f64> {
    let limit = 2f64.powi(RESCALE_BITS);
    let (mut previous, mut current) = (0.0, ground_state_peak());
    let (mut bits, mut scale) = (0, (-0.5 * x * x).exp());
    (0..).map(move |m| {
        let (value, (a, b)) = (current * scale, coefficients(m));
        (previous, current) = (current, a * x * current - b * previous);
        if current.abs() > limit {
            (previous, current, bits) = (previous / limit, current / limit, bits + RESCALE_BITS);
            scale = (f64::from(bits) * LN_2 - 0.5 * x * x).exp();
        }
        value
    })
}

/// The roots `r` of the Hermite polynomial of degree `n`, in ascending order, each with its
/// Gauss-Hermite weight times `exp(r²)`. The weight alone would underflow.
pub(super) fn quadrature(n: usize) -> Result<Vec<(f64, f64)>> {
    let root = |k| interrupts::poll().map(|()| refined_root(n, estimated_root(n, k)));
    let descending = (0..n / 2).map(root).collect::<Result<Vec<_>>>()?;
    let middle = (n % 2 == 1).then(|| refined_root(n, 0.0));
    let negative = descending.iter().map(|&(root, weight)| (-root, weight));
    Ok(negative.chain(middle).chain(descending.iter().rev().copied()).collect())
}

/// The root with `k` greater ones, to within a hundredth of their spacing: where the WKB phase,
/// counted from the turning point, is `(k + 3/4) π`.
fn estimated_root(n: usize, k: usize) -> f64 {
    let turning_point_squared = (2 * n + 1) as f64;
    // At `x = turning_point cos(u / 2)` that phase is `turning_point² (u - sin u) / 4`.
    let target = (4 * k + 3) as f64 * PI / turning_point_squared;
    let step = |u: f64, _| u - (u - u.sin() - target) / (1.0 - u.cos());
    let u = (0..NEWTON_STEPS).fold((6.0 * target).cbrt(), step);
    turning_point_squared.sqrt() * (u / 2.0).cos()
}

/// The root of `φ[n]` near `x`, and its scaled weight.
fn refined_root(n: usize, mut x: f64) -> (f64, f64) {
    let mut slope = 0.0;
    for _ in 0..NEWTON_STEPS {
        let last_two = |(_, previous), value| (previous, value);
        let (previous, value) = mode_functions(x).take(n + 1).fold((0.0, 0.0), last_two);
        slope = (2.0 * n as f64).sqrt() * previous - x * value;
        x -= value / slope;
    }
    (x, 2.0 / (slope * slope))
}
