//! Steps of equal ratio, and equal steps between arrays.

use std::ops::RangeBounds;

use num_complex::Complex;

use super::ranges::ends_of;
use crate::array::{Array, Term};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::{During, Result, bail};
use crate::layout::Dims;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;

/// # Making arrays: geometric ranges
impl Device {
    /// `count` numbers with one ratio between neighbours, like `numpy.geomspace`. `a..=b` ends on
    /// `b`; `a..b` stops a step short of it.
    ///
    /// Real ends of opposite signs have NaN between them, unless `dtype` is complex. The numbers are
    /// computed in f64, or in f32 on a device that has no f64.
    ///
    /// # Errors
    /// If the range lacks an end, an end is 0, or the array is larger than any buffer on this device.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.geomspace(1..=1000, 4, gpuarray::DType::F32)?;
    /// assert_eq!(a.to_vec::<f32>()?, [1.0, 10.0, 100.0, 1000.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "logspace")]
    pub fn geomspace<T: Into<Scalar> + Copy>(
        &self,
        range: impl RangeBounds<T>,
        count: usize,
        dtype: DType,
    ) -> Result<Array> {
        let numbers = || {
            let (start, stop, endpoint) = ends_of(range)?;
            check_ends(start.cast::<bool>() && stop.cast::<bool>())?;
            let wide = self.info().inferred(start.promote(stop.promote(dtype.promote(DType::F64))));
            // The host's logarithm of a power of ten is exact, and a device's need not be.
            let [sign, from, to]: [Scalar; 3] = if wide.is_complex() {
                let (start, stop): (Complex<f64>, Complex<f64>) = (start.cast(), stop.cast());
                let sign = start / start.norm();
                let log = |z: Complex<f64>| Complex::new(z.norm().log10(), z.log10().im);
                [sign, log(start.norm().into()), log(stop / sign)].map(Scalar::Complex)
            } else {
                let (start, stop): (f64, f64) = (start.cast(), stop.cast());
                [start.signum(), start.abs().log10(), (stop * start.signum()).log10()]
                    .map(Into::into)
            };
            let exponents = self.spaced(from, to, endpoint, count, wide)?;
            powers(&exponents, [sign, start, stop].map(Term::Scalar), endpoint)?.into_dtype(dtype)
        };
        numbers().during("geomspace")
    }
}

/// # Matrices and ranges: between arrays
impl Array {
    /// `count` evenly spaced arrays from this one to `stop`, along a new first axis: `numpy.linspace`
    /// of arrays. With `endpoint` the last is `stop`, and otherwise it is a step short.
    ///
    /// The two broadcast together. Integers give f64.
    ///
    /// # Errors
    /// If the shapes do not broadcast, the devices differ, or the result would be too large.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let rows = cpu.from_slice(&[0, 10])?.linspace_to(&cpu.from_slice(&[1, 20])?, 3, true)?;
    /// assert_eq!(rows.to_vec::<f64>()?, [0.0, 10.0, 0.5, 15.0, 1.0, 20.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn linspace_to(&self, stop: &Array, count: usize, endpoint: bool) -> Result<Array> {
        let numbers = || {
            let [start, stop] = self.inexact_with(stop)?;
            let positions = positions(self.device(), count, start.ndim())?;
            let (span, steps) =
                (f::subtract(&stop, &start)?, count.saturating_sub(endpoint.into()));
            let (taken, step) = (positions.cast(start.dtype())?, f::divide(&span, steps.max(1))?);
            // A step may have underflowed where its multiples would not. NumPy then divides first in
            // all the lines, which decides how the integers of `pad` round.
            let shares = f::multiply(f::divide(&taken, steps.max(1))?, span)?;
            let offsets = select(&step.all(..)?, f::multiply(taken, &step)?, shares)?;
            let numbers = f::add(offsets, start)?;
            if endpoint && count > 1 {
                select(&f::equal(positions, steps)?, stop, numbers)
            } else {
                Ok(numbers)
            }
        };
        numbers().during("linspace")
    }

    /// Like [`linspace_to`](Self::linspace_to), with one ratio between neighbours: `numpy.geomspace`
    /// of arrays. It waits for the device.
    ///
    /// # Errors
    /// As for `linspace_to`, or if an element of either array is 0.
    pub fn geomspace_to(&self, stop: &Array, count: usize, endpoint: bool) -> Result<Array> {
        let numbers = || {
            let [start, stop] = self.inexact_with(stop)?;
            check_ends(f::logical_and(&start, &stop)?.all(..)?.item()?)?;
            let sign = f::sign(&start)?;
            let log = |end: &Array| f::log10(&f::divide(end, &sign)?);
            let exponents = log(&start)?.linspace_to(&log(&stop)?, count, endpoint)?;
            powers(&exponents, [&sign, &start, &stop].map(Term::Array), endpoint)
        };
        numbers().during("geomspace")
    }

    /// This array and `other` with one rank and one inexact dtype.
    fn inexact_with(&self, other: &Array) -> Result<[Array; 2]> {
        let dtype = self.inferred(Scalar::Float(1.0).promote(self.dtype().promote(other.dtype())));
        let ndim = self.ndim().max(other.ndim());
        let end = |end: &Array| end.view().into_dtype(dtype)?.with_rank_at_least(ndim);
        Ok([end(self)?, end(other)?])
    }
}

fn check_ends(are_nonzero: bool) -> Result<()> {
    if !are_nonzero {
        bail!(Value, "no ratio leads to or from an end of 0");
    }
    Ok(())
}

/// `0..count` along the first axis, before `ndim` more of length 1.
fn positions(device: Device, count: usize, ndim: usize) -> Result<Array> {
    let mut shape = Dims::from_elem(1, ndim + 1);
    shape[0] = count;
    device.coordinates(&shape, 0)
}

/// `sign` times the powers of ten, except that the ends are exactly those given.
fn powers(exponents: &Array, [sign, start, stop]: [Term; 3], endpoint: bool) -> Result<Array> {
    let count = exponents.shape()[0];
    let positions = positions(exponents.device(), count, exponents.ndim() - 1)?;
    let mut numbers = f::multiply(f::pow(10.0, exponents)?, sign)?;
    if endpoint && count > 1 {
        numbers = select(&f::equal(&positions, count - 1)?, stop, numbers)?;
    }
    select(&positions, numbers, start)
}
