//! Gives a primitive its prologues, and its epilogue or the buffers for its results.

use smallvec::{SmallVec, smallvec};

use super::writes::Route;
use super::{Attempt, Fusion, Mode, Outcome, Tasks};
use crate::expr::Reg;
use crate::graph::{Applied, Expansion, Fusing, Graph, Input, Prologue, ValueId};
use crate::layout::Dims;
use crate::schedule::index_map::IndexMap;
use crate::schedule::{Binding, Reason, Target};
use crate::task::{Operand, StageBuilder, Task};

/// The greatest cost of a [`Fusing::Cheap`] prologue.
const CHEAP: usize = 8;

impl<'g> Fusion<'g> {
    /// The tasks of the primitive `id`. If it is adopted, the stage so far is its epilogue, and
    /// computes the root's `result`.
    pub(super) fn primitive_tasks(&mut self, id: ValueId, result: Option<Reg>) -> Option<Tasks> {
        let applied = self.graph[id].applied().expect("it is a primitive");
        result.inspect(|&result| self.store_root(result, &IndexMap::IDENTITY));
        let (mut epilogue, mut parts) = (std::mem::take(&mut self.stage), Expansion::default());
        let inputs = &self.graph.pending(id).expect("it is a primitive").inputs;
        let mut inputs = &inputs[usize::from(applied.has_base)..];
        for (shape, count) in &applied.prologues {
            let start = self.inlined.len();
            let prologue = self.prologue(&inputs[..*count], shape);
            inputs = &inputs[*count..];
            if applied.fusing == Fusing::Cheap && prologue.stage.cost() > CHEAP {
                let last = self.inlined[start..].last();
                self.first.extend(last.map(|input| (input.id, Reason::Recomputed)));
            }
            parts.prologues.push(prologue);
        }
        parts.sources = inputs.iter().filter_map(Input::edge).map(|e| self.source(e)).collect();
        self.overlaps = self.base().is_some_and(|base| self.reads.iter().any(|it| it.0 == base));
        // An element may be loaded many times, so a prologue stores nothing.
        let kept = self.choose_stores(|inlined| inlined.stage_number == 0)?;
        if result.is_some() {
            for kept in kept {
                epilogue.write(self.output(kept.id, &kept.map, kept.rank), kept.reg);
            }
            epilogue.unsqueeze(&applied.results[0].1.shape);
            parts.epilogue = Some(epilogue.finish(Vec::new()));
        } else {
            parts.results = self.results(id, applied);
        }
        parts.workspace.1 = self.origins.len();
        applied.primitive.expand(&mut parts);
        for bytes in parts.workspace.0 {
            self.bind(Binding::New { bytes }, None);
        }
        Some(self.after_any_copy(parts.tasks))
    }

    fn prologue(&mut self, inputs: &'g [Input], shape: &[usize]) -> Prologue {
        self.next_stage(&shape.iter().copied().filter(|&extent| extent != 1).collect::<Dims>());
        let values = self.inputs(inputs, &IndexMap::IDENTITY);
        let mut stage = std::mem::take(&mut self.stage);
        stage.unsqueeze(shape);
        Prologue { stage, values }
    }

    /// Where each result of the primitive `id` goes, unless it has been dropped.
    fn results(&mut self, id: ValueId, applied: &Applied) -> SmallVec<[Option<Operand>; 2]> {
        let results = self.graph.pending(id).and_then(|pending| pending.results.as_deref());
        let place = |(&result, (dtype, view)): (&ValueId, &(_, _))| {
            self.graph.pending(result)?;
            let buffer = match self.base().filter(|_| self.attempt.route == Route::InPlace) {
                Some(base) => {
                    let place = self.bind(Binding::Of(base), None);
                    self.effects.stored.push((result, Some(place)));
                    place
                }
                None => self.new_buffer(result),
            };
            Some(Operand::of(buffer, *dtype, view))
        };
        results.unwrap_or(&[id]).iter().zip(&applied.results).map(place).collect()
    }
}

/// Plans the task that `build` makes of what `root` holds, which has this `shape`. It also gets the
/// place among the task's buffers of each of the ready values `targets`. `None` means that it would
/// read what it writes.
pub(crate) fn plan_task(
    (graph, target): (&Graph, Target),
    (root, shape): (ValueId, &[usize]),
    targets: &[ValueId],
    build: impl FnOnce(StageBuilder, &[Reg], &[usize]) -> Task,
) -> Option<Outcome> {
    let (mode, route) = (Mode::Map, Route::Whole);
    let mut fusion = Fusion::new(Attempt { graph, target, root, mode, route, passengers: None });
    let inputs = &graph.pending(root).expect("it is never evaluated").inputs;
    let Prologue { stage, values } = fusion.prologue(inputs, shape);
    if fusion.choose_stores(|_| false).is_none() {
        return Some(Outcome::First(fusion.first));
    }
    let is_read = |&target: &ValueId| {
        fusion.reads.iter().any(|&(id, _)| id == target || graph.are_aliases(id, target))
    };
    if targets.iter().any(is_read) {
        return None;
    }
    let places: SmallVec<[usize; 4]> =
        targets.iter().map(|&id| fusion.bind(Binding::Of(id), None)).collect();
    Some(Outcome::Run(fusion.into_kernel(smallvec![build(stage, &values, &places)])))
}
