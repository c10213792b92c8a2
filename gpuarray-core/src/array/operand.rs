//! What an elementwise operation takes: an array or a scalar.

use super::{Arg, Array};
use crate::dtype::{DType, Scalar};
use crate::error::Result;

/// An [`Array`], a reference to one, or any scalar. Functions take `impl Into<Operand>`.
#[derive(Debug)]
pub struct Operand<'a>(Holder<'a>);

#[derive(Debug)]
enum Holder<'a> {
    Borrowed(&'a Array),
    Owned(Array),
    Scalar(Scalar),
}

impl<'a> From<&'a Array> for Operand<'a> {
    fn from(array: &'a Array) -> Self {
        Self(Holder::Borrowed(array))
    }
}

impl From<Array> for Operand<'_> {
    fn from(array: Array) -> Self {
        Self(Holder::Owned(array))
    }
}

impl<S: Into<Scalar>> From<S> for Operand<'_> {
    fn from(scalar: S) -> Self {
        Self(Holder::Scalar(scalar.into()))
    }
}

impl Operand<'_> {
    pub(crate) fn term(&self) -> Term<'_> {
        match &self.0 {
            Holder::Borrowed(array) => Term::Array(array),
            Holder::Owned(array) => Term::Array(array),
            Holder::Scalar(scalar) => Term::Scalar(*scalar),
        }
    }
}

/// An operand, whoever owns it.
#[derive(Clone, Copy)]
pub(crate) enum Term<'a> {
    Array(&'a Array),
    Scalar(Scalar),
}

#[doc(hidden)]
impl<'a> From<Term<'a>> for Operand<'a> {
    fn from(term: Term<'a>) -> Self {
        match term {
            Term::Array(array) => array.into(),
            Term::Scalar(scalar) => scalar.into(),
        }
    }
}

impl<'a> Term<'a> {
    /// The dtype that this operand counts as beside `other`. A scalar's depends on it.
    pub fn dtype_beside(self, other: Term) -> DType {
        match (self, other) {
            (Self::Array(array), _) => array.dtype(),
            (Self::Scalar(scalar), Term::Array(array)) => scalar.promote(array.dtype()),
            (Self::Scalar(scalar), Term::Scalar(_)) => scalar.default_dtype(),
        }
    }

    /// The operand for an operation that computes in `dtype`, which a scalar must fit.
    pub fn to_arg(self, dtype: DType) -> Result<Arg<'a>> {
        Ok(match self {
            Self::Array(array) => Arg::Array(array),
            Self::Scalar(scalar) => Arg::Scalar(scalar.to_constant(dtype)?),
        })
    }
}

impl Array {
    /// The stand-in on this array's device for a `dtype` that comes from NumPy's rules.
    #[inline]
    pub(crate) fn inferred(&self, dtype: DType) -> DType {
        self.device().info().inferred(dtype)
    }

    /// The dtype of arithmetic between this array and one of `other`.
    pub(crate) fn promoted(&self, other: DType) -> DType {
        self.inferred(self.dtype().promote(other))
    }
}
