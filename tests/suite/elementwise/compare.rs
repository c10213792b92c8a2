//! Whether an element is close enough to the expected one.

use gpuarray::{DType, Scalar, bf16, f16};

use super::cases::Expected;

/// The gap between the numbers of `dtype` around `magnitude`.
fn ulp(magnitude: f64, dtype: DType) -> f64 {
    let (epsilon, least_normal) = match dtype.real_for().unwrap() {
        DType::F16 => (f16::EPSILON.into(), f16::MIN_POSITIVE.into()),
        DType::BF16 => (bf16::EPSILON.into(), bf16::MIN_POSITIVE.into()),
        DType::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        _ => (f64::EPSILON, f64::MIN_POSITIVE),
    };
    let exponent_bits = f64::INFINITY.to_bits();
    f64::from_bits(magnitude.max(least_normal).to_bits() & exponent_bits) * epsilon
}

impl Expected {
    /// Whether `got` may stand for `want`, which is the value at `element`.
    pub fn accepts(&self, element: usize, got: Scalar, want: Scalar) -> bool {
        let accepts = |got, want| self.accepts_part(element, got, want);
        match (got, want) {
            (Scalar::Float(got), Scalar::Float(want)) => accepts(got, want),
            (Scalar::Complex(got), Scalar::Complex(want)) => {
                accepts(got.re, want.re) && accepts(got.im, want.im)
            }
            _ => got == want,
        }
    }

    fn accepts_part(&self, element: usize, mut got: f64, want: f64) -> bool {
        if self.unsigned.contains(&element) {
            got = got.copysign(want);
        }
        let floor = self.floors.get(element).copied().unwrap_or(0.0);
        if want.is_nan() {
            got.is_nan()
        } else if want.is_infinite() || (got == 0.0 && want == 0.0 && floor == 0.0) {
            got.to_bits() == want.to_bits()
        } else {
            (got - want).abs() <= self.ulps * ulp(want.abs().max(floor), self.values.dtype)
        }
    }
}
