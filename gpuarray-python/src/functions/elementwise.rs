//! The functions that are built on the op table, and evaluation.

use gpuarray::{BitOrder, checked};

use crate::convert::{ArrayLike, Arrays, Term, Type, worded};

worded!(Bits(BitOrder): "big" => BitOrder::Big, "little" => BitOrder::Little);

functions! {
    released_if_waiting:
    evaluate(arrays: Arrays) => gpuarray::eval(&arrays.0);
    divmod(a: Term, b: Term) => checked::divmod(a, b);
    isclose(a: ArrayLike, b: Term, rtol: Term, atol: Term, equal_nan: bool)
        => a.isclose_within(b, rtol, atol, equal_nan);
    array_equal(a: ArrayLike, b: ArrayLike, equal_nan: bool) => a.array_equal(&b, equal_nan);
    round_to(x: ArrayLike, decimals: i32) => checked::round_to(&x, decimals);
    nan_to_num(x: ArrayLike, nan: f64, posinf: Option<f64>, neginf: Option<f64>)
        => checked::nan_to_num(&x, nan, posinf, neginf);
    packbits(x: ArrayLike, axis: isize, order: Bits) => x.packbits(axis, order.0);
    unpackbits(x: ArrayLike, axis: isize, count: Option<usize>, order: Bits)
        => x.unpackbits(axis, count, order.0);
    result_type(dtypes: Vec<Type>)
        => gpuarray::result_type(&dtypes.iter().map(|dtype| dtype.0).collect::<Vec<_>>());
}
