//! Derivatives of sampled functions, by finite differences.

use num_complex::Complex;

use super::spacing::Spacing;
use crate::array::{Array, Operand, Term};
use crate::dtype::Scalar;
use crate::error::{During, Result, bail};
use crate::layout::{Order, Tuple, resolve_axis};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::join::concat;
use crate::ops::reductions::ranges::along;
use crate::ops::reductions::reduce::mean_dtype;

/// The order of accuracy of [`Array::gradient`] at the two ends of the axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EdgeOrder {
    /// The slope of the line through two samples.
    #[default]
    First,
    /// The slope of the parabola through three.
    Second,
}

/// # Sampled functions: gradients
impl Array {
    /// The derivative along `axis`, like `numpy.gradient`: central differences, and one-sided ones at
    /// the ends. Floats keep their dtype, and the rest give f64.
    ///
    /// # Errors
    /// If the axis is out of range or has too few samples for `edges`, a step has axes, or the
    /// coordinates are not a vector with one for each sample.
    ///
    /// ```
    /// use gpuarray::EdgeOrder::{First, Second};
    /// let cpu = gpuarray::device("cpu")?;
    /// let squares = cpu.from_slice(&[0, 1, 4, 9])?;
    /// assert_eq!(squares.gradient(1, 0, First)?.to_vec::<f64>()?, [1.0, 2.0, 4.0, 5.0]);
    /// let x = cpu.from_slice(&[0, 2, 4, 6])?;
    /// assert_eq!(squares.gradient(&x, 0, Second)?.to_vec::<f64>()?, [0.0, 1.0, 2.0, 3.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn gradient<'a>(
        &self,
        spacing: impl Into<Spacing<'a>>,
        axis: isize,
        edges: EdgeOrder,
    ) -> Result<Array> {
        gradient(self, spacing.into(), axis, edges).during("gradient")
    }
}

fn gradient(y: &Array, spacing: Spacing, axis: isize, edges: EdgeOrder) -> Result<Array> {
    let axis = resolve_axis(axis, y.ndim())?;
    let (length, shape) = (y.shape()[axis], Tuple(y.shape()));
    let fewest = if edges == EdgeOrder::First { 2 } else { 3 };
    if length < fewest {
        bail!(Shape, "axis {axis} of shape {shape} needs at least {fewest} elements");
    }
    let samples = Samples { y: as_inexact(y)?, axis, edges };
    let parts = match spacing {
        Spacing::Step(step) => match step.term() {
            Term::Array(steps) if steps.ndim() > 0 => {
                bail!(Shape, "a step must be one number, but has shape {}", Tuple(steps.shape()))
            }
            step => samples.evenly(step)?,
        },
        Spacing::Coordinates(x) if x.shape() == [length] => samples.at(x)?,
        Spacing::Coordinates(x) => {
            bail!(
                Shape,
                "coordinates of shape {} do not fit axis {axis} of {shape}",
                Tuple(x.shape())
            )
        }
    };
    let parts = parts.into_iter().map(|part| part.into_dtype(samples.y.dtype()));
    let slopes = concat(&parts.collect::<Result<Vec<_>>>()?, axis)?;
    let flags = y.zeros_like()?.flags();
    let is_fortran = flags.is_f_contiguous() && !flags.is_c_contiguous();
    if is_fortran { slopes.into_order(Order::F) } else { Ok(slopes) }
}

/// Floats as they are, and the rest as the device's default float.
pub(super) fn as_inexact(a: &Array) -> Result<Array> {
    a.view().into_dtype(mean_dtype(a))
}

/// Its methods give the derivative at the start, in the middle and at the end.
struct Samples {
    y: Array,
    axis: usize,
    edges: EdgeOrder,
}

impl Samples {
    fn inner(&self) -> usize {
        self.y.shape()[self.axis] - 2
    }

    fn part(&self, start: usize, count: usize) -> Array {
        self.y.narrowed(self.axis, start, count)
    }

    /// The difference of samples that are `gap` apart, over `width`.
    fn slope(&self, start: usize, count: usize, gap: usize, width: Operand) -> Result<Array> {
        f::divide(f::subtract(self.part(start + gap, count), self.part(start, count))?, width)
    }

    /// The weighted sum of three neighbours.
    fn stencil(&self, start: usize, count: usize, [a, b, c]: [Operand; 3]) -> Result<Array> {
        let term = |weight, place| f::multiply(weight, self.part(start + place, count));
        f::add(f::add(term(a, 0)?, term(b, 1)?)?, term(c, 2)?)
    }

    fn evenly(&self, step: Term) -> Result<[Array; 3]> {
        let twice = match step {
            Term::Array(step) => f::multiply(2.0, step)?.into(),
            Term::Scalar(Scalar::Complex(step)) => (2.0 * step).into(),
            Term::Scalar(step) => (2.0 * step.cast::<f64>()).into(),
        };
        let middle = self.slope(0, self.inner(), 2, twice)?;
        if self.edges == EdgeOrder::First {
            let edge = |start| self.slope(start, 1, 1, step.into());
            return Ok([edge(0)?, middle, edge(self.inner())?]);
        }
        let edge = |start, [a, b, c]: [f64; 3]| {
            self.stencil(start, 1, [over(a, step)?, over(b, step)?, over(c, step)?])
        };
        Ok([edge(0, [-1.5, 2.0, -0.5])?, middle, edge(self.inner() - 1, [0.5, -2.0, 1.5])?])
    }

    fn at(&self, x: &Array) -> Result<[Array; 3]> {
        let widths = along(&as_inexact(x)?.diff(1, 0)?, self.axis, self.y.ndim());
        let first = widths.narrowed(0, 0, 1);
        // An even spacing leaves the middle sample out. Choosing on the device spares a wait.
        let is_even = f::equal(&widths, &first)?.all(..)?;
        let (even, uneven) = (self.evenly(Term::Array(&first))?, self.unevenly(&widths)?);
        let choose = |part: usize| select(&is_even, &even[part], &uneven[part]);
        Ok([choose(0)?, choose(1)?, choose(2)?])
    }

    fn unevenly(&self, widths: &Array) -> Result<[Array; 3]> {
        let parabola = |start, count, sample| {
            let (p, q) = (widths.narrowed(0, start, count), widths.narrowed(0, start + 1, count));
            self.stencil(start, count, parabola_weights(&p, &q, sample)?.map(Into::into))
        };
        let middle = parabola(0, self.inner(), 1)?;
        if self.edges == EdgeOrder::First {
            let edge = |start| self.slope(start, 1, 1, widths.narrowed(0, start, 1).into());
            return Ok([edge(0)?, middle, edge(self.inner())?]);
        }
        Ok([parabola(0, 1, 0)?, middle, parabola(self.inner() - 1, 1, 2)?])
    }
}

/// `weight / step`, which stays weak if the step is.
fn over(weight: f64, step: Term) -> Result<Operand<'static>> {
    Ok(match step {
        Term::Array(step) => f::divide(weight, step)?.into(),
        Term::Scalar(Scalar::Complex(step)) => (Complex::from(weight) / step).into(),
        Term::Scalar(step) => (weight / step.cast::<f64>()).into(),
    })
}

/// The weights of three samples, `p` and then `q` apart, in their parabola's slope at one of them.
fn parabola_weights(p: &Array, q: &Array, sample: usize) -> Result<[Array; 3]> {
    let span = f::add(p, q)?;
    let twice_and = |twice: &Array, once: &Array| f::add(f::multiply(2.0, twice)?, once);
    let [a, b, c] = match sample {
        0 => [f::negative(&twice_and(p, q)?)?, span.view(), f::negative(p)?],
        1 => [f::negative(q)?, f::subtract(q, p)?, p.view()],
        _ => [q.view(), f::negative(&span)?, twice_and(q, p)?],
    };
    let share =
        |weight, first: &Array, second: &Array| f::divide(weight, f::multiply(first, second)?);
    Ok([share(a, p, &span)?, share(b, p, q)?, share(c, q, &span)?])
}
