//! Sums of exponentials. Each subtracts the greatest element first, so that nothing overflows.

use gpuarray_core::checked::{
    abs, add, astype, divide, equal, exp, greater, isfinite, log, log1p, logical_and, multiply,
    real, select, sign, subtract,
};
use gpuarray_core::internal::During;
use gpuarray_core::{Array, Axes, DType, Kind, Result, Ufunc, result_type};

/// `x` in the dtype in which results of `dtype` are computed.
fn widened(x: &Array, dtype: DType) -> Result<Array> {
    let dtype = if dtype.itemsize() < 4 { DType::F32 } else { dtype };
    converted(x.view(), dtype)
}

fn converted(x: Array, dtype: DType) -> Result<Array> {
    if x.dtype() == dtype { Ok(x) } else { astype(&x, dtype) }
}

/// Runs `work` in the dtype that `exp(x)` has, with axes that a reduction keeps.
fn normalised(x: &Array, axes: Axes, work: fn(&Array, Axes) -> Result<Array>) -> Result<Array> {
    let dtype = Ufunc::Exp.signature_for(&[x.into()])?[1];
    converted(work(&widened(x, dtype)?, Axes::keep(axes))?, dtype)
}

/// The greatest elements, or 0 for those that are not finite.
fn finite_peak(x: &Array, axes: Axes) -> Result<Array> {
    let peak = x.max(axes)?;
    select(&isfinite(&peak)?, &peak, 0)
}

/// `exp(x)` over its sum along `axes`, like `scipy.special.softmax`.
///
/// # Errors
/// If an axis is out of range, or has no elements.
///
/// ```
/// use gpuarray::{assert_close, scipy::special::softmax};
/// let scores = gpuarray::device("cpu")?.from_slice(&[1000.0, 1000.0])?;
/// assert_close!(softmax(&scores, -1)?, [0.5, 0.5]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn softmax(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    let work = |x: &Array, axes: Axes| {
        let powers = exp(&subtract(x, x.max(axes.clone())?)?)?;
        divide(&powers, powers.sum(axes)?)
    };
    normalised(x, axes.into(), work).during("softmax")
}

/// The logarithm of [`softmax`], which is finite even where that underflows.
///
/// # Errors
/// If an axis is out of range, or has no elements.
pub fn log_softmax(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    let work = |x: &Array, axes: Axes| {
        let shifted = subtract(x, finite_peak(x, axes.clone())?)?;
        subtract(&shifted, log(&exp(&shifted)?.sum(axes)?)?)
    };
    normalised(x, axes.into(), work).during("log_softmax")
}

/// `log(sum(exp(x)))` along `axes`, like `scipy.special.logsumexp`. No elements give -inf.
///
/// # Errors
/// If an axis is out of range.
///
/// ```
/// use gpuarray::{assert_close, scipy::special::logsumexp};
/// let x = gpuarray::device("cpu")?.from_nested([[1000.0, 1000.0]])?;
/// assert_close!(logsumexp(&x, 1)?, [1000.0 + 2f64.ln()]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn logsumexp(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    Ok(log_of_sum(x, None, axes.into(), false).during("logsumexp")?.0)
}

/// `log(sum(weights * exp(x)))`, which is NaN for a negative sum. An element whose weight is 0 is
/// left out, even if it is infinite or NaN.
///
/// # Errors
/// If the arrays do not broadcast, or an axis is out of range.
pub fn logsumexp_weighted(x: &Array, weights: &Array, axes: impl Into<Axes>) -> Result<Array> {
    Ok(log_of_sum(x, Some(weights), axes.into(), false).during("logsumexp")?.0)
}

/// The logarithm of the magnitude of `sum(weights * exp(x))`, and that sum's sign.
///
/// # Errors
/// If the arrays do not broadcast, or an axis is out of range.
pub fn logsumexp_signed(
    x: &Array,
    weights: Option<&Array>,
    axes: impl Into<Axes>,
) -> Result<(Array, Array)> {
    log_of_sum(x, weights, axes.into(), true).during("logsumexp")
}

/// The logarithm of the sum, or of its magnitude if `is_signed`, and its sign.
fn log_of_sum(
    x: &Array,
    weights: Option<&Array>,
    axes: Axes,
    is_signed: bool,
) -> Result<(Array, Array)> {
    let common = result_type(&[x.dtype(), weights.unwrap_or(x).dtype()])?;
    let is_inexact = matches!(common.kind(), Kind::Float | Kind::Complex);
    let dtype = x.device().info().inferred(if is_inexact { common } else { DType::F64 });
    let (mut x, weights) = (widened(x, dtype)?, weights.map(|it| widened(it, dtype)).transpose()?);
    if let Some(weights) = &weights {
        x = select(&equal(weights, 0)?, f64::NEG_INFINITY, &x)?;
    }
    let weighted = |terms: Array| weights.iter().try_fold(terms, multiply);
    let kept = Axes::keep(axes.clone());
    let (value, signs) = if x.size() == 0 {
        let total = x.sum(axes)?;
        (log(&total)?, total)
    } else if dtype.kind() == Kind::Complex {
        let peak = finite_peak(&real(&x)?, kept)?;
        let total = weighted(exp(&subtract(&x, &peak)?)?)?.sum(axes)?;
        let rest = if is_signed { log(&abs(&total)?)? } else { log(&total)? };
        (add(rest, peak.reshape(total.shape())?)?, sign(&total)?)
    } else {
        // The greatest elements are summed apart, so that the others count even beside a 1.
        let peak = x.max(kept)?;
        let is_peak = equal(&x, &peak)?;
        let lead = weighted(astype(&is_peak, x.dtype())?)?.sum(axes.clone())?;
        let rest = weighted(select(&is_peak, 0, exp(&subtract(&x, &peak)?)?)?)?.sum(axes)?;
        let peak = peak.reshape(lead.shape())?;
        let total = select(&equal(&peak, f64::NEG_INFINITY)?, 0, add(&lead, &rest)?)?;
        let size = |sum: &Array| if is_signed { abs(sum) } else { Ok(sum.view()) };
        let excess = multiply(&rest, &lead)?;
        let is_near_one = logical_and(equal(size(&lead)?, 1)?, greater(&excess, -0.5)?)?;
        let value = select(&is_near_one, log1p(&excess)?, log(&size(&total)?)?)?;
        let value = add(value, peak)?;
        let signs = select(&equal(&value, &value)?, sign(&total)?, f64::NAN)?;
        (value, signs)
    };
    let of_value = if is_signed { dtype.real_for()? } else { dtype };
    let value = if value.dtype().kind() == of_value.kind() { value } else { real(&value)? };
    Ok((converted(value, of_value)?, converted(signs, dtype)?))
}
