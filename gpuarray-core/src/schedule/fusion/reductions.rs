//! The ways in which a reduction can share a kernel: as its template, in one pass with others,
//! over rows that stay on chip, or unrolled.

use smallvec::SmallVec;

use super::inline::space_of;
use super::writes::Route;
use super::{Attempt, Fusion, Mode};
use crate::expr::{Builder, Fold, Instr, Reg, Regs};
use crate::graph::{Edge, Input, MAX_OPS, MOST_REDUCTIONS, Reducing, SHORT, ValueId};
use crate::layout::{AxisSet, Layout, Strides};
use crate::schedule::Reason;
use crate::schedule::index_map::{Affine, Domain, IndexMap};
use crate::task::{Operand, Reduce, Rows, Task, Total};

impl<'g> Fusion<'g> {
    /// The results of the reduction `id`, unless it needs a kernel of its own.
    pub(super) fn reduce(
        &mut self,
        id: ValueId,
        reducing: &'g Reducing,
        inputs: &'g [Input],
        map: &IndexMap,
    ) -> Result<Regs, Reason> {
        let has_room = self.reductions.len() < MOST_REDUCTIONS && !self.was_unrolled(id);
        let shares = |first: &ValueId| self.reducing(*first).can_share_a_pass(reducing);
        if let Mode::Rows(rows) = self.attempt.mode
            && has_room
            && (&rows.shape, rows.axes) == (&reducing.shape, reducing.axes)
            && *map == self.map_of_totals(rows, &self.graph[id].layout)
        {
            self.reductions.push(id);
            Ok(self.total_of_row(reducing, inputs))
        } else if self.can_adopt(map) && has_room && self.reductions.first().is_none_or(shares) {
            self.reductions.push(id);
            let state = reducing.arguments(&mut self.stage.expr);
            Ok(reducing.finish(&mut self.stage.expr, &state))
        } else if reducing.is_short() && !self.is_for_one_element(id) {
            self.unroll(id, inputs, map)
        } else {
            Err(Reason::Reduction)
        }
    }

    /// Whether the lone total `id` serves a write. A loop's dot products come in every length, and
    /// each would be a kernel of its own if it were unrolled.
    fn is_for_one_element(&self, id: ValueId) -> bool {
        self.base().is_some() && self.graph[id].layout.ndim() == 0 && !self.was_unrolled(id)
    }

    fn was_unrolled(&self, id: ValueId) -> bool {
        self.graph.pending(id).is_some_and(|pending| pending.history.is_unrolled)
    }

    fn reducing(&self, id: ValueId) -> &'g Reducing {
        self.graph[id].reducing().expect("it is a reduction")
    }

    /// The map into `totals`, of a stage that runs over the elements of the `rows`.
    fn map_of_totals(&self, rows: &Reducing, totals: &Layout) -> IndexMap {
        let mut kept = totals.strides.iter().copied();
        let stride = |axis| if rows.axes.contains(axis) { Some(0) } else { kept.next() };
        let strides: Strides = (0..rows.shape.len()).filter_map(stride).collect();
        IndexMap::new(totals, Affine::new(0, &strides), &[], &self.domain)
    }

    /// Whether a value under `map` has one element for each row that stays on chip.
    pub(super) fn is_per_row(&self, map: &IndexMap) -> bool {
        matches!(self.attempt.mode, Mode::Rows(rows) if map.covers_along(&self.domain, rows.kept_axes()))
    }

    /// What [`Reducing::lift`] takes.
    fn elements(&mut self, reducing: &Reducing, inputs: &'g [Input], map: &IndexMap) -> Regs {
        let mut values = self.inputs(inputs, map);
        if let Some(Operand { dtype, strides, .. }) = reducing.positions() {
            let position = self.locate(map, 0, &strides);
            values.push(self.integer(&position, dtype));
        }
        values
    }

    /// The accumulator of one element of the reduction `id`.
    fn lift(&mut self, id: ValueId, map: &IndexMap) -> Vec<Reg> {
        let inputs = &self.graph.pending(id).expect("it is a reduction").inputs;
        let values = self.elements(self.reducing(id), inputs, map);
        self.reducing(id).lift(&mut self.stage.expr, &values)
    }

    /// Folds a short axis within the program.
    fn unroll(&mut self, id: ValueId, inputs: &'g [Input], map: &IndexMap) -> Result<Regs, Reason> {
        let reducing = self.reducing(id);
        let (fold, obstacles) = (reducing.fold(), self.first.len());
        let map = if reducing.is_built_in() { map.clone() } else { self.without_guards(map) };
        let expr = &mut self.stage.expr;
        let mut state: Regs = fold
            .identity
            .iter()
            .map(|&part| expr.push(Instr::Constant(part), part.dtype))
            .collect();
        let space = space_of(&reducing.shape);
        let kept = space.permuted(reducing.kept_axes()).strides;
        for position in 0..reducing.length() {
            let (mut rest, mut offset) = (position, 0);
            for axis in reducing.reduced_axes().rev() {
                offset += (rest % space.shape[axis]) as isize * space.strides[axis];
                rest /= space.shape[axis];
            }
            let term = self.map_into(&space, &map, offset, &kept);
            let values = self.elements(reducing, inputs, &term);
            let lifted = reducing.lift(&mut self.stage.expr, &values);
            state = fold.combine_in(&mut self.stage.expr, &state, &lifted);
        }
        if self.size.has_overflowed && id != self.attempt.root {
            // Its results take less memory than whatever part of its input did not fit.
            self.first.truncate(obstacles);
            return Err(Reason::TooLarge);
        }
        Ok(reducing.finish(&mut self.stage.expr, &state))
    }

    fn total_of_row(&mut self, reducing: &Reducing, inputs: &'g [Input]) -> Regs {
        let values = self.elements(reducing, inputs, &IndexMap::IDENTITY);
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

    /// Whether `edge` broadcasts a pending value that another kind of kernel computes just once.
    pub(super) fn finds_better_mode(&mut self, edge: &Edge) -> bool {
        let is_open = matches!(self.attempt.mode, Mode::Adopting);
        if !is_open || !self.graph[edge.value].is_broadcast_by(edge) {
            return false;
        }
        let axes = edge.layout.strides.iter().enumerate();
        let repeating = axes.filter(|(_, stride)| **stride == 0).map(|(axis, _)| axis).collect();
        let Some(mode) = self.mode_for(edge, repeating) else { return false };
        self.retry.get_or_insert(Attempt { mode, ..self.attempt });
        true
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
            let (part, value) = (parts[next], &graph[parts[next]]);
            next += 1;
            found.extend(value.reducing());
            if value.reducing().is_some() || value.applied().is_some() || graph.is_barrier(part) {
                continue;
            }
            for edge in value.pending().into_iter().flat_map(|pending| pending.edges()) {
                let is_alike = edge.layout.shape == graph[edge.value].layout.shape;
                if is_alike && !edge.is_gathered && !parts.contains(&edge.value) {
                    parts.push(edge.value);
                }
            }
        }
        found
    }

    /// Makes the stage so far the epilogue of the reductions that it reads.
    pub(super) fn reduce_task(&mut self, result: Reg) -> Option<Task> {
        let needed = self.reductions.len();
        if self.attempt.passengers.is_some() {
            self.invite_siblings();
        }
        self.store_root(result, &IndexMap::IDENTITY);
        let reductions = self.reductions.clone();
        let Reducing { shape, axes, .. } = self.reducing(reductions[0]);
        let mut epilogue = self.next_stage(shape);
        let state = reductions.iter().flat_map(|&id| self.lift(id, &IndexMap::IDENTITY)).collect();
        let Some(stores) = self.choose_stores(|_| true) else {
            if reductions.len() > needed {
                self.retry_alone(self.attempt);
            }
            return None;
        };
        for kept in stores {
            let output = self.output(kept.id, &kept.map, kept.rank);
            if kept.stage_number == 0 { &mut epilogue } else { &mut self.stage }
                .write(output, kept.reg);
        }
        let fold = Fold::joined(reductions.iter().map(|&id| self.reducing(id).fold()).collect());
        let prologue = std::mem::take(&mut self.stage).finish(state);
        Some(Task::Reduce(Reduce::new(shape, *axes, prologue, fold, epilogue.finish(Vec::new()))))
    }

    fn invite_siblings(&mut self) {
        let graph = self.graph;
        let linked = self.reductions.clone().into_iter().filter_map(|id| graph.pending(id));
        for &sibling in linked.flat_map(|pending| &pending.siblings) {
            let has_room = self.reductions.len() < MOST_REDUCTIONS;
            let is_waiting = graph.pending(sibling).is_some() && !self.was_unrolled(sibling);
            if has_room && is_waiting && sibling != self.attempt.root {
                // One that does not fit is just left out.
                let _ = self.inline(sibling, &IndexMap::IDENTITY);
            }
        }
    }

    pub(super) fn rows_task(&mut self, rows: &'g Reducing) -> Option<Task> {
        let is_per_element = self.domain.shape == rows.shape;
        if !is_per_element && self.attempt.route != Route::Whole {
            return None;
        }
        self.domain = Domain::new(&rows.shape);
        let map = match is_per_element {
            true => IndexMap::IDENTITY,
            false => self.map_of_totals(rows, &self.graph[self.attempt.root].layout),
        };
        let result = self.root_element(&map)?;
        let kept = self.choose_stores(|_| true)?;
        self.store_root(result, &map);
        kept.iter().for_each(|kept| self.store(kept));
        let whole = std::mem::take(&mut self.stage).finish(Vec::new());
        Rows::new(&rows.shape, rows.axes, whole, &self.totals).map(Task::Rows)
    }

    /// Gives a thread an accumulator for each coordinate along `axis`, so that they share whatever
    /// is broadcast along it.
    pub(super) fn unrolled_task(&mut self, id: ValueId, axis: usize) -> Option<Task> {
        let (value, reducing) = (&self.graph[id], self.reducing(id));
        if id != self.attempt.root {
            self.first.push((id, Reason::Reduction));
            return None;
        }
        if value.pending().is_some_and(|pending| pending.results.is_some()) {
            return None;
        }
        let space = space_of(&reducing.shape);
        let others = space.permuted((0..space.ndim()).filter(|&other| other != axis));
        self.next_stage(&others.shape);
        let mut state = Vec::new();
        for index in 0..space.shape[axis] as isize {
            let offset = Affine::new(index * space.strides[axis], &others.strides);
            state.extend(self.lift(id, &IndexMap::new(&space, offset, &[], &self.domain)));
        }
        if self.size.has_overflowed {
            self.first.clear();
            return None;
        }
        self.choose_stores(|_| true)?.iter().for_each(|kept| self.store(kept));
        let prologue = std::mem::take(&mut self.stage).finish(state);

        let mut output = self.output(id, &IndexMap::IDENTITY, value.layout.ndim());
        let step = output.strides.remove(reducing.kept_axes().filter(|&a| a < axis).count());
        for _ in 0..space.shape[axis] {
            let state = reducing.arguments(&mut self.stage.expr);
            let total = reducing.finish(&mut self.stage.expr, &state)[0];
            self.stage.write(output.clone(), total);
            output.offset += step;
        }
        let epilogue = std::mem::take(&mut self.stage).finish(Vec::new());
        let axes = reducing.reduced_axes().map(|a| a - usize::from(a > axis)).collect();
        let fold = Fold::joined(vec![reducing.fold(); space.shape[axis]]);
        Some(Task::Reduce(Reduce::new(&others.shape, axes, prologue, fold, epilogue)))
    }
}
