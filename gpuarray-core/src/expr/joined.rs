//! Several folds as one, so that their reductions share a pass.

use super::{Builder, Fold, Reg, Regs};

impl Fold {
    /// The fold whose accumulator is those of `folds`, one after another.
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
        expr.inline(&self.combine, &[a, b].concat(), |_, _, _| {
            unreachable!("a fold reads only its arguments")
        })
    }
}
