//! Least squares, pseudo-inverses and ranks, which drop the singular values below a threshold.

use super::matrices::{adjoint, check, columns, extents, in_c_order, in_common, matrices, rows};
use super::{Basis, qr, svd};
use crate::array::{Array, Operand};
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::Tuple;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::join::concat;

/// NumPy's defaults suit double precision, in which it always computes. In single precision they
/// would keep rounding noise, so they become this share of the greatest singular value.
const SINGLE_NOISE: f64 = 1e-6;
const NOT_FINITE: &str = "SVD did not converge, for an element is NaN or infinite";

/// Singular values up to this count as zero. An array gives one for each matrix of a stack.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Threshold<'a> {
    /// The function's own, which is near the rounding noise.
    #[default]
    Default,
    /// So many times the greatest singular value, like NumPy's `rcond` and `rtol`.
    Relative(f64),
    /// The same, from an array.
    RelativeEach(&'a Array),
    /// A singular value, like NumPy's `tol`.
    Absolute(f64),
    /// The same, from an array.
    AbsoluteEach(&'a Array),
}

impl Threshold<'_> {
    /// Whether each of the descending singular values `s` is above it.
    fn keeps(self, s: &Array, default: f64) -> Result<Array> {
        let greatest = columns(s, 0, s.shape()[s.ndim() - 1].min(1));
        let relative = |share: Operand| f::multiply(&greatest, share);
        match self {
            Self::Default => f::greater(s, relative(default.into())?),
            Self::Relative(share) => f::greater(s, relative(share.into())?),
            Self::RelativeEach(shares) => f::greater(s, relative(shares.expand_dims(-1)?.into())?),
            Self::Absolute(value) => f::greater(s, value),
            Self::AbsoluteEach(values) => f::greater(s, values.expand_dims(-1)?),
        }
    }
}

fn at_least_noise(default: f64, dtype: DType) -> f64 {
    if dtype.real_part() == DType::F32 { default.max(SINGLE_NOISE) } else { default }
}

/// What [`lstsq`] finds.
#[derive(Debug)]
#[non_exhaustive]
pub struct LeastSquares {
    /// The shortest `x` among those with the least residual.
    pub solution: Array,
    /// For each column of `b`, the sum of the squares of `b - a @ x`. As in NumPy it is empty unless
    /// `a` has full rank, and more rows than columns.
    pub residuals: Array,
    /// How many singular values were above the threshold.
    pub rank: usize,
    /// Those of `a`, descending.
    pub singular_values: Array,
}

/// The `x` that brings `a @ x` nearest to `b`, like `numpy.linalg.lstsq`. `a` is one matrix, and `b` a
/// vector or a matrix. By default the threshold is `2.2e-16` times the longer side, and in single
/// precision at least `1e-6`. It waits for the rank.
///
/// # Errors
/// If the shapes do not fit, or `a` is not finite.
///
/// ```
/// use gpuarray::linalg::{Threshold, lstsq};
/// let cpu = gpuarray::device("cpu")?;
/// let a = cpu.from_slice(&[0, 1, 1, 1, 2, 1])?.reshape((3, 2))?;
/// let line = lstsq(&a, &cpu.from_slice(&[1, 3, 5])?, Threshold::Default)?;
/// assert_eq!((line.solution.round_to(9).to_vec::<f64>()?, line.rank), (vec![2.0, 1.0], 2));
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn lstsq(a: &Array, b: &Array, threshold: Threshold) -> Result<LeastSquares> {
    least_squares(a, b, threshold).during("lstsq")
}

fn least_squares(a: &Array, b: &Array, threshold: Threshold) -> Result<LeastSquares> {
    if a.ndim() != 2 || !(1..=2).contains(&b.ndim()) || a.shape()[0] != b.shape()[0] {
        let (a, b) = (Tuple(a.shape()), Tuple(b.shape()));
        bail!(
            LinAlg,
            "Incompatible dimensions: {a} must be a matrix, and {b} a vector or a matrix with as many rows"
        );
    }
    let [a, right] = in_common(a, b)?;
    let (right, [m, n]) = (if b.ndim() == 1 { right.expand_dims(1)? } else { right }, extents(&a));
    let [small, reduced] = without_spare_rows(&a, &right)?;
    let (u, s, vh) = svd::factors(&small, Basis::Reduced)?;
    let kept = threshold.keeps(&s, at_least_noise(f64::EPSILON * m.max(n) as f64, a.dtype()))?;
    let parts = f::divide(adjoint(&u)?.matmul(&reduced)?, s.expand_dims(1)?)?;
    let x = adjoint(&vh)?.matmul(&select(&kept.expand_dims(1)?, parts, 0)?)?;
    drop((u, vh, small, reduced));
    // One wait serves both questions.
    let Ok(rank) = usize::try_from(
        select(&f::isnan(&s)?, -1, kept.cast(DType::I64)?)?.sum(..)?.item::<i64>()?,
    ) else {
        bail!(LinAlg, "{NOT_FINITE}");
    };
    let residuals = match rank == n && m > n {
        true => f::square(&f::abs(&f::subtract(right, a.matmul(&x)?)?)?)?.sum(0)?,
        false => a.device().zeros(0, s.dtype())?,
    };
    let solution = if b.ndim() == 1 { x.squeeze(1)? } else { x };
    Ok(LeastSquares { solution, residuals, rank, singular_values: s })
}

/// A system with the same solution. Where `a` is tall, that is the top of the R of both side by side,
/// for which no Q need be formed.
fn without_spare_rows(a: &Array, b: &Array) -> Result<[Array; 2]> {
    let ([m, n], [_, k]) = (extents(a), extents(b));
    if m <= n || k > n {
        return Ok([a.view(), b.view()]);
    }
    let top = rows(&qr(&concat(&[a, b], 1)?, Basis::Reduced)?.1, 0, n);
    Ok([columns(&top, 0, n), columns(&top, n, k)])
}

/// The pseudo-inverse of each matrix, like `numpy.linalg.pinv`. By default the threshold is `1e-15`,
/// and in single precision `1e-6`.
///
/// # Errors
/// If `a` has fewer than two axes.
pub fn pinv(a: &Array, threshold: Threshold) -> Result<Array> {
    let inverse = |a: Array| {
        let (u, s, vh) = svd::factors(&a, Basis::Reduced)?;
        let kept = threshold.keeps(&s, at_least_noise(1e-15, a.dtype()))?;
        let factors = select(&kept, f::reciprocal(&s)?, 0)?.expand_dims(-2)?;
        in_c_order(f::multiply(adjoint(&vh)?, factors)?.matmul(&adjoint(&u)?)?)
    };
    matrices(a).and_then(inverse).during("pinv")
}

/// How many singular values of each matrix are above the threshold, as i64, like
/// `numpy.linalg.matrix_rank`. By default that is the dtype's epsilon times the longer side. An array
/// of fewer than two axes has rank 1 unless it is zero.
///
/// # Errors
/// If a matrix is not finite.
pub fn matrix_rank(a: &Array, threshold: Threshold) -> Result<Array> {
    let rank = || {
        if a.ndim() < 2 {
            return a.any(..)?.cast(DType::I64);
        }
        let (s, [m, n]) = (svd::values(&matrices(a)?)?, extents(a));
        check(&f::isnan(&s)?.any(-1)?, NOT_FINITE)?;
        threshold.keeps(&s, s.dtype().epsilon() * m.max(n) as f64)?.count_nonzero(-1)
    };
    rank().during("matrix_rank")
}
