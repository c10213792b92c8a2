//! What the solvers of square systems share.

use gpuarray_core::{Array, Order, Result, checked as f};

use super::LinearOperator;
use super::operator::{apply, norm, order, vector, working_dtype};

type Callback<'a, T> = Option<Box<dyn FnMut(T) -> Result<()> + 'a>>;

/// How [`cg`](super::cg()) and [`gmres`](super::gmres()) iterate. The defaults are SciPy's.
///
/// They stop once `‖b - A x‖` is at most `rtol * ‖b‖` or `atol`.
#[must_use]
pub struct SolveOptions<'a> {
    x0: Option<&'a Array>,
    rtol: f64,
    atol: f64,
    pub(super) max_iterations: Option<usize>,
    pub(super) restart: usize,
    pub(super) max_cycles: Option<usize>,
    preconditioner: Option<&'a dyn LinearOperator>,
    on_iterate: Callback<'a, Array>,
    on_residual: Callback<'a, f64>,
}

impl Default for SolveOptions<'_> {
    fn default() -> Self {
        Self {
            x0: None,
            rtol: 1e-5,
            atol: 0.0,
            max_iterations: None,
            restart: 20,
            max_cycles: None,
            preconditioner: None,
            on_iterate: None,
            on_residual: None,
        }
    }
}

impl<'a> SolveOptions<'a> {
    /// The first guess, in place of zeros.
    pub fn x0(self, x0: &'a Array) -> Self {
        Self { x0: Some(x0), ..self }
    }

    /// The relative tolerance, in place of 1e-5.
    pub fn rtol(self, rtol: f64) -> Self {
        Self { rtol, ..self }
    }

    /// The absolute tolerance, in place of 0.
    pub fn atol(self, atol: f64) -> Self {
        Self { atol, ..self }
    }

    /// The most iterations. Otherwise `cg` takes up to ten for each unknown.
    pub fn max_iterations(self, most: usize) -> Self {
        Self { max_iterations: Some(most), ..self }
    }

    /// The iterations in each of `gmres`'s cycles, in place of 20.
    pub fn restart(self, restart: usize) -> Self {
        Self { restart, ..self }
    }

    /// The most cycles of `gmres`, in place of ten for each unknown.
    pub fn max_cycles(self, most: usize) -> Self {
        Self { max_cycles: Some(most), ..self }
    }

    /// An operator that is near the inverse of the matrix.
    pub fn preconditioner(self, m: &'a dyn LinearOperator) -> Self {
        Self { preconditioner: Some(m), ..self }
    }

    /// Calls a function with the solution so far, after each iteration of `cg` or cycle of `gmres`.
    /// Its error ends the solve.
    pub fn on_iterate(self, callback: impl FnMut(Array) -> Result<()> + 'a) -> Self {
        Self { on_iterate: Some(Box::new(callback)), ..self }
    }

    /// Calls a function after each iteration with the residual's norm over that of `b`. For `gmres`
    /// it is the preconditioned residual. Its error ends the solve.
    pub fn on_residual(self, callback: impl FnMut(f64) -> Result<()> + 'a) -> Self {
        Self { on_residual: Some(Box::new(callback)), ..self }
    }

    pub(super) fn report_iterate(&mut self, x: &Array) -> Result<()> {
        self.on_iterate.as_mut().map_or(Ok(()), |callback| callback(x.try_copy(Order::C)?))
    }

    pub(super) fn report_residual(&mut self, relative: f64) -> Result<()> {
        self.on_residual.as_mut().map_or(Ok(()), |callback| callback(relative))
    }
}

/// Where a solver stopped.
#[derive(Debug)]
pub struct Solution {
    pub(super) x: Array,
    pub(super) iterations: usize,
    pub(super) has_converged: bool,
}

impl Solution {
    /// The last iterate.
    pub fn x(&self) -> &Array {
        &self.x
    }

    /// How many iterations it took.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// Whether it met the tolerance. If not, it ran out of iterations or broke down.
    pub fn has_converged(&self) -> bool {
        self.has_converged
    }
}

/// A checked problem, with vectors of one dtype.
pub(super) struct System<'a> {
    pub a: &'a dyn LinearOperator,
    pub m: Option<&'a dyn LinearOperator>,
    pub b: Array,
    pub b_norm: f64,
    /// The residual's norm that is small enough.
    pub tolerance: f64,
}

impl<'a> System<'a> {
    /// The system, the first guess and its residual.
    pub fn new<'b: 'a>(
        a: &'a dyn LinearOperator,
        b: &Array,
        options: &SolveOptions<'b>,
    ) -> Result<(Self, Array, Array)> {
        let (n, m, SolveOptions { rtol, atol, .. }) = (order(a)?, options.preconditioner, options);
        if let Some(shape) = m.map(|m| m.shape()).filter(|&shape| shape != [n, n]) {
            bail!(
                Shape,
                "the preconditioner has the shape {shape:?}, but the matrix has {:?}",
                [n, n]
            );
        } else if !(*rtol >= 0.0 && *atol >= 0.0) {
            bail!(Value, "rtol and atol must not be negative, but are {rtol} and {atol}");
        }
        let dtype = working_dtype(b, &[a.dtype()])?;
        let b = vector("b", b, n, dtype)?.try_copy(Order::C)?;
        let b_norm: f64 = norm(&b)?.item()?;
        let system = Self { a, m, b, b_norm, tolerance: atol.max(rtol * b_norm) };
        let x0 = options.x0.map(|x0| vector("x0", x0, n, dtype)).transpose()?;
        let (x, residual) = match x0.filter(|_| b_norm != 0.0) {
            Some(x0) => (x0.try_copy(Order::C)?, system.residual(&x0)?),
            None => (system.b.zeros_like()?, system.b.view()),
        };
        Ok((system, x, residual))
    }

    pub fn residual(&self, x: &Array) -> Result<Array> {
        f::subtract(&self.b, apply(self.a, x)?)
    }

    pub fn preconditioned(&self, r: &Array) -> Result<Array> {
        self.m.map_or_else(|| Ok(r.view()), |m| apply(m, r))
    }
}
