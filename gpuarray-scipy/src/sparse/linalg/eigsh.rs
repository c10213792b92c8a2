//! A few eigenpairs of a Hermitian matrix, by Lanczos's method with thick restarts.

use gpuarray_core::internal::During;
use gpuarray_core::linalg::{Triangle, eigh};
use gpuarray_core::random::Generator;
use gpuarray_core::{Array, DType, Device, Index, Result};

use super::LinearOperator;
use super::basis::{Basis, length};
use super::operator::{apply, epsilon, order, vector, working_dtype};
use crate::sparse::vectors::cast;

/// Which eigenvalues [`eigsh`] finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Which {
    /// Those farthest from zero: SciPy's `LM`.
    #[default]
    LargestMagnitude,
    /// Those nearest to zero, which are slow to find if they have both signs: `SM`.
    SmallestMagnitude,
    /// The greatest: `LA`.
    Largest,
    /// The least: `SA`.
    Smallest,
    /// Half from each end, and an odd one from the top: `BE`.
    BothEnds,
}

impl Which {
    /// The places of rising `values`, the most wanted first.
    fn ranking(self, values: &[f64]) -> Vec<usize> {
        let rank = |place: usize| match self {
            Self::LargestMagnitude => -values[place].abs(),
            Self::SmallestMagnitude => values[place].abs(),
            Self::Largest => -values[place],
            Self::Smallest => values[place],
            Self::BothEnds => (place as f64 + 0.5).min((values.len() - 1 - place) as f64),
        };
        let mut places = Vec::from_iter(0..values.len());
        places.sort_by(|&a, &b| rank(a).total_cmp(&rank(b)));
        places
    }
}

/// How [`eigsh`] iterates. The defaults are SciPy's.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct EigshOptions<'a> {
    which: Which,
    v0: Option<&'a Array>,
    seed: u64,
    basis_size: Option<usize>,
    max_restarts: Option<usize>,
    tolerance: f64,
}

impl<'a> EigshOptions<'a> {
    /// Which eigenvalues to find.
    pub fn which(self, which: Which) -> Self {
        Self { which, ..self }
    }

    /// The first vector, in place of a random one.
    pub fn v0(self, v0: &'a Array) -> Self {
        Self { v0: Some(v0), ..self }
    }

    /// The seed for random vectors, in place of 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many vectors to keep, SciPy's `ncv`, in place of `2 k + 1` or 20 if that is more.
    pub fn basis_size(self, size: usize) -> Self {
        Self { basis_size: Some(size), ..self }
    }

    /// How often the basis may be filled, in place of ten times for each row.
    pub fn max_restarts(self, most: usize) -> Self {
        Self { max_restarts: Some(most), ..self }
    }

    /// The residual that is small enough, relative to its eigenvalue. 0 is the dtype's precision.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }
}

/// The eigenpairs that [`eigsh`] has found.
#[derive(Debug)]
pub struct Eigenpairs {
    values: Array,
    vectors: Array,
    has_converged: bool,
}

impl Eigenpairs {
    /// The eigenvalues, which are real and rise.
    pub fn values(&self) -> &Array {
        &self.values
    }

    /// A matrix with their orthonormal eigenvectors as its columns.
    pub fn vectors(&self) -> &Array {
        &self.vectors
    }

    /// Whether all were found. If not, only those that met the tolerance are here.
    pub fn has_converged(&self) -> bool {
        self.has_converged
    }
}

/// `k` eigenvalues and eigenvectors of the Hermitian `a`, whose vectors are on `device`.
///
/// As with any method that starts from one vector, copies of a repeated eigenvalue can be missed,
/// most of all with a loose tolerance.
///
/// # Errors
/// Unless `a` is square and finite, and `k` is above 0 and below the size of the basis and of `a`.
pub fn eigsh(
    device: Device,
    a: &dyn LinearOperator,
    k: usize,
    options: EigshOptions,
) -> Result<Eigenpairs> {
    iterate(device, a, k, options).during("eigsh")
}

fn iterate(
    device: Device,
    a: &dyn LinearOperator,
    k: usize,
    options: EigshOptions,
) -> Result<Eigenpairs> {
    let (n, dtype) = (order(a)?, working_dtype(&device.zeros((), a.dtype())?, &[])?);
    if k == 0 || k >= n {
        bail!(Value, "k must be above 0 and below the matrix's order, {n}, but is {k}");
    }
    let size = options.basis_size.unwrap_or((2 * k + 1).max(20)).min(n);
    if size <= k {
        bail!(Value, "the basis must have more than k = {k} vectors, but ncv is {size}");
    }
    let basis = Basis::new(device, [size + 1, n], dtype)?;
    let (real, eps) = (basis.first(0)?.real().dtype(), epsilon(dtype));
    let mut generator = Generator::new(device, options.seed);
    let mut random = || cast(&generator.uniform(-1.0, 1.0, n, real)?, dtype);
    let first = options.v0.map_or_else(&mut random, |v0| vector("v0", v0, n, dtype))?;
    if basis.extend(0, first)?[0].re == 0.0 {
        bail!(Value, "v0 must not be zero");
    }

    // The lower triangle of the matrix in the basis, with a last row for the residual.
    let (mut projected, mut kept) = (vec![0.0; (size + 1) * size], 0);
    let mut restarts_left = options.max_restarts.unwrap_or(n.saturating_mul(10));
    loop {
        for step in kept..size {
            let column = basis.extend(step + 1, apply(a, &basis.get(step)?)?)?;
            if !length(&column).is_finite() {
                bail!(LinAlg, "the matrix or v0 has an infinity or a NaN");
            }
            // What is left of a product within an invariant subspace is rounding error.
            let is_closed = step + 1 == n || column[step + 1].re <= 4.0 * eps * length(&column);
            if is_closed && step + 1 < n {
                basis.extend(step + 1, random()?)?;
            }
            projected[step * size + step] = column[step].re;
            projected[(step + 1) * size + step] = if is_closed { 0.0 } else { column[step + 1].re };
        }
        let small = match real {
            DType::F32 => device.from_slice(&Vec::from_iter(projected.iter().map(|&it| it as f32))),
            _ => device.from_slice(&projected),
        };
        let small = small?.reshape([size + 1, size])?.index([Index::from(..size)])?;
        let (values, vectors) = eigh(&small, Triangle::Lower)?;
        let thetas = values.to_vec::<f64>()?;
        let last_row = vectors.index([Index::from(size - 1)])?.to_vec::<f64>()?;
        let residuals =
            Vec::from_iter(last_row.iter().map(|it| it * projected[(size + 1) * size - 1]));
        let floor = eps * thetas[0].abs().max(thetas[size - 1].abs());
        let is_found = |&place: &usize| {
            residuals[place].abs() <= floor.max(options.tolerance * thetas[place].abs())
        };
        let ranking = options.which.ranking(&thetas);
        let mut found = Vec::from_iter(ranking[..k].iter().copied().filter(is_found));
        let indices = |places: &[usize]| Vec::from_iter(places.iter().map(|&it| it as i64));
        let ritz_vectors = |places: &[usize]| {
            let weights = vectors.transpose().index([Index::from(indices(places))])?;
            cast(&weights, dtype)?.matmul(&basis.first(size)?)
        };

        restarts_left = restarts_left.saturating_sub(1);
        if found.len() == k || restarts_left == 0 {
            found.sort_unstable();
            let values = values.index([Index::from(indices(&found))])?;
            let vectors = ritz_vectors(&found)?.transpose();
            return Ok(Eigenpairs { values, vectors, has_converged: found.len() == k });
        }
        // The next best vectors are kept too, which widens the gap that sets the rate.
        kept = k + (size - k) / 3;
        let best = ritz_vectors(&ranking[..kept])?;
        best.eval()?;
        basis.first(kept)?.at([Index::ELLIPSIS]).set(best)?;
        basis.set(kept, basis.get(size)?)?;
        projected.fill(0.0);
        for (place, &old) in ranking[..kept].iter().enumerate() {
            projected[place * size + place] = thetas[old];
            projected[kept * size + place] = residuals[old];
        }
    }
}
