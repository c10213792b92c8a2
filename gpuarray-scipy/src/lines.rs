//! Views, padding and dtypes, for the transforms and filters that work along an array's lines.

use gpuarray_core::internal::{positions, resolve_axes};
use gpuarray_core::{Array, DType, Index, PadMode, Result, Scalar, checked, result_type};

pub(crate) const ZEROS: PadMode = PadMode::Constant(Scalar::Int(0));

pub(crate) fn axis_of(x: &Array, axis: isize) -> Result<usize> {
    if x.ndim() == 0 {
        bail!(Shape, "the array must have at least one axis");
    }
    Ok(resolve_axes(&axis.into(), x.ndim())?[0])
}

pub(crate) fn is_complex(dtype: DType) -> bool {
    matches!(dtype, DType::ComplexF32 | DType::ComplexF64)
}

/// What arithmetic among these arrays gives on their device.
pub(crate) fn promoted(a: &Array, b: DType) -> Result<DType> {
    Ok(a.device().info().inferred(result_type(&[a.dtype(), b])?))
}

/// Applies `work`, which is written for the last axis, to another.
pub(crate) fn along(
    x: &Array,
    axis: isize,
    work: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    let axis = axis_of(x, axis)?;
    work(&x.moveaxis(axis, -1)?)?.moveaxis(-1, axis)
}

/// A *line* runs along the last axis.
pub(crate) trait Lines {
    fn length(&self) -> usize;
    /// The shape of the other axes, and then `ends`.
    fn shape_ending(&self, ends: &[usize]) -> Vec<usize>;
    /// A view of `length` elements of each line.
    fn part(&self, start: usize, length: usize) -> Result<Array>;
    /// A view of every `step`th element of each line.
    fn every(&self, step: usize) -> Result<Array>;
    fn extended(&self, before: usize, after: usize, mode: PadMode) -> Result<Array>;
    /// Each line cut short, or padded with zeros.
    fn resized(&self, length: usize) -> Result<Array>;
    /// A view of each line's whole windows, `step` apart, along two axes.
    fn windows(&self, width: usize, step: usize) -> Result<Array>;
    /// A view if the dtype is right already.
    fn as_dtype(&self, dtype: DType) -> Result<Array>;
    /// The dtype of a Fourier transform's arithmetic: f32 for 16-bit floats, and f64 for integers.
    fn floating_dtype(&self) -> DType;
    fn floating(&self) -> Result<Array>;
    /// The i64 numbers below `count`, on this array's device.
    fn counting(&self, count: usize) -> Result<Array>;
}

impl Lines for Array {
    fn length(&self) -> usize {
        self.shape()[self.ndim() - 1]
    }

    fn shape_ending(&self, ends: &[usize]) -> Vec<usize> {
        [&self.shape()[..self.ndim() - 1], ends].concat()
    }

    fn part(&self, start: usize, length: usize) -> Result<Array> {
        self.index([Index::ELLIPSIS, (start..start + length).into()])
    }

    fn every(&self, step: usize) -> Result<Array> {
        let step = step.try_into().unwrap_or(isize::MAX);
        self.index([Index::ELLIPSIS, Index::slice(None, None, step)])
    }

    fn extended(&self, before: usize, after: usize, mode: PadMode) -> Result<Array> {
        if (before, after) == (0, 0) {
            return Ok(self.view());
        }
        let mut widths = vec![(0, 0); self.ndim()];
        widths[self.ndim() - 1] = (before, after);
        self.pad(&widths, mode)
    }

    fn resized(&self, length: usize) -> Result<Array> {
        let kept = length.min(self.length());
        self.part(0, kept)?.extended(0, length - kept, ZEROS)
    }

    fn windows(&self, width: usize, step: usize) -> Result<Array> {
        self.sliding_window_view(width, -1)?.swapaxes(-1, -2)?.every(step)?.swapaxes(-1, -2)
    }

    fn as_dtype(&self, dtype: DType) -> Result<Array> {
        if self.dtype() == dtype { Ok(self.view()) } else { checked::astype(self, dtype) }
    }

    fn floating_dtype(&self) -> DType {
        match self.dtype() {
            DType::F16 | DType::BF16 => DType::F32,
            dtype if dtype.real_for().is_ok() => dtype,
            _ => self.device().info().inferred(DType::F64),
        }
    }

    fn floating(&self) -> Result<Array> {
        self.as_dtype(self.floating_dtype())
    }

    fn counting(&self, count: usize) -> Result<Array> {
        positions(self.device(), &[count], 0, &[1])
    }
}
