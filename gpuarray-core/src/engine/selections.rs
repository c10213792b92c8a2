//! Selections by a mask, whose length is counted only when something needs it.

use std::sync::Arc;

use smallvec::smallvec;

use super::Engine;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{CellId, Count, Edge, Input, Op, Pack, Recipe, ValueId, is_crosswise};
use crate::layout::{Layout, Order};

impl Engine {
    /// A cell for the elements of one view where another is true. They have one shape, with elements.
    pub fn defer_selection(&mut self, views: [(CellId, DType, Layout); 2]) -> Result<CellId> {
        let dtype = views[0].1;
        let view = |(cell, dtype, layout)| Input::View(Edge::new(self.cells[cell], dtype, layout));
        let recipe = Recipe { op: Op::Uncounted, inputs: views.map(view).into(), dtype };
        let is_fleeting = self.graph.must_read_at_once(&recipe.inputs);
        let id = self.add_held(recipe, Layout::from_axes([(0, 1)], 0));
        if is_fleeting && let Err(error) = self.evaluate(id) {
            self.let_go(id);
            return Err(error);
        }
        self.keep_within_limits(id);
        Ok(self.cells.insert(id))
    }

    /// The values and the mask of the selection in `cell`, unless it has been counted.
    pub fn uncounted(&self, cell: CellId) -> Option<[Edge; 2]> {
        self.parts(self.cells[cell])
    }

    /// A cell with a copy of one of those, laid out as `layout`.
    pub fn defer_copy(&mut self, part: Edge, layout: Layout) -> CellId {
        let dtype = part.dtype;
        let id = self.add_held(Recipe::copy(Input::View(part), dtype), layout);
        self.cells.insert(id)
    }

    /// How many elements the selection in `cell` has. It waits for the device, the first time.
    pub fn length_of_selection(&mut self, cell: CellId) -> Result<usize> {
        let id = self.cells[cell];
        self.count_if_uncounted(id)?;
        self.graph[id].check_not_lost()?;
        Ok(self.graph[id].layout.size())
    }

    fn parts(&self, id: ValueId) -> Option<[Edge; 2]> {
        match self.graph.pending(id).map(|pending| (&pending.op, &pending.inputs[..]))? {
            (Op::Uncounted, [Input::View(values), Input::View(mask)]) => {
                Some([values.clone(), mask.clone()])
            }
            _ => None,
        }
    }

    /// Counts `id` if it is a selection, which leaves it an ordinary pending value.
    #[inline]
    pub(super) fn count_if_uncounted(&mut self, id: ValueId) -> Result<()> {
        match self.parts(id) {
            Some(inputs) => self.count(id, inputs),
            None => Ok(()),
        }
    }

    fn count(&mut self, id: ValueId, [values, mask]: [Edge; 2]) -> Result<()> {
        let (shape, dtype) = (values.layout.shape.clone(), values.dtype);
        let (count, mask) = (Count::of(&shape), self.in_c_order(mask));
        // The count must not be all that keeps a new copy of the mask.
        let kept = self.hold(smallvec![mask.clone()]);
        let (layout, op) = (count.results[0].1.squeezed(), Op::Primitive(Arc::new(count)));
        let recipe = Recipe { op, inputs: smallvec![mask.clone()], dtype: DType::I64 };
        let totals = self.add_pinned(recipe, layout.clone());
        let counted = self.last_total(totals);
        // Freeing memory for the count may have counted it too.
        if let (&Ok(length), Some(_)) = (&counted, self.parts(id)) {
            let totals = Input::View(Edge::new(totals, DType::I64, layout)).gathered();
            let inputs = smallvec![mask, self.in_c_order(values), totals];
            let pack = Pack::of(&shape, dtype, length);
            let (layout, op) = (pack.results[0].1.squeezed(), Op::Primitive(Arc::new(pack)));
            self.graph.redefine(id, Recipe { op, inputs, dtype }, layout);
        }
        self.let_go(totals);
        self.let_go(kept);
        counted.map(drop)
    }

    fn last_total(&mut self, totals: ValueId) -> Result<usize> {
        self.evaluate(totals)?;
        let (value, mut bytes) = (&self.graph[totals], [0; 8]);
        let (buffer, start) =
            (value.buffer().expect("just evaluated"), value.bytes() - bytes.len());
        self.with_memory(|engine| engine.executor.download(buffer, start, &mut bytes))?;
        Ok(i64::from_ne_bytes(bytes) as usize)
    }

    fn in_c_order(&mut self, view: Edge) -> Input {
        if !is_crosswise(&view.layout) {
            return Input::View(view);
        }
        let (dtype, layout) = (view.dtype, Layout::contiguous(&view.layout.shape, Order::C));
        self.add_input(Recipe::copy(Input::View(view), dtype), layout).gathered()
    }
}
