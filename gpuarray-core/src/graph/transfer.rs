//! Copies bytes between the host and a cell's contents.

use super::{CellId, Engine, Input, Op};
use crate::error::Result;
use crate::runtime::BufferId;

impl Engine {
    /// Writes `data` at byte `start` of a new cell, which nothing can have read yet.
    pub fn upload(&mut self, cell: CellId, start: usize, data: &[u8]) -> Result<()> {
        let buffer = self.buffer(cell)?;
        self.with_memory(|engine| engine.executor.upload(buffer, start, data))
    }

    /// Fills `data` with the cell's contents from byte `start` on.
    pub fn download(&mut self, cell: CellId, start: usize, data: &mut [u8]) -> Result<()> {
        self.with_memory(|engine| {
            let (buffer, first) = engine.readable(cell)?;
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
            && let Some(buffer) = self.graph[edge.value].buffer()
        {
            return Ok((buffer, edge.layout.offset * edge.dtype.itemsize()));
        }
        Ok((self.buffer(cell)?, 0))
    }
}
