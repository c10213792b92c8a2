//! Turns the pending values below a root into one stage's program, as far as that pays.

use super::{Fusion, Inlined, Mode};
use crate::dtype::DType;
use crate::expr::{Instr, Program, Reg, Regs, UnaryOp};
use crate::graph::{Edge, Input, MAX_OPS, Op, Pending, ValueId};
use crate::layout::{Layout, Order, Strides};
use crate::schedule::Reason;
use crate::schedule::index_map::{Affine, IndexMap};
use crate::task::Source;

/// A value that takes more views of buffers than this is materialised.
const MAX_VIEWS: usize = 32;
/// The most that a program may grow by computing values under several maps.
const MAX_DUPLICATED: usize = 128;
/// The cost of a load, which a materialised value has too.
pub(super) const LOAD: usize = 4;

/// How large a kernel has grown.
#[derive(Default)]
pub(super) struct Size {
    ops: usize,
    pub views: usize,
    duplicated: usize,
    /// Costs that the program does not show, such as that of scattered loads.
    pub penalty: usize,
    /// The part of the program's cost that is due to seams.
    pub of_seams: usize,
    is_recomputing: bool,
    pub has_overflowed: bool,
}

impl<'g> Fusion<'g> {
    pub(super) fn inputs(&mut self, inputs: &'g [Input], map: &IndexMap) -> Regs {
        inputs.iter().map(|input| self.input(input, map)).collect()
    }

    /// The element of `input`, whose shape is that which `map` leads into. If a value must go
    /// first this is a stand-in, so that the walk can go on to find the others.
    pub(super) fn input(&mut self, input: &'g Input, map: &IndexMap) -> Reg {
        match input {
            Input::Scalar(value) => self.stage.expr.scalar(*value),
            Input::Position { offset, strides } => {
                let position = self.locate(map, *offset, strides);
                self.integer(&position, DType::I64)
            }
            Input::View(edge) if self.graph[edge.value].pending().is_none() => self.load(edge, map),
            Input::View(edge) => {
                let element = self.view(edge, map);
                self.or_stand_in(element, edge.value, edge.dtype)
            }
        }
    }

    /// The same for a pending value.
    pub(super) fn element_of(&mut self, id: ValueId, map: &IndexMap) -> Reg {
        let element = self.inline(id, map);
        self.or_stand_in(element, id, self.graph[id].dtype)
    }

    fn or_stand_in(&mut self, element: Result<Reg, Reason>, id: ValueId, dtype: DType) -> Reg {
        element.unwrap_or_else(|reason| {
            self.first.push((id, reason));
            self.stage.expr.constant(0, dtype)
        })
    }

    fn view(&mut self, edge: &'g Edge, map: &IndexMap) -> Result<Reg, Reason> {
        let (id, value) = (edge.value, &self.graph[edge.value]);
        if edge.is_gathered {
            return Err(Reason::Gathered);
        } else if edge.is_whole && map.is_identity() {
            return self.inline(id, map);
        } else if map.is_identity() && self.finds_better_mode(edge) {
            return Err(Reason::Recomputed);
        }
        let Layout { offset, strides, .. } = &edge.layout;
        if edge.dtype == value.dtype {
            let own = self.map_into(&value.layout, map, *offset as isize, strides);
            return self.inline(id, &own);
        }
        let is_part = value.dtype.is_complex() && edge.dtype == value.dtype.real_part();
        if !is_part || strides.iter().any(|stride| stride % 2 != 0) {
            return Err(Reason::Reinterpreted);
        }
        let halved: Strides = strides.iter().map(|stride| stride / 2).collect();
        let own = self.map_into(&value.layout, map, *offset as isize / 2, &halved);
        let whole = self.inline(id, &own)?;
        Ok(self.stage.expr.unary([UnaryOp::Real, UnaryOp::Imag][offset % 2], whole))
    }

    /// As [`compute`](Self::compute), but once for each stage and map, and only where it pays.
    pub(super) fn inline(&mut self, id: ValueId, map: &IndexMap) -> Result<Reg, Reason> {
        let (mut evaluations, mut is_duplicate) = (self.evaluations(id, map), false);
        let is_here = |known: &&Inlined| known.id == id && known.stage_number == self.stage_number;
        for known in self.inlined.iter().filter(is_here) {
            if known.map == *map {
                return Ok(known.reg);
            }
            (evaluations, is_duplicate) = (evaluations.saturating_add(known.evaluations), true);
        }
        if let Some(&(_, reason)) = self.first.iter().find(|obstacle| obstacle.0 == id) {
            return Err(reason);
        }
        // A piece only repeats what the whole kernel has been found to afford.
        let reg = match self.domain.piece {
            Some(_) => self.compute(id, map),
            None => self.compute_if_affordable(id, map, evaluations, is_duplicate),
        }?;
        self.note_inlined(id, reg, map.clone());
        Ok(reg)
    }

    fn compute_if_affordable(
        &mut self,
        id: ValueId,
        map: &IndexMap,
        evaluations: usize,
        is_duplicate: bool,
    ) -> Result<Reg, Reason> {
        // The graph's limit leaves room, unless evaluations failed or axes are unrolled.
        let size = &mut self.size;
        size.has_overflowed |= size.ops >= 2 * MAX_OPS || size.views >= 2 * MAX_VIEWS;
        if self.graph.is_barrier(id) {
            return Err(Reason::OwnKernel);
        } else if size.has_overflowed {
            return Err(Reason::TooLarge);
        }
        let (views, elements) = (size.views, self.graph[id].layout.size());
        if evaluations.saturating_sub(elements) > elements / 16 {
            return self.recompute(id, map, evaluations - elements, is_duplicate);
        }
        let reg = self.compute(id, map)?;
        let is_too_wide = self.size.views.saturating_sub(views) > MAX_VIEWS && map.is_identity();
        if is_too_wide && !self.graph.outweighs_its_buffers(id) {
            self.size.views = views + 1;
            return Err(Reason::TooLarge);
        }
        Ok(reg)
    }

    /// Computes `extra` more elements of `id` than it has, if that costs less than materialising it.
    fn recompute(
        &mut self,
        id: ValueId,
        map: &IndexMap,
        extra: usize,
        is_duplicate: bool,
    ) -> Result<Reg, Reason> {
        let value = &self.graph[id];
        // The state of a loop would bring its whole history along.
        if value.pending().is_some_and(|pending| pending.in_place) {
            return Err(Reason::Recomputed);
        } else if self.size.is_recomputing {
            return self.compute(id, map);
        }
        // Only margins pay for seams if the kernel is split. Else they cost cheap integer work.
        let is_split = self.can_split() && self.domain.size() >= self.attempt.target.splits_from();
        let cost = |this: &Self| {
            let spared = if is_split { this.size.of_seams } else { this.size.of_seams / 2 };
            (this.stage.cost() + this.size.penalty).saturating_sub(spared)
        };
        let (before, obstacles) = (cost(self), self.first.len());
        let Size { ops, views, duplicated: so_far, .. } = self.size;
        // A window only moves elements, so its source is weighed by itself, and is the one to store.
        let is_window = value.pending().is_some_and(|pending| matches!(pending.op, Op::Window(_)));
        self.size.is_recomputing = !is_window;
        let reg = self.compute(id, map);
        self.size.is_recomputing = false;
        let each = cost(self).saturating_sub(before);
        let duplicated = so_far + if is_duplicate { each } else { 0 };
        let spared = self.attempt.target.cost_of_materialising(value.bytes());
        // A thread takes several elements, and computes a scalar once for them all.
        let extra = if value.layout.ndim() == 0 { extra / 4 } else { extra };
        let pays = extra as f64 * each.saturating_sub(LOAD) as f64 <= spared;
        // If part of it needs a launch anyway, that launch may as well do the rest.
        let joins_another = !is_window && self.first.len() > obstacles;
        if pays && duplicated <= MAX_DUPLICATED && !joins_another {
            self.size.duplicated = duplicated.max(self.size.duplicated);
            return reg;
        }
        self.first.truncate(obstacles);
        (self.size.ops, self.size.views, self.size.has_overflowed) = (ops, views + 1, false);
        reg.and(Err(Reason::Recomputed))
    }

    /// How many elements of `id` the stage computes under `map`.
    fn evaluations(&self, id: ValueId, map: &IndexMap) -> usize {
        if self.is_per_row(map) { self.graph[id].layout.size() } else { self.domain.size() }
    }

    pub(super) fn note_inlined(&mut self, id: ValueId, reg: Reg, map: IndexMap) {
        let is_whole = map.covers(&self.domain) || self.is_per_row(&map);
        let (stage_number, rank) = (self.stage_number, self.domain.shape.len());
        let evaluations = self.evaluations(id, &map);
        self.inlined.push(Inlined { id, reg, stage_number, rank, map, evaluations, is_whole });
    }

    /// The element of the pending value `id`, unless this kernel cannot compute it.
    pub(super) fn compute(&mut self, id: ValueId, map: &IndexMap) -> Result<Reg, Reason> {
        let value = &self.graph[id];
        let pending = value.pending().expect("only pending values are inlined");
        self.size.ops += pending.weight;
        let results = match (&pending.op, &pending.inputs[..]) {
            (Op::Gather, [Input::View(source), offsets]) => {
                let valid = self.without_guards(map);
                let offset = self.input(offsets, &valid);
                return Ok(self.gather(source, offset));
            }
            (Op::Window(window), [source, fill @ ..]) => {
                return self.window(window, (source, value.dtype), fill.first(), map);
            }
            (Op::Update(update), [base, source]) => {
                let window = update.window.as_ref().expect("any other write is a barrier");
                return self.window(window, (source, value.dtype), Some(base), map);
            }
            (Op::Call(function), inputs) => self.call(function, inputs, map),
            (Op::Formula(op, dtype), inputs) => self.call(op.program(*dtype), inputs, map),
            (Op::Reduce(reducing), inputs) => self.reduce(id, reducing, inputs, map)?,
            (Op::Primitive(applied), _) => {
                let is_first = self.can_adopt(map) && self.reductions.is_empty();
                let fuses = applied.fusing.takes_consumer() && self.base().is_none();
                if !(is_first && (fuses || id == self.attempt.root)) {
                    return Err(Reason::OwnKernel);
                }
                self.primitive = Some(id);
                applied.primitive.results(&mut self.stage.expr)
            }
            _ => return Ok(self.elementwise(pending, value.dtype, map)),
        };
        Ok(self.share_results(id, pending, &results, map))
    }

    /// Whether a value under `map` is in a stage that can still become some template's epilogue.
    pub(super) fn can_adopt(&self, map: &IndexMap) -> bool {
        matches!(self.attempt.mode, Mode::Adopting)
            && self.stage_number == 0
            && self.primitive.is_none()
            && map.is_identity()
    }

    fn elementwise(&mut self, pending: &'g Pending, dtype: DType, map: &IndexMap) -> Reg {
        let inputs = self.inputs(&pending.inputs, map);
        pending.op.element(&mut self.stage.expr, &inputs, dtype)
    }

    /// The element of `source` that lies `offset` from its first. Only a sample of a pending value
    /// is computed on the spot, since each of its own inputs is then gathered too.
    fn gather(&mut self, source: &'g Edge, offset: Reg) -> Reg {
        let value = &self.graph[source.value];
        if !(source.is_sample && source.dtype == value.dtype && value.pending().is_some()) {
            let source = self.source(source);
            return self.stage.gather(&source, offset);
        }
        let first = self.integer(&Affine::new(source.layout.offset as isize, &[]), DType::I64);
        let offset = self.sum(first, offset);
        let offset = self.domain.add_axis(offset, value.layout.size());
        self.element_of(source.value, &IndexMap::new(&value.layout, offset, &[], &self.domain))
    }

    fn call(&mut self, function: &Program, inputs: &'g [Input], map: &IndexMap) -> Regs {
        let (arguments, sources) = inputs.split_at(function.arguments.len());
        let is_total = sources.is_empty() && function.nodes.iter().all(|n| n.instr != Instr::Loop);
        let map = if is_total { map.clone() } else { self.without_guards(map) };
        let arguments = self.inputs(arguments, &map);
        let source = |input: &'g Input| match input {
            Input::View(edge) => Source::Stored(self.source(edge)),
            filled => Source::Filled(self.input(filled, &map)),
        };
        let sources: Vec<_> = sources.iter().map(source).collect();
        self.stage.call(function, &arguments, &sources)
    }

    /// Gives the result that is `id`, and notes that the operation's others are computed too.
    fn share_results(&mut self, id: ValueId, of: &Pending, results: &[Reg], map: &IndexMap) -> Reg {
        let mut own = None;
        for (&other, &result) in of.results.as_deref().unwrap_or(&[id]).iter().zip(results) {
            if self.graph.pending(other).is_none() {
                continue;
            }
            let value = &self.graph[other];
            let reg = self.stage.expr.cast(result, value.dtype);
            if other == id {
                own = Some(reg);
            } else {
                let map = self.map_into(&value.layout, map, 0, &value.layout.strides);
                self.note_inlined(other, reg, map);
            }
        }
        own.expect("a value is among its operation's results")
    }
}

/// A layout for the coordinates of inputs that are not one value's, such as a reduction's.
pub(super) fn space_of(shape: &[usize]) -> Layout {
    Layout::contiguous(shape, Order::C)
}
