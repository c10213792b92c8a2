//! Removes the jumps from a signal that wraps around.

use crate::array::{Array, Operand, Term};
use crate::dtype::Kind;
use crate::error::{During, Result, bail};
use crate::layout::resolve_axis;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;

/// # Sampled functions: phases
impl Array {
    /// The signal along `axis`, shifted by whole periods so that no step exceeds half a period, like
    /// `numpy.unwrap`. Steps below `least_jump` are left as they are. Integers stay integers if the
    /// period is one.
    ///
    /// # Errors
    /// If the axis is out of range, or the result would be complex or unsigned.
    ///
    /// ```
    /// let degrees = gpuarray::device("cpu")?.from_slice(&[340, 350, 0, 10])?;
    /// assert_eq!(degrees.unwrap_phase(360, None, -1)?.to_vec::<i32>()?, [340, 350, 360, 370]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "unwrap")]
    pub fn unwrap_phase<'a>(
        &self,
        period: impl Into<Operand<'a>>,
        least_jump: Option<f64>,
        axis: isize,
    ) -> Result<Array> {
        unwrap_phase(self, period.into().term(), least_jump, axis).during("unwrap")
    }
}

fn unwrap_phase(p: &Array, period: Term, least_jump: Option<f64>, axis: isize) -> Result<Array> {
    let axis = resolve_axis(axis, p.ndim())?;
    let dtype = p.promoted(period.dtype_beside(Term::Array(p)));
    if dtype.is_complex() {
        bail!(DType, "not defined for {dtype}");
    } else if dtype.kind() == Kind::Unsigned {
        bail!(Overflow, "{dtype} cannot hold a step down; cast to a signed dtype first");
    }
    let unwrapped = p.cast(dtype)?;
    if p.shape()[axis] < 2 {
        return Ok(unwrapped);
    }
    let period = match period {
        Term::Array(period) => period.cast(dtype)?,
        Term::Scalar(period) => p.device().full((), period, dtype)?,
    };
    let steps = p.diff(1, axis as isize)?.into_dtype(dtype)?;
    let half =
        if dtype.is_inexact() { f::divide(&period, 2) } else { f::floor_divide(&period, 2) }?;
    let shortest = f::subtract(f::remainder(f::add(&steps, &half)?, &period)?, &half)?;
    // A step of just half a period could go either way, and keeps its sign.
    let is_tie = f::equal(f::subtract(&half, &shortest)?, &period)?;
    let shortest = select(&f::logical_and(is_tie, f::greater(&steps, 0)?)?, &half, shortest)?;
    let least: Operand = match least_jump {
        Some(least) => least.into(),
        None => f::divide(&period, 2)?.into(),
    };
    let is_small = f::less(f::abs(&steps)?, least)?;
    let shifts = select(&is_small, 0, f::subtract(shortest, &steps)?)?;
    let rest = |a: &Array| a.narrowed(axis, 1, p.shape()[axis] - 1);
    let shifted = f::add(rest(&unwrapped), shifts.cumulative_sum_as(axis, dtype)?)?;
    rest(&unwrapped).overwrite(shifted.into())?;
    Ok(unwrapped)
}
