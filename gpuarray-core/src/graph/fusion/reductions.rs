//! The ways in which a reduction can share a kernel: as its template, in one pass with others,
//! over rows that stay on chip, or unrolled.

use smallvec::SmallVec;

use super::{Frame, Fusion, Mode};
use crate::expr::{Builder, Fold, Instr, Reg, Regs};
use crate::graph::companions::MOST_REDUCTIONS;
use crate::graph::limits::MAX_OPS;
use crate::graph::reducing::SHORT;
use crate::graph::{Edge, Input, Reducing, ValueId};
use crate::layout::AxisSet;
use crate::task::{Reduce, Rows, Task, Total};

impl<'g> Fusion<'g> {
    /// The results of the reduction `id`, unless it needs a kernel of its own.
    pub(super) fn reduce(
        &mut self,
        id: ValueId,
        reducing: &'g Reducing,
        inputs: &'g [Input],
        frame: &Frame,
    ) -> Option<Regs> {
        let has_room = self.reductions.len() < MOST_REDUCTIONS && !self.was_unrolled(id);
        let shares = |first: &ValueId| self.reducing(*first).can_share_a_pass(reducing);
        if let Mode::Rows(rows) = self.mode
            && has_room
            && (&rows.shape, rows.axes) == (&reducing.shape, reducing.axes)
            && *frame == Frame::of_totals(rows)
        {
            self.reductions.push(id);
            Some(self.total_of_row(reducing, inputs))
        } else if self.is_storing(frame) && has_room && self.reductions.first().is_none_or(shares) {
            self.reductions.push(id);
            let state = reducing.arguments(&mut self.stage.expr);
            Some(reducing.finish(&mut self.stage.expr, &state))
        } else if reducing.is_short() {
            self.unroll(id, inputs, frame)
        } else {
            None
        }
    }

    /// Whether a kernel has used the reduction without storing it. It must then be added in the same
    /// order each time, or its elements would differ from one use to the next.
    fn was_unrolled(&self, id: ValueId) -> bool {
        self.graph.pending(id).is_some_and(|pending| pending.computed > 0)
    }

    fn reducing(&self, id: ValueId) -> &'g Reducing {
        self.graph[id].reducing().expect("it is a reduction")
    }

    /// What [`Reducing::lift`] takes.
    fn elements(&mut self, reducing: &Reducing, inputs: &'g [Input], frame: &Frame) -> Regs {
        let mut values = self.inputs(inputs, frame);
        values.extend(reducing.positions().map(|count| self.stage.read(frame.project(count))));
        values
    }

    /// The accumulator of one element of the reduction `id`.
    fn lift(&mut self, id: ValueId, frame: &Frame) -> Vec<Reg> {
        let inputs = &self.graph.pending(id).expect("it is a reduction").inputs;
        let values = self.elements(self.reducing(id), inputs, frame);
        self.reducing(id).lift(&mut self.stage.expr, &values)
    }

    /// Folds a short axis within the program.
    fn unroll(&mut self, id: ValueId, inputs: &'g [Input], frame: &Frame) -> Option<Regs> {
        let reducing = self.reducing(id);
        let (fold, obstacles) = (reducing.fold(), self.first.len());
        let expr = &mut self.stage.expr;
        let mut state: Regs = fold
            .identity
            .iter()
            .map(|&part| expr.push(Instr::Constant(part), part.dtype))
            .collect();
        for position in 0..reducing.length() {
            let values =
                self.elements(reducing, inputs, &frame.before_reduction(reducing, position));
            let lifted = reducing.lift(&mut self.stage.expr, &values);
            state = fold.combine_in(&mut self.stage.expr, &state, &lifted);
        }
        if self.ran_out_of_room && id != self.root {
            // Its results take less memory than whatever part of its input did not fit.
            self.first.truncate(obstacles);
            return None;
        }
        Some(reducing.finish(&mut self.stage.expr, &state))
    }

    fn total_of_row(&mut self, reducing: &Reducing, inputs: &'g [Input]) -> Regs {
        let values = self.elements(reducing, inputs, &Frame::WHOLE);
        let totals = &mut self.totals;
        let total = |expr: &mut Builder, fold: Fold, lifted| {
            if let Some(same) = totals.iter().find(|t| t.lifted == lifted && t.fold == fold) {
                return same.state.clone();
            }
            let state = expr.arguments(fold.dtypes());
            totals.push(Total { fold, lifted, state: state.clone() });
            state
        };
        reducing.over_a_row(&mut self.stage.expr, &values, total)
    }

    /// The element of a pending value that `edge` broadcasts, unless it would be computed again for
    /// each repeat.
    pub(super) fn broadcast(&mut self, edge: &'g Edge, frame: &Frame) -> Option<Reg> {
        let (own_frame, repeating) = frame.before_broadcast(&edge.layout);
        let is_per_row =
            matches!(self.mode, Mode::Rows(rows) if own_frame == Frame::of_totals(rows));
        if is_per_row || repeating == AxisSet::default() {
            return self.inline(edge.value, &own_frame);
        }
        if matches!(self.mode, Mode::Adopting { .. }) && frame.is_whole() {
            self.better_mode = self.better_mode.or_else(|| self.mode_for(edge, repeating));
        }
        None
    }

    /// A mode in which a value that repeats along these axes of the stage is computed just once.
    fn mode_for(&self, edge: &Edge, repeating: AxisSet) -> Option<Mode<'g>> {
        if self.stage_number > 0 {
            let id = *self.reductions.first()?;
            let adopted = self.reducing(id);
            if adopted.axes != repeating {
                let axis = (0..adopted.shape.len()).find(|&axis| repeating.contains(axis))?;
                let is_short_and_kept = repeating == [axis].into_iter().collect()
                    && adopted.shape[axis] <= SHORT
                    && !adopted.axes.contains(axis);
                let spares_memory =
                    is_short_and_kept && self.graph.outweighs_its_buffers(edge.value);
                return spares_memory.then_some(Mode::Unrolling(id, axis));
            }
        }
        let folds_these_rows = |reducing: &&Reducing| {
            reducing.is_along_rows
                && (&reducing.shape, reducing.axes) == (&edge.layout.shape, repeating)
                && reducing.length() <= Rows::LONGEST
        };
        self.reductions_under(edge.value).into_iter().find(folds_these_rows).map(Mode::Rows)
    }

    /// The reductions of which `id` is an elementwise function.
    fn reductions_under(&self, id: ValueId) -> SmallVec<[&'g Reducing; 2]> {
        let (graph, mut found) = (self.graph, SmallVec::new());
        let (mut parts, mut next): (SmallVec<[ValueId; 8]>, _) = (smallvec::smallvec![id], 0);
        while next < parts.len().min(MAX_OPS) {
            let value = &graph[parts[next]];
            next += 1;
            found.extend(value.reducing());
            if value.reducing().is_some() || value.producing().is_some() {
                continue;
            }
            for edge in value.pending().into_iter().flat_map(|pending| pending.edges()) {
                if graph[edge.value].matching(edge).is_some() && !parts.contains(&edge.value) {
                    parts.push(edge.value);
                }
            }
        }
        found
    }

    /// Makes the stage so far the store stage of the reductions that it reads.
    pub(super) fn reduce_task(&mut self, result: Reg) -> Option<Task> {
        let needed = self.reductions.len();
        if matches!(self.mode, Mode::Adopting { with_companions: true }) {
            self.invite_companions();
        }
        self.store(self.root, result, &Frame::WHOLE);
        let mut store = std::mem::take(&mut self.stage);
        self.stage_number += 1;
        let reductions = self.reductions.clone();
        let state = reductions.iter().flat_map(|&id| self.lift(id, &Frame::WHOLE)).collect();
        let Some(stores) = self.choose_stores_among(|inlined| inlined.frame.is_whole()) else {
            if reductions.len() > needed {
                // Nothing is evaluated for a companion's sake.
                self.better_mode = Some(Mode::Adopting { with_companions: false });
            }
            return None;
        };
        for kept in stores {
            let output = self.output(kept.id);
            if kept.stage_number == 0 { &mut store } else { &mut self.stage }
                .write(output, kept.reg);
        }
        let Reducing { shape, axes, .. } = self.reducing(reductions[0]);
        let fold = Fold::joined(reductions.iter().map(|&id| self.reducing(id).fold()).collect());
        let load = std::mem::take(&mut self.stage).finish(state);
        Some(Task::Reduce(Reduce::new(shape, *axes, load, fold, store.finish(Vec::new()))))
    }

    fn invite_companions(&mut self) {
        let graph = self.graph;
        let linked = self.reductions.clone().into_iter().filter_map(|id| graph.pending(id));
        for &companion in linked.flat_map(|pending| &pending.companions) {
            let has_room = self.reductions.len() < MOST_REDUCTIONS;
            let is_waiting = graph.pending(companion).is_some() && !self.was_unrolled(companion);
            if has_room && is_waiting && companion != self.root {
                self.inline(companion, &Frame::WHOLE);
            }
        }
    }

    pub(super) fn rows_task(&mut self, rows: &'g Reducing) -> Option<Task> {
        let per_row = Frame::of_totals(rows);
        let is_per_element = self.graph[self.root].layout.shape == rows.shape;
        let frame = if is_per_element { &Frame::WHOLE } else { &per_row };
        let result = self.compute(self.root, frame)?;
        let kept = self.choose_stores_among(|i| i.frame.is_whole() || i.frame == per_row)?;
        self.store(self.root, result, frame);
        kept.into_iter().for_each(|kept| self.store(kept.id, kept.reg, &kept.frame));
        let whole = std::mem::take(&mut self.stage).finish(Vec::new());
        Rows::new(&rows.shape, rows.axes, whole, &self.totals).map(Task::Rows)
    }

    /// Gives a thread an accumulator for each coordinate along `axis`, so that they share whatever
    /// is broadcast along it.
    pub(super) fn unrolled_task(&mut self, id: ValueId, axis: usize) -> Option<Task> {
        let (root, value, reducing) = (self.root, &self.graph[id], self.reducing(id));
        if id != root {
            self.first.push(id);
            return None;
        }
        if value.pending().is_some_and(|pending| pending.siblings.is_some()) {
            return None;
        }
        let (rank, extent) = (reducing.shape.len(), reducing.shape[axis]);
        let slices = (0..extent).map(|index| Frame::of_slice(rank, axis, index));
        let state = slices.flat_map(|slice| self.lift(root, &slice)).collect();
        if self.ran_out_of_room {
            self.first.clear();
            return None;
        }
        for kept in self.choose_stores_among(|inlined| inlined.frame.is_whole())? {
            self.store(kept.id, kept.reg, &kept.frame);
        }
        let load = std::mem::take(&mut self.stage).finish(state);

        let (output, kept_axis) =
            (self.output(root), axis - reducing.reduced_axes().filter(|&a| a < axis).count());
        for index in 0..extent {
            let state = reducing.arguments(&mut self.stage.expr);
            let total = reducing.finish(&mut self.stage.expr, &state)[0];
            let slice = Frame::of_slice(value.layout.ndim(), kept_axis, index);
            self.stage.write(slice.project(output.clone()), total);
        }
        let store = std::mem::take(&mut self.stage).finish(Vec::new());
        let mut shape = reducing.shape.clone();
        shape.remove(axis);
        let axes = reducing.reduced_axes().map(|a| a - usize::from(a > axis)).collect();
        let fold = Fold::joined(vec![reducing.fold(); extent]);
        Some(Task::Reduce(Reduce::new(&shape, axes, load, fold, store)))
    }
}
