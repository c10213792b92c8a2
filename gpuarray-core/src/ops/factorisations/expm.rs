//! The matrix exponential, by scaling and squaring a Padé approximant, after Al-Mohy and Higham (2009).

use super::matrices::{identities, squares};
use super::norms::{MatrixNorm, measure};
use super::solve::solve_unchecked;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::layout::Axes;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;

const DEGREE: usize = 13;
/// Up to this size of matrix, the approximant is right to double precision.
const REACH: f64 = 4.25;
/// The base-2 logarithm of the first coefficient of its error, `13!² / (26! 27!)`.
const LOG_OF_ERROR: f64 = -116.447;

/// The exponential of each matrix, like `scipy.linalg.expm`. It waits to learn how often to square.
///
/// # Errors
/// If the matrices are not square.
///
/// ```
/// let shift = gpuarray::device("cpu")?.from_slice(&[0.0, 3.0, 0.0, 0.0])?.reshape((2, 2))?;
/// assert_eq!(gpuarray::linalg::expm(&shift)?.to_vec::<f64>()?, [1.0, 3.0, 0.0, 1.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn expm(a: &Array) -> Result<Array> {
    squares(a).and_then(|a| exponential(&a)).during("expm")
}

fn exponential(a: &Array) -> Result<Array> {
    if a.size() == 0 {
        return a.zeros_like();
    }
    let halvings = halvings(a)?.expand_dims(-1)?.expand_dims(-1)?;
    let most = halvings.max(..)?.cast(DType::I64)?.item::<i64>()?;
    let first = approximant(&f::multiply(a, f::exp2(&f::negative(&halvings)?)?)?)?;
    (0..most).try_fold(first, |x, done| select(&f::greater(&halvings, done)?, x.matmul(&x)?, &x))
}

/// The second, fourth and sixth powers.
fn even_powers(a: &Array) -> Result<[Array; 3]> {
    let second = a.matmul(a)?;
    let fourth = second.matmul(&second)?;
    let sixth = fourth.matmul(&second)?;
    Ok([second, fourth, sixth])
}

/// How often each matrix must be halved. Halving more than that would lose digits.
fn halvings(a: &Array) -> Result<Array> {
    let size = |a: &Array| f::log2(&measure(a, MatrixNorm::One)?);
    let (own, [_, fourth, sixth]) = (size(a)?, even_powers(a)?);
    // The powers of a matrix that is far from normal grow more slowly than its norm suggests.
    let growth = f::maximum(f::divide(size(&fourth)?, 4)?, f::divide(size(&sixth)?, 6)?)?;
    let for_truncation = f::subtract(f::fmin(growth, &own)?, REACH.log2())?;

    // But they may do so by cancelling, which rounding errors do not.
    let magnitudes =
        f::divide(f::abs(a)?, measure(a, MatrixNorm::One)?.expand_dims(-1)?.expand_dims(-1)?)?;
    let cube = magnitudes.matrix_power(3)?;
    let sums = (1..9).try_fold(cube.sum(Axes::keep(-2))?, |sums, _| sums.matmul(&cube))?;
    let excess = f::add(size(&sums)?, LOG_OF_ERROR - (a.dtype().epsilon() / 2.0).log2())?;
    let for_rounding = f::add(f::divide(excess, 2 * DEGREE)?, &own)?;

    let needed = f::ceil(&f::fmax(f::fmax(for_truncation, for_rounding)?, 0)?)?;
    select(&f::isfinite(&needed)?, &needed, 0)
}

fn approximant(a: &Array) -> Result<Array> {
    let mut coefficients = [1.0; DEGREE + 1];
    for k in 1..=DEGREE {
        coefficients[k] =
            coefficients[k - 1] * (DEGREE + 1 - k) as f64 / (k * (2 * DEGREE + 1 - k)) as f64;
    }
    let powers = even_powers(a)?;
    // The polynomial in the square of `a` with every other coefficient, from number `first`.
    let polynomial = |first: usize| {
        let terms = |start: Array, first: usize| {
            let mut weighted = powers.iter().zip(coefficients[first..].iter().step_by(2));
            weighted
                .try_fold(start, |sum, (power, &weight)| f::add(sum, f::multiply(power, weight)?))
        };
        let high = powers[2].matmul(&terms(a.zeros_like()?, first + 8)?)?;
        f::add(terms(high, first + 2)?, f::multiply(identities(a)?, coefficients[first])?)
    };
    let (even, odd) = (polynomial(0)?, a.matmul(&polynomial(1)?)?);
    solve_unchecked(&f::subtract(&even, &odd)?, &f::add(&even, &odd)?).map(|[x, _]| x)
}
