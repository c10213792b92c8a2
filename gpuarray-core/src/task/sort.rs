//! The sorting task.

use super::{Lines, Operand, Stage, StageBuilder};
use crate::dtype::DType;
use crate::expr::Reg;

/// Puts each line in the order of its elements' keys. Elements with equal keys keep their order.
#[derive(Clone, Debug, PartialEq)]
pub struct Sort {
    /// `load` gives an element. `store` takes one, and the i64 place in its line that it came from.
    pub lines: Lines,
    /// Takes an element and gives its key: an unsigned integer of the same size, or the high and
    /// low halves of one of 16 bytes. It has no operands.
    pub order: Stage,
    /// Whether `order` flips every bit of the key.
    pub descending: bool,
    /// Whether `store` uses its first argument.
    pub stores_values: bool,
    /// Whether `store` uses its second argument.
    pub stores_indices: bool,
    pub needed: Needed,
}

/// How much of a sort's result will be relied on. A backend may always sort the whole line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Needed {
    All,
    /// Only these rising places of each line will be read. A zero there may have either sign, if the
    /// line has both.
    Places(Vec<usize>),
    /// These rising places have their sorted elements, or ones with the same keys. Between two of them
    /// any order will do.
    Partition(Vec<usize>),
}

impl Sort {
    /// All operands come with a stride for every axis of `shape`.
    pub(crate) fn new(
        (shape, axis): (&[usize], usize),
        (load, element): (StageBuilder, Reg),
        descending: bool,
        [values, indices]: [Option<Operand>; 2],
    ) -> Self {
        let dtype = load.expr.dtype(element);
        let mut order = StageBuilder::default();
        let argument = order.expr.arguments([dtype].into_iter())[0];
        let key = order.expr.sort_key(argument, descending);
        Self {
            stores_values: values.is_some(),
            stores_indices: indices.is_some(),
            needed: Needed::All,
            lines: Lines::new(
                shape,
                axis,
                load.finish(vec![element]),
                Self::storing(dtype, [values, indices]),
            ),
            order: order.finish(key),
            descending,
        }
    }

    /// A stage that takes an element and its index, and writes each that has a target.
    pub(crate) fn storing(dtype: DType, targets: [Option<Operand>; 2]) -> Stage {
        let mut store = StageBuilder::default();
        let arguments = store.expr.arguments([dtype, DType::I64].into_iter());
        for (target, argument) in targets.into_iter().zip(arguments) {
            if let Some(target) = target {
                store.write(target, argument);
            }
        }
        store.finish(Vec::new())
    }

    /// The dtype of the elements.
    pub fn dtype(&self) -> DType {
        self.order.program.arguments[0]
    }
}
