//! Piecewise linear interpolation.

use num_complex::Complex;

use crate::array::{Array, Operand};
use crate::dtype::{DType, Scalar};
use crate::error::{During, Result, bail};
use crate::layout::{Order, Tuple};
use crate::ops::elementwise::composite::{from_parts, select};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::offsets::Offsets;
use crate::ops::sorting::search::Side;

/// # Sampled functions: interpolation
impl Array {
    /// At each element, the piecewise linear function through the points `(xp, fp)`, like
    /// `numpy.interp`. The result is f64, or complex f64 if `fp` is complex.
    ///
    /// `xp` must not decrease, or the result means nothing. Before it the function is `left` and
    /// after it `right`, for which `None` stands for the nearest of `fp`.
    ///
    /// # Errors
    /// Unless `xp` and `fp` are 1-D, of one length, and not empty, and the positions are real. The
    /// ends can be complex only if `fp` is.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let (xp, fp) = (cpu.from_slice(&[0, 2])?, cpu.from_slice(&[10, 20])?);
    /// let y = cpu.from_slice(&[-1.0, 0.5, 3.0])?.interp(&xp, &fp, Some(0.into()), None)?;
    /// assert_eq!(y.to_vec::<f64>()?, [0.0, 12.5, 20.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn interp(
        &self,
        xp: &Array,
        fp: &Array,
        left: Option<Scalar>,
        right: Option<Scalar>,
    ) -> Result<Array> {
        interp(self, xp, fp, [left, right]).during("interp")
    }
}

fn interp(x: &Array, xp: &Array, fp: &Array, ends: [Option<Scalar>; 2]) -> Result<Array> {
    if xp.ndim() != 1 || xp.shape() != fp.shape() || xp.size() == 0 {
        let (xp, fp) = (Tuple(xp.shape()), Tuple(fp.shape()));
        bail!(Shape, "the points must be 1-D, of one length and not empty, unlike {xp} and {fp}");
    }
    if x.dtype().is_complex() || xp.dtype().is_complex() {
        bail!(DType, "the positions are {} and {}, but must be real", x.dtype(), xp.dtype());
    }
    let dtype = fp.promoted(DType::F64);
    ends.iter().flatten().try_for_each(|end| end.to_constant(dtype).map(drop))?;

    let xp = table(xp)?;
    let passed = xp.searchsorted(x, Side::Right)?;
    let segments = Segments { x, xp, passed };
    let ends = ends.map(|end| end.map(Scalar::cast::<Complex<f64>>));
    let real = segments.evaluate(&fp.real(), ends.map(|end| end.map(|z| z.re)), f64::NAN)?;
    if !dtype.is_complex() {
        return Ok(real);
    }
    from_parts(&real, &segments.evaluate(&fp.imag(), ends.map(|end| end.map(|z| z.im)), 0.0)?)
}

/// A real vector as contiguous default floats, whose positions are its offsets.
fn table(vector: &Array) -> Result<Array> {
    vector.view().into_dtype(vector.inferred(DType::F64))?.try_contiguous(Order::C)
}

/// Where each of `x` lies among `xp`.
struct Segments<'a> {
    x: &'a Array,
    xp: Array,
    /// How many of `xp` are no greater.
    passed: Array,
}

impl Segments<'_> {
    fn evaluate(&self, fp: &Array, ends: [Option<f64>; 2], for_nan: f64) -> Result<Array> {
        let (Self { x, xp, passed }, fp) = (self, table(fp)?);
        let last = xp.size() - 1;
        let start = Offsets::clamped(&f::subtract(passed, 1)?, xp.size())?;
        let end = Offsets::clamped(&f::add(start.array(), 1)?, xp.size())?;
        let (x0, x1) = (xp.gather(&start)?, xp.gather(&end)?);
        let (y0, y1) = (fp.gather(&start)?, fp.gather(&end)?);
        let slope = f::divide(f::subtract(&y1, &y0)?, f::subtract(&x1, &x0)?)?;
        let from = |x0, y0| f::add(f::multiply(&slope, f::subtract(*x, x0)?)?, y0);
        let or_else = |y: Array, other: Operand| select(&f::isnan(&y)?, other, &y);

        // An infinity at one end spoils only the line that is drawn from there.
        let level = select(&f::equal(&y0, &y1)?, &y0, f64::NAN)?;
        let y = or_else(or_else(from(&x0, &y0)?, from(&x1, &y1)?.into())?, level.into())?;
        let y = select(&f::equal(*x, &x0)?, y0, y)?;
        // Only a comparison says that `x` is beyond the points. A search would say so of NaN too.
        let at = |table: &Array, place| table.narrowed(0, place, 1).squeeze(0);
        let beyond = |is_beyond: Array, end: Option<f64>, place, y: Array| match end {
            Some(end) => select(&is_beyond, end, y),
            None => select(&is_beyond, at(&fp, place)?, y),
        };
        let y = beyond(f::less(*x, at(xp, 0)?)?, ends[0], 0, y)?;
        let y = beyond(f::greater(*x, at(xp, last)?)?, ends[1], last, y)?;
        // NumPy's function of one point is constant even at NaN.
        if last == 0 { Ok(y) } else { select(&f::isnan(x)?, for_nan, y) }
    }
}
