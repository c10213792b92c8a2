//! What a row of any table says of its operation, apart from how to compute it.

use crate::dtype::{DType, Scalar};

/// How an operation picks the dtype to which it casts its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// The operands' common dtype.
    Promote,
    /// The common dtype, with `bool` counting as i8.
    Numeric,
    /// The narrowest floating-point dtype that holds each operand.
    Inexact,
    /// The common dtype, with integers and `bool` counting as f64.
    Quotient,
    /// f64, or its complex dtype.
    Double,
    /// `bool`.
    Truth,
}

impl Takes {
    /// The dtype to compute in, for operands of dtypes `a` and `b`.
    pub(crate) fn dtype(self, a: DType, b: DType) -> DType {
        match (self, a.promote(b)) {
            (Self::Truth, _) => DType::Bool,
            (Self::Numeric, DType::Bool) => DType::I8,
            (Self::Inexact, common) if !common.is_inexact() => {
                a.to_inexact().promote(b.to_inexact())
            }
            (Self::Quotient, common) if !common.is_inexact() => DType::F64,
            (Self::Double, common) => common.promote(DType::F64),
            (_, common) => common,
        }
    }

    /// The same for one operand or more.
    pub(crate) fn dtype_of_all(self, dtypes: &[DType]) -> DType {
        let common = dtypes.iter().copied().fold(dtypes[0], DType::promote);
        match self {
            Self::Inexact if !common.is_inexact() => {
                dtypes.iter().fold(dtypes[0], |a, &b| self.dtype(a, b))
            }
            _ => self.dtype(common, common),
        }
    }
}

/// How a result's dtype follows from the dtype that an operation computes in.
#[derive(Clone, Copy)]
pub(crate) enum Gives {
    Same,
    Real,
    Bool,
    U8,
    I32,
}

impl Gives {
    #[inline]
    pub fn dtype(self, computed: DType) -> DType {
        match self {
            Self::Same => computed,
            Self::Real => computed.real_part(),
            Self::Bool => DType::Bool,
            Self::U8 => DType::U8,
            Self::I32 => DType::I32,
        }
    }
}

/// How a formula receives an operand.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// In the dtype that the operation computes in, or as f32 if that has 16 bits.
    Number,
    /// In that dtype, whatever it is.
    Stored,
    /// As an i64, which must hold it. It has no say in that dtype.
    Integer,
}

/// In what order an operation of two operands may join many.
#[derive(Clone, Copy)]
pub(crate) enum Folds {
    /// Only from left to right.
    InOrder,
    /// In any order, if there is at least one.
    Reorderable,
    /// In any order, and none at all give this.
    Identity(fn() -> Scalar),
}

pub(crate) struct Row {
    pub doc: &'static str,
    pub name: &'static str,
    /// Its names among NumPy's ufuncs, with the main one first.
    pub numpy_names: &'static [&'static str],
    pub operands: &'static [Role],
    pub takes: Takes,
    pub gives: &'static [Gives],
    pub folds: Folds,
}

impl Row {
    /// The dtypes to which the operands are cast, if it computes in `dtype`.
    pub fn operand_dtypes(&self, dtype: DType) -> impl Iterator<Item = DType> + use<> {
        self.operands
            .iter()
            .map(move |&role| if role == Role::Integer { DType::I64 } else { dtype })
    }

    pub fn result_dtypes(&self, dtype: DType) -> impl Iterator<Item = DType> + use<> {
        self.gives.iter().map(move |gives| gives.dtype(dtype))
    }
}

/// The `&'static Row` for the parts of a row. Those in brackets may be empty.
macro_rules! row {
    (
        [$($doc:literal)*] $name:ident ($($operand:ident $($role:ident)?),+) [$($names:tt)?]
        $takes:ident [$($gives:ident)+] [$($folds:tt)*]
    ) => {
        &const { $crate::expr::row::Row {
            doc: concat!($($doc, "\n"),*),
            name: stringify!($name),
            numpy_names: row!(@names $name $($names)?),
            operands: &[$(row!(@role $($role)?)),+],
            takes: $crate::expr::Takes::$takes,
            gives: &[$($crate::expr::row::Gives::$gives),+],
            folds: row!(@folds $($folds)*),
        }}
    };
    (@names $name:ident) => { &[stringify!($name)] };
    (@names $name:ident [$($other:ident),*]) => { &[$(stringify!($other)),*] };
    (@role) => { row!(@role Number) };
    (@role $role:ident) => { $crate::expr::Role::$role };
    (@folds) => { row!(@folds InOrder) };
    (@folds $folds:ident $($identity:expr)?) => {
        $crate::expr::Folds::$folds $((|| $identity.into()))?
    };
}
pub(super) use row;
