//! The functions that are built on the op table, and evaluation.

use gpuarray::{Tolerance, checked};

use crate::convert::{ArrayLike, Arrays, Term, Type};

fn tolerance(rtol: f64, atol: f64, equal_nan: bool) -> Tolerance {
    let tolerance = Tolerance::new(rtol, atol);
    if equal_nan { tolerance.equal_nan() } else { tolerance }
}

functions! {
    released_if_waiting:
    evaluate(arrays: Arrays) => gpuarray::eval(&arrays.0);
    divmod(a: Term, b: Term) => checked::divmod(a, b);
    isclose(a: ArrayLike, b: Term, rtol: f64, atol: f64, equal_nan: bool)
        => checked::isclose(&a, b, tolerance(rtol, atol, equal_nan));
    array_equal(a: ArrayLike, b: ArrayLike, equal_nan: bool) => a.array_equal(&b, equal_nan);
    round_to(x: ArrayLike, decimals: i32) => checked::round_to(&x, decimals);
    nan_to_num(x: ArrayLike, nan: f64, posinf: Option<f64>, neginf: Option<f64>)
        => checked::nan_to_num(&x, nan, posinf, neginf);
    result_type(dtypes: Vec<Type>)
        => gpuarray::result_type(&dtypes.iter().map(|dtype| dtype.0).collect::<Vec<_>>());
}
