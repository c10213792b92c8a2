//! How the accumulators of a reduction or scan join.

use std::sync::Arc;

use super::{BinaryOp, Builder, Program, Reg, Regs};
use crate::dtype::{Constant, DType};

/// How accumulators, each a tuple of values, join. It is associative, and a reduction's commutes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fold {
    /// The accumulator of no elements.
    pub identity: Vec<Constant>,
    /// Takes two accumulators, one after the other, and gives one.
    pub combine: Arc<Program>,
    /// What `combine` does to each run of parts, in order, for a backend with loops of its own.
    /// If these do not cover every part, it has only `combine` to go by.
    pub kinds: Vec<FoldKind>,
}

/// A well-known way to join a run of an accumulator's parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FoldKind {
    /// One part, joined by this operation.
    Binary(BinaryOp),
    /// A value and its position. The first NaN wins, or else the first extreme.
    FirstExtreme { greatest: bool },
    /// A count, a pivot, the mean's offset from it, and the sum of squared deviations. Each
    /// accumulator that is loaded must hold exactly one element, which is its pivot.
    Moments,
    /// A product as a significand and an i64 power of two. Each accumulator that is loaded must
    /// have the exponent 0.
    ScaledProduct,
}

impl FoldKind {
    /// How many parts the run has.
    pub fn parts(self) -> usize {
        match self {
            Self::Binary(_) => 1,
            Self::FirstExtreme { .. } | Self::ScaledProduct => 2,
            Self::Moments => 4,
        }
    }
}

impl Fold {
    pub fn dtypes(&self) -> impl Iterator<Item = DType> + '_ {
        self.identity.iter().map(|part| part.dtype)
    }

    /// The fold whose accumulator is those of `folds`, one after another, so that they share a pass.
    pub(crate) fn joined(mut folds: Vec<Self>) -> Self {
        if folds.len() == 1 {
            return folds.remove(0);
        }
        let identity: Vec<_> = folds.iter().flat_map(|fold| &fold.identity).copied().collect();
        let mut expr = Builder::default();
        let [a, b] = [(); 2].map(|()| expr.arguments(identity.iter().map(|part| part.dtype)));
        let mut joined = Vec::new();
        for fold in &folds {
            let parts = joined.len()..joined.len() + fold.identity.len();
            joined.extend(fold.combine_in(&mut expr, &a[parts.clone()], &b[parts]));
        }
        let kinds = folds.iter().flat_map(|fold| &fold.kinds).copied().collect();
        Self { identity, combine: expr.finish(joined).0, kinds }
    }

    /// Appends the joining of two accumulators to another program.
    pub(crate) fn combine_in(&self, expr: &mut Builder, a: &[Reg], b: &[Reg]) -> Regs {
        expr.call(&self.combine, &[a, b].concat())
    }
}
