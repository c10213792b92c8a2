//! BLAS-style products that update an array: `out = alpha * product + beta * out`.
//!
//! - Axes before those of the matrices and vectors are batches. The operands' batches broadcast to
//!   the output's.
//! - To transpose an operand, pass a view such as [`Array::transpose`]. It is not copied.
//! - If `beta` is 0 the output's old contents are not read, and if `alpha` is 0 the operands are
//!   not, so NaN there does not spread.
//! - The operands may overlap the output. They act as if they had been copied first.
//! - The product is computed in a dtype that holds both operands and has the output's precision,
//!   so i8 operands sum into an i32 output without wrapping. It is rounded to that dtype before
//!   it is scaled. `alpha` and `beta` are weak, like every [`Scalar`], but scale f16 and bf16
//!   in f32.
//!
//! # Errors
//! Each function fails, and writes nothing, if the shapes do not fit, the devices differ, the
//! output is read-only, an integer scalar does not fit, or the result cannot be cast to the
//! output's dtype under [`Casting::SameKind`].

use num_complex::Complex;

use crate::array::Array;
use crate::dtype::{Casting, DType, Scalar};
use crate::error::{During, Result, bail};
use crate::layout::{Tuple, broadcast_shapes};
use crate::ops::elementwise::functions as f;

/// `c = alpha * a @ b + beta * c`, for shapes `(..., m, k)`, `(..., k, n)` and `(..., m, n)`.
///
/// # Errors
/// See [the module](self).
///
/// ```
/// use gpuarray::{DType, blas};
/// let cpu = gpuarray::device("cpu")?;
/// let a = cpu.from_slice(&[1.0f32, 2.0, 3.0, 4.0])?.reshape((2, 2))?;
/// let c = cpu.ones((2, 2), DType::F32)?;
/// blas::gemm(0.5, &a.transpose(), &a, -1, &c)?;
/// assert_eq!(c.to_vec::<f32>()?, [4.0, 6.0, 6.0, 9.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn gemm(
    alpha: impl Into<Scalar>,
    a: &Array,
    b: &Array,
    beta: impl Into<Scalar>,
    c: &Array,
) -> Result<()> {
    let product = |a: Array, b: Array| a.matmul(&b);
    update(alpha.into(), [(a, "mk"), (b, "kn"), (c, "mn")], beta.into(), product).during("gemm")
}

/// `y = alpha * a @ x + beta * y`, for shapes `(..., m, n)`, `(..., n)` and `(..., m)`.
///
/// # Errors
/// See [the module](self).
///
/// ```
/// let cpu = gpuarray::device("cpu")?;
/// let (a, x) = (cpu.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?, cpu.from_slice(&[1, 10])?);
/// gpuarray::blas::gemv(2, &a, &x, 1, &x)?;
/// assert_eq!(x.to_vec::<i32>()?, [43, 96]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn gemv(
    alpha: impl Into<Scalar>,
    a: &Array,
    x: &Array,
    beta: impl Into<Scalar>,
    y: &Array,
) -> Result<()> {
    let product = |a: Array, x: Array| a.matmul(&x.expand_dims(-1)?)?.squeeze(-1);
    update(alpha.into(), [(a, "mn"), (x, "n"), (y, "m")], beta.into(), product).during("gemv")
}

/// `a = alpha * outer(x, y) + beta * a`, for shapes `(..., m)`, `(..., n)` and `(..., m, n)`.
///
/// BLAS's own `ger` has a `beta` of 1. Nothing is conjugated: for `gerc`, pass `y.conj()`.
///
/// # Errors
/// See [the module](self).
///
/// ```
/// let cpu = gpuarray::device("cpu")?;
/// let (x, a) = (cpu.from_slice(&[1, 2])?, cpu.ones((2, 2), gpuarray::DType::I32)?);
/// gpuarray::blas::ger(10, &x, &x, 1, &a)?;
/// assert_eq!(a.to_vec::<i32>()?, [11, 21, 21, 41]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn ger(
    alpha: impl Into<Scalar>,
    x: &Array,
    y: &Array,
    beta: impl Into<Scalar>,
    a: &Array,
) -> Result<()> {
    let product = |x: Array, y: Array| f::multiply(x.expand_dims(-1)?, y.expand_dims(-2)?);
    update(alpha.into(), [(x, "m"), (y, "n"), (a, "mn")], beta.into(), product).during("ger")
}

/// The two operands and the output, each with a letter for each of its last axes.
type Signature<'a> = [(&'a Array, &'static str); 3];

fn update(
    alpha: Scalar,
    signature: Signature,
    beta: Scalar,
    product: impl FnOnce(Array, Array) -> Result<Array>,
) -> Result<()> {
    let [(a, _), (b, _), (out, _)] = signature;
    [a, b].iter().try_for_each(|operand| operand.check_on(out.device()))?;
    out.check_writable()?;
    check_shapes(signature)?;
    let dtype = out.inferred(a.dtype().promote(b.dtype()).promote(out.dtype().real_part()));
    check_cast(alpha.promote(beta.promote(dtype)), out.dtype())?;

    out.device().indivisibly(|| {
        let new =
            scaled(alpha, || product(a.view().into_dtype(dtype)?, b.view().into_dtype(dtype)?))?;
        let old = scaled(beta, || out.view().into_dtype(out.promoted(dtype)))?;
        out.overwrite(match (new, old) {
            (Some(new), Some(old)) => f::add(new, old)?.into(),
            (Some(term), None) | (None, Some(term)) => term.into(),
            (None, None) => 0.into(),
        })
    })
}

/// `factor * term`, or nothing if `factor` is 0.
fn scaled(factor: Scalar, term: impl FnOnce() -> Result<Array>) -> Result<Option<Array>> {
    let value: Complex<f64> = factor.cast();
    if value == Complex::ZERO {
        return Ok(None);
    }
    let term = term()?;
    // Multiplying by 1 would put NaN beside the infinite part of a complex number.
    if value == Complex::ONE {
        return Ok(Some(term));
    }
    let wide = term.dtype().widened();
    f::multiply(factor, term.into_dtype(wide)?).map(Some)
}

fn check_cast(result: DType, out: DType) -> Result<()> {
    if !result.can_cast(out, Casting::SameKind) {
        bail!(
            DType,
            "the operands, alpha and beta give {result}, which cannot go into an output of {out} \
             under the same_kind rule"
        );
    }
    Ok(())
}

/// Checks that each letter stands for one size, and that the batches broadcast to the output's.
fn check_shapes(signature: Signature) -> Result<()> {
    let split = signature.map(|(array, letters)| {
        let (batch, core) = array.shape().split_at(array.ndim().checked_sub(letters.len())?);
        Some((batch, letters.chars().zip(core)))
    });
    if let [Some((a_batch, a)), Some((b_batch, b)), Some((batch, out))] = split {
        let sizes: Vec<_> = a.chain(b).chain(out).collect();
        let agree = sizes.iter().all(|(x, m)| sizes.iter().all(|(y, n)| x != y || m == n));
        let spreads = |from| broadcast_shapes(from, batch).is_ok_and(|both| both[..] == *batch);
        if agree && spreads(a_batch) && spreads(b_batch) {
            return Ok(());
        }
    }
    let [a, b, out] = signature.map(|(array, _)| Tuple(array.shape()));
    let [for_a, for_b, for_out] = signature
        .map(|(_, letters)| letters.chars().flat_map(|c| [',', ' ', c]).collect::<String>());
    bail!(
        Shape,
        "shapes {a} and {b} with an output of {out} do not fit (...{for_a}) and (...{for_b}) \
         with (...{for_out}), where the batch axes must broadcast to the output's"
    )
}
