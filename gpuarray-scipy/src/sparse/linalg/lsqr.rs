//! Least squares by Golub-Kahan bidiagonalisation. The names are those of Paige and Saunders (1982).

use gpuarray_core::internal::During;
use gpuarray_core::{Array, Order, Result, checked as f, eval, stack};

use super::LinearOperator;
use super::operator::{apply, norm, normalised, vector, working_dtype};

/// How [`lsqr`] iterates. The defaults are SciPy's.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct LsqrOptions<'a> {
    damp: f64,
    atol: f64,
    btol: f64,
    max_condition: f64,
    max_iterations: Option<usize>,
    wants_variances: bool,
    x0: Option<&'a Array>,
}

impl Default for LsqrOptions<'_> {
    fn default() -> Self {
        Self {
            damp: 0.0,
            atol: 1e-6,
            btol: 1e-6,
            max_condition: 1e8,
            max_iterations: None,
            wants_variances: false,
            x0: None,
        }
    }
}

impl<'a> LsqrOptions<'a> {
    /// Adds `damp² ‖x - x0‖²` to what is minimised.
    pub fn damp(self, damp: f64) -> Self {
        Self { damp, ..self }
    }

    /// The relative errors in the matrix and in `b`, in place of 1e-6 each.
    pub fn tolerances(self, atol: f64, btol: f64) -> Self {
        Self { atol, btol, ..self }
    }

    /// The estimate of the condition number at which to stop, in place of 1e8. 0 is no limit.
    pub fn max_condition(self, max_condition: f64) -> Self {
        Self { max_condition, ..self }
    }

    /// The most iterations, in place of two for each unknown.
    pub fn max_iterations(self, most: usize) -> Self {
        Self { max_iterations: Some(most), ..self }
    }

    /// Whether to estimate [`LeastSquares::variances`].
    pub fn variances(self, wants_variances: bool) -> Self {
        Self { wants_variances, ..self }
    }

    /// The first guess, in place of zeros.
    pub fn x0(self, x0: &'a Array) -> Self {
        Self { x0: Some(x0), ..self }
    }
}

/// Why [`lsqr`] stopped. As an integer it is SciPy's `istop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stop {
    /// The first guess is exact.
    AtStart,
    /// The residual is within the tolerances.
    Solved,
    /// The residual is as small as it can be, within `atol`.
    Minimised,
    /// The condition number passed its limit.
    IllConditioned,
    /// As `Solved`, to the precision of f64.
    SolvedToPrecision,
    /// As `Minimised`, to the precision of f64.
    MinimisedToPrecision,
    /// The condition number is too large for f64.
    Singular,
    /// The iterations ran out, or met a NaN.
    IterationLimit,
}

/// What [`lsqr`] finds.
#[derive(Debug)]
#[non_exhaustive]
pub struct LeastSquares {
    /// The solution.
    pub x: Array,
    /// Why it stopped.
    pub stop: Stop,
    /// How many iterations it took.
    pub iterations: usize,
    /// `‖b - A x‖`.
    pub residual_norm: f64,
    /// The same, with the damping term.
    pub damped_residual_norm: f64,
    /// An estimate of the damped matrix's Frobenius norm.
    pub matrix_norm: f64,
    /// An estimate of its condition number.
    pub condition: f64,
    /// An estimate of the norm of the normal equations' residual.
    pub normal_residual_norm: f64,
    /// `‖x - x0‖`.
    pub solution_norm: f64,
    /// Estimates of the diagonal of `(AᴴA + damp² I)⁻¹` if they were asked for, and else zeros.
    pub variances: Array,
}

/// The `x` that minimises `‖b - a x‖`, for a matrix of any shape and rank.
///
/// # Errors
/// If the shapes disagree, or `a` has no [`rmatvec`](LinearOperator::rmatvec).
pub fn lsqr(a: &dyn LinearOperator, b: &Array, options: LsqrOptions) -> Result<LeastSquares> {
    iterate(a, b, options).during("lsqr")
}

fn numbers<const N: usize>(arrays: [&Array; N]) -> Result<[f64; N]> {
    let numbers = stack(&arrays, 0)?.to_vec::<f64>()?;
    Ok(std::array::from_fn(|place| numbers[place]))
}

fn iterate(a: &dyn LinearOperator, b: &Array, options: LsqrOptions) -> Result<LeastSquares> {
    let ([rows, columns], dtype) = (a.shape(), working_dtype(b, &[a.dtype()])?);
    let (b, LsqrOptions { damp, atol, btol, .. }) = (vector("b", b, rows, dtype)?, options);
    let adjoint = |u: &Array| vector("the adjoint's product", &a.rmatvec(u)?, columns, dtype);
    let unit = |x: Array| norm(&x).and_then(|length| Ok((normalised(&x, &length)?, length)));
    let (x, residual) = match options.x0.map(|x0| vector("x0", x0, columns, dtype)).transpose()? {
        Some(x0) => (x0.try_copy(Order::C)?, f::subtract(&b, apply(a, &x0)?)?),
        None => (b.device().zeros(columns, dtype)?, b.view()),
    };
    let (mut u, u_length) = unit(residual)?;
    let (mut v, v_length) = unit(adjoint(&u)?)?;
    let [mut alpha, beta, b_norm] = numbers([&v_length, &u_length, &norm(&b)?])?;
    let mut found = LeastSquares {
        variances: x.real().zeros_like()?,
        x,
        stop: if alpha == 0.0 || beta == 0.0 { Stop::AtStart } else { Stop::IterationLimit },
        iterations: 0,
        residual_norm: beta,
        damped_residual_norm: beta,
        matrix_norm: 0.0,
        condition: 0.0,
        normal_residual_norm: alpha * beta,
        solution_norm: 0.0,
    };

    let (mut w, mut rho_bar, mut phi_bar) = (v.view(), alpha, beta);
    // The norms of all the directions, and of what damping has moved out of the residual.
    let (mut directions, mut damped) = (0f64, 0f64);
    let mut x_norm = SolutionNorm { cosine: -1.0, sine: 0.0, z: 0.0, settled: 0.0 };
    let most = options.max_iterations.unwrap_or(columns.saturating_mul(2));
    while found.stop == Stop::IterationLimit && found.iterations < most && !phi_bar.is_nan() {
        let (next_u, u_length) = unit(f::subtract(apply(a, &v)?, f::multiply(&u, alpha)?)?)?;
        let (next_v, v_length) =
            unit(f::subtract(adjoint(&next_u)?, f::multiply(&v, &u_length)?)?)?;
        let [beta, next_alpha, w_norm] = numbers([&u_length, &v_length, &norm(&w)?])?;
        found.matrix_norm = found.matrix_norm.hypot(alpha).hypot(beta).hypot(damp);
        (u, v, alpha) = (next_u, next_v, next_alpha);

        // One rotation removes the damping, and another the subdiagonal.
        if damp != 0.0 {
            let length = rho_bar.hypot(damp);
            damped = damped.hypot(damp / length * phi_bar);
            (phi_bar, rho_bar) = (rho_bar / length * phi_bar, length);
        }
        let rho = rho_bar.hypot(beta);
        let (cosine, sine) = (rho_bar / rho, beta / rho);
        let (theta, phi) = (sine * alpha, cosine * phi_bar);
        (rho_bar, phi_bar) = (-cosine * alpha, sine * phi_bar);

        found.x = f::add(&found.x, f::multiply(&w, phi / rho)?)?;
        if options.wants_variances {
            let direction = f::abs(&f::divide(&w, rho)?)?;
            found.variances = f::add(&found.variances, f::square(&direction)?)?;
        }
        w = f::subtract(&v, f::multiply(w, theta / rho)?)?;
        eval(&[&found.x, &w, &u, &v, &found.variances])?;

        directions = directions.hypot(w_norm / rho);
        found.iterations += 1;
        found.solution_norm = x_norm.next(rho, theta, phi);
        found.condition = found.matrix_norm * directions;
        found.damped_residual_norm = phi_bar.hypot(damped);
        found.normal_residual_norm = alpha * (sine * phi).abs();
        let (whole, damping) = (found.damped_residual_norm, (damp * found.solution_norm).abs());
        let undamped = (whole - damping).abs().sqrt() * (whole + damping).sqrt();
        found.residual_norm = undamped.copysign(whole - damping);

        let (residual, reach) = (whole / b_norm, found.matrix_norm * found.solution_norm / b_norm);
        let slope = found.normal_residual_norm / (found.matrix_norm * whole);
        let is_negligible = |ratio: f64| 1.0 + ratio <= 1.0;
        let tests = [
            (whole == 0.0 || residual <= btol + atol * reach && b_norm > 0.0, Stop::Solved),
            (slope <= atol, Stop::Minimised),
            (
                options.max_condition > 0.0 && found.condition >= options.max_condition,
                Stop::IllConditioned,
            ),
            (is_negligible(residual / (1.0 + reach)), Stop::SolvedToPrecision),
            (is_negligible(slope), Stop::MinimisedToPrecision),
            (is_negligible(1.0 / found.condition), Stop::Singular),
        ];
        found.stop = tests.into_iter().find(|test| test.0).map_or(found.stop, |test| test.1);
    }
    Ok(found)
}

/// The norm of the solution, from rotations that make the bidiagonal factor lower triangular.
struct SolutionNorm {
    cosine: f64,
    sine: f64,
    z: f64,
    settled: f64,
}

impl SolutionNorm {
    fn next(&mut self, rho: f64, theta: f64, phi: f64) -> f64 {
        let (gamma_bar, right) = (-self.cosine * rho, phi - self.sine * rho * self.z);
        let (norm, gamma) = (self.settled.hypot(right / gamma_bar), gamma_bar.hypot(theta));
        (self.cosine, self.sine, self.z) = (gamma_bar / gamma, theta / gamma, right / gamma);
        self.settled = self.settled.hypot(self.z);
        norm
    }
}
