//! LU factors, and the determinants that they give.

use std::cell::RefCell;

use super::Triangle::{Lower, Upper};
use super::call::{Kept, is_for_vendor, run};
use super::matrices::{
    adjoint, as_system, columns, extents, in_c_order, matrices, padded, reordered, rows, split,
    squares, stacked, transposed,
};
use super::solve::Diagonal::{Stored, Unit};
use super::solve::substitute;
use crate::array::{Arg, Array};
use crate::dtype::{Constant, DType, Kind};
use crate::error::{During, Result, bail};
use crate::expr::{Builder, Formula, Instr, Reducer};
use crate::layout::{Axes, Layout, Order, Tuple};
use crate::ops::elementwise::composite::{clip, select};
use crate::ops::elementwise::functions as f;
use crate::task::Routine;

/// Which system [`lu_solve`] solves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transpose {
    /// `a @ x = b`
    #[default]
    No,
    /// `a^T @ x = b`
    Plain,
    /// `a^H @ x = b`
    Conjugate,
}

/// The determinant of each matrix, like `numpy.linalg.det`. It overflows only if the result must.
///
/// # Errors
/// If the matrices are not square.
pub fn det(a: &Array) -> Result<Array> {
    let product =
        |pivots: Array| pivots.reduce(Reducer::ScaledProduct, (-1).into(), pivots.dtype());
    // The sum turns -0 into 0.
    signed_pivots(a).and_then(|pivots| f::add(product(pivots)?, 0)).during("det")
}

/// The sign of each determinant and the logarithm of its magnitude, like `numpy.linalg.slogdet`. A
/// singular matrix gives 0 and minus infinity.
///
/// # Errors
/// If the matrices are not square.
///
/// ```
/// let a = gpuarray::device("cpu")?.from_slice(&[0.0, 1e200, 1e200, 0.0])?.reshape((2, 2))?;
/// let (sign, size) = gpuarray::linalg::slogdet(&a)?;
/// assert_eq!((sign.item::<f64>()?, size.item::<f64>()?.round()), (-1.0, 921.0));
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn slogdet(a: &Array) -> Result<(Array, Array)> {
    let both = |pivots: Array| {
        Ok((f::add(f::sign(&pivots)?.prod(-1)?, 0)?, f::log(&f::abs(&pivots)?)?.sum(-1)?))
    };
    signed_pivots(a).and_then(both).during("slogdet")
}

/// What is `kept` of the factors, and the pivots.
fn factors(a: &Array, kept: Kept) -> Result<[Array; 2]> {
    let [factors, pivots] = run(Routine::Lu, (a, kept), None, false)?;
    Ok([keeping_nan(a, factors)?, pivots])
}

/// `x`, with NaN throughout wherever an LU of `a` could lose one. cuSOLVER's passes over NaN when it
/// looks for a pivot, and may then give finite factors.
pub(super) fn keeping_nan(a: &Array, x: Array) -> Result<Array> {
    if !is_for_vendor(Routine::Lu, a) {
        return Ok(x);
    }
    let is_finite = f::isfinite(a)?.all(Axes::keep([-2, -1]))?;
    select(&if x.ndim() < a.ndim() { is_finite.squeeze(-1)? } else { is_finite }, x, f64::NAN)
}

/// The diagonal of U, negated wherever rows were exchanged.
fn signed_pivots(a: &Array) -> Result<Array> {
    let [diagonal, pivots] = factors(&squares(a)?, Kept::Diagonal)?;
    let own = a.device().linear(&pivots.shape()[pivots.ndim() - 1..], 1, &[1])?;
    select(&f::equal(pivots, own)?, &diagonal, f::negative(&diagonal)?)
}

/// L and U in one matrix, and the pivots, like `scipy.linalg.lu_factor`. L's diagonal of ones is left
/// out. Step `k` exchanged row `k` with row `pivots[k]`, which is an i32. A singular matrix is no
/// error, and leaves a zero on the diagonal.
///
/// # Errors
/// If `a` has fewer than two axes.
///
/// ```
/// use gpuarray::linalg::{Transpose, lu_factor, lu_solve};
/// let cpu = gpuarray::device("cpu")?;
/// let (lu, pivots) = lu_factor(&cpu.from_slice(&[1, 4, 2, 4])?.reshape((2, 2))?)?;
/// assert_eq!((lu.to_vec::<f64>()?, pivots.to_vec::<i32>()?), (vec![2.0, 4.0, 0.5, 2.0], vec![1, 1]));
/// let x = lu_solve(&lu, &pivots, Transpose::No, &cpu.from_slice(&[5, 6])?)?;
/// assert_eq!(x.to_vec::<f64>()?, [1.0, 1.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn lu_factor(a: &Array) -> Result<(Array, Array)> {
    let of_any_shape = |a: Array| {
        let [m, n] = extents(&a);
        let square = padded(&a, [(0, n.saturating_sub(m)), (0, m.saturating_sub(n))])?;
        let [lu, pivots] = factors(&square, Kept::Whole)?;
        Ok((
            in_c_order(columns(&rows(&lu, 0, m), 0, n))?,
            f::subtract(columns(&pivots, 0, m.min(n)), 1)?,
        ))
    };
    matrices(a).and_then(of_any_shape).during("lu_factor")
}

/// As [`solve`](super::solve()), given what [`lu_factor`] gives, like `scipy.linalg.lu_solve`.
///
/// # Errors
/// If the shapes do not fit, or the pivots are not numbers of rows.
pub fn lu_solve(lu: &Array, pivots: &Array, transpose: Transpose, b: &Array) -> Result<Array> {
    let solve = |factors: &Array, b: &Array| {
        let (batch, [n, _]) = split(factors);
        if pivots.shape() != &lu.shape()[..lu.ndim() - 1] {
            bail!(
                Shape,
                "pivots of shape {} do not fit factors of shape {}",
                Tuple(pivots.shape()),
                Tuple(lu.shape())
            );
        } else if !matches!(pivots.dtype().kind(), Kind::Signed | Kind::Unsigned) {
            bail!(DType, "the pivots must be integers, not {}", pivots.dtype());
        }
        let pivots = if batch.is_empty() { pivots.reshape(n)? } else { pivots.view() };
        let order = row_order(&pivots, transpose != Transpose::No)?;
        let order = order.broadcast_to(&stacked(batch, &[n])[..])?.expand_dims(-1)?;
        let turned = match transpose {
            Transpose::No => {
                let y = substitute(factors, Lower, Unit, &b.take_along_axis(&order, -2)?)?;
                return substitute(factors, Upper, Stored, &y);
            }
            Transpose::Plain => transposed(factors)?,
            Transpose::Conjugate => adjoint(factors)?,
        };
        let y = substitute(&turned, Lower, Stored, b)?;
        substitute(&turned, Upper, Unit, &y)?.take_along_axis(&order, -2)
    };
    as_system(lu, b, solve).during("lu_solve")
}

/// The solution and the status of a system with many columns, whose rows are gathered in one pass.
pub(super) fn solve_wide(a: &Array, b: &Array) -> Result<[Array; 2]> {
    let [lu, pivots] = factors(a, Kept::Whole)?;
    // Nothing checks the gather, and no library promises what it does with NaN.
    let order = row_order(&clip(&f::subtract(pivots, 1)?, 0, extents(a)[0] - 1)?, false)?;
    let y = substitute(&lu, Lower, Unit, &reordered(b, &order, -2)?)?;
    Ok([substitute(&lu, Upper, Stored, &y)?, f::equal(lu.diagonal(0, -2, -1)?, 0)?.any(-1)?])
}

/// The row that the exchanges bring to each place, or if `is_inverse` the place of each row. Each
/// element follows its own row through all of them, so none waits for another.
fn row_order(pivots: &Array, is_inverse: bool) -> Result<Array> {
    let (device, shape, axis) = (pivots.device(), pivots.shape(), pivots.ndim() - 1);
    if pivots.size() == 0 {
        return device.zeros(shape, DType::I64);
    }
    let pivots = pivots.cast(DType::I64)?.into_order(Order::C)?;
    let builder = RefCell::new(Builder::default());
    let arguments = builder.borrow_mut().arguments([DType::I64; 3].into_iter());
    let [own, line, n] = [0, 1, 2].map(|k| Formula { builder: &builder, reg: arguments[k] });
    let first = [own.reg, own.constant(0, DType::I64).reg];
    let variables = builder.borrow_mut().start_loop(&first);
    let [row, done] = [0, 1].map(|k| own.with_reg(variables[k]));
    let goes_on = done.lt(n);
    builder.borrow_mut().leave_unless(goes_on.reg);
    let step = if is_inverse { done } else { n - 1 - done };
    let offset = line + step;
    let pivot = own.with(|builder| builder.push(Instr::Gather(0, offset.reg), DType::I64));
    let next =
        [row.equals(step).select(pivot, row.equals(pivot).select(step, row)).reg, (done + 1).reg];
    builder.borrow_mut().end_loop(goes_on.reg, &variables, &next);
    let function = builder.into_inner().finish(vec![variables[0]]).0;

    let (own, line) = (device.coordinates(shape, axis)?, pivots.line_starts(axis, shape)?);
    let arguments = [
        Arg::Array(&own),
        Arg::Array(line.array()),
        Arg::Scalar(Constant::cast(shape[axis], DType::I64)),
    ];
    let result = (DType::I64, Layout::contiguous(shape, Order::C));
    let order = device.apply(&function, &arguments, &[&pivots], &[result])?.remove(0);
    // Fused into a gather, it would be found again for each column.
    order.eval().map(|()| order)
}
