//! A typed scalar expression with several outputs.
//!
//! A program holds no extent, address or user's scalar, so it can key a kernel cache.

use std::sync::Arc;

use super::{BinaryOp, Takes, UnaryOp};
use crate::dtype::{Constant, DType};

/// The value of an earlier node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub(super) u32);

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One step. A number is a slot in the matching list of the stage that runs the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instr {
    /// The input's element at the current coordinates.
    Load(usize),
    /// The offset that the input would load from: any linear function of the coordinates.
    Position(usize),
    /// The element of a buffer at an i64 offset.
    Gather(usize, Reg),
    /// A scalar given at launch.
    Scalar(usize),
    /// A value from the template, such as part of an accumulator.
    Argument(usize),
    /// A value that is compiled in.
    Constant(Constant),
    /// `astype` to the node's dtype.
    Cast(Reg),
    /// The same bits as the node's dtype, which is real and of equal size.
    Bitcast(Reg),
    Unary(UnaryOp, Reg),
    Binary(BinaryOp, Reg, Reg),
    /// The complex number with these real and imaginary parts.
    Complex(Reg, Reg),
    /// The second register where the first is true, else the third.
    Select(Reg, Reg, Reg),
}

impl Instr {
    /// The registers that this step reads.
    pub fn reads(self) -> impl Iterator<Item = Reg> {
        match self {
            Self::Gather(_, a) | Self::Cast(a) | Self::Bitcast(a) | Self::Unary(_, a) => {
                [Some(a), None, None]
            }
            Self::Binary(_, a, b) | Self::Complex(a, b) => [Some(a), Some(b), None],
            Self::Select(condition, a, b) => [Some(condition), Some(a), Some(b)],
            _ => [None; 3],
        }
        .into_iter()
        .flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub instr: Instr,
    pub dtype: DType,
}

/// A write of `value` to a buffer at the i64 `offset`, made only where `condition` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scatter {
    pub condition: Reg,
    pub offset: Reg,
    pub value: Reg,
}

/// Nodes in the order of evaluation. No operation computes in a 16-bit float.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub nodes: Vec<Node>,
    /// The dtypes of the values that the template passes in.
    pub arguments: Vec<DType>,
    /// What is written to each of the stage's outputs.
    pub stores: Vec<Reg>,
    pub scatters: Vec<Scatter>,
    /// What is handed back to the template.
    pub results: Vec<Reg>,
}

impl Program {
    pub fn dtype(&self, reg: Reg) -> DType {
        self.nodes[reg.index()].dtype
    }

    /// Roughly how many machine instructions an element takes, which limits unrolling.
    pub(crate) fn cost(&self) -> usize {
        let cost = |node: &Node| {
            let real_cost = match node.instr {
                Instr::Unary(UnaryOp::Sqrt | UnaryOp::Reciprocal, _) => 8,
                Instr::Binary(BinaryOp::Divide, ..) => 8,
                Instr::Binary(BinaryOp::Pow | BinaryOp::FloorDivide | BinaryOp::Remainder, ..) => {
                    60
                }
                Instr::Unary(op, _) if op.takes() == Takes::Inexact => 30,
                Instr::Binary(op, ..) if op.takes() == Takes::Inexact => 30,
                Instr::Unary(..) | Instr::Binary(..) | Instr::Select(..) | Instr::Cast(_) => 1,
                _ => 0,
            };
            if node.dtype.is_complex() { 5 * real_cost } else { real_cost }
        };
        self.nodes.iter().map(cost).sum()
    }
}

/// How accumulators, each a tuple of values, join. It is associative, and a reduction's commutes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fold {
    /// The accumulator of no elements.
    pub identity: Vec<Constant>,
    /// Takes two accumulators, one after the other, and gives one.
    pub combine: Arc<Program>,
}

impl Fold {
    pub fn dtypes(&self) -> impl Iterator<Item = DType> + '_ {
        self.identity.iter().map(|part| part.dtype)
    }
}
