//! Takes an index map down to the buffers: as a strided operand where it is affine, else a gather.

use super::Fusion;
use super::inline::LOAD;
use crate::dtype::{Constant, DType};
use crate::expr::{BinaryOp, Reg};
use crate::graph::Edge;
use crate::layout::ShortSort;
use crate::layout::{Layout, may_overlap};
use crate::schedule::index_map::{Affine, IndexMap, Mapped, Span};
use crate::schedule::{Binding, Reason};
use crate::task::Operand;

/// Integers this small can be added and doubled in 32 bits.
const NARROW: u128 = 1 << 29;
/// The cost of a gather that takes a cache line for each element.
const SCATTERED: usize = 64;

impl Fusion<'_> {
    /// The map into `space` of what lies at `offset + coordinates · strides` there.
    pub(super) fn map_into(
        &mut self,
        space: &Layout,
        map: &IndexMap,
        offset: isize,
        strides: &[isize],
    ) -> IndexMap {
        let offset = self.locate(map, offset, strides);
        IndexMap::new(space, offset, map.guards(), &self.domain)
    }

    /// As [`IndexMap::locate`], with divisions if there is no other way.
    pub(super) fn locate(&mut self, map: &IndexMap, offset: isize, strides: &[isize]) -> Affine {
        map.locate(offset, strides, &self.domain).unwrap_or_else(|| {
            let split = self.unravelled(map);
            split.locate(offset, strides, &self.domain).expect("each coordinate is an axis")
        })
    }

    /// The same elements, with each coordinate as a computed axis.
    fn unravelled(&mut self, map: &IndexMap) -> IndexMap {
        if let Some((_, split)) = self.unravelled.iter().find(|known| known.0 == *map) {
            return split.clone();
        }
        let mapped = map.0.as_deref().expect("the identity is affine");
        let mut axes: Vec<_> = mapped.space.axes().filter(|&(extent, _)| extent > 1).collect();
        axes.sort_short_by_key(|&(_, pitch)| pitch);
        let (mut rest, mut offset) = (self.valid_offset(mapped), Affine::default());
        for (number, &(extent, pitch)) in axes.iter().enumerate() {
            let mut coordinate = rest;
            if number + 1 < axes.len() {
                (rest, coordinate) = self.divide(rest, extent);
            }
            offset = offset.plus(&self.domain.add_axis(coordinate, extent), pitch);
        }
        let split = IndexMap::new(&mapped.space, offset, &[], &self.domain);
        self.unravelled.push((map.clone(), split.clone()));
        split
    }

    /// A map that gives some real element where `map` gives none, for work that cannot take junk.
    pub(super) fn without_guards(&mut self, map: &IndexMap) -> IndexMap {
        let Some(mapped) = map.0.as_deref().filter(|_| !map.guards().is_empty()) else {
            return map.clone();
        };
        let offset = self.valid_offset(mapped);
        let offset = self.domain.add_axis(offset, mapped.space.size());
        IndexMap::new(&mapped.space, offset, &[], &self.domain)
    }

    fn valid_offset(&mut self, mapped: &Mapped) -> Reg {
        self.within(&mapped.offset, mapped.space.size())
    }

    /// The nearest to `number` of the integers from 0 to just under `count`.
    pub(super) fn within(&mut self, number: &Affine, count: usize) -> Reg {
        let (span, reg) = (number.span(&self.domain, &[]), self.narrowest(number, count));
        self.clamp(reg, span, count)
    }

    /// The same for a register whose values lie in `span`.
    pub(super) fn clamp(&mut self, mut reg: Reg, span: Span, count: usize) -> Reg {
        if span.0 < 0 {
            reg = self.with_number(BinaryOp::Maximum, reg, 0);
        }
        if span.1 >= count as isize {
            reg = self.with_number(BinaryOp::Minimum, reg, count as isize - 1);
        }
        reg
    }

    /// `number`, in 32 bits if it and `count` are small enough.
    pub(super) fn narrowest(&mut self, number: &Affine, count: usize) -> Reg {
        let term = |(axis, stride): (usize, isize)| {
            stride.unsigned_abs() as u128 * self.domain.span(axis, &[]).1 as u128
        };
        let bound = number.terms().map(term).sum::<u128>() + number.offset.unsigned_abs() as u128;
        let is_narrow = bound.max(count as u128) < NARROW;
        self.integer(number, if is_narrow { DType::I32 } else { DType::I64 })
    }

    pub(super) fn integer(&mut self, number: &Affine, dtype: DType) -> Reg {
        let (offset, rank) = (number.offset, self.domain.shape.len());
        let mut total = match number.terms().any(|(axis, _)| axis < rank) {
            true => {
                let strides = number.strides(rank);
                Some(self.stage.read(Operand { buffer: None, dtype, offset, strides }))
            }
            false if offset == 0 && number.is_computed(&self.domain) => None,
            false => Some(self.stage.expr.scalar(Constant::cast(offset, dtype))),
        };
        for (axis, stride) in number.terms().filter(|&(axis, _)| axis >= rank) {
            let mut term = self.stage.expr.cast(self.domain.computed[axis - rank].0, dtype);
            if stride != 1 {
                term = self.with_number(BinaryOp::Multiply, term, stride);
            }
            total = Some(total.map_or(term, |total| self.sum(total, term)));
        }
        total.expect("it has an offset or a term")
    }

    /// In the dtype of `a`.
    pub(super) fn sum(&mut self, a: Reg, b: Reg) -> Reg {
        let b = self.stage.expr.cast(b, self.stage.expr.dtype(a));
        self.stage.expr.binary(BinaryOp::Add, a, b)
    }

    /// `op` of `a` and a number, which is an argument so that another compiles nothing.
    pub(super) fn with_number(&mut self, op: BinaryOp, a: Reg, number: isize) -> Reg {
        let expr = &mut self.stage.expr;
        let number = expr.scalar(Constant::cast(number, expr.dtype(a)));
        expr.binary(op, a, number)
    }

    /// The quotient and remainder of `n`, which is not negative.
    pub(super) fn divide(&mut self, n: Reg, divisor: usize) -> (Reg, Reg) {
        let quotient = if self.stage.expr.dtype(n) == DType::I32 {
            // For 31 bits, this product and shift is exact, and far quicker than dividing.
            let shift = 31 + divisor.next_power_of_two().ilog2();
            let reciprocal = (1u64 << shift).div_ceil(divisor as u64);
            let wide = self.stage.expr.cast(n, DType::U32);
            let wide = self.stage.expr.cast(wide, DType::U64);
            let product = self.with_number(BinaryOp::Multiply, wide, reciprocal as isize);
            let quotient = self.with_number(BinaryOp::BitwiseRightShift, product, shift as isize);
            self.stage.expr.cast(quotient, DType::I32)
        } else {
            self.with_number(BinaryOp::FloorDivide, n, divisor as isize)
        };
        let multiple = self.with_number(BinaryOp::Multiply, quotient, divisor as isize);
        (quotient, self.stage.expr.binary(BinaryOp::Subtract, n, multiple))
    }

    /// The operand for a view of a ready value.
    pub(super) fn operand(&mut self, edge: &Edge) -> Operand {
        let Edge { value: id, dtype, layout, .. } = edge;
        let origin = edge.slice_offset(&self.graph[*id]);
        Operand::of(self.bind(Binding::Of(*id), origin), *dtype, layout)
    }

    /// The element of a view of a ready value.
    pub(super) fn load(&mut self, edge: &Edge, map: &IndexMap) -> Reg {
        let mut operand = self.operand(edge);
        if !map.is_identity() {
            let at = self.locate(map, operand.offset, &edge.layout.strides);
            let elements = self.graph[edge.value].bytes() / edge.dtype.itemsize();
            let (low, high) = at.span(&self.domain, &[]);
            // Outside its guards an element is discarded, but it must still lie in the buffer.
            let strays = !map.guards().is_empty() && (low < 0 || high >= elements as isize);
            let is_gather = strays || at.is_computed(&self.domain);
            let is_slice = edge.slice_offset(&self.graph[edge.value]).is_some();
            self.is_relocatable &= !is_slice || !is_gather && map.guards().is_empty();
            if is_gather {
                let (span, before) = (if strays { (low, high) } else { (0, 0) }, self.stage.cost());
                let offset = self.narrowest(&at, elements);
                let offset = self.clamp(offset, span, elements);
                self.size.penalty += if is_crosswise(edge, map) { SCATTERED } else { 0 };
                self.note_read(edge, None);
                let element = self.stage.gather_from_start(&operand, offset);
                let beyond_a_load = (self.stage.cost() - before).saturating_sub(LOAD);
                self.size.of_seams += if self.has_seams { beyond_a_load } else { 0 };
                return element;
            }
            (operand.offset, operand.strides) = (at.offset, at.strides(self.domain.shape.len()));
        }
        self.note_read(edge, Some(&operand));
        self.stage.read(operand)
    }

    /// The operand for gathering from `edge`.
    pub(super) fn source(&mut self, edge: &Edge) -> Operand {
        if self.graph[edge.value].pending().is_some() {
            self.first.push((edge.value, Reason::Gathered));
        }
        self.note_read(edge, None);
        Operand::of(self.bind(Binding::Of(edge.value), None), edge.dtype, &edge.layout)
    }

    fn note_read(&mut self, edge: &Edge, operand: Option<&Operand>) {
        let is_same = |(id, read): &(_, Option<_>)| (*id, read.as_ref()) == (edge.value, operand);
        if operand.is_none() || !self.reads.iter().any(is_same) {
            self.reads.push((edge.value, operand.cloned()));
            self.size.views += 1;
        }
        let Some((to, written)) = &self.destination else { return };
        // A thread loads its own element before it stores it, and a lone total is stored last.
        let is_safe = match self.stage_number {
            0 => operand == Some(written),
            _ => to.layout.size() == 1,
        };
        let [a, b] = [edge, to].map(|view| (&view.layout, view.dtype.itemsize()));
        self.overlaps |= !is_safe && edge.value == to.value && may_overlap(a, b)
            || self.graph.are_aliases(to.value, edge.value);
    }
}

/// Whether the neighbours in the space of `map` lie far apart in the buffer, and others do not.
fn is_crosswise(edge: &Edge, map: &IndexMap) -> bool {
    let Some(mapped) = &map.0 else { return false };
    let steps =
        mapped.space.axes().zip(&edge.layout.strides).filter(|((extent, _), _)| *extent > 1);
    let inner = steps.clone().find(|((_, pitch), _)| *pitch == 1).map_or(0, |(_, step)| step.abs());
    steps.into_iter().any(|(_, step)| (1..inner).contains(&step.abs()))
}
