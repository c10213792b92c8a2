//! Conjugate gradients.

use gpuarray_core::internal::During;
use gpuarray_core::{Array, Result, checked as f, eval};

use super::operator::{apply, inner, norm};
use super::system::System;
use super::{LinearOperator, Solution, SolveOptions};

/// Solves `a x = b` by conjugate gradients, where `a` is Hermitian and positive definite.
///
/// # Errors
/// If the shapes disagree, or a tolerance is negative. Not to converge is no error.
pub fn cg(a: &dyn LinearOperator, b: &Array, options: SolveOptions) -> Result<Solution> {
    iterate(a, b, options).during("cg")
}

fn iterate(a: &dyn LinearOperator, b: &Array, mut options: SolveOptions) -> Result<Solution> {
    let (system, mut x, mut r) = System::new(a, b, &options)?;
    let most = options.max_iterations.unwrap_or(x.size().saturating_mul(10));
    // The last direction, and the product of the last residual with its preconditioned form.
    let (mut last, mut iterations): (Option<(Array, Array)>, _) = (None, 0);
    loop {
        let square = inner(&r, &r)?;
        eval(&[&square, &x, &r])?;
        let length = square.real().item::<f64>()?.sqrt();
        if iterations > 0 {
            options.report_residual(length / system.b_norm)?;
        }
        if length <= system.tolerance || !length.is_finite() || iterations == most {
            // Squares too small for the dtype are zero, and are no sign of a solution.
            let is_met = length.is_finite() && length <= system.tolerance;
            let has_converged =
                is_met && (length > 0.0 || norm(&r)?.item::<f64>()? <= system.tolerance);
            return Ok(Solution { x, iterations, has_converged });
        }
        let z = system.preconditioned(&r)?;
        let rho = if system.m.is_some() { inner(&r, &z)? } else { square };
        let p = match last.take() {
            Some((p, last_rho)) => f::add(z, f::multiply(f::divide(&rho, last_rho)?, p)?)?,
            None => z.try_copy(Default::default())?,
        };
        let q = apply(a, &p)?;
        let alpha = f::divide(&rho, inner(&p, &q)?)?;
        x = f::add(x, f::multiply(&alpha, &p)?)?;
        r = f::subtract(r, f::multiply(alpha, q)?)?;
        (last, iterations) = (Some((p, rho)), iterations + 1);
        options.report_iterate(&x)?;
    }
}
