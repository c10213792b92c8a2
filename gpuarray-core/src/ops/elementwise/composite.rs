//! Elementwise functions that are made of the table's operations, and fuse like them.

use super::functions as f;
use crate::array::{Arg, Array, Call, Operand, Term};
use crate::dtype::{DType, Scalar};
use crate::error::{During, Result, bail, or_panic};
use crate::graph::Op;
use crate::ops::reductions::reduce::total_dtype;

/// The checked twin of [`Array::astype`].
///
/// # Errors
/// If the device lacks `dtype`.
pub fn astype(x: &Array, dtype: DType) -> Result<Array> {
    x.cast(dtype)
}

/// `a` where `condition` is nonzero and `b` elsewhere, like `numpy.where`.
///
/// # Errors
/// If the shapes do not broadcast, the devices differ, or an integer scalar does not fit.
#[doc(alias = "where")]
pub fn select<'a, 'b>(
    condition: &Array,
    a: impl Into<Operand<'a>>,
    b: impl Into<Operand<'b>>,
) -> Result<Array> {
    let (a, b) = (a.into(), b.into());
    let (a, b) = (a.term(), b.term());
    let dtype = condition.inferred(a.dtype_beside(b).promote(b.dtype_beside(a)));
    let call = || {
        Ok(Call::new(
            Op::Select,
            [Arg::Array(condition), a.to_arg(dtype)?, b.to_arg(dtype)?],
            dtype,
        ))
    };
    call().and_then(Call::defer).during("select")
}

/// Each element limited to `min..=max`, like `numpy.clip`. NaN in any operand gives NaN.
///
/// For one bound, use `maximum` or `minimum`.
///
/// # Errors
/// If the shapes do not broadcast, the devices differ, or an integer bound lies beyond the far end
/// of an integer dtype.
pub fn clip<'a>(
    x: &Array,
    min: impl Into<Operand<'a>>,
    max: impl Into<Operand<'a>>,
) -> Result<Array> {
    // As in NumPy, an integer bound that lies beyond the dtype on its own side limits nothing.
    let (lowest, highest) = x.dtype().integer_range();
    let within = |bound: Operand<'a>, limit: &dyn Fn(i128) -> i128| match bound.term() {
        Term::Scalar(Scalar::Int(n)) if x.dtype().is_integer() => Scalar::Int(limit(n)).into(),
        _ => bound,
    };
    let min = within(min.into(), &|n| n.max(lowest));
    let max = within(max.into(), &|n| n.min(highest));
    // Both bounds take part in promotion before either is applied.
    let dtype = [&min, &max].iter().fold(x.dtype(), |dtype, bound| match bound.term() {
        Term::Array(array) => dtype.promote(array.dtype()),
        Term::Scalar(scalar) => scalar.promote(dtype),
    });
    x.cast(x.inferred(dtype)).and_then(|x| f::minimum(f::maximum(x, min)?, max)).during("clip")
}

/// Replaces NaN and the infinities, like `numpy.nan_to_num`, in both parts of complex numbers.
///
/// `None` for an infinity stands for the dtype's greatest or least finite number.
///
/// # Errors
/// None. It returns a `Result` only to match the other functions of this module.
pub fn nan_to_num(x: &Array, nan: f64, posinf: Option<f64>, neginf: Option<f64>) -> Result<Array> {
    if !x.dtype().is_inexact() {
        return x.cast(x.dtype());
    }
    let largest = x.dtype().max_finite();
    let replace = |part: &Array| {
        let part = select(&f::equal(part, f64::INFINITY)?, posinf.unwrap_or(largest), part)
            .and_then(|kept| {
                let kept = select(&f::isnan(part)?, nan, kept)?;
                select(&f::equal(part, f64::NEG_INFINITY)?, neginf.unwrap_or(-largest), kept)
            });
        part.during("nan_to_num")
    };
    map_parts(x, replace)
}

/// Each element rounded to `decimals` places, like `numpy.round`. A negative number counts places
/// before the point. As in NumPy it scales, rounds ties to even and scales back, all in the dtype.
///
/// # Errors
/// If `x` is `bool` and `decimals` is not 0.
pub fn round_to(x: &Array, decimals: i32) -> Result<Array> {
    if decimals == 0 || decimals > 0 && x.dtype().is_integer() {
        return f::round(x);
    } else if x.dtype() == DType::Bool {
        bail!(DType, "round_to: bool has no decimals to round to {decimals} places");
    } else if x.dtype().is_integer() && !x.device().info().has_f64 {
        return round_integers(x, decimals.unsigned_abs())
            .and_then(|rounded| rounded.into_dtype(x.dtype())?.into_order(x.layout().any_order()))
            .during("round_to");
    }
    // NumPy's power is this product, which rounds unlike `powi`. It is infinite from 309 on.
    let scale = (0..decimals.unsigned_abs().min(309)).fold(1.0, |scale, _| scale * 10.0);
    let round = |part: &Array| match decimals > 0 {
        true => f::divide(f::round(&f::multiply(part, scale)?)?, scale),
        false => f::multiply(f::round(&f::divide(part, scale)?)?, scale),
    };
    map_parts(x, round)
        .and_then(|rounded| rounded.into_dtype(x.dtype())?.into_order(x.layout().any_order()))
        .during("round_to")
}

/// The nearest multiples of a power of ten, by integer arithmetic, since f32 would lose digits.
fn round_integers(x: &Array, zeros: u32) -> Result<Array> {
    let wide = x.cast(total_dtype(x.dtype()))?;
    let fits = |unit: &i128| *unit <= wide.dtype().integer_range().1;
    let Some(unit) = 10i128.checked_pow(zeros).filter(fits) else { return x.zeros_like() };
    let (units, rest) = f::divmod(&wide, Scalar::Int(unit))?;
    // An odd count tips a tie upwards.
    let is_up = f::greater(f::add(rest, f::bitwise_and(&units, 1)?)?, Scalar::Int(unit / 2))?;
    f::multiply(f::add(units, is_up)?, Scalar::Int(unit))
}

/// `function` of a real array, or of each part of a complex one.
pub(crate) fn map_parts(x: &Array, function: impl Fn(&Array) -> Result<Array>) -> Result<Array> {
    if !x.dtype().is_complex() {
        return function(x);
    }
    from_parts(&function(&x.real())?, &function(&x.imag())?)
}

/// The complex numbers with these parts, which have one dtype.
pub(crate) fn from_parts(real: &Array, imaginary: &Array) -> Result<Array> {
    let parts = [Arg::Array(real), Arg::Array(imaginary)];
    Call::new(Op::Complex, parts, real.dtype().complex_for()?).defer()
}

/// # Elementwise: selecting and clipping
impl Array {
    /// `a` where this array is nonzero and `b` elsewhere, like `numpy.where(self, a, b)`.
    ///
    /// # Panics
    /// Where [`checked::select`](crate::checked::select) returns an error.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[-1, 2, -3])?;
    /// assert_eq!(a.gt(0).select(&a, 0).to_vec::<i32>()?, [0, 2, 0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("where", "where_cond"))]
    #[track_caller]
    pub fn select<'a, 'b>(&self, a: impl Into<Operand<'a>>, b: impl Into<Operand<'b>>) -> Array {
        or_panic(select(self, a, b))
    }

    /// Each element limited to `min..=max`, like `numpy.clip`. NaN in any operand gives NaN.
    ///
    /// # Panics
    /// Where [`checked::clip`](crate::checked::clip) returns an error.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[-1, 2, 9])?;
    /// assert_eq!(a.clip(0, 5).to_vec::<i32>()?, [0, 2, 5]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "clamp")]
    #[track_caller]
    pub fn clip<'a>(&self, min: impl Into<Operand<'a>>, max: impl Into<Operand<'a>>) -> Array {
        or_panic(clip(self, min, max))
    }

    /// Each element rounded to `decimals` places, like `numpy.round`.
    ///
    /// # Panics
    /// Where [`checked::round_to`](crate::checked::round_to) returns an error.
    #[track_caller]
    pub fn round_to(&self, decimals: i32) -> Array {
        or_panic(round_to(self, decimals))
    }

    /// Replaces NaN and the infinities, like `numpy.nan_to_num`.
    ///
    /// `None` for an infinity stands for the dtype's greatest or least finite number.
    #[track_caller]
    pub fn nan_to_num(&self, nan: f64, posinf: Option<f64>, neginf: Option<f64>) -> Array {
        or_panic(nan_to_num(self, nan, posinf, neginf))
    }
}
