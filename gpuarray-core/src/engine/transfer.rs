//! Copies bytes between the host and a cell's contents.

use super::Engine;
use crate::error::Result;
use crate::graph::{CellId, Input, Op, Value};
use crate::runtime::BufferId;

impl Engine {
    /// Writes `data` at byte `start` of a new cell, which nothing can have read yet.
    pub fn upload(&mut self, cell: CellId, start: usize, data: &[u8]) -> Result<()> {
        let buffer = self.buffer(cell)?;
        self.with_memory(|engine| engine.executor.upload(buffer, start, data))
    }

    /// Fills `data` with the cell's contents from byte `start` on.
    pub fn download(&mut self, cell: CellId, start: usize, data: &mut [u8]) -> Result<()> {
        let Value { dtype, ref layout, .. } = self.graph[self.cells[cell]];
        if layout.ndim() == 0
            && self.graph.pending(self.cells[cell]).is_some()
            && let Some(element) = self.read_element(cell, 0, dtype)
        {
            data.copy_from_slice(&element.bytes()[start..][..data.len()]);
            return Ok(());
        }
        self.with_memory(|engine| {
            let (buffer, first) = engine.readable(cell)?;
            engine.note_wait();
            engine.executor.download(buffer, first + start, data)
        })
    }

    /// A buffer that has the cell's contents, and the byte at which they start. A plain copy of
    /// a stretch of a ready value is read from there, and stays deferred.
    fn readable(&mut self, cell: CellId) -> Result<(BufferId, usize)> {
        let value = &self.graph[self.cells[cell]];
        if let Some(pending) = value.pending()
            && let (Op::Copy, [Input::View(edge)]) = (&pending.op, &pending.inputs[..])
            && (edge.dtype, &edge.layout.strides) == (value.dtype, &value.layout.strides)
        {
            let (original, start) = (edge.value, edge.layout.offset * edge.dtype.itemsize());
            if self.graph[original].is_state() || self.graph.is_barrier(original) {
                self.evaluate(original)?;
            }
            // That may have evaluated the copy too, and dropped the original.
            if let Some(buffer) = self.graph.get(original).and_then(Value::buffer) {
                return Ok((buffer, start));
            }
        }
        Ok((self.buffer(cell)?, 0))
    }
}
