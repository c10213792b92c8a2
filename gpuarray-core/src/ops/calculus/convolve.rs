//! Convolution and correlation of vectors.

use super::sliding::Sliding;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::Tuple;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::pad::PadMode;
use crate::task::Omitted;

/// With fewer results than this, or than an eighth of the window, threads do better to share each sum.
const FEW_RESULTS: usize = 64;
/// The same for each compute unit of a GPU.
const RESULTS_PER_UNIT: usize = 256;

/// How much [`Array::convolve`] gives of two vectors, the longer of length n and the other m.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConvolveMode {
    /// All n + m - 1 places at which they overlap.
    Full,
    /// The middle n.
    Same,
    /// The n - m + 1 at which they overlap completely.
    Valid,
}

impl ConvolveMode {
    /// How far a window of `width` hangs over the start and the end.
    fn overhang(self, width: usize) -> (usize, usize) {
        match self {
            Self::Full => (width - 1, width - 1),
            Self::Same => (width / 2, (width - 1) / 2),
            Self::Valid => (0, 0),
        }
    }
}

/// # Sampled functions: convolution
///
/// These take time in proportion to the product of the lengths, and memory to their sum. For two
/// long vectors an [FFT](crate::fft) is faster. The result has the operands'
/// [`result_type`](crate::result_type). Each fails unless both are 1-D and not empty.
impl Array {
    /// The discrete convolution with `other`, like `numpy.convolve`.
    ///
    /// ```
    /// use gpuarray::ConvolveMode::{Full, Valid};
    /// let cpu = gpuarray::device("cpu")?;
    /// let (a, v) = (cpu.from_slice(&[1, 2, 3])?, cpu.from_slice(&[1, 10])?);
    /// assert_eq!(a.convolve(&v, Full)?.to_vec::<i32>()?, [1, 12, 23, 30]);
    /// assert_eq!(a.correlate(&v, Valid)?.to_vec::<i32>()?, [21, 32]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn convolve(&self, other: &Array, mode: ConvolveMode) -> Result<Array> {
        let convolve = || {
            check_vectors(self, other)?;
            let [long, short] =
                if self.size() >= other.size() { [self, other] } else { [other, self] };
            slide(long, &short.flip(0)?, mode.overhang(short.size()))
        };
        convolve().during("convolve")
    }

    /// For each shift k, the sum of `self[n + k] * conj(other[n])`, like `numpy.correlate`.
    pub fn correlate(&self, other: &Array, mode: ConvolveMode) -> Result<Array> {
        let correlate = || {
            check_vectors(self, other)?;
            let other = if other.dtype().is_complex() { f::conj(other)? } else { other.view() };
            let (before, after) = mode.overhang(self.size().min(other.size()));
            match self.size() >= other.size() {
                true => slide(self, &other, (before, after)),
                // With the roles exchanged the shifts run backwards.
                false => slide(&other.flip(0)?, &self.flip(0)?, (after, before)),
            }
        };
        correlate().during("correlate")
    }
}

fn check_vectors(a: &Array, b: &Array) -> Result<()> {
    if [a, b].iter().any(|x| x.ndim() != 1 || x.size() == 0) {
        let (a, b) = (Tuple(a.shape()), Tuple(b.shape()));
        bail!(Shape, "shapes {a} and {b} must both be 1-D and not empty");
    }
    b.check_on(a.device())
}

/// The dot product of `short` with each window of `long`, over whose ends the windows may hang.
fn slide(long: &Array, short: &Array, overhang @ (before, _): (usize, usize)) -> Result<Array> {
    let dtype = long.promoted(short.dtype());
    let count = long.size() + overhang.0 + overhang.1 - short.size() + 1;
    let sliding = Sliding {
        weights: short,
        before: &[before],
        shape: &[count],
        beyond: PadMode::Constant(0.into()),
        omitted: Omitted::Outside,
        dtype: dtype.widened(),
    };
    let info = long.device().info();
    let fewest = match info.is_gpu {
        true => RESULTS_PER_UNIT * info.compute_units,
        false => FEW_RESULTS.max(short.size() / 8),
    };
    if count >= fewest
        && let Some(sums) = sliding.over(long)?
    {
        return sums.into_dtype(dtype);
    }
    let hangs = overhang != (0, 0);
    let padded =
        if hangs { long.pad(&[overhang], PadMode::Constant(0.into()))? } else { long.view() };
    let (width, step) = (short.size(), padded.strides()[0]);
    let shape = [width, count];
    let windows = padded.with_axes(shape.map(|extent| (extent, step)));
    let factors = short.view().into_dtype(dtype.widened())?.expand_dims(1)?;
    let mut terms = f::multiply(windows, factors)?;
    if hangs && short.dtype().is_inexact() {
        // The padding's zeros would make NaN of an infinity. Negative places wrap to large ones.
        let places = long.device().linear(&shape, -(before as isize), &[1, 1])?.cast(DType::U64)?;
        terms = select(&f::less(places, long.size())?, terms, 0)?;
    }
    terms.sum_as(0, terms.dtype())?.into_dtype(dtype)
}
