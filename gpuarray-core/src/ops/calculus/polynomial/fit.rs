//! Least-squares fits of polynomials, and of any other basis.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::Tuple;
use crate::ops::calculus::gradient::as_inexact;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::factorisations::{Threshold, inv, lstsq};

/// What [`polyfit`] and [`fit()`] find.
#[derive(Debug)]
pub struct Fit {
    /// One for each basis function, or a column of them for each column of `y`.
    pub coefficients: Array,
    /// For each column of `y`, the sum of the squares of its weighted residuals. It is empty unless
    /// the rank is full, and there are more samples than coefficients.
    pub residuals: Array,
    /// How many singular values were above the threshold. The fit is poorly conditioned if there
    /// are fewer than coefficients.
    pub rank: usize,
    /// Those of the weighted design matrix, once its columns have length 1.
    pub singular_values: Array,
    /// That matrix.
    design: Array,
    /// What its columns were divided by.
    lengths: Array,
}

impl Fit {
    /// The covariance matrix of the coefficients, if each weight is 1 over its sample's standard
    /// deviation. Otherwise scale it by the residuals over the degrees of freedom.
    ///
    /// # Errors
    /// If the design matrix is singular.
    pub fn covariance(&self) -> Result<Array> {
        let covariance = || {
            let gram = self.design.transpose().matmul(&self.design)?;
            f::divide(inv(&gram)?, self.lengths.outer(&self.lengths)?)
        };
        covariance().during("covariance")
    }
}

/// The polynomial of `degree` that comes nearest to the points `(x, y)`, like `numpy.polyfit`. It is
/// computed in double precision where the device has that.
///
/// # Errors
/// Unless `x` is a vector, and as for [`fit()`].
pub fn polyfit(
    x: &Array,
    y: &Array,
    degree: usize,
    weights: Option<&Array>,
    threshold: Threshold,
) -> Result<Fit> {
    let fitted = || {
        if x.ndim() != 1 {
            bail!(Shape, "x must be a vector, but has shape {}", Tuple(x.shape()));
        }
        let x = x.view().into_dtype(x.promoted(DType::F64))?;
        scaled_fit(&x.vander(degree.saturating_add(1), false)?, y, weights, threshold)
    };
    fitted().during("polyfit")
}

/// The combination of the columns of `design` that comes nearest to `y`, or to each of its columns.
///
/// Each residual is multiplied by its weight before it is squared. Unlike [`lstsq`], this first
/// scales the columns to one length, which a basis of powers needs. It waits for the rank.
///
/// # Errors
/// Unless `design` is a finite matrix that is not empty, `y` a vector or a matrix with as many rows,
/// and `weights` a vector of that length.
pub fn fit(
    design: &Array,
    y: &Array,
    weights: Option<&Array>,
    threshold: Threshold,
) -> Result<Fit> {
    scaled_fit(design, y, weights, threshold).during("fit")
}

fn scaled_fit(
    design: &Array,
    y: &Array,
    weights: Option<&Array>,
    threshold: Threshold,
) -> Result<Fit> {
    if design.ndim() != 2 || design.size() == 0 {
        bail!(
            Shape,
            "the design must be a matrix that is not empty, not {}",
            Tuple(design.shape())
        );
    }
    let count = design.shape()[0];
    if !matches!(*y.shape(), [rows] | [rows, _] if rows == count) {
        bail!(Shape, "y has shape {}, but needs {count} rows and 1 or 2 axes", Tuple(y.shape()));
    }
    let by_row =
        |vector: &Array| if y.ndim() == 2 { vector.expand_dims(1) } else { Ok(vector.view()) };
    let (mut design, mut right) = (as_inexact(design)?, as_inexact(y)?);
    if let Some(weights) = weights {
        if weights.shape() != [count] {
            bail!(
                Shape,
                "there are {count} samples, but weights of shape {}",
                Tuple(weights.shape())
            );
        }
        design = f::multiply(design, weights.expand_dims(1)?)?;
        right = f::multiply(right, by_row(weights)?)?;
    }
    let lengths = design.vector_norm(0, 2)?;
    let lengths = select(&f::equal(&lengths, 0)?, 1, &lengths)?;
    let design = f::divide(design, &lengths)?;
    let found = lstsq(&design, &right, threshold)?;
    Ok(Fit {
        coefficients: f::divide(found.solution, by_row(&lengths)?)?,
        residuals: found.residuals,
        rank: found.rank,
        singular_values: found.singular_values,
        design,
        lengths,
    })
}
