//! Makes values ready, each after what it cannot inline.

use std::ops::DerefMut;

use smallvec::SmallVec;

use super::fusion::Step;
use super::value::{State, Value};
use super::{CellId, Engine, Fusing, Input, Op, ValueId};
use crate::error::Result;
use crate::runtime::BufferId;

impl Engine {
    /// Evaluates the cell's contents, and gives their buffer.
    pub fn buffer(&mut self, cell: CellId) -> Result<BufferId> {
        let id = self.cells[cell];
        self.evaluate(id)?;
        Ok(self.graph[id].buffer().expect("just evaluated"))
    }

    /// Evaluates what users hold, and waits, so that a plain timing is honest.
    pub fn synchronize(&mut self) -> Result<()> {
        let held = self.graph.held_pending();
        for &id in held.iter().skip(1) {
            if !self.graph.outweighs_its_buffers(id) {
                self.graph.mark_due(id);
            }
        }
        for id in held {
            // An outer difference that has served its purpose need never be stored.
            let has_served = self.graph.pending(id).is_some_and(|pending| pending.computed > 0);
            if !(has_served && self.graph.outweighs_its_buffers(id)) {
                self.evaluate(id)?;
            }
        }
        self.executor.synchronize()
    }

    pub(super) fn evaluate(&mut self, id: ValueId) -> Result<()> {
        let mut stack: SmallVec<[ValueId; 8]> = smallvec::smallvec![id];
        while let Some(&next) = stack.last() {
            let first = self.with_memory(|engine| engine.try_evaluate(next))?;
            if first.is_empty() {
                stack.pop();
            }
            stack.extend(first.into_iter().rev());
        }
        Ok(())
    }

    pub fn evaluate_cells(&mut self, cells: impl Iterator<Item = CellId>) -> Result<()> {
        self.evaluate_all(cells.map(|cell| self.cells[cell]).collect::<SmallVec<[_; 4]>>())
    }

    pub(super) fn evaluate_all(
        &mut self,
        mut ids: impl DerefMut<Target = [ValueId]>,
    ) -> Result<()> {
        self.graph.sort_newest_first(&mut ids);
        ids.iter().skip(1).for_each(|&id| self.graph.mark_due(id));
        ids.iter().try_for_each(|&id| self.evaluate(id))
    }

    /// Makes `id` ready, or else says what must be ready before it.
    fn try_evaluate(&mut self, id: ValueId) -> Result<Vec<ValueId>> {
        if self.graph.pending(id).is_none() {
            self.graph.values.get(id).map_or(Ok(()), Value::check_not_lost)?;
            return Ok(Vec::new());
        }
        if self.graph[id].bytes() == 0 {
            self.graph.finish(id, self.executor.allocate(0)?);
            self.release_freed();
            return Ok(Vec::new());
        }
        if let Some(original) = self.spare_original(id) {
            let Some(buffer) = self.graph[original].buffer() else { return Ok(vec![original]) };
            self.graph.values[original].state = State::Spent;
            self.graph.finish(id, buffer);
            return Ok(Vec::new());
        }
        match self.advance(id, None)? {
            None => Ok(Vec::new()),
            Some(Step::First(mut first)) => {
                self.graph.sort_newest_first(&mut first);
                Ok(first)
            }
            Some(_) => unreachable!("a buffer of its own overlaps nothing"),
        }
    }

    /// The value of which `id` is an exact copy, if nothing else needs it and it cannot be computed
    /// straight into the copy. The copy then takes its buffer.
    pub(super) fn spare_original(&self, id: ValueId) -> Option<ValueId> {
        let (copy, pending) = (&self.graph[id], self.graph.pending(id)?);
        let (Op::Copy, [Input::View(edge)]) = (&pending.op, &pending.inputs[..]) else {
            return None;
        };
        let original = &self.graph[edge.value];
        let is_alike = |dtype, layout| (dtype, layout) == (copy.dtype, &copy.layout);
        let is_plain = original.producing().is_some_and(|work| work.fusing == Fusing::Plain);
        let is_spare = (is_plain || original.pending().is_none())
            && !(original.held || original.pinned || original.is_shared())
            && original.readers.len() == 1
            && is_alike(edge.dtype, &edge.layout)
            && is_alike(original.dtype, &original.layout);
        is_spare.then_some(edge.value)
    }
}
