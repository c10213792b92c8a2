//! Distributions of vectors, which lie along a last axis that follows the given shape.

use super::Generator;
use super::parameters::{Domain, MOST_ITEMS};
use super::samplers::{Sampler, discrete, gamma};
use crate::array::{Arg, Array, Operand, Term};
use crate::dtype::{DType, Kind};
use crate::error::{Result, bail};
use crate::layout::{Axes, Dims, Order, Shape, Tuple, checked_size};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::{PadMode, concat, stack};

/// `shape`, and then an axis for the components.
pub(super) fn with_components(shape: &Shape, components: usize, dtype: DType) -> Result<Dims> {
    let mut extents = shape.resolve(dtype)?;
    extents.push(components);
    checked_size(&extents, dtype)?;
    Ok(extents)
}

/// # Random vectors
impl Generator {
    /// Vectors of shares that sum to 1, whose means are in proportion to the last axis of `alpha`.
    /// A share is 0 where `alpha` is. A negative element makes its vector NaN.
    ///
    /// # Errors
    /// If `alpha` is 0-d, or its other axes do not broadcast to `shape`.
    ///
    /// ```
    /// use gpuarray::{DType, random::Generator};
    /// let cpu = gpuarray::device("cpu")?;
    /// let shares = Generator::new(cpu, 1).dirichlet(&cpu.from_slice(&[1, 2, 3])?, 5, DType::F64)?;
    /// assert_eq!(shares.shape(), [5, 3]);
    /// assert!((shares.sum(..)?.item::<f64>()? - 5.0).abs() < 1e-12);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn dirichlet(
        &mut self,
        alpha: &Array,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let shape = shape.into();
        self.or_rewind("dirichlet", |rng| {
            let extents = rng.extents_for("alpha", alpha, &shape, dtype)?;
            if dtype.kind() != Kind::Float {
                bail!(DType, "cannot draw {dtype}; choose a real floating-point dtype");
            } else if rng.checks_elements && f::less(alpha, 0)?.any(..)?.item()? {
                bail!(Value, "each element of alpha must not be negative");
            } else if extents.contains(&0) {
                return rng.device.zeros(&extents[..], dtype);
            }
            let work = if alpha.dtype() == DType::F64 { DType::F64 } else { dtype.widened() };
            let alpha = select(&f::less(alpha, 0)?, f64::NAN, alpha.cast(work)?)?;
            let mut draw = |sampler: Sampler<1>| {
                rng.draw(extents[..].into(), work, [(Arg::Array(&alpha), work)], sampler)
            };
            let (unshrunk, decays) = (draw(gamma::unshrunk)?, draw(gamma::decay)?);
            // The least decay of each vector is taken out, so that its weights cannot all underflow.
            let lags = f::subtract(decays.min(Axes::keep(-1))?, &decays)?;
            let weights = f::multiply(unshrunk, f::exp(&f::multiply(lags, gamma::DECAY_UNIT)?)?)?;
            let shares = f::divide(&weights, weights.sum(Axes::keep(-1))?)?;
            select(&f::equal(&alpha, 0)?, 0, shares)?.cast(dtype)?.try_copy(shape.order())
        })
    }

    /// How often each outcome comes in `n` trials. The last axis of `probabilities` has one for each
    /// outcome, and the last outcome takes whatever the others leave. Their check waits for the
    /// device. The cost does not depend on `n`.
    ///
    /// # Errors
    /// If `n` is negative, a probability is not from 0 to 1, those before the last sum to more than
    /// 1, or `n` and the other axes of `probabilities` do not broadcast to `shape`.
    ///
    /// ```
    /// use gpuarray::{DType, random::Generator};
    /// let cpu = gpuarray::device("cpu")?;
    /// let die = cpu.from_slice(&[1.0 / 6.0; 6])?;
    /// let faces = Generator::new(cpu, 1).multinomial(20, &die, 3, DType::I64)?;
    /// assert_eq!(faces.sum(-1)?.to_vec::<i64>()?, [20, 20, 20]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn multinomial<'a>(
        &mut self,
        n: impl Into<Operand<'a>>,
        probabilities: &Array,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let (n, shape) = (n.into(), shape.into());
        self.or_rewind("multinomial", |rng| {
            let extents = rng.extents_for("the probabilities", probabilities, &shape, dtype)?;
            let (axis, count) = (probabilities.ndim() - 1, extents[extents.len() - 1]);
            if count == 0 {
                bail!(Value, "there must be at least one probability");
            }
            let n = rng.counts("n", n.term())?;
            let p = probabilities.cast(rng.device.info().default_float())?;
            let tolerance = 4.0 * probabilities.dtype().epsilon().max(p.dtype().epsilon());
            let tolerance = tolerance.max(1e-12);
            let (others, last) = (p.narrowed(axis, 0, count - 1), p.narrowed(axis, count - 1, 1));
            let rest = f::subtract(1, others.sum(Axes::keep(-1))?)?;
            let checks = [f::greater_equal(&p, 0)?, f::less_equal(&p, 1)?];
            let checks = checks.into_iter().chain([f::greater_equal(&rest, -tolerance)?]);
            let checks = checks.chain([f::greater_equal(&n, 0)?]).map(|holds| holds.all(..));
            match stack(&checks.collect::<Result<Vec<_>>>()?, 0)?.to_vec::<bool>()?[..] {
                [true, true, true, true] => {}
                [true, true, true, false] => bail!(Value, "each element of n must not be negative"),
                [true, true, ..] => bail!(Value, "the probabilities must not sum to more than 1"),
                _ => bail!(Value, "each probability must be from 0 to 1"),
            }
            // Where the two agree, the given probability has not lost a tiny value to rounding.
            let agree = f::less_equal(f::abs(&f::subtract(&rest, &last)?)?, tolerance)?;
            let last = select(&agree, last, f::maximum(rest, 0)?)?;
            let weights = concat(&[others, last], -1)?;
            let sampler: Sampler<3> = discrete::share_of_trials;
            finished(&rng.share_out(&n, &weights, &extents, sampler)?, dtype, shape.order())
        })
    }

    /// How many of each colour are among `nsample` items that are taken, and not put back. The last
    /// axis of `colors` says how many there are. Their check waits for the device.
    ///
    /// # Errors
    /// If a count is negative or no integer, there are fewer items than `nsample` or more than
    /// 10^12, or `nsample` and the other axes of `colors` do not broadcast to `shape`.
    pub fn multivariate_hypergeometric<'a>(
        &mut self,
        colors: &Array,
        nsample: impl Into<Operand<'a>>,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let (nsample, shape) = (nsample.into(), shape.into());
        self.or_rewind("multivariate_hypergeometric", |rng| {
            let extents = rng.extents_for("colors", colors, &shape, dtype)?;
            let colors = rng.counts("colors", Term::Array(colors))?;
            let nsample = rng.counts("nsample", nsample.term())?;
            // A sum of floats cannot wrap.
            let items = colors.sum(-1)?;
            let is_huge = f::greater(colors.cast(DType::F32)?.sum(-1)?, 2 * MOST_ITEMS)?;
            let faults = [
                f::logical_or(f::less(&colors, 0)?.any(-1)?, f::less(&nsample, 0)?)?,
                f::logical_or(is_huge, f::greater(&items, MOST_ITEMS)?)?,
                f::greater(&nsample, items)?,
            ];
            let faults = faults.iter().map(|fault| fault.any(..)).collect::<Result<Vec<_>>>()?;
            match stack(&faults, 0)?.to_vec::<bool>()?[..] {
                [true, ..] => bail!(Value, "colors and nsample must not be negative"),
                [_, true, _] => bail!(Value, "colors must not sum to more than 10^12"),
                [.., true] => bail!(Value, "nsample must not exceed the sum of colors"),
                _ => {}
            }
            let sampler: Sampler<3> = |bits, work, [sample, first, second]| {
                discrete::hypergeometric(bits, work, [first, second, sample])
            };
            finished(&rng.share_out(&nsample, &colors, &extents, sampler)?, dtype, shape.order())
        })
    }

    /// The extents of the vectors that are drawn for the parameter `vectors`, which must fit them.
    fn extents_for(
        &self,
        name: &str,
        vectors: &Array,
        shape: &Shape,
        dtype: DType,
    ) -> Result<Dims> {
        vectors.check_on(self.device)?;
        let Some(&components) = vectors.shape().last() else {
            bail!(Shape, "{name} must have an axis, but has shape {}", Tuple(vectors.shape()));
        };
        if vectors.dtype().is_complex() {
            bail!(DType, "{name} is {}, but must be real", vectors.dtype());
        }
        let extents = with_components(shape, components, dtype)?;
        vectors.layout().broadcast_to(&extents)?;
        Ok(extents)
    }

    /// A parameter that counts something, as an array of i64. Only a scalar's sign is checked.
    fn counts(&self, name: &str, term: Term) -> Result<Array> {
        Domain::COUNT.parameter(name, term, DType::I64, false)?;
        match term {
            Term::Array(array) => array.cast(DType::I64),
            Term::Scalar(count) => self.device.full((), count, DType::I64),
        }
    }

    /// Shares each of `totals` among the `weights` along their last axis, by halves. `sampler` takes
    /// a total and two weights, and gives the first one's share.
    fn share_out(
        &mut self,
        totals: &Array,
        weights: &Array,
        extents: &[usize],
        sampler: Sampler<3>,
    ) -> Result<Array> {
        let (&count, rows) = extents.split_last().expect("it has an axis for the components");
        let with_last = |leading: &[usize], last: &[usize]| Shape::from([leading, last].concat());
        if count <= 1 || rows.contains(&0) {
            return totals.expand_dims(-1)?.broadcast_to(extents);
        }
        let (axis, halves) = (weights.ndim() - 1, count.div_ceil(2));
        let mut widths = vec![(0, 0); axis];
        widths.push((0, count % 2));
        let pairs = weights.pad(&widths, PadMode::Constant(0.into()))?;
        let pairs = pairs.reshape(with_last(&weights.shape()[..axis], &[halves, 2]))?;
        let [first, second] = [0, 1].map(|k| pairs.narrowed(axis + 1, k, 1).squeeze(-1));
        let (first, second) = (first?, second?);
        let both = f::add(&first, &second)?;
        let totals = self.share_out(totals, &both, &[rows, &[halves]].concat(), sampler)?;

        let parameters = [&totals, &first, &second].map(|a| (Arg::Array(a), a.dtype()));
        let shares =
            self.draw_counts(with_last(rows, &[halves]), DType::I64, parameters, sampler)?;
        // Two results read it, and neither should draw it again.
        shares.eval()?;
        let rest = f::subtract(totals, &shares)?;
        let counts = stack(&[shares, rest], -1)?.reshape(with_last(rows, &[2 * halves]))?;
        Ok(counts.narrowed(rows.len(), 0, count))
    }
}

/// A dense copy of `counts` in `dtype`, which saturates as other counts do.
fn finished(counts: &Array, dtype: DType, order: Order) -> Result<Array> {
    let counts = match dtype.kind() {
        Kind::Bool | Kind::Complex => {
            bail!(DType, "cannot draw {dtype}; choose an integer or real floating-point dtype")
        }
        Kind::Signed | Kind::Unsigned if dtype.itemsize() < 8 => {
            f::minimum(counts, dtype.integer_range().1 as i64)?
        }
        _ => counts.view(),
    };
    counts.cast(dtype)?.try_copy(order)
}
