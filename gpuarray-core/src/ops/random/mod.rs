//! A seedable, counter-based generator of random arrays.
//!
//! An element's bits are Philox of (its position in C order, the draw's number) under the
//! generator's key. Nothing else enters, so no launch shape, fusion or backend can change them.

mod bits;
mod draw;
pub(crate) mod inline;
mod parameters;
mod samplers;
mod state;

use std::ops::Bound::{Excluded, Included};
use std::ops::RangeBounds;

pub use covariance::{Covariance, Factoring};
use parameters::{array_bounds, check_span, integer_parameters};
use samplers::uniform;
pub use state::State;

use crate::array::{Arg, Array, Operand, Term};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::{During, Result};
use crate::expr::{Builder, Instr, philox};
use crate::layout::{Layout, Order, Shape};

/// A stream of random arrays on one device, like `numpy.random.Generator` with other numbers.
///
/// A seed gives the same integers and uniform numbers on every backend. The other distributions
/// differ by the rounding of their functions, which can rarely turn a rejection another way.
/// Drawing fuses like any elementwise operation, so samples that are only summed are never stored.
///
/// A clone goes on with the same numbers, and a [`State`] can be stored. A call that fails leaves
/// the stream where it was.
///
/// ```
/// use gpuarray::{DType, random::Generator};
/// let mut rng = Generator::new(gpuarray::device("cpu")?, 7);
/// let (x, y) = (rng.random(100_000, DType::F32)?, rng.random(100_000, DType::F32)?);
/// let pi = 4.0 * (x.square() + y.square()).lt(1).mean(..)?.item::<f64>()?;
/// assert!((pi - 3.14).abs() < 0.03);
/// # Ok::<(), gpuarray::Error>(())
/// ```
///
/// # Parameters
///
/// Parameters are scalars, or arrays that broadcast to `shape`. A scalar out of its range is an
/// error.
///
/// A distribution of real numbers takes a real floating-point `dtype`. An element out of its range
/// gives NaN, unless the generator is [`checking_elements`](Self::checking_elements).
///
/// A distribution of counts takes an integer or real floating-point `dtype`, and a count that is too
/// great for an integer one, or for i64, becomes the greatest that fits. It waits for the device to
/// check parameters that are arrays, and NaN is out of range.
#[derive(Clone, Debug)]
pub struct Generator {
    device: Device,
    state: State,
    checks_elements: bool,
}

/// # Streams and uniform draws
impl Generator {
    /// The start of the stream for `seed`.
    pub fn new(device: Device, seed: u64) -> Self {
        Self::from_state(device, State { key: seed, draws: 0, children: 0 })
    }

    /// The stream that goes on from `state`.
    pub fn from_state(device: Device, state: State) -> Self {
        Self { device, state, checks_elements: false }
    }

    /// Where the stream now stands.
    pub fn state(&self) -> State {
        self.state
    }

    /// The same stream, in which a parameter's element that is out of range is always an error,
    /// and never gives NaN. A draw whose parameters are arrays then waits for the device.
    #[must_use]
    pub fn checking_elements(self) -> Self {
        Self { checks_elements: true, ..self }
    }

    /// The device on which it draws.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The same stream, from where it now stands, on another device.
    #[must_use]
    pub fn to_device(&self, device: Device) -> Self {
        Self { device, ..*self }
    }

    /// A new stream that is independent of this one and of its other children. What this one
    /// draws, before or after, changes neither.
    #[must_use]
    pub fn spawn(&mut self) -> Self {
        self.state.children = self.state.children.wrapping_add(1);
        // No draw ever gets as far as this block.
        let key = philox([self.state.children, u64::MAX], self.state.key)[0];
        Self { state: State { key, draws: 0, children: 0 }, ..*self }
    }

    /// Makes one draw, which is a whole stream that is independent of this one and its children.
    pub(crate) fn draw_stream(&mut self) -> Self {
        // No element has this position.
        let key = philox([u64::MAX, self.state.draws], self.state.key)[0];
        self.state.draws = self.state.draws.wrapping_add(1);
        Self { state: State { key, draws: 0, children: 0 }, ..*self }
    }

    /// Uniform numbers from 0 up to, and never reaching, 1.
    #[doc(alias = "rand")]
    pub fn random(&mut self, shape: impl Into<Shape>, dtype: DType) -> Result<Array> {
        self.draw_from(&uniform::UNIT, [], shape.into(), dtype).during("random")
    }

    /// Uniform numbers from `low` up to, and never reaching, `high`. Both are rounded to `dtype`.
    pub fn uniform<'a, 'b>(
        &mut self,
        low: impl Into<Operand<'a>>,
        high: impl Into<Operand<'b>>,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let (low, high) = (low.into(), high.into());
        let (low, high) = (low.term(), high.term());
        check_span(low, high, dtype)
            .and_then(|()| self.draw_from(&uniform::REAL, [low, high], shape.into(), dtype))
            .during("uniform")
    }

    /// Integers from `range`, each exactly as likely as any other. `dtype` is an integer dtype or
    /// `bool` that holds them all, and gives the range any end that it lacks.
    ///
    /// ```
    /// use gpuarray::{DType, random::Generator};
    /// let dice = Generator::new(gpuarray::device("cpu")?, 1).integers(1..=6, 600, DType::U8)?;
    /// assert_eq!((dice.min(..)?.item::<u8>()?, dice.max(..)?.item::<u8>()?), (1, 6));
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "randint")]
    pub fn integers<I: Into<Scalar> + Copy>(
        &mut self,
        range: impl RangeBounds<I>,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let [start, end] = [range.start_bound(), range.end_bound()].map(|b| b.map(|&n| n.into()));
        integer_parameters(start, end, dtype)
            .and_then(|parameters| self.draw(shape.into(), dtype, parameters, uniform::integer))
            .during("integers")
    }

    /// As [`integers`](Self::integers), from `low` up to `high`, which is included if `endpoint`.
    /// The bounds may be arrays, whose check waits for the device.
    ///
    /// # Errors
    /// If a bound is no integer, or a pair has no integers between them, or some that `dtype` lacks.
    pub fn integers_between<'a, 'b>(
        &mut self,
        low: impl Into<Operand<'a>>,
        high: impl Into<Operand<'b>>,
        endpoint: bool,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let (low, high) = (low.into(), high.into());
        match [low.term(), high.term()] {
            [Term::Scalar(low), Term::Scalar(high)] => {
                let end = if endpoint { Included(high) } else { Excluded(high) };
                self.integers((Included(low), end), shape, dtype)
            }
            bounds => array_bounds(bounds, endpoint, dtype)
                .and_then(|bounds| self.draw(shape.into(), dtype, bounds, uniform::integer_between))
                .during("integers"),
        }
    }
}

// In the order in which rustdoc shows their methods, which is after those above.
mod distributions;
mod choice;
mod permutation;
mod vectors;
mod covariance;

/// Either half of Philox for each element's counter and key, for the tests of its published values.
pub fn philox_on_device(operands: [&Array; 3], upper: bool) -> Result<Array> {
    let mut builder = Builder::default();
    let words = builder.arguments([DType::U64; 3].into_iter());
    let instr = Instr::Philox { upper, operands: [words[0], words[1], words[2]] };
    let half = builder.push(instr, DType::U64);
    let result = (DType::U64, Layout::contiguous(operands[0].shape(), Order::C));
    let (function, device) = (builder.finish(vec![half]).0, operands[0].device());
    Ok(device.apply(&function, &operands.map(Arg::Array), &[], &[result])?.remove(0))
}
