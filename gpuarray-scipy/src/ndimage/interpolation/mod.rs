//! Resampling by splines: the options, and the steps that all transforms share.

mod sample;
mod spline;
mod transforms;

use gpuarray_core::{Array, Casting, Complex, DType, Kind, Result, Scalar, checked};

use super::Mode;
use super::filters::by_parts;
use sample::Sampler;
pub use spline::spline_filter;
pub use transforms::{affine_transform, map_coordinates, rotate, shift, zoom, zoom_shift, zoom_to};

/// SciPy adds so many elements to each side, for the modes that its prefilter cannot extend.
const MARGIN: usize = 12;

/// How an image is sampled between its elements. The default is SciPy's: a cubic spline through
/// the elements, 0 outside them, and a result of the input's dtype.
#[derive(Clone, Copy, Debug)]
pub struct Interpolation {
    order: usize,
    mode: Mode,
    cval: Scalar,
    prefilter: bool,
    grid_mode: bool,
    dtype: Option<DType>,
}

impl Default for Interpolation {
    fn default() -> Self {
        Self::order(3)
    }
}

impl Interpolation {
    /// By a spline of this order, up to 5. Order 0 takes the nearest element, and 1 is linear.
    pub fn order(order: usize) -> Self {
        let (mode, cval) = (Mode::Constant, 0.into());
        Self { order, mode, cval, prefilter: true, grid_mode: false, dtype: None }
    }

    /// Sets what lies beyond the edges.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the value of the constant modes.
    pub fn cval(self, cval: impl Into<Scalar>) -> Self {
        Self { cval: cval.into(), ..self }
    }

    /// With `false`, the input already holds the coefficients that [`spline_filter`] gives.
    pub fn prefilter(self, prefilter: bool) -> Self {
        Self { prefilter, ..self }
    }

    /// With `true`, [`zoom`] aligns the outer edges of the corner elements, not their centres.
    pub fn grid_mode(self, grid_mode: bool) -> Self {
        Self { grid_mode, ..self }
    }

    /// Sets the result's dtype. Integers are rounded, with halves away from 0, and saturate.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Whether sampling at an element gives that element.
    fn interpolates(&self) -> bool {
        self.prefilter || self.order < 2
    }

    /// Samples each axis of `input` at f32 or f64 `coordinates`, which broadcast to `shape`. An
    /// axis that has none is the same axis of the result.
    fn resample(
        &self,
        input: &Array,
        coordinates: &[Option<Array>],
        shape: &[usize],
    ) -> Result<Array> {
        check_order(self.order)?;
        let dtype = self.dtype.unwrap_or(input.dtype());
        let float = precision(input, dtype)?;
        by_parts(input, parts_of(self.cval, input)?, dtype, &|part, cval, dtype| {
            let is_integral = matches!(dtype.kind(), Kind::Signed | Kind::Unsigned);
            let only_moves = self.order == 0 && part.dtype() == dtype && is_integral;
            let values = if only_moves { dtype } else { float };
            let sampler = Sampler { order: self.order, mode: self.mode, dtype: values };
            rounded(self.resample_real(sampler, part, coordinates, shape, cval)?, dtype)
        })
    }

    fn resample_real(
        &self,
        sampler: Sampler,
        input: &Array,
        coordinates: &[Option<Array>],
        shape: &[usize],
        cval: f64,
    ) -> Result<Array> {
        let device = input.device();
        let fill = rounded(device.full((), cval, device.info().default_float())?, sampler.dtype)?;
        if input.size() == 0 {
            return checked::astype(&fill.broadcast_to(shape)?, sampler.dtype);
        }
        let given = coordinates.iter().enumerate();
        let sampled = Vec::from_iter(given.filter_map(|(axis, at)| Some((axis, at.as_ref()?))));
        let axes = Vec::from_iter(sampled.iter().map(|it| it.0));
        let (mut image, margin) = self.coefficients(input, &axes, sampler.dtype, cval)?;
        let locate = |&(axis, at): &(usize, &Array)| match margin {
            0 => sampler.locate(&image, axis, at),
            _ => sampler.locate(&image, axis, &checked::add(at, margin)?),
        };
        let locations: Vec<_> = sampled.iter().map(locate).collect::<Result<_>>()?;
        let mut pending = Vec::from_iter(&locations);

        let is_separable = |&(axis, at): &(usize, &Array)| {
            at.ndim() == input.ndim() && at.size() == shape[axis] && at.shape()[axis] == at.size()
        };
        if self.order > 1 && sampled.iter().all(is_separable) {
            // An axis at a time takes far fewer loads. Those that shrink go first.
            let growth = |axis: usize| shape[axis] as f64 / image.shape()[axis] as f64;
            pending.sort_by(|a, b| growth(b.axis).total_cmp(&growth(a.axis)));
            while let [_, .., next] = pending[..] {
                let mut partial = image.shape().to_vec();
                partial[next.axis] = shape[next.axis];
                image = sampler.sample(&image, &[next], &partial, (&fill).into())?;
                pending.pop();
            }
        }
        let values = sampler.sample(&image, &pending, shape, (&fill).into())?;
        let mask = |values, it: &sample::Location| checked::select(&it.is_outside, &fill, values);
        locations.iter().try_fold(values, mask)
    }

    /// The spline's coefficients, and how many more than `input` they have at each end of `axes`.
    fn coefficients(
        &self,
        input: &Array,
        axes: &[usize],
        float: DType,
        cval: f64,
    ) -> Result<(Array, usize)> {
        if !self.prefilter || self.order < 2 {
            return Ok((input.view(), 0));
        }
        let (mut image, mut margin) = (input.view(), 0);
        if matches!(self.mode, Mode::Nearest | Mode::GridConstant) {
            let width = |axis| if axes.contains(&axis) { (MARGIN, MARGIN) } else { (0, 0) };
            let widths = Vec::from_iter((0..input.ndim()).map(width));
            image = checked::astype(input, float)?.pad(&widths, self.mode.padding(cval.into()))?;
            margin = MARGIN;
        }
        Ok((spline::coefficients(&image, self.order, axes, self.mode, float)?, margin))
    }
}

fn check_order(order: usize) -> Result<()> {
    if order > 5 {
        bail!(Value, "a spline's order must be from 0 to 5, not {order}");
    }
    Ok(())
}

/// The real float in which to compute a result of `dtype`.
fn precision(input: &Array, dtype: DType) -> Result<DType> {
    if input.dtype().kind() == Kind::Complex && dtype.kind() != Kind::Complex {
        bail!(DType, "a complex input needs a complex result, not {dtype}");
    }
    let is_single = |dtype: DType| dtype.can_cast(DType::ComplexF32, Casting::Safe);
    let is_inexact = matches!(dtype.kind(), Kind::Float | Kind::Complex);
    Ok(match is_inexact && is_single(dtype) && is_single(input.dtype()) {
        true => DType::F32,
        false => input.device().info().default_float(),
    })
}

/// `cval` as a number whose parts go with those of `input`.
fn parts_of(cval: Scalar, input: &Array) -> Result<Complex<f64>> {
    Ok(match cval {
        Scalar::Bool(value) => f64::from(value).into(),
        Scalar::Int(value) => (value as f64).into(),
        Scalar::Float(value) => value.into(),
        Scalar::Complex(value) if input.dtype().kind() == Kind::Complex || value.im == 0.0 => value,
        _ => bail!(DType, "a real input needs a real cval, not {cval}"),
    })
}

/// Floats as `dtype`, in SciPy's way.
fn rounded(values: Array, dtype: DType) -> Result<Array> {
    let range = 2f64.powi(8 * dtype.itemsize() as i32);
    let nearest = |low: f64| {
        let half = checked::copysign(0.5, &values)?;
        checked::clip(&checked::add(&values, half)?, low, low + range - 1.0)
    };
    let whole = match dtype.kind() {
        _ if values.dtype() == dtype => return Ok(values),
        Kind::Bool => values.trunc(),
        Kind::Signed => nearest(-range / 2.0)?,
        Kind::Unsigned => nearest(0.0)?,
        _ => values,
    };
    checked::astype(&whole, dtype)
}
