//! Scalar expressions: the operations, and the programs made of them that tasks carry.

mod builder;
mod congruences;
mod fold;
mod formula;
mod formulas;
pub(crate) mod intervals;
mod math;
mod moments;
mod op;
mod order;
mod philox;
mod program;
mod reducer;
mod row;
mod scaled;
mod simplify;
mod table;
mod two_passes;
mod ufunc;

pub use builder::Builder;
pub(crate) use congruences::Congruence;
pub use fold::{Fold, FoldKind};
pub use formula::{Beside, Formula, repeat_while};
pub(crate) use formulas::FormulaOp;
pub(crate) use intervals::Interval;
pub use math::complex::exp as complex_exp;
pub use op::{BinaryOp, BinaryVisitor, UnaryOp, UnaryVisitor};
pub use philox::philox;
pub(crate) use program::{HALVES, Regs};
pub use program::{Instr, Node, Program, Reg, Scatter};
pub(crate) use reducer::{Reducer, Reduction, degrees_of_freedom};
pub(crate) use row::{Folds, Role, Takes};
pub(crate) use scaled::Scaled;
pub(crate) use ufunc::AnyOp;
pub use ufunc::Ufunc;
