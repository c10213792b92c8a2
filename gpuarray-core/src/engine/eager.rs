//! Runs a task at the call, with its pending inputs inlined into its prologue.
//!
//! That is for a bounds check, a user's raw kernel, and a scatter into or from shared memory.

use smallvec::SmallVec;

use super::Engine;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::Reg;
use crate::graph::{CellId, Edge, Inputs, Op, Recipe, ValueId};
use crate::layout::{Layout, Order};
use crate::schedule::{Launch, Outcome, plan_task};
use crate::task::{StageBuilder, Task};

impl Engine {
    /// Runs the task that `build` makes of a stage that computes `inputs` over `shape`, their
    /// registers, and the buffer numbers of `targets`.
    pub fn run_task(
        &mut self,
        (inputs, shape): (Inputs, &[usize]),
        targets: &[CellId],
        build: &impl Fn(StageBuilder, &[Reg], &[usize]) -> Task,
    ) -> Result<()> {
        let mut root = self.hold(inputs);
        let result = (|| {
            let targets = targets.iter().map(|&cell| self.make_writable(cell));
            let targets: SmallVec<[ValueId; 4]> = targets.collect::<Result<_>>()?;
            loop {
                // `None` if it has run, and else what goes first, unless that is the inputs' copies.
                let attempt = |engine: &mut Self| {
                    let planned = (&engine.graph, engine.planner.target);
                    match plan_task(planned, (root, shape), &targets, build) {
                        Some(Outcome::Run(kernel)) => engine
                            .run(&Launch::of(kernel, engine.executor.is_profiling()))
                            .map(|()| None),
                        Some(Outcome::First(first)) => Ok(Some(first)),
                        None => Ok(Some(Vec::new())),
                    }
                };
                match self.with_memory(attempt)? {
                    None => return Ok(()),
                    Some(first) if first.is_empty() => self.copy_inputs(&mut root)?,
                    Some(first) => {
                        self.evaluate_all(&Vec::from_iter(first.iter().map(|it| it.0)))?
                    }
                }
            }
        })();
        self.let_go(root);
        result
    }

    pub(super) fn hold(&mut self, inputs: Inputs) -> ValueId {
        self.add_pinned(
            Recipe { op: Op::Hold, inputs, dtype: DType::Bool },
            Layout::from_axes([], 0),
        )
    }

    /// Replaces `root` by one whose inputs have buffers of their own, apart from any target.
    fn copy_inputs(&mut self, root: &mut ValueId) -> Result<()> {
        let mut inputs = self.graph.pending(*root).expect("it is never evaluated").inputs.clone();
        let mut copies = Vec::new();
        for input in &mut inputs {
            if let Some(Edge { dtype, layout, .. }) = input.edge().cloned() {
                let layout = Layout::contiguous(&layout.shape, Order::C);
                *input = self.add_input(Recipe::copy(input.clone(), dtype), layout);
                copies.extend(input.edge().map(|copy| copy.value));
            }
        }
        let old = std::mem::replace(root, self.hold(inputs));
        self.let_go(old);
        self.evaluate_all(&copies)
    }
}
