//! The arithmetic of sums of products.

use gpuarray_core::Complex;

/// Integers wrap. Floats round each product and each sum, so the bits do not depend on the processor.
pub(crate) trait Number: Copy + Default + Send + Sync + 'static {
    fn plus(self, other: Self) -> Self;

    fn times(self, other: Self) -> Self;

    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        self.plus(a.times(b))
    }
}

/// A bool as it is stored, where any byte but 0 is true.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub(crate) struct Truth(u8);

macro_rules! numbers {
    ($($T:ty),*: |$a:ident, $b:ident| $sum:expr, $product:expr) => {$(
        impl Number for $T {
            #[inline(always)]
            fn plus(self, $b: Self) -> Self {
                let $a = self;
                $sum
            }

            #[inline(always)]
            fn times(self, $b: Self) -> Self {
                let $a = self;
                $product
            }
        }
    )*};
}
numbers!(Truth: |a, b| Self(a.0 | b.0), Self(u8::from((a.0 != 0) & (b.0 != 0))));
numbers!(u8, u16, u32, u64: |a, b| a.wrapping_add(b), a.wrapping_mul(b));
numbers!(f32, f64, Complex<f32>, Complex<f64>: |a, b| a + b, a * b);
