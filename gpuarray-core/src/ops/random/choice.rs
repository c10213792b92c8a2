//! Random samples of an array's elements, and random orders.

use super::Generator;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Order, Shape, Tuple, resolve_axis};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::IndexMode;
use crate::ops::sorting::search::Side;

/// From a population this many times the sample, dropping repeats beats ordering all of it.
const SPARSE_RATIO: usize = 16;

/// # Choosing and shuffling
impl Generator {
    /// A sample of the slices of `population` along `axis`, like NumPy's `choice`. `shape` takes
    /// the place of that axis, and the rest is as for [`choice_indices`](Self::choice_indices).
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let mut rng = gpuarray::random::Generator::new(cpu, 3);
    /// let (prizes, odds) = (cpu.from_slice(&[10, 20, 30])?, cpu.from_slice(&[0.9, 0.0, 0.1])?);
    /// let won = rng.choice(&prizes, 2, 0, false, Some(&odds))?;
    /// assert_eq!(won.sort(0)?.to_vec::<i32>()?, [10, 30]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn choice(
        &mut self,
        population: &Array,
        shape: impl Into<Shape>,
        axis: isize,
        replace: bool,
        probabilities: Option<&Array>,
    ) -> Result<Array> {
        self.or_rewind("choice", |rng| {
            let n = population.shape()[resolve_axis(axis, population.ndim())?];
            let indices = rng.sample(n, shape.into(), replace, probabilities)?;
            population.take(indices, axis, IndexMode::Clip)
        })
    }

    /// A sample of the i64 numbers below `n`, in a random order, like NumPy's `choice(n)`. Unless
    /// `replace`, none comes twice. All are equally likely, or each has one of `probabilities`,
    /// whose check waits for the device.
    ///
    /// # Errors
    /// If there are too few to choose from, or the probabilities are not `n` real numbers, none
    /// of them negative, that sum to 1.
    pub fn choice_indices(
        &mut self,
        n: usize,
        shape: impl Into<Shape>,
        replace: bool,
        probabilities: Option<&Array>,
    ) -> Result<Array> {
        self.or_rewind("choice_indices", |rng| rng.sample(n, shape.into(), replace, probabilities))
    }

    /// Puts the slices of `array` along `axis` in a random order, in place, like NumPy's `shuffle`.
    ///
    /// # Errors
    /// If `axis` is out of range, or the array is read-only or on another device.
    pub fn shuffle(&mut self, array: &Array, axis: isize) -> Result<()> {
        self.or_rewind("shuffle", |rng| {
            let order = rng.permutation(array.shape()[resolve_axis(axis, array.ndim())?])?;
            array
                .device()
                .indivisibly(|| array.overwrite(array.take(order, axis, IndexMode::Clip)?.into()))
        })
    }

    /// A copy of `array` in which each line along `axis` has a random order of its own, like NumPy's
    /// `permuted`.
    ///
    /// # Errors
    /// If `axis` is out of range, or the array is on another device.
    pub fn permuted(&mut self, array: &Array, axis: isize) -> Result<Array> {
        self.or_rewind("permuted", |rng| {
            let lines = array.moveaxis(resolve_axis(axis, array.ndim())? as isize, -1)?;
            if lines.size() == 0 {
                return array.try_copy(Order::C);
            }
            let orders = rng.integers(0..=u64::MAX, lines.shape(), DType::U64)?.argsort(-1)?;
            let starts = rng.device.flat_positions(lines.shape())?.narrowed(lines.ndim() - 1, 0, 1);
            let taken = lines.reshape(-1)?.take(f::add(starts, orders)?, 0, IndexMode::Clip)?;
            taken.moveaxis(-1, axis)?.try_copy(Order::C)
        })
    }

    /// Makes several draws, and leaves the stream where it was if they fail.
    pub(super) fn or_rewind<T>(
        &mut self,
        operation: &str,
        draws: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut advanced = self.clone();
        let result = draws(&mut advanced).during(operation)?;
        *self = advanced;
        Ok(result)
    }

    fn sample(
        &mut self,
        n: usize,
        shape: Shape,
        replace: bool,
        p: Option<&Array>,
    ) -> Result<Array> {
        let count: usize = shape.resolve(DType::I64)?.iter().product();
        let p = p.map(|p| self.checked_probabilities(p, n)).transpose()?;
        let available = match &p {
            Some(p) if !replace => p.count_nonzero(..)?.item::<i64>()? as usize,
            _ => n,
        };
        if count == 0 {
            return self.device.zeros(shape, DType::I64);
        } else if available == 0 || !replace && count > available {
            let how = if replace { "" } else { " without replacement" };
            bail!(Value, "cannot choose {count}{how} from {available} that can be chosen");
        }
        let distinct = match p {
            None if replace => return self.integers(0..n, shape, DType::I64),
            Some(p) if replace => return self.by_cumulative_sum(&p, shape),
            None if n / SPARSE_RATIO >= count => self.without_repeats(n, count)?,
            None => self.permutation(n)?.narrowed(0, 0, count).try_copy(Order::C)?,
            Some(p) => self.by_race(&p, count)?,
        };
        distinct.reshape(shape)
    }

    /// `p` in the widest float that the device has.
    fn checked_probabilities(&self, p: &Array, n: usize) -> Result<Array> {
        p.check_on(self.device)?;
        if p.shape() != [n] {
            bail!(Shape, "probabilities of shape {} do not match {n} choices", Tuple(p.shape()));
        }
        if p.dtype().is_complex() {
            bail!(DType, "the probabilities must not be {}", p.dtype());
        }
        let epsilon = p.dtype().epsilon();
        let p = p.cast(self.device.info().default_float())?;
        let total = select(&f::less(&p, 0)?, f64::NAN, &p)?.sum(..)?;
        let excess: f32 = f::subtract(total, 1)?.cast(DType::F32)?.item()?;
        if excess.is_nan() {
            bail!(Value, "the probabilities must not be negative or NaN");
        } else if f64::from(excess.abs()) > epsilon.sqrt() {
            bail!(Value, "the probabilities must sum to 1, but are off by {excess}");
        }
        Ok(p)
    }

    fn by_cumulative_sum(&mut self, p: &Array, shape: Shape) -> Result<Array> {
        let bounds = p.cumulative_sum(0)?;
        let bounds = f::divide(&bounds, bounds.narrowed(0, p.size() - 1, 1))?;
        let inner = bounds.narrowed(0, 0, p.size() - 1);
        inner.searchsorted(self.random(shape, p.dtype())?, Side::Right)
    }

    /// The first `count` to finish, when each takes an exponential time at the rate `p`. That is
    /// the same as choosing one at a time among the rest. Logarithms keep a tiny rate's time finite.
    fn by_race(&mut self, p: &Array, count: usize) -> Result<Array> {
        let times = f::subtract(f::log(&self.exponential(1, p.size(), p.dtype())?)?, f::log(p)?)?;
        times.top_k_indices(-(count as isize), 0, DType::I64)
    }

    /// The first `count` distinct numbers among draws below `n`. Its cost does not depend on `n`.
    fn without_repeats(&mut self, n: usize, count: usize) -> Result<Array> {
        loop {
            let draws = self.integers(0..n, 2 * count, DType::I64)?;
            let firsts = draws.unique_all()?.indices;
            if firsts.size() >= count {
                return draws.gather_clamped(&firsts.sort(0)?.narrowed(0, 0, count));
            }
        }
    }
}
