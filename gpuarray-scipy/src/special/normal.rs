//! Error functions, and the normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use gpuarray_core::internal::Formula;
use gpuarray_core::internal::UnaryOp::{Erf, Erfc};

use super::coefficients::{ERFCX, ERFINV, ERFINV_TAIL};
use super::real::Real;
use super::wide::Wide;

pub fn erf(x: Formula) -> Formula {
    x.unary(Erf)
}

pub fn erfc(x: Formula) -> Formula {
    x.unary(Erfc)
}

/// `erfcx` from 0 up.
pub fn erfcx_of_positive(x: Formula) -> Formula {
    let finite = x.at_most(1e30);
    let u = finite / (finite + 4);
    u.mul_add(ERFCX.at(u), 1) * 0.5 / (x + 0.5)
}

/// `exp(factor * x²)`, for a factor that is a power of two or its negative.
fn exp_of_square(x: Formula, factor: f64) -> Formula {
    let x = x.abs().at_most(40);
    let exponent = Wide::product(x * factor, x);
    exponent.high.exp() * (exponent.low + 1)
}

pub fn erfcx(x: Formula) -> Formula {
    let mirrored = erfcx_of_positive(x.abs());
    x.lt(0).then_or(|| exp_of_square(x, 1.0) * 2 - mirrored, mirrored)
}

/// The probability beyond `|x|`, over `exp(-x² / 2)`.
fn scaled_tail(x: Formula) -> Formula {
    erfcx_of_positive(x.abs() * FRAC_1_SQRT_2) * 0.5
}

pub fn ndtr(x: Formula) -> Formula {
    let tail = scaled_tail(x) * exp_of_square(x, -0.5);
    x.lt(0).select(tail, -tail + 1)
}

pub fn log_ndtr(x: Formula) -> Formula {
    let scaled = scaled_tail(x);
    x.lt(0).select((x * -0.5).mul_add(x, scaled.ln()), (-scaled * exp_of_square(x, -0.5)).ln_1p())
}

/// `erfinv(y)`, given also `1 - |y|`, which has the digits that matter in the tails.
fn inverse<'b>(y: Formula<'b>, rest: Formula<'b>) -> Formula<'b> {
    let w = -(rest * (-rest + 2)).ln();
    let tail = || (w.sqrt() * ERFINV_TAIL.at(w.ln())).unless(!w.isfinite(), w).copysign(y);
    w.gt(6.25).then_or(tail, y * ERFINV.at(w))
}

pub fn erfinv(y: Formula) -> Formula {
    inverse(y, -y.abs() + 1)
}

pub fn erfcinv(y: Formula) -> Formula {
    inverse(-(y - 1), y.at_most(-y + 2))
}

pub fn ndtri(p: Formula) -> Formula {
    inverse(p * 2 - 1, p.at_most(-p + 1) * 2) * SQRT_2
}
