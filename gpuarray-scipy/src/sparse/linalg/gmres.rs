//! The generalised minimal residual method, with restarts and a preconditioner on the left.

use gpuarray_core::internal::During;
use gpuarray_core::{Array, Complex, Result, checked as f};

use super::basis::{Basis, length};
use super::operator::{apply, epsilon, norm};
use super::system::System;
use super::{LinearOperator, Solution, SolveOptions};

type Number = Complex<f64>;

/// Solves `a x = b` for any square `a`, by restarted GMRES.
///
/// # Errors
/// If the shapes disagree, a tolerance is negative, or `restart` is 0. Not to converge is no error.
pub fn gmres(a: &dyn LinearOperator, b: &Array, options: SolveOptions) -> Result<Solution> {
    iterate(a, b, options).during("gmres")
}

fn iterate(a: &dyn LinearOperator, b: &Array, mut options: SolveOptions) -> Result<Solution> {
    if options.restart == 0 {
        bail!(Value, "restart must be at least 1");
    }
    let (system, mut x, mut r) = System::new(a, b, &options)?;
    let (n, eps) = (x.size(), epsilon(x.dtype()));
    let (restart, most) = (options.restart.min(n), options.max_iterations.unwrap_or(usize::MAX));
    let mut cycles_left = options.max_cycles.unwrap_or(n.saturating_mul(10));
    let basis = Basis::new(x.device(), [restart + 1, n], x.dtype())?;
    let (mut iterations, mut is_stuck, mut caution) = (0, false, 1.0);
    loop {
        let residual: f64 = norm(&r)?.item()?;
        let has_converged = residual.is_finite() && residual <= system.tolerance;
        let is_spent = cycles_left == 0 || iterations == most;
        if has_converged || is_stuck || is_spent || !residual.is_finite() {
            return Ok(Solution { x, iterations, has_converged });
        }
        let first = basis.extend(0, system.preconditioned(&r)?)?[0];
        // The preconditioned residual must fall by as much as the true one.
        let goal = first.re * caution * system.tolerance / residual;
        let mut problem = Hessenberg { columns: vec![], rotations: vec![], right: vec![first] };
        for step in 0..restart.min(most - iterations) {
            let w = system.preconditioned(&apply(a, &basis.get(step)?)?)?;
            let column = basis.extend(step + 1, w)?;
            is_stuck = !length(&column).is_finite() || column[step + 1].re <= eps * length(&column);
            let left = problem.push(column);
            iterations += 1;
            options.report_residual(left / system.b_norm)?;
            if left <= goal || is_stuck {
                // If another cycle is needed after all, it aims lower.
                caution = eps.max(caution / 4.0);
                break;
            }
        }
        x = f::add(x, basis.combination(&problem.solve())?)?;
        (r, cycles_left) = (system.residual(&x)?, cycles_left - 1);
        options.report_iterate(&x)?;
    }
}

/// A small least-squares problem, which Givens rotations keep triangular.
struct Hessenberg {
    columns: Vec<Vec<Number>>,
    rotations: Vec<[Number; 2]>,
    right: Vec<Number>,
}

impl Hessenberg {
    /// Adds a column, and gives the norm of the residual.
    fn push(&mut self, mut column: Vec<Number>) -> f64 {
        let rotate = |[c, s]: [Number; 2], pair: &mut [Number]| {
            (pair[0], pair[1]) =
                (c.conj() * pair[0] + s.conj() * pair[1], c * pair[1] - s * pair[0]);
        };
        let last = self.columns.len();
        for (row, &rotation) in self.rotations.iter().enumerate() {
            rotate(rotation, &mut column[row..]);
        }
        let rotation = match length(&column[last..]) {
            // The column is no help, so the residual is passed on.
            0.0 => [0.0.into(), 1.0.into()],
            size => [column[last] / size, column[last + 1] / size],
        };
        self.right.push(0.0.into());
        rotate(rotation, &mut column[last..]);
        rotate(rotation, &mut self.right[last..]);
        self.rotations.push(rotation);
        self.columns.push(column);
        length(&self.right[last + 1..])
    }

    fn solve(mut self) -> Vec<Number> {
        self.right.pop();
        for (place, column) in self.columns.iter().enumerate().rev() {
            // The rotations leave the diagonal real.
            let pivot = column[place].re;
            let weight = if pivot == 0.0 { 0.0.into() } else { self.right[place] / pivot };
            self.right
                .iter_mut()
                .zip(&column[..place])
                .for_each(|(it, above)| *it -= above * weight);
            self.right[place] = weight;
        }
        self.right
    }
}
