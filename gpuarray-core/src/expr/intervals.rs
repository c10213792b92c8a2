//! Bounds a program's integers from those of its arguments, to prove checks without running it.

use super::{BinaryOp, Instr, Program, UnaryOp};
use crate::dtype::DType;

/// The least and greatest values of an integer or a `bool`. It says nothing of other dtypes.
pub(crate) type Interval = (i128, i128);

impl Program {
    /// The interval of each node. `argument` gives those of the arguments that it knows.
    pub(crate) fn intervals(&self, argument: impl Fn(usize) -> Option<Interval>) -> Vec<Interval> {
        let mut known: Vec<Interval> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let of = |reg: super::Reg| {
                Some(known[reg.index()]).filter(|_| !self.dtype(reg).is_inexact())
            };
            let exact = || match node.instr {
                Instr::Argument(slot) => argument(slot),
                Instr::Constant(value) => value.integer().map(|value| (value, value)),
                Instr::Cast(a) => of(a),
                Instr::Unary(op, a) => unary(op, of(a)?, node.dtype),
                Instr::Binary(op, a, b) => binary(op, of(a)?, of(b)?),
                Instr::Select(test, a, b) => match (of(test)?, of(a)?, of(b)?) {
                    ((1, _), chosen, _) | ((_, 0), _, chosen) => Some(chosen),
                    (_, a, b) => Some((a.0.min(b.0), a.1.max(b.1))),
                },
                _ => None,
            };
            known.push(cast(exact(), node.dtype));
        }
        known
    }
}

/// A value that leaves its dtype's range wraps, and can then be anything, as can an unknown one.
pub(crate) fn cast(exact: Option<Interval>, dtype: DType) -> Interval {
    let (min, max) = dtype.integer_range();
    exact.filter(|&(low, high)| min <= low && high <= max).unwrap_or((min, max))
}

pub(crate) fn unary(op: UnaryOp, (low, high): Interval, dtype: DType) -> Option<Interval> {
    match op {
        UnaryOp::Negative => Some((-high, -low)),
        UnaryOp::Abs => Some((low.max(-high).max(0), high.max(-low))),
        UnaryOp::BitwiseInvert if dtype == DType::Bool => Some((1 - high, 1 - low)),
        _ => None,
    }
}

pub(crate) fn binary(op: BinaryOp, a: Interval, b: Interval) -> Option<Interval> {
    let corners = |f: fn(i128, i128) -> Option<i128>| {
        let values = [f(a.0, b.0)?, f(a.0, b.1)?, f(a.1, b.0)?, f(a.1, b.1)?];
        Some((values.into_iter().min()?, values.into_iter().max()?))
    };
    let (are_bits, are_natural) = (a.1.max(b.1) <= 1, a.0.min(b.0) >= 0);
    match op {
        BinaryOp::Add => corners(i128::checked_add),
        BinaryOp::Subtract => corners(i128::checked_sub),
        BinaryOp::Multiply => corners(i128::checked_mul),
        BinaryOp::FloorDivide if b.0 > 0 => corners(i128::checked_div_euclid),
        BinaryOp::Remainder if b.0 > 0 => Some((0, b.1 - 1)),
        BinaryOp::Minimum | BinaryOp::FMin => corners(|a, b| Some(a.min(b))),
        BinaryOp::Maximum | BinaryOp::FMax => corners(|a, b| Some(a.max(b))),
        BinaryOp::Less => corners(|a, b| Some((a < b).into())),
        BinaryOp::LessEqual => corners(|a, b| Some((a <= b).into())),
        BinaryOp::Greater => corners(|a, b| Some((a > b).into())),
        BinaryOp::GreaterEqual => corners(|a, b| Some((a >= b).into())),
        BinaryOp::BitwiseAnd if are_natural && are_bits => corners(|a, b| Some(a & b)),
        BinaryOp::BitwiseOr if are_natural && are_bits => corners(|a, b| Some(a | b)),
        BinaryOp::BitwiseAnd if b.0 >= 0 => Some((0, b.1)),
        BinaryOp::BitwiseXor if are_natural => Some((0, a.1 + b.1)),
        _ => None,
    }
}
