//! Products that go on from a given number, which may be what keeps them in range.

use super::reduce::{fold_axes, total_dtype};
use crate::array::{Arg, Array};
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::expr::{BinaryOp, Builder, Reg, Scaled};
use crate::layout::{Axes, Layout};

/// `first` multiplied or divided by the [`Scaled`] product whose two parts are given. The result
/// has their shape, and the significands' dtype.
pub(crate) fn apply_product(op: BinaryOp, first: &Array, product: &[Array]) -> Result<Array> {
    let (significands, mut builder) = (&product[0], Builder::default());
    let [a, b] = [(); 2].map(|()| Scaled::arguments(&mut builder, significands.dtype()));
    let value = a.join(&mut builder, op, b).value(&mut builder);
    let zero = first.device().filled_with(0.into(), DType::I64)?;
    apply(builder, value, &[first, &zero, significands, &product[1]].map(Arg::Array), significands)
}

/// The plain numbers for the two parts of a [`Scaled`] product.
pub(super) fn product_value(product: &[Array]) -> Result<Array> {
    let mut builder = Builder::default();
    let value = Scaled::arguments(&mut builder, product[0].dtype()).value(&mut builder);
    apply(builder, value, &[&product[0], &product[1]].map(Arg::Array), &product[0])
}

/// The `value` of a program for these arguments, in the dtype and memory order of `like`.
fn apply(builder: Builder, value: Reg, arguments: &[Arg], like: &Array) -> Result<Array> {
    let results = [(like.dtype(), Layout::dense_like(like.shape(), &[like.strides()]))];
    Ok(like.device().apply(&builder.finish(vec![value]).0, arguments, &[], &results)?.remove(0))
}

/// `numpy.prod` with its `initial`, which is 0-d. `dtype` is by default that of [`Array::prod`].
pub fn prod_from(initial: &Array, x: &Array, axes: Axes, dtype: Option<DType>) -> Result<Array> {
    let dtype = dtype.unwrap_or(total_dtype(x.dtype()));
    let product = || {
        let initial = initial.cast(dtype)?;
        if !dtype.is_inexact() {
            return crate::checked::multiply(x.prod_as(axes.clone(), dtype)?, initial);
        }
        let (wide, zeros) = (dtype.widened(), x.device().filled_with(0.into(), DType::I64)?);
        let lifted = [&x.cast(dtype)?.cast(wide)?, &zeros.broadcast_to(x.shape())?];
        let product = fold_axes(&lifted, &axes, &Scaled::fold(wide), &[wide, DType::I64])?;
        apply_product(BinaryOp::Multiply, &initial, &product)?.into_dtype(dtype)
    };
    product().during("prod")
}
