//! Evenly spaced numbers. They are computed from each element's position, and so fuse.

use std::ops::{Bound, RangeBounds};

use num_complex::Complex;

use crate::array::Array;
use crate::device::Device;
use crate::dtype::{DType, Native, Scalar};
use crate::error::{During, Result, bail};
use crate::layout::checked_size;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::with_element;

/// # Making arrays: ranges
impl Device {
    /// `start`, `start + step` and so on, stopping before `stop`, like `numpy.arange`.
    ///
    /// # Errors
    /// If `step` is 0, an argument is complex or not finite, `dtype` cannot hold the first two
    /// numbers or is `bool` for more than two, or the array is larger than any buffer on this device.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.arange(5, 0, -2, gpuarray::DType::I64)?;
    /// assert_eq!(a.to_vec::<i64>()?, [5, 3, 1]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "range")]
    pub fn arange(
        &self,
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        step: impl Into<Scalar>,
        dtype: DType,
    ) -> Result<Array> {
        self.stepped(start.into(), stop.into(), step.into(), dtype).during("arange")
    }

    /// `count` evenly spaced numbers, like `numpy.linspace`. `a..=b` ends on `b`; `a..b` stops a
    /// step short of it.
    ///
    /// They are computed in f64, or in f32 on a device that has no f64.
    ///
    /// # Errors
    /// If the range lacks an end, an end is complex and `dtype` is an integer, or the array is
    /// larger than any buffer on this device.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.linspace(0.0..=1.0, 3, gpuarray::DType::F32)?;
    /// assert_eq!(a.to_vec::<f32>()?, [0.0, 0.5, 1.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn linspace<T: Into<Scalar> + Copy>(
        &self,
        range: impl RangeBounds<T>,
        count: usize,
        dtype: DType,
    ) -> Result<Array> {
        let (start, stop, ends_on_stop) = ends_of(range).during("linspace")?;
        self.spaced(start, stop, ends_on_stop, count, dtype).during("linspace")
    }

    /// `0..count` as i64, on the way to an array of `dtype`.
    fn positions(&self, count: usize, dtype: DType) -> Result<Array> {
        checked_size(&[count], DType::I64.promote(dtype))?;
        self.info().check_fits(count * dtype.itemsize())?;
        self.linear(&[count], 0, &[1])
    }

    fn stepped(&self, start: Scalar, stop: Scalar, step: Scalar, dtype: DType) -> Result<Array> {
        let (count, second) = count_and_second(start, stop, step)?;
        if dtype == DType::Bool && count > 2 {
            bail!(DType, "bool has only two values, but the range has {count}");
        }
        let positions = self.positions(count, dtype)?;
        if dtype == DType::Bool {
            return select(&positions, second.cast::<bool>(), start.cast::<bool>());
        }
        // As in NumPy, the step is the gap between the first two numbers once they are in `dtype`.
        let element = |number: Scalar, is_present: bool| -> Result<Scalar> {
            if is_present {
                number.to_constant(dtype)?;
            }
            Ok(with_element!(dtype, T => number.cast::<T>().into()))
        };
        let (first, second) = (element(start, count > 0)?, element(second, count > 1)?);
        if let (Scalar::Int(first), Scalar::Int(second)) = (first, second) {
            let offsets = f::multiply(positions, (second - first) as i64)?;
            return f::add(offsets, first as i64)?.cast(dtype);
        }
        let (first, second) = (first.cast::<f64>(), second.cast::<f64>());
        let offsets = f::multiply(positions.cast(dtype.real_part().widened())?, second - first)?;
        // The gap may have rounded or overflowed, so it does not give these two back.
        let rest = select(&f::equal(&positions, 1)?, second, f::add(offsets, first)?)?;
        select(&f::equal(positions, 0)?, first, rest)?.cast(dtype)
    }

    pub(super) fn spaced(
        &self,
        start: Scalar,
        stop: Scalar,
        ends_on_stop: bool,
        count: usize,
        dtype: DType,
    ) -> Result<Array> {
        let positions = self.positions(count, dtype)?;
        let is_complex = [start, stop].iter().any(|end| matches!(end, Scalar::Complex(_)));
        let scalar = |z: Complex<f64>| if is_complex { Scalar::Complex(z) } else { z.re.into() };
        let (start, stop): (Complex<f64>, Complex<f64>) = (start.cast(), stop.cast());
        let steps = count.saturating_sub(ends_on_stop.into()).max(1) as f64;
        let mut y = positions.cast(self.info().default_float())?;
        // NumPy divides a complex number by multiplying it with a reciprocal.
        let step = if is_complex { (stop - start) * steps.recip() } else { (stop - start) / steps };
        y = match step.cast::<bool>() {
            true => f::multiply(y, scalar(step))?,
            // The step may have underflowed where its multiples would not.
            false => f::multiply(f::divide(y, steps)?, scalar(stop - start))?,
        };
        y = f::add(y, scalar(start))?;
        if ends_on_stop && count > 1 {
            y = select(&f::equal(positions, count - 1)?, scalar(stop), y)?;
        }
        if dtype.is_integer() {
            y = f::floor(&y)?;
        }
        y.cast(dtype)
    }
}

/// The start, the stop, and whether that is included.
pub(super) fn ends_of<T: Into<Scalar> + Copy>(
    range: impl RangeBounds<T>,
) -> Result<(Scalar, Scalar, bool)> {
    match (range.start_bound(), range.end_bound()) {
        (Bound::Included(&start), Bound::Included(&stop)) => Ok((start.into(), stop.into(), true)),
        (Bound::Included(&start), Bound::Excluded(&stop)) => Ok((start.into(), stop.into(), false)),
        _ => bail!(Value, "the range must be `start..stop` or `start..=stop`"),
    }
}

/// How many numbers `arange` gives, and the second of them.
fn count_and_second(start: Scalar, stop: Scalar, step: Scalar) -> Result<(usize, Scalar)> {
    let all = [start, stop, step];
    if all.iter().any(|n| matches!(n, Scalar::Complex(_)) || !n.cast::<f64>().is_finite()) {
        bail!(Value, "the start {start}, stop {stop} and step {step} must be real and finite");
    }
    if !step.cast::<bool>() {
        bail!(Value, "the step cannot be 0");
    }
    if let [Scalar::Int(start), Scalar::Int(stop), Scalar::Int(step)] = all {
        let distance = if (stop > start) == (step > 0) { stop.abs_diff(start) } else { 0 };
        let count = distance.div_ceil(step.unsigned_abs()).try_into().unwrap_or(usize::MAX);
        return Ok((count, Scalar::Int(start.saturating_add(step))));
    }
    let [start, stop, step] = all.map(Scalar::cast::<f64>);
    // A quotient that underflows to 0 still leaves room for the start.
    let at_least = usize::from(stop != start && (stop > start) == (step > 0.0));
    Ok(((((stop - start) / step).ceil() as usize).max(at_least), Scalar::Float(start + step)))
}
