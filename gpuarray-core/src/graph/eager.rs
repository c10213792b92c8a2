//! Runs the tasks that are never deferred, with their pending inputs inlined where they load.

use smallvec::{SmallVec, smallvec};

use super::fusion::{Step, plan_task};
use super::{CellId, Edge, Engine, Input, Inputs, Op, Recipe, ValueId};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::Reg;
use crate::layout::{Layout, Order};
use crate::task::{StageBuilder, Task};

impl Engine {
    /// Runs the task that `build` makes of a stage that computes `inputs`, their registers, and
    /// the buffer numbers of `sources` and then `targets`, which are not among the sources.
    pub fn run_task(
        &mut self,
        inputs: Inputs,
        (sources, targets): (&[CellId], &[CellId]),
        build: &impl Fn(StageBuilder, &[Reg], &[usize]) -> Task,
    ) -> Result<()> {
        let mut root = self.hold(Op::Hold, inputs, DType::Bool, &[]);
        let result = (|| {
            let mut whole: SmallVec<[ValueId; 4]> =
                sources.iter().map(|&cell| self.cells[cell]).collect();
            whole.clone().into_iter().try_for_each(|id| self.evaluate(id))?;
            for &cell in targets {
                whole.push(self.make_writable(cell)?);
            }
            loop {
                let plan =
                    |engine: &Self| plan_task(&engine.graph, root, (&whole, sources.len()), build);
                match self.with_memory(|engine| engine.take(plan(engine)))? {
                    None => return Ok(()),
                    Some(Step::First(first)) => self.evaluate_all(first)?,
                    Some(_) => self.copy_inputs(&mut root)?,
                }
            }
        })();
        self.let_go(root);
        result
    }

    fn hold(&mut self, op: Op, inputs: Inputs, dtype: DType, shape: &[usize]) -> ValueId {
        let id = self
            .graph
            .add_pending(Recipe { op, inputs, dtype }, Layout::contiguous(shape, Order::C));
        self.graph.values[id].pinned = true;
        id
    }

    /// Replaces `root` by one whose inputs have buffers of their own, apart from any target.
    fn copy_inputs(&mut self, root: &mut ValueId) -> Result<()> {
        let mut inputs = self.graph.pending(*root).expect("it is never evaluated").inputs.clone();
        let mut copies = Vec::new();
        for input in &mut inputs {
            if let Input::View(edge) = input.clone() {
                let copy =
                    self.hold(Op::Copy, smallvec![input.clone()], edge.dtype, &edge.layout.shape);
                *input = Input::View(Edge::new(copy, edge.dtype, self.graph[copy].layout.clone()));
                copies.push(copy);
            }
        }
        let old = std::mem::replace(root, self.hold(Op::Hold, inputs, DType::Bool, &[]));
        copies.iter().chain([&old]).for_each(|&id| self.let_go(id));
        self.evaluate_all(copies)
    }
}
