//! Powers whose exponent is compiled in, so that GPUs can use products and roots.

use std::sync::{Arc, OnceLock};

use crate::dtype::{DType, Scalar};
use crate::expr::{BinaryOp, Builder, HALVES, Program};

const DTYPES: [DType; 4] = [DType::F16, DType::BF16, DType::F32, DType::F64];

/// The function `x ** exponent` in `dtype`, if that is such a power.
pub(crate) fn fixed_power(exponent: Scalar, dtype: DType) -> Option<Arc<Program>> {
    static PROGRAMS: [[OnceLock<Arc<Program>>; HALVES.len()]; DTYPES.len()] =
        [const { [const { OnceLock::new() }; HALVES.len()] }; DTYPES.len()];
    let exponent: f64 = exponent.cast();
    let row = DTYPES.iter().position(|&float| float == dtype)?;
    let column = HALVES.iter().position(|&halves| f64::from(halves) == 2.0 * exponent)?;
    let build = || {
        let mut builder = Builder::default();
        let base = builder.arguments([dtype].into_iter())[0];
        let base = builder.cast(base, dtype.widened());
        let exponent = builder.constant(exponent, dtype.widened());
        let power = builder.binary(BinaryOp::Pow, base, exponent);
        let rounded = builder.cast(power, dtype);
        builder.finish(vec![rounded]).0
    };
    Some(PROGRAMS[row][column].get_or_init(build).clone())
}
