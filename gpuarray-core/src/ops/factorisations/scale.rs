//! Scales matrices by powers of two, so that their squares stay in range and no bit changes.

use std::cell::RefCell;

use crate::array::{Arg, Array};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{BinaryOp, Builder, Formula};
use crate::layout::{Axes, Layout, Order};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;

/// The greatest element becomes about 2 to this power. Jacobi rotations square products of two, and
/// in f32 those then have as much room below as they need, and above.
const EXPONENT: i32 = 16;

/// What an array was divided by. It is NaN where an element was not finite.
pub(super) struct Scale(pub Array);

impl Scale {
    /// `a` with each of its columns scaled.
    pub fn columns(a: &Array) -> Result<(Array, Self)> {
        Self::over(a, Axes::keep(-2))
    }

    /// `a` with each matrix scaled. One that is not finite becomes zero, on which no iteration hangs.
    pub fn matrices(a: &Array) -> Result<(Array, Self)> {
        let (scaled, scale) = Self::over(a, Axes::keep([-2, -1]))?;
        Ok((select(&f::isnan(&scale.0)?, 0, scaled)?, scale))
    }

    fn over(a: &Array, axes: Axes) -> Result<(Array, Self)> {
        let real = a.dtype().real_part();
        let sizes = match a.dtype().is_complex() {
            true => f::maximum(f::abs(&f::real(a)?)?, f::abs(&f::imag(a)?)?)?,
            false => f::abs(a)?,
        };
        let largest = if a.size() == 0 { sizes.sum(axes) } else { sizes.max(axes) }?;

        let (integer, shift, top) =
            if real == DType::F32 { (DType::I32, 23, 0xff) } else { (DType::I64, 52, 0x7ff) };
        let builder = RefCell::new(Builder::default());
        let reg = builder.borrow_mut().arguments([real].into_iter())[0];
        let size = Formula { builder: &builder, reg };
        let own = (size.bitcast(integer) >> shift) & top;
        let exponent = (own - EXPONENT).binary(BinaryOp::Maximum, 1);
        let powers = [exponent, -exponent + (top - 1)].map(|exponent| {
            own.lt(top)
                .select(exponent.binary(BinaryOp::BitwiseLeftShift, shift).bitcast(real), f64::NAN)
                .reg
        });
        let function = builder.into_inner().finish(powers.into()).0;
        let result = (real, Layout::contiguous(largest.shape(), Order::C));
        let mut both =
            a.device().apply(&function, &[Arg::Array(&largest)], &[], &[result.clone(), result])?;
        Ok((f::multiply(a, both.remove(1))?, Self(both.remove(0))))
    }

    /// The eigenvalues or singular values of the matrices, from those of the scaled ones.
    pub fn values(&self, values: Array) -> Result<Array> {
        f::multiply(values, self.0.squeeze(-1)?)
    }

    /// The same for their vectors, in C order.
    pub fn vectors(&self, vectors: Array) -> Result<Array> {
        select(&f::isnan(&self.0)?, f64::NAN, vectors)?.into_order(Order::C)
    }
}
