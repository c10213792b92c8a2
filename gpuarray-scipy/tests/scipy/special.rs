//! Special functions, as Rust calls them.

use gpuarray::DType::{ComplexF32, F32};
use gpuarray::scipy::special;
use gpuarray::{Axes, ErrorKind, Result, assert_close};

#[test]
fn special_functions_take_arrays_and_numbers() -> Result<()> {
    for device in crate::devices() {
        let x = device.from_slice(&[0.25f32, 0.5, 0.75])?;
        let y = special::betainc(2, 1.0, special::ndtr(special::ndtri(&x)?)?)?;
        assert_eq!(y.dtype(), F32);
        assert_close!(y, [0.0625, 0.25, 0.5625]);
        assert_eq!(special::gamma(&x * 8)?.to_vec::<f32>()?, [1.0, 6.0, 120.0]);
    }
    Ok(())
}

#[test]
fn special_sums_of_exponentials_do_not_overflow() -> Result<()> {
    for device in crate::devices() {
        let x = device.from_nested([[200f32, 200.0]])?;
        assert_close!(special::logsumexp(&x, Axes::keep(1))?, [[200.0 + 2f32.ln()]]);
        assert_close!(special::log_softmax(&x, -1)?.exp(), special::softmax(&x, ..)?);
        let weights = device.from_slice(&[1f32, -2.0])?;
        let (magnitude, sign) = special::logsumexp_signed(&x, Some(&weights), 1)?;
        assert_close!(magnitude * sign, [-200.0]);
    }
    Ok(())
}

#[test]
fn special_functions_refuse_bad_operands_by_name() -> Result<()> {
    let device = gpuarray::device("cpu")?;
    let (two, three) = (device.ones(2, F32)?, device.ones(3, F32)?);
    for (result, kind, message) in [
        (special::beta(&two, &three), ErrorKind::Shape, "beta: shapes [2] and [3] do not"),
        (special::beta(1, 2), ErrorKind::Value, "beta: no operand is an array"),
        (special::j0(two.astype(ComplexF32)), ErrorKind::DType, "j0: takes only real"),
        (special::softmax(&two, 1), ErrorKind::Axis, "softmax: "),
    ] {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), kind);
        assert!(error.to_string().starts_with(message), "{error}");
    }
    Ok(())
}
