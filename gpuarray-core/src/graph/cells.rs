//! Which value each array's storage holds.

use slotmap::SlotMap;

use super::{CellId, ValueId};

pub(crate) enum Cells {
    Live(SlotMap<CellId, ValueId>),
    /// On a device that cannot be used any more, every cell, old or new, holds one lost value.
    Lost(ValueId),
}

impl Cells {
    pub fn insert(&mut self, id: ValueId) -> CellId {
        match self {
            Self::Live(cells) => cells.insert(id),
            Self::Lost(_) => CellId::default(),
        }
    }

    pub fn remove(&mut self, cell: CellId) -> Option<ValueId> {
        match self {
            Self::Live(cells) => cells.remove(cell),
            Self::Lost(_) => None,
        }
    }

    /// Puts `id` in `cell`, and gives the value that no cell holds any more.
    pub fn replace(&mut self, cell: CellId, id: ValueId) -> ValueId {
        match self {
            Self::Live(cells) => std::mem::replace(&mut cells[cell], id),
            Self::Lost(_) => unreachable!("no write covers the lost value, which is empty"),
        }
    }
}

impl std::ops::Index<CellId> for Cells {
    type Output = ValueId;

    #[inline]
    fn index(&self, cell: CellId) -> &ValueId {
        match self {
            Self::Live(cells) => &cells[cell],
            Self::Lost(id) => id,
        }
    }
}
