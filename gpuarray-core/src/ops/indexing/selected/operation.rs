//! The elementwise operations that leave a selection uncounted.

use smallvec::SmallVec;

use crate::array::{Array, Call, Operand, Term};
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::expr::{BinaryOp, Ufunc, UnaryOp};
use crate::ops::elementwise::composite::{clip, select};
use crate::ops::elementwise::{binary, unary, update_call};

/// An elementwise operation, as data. All but `Binary` and `Ufunc` take an array first.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    /// A row of the op table with one operand.
    Unary(UnaryOp),
    /// A row with two.
    Binary(BinaryOp),
    /// Any row with one result.
    Ufunc(Ufunc),
    /// What `a op= b` leaves in `a`, as a new array.
    Update(BinaryOp),
    /// `astype`.
    Cast(DType),
    /// `where`.
    Select,
    /// `clip`, with both bounds.
    Clip,
}

impl Operation {
    /// The result for ordinary operands.
    pub fn of(self, operands: &[Operand]) -> Result<Array> {
        self.of_terms(&operands.iter().map(Operand::term).collect::<SmallVec<[_; 3]>>())
    }

    /// The result's dtype. The common operations tell it without adding to the graph.
    pub(super) fn dtype_of(self, operands: &[Operand]) -> Result<DType> {
        let ufunc = match self {
            Self::Unary(op) => op.into(),
            Self::Binary(op) => op.into(),
            Self::Ufunc(ufunc) => ufunc,
            _ => return Ok(self.of(operands)?.dtype()),
        };
        let terms: SmallVec<[_; 3]> = operands.iter().map(Operand::term).collect();
        ufunc.to_call(&terms).and_then(Call::checked_dtype).during(ufunc.name())
    }

    pub(super) fn of_terms(self, terms: &[Term]) -> Result<Array> {
        match (self, terms) {
            (Self::Unary(op), &[Term::Array(x)]) => unary(op, x),
            (Self::Binary(op), &[a, b]) => binary(op, a, b),
            (Self::Ufunc(ufunc), _) => ufunc.of(terms).during(ufunc.name()),
            (Self::Update(op), &[Term::Array(old), value]) => update_call(op, old, value)
                .and_then(|call| Call { dtype: old.dtype(), ..call }.defer())
                .during(op.name()),
            (Self::Cast(dtype), &[Term::Array(x)]) => x.cast(dtype),
            (Self::Select, &[Term::Array(condition), a, b]) => select(condition, a, b),
            (Self::Clip, &[Term::Array(x), min, max]) => clip(x, min, max),
            _ => bail!(Value, "{self:?} cannot take these {} operands", terms.len()),
        }
    }
}
