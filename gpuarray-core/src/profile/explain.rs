//! The kernels that deferred arrays would run.

use std::borrow::Borrow;
use std::fmt;

use super::table::{size, write_rows};
use crate::array::Array;
use crate::engine::Planned;
use crate::error::{During, Result};

/// Lists the kernels that [`eval`](crate::eval) of `arrays` would run now. It runs none of them.
///
/// # Errors
/// If an array can never be computed, as on a GPU that a forked child has inherited.
///
/// ```
/// let x = gpuarray::device("cpu")?.from_slice(&[1f32, 2.0, 3.0])?;
/// let plan = gpuarray::explain(&[(x.exp() * 2).sum(..)?])?;
/// assert_eq!(plan.kernels().len(), 1);
/// assert_eq!(plan.kernels()[0].label(), "exp, multiply, sum");
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn explain(arrays: &[impl Borrow<Array>]) -> Result<Explanation> {
    let mut kernels = Vec::new();
    for same_device in arrays.chunk_by(|a, b| a.borrow().device() == b.borrow().device()) {
        let cells = same_device.iter().map(|array| array.borrow().cell());
        let planned = same_device[0].borrow().device().lock().explain(cells).during("explain")?;
        kernels.extend(planned.into_iter().map(PlannedKernel));
    }
    Ok(Explanation(kernels))
}

/// What [`explain`] gives. It prints as a table.
#[derive(Clone, Debug)]
pub struct Explanation(Vec<PlannedKernel>);

impl Explanation {
    /// In the order in which they would run.
    pub fn kernels(&self) -> &[PlannedKernel] {
        &self.0
    }
}

/// A kernel that would run. A long reduction, a sort or the like takes several launches.
#[derive(Clone, Debug)]
pub struct PlannedKernel(Planned);

impl PlannedKernel {
    /// Its kind, such as `map` or `reduce`. A `batch` is several maps or reductions in one.
    pub fn name(&self) -> &str {
        self.0.name
    }

    /// The operations that it fuses.
    pub fn label(&self) -> &str {
        &self.0.label
    }

    /// The size of the operands that it reads and writes.
    pub fn bytes(&self) -> u64 {
        self.0.bytes
    }

    /// Why its result is stored, and not fused into what reads it.
    pub fn reason(&self) -> String {
        self.0.reason.to_string()
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            0 => return f.write_str("no kernels: there is nothing to compute"),
            1 => f.write_str("1 kernel")?,
            count => write!(f, "{count} kernels")?,
        }
        let row = |it: &PlannedKernel| {
            [size(it.bytes()), it.name().into(), it.label().into(), it.reason()]
        };
        let headings = ["bytes", "kernel", "fuses", "ends because"].map(String::from);
        write_rows(&Vec::from_iter([headings].into_iter().chain(self.0.iter().map(row))), 1, f)
    }
}
