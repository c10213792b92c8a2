//! The mode functions on the device, by the scaled recurrence of `hermite.rs`.

use std::cell::RefCell;
use std::f64::consts::LN_2;

use super::MOST_POINTS;
use super::hermite::{RESCALE_BITS, ground_state_peak};
use crate::array::{Arg, Array};
use crate::dtype::Constant;
use crate::error::{During, Result, bail};
use crate::expr::UnaryOp::{Abs, Exp, Sqrt};
use crate::expr::{Builder, Formula};
use crate::layout::Layout;
use crate::ops::elementwise::composite::clip;
use crate::ops::reductions::reduce::mean_dtype;

/// This far beyond its turning point, a mode function is below the least f64.
const TAIL: f64 = 40.0;

/// The mode function `φ[mode]` at each element of `x`: Reikna's `harmonic(mode)(x)`.
///
/// The result has the dtype of `x`, or f64 for integers. It takes time in proportion to `mode`.
///
/// # Errors
/// If `x` is complex, or `mode` is 32768 or more.
///
/// ```
/// let x = gpuarray::device("cpu")?.from_slice(&[0.0f64])?;
/// let peak = gpuarray::dht::harmonic(0, &x)?.item::<f64>()?;
/// assert!((peak - std::f64::consts::PI.powf(-0.25)).abs() < 1e-15);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn harmonic(mode: usize, x: &Array) -> Result<Array> {
    evaluate(mode, x).during("harmonic")
}

fn evaluate(mode: usize, x: &Array) -> Result<Array> {
    if x.dtype().is_complex() {
        bail!(DType, "the positions must be real, not {}", x.dtype());
    }
    if mode >= MOST_POINTS {
        bail!(Value, "the mode is {mode}, but must be below {MOST_POINTS}");
    }
    let dtype = mean_dtype(x);
    // With `x` bounded, no step of the recurrence can outrun the rescaling.
    let (wide, reach) = (dtype.widened(), (2.0 * mode as f64 + 1.0).sqrt() + TAIL);
    let x = clip(&x.cast(wide)?, -reach, reach)?;

    let builder = RefCell::new(Builder::default());
    let given = builder.borrow_mut().arguments([wide; 2].into_iter());
    let [degree, position] = [0, 1].map(|k| Formula { builder: &builder, reg: given[k] });
    let value = recurrence(degree, position).reg;
    let program = builder.into_inner().finish(vec![value]).0;

    let arguments = [Arg::Scalar(Constant::cast(mode, wide)), Arg::Array(&x)];
    let result = (dtype, Layout::dense_like(x.shape(), &[x.strides()]));
    Ok(x.device().apply(&program, &arguments, &[], &[result])?.remove(0))
}

fn recurrence<'b>(mode: Formula<'b>, x: Formula<'b>) -> Formula<'b> {
    let (builder, limit) = (x.builder, 2f64.powi(RESCALE_BITS));
    let first = [0.0, 0.0, ground_state_peak(), 0.0].map(|value| x.constant(value, x.dtype()).reg);
    let variables = builder.borrow_mut().start_loop(&first);
    let [m, previous, current, bits] = [0, 1, 2, 3].map(|k| Formula { builder, reg: variables[k] });
    let goes_on = m.lt(mode);
    builder.borrow_mut().leave_unless(goes_on.reg);

    let next = (x * current - (m * 0.5).unary(Sqrt) * previous) / ((m + 1) * 0.5).unary(Sqrt);
    let is_large = next.unary(Abs).gt(limit);
    let shrunk = |term: Formula<'b>| is_large.select(term * limit.recip(), term);
    let stepped =
        [m + 1, shrunk(current), shrunk(next), is_large.select(bits + RESCALE_BITS, bits)];
    builder.borrow_mut().end_loop(goes_on.reg, &variables, &stepped.map(|value| value.reg));

    // The scale goes on in two halves, since the whole can underflow where the result does not.
    let half_scale = (bits * (LN_2 / 2.0) - x * x * 0.25).unary(Exp);
    current * half_scale * half_scale
}
