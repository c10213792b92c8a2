//! What the routines need of an element.

use bytemuck::Pod;
use faer::traits::ComplexField;
use num_complex::{Complex64, ComplexFloat};
use num_traits::NumAssignOps;

pub(crate) trait Number:
    Pod + ComplexField<Real = f64> + ComplexFloat<Real = f64> + NumAssignOps
{
    /// A real number takes only the first part.
    fn new(re: f64, im: f64) -> Self;

    /// Division with no needless overflow.
    fn over(self, divisor: Self) -> Self;

    fn real(re: f64) -> Self {
        Self::new(re, 0.0)
    }

    fn scaled(self, factor: f64) -> Self {
        Self::new(self.re() * factor, self.im() * factor)
    }

    fn squared(self) -> f64 {
        self.re() * self.re() + self.im() * self.im()
    }

    fn complex(self) -> Complex64 {
        Complex64::new(self.re(), self.im())
    }
}

impl Number for f64 {
    fn new(re: f64, _: f64) -> Self {
        re
    }

    fn over(self, divisor: Self) -> Self {
        self / divisor
    }
}

impl Number for Complex64 {
    fn new(re: f64, im: f64) -> Self {
        Self { re, im }
    }

    /// Smith's method.
    fn over(self, divisor: Self) -> Self {
        let turned = |z: Self| Self { re: z.im, im: -z.re };
        let is_wide = divisor.re.abs() >= divisor.im.abs();
        let (a, b) = if is_wide { (self, divisor) } else { (turned(self), turned(divisor)) };
        let ratio = b.im / b.re;
        (a + turned(a) * ratio) / (b.re + b.im * ratio)
    }
}
