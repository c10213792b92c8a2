//! Truth values packed eight to a byte.

use super::ranges::along;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Dims, resolve_axis};
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::PadMode;

/// Which bit of a byte stands for the first of its eight elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BitOrder {
    /// The highest.
    #[default]
    Big,
    /// The lowest.
    Little,
}

impl BitOrder {
    /// The place in its byte of the first element, and the step to each next one.
    fn places(self) -> (isize, isize) {
        if self == Self::Big { (7, -1) } else { (0, 1) }
    }
}

/// # Reductions: packing bits
impl Array {
    /// Whether each element is nonzero, as the bits of u8 along `axis`, like `numpy.packbits`. Zeros
    /// fill the last byte of each line.
    ///
    /// # Errors
    /// If the dtype is floating-point, or the axis is out of range.
    ///
    /// ```
    /// use gpuarray::BitOrder;
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 0, 7])?;
    /// let packed = a.packbits(0, BitOrder::Little)?;
    /// assert_eq!(packed.to_vec::<u8>()?, [0b101]);
    /// assert_eq!(packed.unpackbits(0, Some(3), BitOrder::Little)?.to_vec::<u8>()?, [1, 0, 1]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn packbits(&self, axis: isize, order: BitOrder) -> Result<Array> {
        let packed = || {
            if self.dtype().is_inexact() {
                bail!(DType, "takes integers or bool, not {}", self.dtype());
            }
            let axis = resolve_axis(axis, self.ndim())?;
            let mut shape = Dims::from_slice(self.shape());
            shape[axis] = shape[axis].div_ceil(8);
            let bits = resized(self.cast(DType::Bool)?.cast(DType::U8)?, axis, 8 * shape[axis])?;
            shape.insert(axis + 1, 8);
            let bits = bits.reshape(&shape[..])?;
            // Eight views make one elementwise kernel, in which a thread gives a whole byte.
            let (first, step) = order.places();
            let placed = |k: isize| {
                let bit = bits.narrowed(axis + 1, k as usize, 1).squeeze(axis + 1)?;
                f::bitwise_left_shift(bit, first + k * step)
            };
            let bytes = (1..8).try_fold(placed(0)?, |bytes, k| f::bitwise_or(bytes, placed(k)?))?;
            bytes.into_order(self.layout().any_order())
        };
        packed().during("packbits")
    }

    /// The bits of u8 as zeros and ones along `axis`, like `numpy.unpackbits`. With a `count`, each
    /// line is cut to that length or filled with zeros.
    ///
    /// # Errors
    /// If the dtype is not u8, or the axis is out of range.
    pub fn unpackbits(&self, axis: isize, count: Option<usize>, order: BitOrder) -> Result<Array> {
        let unpacked = || {
            if self.dtype() != DType::U8 {
                bail!(DType, "takes uint8, not {}", self.dtype());
            }
            let axis = resolve_axis(axis, self.ndim())?;
            let bytes = self.expand_dims(axis as isize + 1)?;
            let (first, step) = order.places();
            let places = self.device().linear(&[8], first, &[step])?.cast(DType::U8)?;
            let moved = f::bitwise_right_shift(&bytes, along(&places, axis + 1, bytes.ndim()))?;
            let mut shape = Dims::from_slice(self.shape());
            shape[axis] *= 8;
            let bits = f::bitwise_and(moved, 1)?.reshape(&shape[..])?;
            resized(bits, axis, count.unwrap_or(shape[axis]))?.into_order(self.layout().any_order())
        };
        unpacked().during("unpackbits")
    }
}

/// `bits` with each line along `axis` cut to `length`, or filled to it with zeros.
fn resized(bits: Array, axis: usize, length: usize) -> Result<Array> {
    let mut widths = vec![(0, 0); bits.ndim()];
    match length.checked_sub(bits.shape()[axis]) {
        Some(0) => return Ok(bits),
        Some(missing) => widths[axis].1 = missing,
        None => return bits.narrowed(axis, 0, length).cast(DType::U8),
    }
    bits.pad(&widths, PadMode::Constant(0.into()))
}
