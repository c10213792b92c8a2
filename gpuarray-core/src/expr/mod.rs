//! Scalar expressions: the operations, and the programs made of them that tasks carry.

mod builder;
mod fold;
mod formula;
mod intervals;
mod math;
mod moments;
mod op;
mod order;
mod philox;
mod program;
mod reducer;
mod scaled;
mod simplify;
mod table;
mod two_passes;

pub(crate) use builder::Builder;
pub use fold::{Fold, FoldKind};
pub(crate) use formula::Formula;
pub(crate) use intervals::Interval;
pub use math::complex::exp as complex_exp;
pub(crate) use op::Takes;
pub use op::{BinaryOp, BinaryVisitor, UnaryOp, UnaryVisitor};
pub use philox::philox;
pub(crate) use program::{HALVES, Regs};
pub use program::{Instr, Node, Program, Reg, Scatter};
pub(crate) use reducer::{Reducer, Reduction, degrees_of_freedom};
pub(crate) use scaled::Scaled;
