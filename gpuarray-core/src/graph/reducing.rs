//! A deferred reduction, in the pieces from which the scheduler makes kernels.

use smallvec::smallvec;

use crate::dtype::DType;
use crate::expr::{BinaryOp, Builder, Fold, Reducer, Reduction, Reg, Regs};
use crate::layout::{AxisSet, Dims, Layout};
use crate::task::Operand;

/// An axis of up to this extent can be unrolled into a program, which compiles the extent in.
pub(crate) const SHORT: usize = 8;

#[derive(Debug, Hash)]
pub(crate) enum Folding {
    BuiltIn(Reduction),
    /// The inputs and the results are the parts of the accumulator.
    Given(Fold),
}

#[derive(Debug, Hash)]
pub(crate) struct Reducing {
    folding: Folding,
    /// The inputs' shape, squeezed.
    pub shape: Dims,
    pub axes: AxisSet,
    /// Whether the first input has the reduced axes innermost in memory.
    pub is_along_rows: bool,
}

impl Reducing {
    /// Over the `reduced` axes of inputs whose first has this layout.
    pub fn new(folding: Folding, input: &Layout, reduced: AxisSet) -> Self {
        let squeezed = input.axes().enumerate().filter(|(_, (extent, _))| *extent != 1);
        let shape = squeezed.clone().map(|(_, (extent, _))| extent).collect();
        let numbered = squeezed.clone().enumerate();
        let axes = numbered.filter(|(_, (axis, _))| reduced.contains(*axis)).map(|(new, _)| new);
        let moving = squeezed.filter(|(_, (_, stride))| *stride != 0);
        let innermost = moving.min_by_key(|(_, (_, stride))| stride.unsigned_abs());
        let is_along_rows = innermost.is_none_or(|(axis, _)| reduced.contains(axis));
        Self { folding, shape, axes: axes.collect(), is_along_rows }
    }

    pub fn reduced_axes(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.shape.len()).filter(|&axis| self.axes.contains(axis))
    }

    pub fn kept_axes(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.shape.len()).filter(|&axis| !self.axes.contains(axis))
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.folding, Folding::BuiltIn(_))
    }

    /// Its operation and its elements' dtype, if it is a sum or an extreme of them all.
    pub fn as_plain_total(&self) -> Option<(BinaryOp, DType)> {
        let Folding::BuiltIn(Reduction { reducer, dtype, .. }) = self.folding else { return None };
        let op = match reducer {
            Reducer::Sum => BinaryOp::Add,
            Reducer::Extreme { greatest: true } => BinaryOp::Maximum,
            Reducer::Extreme { greatest: false } => BinaryOp::Minimum,
            _ => return None,
        };
        self.kept_axes().next().is_none().then_some((op, dtype))
    }

    pub fn name(&self) -> &'static str {
        match &self.folding {
            Folding::BuiltIn(reduction) => reduction.reducer.name(),
            Folding::Given(_) => "reduction",
        }
    }

    /// How many elements go into each total.
    pub fn length(&self) -> usize {
        self.reduced_axes().map(|axis| self.shape[axis]).product()
    }

    pub fn is_short(&self) -> bool {
        (1..=SHORT).contains(&self.length())
    }

    /// Whether one walk over the elements suits both.
    pub fn can_share_a_pass(&self, other: &Self) -> bool {
        (&self.shape, self.axes, self.is_along_rows)
            == (&other.shape, other.axes, other.is_along_rows)
    }

    pub fn fold(&self) -> Fold {
        match &self.folding {
            Folding::BuiltIn(reduction) => reduction.fold(),
            Folding::Given(fold) => fold.clone(),
        }
    }

    /// The operand that counts along the reduced axes, if `lift` needs one.
    pub fn positions(&self) -> Option<Operand> {
        let Folding::BuiltIn(reduction) = &self.folding else { return None };
        let dtype = reduction.position_dtype()?;
        let strides = Layout::dense(&self.shape, self.reduced_axes()).strides;
        Some(Operand { buffer: None, dtype, offset: 0, strides })
    }

    /// The accumulator of one element, given each input's and then its position if it needs that.
    pub fn lift(&self, expr: &mut Builder, values: &[Reg]) -> Vec<Reg> {
        match &self.folding {
            Folding::BuiltIn(reduction) => reduction.lift(expr, values[0], values.get(1).copied()),
            Folding::Given(_) => values.into(),
        }
    }

    /// Declares a finished accumulator as the next arguments.
    pub fn arguments(&self, expr: &mut Builder) -> Vec<Reg> {
        match &self.folding {
            Folding::BuiltIn(reduction) => {
                expr.arguments(reduction.identity().iter().map(|part| part.dtype))
            }
            Folding::Given(fold) => expr.arguments(fold.dtypes()),
        }
    }

    /// The results for a finished accumulator.
    pub fn finish(&self, expr: &mut Builder, state: &[Reg]) -> Regs {
        match &self.folding {
            Folding::BuiltIn(reduction) => smallvec![reduction.finish(expr, state)],
            Folding::Given(_) => state.into(),
        }
    }

    /// The results where the row is at hand, so that `total` can fold it more than once.
    pub fn over_a_row(
        &self,
        expr: &mut Builder,
        values: &[Reg],
        mut total: impl FnMut(&mut Builder, Fold, Vec<Reg>) -> Vec<Reg>,
    ) -> Regs {
        if let Folding::BuiltIn(reduction) = &self.folding
            && let Some(result) = reduction.in_two_passes(expr, values[0], &mut total)
        {
            return smallvec![result];
        }
        let lifted = self.lift(expr, values);
        let state = total(expr, self.fold(), lifted);
        self.finish(expr, &state)
    }
}
