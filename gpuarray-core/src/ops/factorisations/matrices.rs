//! Stacks of matrices as arguments: their checks, dtypes and views.

use crate::array::Array;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, bail};
use crate::layout::{Dims, Tuple, broadcast_shapes};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::offsets::Offsets;
use crate::ops::manipulation::pad::PadMode;

/// The batch axes of a stack, and the other two.
pub(super) fn split(a: &Array) -> (&[usize], [usize; 2]) {
    let (batch, extents) = a.shape().split_last_chunk().expect("it has been checked");
    (batch, *extents)
}

pub(super) fn extents(a: &Array) -> [usize; 2] {
    split(a).1
}

/// The shape with these `batch` axes, and then the `rest`.
pub(super) fn stacked(batch: &[usize], rest: &[usize]) -> Dims {
    batch.iter().chain(rest).copied().collect()
}

/// The dtype in which NumPy gives a factorisation of these arrays.
fn common_dtype(arrays: &[&Array]) -> Result<DType> {
    let mut common = DType::F32;
    for array in arrays {
        array.check_on(arrays[0].device())?;
        if array.dtype().is_half() {
            bail!(DType, "{} is too coarse for linear algebra; cast it to float32", array.dtype());
        }
        common =
            common.promote(if array.dtype().is_inexact() { array.dtype() } else { DType::F64 });
    }
    Ok(arrays[0].inferred(common))
}

/// `a` as a stack of matrices, in the dtype of its factors.
pub(super) fn matrices(a: &Array) -> Result<Array> {
    if a.ndim() < 2 {
        bail!(LinAlg, "shape {} has fewer than two axes", Tuple(a.shape()));
    }
    a.view().into_dtype(common_dtype(&[a])?)
}

/// The same for square ones.
pub(super) fn squares(a: &Array) -> Result<Array> {
    let a = matrices(a)?;
    if extents(&a)[0] != extents(&a)[1] {
        bail!(LinAlg, "shape {} does not end in a square matrix", Tuple(a.shape()));
    }
    Ok(a)
}

/// Both arrays in the dtype of the solution of `a x = b`.
pub(super) fn in_common(a: &Array, b: &Array) -> Result<[Array; 2]> {
    let dtype = common_dtype(&[a, b])?;
    Ok([a.view().into_dtype(dtype)?, b.view().into_dtype(dtype)?])
}

/// Runs `solve` on square matrices `a` and right sides `b` of one dtype and one batch shape. A 1-d
/// `b` is one column. Where there is a single `a`, all the right sides become its columns.
pub(super) fn as_system(
    a: &Array,
    b: &Array,
    solve: impl FnOnce(&Array, &Array) -> Result<Array>,
) -> Result<Array> {
    let [a, right] = in_common(&squares(a)?, b)?;
    let right = if b.ndim() == 1 { right.expand_dims(1)? } else { right };
    let (of_a, [n, _]) = split(&a);
    let fitting = right.shape().split_last_chunk().filter(|(_, [rows, _])| *rows == n);
    let both = fitting.and_then(|(of_b, &[_, k])| Some((broadcast_shapes(of_a, of_b).ok()?, k)));
    let Some((batch, k)) = both else {
        let (a, b) = (Tuple(a.shape()), Tuple(b.shape()));
        bail!(Shape, "a right side of shape {b} does not fit matrices of shape {a}");
    };
    let (right, count) =
        (right.broadcast_to(&stacked(&batch, &[n, k])[..])?, batch.iter().product::<usize>());
    let x = if count > 1 && of_a.iter().all(|&extent| extent == 1) {
        let columns = right.moveaxis(-2, 0)?;
        let x = solve(&a.reshape((n, n))?, &columns.reshape((n, count * k))?)?;
        x.reshape(columns.shape())?.moveaxis(0, -2)?
    } else {
        solve(&a.broadcast_to(&stacked(&batch, &[n, n])[..])?, &right)?
    };
    if b.ndim() == 1 { x.squeeze(-1) } else { Ok(x) }.and_then(in_c_order)
}

pub(super) fn in_c_order(a: Array) -> Result<Array> {
    a.into_order(crate::layout::Order::C)
}

pub(super) fn transposed(a: &Array) -> Result<Array> {
    a.swapaxes(-2, -1)
}

pub(super) fn adjoint(a: &Array) -> Result<Array> {
    if a.dtype().is_complex() { transposed(&f::conj(a)?) } else { transposed(a) }
}

/// So many rows of each matrix, from `start`.
pub(super) fn rows(a: &Array, start: usize, count: usize) -> Array {
    a.narrowed(a.ndim() - 2, start, count)
}

/// So many columns, or elements of each vector.
pub(super) fn columns(a: &Array, start: usize, count: usize) -> Array {
    a.narrowed(a.ndim() - 1, start, count)
}

/// Each matrix with so many zeros before and after its rows, and its columns.
pub(super) fn padded(a: &Array, widths: [(usize, usize); 2]) -> Result<Array> {
    if widths == [(0, 0); 2] {
        return Ok(a.view());
    }
    let widths = Vec::from_iter(split(a).0.iter().map(|_| (0, 0)).chain(widths));
    a.pad(&widths, PadMode::Constant(Scalar::from(0)))
}

/// An identity matrix for each of `a`.
pub(super) fn identities(a: &Array) -> Result<Array> {
    let [rows, columns] = extents(a);
    a.device().eye(rows, columns, 0, a.dtype())?.broadcast_to(a.shape())
}

/// `a` with its rows (-2) or columns (-1) in this `order`, which must hold only their numbers.
pub(super) fn reordered(a: &Array, order: &Array, axis: isize) -> Result<Array> {
    let (own, order) = (a.ndim() - axis.unsigned_abs(), order.expand_dims(-3 - axis)?);
    a.gather(&Offsets::along(a, own, &order, a.shape())?)
}

/// Waits, and fails with `fault` if any matrix has a `status` other than zero.
pub(super) fn check(status: &Array, fault: &str) -> Result<()> {
    if !status.any(..)?.item::<bool>()? {
        return Ok(());
    }
    let first = status.cast(DType::Bool)?.argmax(..)?.item::<i64>()?;
    Err(at(first as usize, status.shape(), fault))
}

/// The error `fault`, for matrix number `flat` of a stack with these `batch` axes.
pub(super) fn at(mut flat: usize, batch: &[usize], fault: &str) -> crate::Error {
    let mut index = Dims::from(batch);
    for extent in index.iter_mut().rev() {
        (flat, *extent) = (flat / *extent, flat % *extent);
    }
    match batch {
        [] => crate::error::error!(LinAlg, "{fault}"),
        _ => crate::error::error!(LinAlg, "{fault}, at index {} of the stack", Tuple(&index)),
    }
}
