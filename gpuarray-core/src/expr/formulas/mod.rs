//! The enum of the rows in `table.rs`, and their programs.

mod bessel;
mod floats;
mod integers;
mod table;

use std::cell::RefCell;
use std::sync::OnceLock;

use super::BinaryOp::{Maximum, Pow};
use super::UnaryOp::{Abs, Round, Sign};
use super::op::kind;
use super::row::{Row, row};
use super::{Builder, Formula, Program, Role};
use crate::dtype::{DType, Kind};
use crate::formula_ops;

macro_rules! formula_enum {
    ($(
        $(#[doc = $doc:literal])*
        $variant:ident $name:ident($($operand:ident $(: $role:ident)?),+) $(as $names:tt)?:
        $takes:ident -> [$($gives:ident),+] $(, $folds:ident $(($identity:expr))?)? {
            $($family:ident)+ => $formula:expr
        }
    )*) => {
        /// An elementwise operation that is made of others.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum FormulaOp {
            $($variant,)*
        }

        impl FormulaOp {
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            pub(crate) fn row(self) -> &'static Row {
                match self {
                    $(Self::$variant => row!(
                        [$($doc)*] $name ($($operand $($role)?),+) [$($names)?]
                        $takes [$($gives)+] [$($folds $($identity)?)?]
                    ),)*
                }
            }

            pub(crate) fn is_defined_for(self, dtype: DType) -> bool {
                match self { $(Self::$variant => matches!(dtype.kind(), $(kind!($family))|+),)* }
            }

            fn build(self, dtype: DType) -> Program {
                match self { $(Self::$variant => build(self.row(), dtype, $formula),)* }
            }
        }
    };
}
formula_ops!(formula_enum);

impl FormulaOp {
    /// The function from the operands to the results, computed in `dtype`.
    pub(crate) fn program(self, dtype: DType) -> &'static Program {
        const DTYPES: usize = DType::ALL.len();
        static PROGRAMS: [[OnceLock<Box<Program>>; DTYPES]; FormulaOp::ALL.len()] =
            [const { [const { OnceLock::new() }; DTYPES] }; FormulaOp::ALL.len()];
        PROGRAMS[self as usize][dtype as usize].get_or_init(|| Box::new(self.build(dtype)))
    }
}

fn build<const N: usize, const M: usize>(
    row: &Row,
    dtype: DType,
    formula: for<'b> fn([Formula<'b>; N]) -> [Formula<'b>; M],
) -> Program {
    assert_eq!((N, M), (row.operands.len(), row.gives.len()), "{}", row.name);
    let builder = RefCell::new(Builder::default());
    let arguments = builder.borrow_mut().arguments(row.operand_dtypes(dtype));
    let operands = std::array::from_fn(|place| {
        let operand = Formula { builder: &builder, reg: arguments[place] };
        if row.operands[place] == Role::Number { operand.cast(dtype.widened()) } else { operand }
    });
    let results = formula(operands).into_iter().zip(row.result_dtypes(dtype));
    let results = results.map(|(result, dtype)| result.cast(dtype).reg).collect();
    builder.into_inner().finish(results).0.simplified(0..M)
}
