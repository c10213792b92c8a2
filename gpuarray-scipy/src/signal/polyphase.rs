//! Changing the rate by a ratio of integers, with a finite filter.

use gpuarray_core::DType::{F32, I64};
use gpuarray_core::internal::BinaryOp::{FloorDivide, Minimum};
use gpuarray_core::internal::{During, Formula, Function, positions, repeat_while};
use gpuarray_core::{Array, DType, Order, PadMode, Result, result_type};

use crate::lines::{Lines, ZEROS, along, is_complex, promoted};

/// With so many outputs of each phase, the CPU takes the phases one at a time.
const MANY_PERIODS: usize = 512;

/// What lies beyond the ends of a signal that is resampled. The default is zeros, and any
/// [`PadMode`] converts to it. SciPy's "antireflect" is [`PadMode::OddReflect`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Extension {
    /// What [`Array::pad`] gives.
    Pad(PadMode),
    /// `-b -a a b c -c -b`.
    Antisymmetric,
    /// The straight line through the two samples at each end.
    Smooth,
    /// The straight line through the first sample and the last.
    Line,
}

impl Default for Extension {
    fn default() -> Self {
        Self::Pad(ZEROS)
    }
}

impl From<PadMode> for Extension {
    fn from(mode: PadMode) -> Self {
        Self::Pad(mode)
    }
}

impl Extension {
    fn extend(self, x: &Array, before: usize, after: usize) -> Result<Array> {
        let length = x.length();
        let mode = match self {
            Self::Pad(mode) => return x.extended(before, after, mode),
            Self::Antisymmetric => PadMode::Symmetric,
            Self::Smooth | Self::Line => PadMode::Edge,
        };
        let padded = x.extended(before, after, mode)?;
        let place = x.counting(padded.length())? - before;
        if let Self::Antisymmetric = self {
            return Ok((place.floor_divide(length) & 1).eq(0).select(&padded, -&padded));
        } else if length < 2 {
            return Ok(padded);
        }
        let run = if let Self::Line = self { length - 1 } else { 1 };
        let slope =
            |from| -> Result<Array> { Ok((x.part(from + run, 1)? - x.part(from, 1)?) / run) };
        let slope = place.lt(0).select(slope(0)?, slope(length - 1 - run)?);
        let beyond = &place - place.clip(0, length - 1);
        let ramps = &padded + slope * beyond.as_dtype(x.dtype().real_for()?)?;
        Ok(beyond.eq(0).select(&padded, ramps))
    }
}

/// Puts `up - 1` zeros between the samples along `axis`, convolves with `taps`, and keeps one
/// result in `down`, like `scipy.signal.upfirdn`. It computes only what it keeps, in at least f32.
///
/// # Errors
/// If `taps` is not a vector with elements, a factor is 0 or too large, or the axis is out of range.
///
/// ```
/// use gpuarray::scipy::signal::{Extension, upfirdn};
/// let cpu = gpuarray::device("cpu")?;
/// let (taps, x) = (cpu.from_slice(&[0.5, 1.0, 0.5])?, cpu.from_slice(&[2.0, 4.0])?);
/// let y = upfirdn(&x, &taps, (2, 1), 0, Extension::default())?;
/// assert_eq!(y.to_vec::<f64>()?, [1.0, 2.0, 3.0, 4.0, 2.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn upfirdn(
    x: &Array,
    taps: &Array,
    (up, down): (usize, usize),
    axis: isize,
    extension: Extension,
) -> Result<Array> {
    let filtered = |x: &Array| {
        check(x, taps, (up, down))?;
        let count = (x.length() * up + taps.size()).saturating_sub(up).div_ceil(down);
        polyphase(x, taps, (up, down), 0, count, extension)
    };
    along(x, axis, filtered).during("upfirdn")
}

/// The signal at `up / down` times its rate along `axis`, like `scipy.signal.resample_poly`.
///
/// `taps` is a low-pass filter of unit gain for the upsampled rate, whose middle is its origin. The
/// ratio is taken as it is, so give it in its lowest terms.
///
/// # Errors
/// As for [`upfirdn`].
#[doc(alias = "decimate")]
pub fn resample_poly(
    x: &Array,
    taps: &Array,
    (up, down): (usize, usize),
    axis: isize,
    extension: Extension,
) -> Result<Array> {
    let filtered = |x: &Array| {
        check(x, taps, (up, down))?;
        let (delay, count) = ((taps.size() - 1) / 2, (x.length() * up).div_ceil(down));
        let taps = taps.as_dtype(working_dtype(x, taps)?)? * up;
        polyphase(x, &taps, (up, down), delay, count, extension)
    };
    along(x, axis, filtered).during("resample_poly")
}

fn check(x: &Array, taps: &Array, (up, down): (usize, usize)) -> Result<()> {
    if taps.ndim() != 1 || taps.size() == 0 {
        bail!(Shape, "the taps must be 1-D and not empty, but have shape {:?}", taps.shape());
    }
    if up == 0 || down == 0 {
        bail!(Value, "up and down must be at least 1, not {up} and {down}");
    }
    if x.length().max(1).saturating_mul(up).max(down) > isize::MAX as usize / 4 {
        bail!(Value, "the ratio {up}/{down} is too large for {} samples", x.length());
    }
    Ok(())
}

fn working_dtype(x: &Array, taps: &Array) -> Result<DType> {
    promoted(x, result_type(&[taps.dtype(), F32])?)
}

/// `count` samples of the upsampled convolution, `down` apart, from that at `first`.
fn polyphase(
    x: &Array,
    taps: &Array,
    (up, down): (usize, usize),
    first: usize,
    count: usize,
    extension: Extension,
) -> Result<Array> {
    let (device, dtype) = (x.device(), working_dtype(x, taps)?);
    if x.size() == 0 || count == 0 {
        return device.zeros(x.shape_ending(&[count]), dtype);
    }
    let (mut padded, mut before) = (x.as_dtype(dtype)?, 0);
    // Zeros need no padding, since each sum stops at the ends of its line.
    if !matches!(extension, Extension::Pad(ZEROS)) {
        before = (taps.size() - 1) / up;
        let after = ((first + (count - 1) * down) / up + 1).saturating_sub(x.length());
        padded = extension.extend(&padded, before, after)?;
    }

    // Outputs that are `up` apart have the same taps, and read samples that are `down` apart. A
    // processor's vector loops want both of those side by side.
    let by_phases = !device.info().is_gpu && count / up >= MANY_PERIODS;
    let (phases, length) = (if by_phases { up } else { 1 }, padded.length());
    let pitch = length.div_ceil(down);
    if by_phases {
        let periods = padded.resized(pitch * down)?.reshape(x.shape_ending(&[pitch, down]))?;
        padded = periods.swapaxes(-1, -2)?;
    }
    let sum = Function::new(&[I64; 7], &[dtype; 2], |scope| {
        let [time, line, length, up, taps, down, pitch] = scope.arguments[..] else {
            unreachable!("it has seven")
        };
        let sample = |at| match by_phases {
            true => {
                let period = Formula::binary(at, FloorDivide, down);
                scope.load(1, line + (at - period * down) * pitch + period)
            }
            false => scope.load(1, line + at),
        };
        let latest = time.binary(FloorDivide, up).binary(Minimum, length - 1);
        let end = taps.binary(Minimum, time + 1);
        let [.., total] = repeat_while(
            [time - latest * up, latest, scope.constant(0, dtype)],
            |[tap, ..]| tap.lt(end),
            |[tap, at, total]| {
                [tap + up, at - 1, add_product(total, sample(at), scope.load(0, tap))]
            },
        );
        vec![total]
    });
    let shape = [x.size() / x.length(), phases, count.div_ceil(phases)];
    let steps = [0, down as isize, (phases * down) as isize];
    let time = positions(device, &shape, (first + before * up) as isize, &steps)?;
    let line = positions(device, &shape, 0, &[(padded.size() / shape[0]) as isize, 0, 0])?;
    let numbers = [length, up, taps.size(), down, pitch].map(Into::into);
    let arguments = Vec::from_iter([time.into(), line.into()].into_iter().chain(numbers));
    let sums = sum.apply((device, &shape), &arguments, &[taps, &padded])?.remove(0);
    if phases == 1 {
        return sums.reshape(x.shape_ending(&[count]));
    }
    sums.eval()?;
    let interleaved = sums.swapaxes(1, 2)?.reshape(x.shape_ending(&[phases * shape[2]]))?;
    interleaved.part(0, count)?.try_copy(Order::C)
}

fn add_product<'b>(total: Formula<'b>, a: Formula<'b>, b: Formula<'b>) -> Formula<'b> {
    if is_complex(total.dtype()) { total + a * b } else { a.mul_add(b, total) }
}
