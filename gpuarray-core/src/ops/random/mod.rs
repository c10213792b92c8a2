//! A seedable, counter-based generator of random arrays.
//!
//! An element's bits are Philox of (its position in C order, the draw's number) under the
//! generator's key. Nothing else enters, so no launch shape, fusion or backend can change them.

mod choice;
mod parameters;
mod samplers;

use std::cell::RefCell;
use std::ops::RangeBounds;

use parameters::{check_span, integer_parameters, not_negative, parameter, word};
use samplers::{BLOCKS_PER_DRAW, Bits};
use smallvec::SmallVec;

use crate::array::{Arg, Array, Operand, Term};
use crate::device::Device;
use crate::dtype::{DType, Kind, Scalar};
use crate::error::{During, Result, bail};
use crate::expr::{Builder, Formula, Instr, philox};
use crate::layout::{Layout, Order, Shape};

/// A stream of random arrays on one device, like `numpy.random.Generator` with other numbers.
///
/// A seed gives the same integers and uniform numbers on every backend. The other distributions
/// differ by the rounding of their functions, which can rarely turn a rejection another way.
/// Drawing fuses like any elementwise operation, so samples that are only summed are never stored.
///
/// Parameters are scalars, or arrays that broadcast to `shape`. A scalar out of its range is an
/// error, and an element out of it gives NaN. `dtype` must be real floating-point, unless a method
/// says otherwise. A call that fails leaves the stream where it was.
///
/// ```
/// use gpuarray::{DType, random::Generator};
/// let mut rng = Generator::new(gpuarray::device("cpu")?, 7);
/// let (x, y) = (rng.random(100_000, DType::F32)?, rng.random(100_000, DType::F32)?);
/// let pi = 4.0 * (x.square() + y.square()).lt(1).mean(..)?.item::<f64>()?;
/// assert!((pi - 3.14).abs() < 0.03);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Generator {
    device: Device,
    key: u64,
    draws: u64,
    children: u64,
}

type Sampler<const N: usize> = for<'b> fn(&mut Bits<'b>, DType, [Formula<'b>; N]) -> Formula<'b>;

impl Generator {
    /// The start of the stream for `seed`.
    pub fn new(device: Device, seed: u64) -> Self {
        Self { device, key: seed, draws: 0, children: 0 }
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
        self.children += 1;
        // No draw ever gets as far as this block.
        Self::new(self.device, philox([self.children, u64::MAX], self.key)[0])
    }

    /// Uniform numbers from 0 up to, and never reaching, 1.
    pub fn random(&mut self, shape: impl Into<Shape>, dtype: DType) -> Result<Array> {
        self.draw_reals(shape.into(), dtype, [], samplers::unit).during("random")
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
            .and_then(|()| self.draw_reals(shape.into(), dtype, [low, high], samplers::uniform))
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
    pub fn integers<I: Into<Scalar> + Copy>(
        &mut self,
        range: impl RangeBounds<I>,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let [start, end] = [range.start_bound(), range.end_bound()].map(|b| b.map(|&n| n.into()));
        integer_parameters(start, end, dtype)
            .and_then(|parameters| self.draw(shape.into(), dtype, parameters, samplers::integer))
            .during("integers")
    }

    /// Normal numbers. For a complex `dtype` each part has half of the variance.
    ///
    /// ```
    /// use gpuarray::{DType, random::Generator};
    /// let heights = Generator::new(gpuarray::device("cpu")?, 1).normal(170, 10, 10_000, DType::F32)?;
    /// assert!((heights.mean(..)?.item::<f32>()? - 170.0).abs() < 0.5);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn normal<'a, 'b>(
        &mut self,
        mean: impl Into<Operand<'a>>,
        std: impl Into<Operand<'b>>,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let (mean, std) = (mean.into(), std.into());
        let draw = || {
            let real = dtype.real_for()?.widened();
            let std = parameter(not_negative("std", std.term())?, real)?;
            let mean = parameter(mean.term(), dtype.widened())?;
            self.draw(shape.into(), dtype, [mean, std], samplers::normal)
        };
        draw().during("normal")
    }

    /// Exponential numbers whose mean is `scale`.
    pub fn exponential<'a>(
        &mut self,
        scale: impl Into<Operand<'a>>,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        not_negative("scale", scale.into().term())
            .and_then(|scale| self.draw_reals(shape.into(), dtype, [scale], samplers::exponential))
            .during("exponential")
    }

    /// Gamma numbers whose mean is `k * scale`. NumPy calls `k` the shape.
    pub fn gamma<'a, 'b>(
        &mut self,
        k: impl Into<Operand<'a>>,
        scale: impl Into<Operand<'b>>,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let (k, scale) = (k.into(), scale.into());
        let draw = || {
            let terms = [not_negative("k", k.term())?, not_negative("scale", scale.term())?];
            self.draw_reals(shape.into(), dtype, terms, samplers::gamma)
        };
        draw().during("gamma")
    }

    /// Angles from -π to π that gather about `mu`, the more closely the greater `kappa` is.
    pub fn vonmises<'a, 'b>(
        &mut self,
        mu: impl Into<Operand<'a>>,
        kappa: impl Into<Operand<'b>>,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let (mu, kappa) = (mu.into(), kappa.into());
        let draw = || {
            let terms = [mu.term(), not_negative("kappa", kappa.term())?];
            self.draw_reals(shape.into(), dtype, terms, samplers::von_mises)
        };
        draw().during("vonmises")
    }

    /// The i64 numbers below `n` in a random order.
    pub fn permutation(&mut self, n: usize) -> Result<Array> {
        self.or_rewind("permutation", |rng| rng.integers(0..=u64::MAX, n, DType::U64)?.argsort(0))
    }

    fn draw_reals<const N: usize>(
        &mut self,
        shape: Shape,
        dtype: DType,
        terms: [Term; N],
        sampler: Sampler<N>,
    ) -> Result<Array> {
        if dtype.kind() != Kind::Float {
            bail!(DType, "cannot draw {dtype}; choose a real floating-point dtype");
        }
        let parameters = terms.map(|term| parameter(term, dtype.widened()));
        let parameters: SmallVec<[_; 2]> = parameters.into_iter().collect::<Result<_>>()?;
        self.draw(shape, dtype, std::array::from_fn(|k| parameters[k]), sampler)
    }

    fn draw<const N: usize>(
        &mut self,
        shape: Shape,
        dtype: DType,
        parameters: [(Arg, DType); N],
        sampler: Sampler<N>,
    ) -> Result<Array> {
        let extents = shape.resolve(dtype)?;
        let positions = self.device.flat_positions(&extents)?;
        let mut arguments = vec![Arg::Array(&positions)];
        arguments.extend([self.draws * BLOCKS_PER_DRAW, self.key].map(|n| word(n.into()).0));
        arguments.extend(parameters.map(|(argument, _)| argument));

        let builder = RefCell::new(Builder::default());
        let argument = |dtype| {
            let reg = builder.borrow_mut().arguments([dtype].into_iter())[0];
            Formula { builder: &builder, reg }
        };
        let mut bits = Bits::new([DType::U64; 3].map(argument));
        let value = sampler(&mut bits, dtype, parameters.map(|(_, dtype)| argument(dtype))).reg;
        let (function, _) = builder.into_inner().finish(vec![value]);
        let result = (dtype, Layout::contiguous(&extents, shape.order()));
        let drawn = self.device.apply(&function, &arguments, &[], &[result])?.remove(0);
        self.draws += 1;
        Ok(drawn)
    }
}

/// Either half of Philox for each element's counter and key, for the tests of its published values.
#[doc(hidden)]
pub fn philox_on_device(operands: [&Array; 3], upper: bool) -> Result<Array> {
    let mut builder = Builder::default();
    let words = builder.arguments([DType::U64; 3].into_iter());
    let instr = Instr::Philox { upper, operands: [words[0], words[1], words[2]] };
    let half = builder.push(instr, DType::U64);
    let result = (DType::U64, Layout::contiguous(operands[0].shape(), Order::C));
    let (function, device) = (builder.finish(vec![half]).0, operands[0].device());
    Ok(device.apply(&function, &operands.map(Arg::Array), &[], &[result])?.remove(0))
}
