//! Convolution and correlation in any number of dimensions.
//!
//! Each is a box cut from the full convolution, which `direct` or `spectral` computes.

mod direct;
mod spectral;

use std::ops::Range;

pub(super) use direct::direct;
use gpuarray_core::internal::{During, resolve_axes};
use gpuarray_core::{Array, Axes, ConvolveMode, DType, Kind, PadMode, Result, checked};

use crate::lines::{Lines, ZEROS, is_complex, promoted};

/// How much of a convolution is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// Every place at which the operands overlap.
    #[default]
    Full,
    /// The middle, with the shape of the first operand.
    Same,
    /// The places at which one operand lies wholly within the other.
    Valid,
}

/// How a convolution is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Whichever is likely to be faster. Integers stay exact, and to be sure of that it may read
    /// the norms of large ones.
    #[default]
    Auto,
    /// By sums of products. A NaN spoils only the sums that it is in.
    Direct,
    /// By Fourier transforms. Errors are relative to the largest element, and a NaN spoils all.
    Fft,
}

/// A range of the full convolution along each axis. It is `None` where the operands only broadcast.
type Spans = [Option<Range<usize>>];

/// The convolution of two arrays of one rank, like `scipy.signal.convolve`. It has their
/// [`result_type`](gpuarray_core::result_type).
///
/// # Errors
/// If the ranks differ, an operand is empty, or for [`Mode::Valid`] neither fits within the other.
pub fn convolve(a: &Array, b: &Array, mode: Mode, method: Method) -> Result<Array> {
    by_method(a, b, mode, method).during("convolve")
}

/// The convolution of `a` with the reversed conjugate of `b`, like `scipy.signal.correlate`.
///
/// # Errors
/// As for [`convolve`].
pub fn correlate(a: &Array, b: &Array, mode: Mode, method: Method) -> Result<Array> {
    by_method(a, &reversed_conjugate(b)?, mode, method).during("correlate")
}

/// The convolution along `axes` by Fourier transforms, like `scipy.signal.fftconvolve`. The other
/// axes broadcast. Integers give f64.
///
/// # Errors
/// As for [`convolve`], or if an axis is out of range or the others do not broadcast.
pub fn fftconvolve(a: &Array, b: &Array, mode: Mode, axes: impl Into<Axes>) -> Result<Array> {
    over_axes(a, b, mode, &axes.into(), spectral::whole).during("fftconvolve")
}

/// As [`fftconvolve`], but in blocks along an axis on which one operand is much the longer, like
/// `scipy.signal.oaconvolve`.
///
/// # Errors
/// As for [`fftconvolve`].
pub fn oaconvolve(a: &Array, b: &Array, mode: Mode, axes: impl Into<Axes>) -> Result<Array> {
    over_axes(a, b, mode, &axes.into(), spectral::in_blocks).during("oaconvolve")
}

/// The direct convolution of matrices, where `boundary` says what lies beyond `a`, like
/// `scipy.signal.convolve2d`. SciPy's "symm" is [`PadMode::Symmetric`].
///
/// # Errors
/// As for [`convolve`], or if the operands are not 2-D.
pub fn convolve2d(a: &Array, b: &Array, mode: Mode, boundary: PadMode) -> Result<Array> {
    of_matrices(a, b, mode, boundary, false).during("convolve2d")
}

/// As [`convolve2d`], for correlation, like `scipy.signal.correlate2d`. With [`Mode::Same`] and an
/// even extent of `b`, it starts one place later than [`correlate`].
///
/// # Errors
/// As for [`convolve2d`].
pub fn correlate2d(a: &Array, b: &Array, mode: Mode, boundary: PadMode) -> Result<Array> {
    of_matrices(a, &reversed_conjugate(b)?, mode, boundary, true).during("correlate2d")
}

fn reversed_conjugate(x: &Array) -> Result<Array> {
    if is_complex(x.dtype()) { x.conj().flip(..) } else { x.flip(..) }
}

fn check_operands(a: &Array, b: &Array) -> Result<()> {
    let (first, second) = (a.shape(), b.shape());
    if a.ndim() != b.ndim() || a.size() == 0 || b.size() == 0 {
        bail!(Shape, "shapes {first:?} and {second:?} must have one rank, and not be empty");
    }
    if a.device() != b.device() {
        bail!(Device, "the operands are on different devices; move one with `to_device`");
    }
    Ok(())
}

/// What `mode` keeps along each of `axes`.
fn spans(a: &Array, b: &Array, mode: Mode, axes: &[usize]) -> Result<Vec<Option<Range<usize>>>> {
    let (a, b) = (a.shape(), b.shape());
    let fits = |a: &[usize], b: &[usize]| axes.iter().all(|&axis| a[axis] <= b[axis]);
    if mode == Mode::Valid && !fits(a, b) && !fits(b, a) {
        bail!(Shape, "in valid mode, one of shapes {a:?} and {b:?} must fit within the other");
    }
    let span = |n: usize, m: usize| match mode {
        Mode::Full => 0..n + m - 1,
        Mode::Same => (m - 1) / 2..(m - 1) / 2 + n,
        Mode::Valid => n.min(m) - 1..n.max(m),
    };
    Ok((0..a.len()).map(|axis| axes.contains(&axis).then(|| span(a[axis], b[axis]))).collect())
}

fn by_method(a: &Array, b: &Array, mode: Mode, method: Method) -> Result<Array> {
    check_operands(a, b)?;
    let spans = spans(a, b, mode, &Vec::from_iter(0..a.ndim()))?;
    let dtype = promoted(a, b.dtype())?;
    let is_inexact = dtype.real_for().is_ok();
    let takes_fft = match method {
        Method::Auto => is_fft_faster(a, b, &spans) && (is_inexact || is_fft_exact(a, b)?),
        _ => method == Method::Fft,
    };
    if takes_fft && is_inexact {
        return spectral::whole(a, b, &spans)?.as_dtype(dtype);
    } else if takes_fft {
        // Through i64, so that a sum out of the dtype's range wraps as a direct one does.
        let sums = spectral::whole(a, b, &spans)?.rint();
        return sums
            .as_dtype(if dtype == DType::U64 { dtype } else { DType::I64 })?
            .as_dtype(dtype);
    }
    match (a.ndim(), mode) {
        (1, Mode::Full) => a.convolve(b, ConvolveMode::Full),
        (1, Mode::Same) if a.size() >= b.size() => a.convolve(b, ConvolveMode::Same),
        _ if a.size() >= b.size() => direct(a, b, &spans, ZEROS),
        _ => direct(b, a, &spans, ZEROS),
    }
}

fn is_fft_faster(a: &Array, b: &Array, spans: &Spans) -> bool {
    /// Products that take as long as the transforms' launches.
    const OVERHEAD: f64 = 1e6;
    // Products that take as long as three transforms do for each point and each doubling. Those of
    // the sliding template are much quicker than those of a reduction.
    let slides = a.ndim() <= 2 && promoted(a, b.dtype()).is_ok_and(|it| it.kind() == Kind::Float);
    let per_level = if slides { 24.0 } else { 6.0 };
    let outputs: f64 = spans.iter().flatten().map(|span| span.len() as f64).product();
    let points: f64 = a.shape().iter().zip(b.shape()).map(|(n, m)| (n + m - 1) as f64).product();
    outputs * a.size().min(b.size()) as f64 > per_level * points * points.log2() + OVERHEAD
}

/// Whether transforms of these integers are sure to round to the right sums.
fn is_fft_exact(a: &Array, b: &Array) -> Result<bool> {
    if a.floating_dtype() != DType::F64 {
        return Ok(false);
    }
    // The error is a small multiple of this product and the unit roundoff.
    let norms = a.floating()?.vector_norm(.., 2)? * b.floating()?.vector_norm(.., 2)?;
    Ok(norms.item::<f64>()? < 2f64.powi(45))
}

fn over_axes(
    a: &Array,
    b: &Array,
    mode: Mode,
    axes: &Axes,
    method: fn(&Array, &Array, &Spans) -> Result<Array>,
) -> Result<Array> {
    check_operands(a, b)?;
    let (first, second) = (a.shape(), b.shape());
    let is_long = |axis: &usize| first[*axis] > 1 && second[*axis] > 1;
    let mut axes = resolve_axes(axes, a.ndim())?;
    axes.retain(is_long);
    let mut b = b.view();
    for axis in (0..a.ndim()).filter(|axis| !axes.contains(axis)) {
        if is_long(&axis) && first[axis] != second[axis] {
            bail!(Shape, "shapes {first:?} and {second:?} do not broadcast at axis {axis}");
        }
        if mode == Mode::Same && first[axis] == 1 {
            b = b.swapaxes(axis as isize, -1)?.part((second[axis] - 1) / 2, 1)?;
            b = b.swapaxes(axis as isize, -1)?;
        }
    }
    if axes.is_empty() {
        return checked::multiply(a, &b);
    }
    method(a, &b, &spans(a, &b, mode, &axes)?)
}

fn of_matrices(
    a: &Array,
    b: &Array,
    mode: Mode,
    boundary: PadMode,
    starts_late: bool,
) -> Result<Array> {
    check_operands(a, b)?;
    if a.ndim() != 2 {
        bail!(Shape, "shapes {:?} and {:?} must be 2-D", a.shape(), b.shape());
    }
    let mut spans = spans(a, b, mode, &[0, 1])?;
    if starts_late && mode == Mode::Same {
        let span = |(n, m): (&usize, &usize)| Some(m / 2..m / 2 + n);
        spans = a.shape().iter().zip(b.shape()).map(span).collect();
    }
    let (a, b) = if mode == Mode::Valid && a.size() < b.size() { (b, a) } else { (a, b) };
    direct(a, b, &spans, boundary)
}
