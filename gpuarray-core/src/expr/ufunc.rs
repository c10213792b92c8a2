//! One type for the rows of all the tables.

use std::fmt;
use std::str::FromStr;

use super::row::Row;
use super::{BinaryOp, Builder, Folds, FormulaOp, Reg, Regs, Takes, UnaryOp};
use crate::dtype::{DType, Scalar};
use crate::error::{Error, Result, error};
use crate::{binary_ops, formula_ops, unary_ops};

/// An elementwise function as a value, with the methods of NumPy's ufuncs.
///
/// There is a constant for each function. [`At::apply`](crate::At::apply) is `ufunc.at`.
///
/// ```
/// use gpuarray::Ufunc;
/// let a = gpuarray::device("cpu")?.from_slice(&[36, 12, 18, 27])?;
/// assert_eq!(Ufunc::Gcd.reduce(&a, 0)?.item::<i32>()?, 3);
/// assert_eq!(Ufunc::Subtract.accumulate(&a, 0)?.to_vec::<i32>()?, [36, 24, 6, -21]);
/// assert_eq!(Ufunc::Maximum.reduceat(&a, [0, 2], 0)?.to_vec::<i32>()?, [36, 27]);
/// assert_eq!("gcd".parse::<Ufunc>()?, Ufunc::Gcd);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ufunc(pub(crate) AnyOp);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum AnyOp {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Formula(FormulaOp),
}

macro_rules! constants {
    ($kind:ident $Op:ident $(
        $(#[$doc:meta])* $variant:ident $name:ident $operands:tt $(as $names:tt)?:
        $takes:ident -> $gives:tt $(, $folds:ident $(($identity:expr))?)? { $($body:tt)* }
    )*) => {
        #[allow(non_upper_case_globals, reason = "they serve as an enum's variants")]
        impl Ufunc {
            $($(#[$doc])* pub const $variant: Self = Self(AnyOp::$kind($Op::$variant));)*
        }

        #[doc(hidden)]
        impl From<$Op> for Ufunc {
            #[inline]
            fn from(op: $Op) -> Self {
                Self(AnyOp::$kind(op))
            }
        }
    };
}
macro_rules! unary_constants {
    ($($rows:tt)*) => { constants!(Unary UnaryOp $($rows)*); };
}
macro_rules! binary_constants {
    ($($rows:tt)*) => { constants!(Binary BinaryOp $($rows)*); };
}
macro_rules! formula_constants {
    ($($rows:tt)*) => { constants!(Formula FormulaOp $($rows)*); };
}
unary_ops!(unary_constants);
binary_ops!(binary_constants);
formula_ops!(formula_constants);

impl Ufunc {
    /// Every one.
    pub fn all() -> impl Iterator<Item = Self> {
        let unary = UnaryOp::ALL.iter().map(|&op| op.into());
        let binary = BinaryOp::ALL.iter().map(|&op| op.into());
        unary.chain(binary).chain(FormulaOp::ALL.iter().map(|&op| op.into()))
    }

    /// Its name in [`checked`](crate::checked). [`str::parse`] is the inverse.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The number of operands.
    pub fn nin(self) -> usize {
        self.row().operands.len()
    }

    /// The number of results.
    pub fn nout(self) -> usize {
        self.row().gives.len()
    }

    /// What [`reduce`](Self::reduce) gives for no elements, unless that is an error.
    pub fn identity(self) -> Option<Scalar> {
        if let Folds::Identity(identity) = self.row().folds { Some(identity()) } else { None }
    }

    /// For each dtype that it computes in, the dtypes of the operands and then of the results.
    #[doc(hidden)]
    pub fn signatures(self) -> impl Iterator<Item = Vec<DType>> {
        let row = self.row();
        DType::ALL.iter().filter_map(move |&dtype| {
            let computed = row.takes.dtype(dtype, dtype);
            let is_own = computed == dtype || row.takes == Takes::Truth;
            let dtypes = row.operand_dtypes(dtype).chain(row.result_dtypes(computed));
            (is_own && self.is_defined_for(computed)).then(|| dtypes.collect())
        })
    }

    /// Its documentation, and its names among NumPy's ufuncs with the main one first.
    #[doc(hidden)]
    pub fn for_python(self) -> (&'static str, &'static [&'static str]) {
        (self.row().doc, self.row().numpy_names)
    }

    #[inline]
    pub(crate) fn row(self) -> &'static Row {
        match self.0 {
            AnyOp::Unary(op) => op.row(),
            AnyOp::Binary(op) => op.row(),
            AnyOp::Formula(op) => op.row(),
        }
    }

    /// Whether it can compute in `dtype`.
    pub(crate) fn is_defined_for(self, dtype: DType) -> bool {
        match self.0 {
            AnyOp::Unary(op) => op.device_text(dtype).is_some(),
            AnyOp::Binary(op) => op.device_text(dtype).is_some(),
            AnyOp::Formula(op) => op.is_defined_for(dtype),
        }
    }

    /// Appends it to a program, computing in `dtype`, and gives its results. It casts the operands.
    pub(crate) fn append(self, builder: &mut Builder, dtype: DType, operands: &[Reg]) -> Regs {
        let typed = operands.iter().zip(self.row().operand_dtypes(dtype));
        let operands: Regs = typed.map(|(&operand, dtype)| builder.cast(operand, dtype)).collect();
        match self.0 {
            AnyOp::Unary(op) => [builder.unary(op, operands[0])][..].into(),
            AnyOp::Binary(op) => [builder.binary(op, operands[0], operands[1])][..].into(),
            AnyOp::Formula(op) => builder.call(op.program(dtype), &operands),
        }
    }
}

impl fmt::Debug for Ufunc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ufunc({})", self.name())
    }
}

impl FromStr for Ufunc {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::all().find(|ufunc| ufunc.name() == name);
        found.ok_or_else(|| error!(Value, "no elementwise function is named {name:?}"))
    }
}
