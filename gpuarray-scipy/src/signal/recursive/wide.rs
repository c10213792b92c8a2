//! Complex numbers on the host with about four times the digits of an f64.
//!
//! Squaring a filter's transition matrix can lose as many digits as the fourth power of its peak
//! growth, where a plain loop loses the first power.

use gpuarray_core::Complex;

const LIMBS: usize = 4;

/// An unevaluated sum, whose largest term is first once it is normalised.
pub(super) type Limbs = [f64; LIMBS];

#[derive(Clone, Copy, Default)]
pub(super) struct Wide {
    pub re: Limbs,
    pub im: Limbs,
}

impl From<Complex<f64>> for Wide {
    fn from(value: Complex<f64>) -> Self {
        Self { re: [value.re, 0.0, 0.0, 0.0], im: [value.im, 0.0, 0.0, 0.0] }
    }
}

impl Wide {
    pub const ZERO: Self = Self { re: [0.0; LIMBS], im: [0.0; LIMBS] };
    pub const ONE: Self = Self { re: [1.0, 0.0, 0.0, 0.0], im: [0.0; LIMBS] };

    pub fn rounded(&self) -> Complex<f64> {
        Complex::new(self.re[0], self.im[0])
    }

    pub fn is_zero(&self) -> bool {
        self.re[0] == 0.0 && self.im[0] == 0.0
    }

    pub fn magnitude(&self) -> f64 {
        self.re[0].abs().max(self.im[0].abs())
    }

    /// Exact, for a power of two.
    pub fn scaled(&self, factor: f64) -> Self {
        Self { re: self.re.map(|limb| limb * factor), im: self.im.map(|limb| limb * factor) }
    }

    /// Adds the product of two normalised numbers.
    pub fn add_product(&mut self, a: &Self, b: &Self) {
        add_product(&mut self.re, &a.re, &b.re, 1.0);
        if a.im[0] != 0.0 || b.im[0] != 0.0 {
            add_product(&mut self.re, &a.im, &b.im, -1.0);
            add_product(&mut self.im, &a.re, &b.im, 1.0);
            add_product(&mut self.im, &a.im, &b.re, 1.0);
        }
    }

    pub fn normalised(mut self) -> Self {
        normalise(&mut self.re);
        normalise(&mut self.im);
        self
    }
}

/// The rounded sum, and its error.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let part = sum - a;
    (sum, (a - (sum - part)) + (b - part))
}

/// Adds a term to the first limb, and each rounding error to the next.
fn add(limbs: &mut [f64], mut term: f64) {
    for limb in limbs {
        (*limb, term) = two_sum(*limb, term);
    }
}

fn add_product(total: &mut Limbs, a: &Limbs, b: &Limbs, sign: f64) {
    for i in 0..LIMBS {
        for j in 0..LIMBS - i {
            if a[i] == 0.0 || b[j] == 0.0 {
                break;
            }
            let product = sign * a[i] * b[j];
            add(&mut total[i + j..], product);
            add(&mut total[i + j + 1..], (sign * a[i]).mul_add(b[j], -product));
        }
    }
}

fn normalise(limbs: &mut Limbs) {
    for _ in 0..LIMBS {
        let before = *limbs;
        for at in (1..LIMBS).rev() {
            (limbs[at - 1], limbs[at]) = two_sum(limbs[at - 1], limbs[at]);
        }
        if *limbs == before {
            break;
        }
    }
}
