//! What all filters can be told.

use gpuarray_core::internal::resolve_axes;
use gpuarray_core::{Array, Axes, Complex, DType, Kind, Result, Scalar};

use crate::ndimage::Mode;
use crate::ndimage::window::{Span, Window};

/// The boundary, origin, axes and dtype of a filter. The defaults are SciPy's.
///
/// A list has an item for each of the filtered axes, or one for all.
///
/// ```
/// use gpuarray::scipy::ndimage::{FilterOptions, Mode, maximum_filter};
/// let image = gpuarray::device("cpu")?.from_nested([[1, 5, 2], [7, 3, 4]])?;
/// let options = FilterOptions::default().axes(1).mode(Mode::Constant).cval(6);
/// assert_eq!(maximum_filter(&image, 2, &options)?.to_vec::<i32>()?, [6, 5, 5, 7, 7, 4]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FilterOptions {
    modes: Vec<Mode>,
    pub(super) cval: Complex<f64>,
    origins: Vec<isize>,
    axes: Axes,
    dtype: Option<DType>,
}

impl Default for FilterOptions {
    fn default() -> Self {
        let (modes, origins) = (vec![Mode::default()], vec![0]);
        Self { modes, cval: Complex::default(), origins, axes: (..).into(), dtype: None }
    }
}

impl FilterOptions {
    /// What lies beyond the edges. The default is [`Mode::Reflect`].
    pub fn mode(self, mode: Mode) -> Self {
        self.modes(&[mode])
    }

    /// A mode for each axis.
    pub fn modes(self, modes: &[Mode]) -> Self {
        Self { modes: modes.to_vec(), ..self }
    }

    /// The constant of [`Mode::Constant`]. The default is 0.
    pub fn cval(self, cval: impl Into<Scalar>) -> Self {
        let cval = match cval.into() {
            Scalar::Bool(value) => f64::from(value).into(),
            Scalar::Int(value) => (value as f64).into(),
            Scalar::Float(value) => value.into(),
            Scalar::Complex(value) => value,
            other => unreachable!("{other} is a new kind of scalar"),
        };
        Self { cval, ..self }
    }

    /// Moves the window towards the start of each axis, or for a convolution or a dilation towards
    /// the end. It must still cover the element. Gaussians and derivatives have no origin.
    pub fn origin(self, origin: isize) -> Self {
        self.origins(&[origin])
    }

    /// An origin for each axis.
    pub fn origins(self, origins: &[isize]) -> Self {
        Self { origins: origins.to_vec(), ..self }
    }

    /// The axes to filter, in the order of the window's own. The default is all.
    pub fn axes(self, axes: impl Into<Axes>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// The dtype of the result, and of each pass of a separable filter. The default is the image's.
    /// An integer is rounded towards zero, and wraps if it is out of range.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Each axis to filter, with its mode.
    pub(super) fn boundaries(&self, image: &Array) -> Result<Vec<(usize, Mode)>> {
        let axes = self.axes_of(image)?;
        let modes = for_each_axis("modes", &self.modes, axes.len())?;
        Ok(axes.into_iter().zip(modes).collect())
    }

    pub(in crate::ndimage) fn axes_of(&self, image: &Array) -> Result<Vec<usize>> {
        resolve_axes(&self.axes, image.ndim())
    }

    /// The window with one of `sizes` for each axis. Its `cval` is the real part.
    pub(super) fn window(&self, image: &Array, sizes: &[usize]) -> Result<Window> {
        let axes = self.boundaries(image)?;
        if sizes.len() != axes.len() {
            bail!(Shape, "a window of {sizes:?} does not have the {} axes to filter", axes.len());
        }
        let origins = for_each_axis("origins", &self.origins, axes.len())?;
        let span = |k: usize| Span::new(axes[k].0, sizes[k], origins[k], axes[k].1);
        Ok(Window { spans: (0..axes.len()).map(span).collect::<Result<_>>()?, cval: self.cval.re })
    }

    /// The dtype of the result, which must be complex if the image or the weights are.
    pub(super) fn result_dtype(&self, image: &Array, has_complex_weights: bool) -> Result<DType> {
        let has_complex_image = image.dtype().kind() == Kind::Complex;
        if self.cval.im != 0.0 && !has_complex_image {
            bail!(Value, "cval is complex, but the image is {}", image.dtype());
        }
        match self.dtype {
            Some(dtype)
                if (has_complex_image || has_complex_weights) && dtype.kind() != Kind::Complex =>
            {
                bail!(DType, "the result is complex, so it cannot be {dtype}")
            }
            Some(dtype) => Ok(dtype),
            None if !has_complex_weights || has_complex_image => Ok(image.dtype()),
            None if image.dtype().itemsize() <= 2 || image.dtype() == DType::F32 => {
                Ok(DType::ComplexF32)
            }
            None => Ok(image.device().info().inferred(DType::ComplexF64)),
        }
    }
}

/// `count` values, from one for all or from so many.
pub(super) fn for_each_axis<T: Clone>(name: &str, values: &[T], count: usize) -> Result<Vec<T>> {
    match values {
        [one] => Ok(vec![one.clone(); count]),
        _ if values.len() == count => Ok(values.to_vec()),
        _ => bail!(
            Shape,
            "{} {name} are neither one, nor one for each of {count} axes",
            values.len()
        ),
    }
}
