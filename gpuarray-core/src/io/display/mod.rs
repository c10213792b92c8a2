//! Prints arrays as NumPy does. Only the elements that are shown leave the device.

mod brackets;
mod decimal;
mod elements;
mod float;
mod padding;

use std::fmt;

use self::brackets::{EDGE_ITEMS, ShownAxis};
use self::float::{Sign, Style};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::layout::Layout;
use crate::{Array, with_element};

/// An array with more elements than this shows only the ends of its long axes.
const SUMMARY_THRESHOLD: usize = 1000;

/// Evaluates the array and writes it as `print(array)` does in NumPy 2.
///
/// An array of more than 1000 elements is summarised, and only the elements shown are downloaded.
/// A precision, as in `{:.3}`, limits the digits after the point like NumPy's `precision` option;
/// unlike that option, it applies to a 0-d array too. A width, a fill, an alignment and the flags
/// `+` and `0` apply to each element. If evaluation fails, the error is written in angle brackets.
///
/// ```
/// let a = gpuarray::device("cpu")?.from_slice(&[1.0, -2.5, 1.0 / 3.0, 40.0])?.reshape((2, 2))?;
/// assert_eq!(format!("{a:.3}"), "[[ 1.    -2.5  ]\n [ 0.333 40.   ]]");
/// assert_eq!(format!("{a:+7.1}"), "[[   +1.     -2.5]\n [   +0.3   +40. ]]");
/// # Ok::<(), gpuarray::Error>(())
/// ```
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(self, f, false)
    }
}

/// As `Display`, with floats and complex numbers always in scientific notation.
///
/// ```
/// let a = gpuarray::device("cpu")?.from_slice(&[1.0, 250.0])?;
/// assert_eq!(format!("{a:e}"), "[1.0e+00 2.5e+02]");
/// # Ok::<(), gpuarray::Error>(())
/// ```
impl fmt::LowerExp for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(self, f, true)
    }
}

fn write(array: &Array, f: &mut fmt::Formatter<'_>, scientific: bool) -> fmt::Result {
    if array.size() == 0 {
        return f.write_str("[]");
    }
    let summarised = array.size() > SUMMARY_THRESHOLD;
    let axes: Vec<_> = array.shape().iter().map(|&n| ShownAxis::new(n, summarised)).collect();
    let sign = if f.sign_plus() { Sign::Always } else { Sign::IfNegative };
    let style = Style { sign, precision: f.precision(), scientific };
    match download_shown(array, &axes) {
        Err(error) => write!(f, "<{error}>"),
        Ok(values) if axes.is_empty() => {
            f.write_str(&padding::padded(elements::alone(values[0], array.dtype(), style), f))
        }
        Ok(values) => {
            let cells = elements::aligned(&values, array.dtype(), style).into_iter();
            let cells: Vec<_> = cells.map(|cell| padding::padded(cell, f)).collect();
            brackets::write(f, &axes, &cells)
        }
    }
}

/// Reads the shown elements through one view, in which each cut axis is two: the end, and the
/// place within that end.
fn download_shown(array: &Array, axes: &[ShownAxis]) -> Result<Vec<Scalar>> {
    let mut shown = Vec::new();
    for (axis, (extent, stride)) in axes.iter().zip(array.layout().axes()) {
        if axis.is_cut {
            shown.extend([(2, (extent - EDGE_ITEMS) as isize * stride), (EDGE_ITEMS, stride)]);
        } else {
            shown.push((extent, stride));
        }
    }
    let view = array.with_layout(Layout::from_axes(shown, array.layout().offset));
    with_element!(view.dtype(), T => Ok(view.to_vec::<T>()?.into_iter().map(Scalar::from).collect()))
}
