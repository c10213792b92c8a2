//! Local arrays. Each element is a value of its own, so a constant index costs nothing, and a
//! computed one selects among the elements that it could mean.

use std::iter::Peekable;
use std::ops::Range;

use super::arithmetic::convert;
use super::syntax::{Declaration, Expression, Form};
use super::{Binding, Fault, Kind, Lowering, Parsed, fault};
use crate::dtype::DType;
use crate::error::ErrorKind;
use crate::expr::{BinaryOp, Formula, Reg};

pub(super) const MOST_ELEMENTS: usize = 256;
/// For all the arrays that exist at one time.
const MOST_CELLS: usize = 4096;

/// A local array, or the part of one that some subscripts leave.
#[derive(Clone)]
pub(super) struct View<'b> {
    /// The cells of the whole array.
    pub cells: Range<usize>,
    /// The cells at which this part may start, and the i32 that picks among them.
    starts: Vec<usize>,
    choice: Option<Formula<'b>>,
    pub extents: Vec<usize>,
    /// Where it was declared.
    declared: Reg,
}

impl<'b> Lowering<'b> {
    pub(super) fn declare_array(&mut self, declaration: &Declaration<'b>) -> Parsed<Binding<'b>> {
        let Declaration { at, name, dtype, is_const, ref value, .. } = *declaration;
        let mut extents = Vec::new();
        for (axis, extent) in declaration.extents.iter().enumerate() {
            extents.push(match extent {
                Some(extent) => self.extent(extent)?,
                None if axis == 0 && value.is_some() => 1,
                None => fault!(at, "`{name}` needs an extent between each pair of brackets"),
            });
        }
        let check_size = |size: usize| match size {
            0 => fault!(at, "`{name}` needs at least one element"),
            1..=MOST_ELEMENTS => Ok(size),
            _ => fault!(at, "`{name}` has over {MOST_ELEMENTS} elements; pass it as an input"),
        };
        let row = check_size(extents.iter().copied().fold(1, usize::saturating_mul))? / extents[0];
        let (is_open, mut values) = (declaration.extents[0].is_none(), Vec::new());
        if let Some(list) = value {
            extents[0] = if is_open { usize::MAX } else { extents[0] };
            self.fill_from_list(list, &extents, dtype, &mut values)?;
            extents[0] = if is_open { values.len() / row } else { extents[0] };
        }
        values.resize(check_size(extents[0] * row)?, self.zero(dtype));
        if self.cells.len() + values.len() > MOST_CELLS {
            fault!(at, "the local arrays have over {MOST_CELLS} elements together");
        }
        let cells = self.cells.len()..self.cells.len() + values.len();
        self.cells.extend(values);
        let (starts, declared) = (vec![cells.start], self.active.reg);
        self.views.push(View { cells, starts, choice: None, extents, declared });
        Ok(Binding::of_kind(name, dtype, Kind::Array(self.views.len() - 1), !is_const))
    }

    fn extent(&mut self, extent: &Expression<'b>) -> Parsed<usize> {
        let value = self.expression(extent)?;
        match self.known_integer(value) {
            Some(count @ 1..) => Ok(count.try_into().unwrap_or(usize::MAX)),
            _ => fault!(extent.at, "an array's extent must be a positive integer constant"),
        }
    }

    fn fill_from_list(
        &mut self,
        list: &Expression<'b>,
        extents: &[usize],
        dtype: DType,
        values: &mut Vec<Formula<'b>>,
    ) -> Parsed<()> {
        let mut items = list.operands.iter().peekable();
        self.fill(&mut items, extents, dtype, values)?;
        let Some(extra) = items.next() else { return Ok(()) };
        fault!(extra.at, "this list has too many values")
    }

    /// Appends whole rows. As in C, one without braces takes as many items as it holds.
    fn fill(
        &mut self,
        items: &mut Peekable<std::slice::Iter<Expression<'b>>>,
        extents: &[usize],
        dtype: DType,
        values: &mut Vec<Formula<'b>>,
    ) -> Parsed<()> {
        let inner = &extents[1..];
        for _ in 0..extents[0] {
            let Some(&item) = items.peek().filter(|_| values.len() <= MOST_ELEMENTS) else { break };
            let end = values.len() + inner.iter().product::<usize>();
            if inner.is_empty() {
                items.next();
                values.push(convert(self.expression(item)?, dtype, item.at)?);
            } else if items.next_if(|item| item.form == Form::List).is_some() {
                self.fill_from_list(item, inner, dtype, values)?;
            } else {
                self.fill(items, inner, dtype, values)?;
            }
            values.resize(end, self.zero(dtype));
        }
        if values.len() > MOST_ELEMENTS {
            // The caller refuses this size.
            items.for_each(drop);
        }
        Ok(())
    }

    /// Checks an array that is passed to a function. As in C, its first extent may be any.
    pub(super) fn check_extents(
        &mut self,
        view: usize,
        declared: &Declaration<'b>,
        at: usize,
    ) -> Parsed<()> {
        let given = self.views[view].extents.clone();
        let mut fits = given.len() == declared.extents.len();
        for (wanted, &given) in declared.extents.iter().zip(&given).skip(1) {
            let wanted = wanted.as_ref().map(|wanted| self.extent(wanted)).transpose()?;
            fits &= wanted.is_none_or(|wanted| wanted == given);
        }
        if !fits {
            fault!(at, "an array with the extents {given:?} does not fit `{}`", declared.name);
        }
        Ok(())
    }

    /// The local array that `expression` names or subscripts, and the number of its view.
    pub(super) fn local_array(&self, expression: &Expression) -> Option<(Binding<'b>, usize)> {
        let array =
            if expression.form == Form::Subscript { &expression.operands[0] } else { expression };
        let binding = self.bindings[self.find(array.name()?)?];
        if let Kind::Array(view) = binding.kind { Some((binding, view)) } else { None }
    }

    /// The same with the subscripts applied.
    pub(super) fn part_of_local_array(
        &mut self,
        expression: &Expression<'b>,
    ) -> Parsed<Option<Binding<'b>>> {
        let Some((binding, _)) = self.local_array(expression) else { return Ok(None) };
        let part = self.part(expression)?;
        self.views.push(part);
        Ok(Some(Binding { kind: Kind::Array(self.views.len() - 1), ..binding }))
    }

    /// The element of a local array that `expression` means.
    pub(super) fn local_element(&mut self, expression: &Expression<'b>) -> Parsed<View<'b>> {
        let element = self.part(expression)?;
        if !element.extents.is_empty() {
            fault!(expression.at, "this is an array, and needs a subscript for each axis");
        }
        Ok(element)
    }

    fn part(&mut self, expression: &Expression<'b>) -> Parsed<View<'b>> {
        let (Binding { name, .. }, view) = self.local_array(expression).expect("callers ask first");
        let mut view = self.views[view].clone();
        for subscript in expression.operands.iter().skip(1) {
            if view.extents.is_empty() {
                fault!(subscript.at, "`{name}` has fewer axes than subscripts");
            }
            let (index, extent) = (self.integer(subscript)?, view.extents.remove(0));
            let stride: usize = view.extents.iter().product();
            let known = self.known_integer(index);
            let fixed = known.filter(|k| (0..extent as i128).contains(k));
            if fixed.is_none() {
                let message = format!("this index of `{name}` is not from 0 to {}", extent - 1);
                let fault = Fault { at: subscript.at, message };
                if known.is_some() && self.known_truth(self.active) == Some(true) {
                    return Err(fault);
                }
                let is_inside = index.binary(BinaryOp::GreaterEqual, 0) & index.lt(extent);
                self.check(is_inside, ErrorKind::Index, fault);
            }
            if known.is_some() {
                let offset = fixed.unwrap_or(0) as usize * stride;
                view.starts.iter_mut().for_each(|start| *start += offset);
            } else {
                let along = |&start: &usize| (0..extent).map(move |k| start + k * stride);
                view.starts = view.starts.iter().flat_map(along).collect();
                let index = index.cast(DType::I32);
                view.choice = Some(view.choice.map_or(index, |outer| outer * extent + index));
            }
        }
        Ok(view)
    }

    /// Each bit of the choice halves the candidates.
    pub(super) fn read(&self, element: &View<'b>) -> Formula<'b> {
        let mut values: Vec<_> = element.starts.iter().map(|&cell| self.cells[cell]).collect();
        let mut bit = 1;
        while let Some(choice) = element.choice.filter(|_| values.len() > 1) {
            let is_set = (choice & bit).cast(DType::Bool);
            let pick = |pair: &[Formula<'b>]| match *pair {
                [even, odd] if even.reg != odd.reg => is_set.select(odd, even),
                _ => pair[0],
            };
            (values, bit) = (values.chunks(2).map(pick).collect(), bit * 2);
        }
        values[0]
    }

    pub(super) fn write(&mut self, element: &View<'b>, value: Formula<'b>) {
        let Some(choice) = element.choice else {
            let cell = element.starts[0];
            self.cells[cell] = self.masked(element.declared, value, self.cells[cell]);
            return;
        };
        let choice = self.masked(element.declared, choice, choice.constant(-1, DType::I32));
        for (number, &cell) in element.starts.iter().enumerate() {
            self.cells[cell] = choice.equals(number).select(value, self.cells[cell]);
        }
    }
}
