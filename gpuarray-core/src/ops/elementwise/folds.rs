//! `Iterator::sum` and `Iterator::product` of arrays.

use std::borrow::Borrow;
use std::iter::{Product, Sum};

use super::binary;
use crate::array::Array;
use crate::device::default_device;
use crate::dtype::DType;
use crate::error::{Result, or_panic};
use crate::expr::BinaryOp;

fn fold(
    op: BinaryOp,
    identity: i8,
    mut arrays: impl Iterator<Item = impl Borrow<Array>>,
) -> Result<Array> {
    let Some(first) = arrays.next() else {
        // The narrowest number leaves the dtype of what it meets alone.
        return default_device()?.full((), identity, DType::I8);
    };
    let start = match first.borrow() {
        // Between bools, `+` would be "or".
        mask if mask.dtype() == DType::Bool => mask.cast(DType::I64),
        first => first.cast(first.dtype()),
    };
    drop(first);
    arrays.try_fold(start?, |total, array| binary(op, total, array.borrow()))
}

macro_rules! folds {
    ($($(#[$doc:meta])* $Trait:ident [$($life:lifetime)?] $item:ty: $method:ident $op:ident $identity:literal;)*) => {$(
        $(#[$doc])*
        impl<$($life)?> $Trait<$item> for Array {
            #[track_caller]
            fn $method<I: Iterator<Item = $item>>(arrays: I) -> Array {
                or_panic(fold(BinaryOp::$op, $identity, arrays))
            }
        }
    )*};
}

folds! {
    /// Adds the arrays with `+`, and panics where that does. As with Python's `sum`, bools are
    /// counted. No arrays give a 0-d int8 zero on the default device.
    ///
    /// ```
    /// use gpuarray::{Array, array, assert_close};
    /// let a = array![[1.0, 2.0], [3.0, 4.0]]?;
    /// assert_close!(a.rows().map(|row| row.square()).sum::<Array>(), [10, 20]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    Sum [] Array: sum Add 0;
    /// As for owned arrays.
    Sum ['a] &'a Array: sum Add 0;
    /// Multiplies the arrays' elements with `*`, and panics where that does. No arrays give a 0-d
    /// int8 one on the default device.
    Product [] Array: product Multiply 1;
    /// As for owned arrays.
    Product ['a] &'a Array: product Multiply 1;
}
