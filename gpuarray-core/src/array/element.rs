//! Single elements as numbers on the host, for a binding whose users loop over them.
//!
//! Nothing here waits or fails. `None` means that the ordinary call must be made, which gives the
//! same answer, or else the error.

use super::{Arg, Array, Call};
use crate::device::Device;
use crate::dtype::{Constant, DType, Scalar};
use crate::error::Result;
use crate::expr::BinaryOp;
use crate::graph::Op;
use crate::layout::Layout;

/// The element at `position`, if it is ready and lies in the host's memory.
#[inline]
pub fn read_element(array: &Array, position: &[isize]) -> Option<Constant> {
    let offset = offset(array, position)?;
    array.device().lock_if_free()?.read_element(array.cell(), offset, array.dtype)
}

/// Overwrites such an element with one of the array's dtype.
#[inline]
pub fn write_element(array: &Array, position: &[isize], element: Constant) -> Option<()> {
    let offset =
        offset(array, position).filter(|_| array.writable && array.dtype == element.dtype)?;
    array.device().lock_if_free()?.write_element(array.cell(), offset, element)
}

#[inline]
fn offset(array: &Array, position: &[isize]) -> Option<usize> {
    if position.len() != array.ndim() {
        return None;
    }
    array.layout.axes().zip(position).try_fold(
        array.layout.offset,
        |offset, ((extent, stride), &at)| {
            let at = if at < 0 { at + extent as isize } else { at };
            (0..extent as isize).contains(&at).then(|| offset.wrapping_add_signed(at * stride))
        },
    )
}

/// The 0-d array that has `element`.
pub fn element_array(device: Device, element: Constant) -> Result<Array> {
    let copy = Call::new(Op::Copy, [Arg::Scalar(element)], element.dtype);
    copy.defer_as(device, Layout::from_axes([], 0))
}

/// A weak `number` as an element of `dtype`, if that is what it becomes beside one.
#[inline]
pub fn weak_element(number: Scalar, dtype: DType) -> Option<Constant> {
    (number.promote(dtype) == dtype).then(|| number.to_constant(dtype).ok())?
}

/// The result of an operator whose bits are the same however it is computed.
#[inline]
pub fn binary_element(op: BinaryOp, a: Constant, b: Constant) -> Option<Constant> {
    use BinaryOp::*;
    let dtype = op.takes().dtype(a.dtype, b.dtype);
    let is_exact = match op {
        Add | Subtract | Multiply | Divide | BitwiseAnd | BitwiseOr | BitwiseXor => true,
        FloorDivide | Remainder | BitwiseLeftShift | BitwiseRightShift => dtype.is_integer(),
        // Integers are compared exactly, even where no dtype holds both.
        Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => a.dtype == b.dtype,
        _ => false,
    };
    if !is_exact || dtype.is_half() || dtype.is_complex() {
        return None;
    }
    let cast = |x: Constant| if x.dtype == dtype { x } else { Constant::cast(x.scalar(), dtype) };
    op.of_constants(cast(a), cast(b))
}
